"""Put a source on Spark."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlparse

import polars as pl
from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame

from lakewash.commands.source import OpenSource
from lakewash.engines.sinks import sink
from lakewash.engines.spark import SparkTable
from lakewash.engines.spark_session import is_table_name, session
from lakewash.errors import StorageError, UsageError
from lakewash.files import temporary_folder
from lakewash.plan import Read
from lakewash.readers import Source, from_frame, open_source
from lakewash.readers.delta import is_delta
from lakewash.readers.locations import Files
from lakewash.readers.names import typed_names
from lakewash.runtime import spark as kit
from lakewash.runtime.delta import conformed
from lakewash.storage.factory import store_for_source
from lakewash.storage.spark_delta import SparkDelta


@contextmanager
def on_spark(location: object, read: Read, master: str | None, staged: bool) -> Iterator[OpenSource]:
    """Delta tables, catalog tables and DataFrames are Spark's to read. Files are landed by the embedded reader."""
    with ExitStack() as stack:
        stack.enter_context(_reporting())
        name = os.fspath(location) if isinstance(location, str | os.PathLike) else None
        table = None
        if name is None and type(location).__module__.startswith("pyspark"):
            frame: DataFrame = location  # type: ignore[assignment]
            stack.enter_context(kit.settings(spark := frame.sparkSession))
            source, rows = _frame(frame, staged)
        elif name is not None and (is_delta(Path(name)) or _in_catalog(name, master)):
            stack.enter_context(kit.settings(spark := session(master)))
            by_path = Path(name).exists()
            source, rows = _table(table := SparkDelta(spark, str(Path(name).resolve()) if by_path else name, by_path))
        else:
            files = location if isinstance(location, Files) else name
            source = from_frame(location) if files is None else stack.enter_context(open_source(files, read))
            landed = stack.enter_context(temporary_folder()) / "source.parquet"
            sink(source.rows, landed)
            stack.enter_context(kit.settings(spark := session(master)))
            rows = spark.read.parquet(landed.as_uri())
        catalog_table = table.name if table and not table.by_path else None
        yield OpenSource(
            SparkTable(rows),
            source,
            lambda frame: frame,
            lambda out, name: store_for_source(source, out, name, spark, catalog_table),
        )


@contextmanager
def using_spark(master: str | None) -> Iterator[None]:
    with _reporting(), kit.settings(session(master)):
        yield


@contextmanager
def _reporting() -> Iterator[None]:
    try:
        yield
    except (PySparkException, Py4JError, ConnectionError) as error:
        lines = [line.strip(": ") for line in str(error).splitlines() if line.strip() and not line.startswith("\t")]
        raise StorageError(f"Spark failed: {' '.join(lines[:2])[:500]}") from error


def _in_catalog(name: str, master: str | None) -> bool:
    return not Path(name).exists() and is_table_name(name) and session(master).catalog.tableExists(name)


def _described(rows: DataFrame, name: str, identity: str, content: str, paths: list[Path]) -> tuple[Source, DataFrame]:
    names, findings = typed_names(rows.columns, {name for name, of in rows.dtypes if of == "string"})
    return Source(pl.LazyFrame(), Read(), findings, name, identity, {name: content}, None, paths), conformed(
        rows.toDF(*names)
    )


def _frame(rows: DataFrame, fingerprinted: bool) -> tuple[Source, DataFrame]:
    """Only a run that writes needs to know whether it has seen this content before."""
    numbered = rows.toDF(*(f"c{i}" for i in range(len(rows.columns))))
    digest = "concat(count(*), '-', sum(CAST(xxhash64(to_json(struct(*))) AS DECIMAL(38,0))))"
    content = str(kit.figures(numbered, {"digest": digest})["digest"]) if fingerprinted else ""
    paths = [Path(unquote(urlparse(file).path)) for file in rows.inputFiles()] if fingerprinted else []
    return _described(rows, "frame", f"frame {content[-12:]}", content, paths)


def _table(table: SparkDelta) -> tuple[Source, DataFrame]:
    """Pinned to its latest version, and known by the same identity as on the embedded engine."""
    state, name = table.state(), Path(table.name).name if table.by_path else table.name.rpartition(".")[2]
    if state is None:
        raise UsageError(f"Cannot read {table.name}: its Delta log is empty.")
    if state.version < 0:
        source, rows = _frame(table.read(state.version), fingerprinted=True)
        return replace(source, name=name, identity=f"table {table.name}"), rows
    location, table_id = table.identity()
    source, rows = _described(
        table.read(state.version), name, location, f"{table_id}@{state.version}", [Path(location)]
    )
    return replace(source, version=state.version), rows
