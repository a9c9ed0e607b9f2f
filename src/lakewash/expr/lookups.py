"""Looking a row up in the table that is being appended to."""

from collections.abc import Mapping
from typing import Any

import polars as pl
import polars.selectors as cs

from lakewash.expr.leaves import polars_column, quoted
from lakewash.expr.node import Expr, operation
from lakewash.expr.types import BOOLEAN

EARLIER = "lakewash_earlier"
"""The name of the Spark view that holds the rows of the earlier loads."""


def loaded_before(values: Mapping[str, Expr]) -> Expr:
    """Whether an earlier load has a row with these values in these columns. Null matches null; never null itself."""
    names = tuple(values)

    def polars(earlier: pl.LazyFrame, *args: pl.Expr) -> pl.Expr:
        new = pl.struct(arg.alias(name) for arg, name in zip(args, names, strict=True))
        return new.map_batches(lambda rows: _is_among(rows, earlier.select(map(polars_column, names))), pl.Boolean)

    def sql(*args: str) -> str:
        renamed = ", ".join(f"{quoted(name)} AS __earlier_{i}" for i, name in enumerate(names))
        same = " AND ".join(f"__earlier_{i} <=> {arg}" for i, arg in enumerate(args))
        return f"EXISTS (SELECT 1 FROM (SELECT {renamed} FROM {EARLIER}) WHERE {same})"

    return operation(BOOLEAN, tuple(values.values()), polars, sql, "lookup")


def has_value_of(values: pl.Series) -> pl.Expr:
    """A filter for the rows whose column of that name holds one of the values. A null matches a null.

    Polars panics when `is_in` is given a null and is pushed down to a Parquet file's statistics.
    """
    column = polars_column(values.name)
    listed = column.is_in(values.drop_nulls().unique().implode())
    return listed | column.is_null() if values.has_nulls() else listed


def _is_among(rows: pl.Series, earlier: pl.LazyFrame) -> pl.Series:
    """For each struct in `rows`, whether `earlier` has an equal row."""
    new = rows.struct.unnest()
    candidates = earlier.filter(*_scan_filters(new, earlier.collect_schema()), True).collect()
    widest: dict[Any, Any] = {cs.integer(): pl.Int64, cs.float(): pl.Float64}  # Loads may differ in a number's width.
    return new.cast(widest).to_struct().is_in(candidates.cast(widest).to_struct().implode())


def _scan_filters(new: pl.DataFrame, earlier_types: pl.Schema) -> list[pl.Expr]:
    """Conditions that any earlier row equal to a new one must meet, so that few earlier rows are read.

    Ranges let the scan skip whole files. The values of the most varied column rule out most rows of the other files.
    """
    columns = [column for column in new if column.dtype == earlier_types[column.name]]
    filters = [
        polars_column(column.name).is_between(column.min(), column.max())
        for column in columns
        if (column.dtype.is_integer() or column.dtype == pl.Date) and len(column) and not column.has_nulls()
    ]
    exact = [column for column in columns if not column.dtype.is_float()]
    if exact:
        filters.append(has_value_of(max(exact, key=pl.Series.n_unique)))
    return filters
