"""What the notebook that applies a whole plan does around its SQL."""

import shutil
from collections.abc import Mapping, Sequence
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from lakewash.engines.spark_kit import figures, quoted
from lakewash.notebooks.runtime.run import Run, Stop
from lakewash.rules.names import column_name, unused
from lakewash.storage.record import Record, exposed_by, lingering, widest

WHOLE_NUMBERS = ("tinyint", "smallint", "int", "bigint")


class PlannedRun(Run):
    def read(self, expected: Mapping[str, str], new_columns: str, naming: str) -> DataFrame:
        """The source, with the plan's columns under the names and types that the SQL below was made for."""
        self.version = self.source_version()
        rows = self.source.read(self.version)
        planned = {spelling.lower(): name for name in expected for spelling in (column_name(name), name)}
        rows = rows.toDF(*(name if name in expected else planned.get(name.lower(), name) for name in rows.columns))
        self.columns, self.naming, types = rows.columns, naming, dict(rows.dtypes)
        self.others = [name for name in rows.columns if name not in expected]
        new = [name for name in self.others if name not in ("_source_file", "_row")]
        problems = [
            f"The column {name} is in the plan but not in the source." for name in expected if name not in types
        ]
        problems += [
            f"The column {name} is in the source but not in the plan." for name in new if new_columns == "stop"
        ]
        if problems:
            raise Stop(" ".join(problems))
        for name in new if new_columns == "warn" else []:
            self.find(name, "drift", 1, "a new column, passed through")
        changed = {
            name: as_expected(name, types[name], to) for name, to in expected.items() if to not in (types[name], "any")
        }
        filled = " OR ".join(f"trim(CAST({quoted(name)} AS STRING)) <> ''" for name in new) or "false"
        others = F.when(F.expr(filled), F.struct(*(F.col(quoted(name)) for name in new) if new else [F.lit(0)]))
        return rows.withColumns({name: F.expr(sql) for name, sql in changed.items()} | {"__others": others})

    def with_others(self, columns: Mapping[str, str], names: Mapping[str, str]) -> dict[str, str]:
        """Columns that the plan leaves out pass through, in their places."""
        ordered: dict[str, str] = {}
        for source in self.columns:
            if source in self.others:
                name = source if source == "_source_file" else column_name(source, self.naming)
                ordered[unused(name, [*columns, *ordered])] = quoted(source)
            elif names.get(source) in columns:
                ordered[names[source]] = columns[names[source]]
        return ordered | dict(columns)

    def count(
        self,
        rows: DataFrame,
        totals: Mapping[str, str],
        statistics: Mapping[Any, str],
        checks: Sequence[tuple[Any, ...]],
    ) -> dict[str, Any]:
        """One pass takes every count. A check of level `stop` that counts any row fails the job."""
        found = figures(rows, {**totals, **statistics, **{check: check[-1] for check in checks}})
        self.summary["statistics"] = {}
        for column, name in (key for key in statistics if found[key] is not None):
            self.summary["statistics"].setdefault(column, {})[name] = found[column, name]
        self.summary |= {name: found[name] for name in totals if name.startswith(("rows_", "values_"))}
        for check in checks:
            self.find(check[0], check[1], found[check], check[3], check[2])
        if broken := [one for one in self.summary["findings"] if one["level"] == "stop"]:
            raise Stop(" ".join(f"{one['column'] or 'rows'}: {one['message']} ({one['count']})." for one in broken))
        return found

    def write(
        self, frames: Mapping[str, DataFrame], exposed: dict[str, str], replace: bool, purge: bool, **facts: Any
    ) -> None:
        states = {output: state for output, table in self.outputs.items() if (state := table.state())}
        origin, cleaned = self.provenance(self.version), self.outputs["cleaned"]
        earlier = states["cleaned"].record if "cleaned" in states else None
        ours = all(state.record for state in states.values())
        if not replace and not (ours and (earlier is None or earlier.is_made_from(origin["source"], origin["files"]))):
            raise Stop(f"{cleaned.name} came from another source or program. Set REPLACE = True to overwrite it.")
        if "cleaned" in states and not self.summary["rows_out"] and not cleaned.read().isEmpty():
            raise Stop(f"This load is empty, and would replace the rows of {cleaned.name}.")
        exposed, before = exposed | dict.fromkeys(self.others, "whole"), {} if purge else exposed_by(states.values())
        if held := lingering(self.columns, before, exposed):
            raise Stop(
                f"Earlier versions still hold {', '.join(held)}. Set PURGE = True to delete all earlier versions."
            )
        if purge:
            for table in self.outputs.values():
                self.spark.sql(f"DROP TABLE IF EXISTS {table.sql} PURGE")
            shutil.rmtree(self.runs, ignore_errors=True)
        counts = {name: count for name, count in self.summary.items() if name.startswith(("rows_", "values_"))}
        record = Record(
            self.id,
            counts=counts,
            statistics=self.summary["statistics"],
            exposed=widest(before, exposed),
            **origin,
            **facts,
        )
        self.commit(frames, record, {} if purge else states)


def as_expected(name: str, found: str, wanted: str) -> str:
    """SQL for a column whose type is not quite the one expected, where nothing can be misread."""
    text = f"CAST({quoted(name)} AS STRING)"
    if wanted == "bigint" and found in WHOLE_NUMBERS:
        return f"CAST({quoted(name)} AS BIGINT)"
    if wanted == "plain" and (found in ("float", "double") or found.startswith("decimal")):
        return f"IF({text} RLIKE '[.][0-9][0-9][0-9]$', concat({text}, '0'), {text})"  # 1.234 would be ambiguous.
    if wanted == "plain" or (wanted == "string" and found in (*WHOLE_NUMBERS, "boolean")):
        return text
    raise Stop(f"The column {name} is {found}, but this notebook expects {wanted}. Generate it again from the table.")


def with_constants(rows: DataFrame, values: Mapping[str, Any], types: Mapping[str, str]) -> DataFrame:
    return rows.withColumns({name: F.lit(value).cast(types[name]) for name, value in values.items()})
