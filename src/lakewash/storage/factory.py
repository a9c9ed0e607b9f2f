"""Choose the store for a table."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from lakewash.storage.delta import DeltaStore
from lakewash.storage.lakehouse import CATALOG, OUTPUTS, target_for
from lakewash.storage.sources import Source
from lakewash.storage.sources.locating import is_url
from lakewash.storage.store import Store

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def store_for_source(
    source: Source, out: str | None, name: str, engine: "Path | SparkSession", catalog_table: str | None = None
) -> Store[Any]:
    """The store that a source is cleaned into. `engine` is the folder where Polars stages rows, or Spark's session."""
    if isinstance(engine, Path):
        if is_url(out or source.identity):
            from lakewash.storage.onelake.store import onelake_store

            store = onelake_store(source, out, name, engine)
            if store:
                return store
        return DeltaStore(target_for(source.paths, out, name), engine)
    from lakewash.storage.spark_store import SparkStore, catalog_store

    kind, _, schema = (out or (CATALOG if catalog_table else "")).partition(":")
    if kind != CATALOG:
        return SparkStore(engine, name, target_for(source.paths, out, name))
    source_schema = (catalog_table or "").rpartition(".")[0]
    return catalog_store(engine, schema or source_schema or None, name, OUTPUTS, source.paths)
