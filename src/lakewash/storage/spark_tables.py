"""A name's tables through Spark, for the engine and the notebooks. Needs only pyspark and the standard library."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from pyspark.sql import DataFrame, SparkSession

from lakewash.engines.spark_relations import SparkRelations
from lakewash.errors import UsageError
from lakewash.storage.record import Record, State
from lakewash.storage.spark_delta import SparkDelta
from lakewash.storage.store import Layout, Tables


@dataclass
class SparkTables(Tables[DataFrame]):
    """`stem` is a name in the catalog or, if it has a slash, a path."""

    spark: SparkSession
    stem: str

    @property
    def sql(self) -> SparkRelations:
        return SparkRelations(self.spark)

    def where(self, output: str) -> str:
        return f"{self.stem}_{output}" if output else self.stem

    def table(self, output: str) -> SparkDelta:
        return SparkDelta(self.spark, self.where(output), by_path="/" in self.stem)

    def state(self, output: str) -> State | None:
        return self.table(output).state()

    def rows(self, output: str, version: int | None = None) -> DataFrame:
        """Pinned, so that a later commit changes nothing that was made from them."""
        state = self.state(output) if version is None else None
        return self.table(output).read(state.version if state else version)

    def write(self, output: str, rows: DataFrame, record: Record, layout: Layout, staged: bool = False) -> DataFrame:
        self.table(output).write(rows, record, layout)
        return rows

    @contextmanager
    def afresh(self, outputs: Sequence[str]) -> Iterator[Self]:
        """A catalog cannot swap tables, so they are dropped first."""
        for table in map(self.table, outputs):
            if table.by_path:
                raise UsageError(f"A notebook cannot purge {table.name}, which is a path. Use lakewash build --purge.")
            self.spark.sql(f"DROP TABLE IF EXISTS {table.sql} PURGE")
        yield self
