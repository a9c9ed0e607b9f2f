"""One load of a table: run the plan on it, beside what the table has, and commit it."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

from lakewash import expr as ex
from lakewash import progress
from lakewash.commands.commit import Loaded, commit
from lakewash.commands.guards import TargetState
from lakewash.commands.loaded import loaded_rows
from lakewash.commands.source import OpenSource
from lakewash.compiler.append import AppendContext
from lakewash.compiler.compile import compile_plan
from lakewash.compiler.execution import Outcome, run
from lakewash.compiler.outputs import cleaned_types, key_label
from lakewash.errors import DataError
from lakewash.plan import Plan
from lakewash.readers.source import SkippedLine
from lakewash.reserved import ROW
from lakewash.rules.masks import HIDDEN
from lakewash.runtime.records import run_id
from lakewash.runtime.state import Record
from lakewash.storage.lakehouse import OUTPUTS
from lakewash.storage.store import Store

# Keep medians and modes out of the run log.
#
# An append fills with the first load's statistics. A median or a mode is some row's own value, and the log is made to
# be sent, so those are saved beside the run's plan and the log only points there. The notebooks do the same, so this
# needs only the standard library.


FILL_VALUES_FILE = "fill_values.json"
_ROW_VALUES = ("median", "mode")
_POINTER = f"(in {FILL_VALUES_FILE})"


def without_fill_values(statistics: Mapping[str, Mapping[str, str]]) -> dict[str, dict[str, str]]:
    """The statistics, by column and name, as the run log holds them."""
    return {
        column: {name: _POINTER if name in _ROW_VALUES else value for name, value in figures.items()}
        for column, figures in statistics.items()
    }


def fill_values_text(statistics: Mapping[str, Mapping[str, str]]) -> str | None:
    """What to save in `FILL_VALUES_FILE`, or None if the log can hold all the statistics."""
    return None if without_fill_values(statistics) == statistics else json.dumps(statistics, indent=2)


def with_fill_values(logged: Mapping[str, Mapping[str, str]], saved: str | None) -> dict[str, dict[str, str]]:
    """A run's statistics in full, from its log and the text of its `FILL_VALUES_FILE`, if it has one."""
    withheld = [column for column, figures in logged.items() if _POINTER in figures.values()]
    if not withheld:
        return {column: dict(figures) for column, figures in logged.items()}
    try:
        statistics = json.loads(saved or "")
        return {column: dict(statistics[column]) for column in logged}
    except (ValueError, LookupError, TypeError):
        raise DataError(
            f"An append fills {withheld[0]} as the first load did, but {FILL_VALUES_FILE} is missing or damaged in "
            "the folder of the table's last run. Put it back, or clean all the files together with --replace."
        ) from None


# Store the lines that the reader skipped, such as titles and totals, as entries of `_changes`.


def change_entries(lines: Iterable[SkippedLine], load: int = 1, hidden: bool = False) -> list[tuple[str | None, ...]]:
    """One row for each line, with the columns of `_changes`. As with rows, a later load's start with its number."""
    prefix = f"{load}:" if load > 1 else ""
    return [(prefix + line.place, None, line.rule, HIDDEN if hidden else line.text, None) for line in lines]


def with_skipped_lines(outcome: Outcome[Any], source: OpenSource, load: int = 1) -> Outcome[Any]:
    """The outcome with the source's skipped lines counted and, if it has tables, added to `changes`."""
    lines = source.source.skipped
    frames = dict(outcome.frames)
    if lines and "changes" in frames:
        # A hidden column's values cannot be told apart in a line of text.
        hidden = any(column.hidden for column in outcome.program.column_states)
        frames["changes"] = source.table.append_rows("changes", frames["changes"], change_entries(lines, load, hidden))
    return replace(outcome, frames=frames, counts=outcome.counts | {"lines_skipped": len(lines)})


# One load of a table: run the plan on it, beside what the table has, and commit it.


@dataclass(frozen=True)
class Load:
    """`previous_run` is the run that it is appended to, if any. For `exact`, see `AppendContext`."""

    source: OpenSource
    existing: TargetState
    previous_run: Record | None
    purge: bool = False
    exact: bool = False
    unmask: bool = False

    @property
    def earlier(self) -> AppendContext | None:
        if not (previous_run := self.previous_run):
            return None
        changed = any(
            part not in previous_run.files and file in previous_run.files.values()
            for part, file in self._files().items()
        )
        keyed, same_source = ex.lit(bool(previous_run.key)), ex.lit(changed and not self.exact)
        statistics = with_fill_values(
            previous_run.statistics, self._store.read_text(previous_run.run, FILL_VALUES_FILE)
        )
        return AppendContext(statistics, len(previous_run.sources), keyed, same_source, self.exact)

    def loaded_rows(self) -> Any | None:
        return loaded_rows(self.existing, Loaded(self.previous_run, self._labelled)) if self.previous_run else None

    def check_columns(self, plan: Plan) -> None:
        """Before an append is compiled with `earlier`, whose lookups need the table's own columns."""
        if self.previous_run:
            self.existing.check_same_columns(cleaned_types(compile_plan(plan, self.source.table.columns)))

    def checked(self, plan: Plan, counts_only: bool = False) -> Outcome[Any]:
        """Raises whatever would keep it from being written."""
        self.check_columns(plan)
        self.source.table.earlier = self.loaded_rows()
        earlier = self.earlier
        outcome = run(self.source.table, plan, earlier, counts_only=counts_only, unmask=self.unmask)
        self.source.stop_if_broken(outcome)
        self.existing.check_load(
            bool(self.previous_run), outcome.counts["rows_out"], outcome.program.exposure, self.purge
        )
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
            key=[column.name for column in outcome.program.key] if outcome.keyed else [],
            exposed=outcome.program.exposure,
        )

    def commit(self, outcome: Outcome[Any], record: Record) -> dict[str, Any]:
        """Returns the rows that it wrote."""
        progress.stage("Writing")
        earlier = Loaded(self.previous_run, self._labelled) if self.previous_run else None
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
        if ROW in sql.types(cleaned) or not self.previous_run:
            return cleaned
        columns = self.source.table.holding(cleaned.limit(0)).columns
        return sql.computed(cleaned, ROW, key_label([columns[name] for name in self.previous_run.key]))


def plan_of(record: Record | None, store: Store[Any]) -> Plan | None:
    """The plan as that run used it, if its files are still there."""
    text = store.read_text(record.run, "plan.yaml") if record else None
    return Plan.parse(text, f"the plan of run {record.run}") if record and text else None
