"""Copy a source into a Delta table as it is."""

from lakewash.engines.table import Selection
from lakewash.errors import UsageError
from lakewash.expr import Expr
from lakewash.findings import Finding
from lakewash.plan import Read
from lakewash.rules import names
from lakewash.runs.opening import Engine, opened
from lakewash.runs.planning import Options, with_options
from lakewash.storage.record import Record, run_id
from lakewash.storage.store import Layout

LANDED = ""
"""The output that has the table's own name."""


def land(location: str, out: str | None, table: str | None, replace: bool) -> tuple[str, int, list[Finding]]:
    """Returns where the table is, its number of rows, and what the reader noticed."""
    name = with_options(None, Options(table)).table
    with opened(location, Read(), Engine("polars"), staged=True) as source:
        if source.source.version is not None:
            raise UsageError(f"{location} is already a Delta table.")
        store = source.store(out, name or names.table_name(source.source.name))
        state, parts = store.state(LANDED), source.source.parts.values()
        if state and not replace and not (state.record and state.record.is_made_from(source.source.identity, parts)):
            raise UsageError(
                f"{store.where(LANDED)} came from another source. Use --replace, or --table for another name."
            )
        columns: dict[str, Expr] = {}
        for spelled, column in source.table.columns.items():
            columns[names.unused(names.column_name(spelled), columns)] = column
        rows = source.table.run({LANDED: [Selection(columns)]})[LANDED]
        record = Record(run_id(), sources=[source.source.identity], files=dict.fromkeys(parts, source.source.identity))
        store.write(LANDED, rows, record, Layout(), staged=True)
        return store.where(LANDED), source.table.count(), source.source.findings
