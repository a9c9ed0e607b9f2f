"""The tables that clean.ipynb loads: three in Spark's catalog, and their runs' files in a local folder."""

import shutil
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Self

from pyspark.sql import DataFrame, SparkSession

from lakewash.runtime.delta import commit_settings, conformed, read_version, table_history, table_sql
from lakewash.runtime.spark import settings
from lakewash.runtime.state import Record, State, last_record
from lakewash.runtime.tables import output_states


def table_state(spark: SparkSession, table: str) -> State:
    """The state of a table that exists. One that is not Delta has version -1, and counts as another program's."""
    history = table_history(spark, table)
    return State(history[0]["version"] if history else -1, last_record(history))


class CatalogTables:
    """The tables of one name in Spark's catalog, and the folder of their runs.

    `name` may begin with a schema. `LoadTables` describes the methods.
    """

    def __init__(self, spark: SparkSession, name: str, runs: Path) -> None:
        self.spark, self.name, self.runs = spark, name, runs

    def where(self, output: str) -> str:
        return f"{self.name}_{output}"

    def state(self, output: str) -> State | None:
        table = table_sql(self.where(output))
        return table_state(self.spark, table) if self.spark.catalog.tableExists(table) else None

    def states(self) -> dict[str, State]:
        return output_states(self)

    def rows(self, output: str, version: int) -> DataFrame:
        return conformed(read_version(self.spark, table_sql(self.where(output)), version))

    def count_rows(self, output: str) -> int:
        return self.spark.table(table_sql(self.where(output))).count()

    def overwrite_rows(self, output: str, rows: DataFrame, record: Record, staged: bool = True) -> DataFrame:
        with settings(self.spark, commit_settings(record.to_json())):
            rows.write.saveAsTable(table_sql(self.where(output)), "delta", "overwrite", overwriteSchema="true")
        return rows

    def append_rows(self, output: str, rows: DataFrame, record: Record) -> DataFrame:
        with settings(self.spark, commit_settings(record.to_json())):
            rows.write.saveAsTable(table_sql(self.where(output)), "delta", "append")
        return rows

    def read_text(self, run: str, name: str) -> str | None:
        path = self.runs / run / name
        return path.read_text(encoding="utf-8") if path.exists() else None

    def write_text(self, run: str, name: str, text: str) -> None:
        (self.runs / run).mkdir(parents=True, exist_ok=True)
        (self.runs / run / name).write_text(text, encoding="utf-8")

    def locked(self) -> AbstractContextManager[None]:
        return nullcontext()  # A catalog has no lock.

    def recreate(self, outputs: Sequence[str]) -> AbstractContextManager[Self]:
        shutil.rmtree(self.runs, ignore_errors=True)
        for output in outputs:  # A catalog cannot swap tables, so they are dropped first.
            self.spark.sql(f"DROP TABLE IF EXISTS {table_sql(self.where(output))} PURGE")
        return nullcontext(self)
