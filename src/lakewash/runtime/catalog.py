"""The Delta writer for Spark's catalog. In clean.ipynb it is the whole store."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Self

from pyspark.sql import DataFrame, DataFrameWriter, SparkSession

from lakewash.runtime.delta import commit_settings, read_table, table_history, table_sql
from lakewash.runtime.spark import settings
from lakewash.runtime.spark_relations import SparkRelations
from lakewash.runtime.state import Record, State, last_record
from lakewash.runtime.tables import Layout, output_states


def table_state(spark: SparkSession, table: str) -> State:
    """The state of a table that exists. One that is not Delta has version -1, and counts as another program's."""
    history = table_history(spark, table)
    return State(history[0]["version"] if history else -1, last_record(history))


def frame_writer(rows: DataFrame, layout: Layout) -> DataFrameWriter:
    writer = rows.write.format("delta").mode("append" if layout.append else "overwrite")
    return writer.option("overwriteSchema", "true") if layout.replaces_all else writer


class CatalogTables:
    """The unpartitioned tables of one name in Spark's catalog. `name` may begin with a schema."""

    def __init__(self, spark: SparkSession, name: str) -> None:
        self.spark, self.name, self.sql = spark, name, SparkRelations(spark)

    def where(self, output: str) -> str:
        return f"{self.name}_{output}" if output else self.name

    def state(self, output: str) -> State | None:
        table = table_sql(self.where(output))
        return table_state(self.spark, table) if self.spark.catalog.tableExists(table) else None

    def states(self) -> dict[str, State]:
        return output_states(self)

    def rows(self, output: str, version: int | None = None) -> DataFrame:
        table = table_sql(self.where(output))
        return read_table(self.spark, table, table_state(self.spark, table).version if version is None else version)

    def write(self, output: str, rows: DataFrame, record: Record, layout: Layout, staged: bool = False) -> DataFrame:
        with settings(self.spark, commit_settings(record.to_json())):
            frame_writer(rows, layout).saveAsTable(table_sql(self.where(output)))
        return rows

    def locked(self) -> AbstractContextManager[None]:
        return nullcontext()  # A catalog has no lock.

    def recreate(self, outputs: Sequence[str]) -> AbstractContextManager[Self]:
        for output in outputs:  # A catalog cannot swap tables, so they are dropped first.
            self.spark.sql(f"DROP TABLE IF EXISTS {table_sql(self.where(output))} PURGE")
        return nullcontext(self)
