"""Clean a source, and commit the result."""

import os
from dataclasses import dataclass
from typing import Self

from lakewash.errors import UsageError
from lakewash.pipeline.compile import compile_plan
from lakewash.pipeline.running import run
from lakewash.plan import Plan
from lakewash.rules import names
from lakewash.runs.guards import Existing, Mode
from lakewash.runs.loading import Load, plan_of
from lakewash.runs.opening import opened
from lakewash.runs.papers import Reporter, file_papers
from lakewash.runs.planning import Options, plan_to_use, with_options
from lakewash.runs.result import Result
from lakewash.runs.skipped_lines import with_skipped_lines
from lakewash.runs.summary import summarise
from lakewash.storage.lakehouse import OUTPUTS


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
        outcome = with_skipped_lines(run(source.table, used, unmask=options.unmask), source)
    source.stop_if_broken(outcome)
    summary = summarise("done", used.table or names.table_name(source.source.name), source.source, outcome)
    return Result(summary, used, lambda output: source.give(outcome.frames[output]))


def clean(location: object, plan: Plan | None, options: Options, to: Destination, report: Reporter) -> Result:
    start, given = with_options(plan, options), plan is not None
    with opened(location, start.read, options.engine, staged=True) as source:
        name = start.table or names.table_name(source.source.name)
        store = source.store(to.out, name)
        existing = Existing(store, store.states())
        asked = to.mode or start.load_mode or (None if to.write else "overwrite")
        earlier = existing.to_append_to(asked, source.source.identity, source.source.parts.values(), to.purge)
        before = plan_of(earlier, store)
        if before and not given:
            start, given = with_options(before, options), True
        if not given and to.write and to.mode != "overwrite":
            existing.check_nothing_is_unmasked()
        if earlier and (loaded := earlier.loaded(source.source.parts)):
            if len(loaded) == len(source.source.parts):
                existing.check_nothing_lingers(compile_plan(start, source.table.columns).exposure)
                frames = {output: store.rows(output).limit(0) for output in OUTPUTS}
                return Result(
                    summarise("unchanged", name, source.source, None), start, lambda one: source.give(frames[one])
                )
            source = source.without_files(loaded)

        used = plan_to_use(source, start, given, before)
        load = Load(source, existing, earlier, to.purge, unmask=options.unmask)
        outcome = load.checked(used, counts_only=not to.write)
        summary = summarise("done" if to.write else "checked", name, source.source, outcome)
        frames = {}
        if to.write:
            frames = load.commit(outcome, record := load.record(outcome))
            file_papers(store, record, existing.record, summary, used, report)
    return Result(summary, used, lambda output: source.give(frames[output]))
