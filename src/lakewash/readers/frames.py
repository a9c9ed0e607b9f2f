"""Polars and pandas frames."""

import hashlib
import sys
from typing import Any

import polars as pl

from lakewash.errors import UsageError
from lakewash.readers import typed_values
from lakewash.readers.errors import reading
from lakewash.readers.names import unique_names
from lakewash.readers.source import Source
from lakewash.readers.types import conform


def from_frame(frame: object) -> Source:
    """A snapshot of a Polars DataFrame or LazyFrame, or of a pandas DataFrame."""
    pandas = sys.modules.get("pandas")
    with reading("the frame"):
        if isinstance(frame, pl.DataFrame | pl.LazyFrame):
            table = conform(frame.lazy().collect().lazy())
        elif pandas and isinstance(frame, pandas.DataFrame):
            columns = _pandas_columns(frame)
            names, renamed = unique_names([name for name, _ in columns], keep_clear="")
            marks = {name: typed_values.Marks() for name in names}
            series = [
                _series(column, marks[name]).alias(name) for name, (_, column) in zip(names, columns, strict=True)
            ]
            table = conform(pl.DataFrame(series).lazy())
            table.findings.extend([*renamed, *(one for name in names for one in marks[name].findings(name))])
            table.native.update(typed_values.written(marks))
        else:
            raise UsageError(f"a {type(frame).__name__} is not a path, a Polars frame or a pandas DataFrame.")
        rows = table.rows.collect()
        return Source(
            rows.lazy(), table.read, table.findings, "frame", "frame", {"frame": _digest(rows)}, None, [], table.native
        )


def _digest(rows: pl.DataFrame) -> str:
    digest = hashlib.sha256(repr(rows.schema).encode())
    for hashes in rows.hash_rows().to_frame("hash").iter_slices(1_000_000):
        digest.update(hashes.write_csv(include_header=False).encode())
    return digest.hexdigest()


def _pandas_columns(frame: Any) -> list[tuple[str, Any]]:
    """Each column with its name, after the levels of the index that are more than row numbers."""
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    index = [
        ("index" if level.name is None else str(level.name), level.to_series())
        for level in levels
        if len(levels) > 1 or level.name is not None or (level.dtype.kind not in "iu" and len(level))
    ]
    return index + [(_label(name), frame.iloc[:, position]) for position, name in enumerate(frame.columns)]


def _label(name: object) -> str:
    return " ".join(map(str, name)).strip() if isinstance(name, tuple) else "" if name is None else str(name)


def _series(column: Any, marks: typed_values.Marks) -> pl.Series:
    if column.dtype == object:
        return _objects(column, marks)
    if str(column.dtype).startswith(("period", "interval", "complex", "category", "Sparse")):
        return _objects(column.astype(object), marks)
    try:
        return pl.Series(pl.from_pandas(column.rename("values")))
    except ImportError:
        return _objects(column.astype(object), marks)


def _objects(column: Any, marks: typed_values.Marks) -> pl.Series:
    """Python objects of one plain type keep it. Any mixture becomes text, so that no value is coerced."""
    values = [None if missing else value for value, missing in zip(column.tolist(), column.isna(), strict=True)]
    kinds = {(type(value), getattr(value, "tzinfo", None)) for value in values if value is not None}
    if len(kinds) == 1:
        try:
            series = pl.Series(values, strict=True)
            if series.dtype != pl.Object and series.to_list() == values:
                return series
        except (TypeError, ValueError, OverflowError, RuntimeError, pl.exceptions.PolarsError):
            pass
    for value in values:
        marks.see(value)
    return pl.Series([typed_values.text(value, marks.style) for value in values], dtype=pl.String)
