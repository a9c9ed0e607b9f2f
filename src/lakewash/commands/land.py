"""Copy a source into a Delta table as it is."""

from lakewash.commands.load import change_entries
from lakewash.commands.plans import Options, with_options
from lakewash.commands.source import Engine, open_on_engine
from lakewash.compiler.outputs import CHANGES_COLUMNS
from lakewash.engines.table import Selection
from lakewash.errors import UsageError
from lakewash.expr import Expr
from lakewash.findings import Finding
from lakewash.messages import Message
from lakewash.rules import names
from lakewash.runtime.records import run_id
from lakewash.runtime.state import Record
from lakewash.runtime.tables import Layout

LANDED = ""
"""The output that has the table's own name."""
SKIPPED = "skipped"
"""The output for titles, totals and notes. It is not `changes`, which belongs to a clean of the landed table."""


def land(
    location: str, out: str | None, table: str | None, replace: bool, encoding: str | None = None
) -> tuple[str, int, list[Finding]]:
    """Land a file. Returns where the table is, its number of rows, and what the reader noticed."""
    requested = with_options(None, Options(table, encoding=encoding))
    with open_on_engine(location, requested.read, Engine("polars"), staged=True) as source:
        if source.source.version is not None:
            raise UsageError(f"{location} is already a Delta table.")
        store = source.store(out, requested.table or names.table_name(source.source.name))
        lines, parts = source.source.skipped, source.source.parts.values()
        landed, skipped = store.state(LANDED), store.state(SKIPPED)
        # An earlier landing's skipped lines are cleared even if this one has none.
        has_stale_lines = bool(landed and skipped and skipped.record and skipped.record.files)
        written = {LANDED: landed, SKIPPED: skipped} if lines or has_stale_lines else {LANDED: landed}
        for output, state in written.items():
            same_source = state and state.record and state.record.is_made_from(source.source.identity, parts)
            if state and not replace and not same_source:
                raise UsageError(
                    f"{store.where(output)} came from another source. Use --replace, or --table for another name."
                )
        columns: dict[str, Expr] = {}
        for header, column in source.table.columns.items():
            columns[names.unused(names.column_name(header), columns)] = column
        rows = source.table.run({LANDED: [Selection(columns)]})[LANDED]
        record = Record(run_id(), sources=[source.source.identity], files=dict.fromkeys(parts, source.source.identity))
        findings = list(source.source.findings)
        if SKIPPED in written:
            entries = store.sql.from_rows(change_entries(lines), dict.fromkeys(CHANGES_COLUMNS, "string"))
            store.write(SKIPPED, entries, record, Layout())
        if lines:
            message = Message("skipped_lines_stored", table=store.where(SKIPPED))
            findings.append(Finding(None, "lines_skipped", len(lines), message))
        store.write(LANDED, rows, record, Layout(), staged=True)
        return store.where(LANDED), source.table.count(), findings
