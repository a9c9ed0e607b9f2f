"""The source under review, as a clean would take it."""

from dataclasses import replace

import polars as pl

from lakewash.engines.polars import PolarsTable
from lakewash.errors import UsageError
from lakewash.pipeline.compile import compile_plan
from lakewash.pipeline.program import Program
from lakewash.plan import Plan
from lakewash.reserved import SOURCE_FILE
from lakewash.review.tallies import Tallies
from lakewash.rules import names
from lakewash.runs.cleaning import Destination
from lakewash.runs.guards import Existing
from lakewash.runs.loading import Load, plan_of
from lakewash.runs.opened import Opened
from lakewash.runs.opening import Engine, opened
from lakewash.runs.planning import Options, plan_to_use, with_options


class Subject:
    """An append is previewed as one: with the first load's statistics, and without the rows that are already loaded."""

    def __init__(self, location: str, source: Opened, start: Plan, to: Destination) -> None:
        self.location, self.source, self.to = location, source.source, to
        self.name = start.table or names.table_name(self.source.name)
        store = source.store(to.out, self.name)
        existing = Existing(store, store.states())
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
        with opened(self.location, self._read, Engine("polars")) as now:
            if (now.source.parts, now.source.version) != (self.source.parts, self.source.version):
                raise UsageError(
                    f"{self.location} has changed since the review began, so the preview is out of date. "
                    "Nothing was written. Save the plan and review it again."
                )
