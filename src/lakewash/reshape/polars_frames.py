"""What the reshaping steps ask of Polars. `runtime.reshape.Frames` says what each method does."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

import polars as pl

from lakewash.engines.origins import origin_of
from lakewash.errors import UsageError
from lakewash.expr.casts import jsonable
from lakewash.expr.leaves import polars_column as col
from lakewash.readers.scratch import Scratch
from lakewash.reserved import ORIGIN, ROW
from lakewash.reshape.stacking import Stacked, is_filled
from lakewash.runtime.reshape import MOST_COLUMNS, THREE_DECIMALS, Group

_TYPES: dict[str, pl.DataType] = {
    "string": pl.String(),
    "tinyint": pl.Int8(),
    "smallint": pl.Int16(),
    "int": pl.Int32(),
    "bigint": pl.Int64(),
    "double": pl.Float64(),
}
_NESTED = {pl.List: "array", pl.Struct: "struct", pl.Map: "map"}
_POSITION = "__lakewash_position"
_GROUP = "__lakewash_group"
_BATCH_CELLS = 1_000_000
MOST_PIVOTED_CELLS = 100_000_000
"""A pivot is made in memory, and a few rows with many names can make a great many empty cells."""


def has_value(rows: pl.LazyFrame, columns: Iterable[str]) -> list[pl.Expr]:
    """For each column, whether its cell is not blank."""
    schema = rows.collect_schema()
    return [is_filled(col(name), schema[name]) for name in columns]


def in_groups(value: pl.Expr, within: Sequence[str]) -> pl.Expr:
    """Evaluate an expression for each group of rows, if there are any groups."""
    return value.over([col(name) for name in within]) if within else value


def _to_text(name: str, dtype: pl.DataType) -> pl.Expr:
    if dtype.is_nested():
        wrapped = pl.struct(v=jsonable(col(name), dtype, keep_maps=True))
        as_json = wrapped.struct.json_encode().str.strip_prefix('{"v":').str.strip_suffix("}")
        return pl.when(col(name).is_not_null()).then(as_json)
    if dtype == pl.Binary:
        return col(name).bin.encode("hex")
    if isinstance(dtype, pl.Datetime):
        return col(name).dt.to_string("%Y-%m-%dT%H:%M:%S%.6fZ")
    text = col(name).cast(pl.String)
    return text.str.replace(THREE_DECIMALS, "${1}0") if dtype.is_numeric() else text


class PolarsFrames:
    """The operations on LazyFrames. With a `scratch`, large results wait on disk, and otherwise all are in memory."""

    def __init__(self, scratch: Scratch | None = None) -> None:
        self._scratch = scratch
        self._known_types: dict[str, pl.DataType] = dict(_TYPES)

    def types(self, rows: pl.LazyFrame) -> dict[str, str]:
        names = {dtype: name for name, dtype in _TYPES.items()}
        types = {}
        for column, dtype in rows.collect_schema().items():
            types[column] = names.get(dtype) or f"{_NESTED.get(type(dtype), '')}{dtype}"
            self._known_types[types[column]] = dtype
        return types

    def count(self, rows: pl.LazyFrame) -> int:
        origin = origin_of(rows)
        if isinstance(origin, Stacked):
            return sum(origin.heights)
        return int(rows.select(pl.len()).collect(engine="streaming").item())

    def count_values(self, rows: pl.LazyFrame, columns: Sequence[str], pattern: str | None = None) -> dict[str, int]:
        if all(name == ORIGIN for name in columns):
            return {name: self.count(rows) for name in columns}
        tests = [col(name).str.contains(pattern) for name in columns] if pattern else has_value(rows, columns)
        totals = [pl.len() if name == ORIGIN else test.sum() for name, test in zip(columns, tests, strict=True)]
        counts = rows.select(total.alias(str(number)) for number, total in enumerate(totals))
        return dict(
            zip(columns, counts.collect(engine="streaming" if self._scratch else "in-memory").row(0), strict=True)
        )

    def hold(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        if self._scratch is None:
            return rows.collect().lazy()
        schema = rows.collect_schema()
        batches = rows.collect_batches(chunk_size=max(_BATCH_CELLS // len(schema), 1_000))
        return self._scratch.stack(batch for part in ([pl.DataFrame(schema=schema)], batches) for batch in part)

    def hold_stacked(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        # Stacking them again for each pass is less work than writing them to disk and reading them back.
        return rows if self._scratch else self.hold(rows)

    def numbered(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        return rows.with_row_index(ORIGIN, offset=1).with_columns(pl.col(ORIGIN).cast(pl.String))

    def select(self, rows: pl.LazyFrame, columns: Iterable[str]) -> pl.LazyFrame:
        origin = origin_of(rows)
        if isinstance(origin, Stacked):
            return replace(origin, columns=list(columns)).scan()
        return rows.select(col(name) for name in columns)

    def union(self, frames: Sequence[pl.LazyFrame]) -> pl.LazyFrame:
        return pl.concat(frames, how="diagonal") if len(frames) > 1 else frames[0]

    def having(self, rows: pl.LazyFrame, columns: Sequence[str], values: bool = True) -> pl.LazyFrame:
        origin = origin_of(rows)
        if isinstance(origin, Stacked) and values and not origin.required and set(columns) <= set(origin.value_types):
            return replace(origin, required=columns).scan()
        has_any = pl.any_horizontal(has_value(rows, columns))
        return rows.filter(has_any if values else ~has_any)

    def cast(self, rows: pl.LazyFrame, types: Mapping[str, str]) -> pl.LazyFrame:
        schema = rows.collect_schema()
        casts = []
        for name, dtype in types.items():
            if dtype == "string":
                casts.append(_to_text(name, schema[name]).alias(name))
            else:  # Only a column of blanks can fail to convert.
                casts.append(col(name).cast(self._known_types[dtype], strict=False))
        return rows.with_columns(casts)

    def stack(
        self,
        rows: pl.LazyFrame,
        keep: Sequence[str],
        names_to: Sequence[str],
        groups: Sequence[Group],
        numbered: bool = False,
    ) -> pl.LazyFrame:
        values = dict.fromkeys(name for group in groups for name in group.columns)
        return Stacked(rows, names_to, groups, numbered, [*keep, *names_to, *values, ORIGIN]).scan()

    def entries(self, rows: pl.LazyFrame, rule: str, column: str, value: str, side: str) -> pl.LazyFrame:
        sides = {name: col(value) if name == side else pl.lit(None, pl.String) for name in ("before", "after")}
        return rows.select(pl.col(ORIGIN).alias(ROW), column=col(column), rule=pl.lit(rule), **sides)

    def disclosed(
        self, entries: pl.LazyFrame, names: Mapping[str, str], hidden: str | None, prefix: str
    ) -> pl.LazyFrame:
        if hidden:
            is_shown = pl.col("column").is_in(list(names))
            entries = entries.with_columns(
                pl.when(is_shown | pl.col(side).is_null()).then(side).otherwise(pl.lit(hidden))
                for side in ("before", "after")
            )
        return entries.with_columns((prefix + pl.col(ROW)).alias(ROW), pl.col("column").replace(dict(names)))

    def parse(
        self, rows: pl.LazyFrame, column: str, parser: Callable[[str], list[str | None] | None], to: str
    ) -> pl.LazyFrame:
        def parse_batch(texts: pl.Series) -> pl.Series:
            # Polars makes one long series, and lists of its slices, many times faster than it makes a series of lists.
            lists = [parser(text) for text in texts.to_list()]
            items = pl.Series([item for found in lists if found for item in found], dtype=pl.String)
            sizes = pl.Series("size", [None if found is None else len(found) for found in lists], pl.Int64)
            starts = sizes.fill_null(0).cum_sum() - sizes
            positions = pl.int_ranges(starts, starts + sizes, eager=True)
            return pl.select(pl.lit(items.implode()).list.gather(positions)).to_series()

        return rows.with_columns(
            col(column).map_batches(parse_batch, pl.List(pl.String), is_elementwise=True).alias(to)
        )

    def split(self, rows: pl.LazyFrame, column: str, separator: str, keep_blanks: bool) -> pl.LazyFrame:
        pieces = col(column).str.split(separator).list.eval(pl.element().str.strip_chars(" \t\r\n\xa0"))
        return rows.with_columns(pieces if keep_blanks else pieces.list.filter(pl.element() != ""))

    def count_uneven(self, rows: pl.LazyFrame, columns: Sequence[str]) -> int:
        lengths = [col(name).list.len().fill_null(0).clip(1) for name in columns]
        return self.count(rows.filter(pl.min_horizontal(lengths) != pl.max_horizontal(lengths)))

    def explode(self, rows: pl.LazyFrame, columns: Sequence[str]) -> pl.LazyFrame:
        schema = rows.collect_schema()
        lists = {
            name: pl.when(col(name).list.len() > 0).then(col(name)).otherwise(pl.lit([None], schema[name]))
            for name in columns
        }
        rows = rows.with_columns(**lists)
        rows = rows.with_columns(pl.int_ranges(1, col(columns[0]).list.len() + 1).alias(_POSITION))
        rows = rows.explode(pl.selectors.by_name(*columns, _POSITION))
        return rows.with_columns(pl.format("{}.{}", ORIGIN, _POSITION).alias(ORIGIN))

    def fields(self, rows: pl.LazyFrame, column: str) -> list[str]:
        dtype = rows.collect_schema()[column]
        if isinstance(dtype, pl.Struct):
            return [field.name for field in dtype.fields]
        keys = rows.select(key=col(column).map.keys()).explode("key").drop_nulls().unique().head(MOST_COLUMNS + 1)
        return sorted(keys.collect().to_series().cast(pl.String))

    def with_fields(self, rows: pl.LazyFrame, column: str, names: Mapping[str, str]) -> pl.LazyFrame:
        dtype = rows.collect_schema()[column]
        if isinstance(dtype, pl.Struct):
            return rows.with_columns(
                col(column).struct[number].alias(name) for number, name in enumerate(names.values())
            )
        assert isinstance(dtype, pl.Map)
        return rows.with_columns(col(column).map.get(pl.lit(key).cast(dtype.key)).alias(names[key]) for key in names)

    def to_map(self, rows: pl.LazyFrame, column: str) -> pl.LazyFrame:
        pairs = pl.struct(key=pl.element().gather_every(2), value=pl.element().gather_every(2, offset=1))
        return rows.with_columns(col(column).list.eval(pairs).list.to_map())

    def distinct(self, rows: pl.LazyFrame, column: str, limit: int) -> list[str]:
        values = self.having(rows, [column]).select(col(column)).unique(maintain_order=True).head(limit)
        return values.collect(engine="streaming").to_series().to_list()

    def count_repeats(self, rows: pl.LazyFrame, columns: Sequence[str]) -> int:
        return self.count(rows) - self.count(self.select(rows, columns).unique())

    def spread(
        self, rows: pl.LazyFrame, keep: Sequence[str], names_from: str, values_from: str, names: Mapping[str, str]
    ) -> pl.LazyFrame:
        long = rows.with_row_index(_POSITION).with_columns(in_groups(pl.col(_POSITION).min(), keep).alias(_GROUP))
        long_rows = long.with_columns(pl.col(_GROUP).rank("dense") - 1).collect()
        wide = long_rows.filter(pl.col(_GROUP).is_first_distinct()).select(col(name) for name in (*keep, ORIGIN))
        if wide.height * len(names) > MOST_PIVOTED_CELLS:
            raise UsageError(f"The pivot step under reshape would make more than {MOST_PIVOTED_CELLS:,} cells.")
        cells = long_rows.filter(has_value(long, [values_from]))
        by_name = cells.group_by(col(names_from)).agg(_GROUP, _POSITION)
        places = {key: row for row, key in enumerate(by_name.get_column(names_from))}
        columns = []
        for key, name in names.items():
            positions = pl.repeat(None, wide.height, dtype=pl.UInt32, eager=True)
            if key in places:
                positions = positions.scatter(by_name[_GROUP][places[key]], by_name[_POSITION][places[key]])
            columns.append(long_rows.get_column(values_from).gather(positions).alias(name))
        return wide.with_columns(columns).lazy()

    def fill(
        self, rows: pl.LazyFrame, columns: Mapping[str, str], within: Sequence[str], order: Mapping[str, bool]
    ) -> pl.LazyFrame:
        if order:
            keys = [col(name).cast(pl.Decimal(38, 18)) if is_number else col(name) for name, is_number in order.items()]
            rows = rows.with_row_index(_POSITION).sort(keys)
        for (name, filled), has_own in zip(columns.items(), has_value(rows, columns), strict=True):
            above = in_groups(pl.when(has_own).then(col(name)).forward_fill(), within)
            rows = rows.with_columns(pl.when(~has_own).then(above).alias(filled))
            rows = rows.with_columns(pl.coalesce(filled, col(name)).alias(name))
        return rows.sort(_POSITION) if order else rows
