"""Parquet files."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from lakewash.readers.errors import expecting
from lakewash.readers.scratch import Scratch
from lakewash.readers.source import FileTable
from lakewash.readers.types import conform, in_nanoseconds, instance


def read_parquet(path: Path, scratch: Scratch) -> FileTable:
    """The rows are landed, so that a damaged page shows now and a later change to the file does not."""
    with expecting("a Parquet file"):
        rows = precise = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        schema = precise.collect_schema()
        if any(map(in_nanoseconds, schema.dtypes())):
            # INT96 reaches the year 9999, but only if it is decoded straight to microseconds.
            rows = pl.scan_parquet(
                path,
                glob=False,
                hive_partitioning=False,
                schema={name: _in_microseconds(dtype) for name, dtype in schema.items()},
                cast_options=pl.ScanCastOptions(datetime_cast="nanosecond-downcast"),
            )
        table = conform(rows, precise)
        return replace(table, rows=scratch.land(table.rows))


def _in_microseconds(inner: object) -> pl.DataType:
    match dtype := instance(inner):
        case pl.Datetime(time_unit="ns"):
            return pl.Datetime("us", dtype.time_zone)
        case pl.List():
            return pl.List(_in_microseconds(dtype.inner))
        case pl.Array():
            return pl.Array(_in_microseconds(dtype.inner), dtype.size)
        case pl.Map():
            return pl.Map(_in_microseconds(dtype.key), _in_microseconds(dtype.value))
        case pl.Struct():
            return pl.Struct({field.name: _in_microseconds(field.dtype) for field in dtype.fields})
    return dtype
