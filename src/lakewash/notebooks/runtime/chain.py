"""What the step notebooks do around their SQL. Each fix builds on the last, and records what it takes away."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from lakewash.engines.spark_kit import add_columns, figures, materialised, parsed, select, stacked
from lakewash.errors import DataError
from lakewash.expr.leaves import quote_text, quoted
from lakewash.notebooks.runtime.run import Run
from lakewash.rules.names import column_name, unused
from lakewash.runs.committing import commit
from lakewash.runs.guards import Existing
from lakewash.storage.record import Record


class Work:
    """A table, and SQL that is being added to it column by column."""

    def __init__(self, rows: DataFrame) -> None:
        self.base, self.types, self.added = rows, dict(rows.dtypes), dict[str, str]()

    def columns(self, names: Sequence[str]) -> list[str]:
        known = {spelling.lower(): name for name in self.types for spelling in (column_name(name), name)}
        if missing := [name for name in names if name.lower() not in known and column_name(name).lower() not in known]:
            raise LookupError(f"The table has no column {', '.join(missing)}. It has {', '.join(self.types)}.")
        return [known.get(name.lower()) or known[column_name(name).lower()] for name in names]

    def text(self, column: str) -> str:
        return f"CAST({quoted(column)} AS STRING)"

    def add(self, template: Mapping[str, str], **inputs: str) -> dict[str, str]:
        """Add a copy of the template for these inputs. Returns the name of each of its columns."""
        suffix = f"_{len(self.added)}"
        self.added |= {f"__{name}{suffix}": sql for name, sql in inputs.items()}
        self.added |= {name + suffix: re.sub(r"\b__\w+", rf"\g<0>{suffix}", sql) for name, sql in template.items()}
        return {name.removeprefix("__"): name + suffix for name in template}

    @property
    def rows(self) -> DataFrame:
        return add_columns(self.base, self.added)

    def settle(self) -> None:
        """Work out what has been added once, and not for each use. Nothing more can then be added."""
        self.base, self.added = parsed(self.rows), {}

    def examples(self, condition: str, *columns: str) -> DataFrame:
        """The row id keeps Spark from pushing the filter down, which would copy out every working column in full."""
        marked = self.rows.withColumn("__example", F.expr(f"monotonically_increasing_id() >= 0 AND ({condition})"))
        return marked.where("__example").select(*map(quoted, columns or self.types)).limit(100)


class StepRun(Run):
    def original(self) -> Work:
        self.version = self.source_version()
        rows = self.source.read(self.version)
        self.summary["rows_in"] = self.summary["rows_out"] = rows.count()
        return Work(rows)

    def current(self, restart: bool) -> Work:
        """The cleaned table if earlier fixes made it from today's original, and otherwise the original."""
        work, cleaned = self.original(), self.tables.table("cleaned")
        self.source_columns, self.origin = [*work.types], self.provenance(self.version)
        self.states = self.tables.states()
        self.earlier, self.obstacle = None, ""
        if "cleaned" in self.states and not restart:
            record = self.states["cleaned"].record
            if not (record and record.steps):
                self.obstacle = f"{cleaned.name} came from a plan or another program, not from these steps."
            elif set(record.files) != set(self.origin["files"]):
                self.obstacle = f"{self.source.name} has changed since the first of these fixes."
            else:
                self.earlier, rows = record, cleaned.read(self.states["cleaned"].version)
                self.summary["rows_in"] = self.summary["rows_out"] = rows.count()
                return Work(rows)
        if not restart and not self.obstacle and not all(state.record for state in self.states.values()):
            self.obstacle = "Another program's table has the name of a side table."
        names = ["_row"]
        for name in work.types:
            names.append(unused(column_name(name), names))
        return Work(work.base.toDF(*names[1:]).withColumn("_row", (F.monotonically_increasing_id() + 1).cast("string")))

    def fix(
        self,
        work: Work,
        apply: bool,
        columns: Mapping[str, str],
        changed: Mapping[str, str] | None = None,
        rejected: str = "false",
    ) -> None:
        """Set or add `columns`, list the values where `changed` is true, and move `rejected` rows aside."""
        if not apply:
            print("Nothing was written, since APPLY_FIX is False.")
            return
        if self.obstacle:
            raise DataError(f"{self.obstacle} Use RESTART = True to begin again from {self.source.name}.")
        step, names = self.summary["notebook"], [name for name in work.types if name != "_row"]
        rows = parsed(work.rows)
        cleaned = {name: quoted(name) for name in names} | dict(columns) | {"_row": "_row"}
        rejects = {name: work.text(name) for name in names} | {"_reason": f"'{step}'", "_row": "_row"}
        entries = [
            (
                condition,
                {
                    "_row": "_row",
                    "column": quote_text(name),
                    "rule": f"'{step}'",
                    "before": work.text(name),
                    "after": f"CAST({columns[name]} AS STRING)",
                },
            )
            for name, condition in (changed or {}).items()
        ]
        nothing = ("false", dict.fromkeys(("_row", "column", "rule", "before", "after"), "CAST(NULL AS STRING)"))
        frames = {"rejects": select(rows.where(rejected), rejects), "changes": stacked(rows, entries or [nothing])}
        for output, version in (self.earlier.versions if self.earlier else {}).items():
            both = self.tables.rows(output, version).unionByName(frames[output], allowMissingColumns=True)
            frames[output] = materialised(both)
        frames["cleaned"] = select(rows.where(f"NOT {rejected}"), cleaned)
        counts: dict[str, Any] = figures(
            rows, {"rows_out": f"count_if(NOT {rejected})", "rows_rejected": f"count_if({rejected})"}
        )
        self.summary |= counts
        exposed = dict.fromkeys(self.source_columns, "whole")
        steps = [*(self.earlier.steps if self.earlier else []), step]
        record = Record(self.id, counts=counts, exposed=exposed, steps=steps, **self.origin)
        commit(Existing(self.tables, self.states), frames, record, None, purge=False)
        self.done()
        print(f"Wrote {counts['rows_out']:,} rows to {self.tables.where('cleaned')}.")

    def flag_name(self, column: str, suffix: str) -> str:
        """A flag from an earlier run of this fix is replaced. A column of the original never is."""
        return unused(f"{column}_{suffix}", [column_name(name) for name in self.source_columns])


def as_json(columns: Sequence[str]) -> str:
    """SQL for one text that is equal only for equal rows."""
    options = "map('timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS')"
    return f"to_json(struct({', '.join(map(quoted, columns))}), {options})"
