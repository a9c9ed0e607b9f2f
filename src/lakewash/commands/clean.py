"""Clean a source, and commit the result."""

import importlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from lakewash.commands.artifacts import Reporter, save_artifacts
from lakewash.commands.guards import Mode, TargetState
from lakewash.commands.load import Load, plan_of, with_skipped_lines
from lakewash.commands.plans import Options, plan_to_use, with_options
from lakewash.commands.source import open_on_engine
from lakewash.commands.summary import Summary, summarise
from lakewash.compiler.compile import compile_plan
from lakewash.compiler.execution import run
from lakewash.errors import UsageError
from lakewash.plan import Plan
from lakewash.rules import names
from lakewash.storage.lakehouse import OUTPUTS

# What a clean gives back.


@dataclass(frozen=True)
class Result:
    """The three tables of this run, as the same kind of frame as the source; for a path, as Polars DataFrames."""

    summary: Summary
    plan: Plan
    _frame: Callable[[str], Any]

    @cached_property
    def data(self) -> Any:
        return self._frame("cleaned")

    @cached_property
    def rejects(self) -> Any:
        return self._frame("rejects")

    @cached_property
    def changes(self) -> Any:
        return self._frame("changes")

    def to_html(self, language: str | None = None) -> str:
        """The run's report, as a page that stands alone, in `en` or `es`."""
        return str(importlib.import_module("lakewash.report").run_report(self.summary, language))

    def _repr_html_(self) -> str:
        return str(importlib.import_module("lakewash.report").result_html(self.summary))

    def __repr__(self) -> str:
        """No values, since a notebook saves this beside what it shows."""
        balance = "{rows_in:,} rows in = {rows_out:,} cleaned + {rows_rejected:,} rejected".format(**self.summary)
        return f"<Result of {self.summary['table']}: {balance}>"


# Clean a source, and commit the result.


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
    with open_on_engine(location, start.read, options.engine) as source:
        used = plan_to_use(source, start, plan is not None)
        outcome = with_skipped_lines(run(source.table, used, unmask=options.unmask), source)
    source.stop_if_broken(outcome)
    summary = summarise("done", used.table or names.table_name(source.source.name), source.source, outcome)
    return Result(summary, used, lambda output: source.to_native(outcome.frames[output]))


def clean(location: object, plan: Plan | None, options: Options, to: Destination, report: Reporter) -> Result:
    start, given = with_options(plan, options), plan is not None
    with open_on_engine(location, start.read, options.engine, staged=True) as source:
        name = start.table or names.table_name(source.source.name)
        store = source.store(to.out, name)
        existing = TargetState(store, store.states())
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
                    summarise("unchanged", name, source.source, None), start, lambda one: source.to_native(frames[one])
                )
            source = source.without_files(loaded)

        used = plan_to_use(source, start, given, before)
        load = Load(source, existing, earlier, to.purge, unmask=options.unmask)
        outcome = load.checked(used, counts_only=not to.write)
        summary = summarise("done" if to.write else "checked", name, source.source, outcome)
        frames = {}
        if to.write:
            frames = load.commit(outcome, record := load.record(outcome))
            save_artifacts(store, record, existing.record, summary, used, report)
    return Result(summary, used, lambda output: source.to_native(frames[output]))
