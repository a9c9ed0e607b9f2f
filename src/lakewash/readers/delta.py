"""Delta tables, pinned to their latest version."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import polars as pl
from polars.io.plugins import register_io_source

from lakewash.errors import UsageError
from lakewash.readers.errors import expecting
from lakewash.readers.scratch import Scratch
from lakewash.readers.source import Source
from lakewash.readers.types import conform, leaves

if TYPE_CHECKING:
    from deltalake import DeltaTable


def is_delta(folder: Path) -> bool:
    return (folder / "_delta_log").is_dir()


def fingerprint_of_table(delta: "DeltaTable") -> str:
    return f"{delta.metadata().id}@{delta.version()}"


def read_delta(folder: Path, scratch: Scratch) -> Source:
    from deltalake.exceptions import DeltaProtocolError

    with expecting("a Delta table"):
        try:
            delta = open_table(folder)
            table = conform(_rows(folder, delta, scratch))
        except DeltaProtocolError as error:
            raise UsageError(f"it uses a Delta feature that only Spark reads. {error}") from error
        parts = {folder.name: fingerprint_of_table(delta)}
        return Source(
            table.rows, table.read, table.findings, folder.name, str(folder), parts, delta.version(), [folder]
        )


def _rows(folder: Path, delta: "DeltaTable", scratch: Scratch) -> pl.LazyFrame:
    rows = scan_in_place(folder, delta)
    return scratch.land(query(delta)) if rows is None else rows


def open_table(folder: Path) -> "DeltaTable":
    """A lost or emptied commit would otherwise pass for an older version of the table."""
    from deltalake import DeltaTable

    commits = {int(p.stem): p for p in (folder / "_delta_log").glob("*.json") if p.stem.isdecimal()}
    if empty := [version for version, path in commits.items() if not path.stat().st_size]:
        raise UsageError(f"commit {min(empty)} in its Delta log is empty.")
    delta = DeltaTable(folder)
    if max(commits, default=0) > delta.version():
        raise UsageError(f"commit {delta.version() + 1} is missing from its Delta log.")
    return delta


def scan_in_place(folder: Path, delta: "DeltaTable") -> pl.LazyFrame | None:
    """Polars' own scan, which needs no copy, for the plain tables that it is known to read right."""
    if delta.protocol().min_reader_version > 1:
        return None
    fields = json.loads(delta.schema().to_json())["fields"]
    partitions = delta.metadata().partition_columns
    if any(field["name"] in partitions and field["type"] not in ("integer", "long", "date") for field in fields):
        return None
    schema = pl.Schema(delta.schema())
    if any(isinstance(leaf, pl.Datetime) for dtype in schema.dtypes() for leaf in leaves(dtype)):
        return None
    if (files := whole_files(folder, delta)) is None:
        return None
    if partitions or not files:
        return pl.scan_delta(delta)
    return pl.scan_parquet(  # As `scan_delta` would, but that imports pyarrow and lists the files for each pass.
        files,
        schema=schema,
        glob=False,
        hive_partitioning=False,
        missing_columns="insert",
        extra_columns="ignore",
        cast_options=pl.ScanCastOptions(
            integer_cast="upcast",
            float_cast="upcast",
            missing_struct_fields="insert",
            extra_struct_fields="ignore",
            categorical_to_string="allow",
        ),
    )


def files_of(delta: "DeltaTable") -> pl.DataFrame:
    return pl.DataFrame(delta.get_add_actions(flatten=True))


def whole_files(folder: Path, delta: "DeltaTable") -> list[Path] | None:
    """None if one is lost or half-copied, which a lazy scan would meet only later, in the middle of a run."""
    listed = files_of(delta)
    paths = [(folder / unquote(name)).absolute() for name in listed["path"]]
    return paths if all(map(_ends_at, paths, listed["size_bytes"])) else None


def _ends_at(path: Path, size: int) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        file.seek(size - 4)
        return file.read(5) == b"PAR1"


def query(delta: "DeltaTable", limit: int | None = None) -> pl.LazyFrame:
    """The rows of any table that delta-rs reads, as a stream that can be collected once."""
    return pl.scan_arrow_c_stream(_execute(delta, limit))


def streamed(table: Callable[[], "DeltaTable"]) -> pl.LazyFrame:
    """The rows, read anew whenever they are collected, so that they need no temporary file."""

    def batches(
        columns: list[str] | None, predicate: pl.Expr | None, limit: int | None, _: int | None
    ) -> Iterator[pl.DataFrame]:
        for batch in _execute(table(), limit):
            frame = pl.DataFrame(batch)
            frame = frame if predicate is None else frame.filter(predicate)
            yield frame if columns is None else frame[columns]

    return register_io_source(batches, schema=query(table(), limit=0).collect_schema())


def _execute(delta: "DeltaTable", limit: int | None) -> Any:
    from deltalake import QueryBuilder

    # One partition keeps the rows in the order of their files.
    builder = QueryBuilder({"datafusion.execution.target_partitions": "1"}).register("source", delta)
    return builder.execute("SELECT * FROM source" + ("" if limit is None else f" LIMIT {limit}"))
