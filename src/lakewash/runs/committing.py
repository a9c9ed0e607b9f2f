"""Commit a run: the side tables first and `_cleaned` last, so that its commit can name their versions.

The notebooks do the same, so this needs only the standard library.
"""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

from lakewash.reserved import ROW
from lakewash.runs.guards import Existing
from lakewash.storage.lakehouse import OUTPUTS
from lakewash.storage.record import Record, exposed_by, widest
from lakewash.storage.store import Layout, overtaken


@dataclass(frozen=True)
class Loaded:
    """The run that this one appends to. `label` gives its cleaned rows a `_row`, where the key stands in for that."""

    record: Record
    label: Callable[[Any], Any]


def commit(
    existing: Existing, frames: Mapping[str, Any], record: Record, earlier: Loaded | None, purge: bool
) -> dict[str, Any]:
    """Returns the rows that it wrote."""
    exposed = widest({} if purge else exposed_by(existing.states.values()), record.exposed)
    written: dict[str, Any] = {}
    versions: dict[str, int] = {}
    with existing.store.locked():
        if existing.store.states() != existing.states:
            raise overtaken(existing.store.where("cleaned"))
        with existing.store.afresh(OUTPUTS) if purge else nullcontext(existing.store) as store:
            for output in OUTPUTS:
                told = Record(record.run, exposed=exposed)
                if output == "cleaned":
                    told = replace(record, exposed=exposed, versions=versions).after(
                        earlier.record if earlier else None
                    )
                if earlier and output in existing.states:
                    written[output] = _append(existing, output, frames[output], told, earlier)
                else:
                    written[output] = store.write(output, frames[output], told, Layout(), staged=True)
                if output != "cleaned":
                    state = store.state(output) if output in existing.states else None
                    if state and state.record and state.record.run != record.run:
                        raise overtaken(store.where(output))
                    versions[output] = state.version if state else 0
    return written


def _append(existing: Existing, output: str, rows: Any, record: Record, earlier: Loaded) -> Any:
    """A table is rewritten only if its columns change, or if it holds the rows of a run that never finished."""
    store, state = existing.store, existing.states[output]
    finished = state.record is not None and state.record.run == earlier.record.run
    before = store.rows(output, state.version if finished else earlier.record.versions[output])
    if finished and store.sql.types(before) == store.sql.types(rows):
        return store.write(output, rows, record, Layout(append=True), staged=True)
    if output == "cleaned" and ROW in store.sql.types(rows):
        before = earlier.label(before)
    store.write(output, store.sql.union(before, rows := store.sql.kept(rows)), record, Layout())
    return rows
