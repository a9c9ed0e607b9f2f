"""A run's tables, written by Spark: in a lakehouse folder, or in the catalog."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import urlparse

from pyspark.sql import DataFrame, SparkSession

from lakewash.storage.folder import FolderStore
from lakewash.storage.lakehouse import Target, overlapping
from lakewash.storage.spark_delta import SparkDelta, files_root
from lakewash.storage.spark_tables import SparkTables


@dataclass
class SparkStore(FolderStore[DataFrame], SparkTables):
    def table(self, output: str) -> SparkDelta:
        return SparkDelta(self.spark, str(self.target.table(output).resolve()), by_path=True)


@dataclass
class CatalogStore(SparkTables, FolderStore[DataFrame]):
    """The target gives only the folder for the run's files."""

    @contextmanager
    def afresh(self, outputs: Sequence[str]) -> Iterator[Self]:
        self.forget_runs()
        with super().afresh(outputs):
            yield self


def catalog_store(
    spark: SparkSession, schema: str | None, name: str, outputs: Sequence[str], sources: Sequence[Path]
) -> CatalogStore:
    store = CatalogStore(Target(files_root().parent, schema, name), spark, ".".join(filter(None, [schema, name])))
    for written in filter(SparkDelta.exists, map(store.table, outputs)):
        place = Path(urlparse(written.identity()[0]).path)
        if any(Path(urlparse(str(path)).path).is_relative_to(place) for path in sources):
            raise overlapping(written.name)
    return store
