"""The part of the load cycle that only an append needs: what it knows of the earlier loads, and how it adds to them."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lakewash.errors import DataError, NeedsAllFiles
from lakewash.expr.quoting import quoted
from lakewash.reserved import ROW, SOURCE_FILE
from lakewash.runtime.load import TargetState
from lakewash.runtime.records import FILL_VALUES_FILE, WITHHELD
from lakewash.runtime.relations import INTEGERS, Relations
from lakewash.runtime.state import Record

LOSING_RULES = "unreadable|required|min|max|allowed|pattern|min_length|max_length|unique|invalid_[a-z_]+|fill|outlier"
"""A pattern for the rules in `_changes` that can make two different values the same."""


def lost_column(name: str) -> str:
    """The column in which the loaded rows say what a value was before one of the `LOSING_RULES` changed it."""
    return f"__lost_{name}"


@dataclass(frozen=True)
class Append:
    """A load that is added to a table. `previous_run` is the run that the table holds."""

    target: TargetState
    previous_run: Record
    sql: Relations[Any]
    key_label: Callable[[Any, Sequence[str]], Any]
    """Given rows and the names of their key's columns, the expression for the `_row` that the key makes."""

    def check_same_columns(self, columns: Mapping[str, str]) -> None:
        """Refuse a load whose cleaned columns are not the table's. `columns` has their types as a plan names them."""
        table_types = self.sql.types(self._cleaned())
        old = {name: plan_type(dtype) for name, dtype in table_types.items() if name not in (ROW, SOURCE_FILE)}
        new = {name: dtype for name, dtype in columns.items() if name not in (ROW, SOURCE_FILE)}
        problems = [
            f"The column {name} is {old.get(name, 'absent')} in the table, but {new.get(name, 'absent')} in this load."
            for name in old | new
            if old.get(name) != new.get(name)
        ]
        if problems:
            advice = "Nothing was written. To change the table's columns, clean all its files with --replace."
            raise NeedsAllFiles("\n".join([*problems, advice]))

    def is_keyed_by(self, key: Sequence[str]) -> bool:
        """Whether that key stands in for the table's `_row`. If it does not, the new rows are numbered."""
        return bool(key) and list(key) == self.previous_run.key

    def source_has_changed(self, record: Record) -> bool:
        """Whether the load brings other content from a table or a path that an earlier load came from."""
        loaded = self.previous_run.files
        new_paths = [path for fingerprint, path in record.files.items() if fingerprint not in loaded]
        if record.source_version is not None:  # A table is known by its location, whatever it was called.
            return bool(new_paths) and record.source in self.previous_run.sources
        return any(path in loaded.values() for path in new_paths)

    def first_statistics(self) -> dict[str, dict[str, str]]:
        """The statistics of the first load, by column and name. Later loads fill and flag by them too."""
        logged = self.previous_run.statistics
        withheld = [column for column, figures in logged.items() if WITHHELD in figures.values()]
        if not withheld:
            return logged
        saved = self.target.tables.read_text(self.previous_run.run, FILL_VALUES_FILE)
        try:
            statistics = json.loads(saved or "")
            return {column: dict(statistics[column]) for column in logged}
        except (ValueError, LookupError, TypeError):
            raise DataError(
                f"An append fills {withheld[0]} as the first load did, but {FILL_VALUES_FILE} is missing or damaged in "
                "the folder of the table's last run. Put it back, or clean all the files together with --replace."
            ) from None

    def loaded_rows(self) -> Any:
        """The table's cleaned rows, each with what its cleared, filled and capped values were before."""
        cleaned = self._labelled(self._cleaned())
        names = list(self.sql.types(cleaned))
        originals = ", ".join(
            f"max(CASE WHEN place = {place} THEN coalesce(`before`, '') END) AS {quoted(lost_column(name))}"
            for place, name in enumerate(names)
        )
        lost = self.sql.query(
            f"""SELECT _row AS __lost_row, {originals}
                FROM changes JOIN places ON changes.`column` = places.name
                WHERE `rule` RLIKE '(^|[+])({LOSING_RULES})([+]|$)' GROUP BY _row""",
            changes=self._committed_rows("changes"),
            places=self.sql.from_rows(list(enumerate(names)), {"place": "bigint", "name": "string"}),
        )
        joined = "SELECT * FROM cleaned LEFT JOIN lost ON cleaned._row = lost.__lost_row"
        return self.sql.query(joined, cleaned=cleaned, lost=self.sql.materialize(lost))

    def write(self, output: str, rows: Any, record: Record) -> Any:
        """Add rows to one of the three tables, and return them.

        The table is rewritten if its columns change, or if it holds rows of a run that never finished.
        """
        tables, state = self.target.tables, self.target.states.get(output)
        if state is None:
            return tables.overwrite_rows(output, rows, record)
        if output == "cleaned":
            record = record.after(self.previous_run)
        before = self._committed_rows(output)
        if self._is_in_step(output) and self.sql.types(before) == self.sql.types(rows):
            return tables.append_rows(output, rows, record)
        if output == "cleaned" and ROW in self.sql.types(rows):
            before = self._labelled(before)
        rows = self.sql.materialize(rows)
        tables.overwrite_rows(output, self.sql.union(before, rows), record, staged=False)
        return rows

    def _is_in_step(self, output: str) -> bool:
        """Whether a table's last write was the previous run's, and not that of a run that never finished."""
        state = self.target.states.get(output)
        return state is not None and state.record is not None and state.record.run == self.previous_run.run

    def _committed_rows(self, output: str) -> Any:
        """A table's rows as the previous run left them. The latest version is preferred, since a vacuum spares it."""
        if self._is_in_step(output):
            return self.target.tables.rows(output, self.target.states[output].version)
        return self.target.tables.rows(output, self.previous_run.versions[output])

    def _cleaned(self) -> Any:
        return self.target.tables.rows("cleaned", self.target.states["cleaned"].version)

    def _labelled(self, cleaned: Any) -> Any:
        """The cleaned rows with a `_row`, which a table does not store while its key stands in for it."""
        if ROW in self.sql.types(cleaned):
            return cleaned
        return self.sql.computed(cleaned, ROW, self.key_label(cleaned, self.previous_run.key))


def plan_type(spark_type: str) -> str:
    """A type as a plan names it. Loads may differ in the width of a number, and in the fields of a nested value."""
    if spark_type in INTEGERS:
        return "integer"
    if "<" in spark_type:
        return "nested"
    return {"string": "text", "float": "double"}.get(spark_type, spark_type)
