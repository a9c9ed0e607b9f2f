"""Commit a run: the side tables first and `_cleaned` last, so that its commit can name their versions."""

from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from lakewash.engines.table import Selection, Table
from lakewash.errors import StorageError
from lakewash.pipeline.outputs import key_label
from lakewash.pipeline.running import Outcome
from lakewash.reserved import ROW
from lakewash.runs.guards import Existing
from lakewash.runs.opened import Opened
from lakewash.storage.lakehouse import OUTPUTS
from lakewash.storage.record import Record, exposed_by, run_id, widest
from lakewash.storage.store import Store


def commit(
    existing: Existing, source: Opened, outcome: Outcome[Any], earlier: Record | None, purge: bool
) -> tuple[Record, dict[str, Any]]:
    """`earlier` is the run that this one appends to. Returns its record, and the rows that it wrote."""
    exposed = widest({} if purge else exposed_by(existing.states.values()), outcome.program.exposure)
    record = Record(run_id(), exposed=exposed)
    frames: dict[str, Any] = {}
    versions: dict[str, int] = {}
    with existing.store.locked():
        if existing.store.states() != existing.states:
            raise StorageError(f"Another run changed {existing.store.where('cleaned')} meanwhile. Nothing was written.")
        with existing.store.afresh() if purge else nullcontext(existing.store) as store:
            for output in OUTPUTS:
                if output == "cleaned":
                    record = _completed(
                        replace(record, versions=dict(versions)), earlier or Record(""), source, outcome
                    )
                rows = outcome.frames[output]
                if earlier and output in existing.states:
                    frames[output] = _append(store, output, rows, record, existing, source.table)
                else:
                    frames[output] = store.write(output, rows, record)
                versions[output] = state.version if (state := store.state(output)) else 0
    return record, {
        output: source.table.detached(existing.store.rows(output)) for output in OUTPUTS
    } if purge else frames


def _completed(record: Record, before: Record, source: Opened, outcome: Outcome[Any]) -> Record:
    return replace(
        record,
        plan_hash=outcome.program.plan.hash,
        source=source.source.identity,
        source_version=source.source.version,
        counts=outcome.counts,
        sources=[*before.sources, source.source.identity],
        files=before.files | files_of(source),
        statistics=outcome.statistics,
        key=[lane.name for lane in outcome.program.key] if outcome.keyed else [],
    )


def files_of(source: Opened) -> dict[str, str]:
    return {part: f"{source.source.identity} {name}" for name, part in source.source.parts.items()}


def _append(store: Store[Any], output: str, rows: Any, record: Record, existing: Existing, like: Table[Any]) -> Any:
    """A table is rewritten only if it gains a column, or holds the rows of a run that never finished."""
    earlier, state = existing.record or Record(""), existing.states[output]
    finished = state.record is not None and state.record.run == earlier.run
    if finished and store.fits(output, rows):
        return store.write(output, rows, record, append=True)
    before = store.rows(output, None if finished else earlier.versions[output])
    if output == "cleaned" and earlier.key and not record.key:
        table = like.holding(before)
        label = key_label([table.columns[name] for name in earlier.key])
        before = table.run({"earlier": [Selection(table.columns | {ROW: label})]})["earlier"]
    return store.write(output, rows, record, after=before)
