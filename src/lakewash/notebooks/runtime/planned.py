"""What the notebook that applies a whole plan does around its SQL."""

import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from lakewash.commands.commit import Loaded, commit
from lakewash.commands.guards import Mode, TargetState
from lakewash.commands.load import FILL_VALUES_FILE, fill_values_text, with_fill_values, without_fill_values
from lakewash.commands.loaded import loaded_rows
from lakewash.errors import DataError, NeedsAllFiles, UsageError
from lakewash.expr.lookups import EARLIER
from lakewash.expr.quoting import quoted
from lakewash.findings import Finding
from lakewash.reserved import UNPARSED
from lakewash.rules.names import column_name, unused
from lakewash.rules.shapes import CROWD
from lakewash.runtime.catalog import CatalogTables
from lakewash.runtime.delta import read_table, table_sql
from lakewash.runtime.relations import INTEGERS
from lakewash.runtime.run import NotebookRun, provenance, source_version
from lakewash.runtime.spark import add_columns, checkpoint, figures
from lakewash.runtime.spark_relations import as_sql
from lakewash.runtime.state import Record
from lakewash.runtime.tables import OUTPUTS


def as_parameters(message: str) -> str:
    """A message of the command's, with a notebook's parameters in place of its options."""
    message = message.replace("--append", "load: append in the plan")
    message = re.sub("(?<!build )--(replace|purge)", lambda option: f"{option[1].upper()} = True", message)
    return message.replace("--table", "OUTPUT_NAME")


