"""A run's three tables, written by Spark: in a lakehouse folder, or in the catalog."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from pyspark.sql import DataFrame, SparkSession

from lakewash.engines.spark_kit import materialised
from lakewash.storage.folder import FolderStore
from lakewash.storage.lakehouse import OUTPUTS
from lakewash.storage.record import Record, State
from lakewash.storage.spark_delta import SparkDelta


@dataclass
class SparkStore(FolderStore[DataFrame]):
    spark: SparkSession

    def table(self, output: str) -> SparkDelta:
        return SparkDelta(self.spark, str(self.target.table(output).resolve()), by_path=True)

    def state(self, output: str) -> State | None:
        return self.table(output).state()

    def rows(self, output: str, version: int | None = None) -> DataFrame:
        """Pinned, so that a later commit changes nothing that was made from them."""
        state = self.state(output) if version is None else None
        return self.table(output).read(state.version if state else version)

    def fits(self, output: str, rows: DataFrame) -> bool:
        return self.rows(output).dtypes == rows.dtypes

    def write(
        self, output: str, rows: DataFrame, record: Record, *, append: bool = False, after: DataFrame | None = None
    ) -> DataFrame:
        whole = rows if after is None else materialised(after.unionByName(rows, allowMissingColumns=True))
        self.table(output).write(whole, record, append)
        return rows


class CatalogStore(SparkStore):
    """The target gives the tables' schema and name, and the folder for the run's files."""

    def table(self, output: str) -> SparkDelta:
        return SparkDelta(self.spark, self.where(output))

    def where(self, output: str) -> str:
        return ".".join(filter(None, [self.target.schema, f"{self.target.name}_{output}"]))

    @contextmanager
    def afresh(self) -> Iterator[Self]:
        """A catalog cannot swap tables, so they are dropped first."""
        for output in OUTPUTS:
            self.spark.sql(f"DROP TABLE IF EXISTS {self.table(output).sql} PURGE")
        self.forget_runs()
        yield self
