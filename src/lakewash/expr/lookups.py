"""Whether a row is among those of the earlier loads."""

from collections.abc import Mapping
from typing import Any

import polars as pl
import polars.selectors as cs

from lakewash.expr.leaves import polars_column, quoted
from lakewash.expr.node import Expr, operation
from lakewash.expr.types import BOOLEAN

EARLIER = "lakewash_earlier"


def loaded_before(values: Mapping[str, Expr]) -> Expr:
    """Whether the table being appended to has a row with these values in these columns."""
    names = tuple(values)

    def polars(earlier: pl.LazyFrame, *args: pl.Expr) -> pl.Expr:
        new = pl.struct(map(pl.Expr.alias, args, names))
        return new.map_batches(lambda rows: _among(rows, earlier.select(map(polars_column, names))), pl.Boolean)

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


def _among(rows: pl.Series, earlier: pl.LazyFrame) -> pl.Series:
    """Ranges let the scan skip whole files, and the most varied column most of the rows in the others."""
    wide: dict[Any, Any] = {
        cs.integer(): pl.Int64,
        cs.float(): pl.Float64,
    }  # Loads may differ in the width of a number.
    new, types = rows.struct.unnest(), earlier.collect_schema()
    columns = [one for one in new if one.dtype == types[one.name]]
    ranged = (
        one for one in columns if (one.dtype.is_integer() or one.dtype == pl.Date) and 0 < one.count() == len(one)
    )
    likely = [polars_column(one.name).is_between(one.min(), one.max()) for one in ranged]
    if varied := [one for one in columns if not one.dtype.is_float()]:
        probe = max(varied, key=pl.Series.n_unique)
        likely.append(has_value_of(probe))
    known = earlier.filter(*likely, True).collect()
    return new.cast(wide).to_struct().is_in(known.cast(wide).to_struct().implode())
