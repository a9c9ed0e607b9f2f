"""Put a source on the embedded engine."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from lakewash.engines.polars import PolarsTable
from lakewash.errors import StorageError, UsageError
from lakewash.plan import Read
from lakewash.runs.opened import Opened
from lakewash.storage.factory import store_for_source
from lakewash.storage.sources import Source, from_frame, open_source
from lakewash.storage.sources.failures import system_cause
from lakewash.storage.sources.locating import Files, is_url
from lakewash.storage.temporary import temporary_folder


@contextmanager
def on_polars(location: object, read: Read, staged: bool | Path) -> Iterator[Opened]:
    """With `staged`, results wait on disk and not in memory: in that folder, or one that lasts as long as the block."""
    with ExitStack() as stack:
        if isinstance(location, Files):
            source = stack.enter_context(open_source(location, read))
        elif isinstance(location, str | os.PathLike):
            source = stack.enter_context(_open(os.fspath(location), read))
        else:
            source = from_frame(location)
            source = replace(source, identity=f"frame {source.parts['frame'][:12]}")
        scratch = staged if isinstance(staged, Path) else stack.enter_context(temporary_folder())
        try:
            yield Opened(
                PolarsTable(source.rows, scratch if staged else None),
                source,
                _giver(location),
                lambda out, name: store_for_source(source, out, name, scratch),
            )
        except (OSError, pl.exceptions.ComputeError) as error:
            if cause := system_cause(error) or (isinstance(error, OSError) and str(error)):
                raise StorageError(
                    f"Reading {source.identity} or writing in {scratch.parent} failed: {cause}."
                ) from error
            if "parquet" not in str(error).lower():
                raise
            raise UsageError(f"Cannot read {source.identity} or its table: a Parquet file is damaged.") from error


def _open(location: str, read: Read) -> AbstractContextManager[Source]:
    if is_url(location):
        from lakewash.storage.onelake.source import open_onelake

        return open_onelake(location, read)
    return open_source(location, read)


def _giver(location: object) -> Callable[[pl.LazyFrame], Any]:
    if isinstance(location, pl.LazyFrame):
        return lambda frame: frame
    if type(location).__module__.startswith("pandas"):
        return _to_pandas
    return pl.LazyFrame.collect


def _to_pandas(frame: pl.LazyFrame) -> Any:
    """Through Python values, with nullable types, so that no integer or decimal becomes a float."""
    import pandas as pd

    def dtype(of: pl.DataType) -> object:
        if of.is_numeric() and not of.is_decimal():
            return str(of)
        return {pl.String: "string", pl.Boolean: "boolean", pl.Datetime: "datetime64[us, UTC]"}.get(type(of), object)

    return pd.DataFrame({one.name: pd.Series(one.to_list(), dtype=dtype(one.dtype)) for one in frame.collect()})
