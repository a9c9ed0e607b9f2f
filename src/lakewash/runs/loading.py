"""One load of a table: run the plan on it, beside what the table has, and commit it."""

from dataclasses import dataclass
from typing import Any, cast

from lakewash import expr as ex
from lakewash import progress
from lakewash.pipeline.appending import Earlier
from lakewash.pipeline.compile import compile_plan
from lakewash.pipeline.outputs import cleaned_types, key_label
from lakewash.pipeline.running import Outcome, run
from lakewash.plan import Plan
from lakewash.reserved import ROW
from lakewash.runs.committing import Loaded, commit
from lakewash.runs.fill_values import FILL_VALUES_FILE, fill_values_text, with_fill_values, without_fill_values
from lakewash.runs.guards import Existing
from lakewash.runs.loaded import loaded_rows
from lakewash.runs.opened import Opened
from lakewash.runs.skipped_lines import with_skipped_lines
from lakewash.storage.lakehouse import OUTPUTS
from lakewash.storage.record import Record, run_id
from lakewash.storage.store import Store


@dataclass(frozen=True)
class Load:
    """`onto` is the run that it is appended to, if any. For `exact`, see `Earlier`."""

    source: Opened
    existing: Existing
    onto: Record | None
    purge: bool = False
    exact: bool = False
    unmask: bool = False

    @property
    def earlier(self) -> Earlier | None:
        if not (onto := self.onto):
            return None
        changed = any(part not in onto.files and file in onto.files.values() for part, file in self._files().items())
        keyed, same_source = ex.lit(bool(onto.key)), ex.lit(changed and not self.exact)
        statistics = with_fill_values(onto.statistics, self._store.read_text(onto.run, FILL_VALUES_FILE))
        return Earlier(statistics, len(onto.sources), keyed, same_source, self.exact)

    def loaded_rows(self) -> Any | None:
        return loaded_rows(self.existing, Loaded(self.onto, self._labelled)) if self.onto else None

    def check_columns(self, plan: Plan) -> None:
        """Before an append is compiled with `earlier`, whose lookups need the table's own columns."""
        if self.onto:
            self.existing.check_same_columns(cleaned_types(compile_plan(plan, self.source.table.columns)))

    def checked(self, plan: Plan, counts_only: bool = False) -> Outcome[Any]:
        """Raises whatever would keep it from being written."""
        self.check_columns(plan)
        self.source.table.earlier = self.loaded_rows()
        earlier = self.earlier
        outcome = run(self.source.table, plan, earlier, counts_only=counts_only, unmask=self.unmask)
        self.source.stop_if_broken(outcome)
        self.existing.check_load(bool(self.onto), outcome.counts["rows_out"], outcome.program.exposure, self.purge)
        return with_skipped_lines(outcome, self.source, earlier.loads + 1 if earlier else 1)

    def record(self, outcome: Outcome[Any]) -> Record:
        source = self.source.source
        return Record(
            run_id(),
            plan_hash=outcome.program.plan.hash,
            source=source.identity,
            source_version=source.version,
            counts=outcome.counts,
            sources=[source.identity],
            files=self._files(),
            statistics=without_fill_values(outcome.statistics),
            key=[lane.name for lane in outcome.program.key] if outcome.keyed else [],
            exposed=outcome.program.exposure,
        )

    def commit(self, outcome: Outcome[Any], record: Record) -> dict[str, Any]:
        """Returns the rows that it wrote."""
        progress.stage("Writing")
        earlier = Loaded(self.onto, self._labelled) if self.onto else None
        # The next append needs its plan, even if this run dies before it has filed its papers.
        self._store.write_text(record.run, "plan.yaml", outcome.program.plan.to_yaml())
        self._save_fill_values(outcome, record)
        frames = commit(self.existing, outcome.frames, record, earlier, self.purge)
        if self.purge:  # A purge deletes the runs' folders.
            self._save_fill_values(outcome, record)
        return {output: self.existing.store.rows(output) for output in OUTPUTS} if self.purge else frames

    @property
    def _store(self) -> Store[Any]:
        return cast(Store[Any], self.existing.store)

    def _save_fill_values(self, outcome: Outcome[Any], record: Record) -> None:
        text = fill_values_text(outcome.statistics)
        if text:
            self._store.write_text(record.run, FILL_VALUES_FILE, text)

    def _files(self) -> dict[str, str]:
        return {part: f"{self.source.source.identity} {name}" for name, part in self.source.source.parts.items()}

    def _labelled(self, cleaned: Any) -> Any:
        sql = self.existing.store.sql
        if ROW in sql.types(cleaned) or not self.onto:
            return cleaned
        columns = self.source.table.holding(cleaned.limit(0)).columns
        return sql.computed(cleaned, ROW, key_label([columns[name] for name in self.onto.key]))


def plan_of(record: Record | None, store: Store[Any]) -> Plan | None:
    """The plan as that run used it, if its files are still there."""
    text = store.read_text(record.run, "plan.yaml") if record else None
    return Plan.parse(text, f"the plan of run {record.run}") if record and text else None
