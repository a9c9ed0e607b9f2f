"""Relations on Polars."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import polars as pl

from lakewash.expr import Expr, named_type
from lakewash.expr.leaves import polars_column
from lakewash.expr.lookups import has_value_of
from lakewash.runtime.relations import Relations, Values

_TYPES: dict[str, pl.DataType] = {
    "string": pl.String(),
    "bigint": pl.Int64(),
    "int": pl.Int32(),
    "smallint": pl.Int16(),
    "tinyint": pl.Int8(),
    "double": pl.Float64(),
    "float": pl.Float32(),
    "date": pl.Date(),
    "timestamp": pl.Datetime("us", "UTC"),
    "boolean": pl.Boolean(),
    "binary": pl.Binary(),
}


class PolarsRelations(Relations[pl.LazyFrame]):
    """`Relations` on Polars LazyFrames."""

    def query(self, sql: str, /, **frames: pl.LazyFrame) -> pl.LazyFrame:
        return pl.SQLContext(frames).execute(sql, eager=False)

    def collect(self, rows: pl.LazyFrame) -> list[Values]:
        return rows.collect().rows()

    def types(self, rows: pl.LazyFrame) -> dict[str, str]:
        return {name: _type_name(dtype) for name, dtype in rows.collect_schema().items()}

    def from_rows(self, rows: Sequence[Values], types: Mapping[str, str]) -> pl.LazyFrame:
        schema = {name: _TYPES.get(dtype) or named_type(dtype).polars for name, dtype in types.items()}
        return pl.LazyFrame(rows, schema, orient="row")

    def materialize(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        return rows.collect().lazy()

    def union(self, *frames: pl.LazyFrame) -> pl.LazyFrame:
        return pl.concat(frames, how="diagonal_relaxed")

    def computed(self, rows: pl.LazyFrame, name: str, value: Expr) -> pl.LazyFrame:
        return rows.with_columns(_inline(value).alias(name))

    def filter_in(self, rows: pl.LazyFrame, columns: Sequence[str], values: Collection[Values]) -> pl.LazyFrame:
        schema = rows.collect_schema()
        wanted = pl.DataFrame(list(values), {name: schema[name] for name in columns}, orient="row")
        # The filters let the scan skip files. The join then settles which combinations count.
        likely = rows.filter(has_value_of(column) for column in wanted)
        on = [polars_column(name) for name in columns]
        return likely if len(on) == 1 else likely.join(wanted.lazy(), on, "semi", nulls_equal=True)

    def numbered(self, rows: pl.LazyFrame, order: Sequence[str], name: str, after: int) -> pl.LazyFrame:
        return rows.sort(order).with_columns((pl.int_range(1, pl.len() + 1) + after).alias(name))

    def digests(self, rows: pl.LazyFrame, by: Sequence[str]) -> dict[Values, Any]:
        groups = [polars_column(name).alias(str(place)) for place, name in enumerate(by)]
        hashed = rows.select(*groups, hash=pl.struct(pl.all()).hash().cast(pl.Int128))
        figures = (pl.len(), pl.sum("hash"))
        totals = hashed.group_by(pl.exclude("hash")).agg(figures) if by else hashed.select(figures)
        return {tuple(group): (count, hash_sum) for *group, count, hash_sum in self.collect(totals)}


def _type_name(dtype: pl.DataType) -> str:
    if isinstance(dtype, pl.Decimal):
        return f"decimal({dtype.precision},{dtype.scale})"
    return next((name for name, known in _TYPES.items() if known == dtype), f"nested<{dtype}>")


def _inline(value: Expr) -> pl.Expr:
    """An expression's Polars form, with its arguments written into it."""
    return value.polars(*map(_inline, value.args))
