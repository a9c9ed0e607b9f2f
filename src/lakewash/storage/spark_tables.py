"""The tables of a notebook's run."""

from lakewash.runtime.catalog import CatalogTables
from lakewash.storage.spark_delta import SparkDelta


class SparkTables(CatalogTables):
    def table(self, output: str) -> SparkDelta:
        return SparkDelta(self.spark, self.where(output))
