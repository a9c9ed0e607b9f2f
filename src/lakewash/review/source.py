"""The source under review, as a clean would take it, and the clean that the page can start."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from threading import Lock, Thread
from typing import Any

import polars as pl

from lakewash import progress
from lakewash.commands.clean import Destination, clean
from lakewash.commands.guards import TargetState
from lakewash.commands.load import Load, plan_of
from lakewash.commands.plans import Options, plan_to_use, with_options
from lakewash.commands.source import Engine, OpenSource, open_on_engine
from lakewash.compiler.compile import compile_plan
from lakewash.compiler.program import Program
from lakewash.engines.polars import PolarsTable
from lakewash.engines.table import Key
from lakewash.errors import LakewashError, UsageError
from lakewash.expr import Expr
from lakewash.expr.leaves import polars_column
from lakewash.expr.stages import walk
from lakewash.plan import Plan
from lakewash.report import run_report
from lakewash.reserved import SOURCE_FILE
from lakewash.rules import names

# The table on which an edit looks for a column's formats, without waiting for a check to end.


class Tallies(PolarsTable):
    """Reads only the columns that a tally needs, holds none of them, and never makes the same tally twice."""

    def __init__(self, rows: pl.LazyFrame) -> None:
        super().__init__(rows)
        self._source = rows
        self._made: dict[tuple[Expr, int | None], Counter[str]] = {}

    def tally(self, texts: Mapping[Key, Expr], top: int | None = None) -> dict[Key, Counter[str]]:
        if new := {(text, top): text for text in texts.values() if (text, top) not in self._made}:
            used = set(walk(new.values(), {}))
            read = [name for name, column in self.columns.items() if column in used] or [*self.columns][:1]
            self._made |= PolarsTable(self._source.select(map(polars_column, read))).tally(new, top)
        return {key: self._made[text, top] for key, text in texts.items()}


# The source under review, as a clean would take it.


class Subject:
    """An append is previewed as one: with the first load's statistics, and without the rows that are already loaded."""

    def __init__(self, location: str, source: OpenSource, start: Plan, to: Destination) -> None:
        self.location, self.source, self.to = location, source.source, to
        self.name = start.table or names.table_name(self.source.name)
        store = source.store(to.out, self.name)
        existing = TargetState(store, store.states())
        record = existing.record if (to.mode or start.load_mode) == "append" else None
        self.target = store.where("cleaned")
        load = Load(source, existing, record)
        self.before, self.earlier = plan_of(record, store), load.earlier
        self.existing, self._read = existing, start.read
        self._rows, self._loaded = self.source.rows, load.loaded_rows()
        if record and (loaded := record.loaded(self.source.parts)):
            if len(loaded) == len(self.source.parts):
                raise UsageError(f"{self.target} already has this load, so there is nothing to append. Use --replace.")
            self._rows = self._rows.filter(~pl.col(SOURCE_FILE).is_in(loaded))
        self.tallies = Tallies(self._rows)
        self._load = replace(load, source=replace(source, table=self.tallies))

    def table(self) -> PolarsTable:
        table = PolarsTable(self._rows)
        table.earlier = self._loaded
        return table

    def compiled(self, plan: Plan) -> Program:
        """With what the plan leaves to the data filled in."""
        used = plan_to_use(self._load.source, with_options(plan, Options()), True, self.before)
        self._load.check_columns(used)
        return compile_plan(used, self.tallies.columns, self.earlier)

    def check_unchanged(self) -> None:
        with open_on_engine(self.location, self._read, Engine("polars")) as now:
            if (now.source.parts, now.source.version) != (self.source.parts, self.source.version):
                raise UsageError(
                    f"{self.location} has changed since the review began, so the preview is out of date. "
                    "Nothing was written. Save the plan and review it again."
                )


# Run the clean beside the server, and say how far it has got.


class CleanJob:
    """`status` has a `stage` and a `share` of its pass while it runs, and then a `summary` or an `error`."""

    def __init__(self, subject: Subject) -> None:
        self._subject, self._running = subject, Lock()
        self.status: dict[str, Any] = {}

    def start(self, plan: Plan) -> None:
        if not self._running.acquire(blocking=False):
            raise UsageError("A clean is already running.")
        self.stage("Reading")
        Thread(target=self._run, args=[plan]).start()

    def wait(self) -> None:
        with self._running:
            return

    def _run(self, plan: Plan) -> None:
        subject = self._subject
        ending: dict[str, Any] = {"error": "The clean failed. The terminal says why."}
        try:
            with progress.watched_by(self):
                subject.check_unchanged()
                ending = {"summary": clean(subject.location, plan, Options(), subject.to, run_report).summary}
        except LakewashError as error:
            ending = {"error": str(error)}
        finally:
            self.status = ending
            self._running.release()

    def stage(self, name: str) -> None:
        self.status = {"stage": name, "share": None}

    def advance(self, done: int, total: int) -> None:
        self.status = self.status | {"share": done / max(total, 1)}
