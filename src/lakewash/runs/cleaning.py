"""Clean a source, and commit the result."""

import os
from dataclasses import dataclass, replace
from typing import Any, Self

from lakewash import expr as ex
from lakewash import progress
from lakewash.errors import UsageError
from lakewash.pipeline.appending import Earlier
from lakewash.pipeline.compile import compile_plan
from lakewash.pipeline.running import run
from lakewash.plan import Plan
from lakewash.reserved import SOURCE_FILE
from lakewash.rules import names
from lakewash.runs.committing import commit, files_of
from lakewash.runs.guards import Existing, Mode
from lakewash.runs.opened import Opened
from lakewash.runs.opening import opened
from lakewash.runs.papers import Reporter, file_papers
from lakewash.runs.planning import Options, plan_to_use, with_options
from lakewash.runs.result import Result
from lakewash.runs.summary import summarise
from lakewash.storage.lakehouse import OUTPUTS
from lakewash.storage.record import Record
from lakewash.storage.store import Store


@dataclass(frozen=True)
class Destination:
    """With no `out`, the source's own lakehouse, or else `./lakehouse`."""

    out: str | None = None
    mode: Mode | None = None
    purge: bool = False
    write: bool = True

    @classmethod
    def of(
        cls, out: str | os.PathLike[str] | None, replace: bool, append: bool, purge: bool, write: bool = True
    ) -> Self:
        if replace and append:
            raise UsageError("Choose either --replace or --append.")
        mode: Mode | None = "overwrite" if replace else "append" if append else None
        return cls(None if out is None else os.fspath(out), mode, purge, write)


def clean_in_memory(location: object, plan: Plan | None, options: Options) -> Result:
    start = with_options(plan, options)
    with opened(location, start.read, options.engine) as source:
        used = plan_to_use(source, start, plan is not None)
        outcome = run(source.table, used)
    outcome.stop_if_broken()
    summary = summarise("done", used.table or names.table_name(source.source.name), source.source, outcome)
    return Result(summary, used, lambda output: source.give(outcome.frames[output]))


def clean(location: object, plan: Plan | None, options: Options, to: Destination, report: Reporter) -> Result:
    start, given = with_options(plan, options), plan is not None
    with opened(location, start.read, options.engine, staged=True) as source:
        name = start.table or names.table_name(source.source.name)
        store = source.store(to.out, name)
        existing = Existing(store, store.states())
        mode = existing.mode(to.mode or start.load_mode or (None if to.write else "overwrite"), source.source)
        earlier = existing.record if mode == "append" else None
        before = _plan_of(earlier, store)
        if before and not given:
            start, given = with_options(before, options), True
        if not given and to.write and to.mode != "overwrite":
            existing.check_nothing_is_unmasked()
        if earlier:
            if to.purge:
                raise UsageError("--purge deletes the earlier loads, so it cannot go with an append. Add --replace.")
            if set(source.source.parts.values()) <= set(earlier.files):
                existing.check_nothing_lingers(compile_plan(start, source.table.columns))
                frames = {output: source.table.detached(store.rows(output).limit(0)) for output in OUTPUTS}
                return Result(
                    summarise("unchanged", name, source.source, None), start, lambda one: source.give(frames[one])
                )
            source = _new_files(source, earlier)
            source.table.earlier = store.rows("cleaned")

        used = plan_to_use(source, start, given, before)
        outcome = run(source.table, used, _earlier(earlier, source) if earlier else None, counts_only=not to.write)
        outcome.stop_if_broken()
        if earlier:
            existing.check_same_columns(source.table, outcome.types)
        else:
            existing.check_not_emptied(source.table, outcome.counts["rows_out"])
        if not to.purge:
            existing.check_nothing_lingers(outcome.program)
        summary = summarise("done" if to.write else "checked", name, source.source, outcome)
        frames = {}
        if to.write:
            progress.stage("Writing")
            record, frames = commit(existing, source, outcome, earlier, to.purge)
            file_papers(store, record, existing.record, summary, used, report)
    return Result(summary, used, lambda output: source.give(frames[output]))


def _plan_of(record: Record | None, store: Store[Any]) -> Plan | None:
    text = store.read_text(record.run, "plan.yaml") if record else None
    return Plan.parse(text, f"the plan of run {record.run}") if record and text else None


def _earlier(record: Record, source: Opened) -> Earlier:
    changed = any(part not in record.files and file in record.files.values() for part, file in files_of(source).items())
    return Earlier(record.statistics, len(record.sources), bool(record.key), changed)


def _new_files(source: Opened, record: Record) -> Opened:
    """A glob or folder may hold files that the table already has."""
    loaded = [name for name, part in source.source.parts.items() if part in record.files]
    return (
        replace(source, table=source.table.where(~ex.is_in(source.table.columns[SOURCE_FILE], loaded)))
        if loaded
        else source
    )