class PlannedRun(NotebookRun):
    """A run that applies a plan to `table`, and writes the tables whose names start with `output`."""

    existing: TargetState
    origin: dict[str, Any]
    previous_run: Record | None = None
    """The run that this one appends to."""
    purge = False

    def __init__(self, spark: SparkSession, notebook: str, table: str, given_id: str = "", output: str = "") -> None:
        schema, dot, name = table.rpartition(".")
        super().__init__(spark, notebook, schema + dot + (output or name), given_id)
        self.table, self.tables, self.runs = table, CatalogTables(spark, self.stem), self.folder.parent

    @contextmanager
    def step(self) -> Iterator[None]:
        with super().step():
            try:
                yield
            except (DataError, UsageError) as error:
                self.summary["status"] = "stopped"
                error.args = (as_parameters(str(error)),)
                raise

    def save(self, name: str, text: str) -> None:
        """Save a file in the run's folder."""
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text, encoding="utf-8")

    def read(self, mode: Mode | None, purge: bool) -> DataFrame:
        """The source table; none of its rows, if it is to be appended and has been already."""
        version = source_version(self.spark, self.table)
        self.origin, self.purge = provenance(self.spark, self.table, version), purge
        self.existing = TargetState(self.tables, self.tables.states())
        self.previous_run = self.existing.to_append_to(mode, self.origin["source"], self.origin["files"], purge)
        rows = read_table(self.spark, table_sql(self.table), version)
        if self.previous_run and self.origin["files"].keys() <= self.previous_run.files.keys():
            self.summary["status"] = "unchanged"
            return rows.limit(0)
        return rows

    def conformed(self, rows: DataFrame, expected: Mapping[str, str], new_columns: str, naming: str) -> DataFrame:
        """With the plan's columns under the names and types that the SQL below was made for."""
        planned = {spelling.lower(): name for name in expected for spelling in (column_name(name), name)}
        rows = rows.toDF(*(name if name in expected else planned.get(name.lower(), name) for name in rows.columns))
        if UNPARSED in rows.columns and UNPARSED not in expected:
            raise DataError(
                f"The table has lines that did not fit, in {UNPARSED}. Generate this notebook again from it."
            )
        if UNPARSED in expected and UNPARSED not in rows.columns:
            rows = rows.withColumn(UNPARSED, F.lit(None).cast("string"))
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
            raise DataError(" ".join(problems))
        for name in new if new_columns == "warn" else []:
            self.find(name, "drift", 1, "a new column, passed through")
        changed = {
            name: as_expected(name, types[name], to) for name, to in expected.items() if to not in (types[name], "any")
        }
        filled = " OR ".join(f"trim(CAST({quoted(name)} AS STRING)) <> ''" for name in new) or "false"
        others = F.when(F.expr(filled), F.struct(*(F.col(quoted(name)) for name in new) if new else [F.lit(0)]))
        return rows.withColumns({name: F.expr(sql) for name, sql in changed.items()} | {"__others": others})

    def beside_loaded(self, rows: DataFrame, types: Mapping[str, str], key: list[str], label: str) -> DataFrame:
        """With what an append must know of the earlier loads. `label` is SQL for the `_row` that the key makes."""
        previous_run = self.previous_run or Record("")
        if previous_run.key and previous_run.key != key:
            raise NeedsAllFiles(
                f"The table was loaded by the key {', '.join(previous_run.key)}. Use --replace to change it."
            )
        self.label = lambda cleaned: cleaned if "_row" in cleaned.columns else cleaned.withColumn("_row", F.expr(label))
        if self.previous_run:
            self.existing.check_same_columns(types)
            loaded_rows(self.existing, Loaded(previous_run, self.label)).createOrReplaceTempView(EARLIER)
        known = {
            "__load": f"{len(previous_run.sources) + 1}:" if self.previous_run else "",
            "__keyed": bool(previous_run.key or not self.previous_run),
            "__same_source": self.origin["source"] in previous_run.sources,
        }
        return rows.withColumns({name: F.lit(value) for name, value in known.items()})

    def looked_up(self, rows: DataFrame, lookups: Mapping[str, str]) -> DataFrame:
        """With whether the earlier loads have each row's key, and its values."""
        return (
            checkpoint(add_columns(rows, lookups))
            if self.previous_run
            else add_columns(rows, dict.fromkeys(lookups, "false"))
        )

    def pinning(self, columns: Mapping[str, str], statistics: Mapping[str, tuple[str, str, str]]) -> dict[str, str]:
        """An append uses the first load's statistics."""
        first = {}
        if self.previous_run:
            saved = self.runs / self.previous_run.run / FILL_VALUES_FILE
            first = with_fill_values(
                self.previous_run.statistics, saved.read_text(encoding="utf-8") if saved.exists() else None
            )
        pinned = {
            held: as_sql(first[column][name], of)
            for held, (column, name, of) in statistics.items()
            if name in first.get(column, {})
        }
        return {**pinned, **columns, **pinned}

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
        unmask: bool,
    ) -> dict[str, Any]:
        """One pass takes every count. A check of level `stop` that counts any row fails the job."""
        found = figures(rows, {**totals, **statistics, **{check: check[-1] for check in checks}})
        self.statistics: dict[str, dict[str, str]] = {}
        for column, name in (key for key in statistics if found[key] is not None):
            self.statistics.setdefault(column, {})[name] = found[column, name]
        of_crowds = {name: held for name, held in self.statistics.items() if found[f"count of {name}"] >= CROWD}
        self.summary["statistics"] = self.statistics if unmask else without_fill_values(of_crowds)
        self.summary |= {name: found[name] for name in totals if name.startswith(("rows_", "values_"))}
        for check in checks:
            self.find(check[0], check[1], found[check], check[3], check[2])
        if broken := [Finding(**one) for one in self.summary["findings"] if one["level"] == "stop"]:
            error = DataError(" ".join(f"{one.column or 'rows'}: {one.message} ({one.count})." for one in broken))
            error.findings = broken
            raise error
        return found

    def write(
        self, frames: Mapping[str, DataFrame], exposed: dict[str, str], plan: Sequence[str], **facts: Any
    ) -> None:
        if self.summary["status"] == "unchanged":
            return
        exposed = exposed | dict.fromkeys(self.others, "whole")
        self.existing.check_load(bool(self.previous_run), self.summary["rows_out"], exposed, self.purge)
        if self.purge:
            shutil.rmtree(self.runs, ignore_errors=True)
        counts = {name: count for name, count in self.summary.items() if name.startswith(("rows_", "values_"))}
        logged = without_fill_values(self.statistics)
        record = Record(self.id, counts=counts, statistics=logged, exposed=exposed, **self.origin, **facts)
        earlier = Loaded(self.previous_run, self.label) if self.previous_run else None
        self.save("plan.yaml", "\n".join(plan))  # The next append needs it, even if this job dies after its commit.
        fill_values = fill_values_text(self.statistics)
        if fill_values:
            self.save(FILL_VALUES_FILE, fill_values)
        commit(self.existing, frames, record, earlier, self.purge)
        self.summary |= {"status": "done", "tables": {output: self.tables.where(output) for output in OUTPUTS}}


def as_expected(name: str, found: str, wanted: str) -> str:
    """SQL for a column whose type is not quite the one expected, where nothing can be misread."""
    text = f"CAST({quoted(name)} AS STRING)"
    if wanted == "bigint" and found in INTEGERS:
        return f"CAST({quoted(name)} AS BIGINT)"
    if wanted == "plain" and (found in ("float", "double") or found.startswith("decimal")):
        return f"IF({text} RLIKE '[.][0-9][0-9][0-9]$', concat({text}, '0'), {text})"  # 1.234 would be ambiguous.
    if wanted == "plain" or (wanted == "string" and found in (*INTEGERS, "boolean")):
        return text
    raise DataError(
        f"The column {name} is {found}, but this notebook expects {wanted}. Generate it again from the table."
    )


def with_constants(rows: DataFrame, values: Mapping[str, Any], types: Mapping[str, str]) -> DataFrame:
    return rows.withColumns({name: F.lit(value).cast(types[name]) for name, value in values.items()})
