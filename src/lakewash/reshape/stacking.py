"""Wide rows made long on Polars, a part at a time. The long rows are never stored: each pass makes what it needs."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import polars as pl
from polars.io.plugins import register_io_source

from lakewash.engines.origins import Column, InParts, Part, Repeated, with_origin
from lakewash.engines.passes import batch_size, cut_evenly, cut_heights
from lakewash.engines.series import row_positions
from lakewash.expr.leaves import polars_column as col
from lakewash.parallel import in_order
from lakewash.readers.layout.grid import is_null_or_visible
from lakewash.reserved import ORIGIN, SOURCE_FILE
from lakewash.runtime.reshape import NOT_BLANK, Group


def is_filled(cell: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """Whether a cell is not blank."""
    if dtype != pl.String:
        return cell.is_not_null()
    return pl.when(is_null_or_visible(cell)).then(cell.is_not_null()).otherwise(cell.str.contains(NOT_BLANK))


class _Positions(NamedTuple):
    """Where each long row of a part comes from."""

    row: pl.Series
    """Its wide row."""
    group: pl.Series
    cell: pl.Series
    """The place of its value, when the groups' values are put one under another."""


@lru_cache(maxsize=1)  # All the parts but the last have one height.
def _all_positions(height: int, groups: int) -> _Positions:
    """The positions if each of that many wide rows gives a long row for every group."""
    position = row_positions(height * groups)
    row, group = position // groups, position % groups
    return _Positions(row, group, group * height + row)


@dataclass(frozen=True, eq=False)
class Stacked(InParts):
    """A long row for each group of each wide row, in the order of the wide rows."""

    wide: pl.LazyFrame
    names_to: Sequence[str]
    groups: Sequence[Group]
    numbered: bool
    """Whether each group adds its number to `ORIGIN`."""
    columns: Sequence[str]
    """The long rows' columns. Those that are neither labels nor values are kept from the wide rows."""
    required: Sequence[str] = ()
    """Columns of values. If any are given, a long row must have a value in one of them."""

    def scan(self) -> pl.LazyFrame:
        """The long rows, as a frame that has this for its origin."""
        empty = self._lengthen(pl.DataFrame(schema=self.wide.collect_schema()), self.columns)

        def batches(
            projection: list[str] | None, predicate: pl.Expr | None, limit: int | None, _: int | None
        ) -> Iterator[pl.DataFrame]:
            wanted = projection or self.columns
            made = {*wanted, *(() if predicate is None else predicate.meta.root_names())}
            for part in self.parts(made):
                long = _to_frame(part()) if limit is None else _to_frame(part()).head(limit)
                yield (long if predicate is None else long.filter(predicate)).select(map(col, wanted))
                if limit is not None:
                    limit -= long.height
                    if not limit:
                        return

        return with_origin(register_io_source(batches, schema=_to_frame(empty).schema), self)

    def parts(self, names: Collection[str]) -> Iterator[Part]:
        return (partial(self._lengthen, batch, names) for batch in self._wide_batches(names))

    @cached_property
    def heights(self) -> list[int]:
        if self.required or self._has_absent_groups:
            counted = in_order(lambda batch: len(self._positions(batch, {}).row), self._wide_batches(()))
            return [height for _, height in counted]
        return [rows * len(self.groups) for rows in cut_heights(self._wide_height, self._batch_rows)]

    @cached_property
    def value_types(self) -> dict[str, pl.DataType]:
        """The columns of values, with their types."""
        schema = self.wide.collect_schema()
        return {name: schema[column] for group in self.groups for name, column in group.columns.items()}

    @cached_property
    def _wide_height(self) -> int:
        return int(self.wide.select(pl.len()).collect().item())

    @cached_property
    def _batch_rows(self) -> int:
        """How many wide rows make one part."""
        return math.ceil(batch_size(self._wide_height * len(self.groups), len(self.columns)) / len(self.groups))

    @cached_property
    def _has_absent_groups(self) -> bool:
        return any(group.absent for group in self.groups)

    def _wide_batches(self, names: Collection[str]) -> Iterator[pl.DataFrame]:
        """Scan the wide columns that those long ones need."""
        needed = {name for name in names if name not in self.names_to and name not in self.value_types}
        for name in self.value_types.keys() & {*names, *self.required}:
            needed.update(group.columns[name] for group in self.groups if name in group.columns)
        if self._has_absent_groups:
            needed.add(SOURCE_FILE)
        return cut_evenly(self.wide.select(map(col, needed or [ORIGIN])).collect_batches(), self._batch_rows)

    def _lengthen(self, batch: pl.DataFrame, names: Collection[str]) -> dict[str, Column]:
        """Make those long columns of a batch. The values are put one under another, and then read off row by row."""
        values = {name: self._one_under_another(batch, name) for name in self.value_types if name in names}
        row, group_number, cell = self._positions(batch, values)
        long: dict[str, Column] = {}
        for name in filter(names.__contains__, self.columns):
            if name in values:
                long[name] = values[name][cell]
            elif name in self.names_to:
                labels = [group.labels[self.names_to.index(name)] for group in self.groups]
                long[name] = Repeated(pl.Series(labels, dtype=pl.String), group_number)
            elif name == ORIGIN and self.numbered:
                suffixes = pl.Series([f".{number}" for number in range(1, len(self.groups) + 1)])
                long[name] = batch.get_column(ORIGIN).rechunk()[row] + suffixes[group_number]
            else:  # It goes without its name, which Polars could take for a pattern.
                long[name] = Repeated(batch.get_column(name).alias("").rechunk(), row)
        return long

    def _one_under_another(self, batch: pl.DataFrame, name: str) -> pl.Series:
        """A column of values: those of the first group for all the batch's rows, then those of the second..."""
        nulls = pl.Series(dtype=self.value_types[name]).extend_constant(None, batch.height)
        wide = [batch.get_column(group.columns[name]) if name in group.columns else nulls for group in self.groups]
        return pl.concat(wide, rechunk=True).alias("")

    def _positions(self, batch: pl.DataFrame, values: dict[str, pl.Series]) -> _Positions:
        """The positions of a batch's long rows. `values` has the columns that are stacked already."""
        positions = _all_positions(batch.height, len(self.groups))
        masks = []
        if self.required:
            cells = (values[name] if name in values else self._one_under_another(batch, name) for name in self.required)
            masks.append(pl.any_horizontal(is_filled(pl.lit(column), column.dtype) for column in cells))
        if self._has_absent_groups:
            files = batch.get_column(SOURCE_FILE)
            masks.append(pl.lit(~pl.concat(files.is_in(group.absent) for group in self.groups)))
        if not masks:
            return positions
        is_row = pl.select(pl.all_horizontal(masks)).to_series()[positions.cell]
        return _Positions(*(each.filter(is_row) for each in positions))


def _to_frame(columns: Mapping[str, Column]) -> pl.DataFrame:
    whole = {name: column.expand() if isinstance(column, Repeated) else column for name, column in columns.items()}
    return pl.DataFrame([column.alias(name) for name, column in whole.items()])
