"""The least and greatest values of columns, and their nulls: of a whole file, or of each batch written to it."""

from collections.abc import Sequence
from typing import Any

import polars as pl
import polars.selectors as cs

from lakewash.expr.leaves import polars_column

MOST_COLUMNS = 32
"""How many columns of a table are measured. It is Delta's own default."""
Extremes = dict[str, Any]
"""`rows`, `has_nan` for all columns together, and `min NAME`, `max NAME` and `nulls NAME` for each one measured."""


def measure(rows: pl.LazyFrame, columns: Sequence[str] | None = None) -> pl.DataFrame:
    """Measure some columns of numbers, dates or timestamps, by default the first ones. The result has one row."""
    types = rows.collect_schema()
    if columns is None:
        columns = [name for name, dtype in types.items() if dtype.is_numeric() or dtype in (pl.Date, pl.Datetime)]
        columns = columns[:MOST_COLUMNS]
    figures = [pl.len().cast(pl.Int64).alias("rows")]
    for name in columns:
        column = polars_column(name)
        if types[name].is_temporal():  # As numbers, since Python has no dates outside the years 1 to 9999.
            column = column.dt.epoch("us" if types[name] == pl.Datetime else "d")
        highest = column.nan_max() if types[name].is_float() else column.max()
        figures += [
            column.min().alias(f"min {name}"),
            highest.alias(f"max {name}"),
            column.null_count().cast(pl.Int64).alias(f"nulls {name}"),
        ]
    figures.append(pl.any_horizontal(cs.float().is_nan().any(), False).alias("has_nan"))
    return rows.select(figures).collect()


def merge(measured: Sequence[pl.DataFrame]) -> Extremes:
    """The extremes of all the rows whose parts were `measured`."""
    highest = cs.starts_with("max ")
    figures = [cs.starts_with("rows", "nulls ").sum(), cs.starts_with("min ").min(), pl.col("has_nan").any()]
    figures += [(highest & cs.float()).nan_max(), (highest - cs.float()).max()]
    return pl.concat(measured).select(figures).row(0, named=True)
