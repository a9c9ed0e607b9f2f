"""Commit a load's three tables. clean.ipynb embeds this, so it needs only the standard library."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

from lakewash.commands.guards import TargetState
from lakewash.reserved import ROW
from lakewash.runtime.state import Record, exposed_by, widest
from lakewash.runtime.tables import OUTPUTS, Layout, overtaken


@dataclass(frozen=True)
class Loaded:
    """The run that a load appends to. `label` gives its cleaned rows a `_row`, where the key stands in for that."""

    record: Record
    label: Callable[[Any], Any]


def commit(
    existing: TargetState, frames: Mapping[str, Any], record: Record, previous: Loaded | None, purge: bool
) -> dict[str, Any]:
    """Commit the side tables, and then `_cleaned` with a record that names their versions. Returns the rows written."""
    exposed = widest({} if purge else exposed_by(existing.states.values()), record.exposed)
    written: dict[str, Any] = {}
    versions: dict[str, int] = {}
    with existing.store.locked():
        if existing.store.states() != existing.states:
            raise overtaken(existing.store.where("cleaned"))
        with existing.store.recreate(OUTPUTS) if purge else nullcontext(existing.store) as store:
            for output in OUTPUTS:
                table_record = Record(record.run, exposed=exposed)
                if output == "cleaned":
                    table_record = replace(record, exposed=exposed, versions=versions)
                    table_record = table_record.after(previous.record if previous else None)
                if previous and output in existing.states:
                    written[output] = _append(existing, output, frames[output], table_record, previous)
                else:
                    written[output] = store.write(output, frames[output], table_record, Layout(), staged=True)
                if output != "cleaned":
                    state = store.state(output) if output in existing.states else None
                    if state and state.record and state.record.run != record.run:
                        raise overtaken(store.where(output))
                    versions[output] = state.version if state else 0
    return written


def _append(existing: TargetState, output: str, rows: Any, record: Record, previous: Loaded) -> Any:
    """Add rows to a table. It is rewritten if its columns change, or if it holds rows of a run that never finished."""
    store, state = existing.store, existing.states[output]
    finished = state.record is not None and state.record.run == previous.record.run
    before = store.rows(output, state.version if finished else previous.record.versions[output])
    if finished and store.sql.types(before) == store.sql.types(rows):
        return store.write(output, rows, record, Layout(append=True), staged=True)
    if output == "cleaned" and ROW in store.sql.types(rows):
        before = previous.label(before)
    rows = store.sql.materialize(rows)
    store.write(output, store.sql.union(before, rows), record, Layout())
    return rows
