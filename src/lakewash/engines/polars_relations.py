"""Relations on Polars. SQL runs on DuckDB, which is imported only when there is some to run."""

import uuid
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from lakewash.engines.origins import InMemory, ParquetFiles, Query, origin_of, with_origin
from lakewash.engines.sinks import scan, sink
from lakewash.engines.sql.types import NULL, PLAIN_TYPES, spark_type
from lakewash.expr import Expr, named_type
from lakewash.expr.leaves import polars_column
from lakewash.expr.lookups import has_value_of
from lakewash.runtime.relations import Relations, Values

_COPY = "__lakewash_copy"


@dataclass(frozen=True)
class PolarsRelations(Relations[pl.LazyFrame]):
    """`Relations` on Polars LazyFrames. `scratch` is the run's private folder, for rows that are not kept in memory."""

    scratch: Path | None = None
    timezone: str = "UTC"
    """The zone in which a query finds the day and hour of a timestamp, as Spark's session time zone."""
    is_for_working_rows: bool = False
    """Whether materialized rows are only read by further queries. Their files are then larger, but quicker to write."""

    def query(self, sql: str, /, **frames: pl.LazyFrame) -> pl.LazyFrame:
        from lakewash.engines.duckdb import lazy_result
        from lakewash.engines.sql.translate import translate
        from lakewash.engines.sql.values import Session

        schemas = {name: rows.collect_schema() for name, rows in frames.items()}
        translation = translate(sql, schemas, Session(self.timezone))
        return lazy_result(Query(translation, list(frames.values()), self.scratch))

    def collect(self, rows: pl.LazyFrame) -> list[Values]:
        return _collect(rows).rows()

    def count(self, rows: pl.LazyFrame, where: str | None = None) -> int:
        if where is not None or isinstance(origin_of(rows), Query):
            rows = self.query(f"SELECT count(*) AS n FROM t WHERE {where or 'true'}", t=rows)
        else:
            rows = rows.select(pl.len())
        return int(_collect(rows).item())

    def types(self, rows: pl.LazyFrame) -> dict[str, str]:
        return {name: spark_type(dtype) for name, dtype in rows.collect_schema().items()}

    def from_rows(self, rows: Sequence[Values], types: Mapping[str, str]) -> pl.LazyFrame:
        schema = {name: PLAIN_TYPES.get(dtype) or named_type(dtype).polars for name, dtype in types.items()}
        return _in_memory(pl.DataFrame(rows, schema, orient="row"))

    def materialize(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        """Compute the rows once. A query's go to a file, from which the next query or a table can take them."""
        origin, schema = origin_of(rows), rows.collect_schema()
        if isinstance(origin, ParquetFiles) and (origin.is_staged or origin.is_working):
            return rows
        if not (isinstance(origin, Query) and self.scratch) or NULL in schema.dtypes():
            return _in_memory(_collect(rows))
        file = self.scratch / f"{uuid.uuid4()}.parquet"
        if self.is_for_working_rows:
            from lakewash.engines.duckdb import write_working_file

            write_working_file(origin, file)
            return with_origin(scan(file), ParquetFiles([file], is_working=True))
        sink(rows, file)
        return with_origin(scan(file), ParquetFiles([file], is_staged=True))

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

    def filter_out(self, rows: pl.LazyFrame, columns: Sequence[str], values: Collection[Values]) -> pl.LazyFrame:
        schema = rows.collect_schema()
        unwanted = pl.LazyFrame(list(values), {name: schema[name] for name in columns}, orient="row")
        return rows.join(unwanted, [polars_column(name) for name in columns], "anti", nulls_equal=True)

    def select(self, rows: pl.LazyFrame, names: Sequence[str]) -> pl.LazyFrame:
        return rows.select(map(polars_column, names))

    def semi_join(self, rows: pl.LazyFrame, other: pl.LazyFrame, on: Sequence[str]) -> pl.LazyFrame:
        return rows.join(self.select(other, on), [polars_column(name) for name in on], "semi")

    def anti_join(self, rows: pl.LazyFrame, other: pl.LazyFrame, on: Sequence[str]) -> pl.LazyFrame:
        return rows.join(self.select(other, on), [polars_column(name) for name in on], "anti")

    def without(self, rows: pl.LazyFrame, removed: pl.LazyFrame) -> pl.LazyFrame:
        # Only the rows that equal a removed one are numbered, since a window holds its rows in memory.
        names = rows.collect_schema().names()
        removed, on = self.select(removed, names), [polars_column(name) for name in names]
        copy_number = pl.int_range(pl.len()).over(on).alias(_COPY)
        equal = rows.join(removed, on, "semi", nulls_equal=True).with_columns(copy_number)
        surplus = equal.join(removed.with_columns(copy_number), [*on, pl.col(_COPY)], "anti", nulls_equal=True)
        return pl.concat([rows.join(removed, on, "anti", nulls_equal=True), surplus.drop(_COPY)])

    def last(self, rows: pl.LazyFrame, order_column: str, n: int) -> pl.LazyFrame:
        return rows.sort(polars_column(order_column), descending=True, nulls_last=True).head(n)

    def with_originals(
        self, rows: pl.LazyFrame, changes: pl.LazyFrame, rules: str, originals: Mapping[str, str]
    ) -> pl.LazyFrame:
        before = pl.col("before").fill_null("")
        values = [
            pl.when(pl.col("column") == column).then(before).max().alias(name) for column, name in originals.items()
        ]
        lost = changes.filter(pl.col("rule").str.contains(rules)).group_by("_row").agg(values)
        return rows.join(self.materialize(lost), "_row", "left")

    def numbered(self, rows: pl.LazyFrame, order: Sequence[str], name: str, after: int) -> pl.LazyFrame:
        return rows.sort(order).with_columns((pl.int_range(1, pl.len() + 1) + after).alias(name))

    def digests(self, rows: pl.LazyFrame, by: Sequence[str]) -> dict[Values, Any]:
        groups = [polars_column(name).alias(str(place)) for place, name in enumerate(by)]
        hashed = rows.select(*groups, hash=pl.struct(pl.all()).hash().cast(pl.Int128))
        figures = (pl.len(), pl.sum("hash"))
        totals = hashed.group_by(pl.exclude("hash")).agg(figures) if by else hashed.select(figures)
        return {tuple(group): (count, hash_sum) for *group, count, hash_sum in self.collect(totals)}


def _collect(rows: pl.LazyFrame) -> pl.DataFrame:
    """Compute a frame. A query is run directly, since Polars would wrap its errors in its own."""
    origin = origin_of(rows)
    if not isinstance(origin, Query):
        return rows.collect()
    from lakewash.engines.duckdb import collect

    return collect(origin)


def _in_memory(rows: pl.DataFrame) -> pl.LazyFrame:
    return with_origin(rows.lazy(), InMemory(rows))


def _inline(value: Expr) -> pl.Expr:
    """An expression's Polars form, with its arguments written into it."""
    return value.polars(*map(_inline, value.args))
