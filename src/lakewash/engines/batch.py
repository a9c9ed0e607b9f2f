"""Evaluate expressions on one batch of rows with Polars, doing no work that cannot affect the result.

A value is computed once. A branch is computed only for the rows that take it, and what depends on one repetitive
text column only for that column's distinct values. A series of length one stands for the same value in every row.
"""

from collections.abc import Callable, Mapping

import polars as pl

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.expr.node import Choice, Reference

REPETITIVE = 0.25
"""The share of distinct values below which working on those alone pays."""
FEW_ROWS = 2_000
"""Below this, the bookkeeping for that would cost more than it saves."""


class Batch:
    """`known` gives the literal or column that stands for each aggregate and window."""

    def __init__(self, height: int, columns: Callable[[str], pl.Series], known: Mapping[Expr, Expr]) -> None:
        self.height, self._column, self._known = height, columns, known
        self._values: dict[Expr, pl.Series] = {}
        self._parent: tuple[Batch, pl.Series] | None = None
        self._subsets: dict[Expr, Batch] = {}
        self._dictionaries: dict[Expr, tuple[Batch, pl.Series] | None] = {}

    def release(self) -> None:
        """End a pass. Only columns and their named values are worth keeping for another."""
        kept = (node for node in self._values if node.source is not None and (node.label or not node.args))
        self._values = {node: self._values[node] for node in kept}
        subsets, self._subsets = self._subsets, {}
        for subset in subsets.values():
            subset.release()

    def series(self, node: Expr) -> pl.Series:
        """A value for each row."""
        value = self.value(node)
        return value if len(value) == self.height else value.new_from_index(0, self.height)

    def where(self, condition: Expr) -> "Batch":
        if condition not in self._subsets:
            self._subsets[condition] = self._subset(self.value(condition))
        return self._subsets[condition]

    def present(self, node: Expr) -> pl.Series:
        """The values that are not null."""
        if node.detail is Choice.CASE and len(node.args) == 3 and ex.is_nothing(node.args[2]):
            return self.where(node.args[0]).present(node.args[1])
        return self.series(node).drop_nulls()

    def value(self, node: Expr) -> pl.Series:
        node = self._known.get(node, node)
        if (value := self._recalled(node)) is None:
            value = self._values[node] = _collapsed(self._computed(node))
        return value

    def _recalled(self, node: Expr) -> pl.Series | None:
        if node not in self._values and self._parent and (whole := self._parent[0]._recalled(node)) is not None:
            self._values[node] = _gathered(whole, self._parent[1])
        return self._values.get(node)

    def _computed(self, node: Expr) -> pl.Series:
        if isinstance(node.detail, Reference):
            return self._column(node.detail.name)
        if not self.height and node.args:
            return pl.Series(dtype=node.type.polars)
        if node.source is not None and (dictionary := self._dictionary(node.source)):
            return _gathered(dictionary[0].value(node), dictionary[1])
        if isinstance(node.detail, Choice):
            return self._chosen(node, node.detail)
        return _apply(node, [self.value(arg) for arg in node.args])

    def _subset(self, mask: pl.Series) -> "Batch":
        if mask.all(ignore_nulls=False):
            return self
        rows = mask.arg_true()
        subset = Batch(len(rows), lambda name: self._column(name).gather(rows), self._known)
        subset._parent = self, rows
        return subset

    def _dictionary(self, column: Expr) -> "tuple[Batch, pl.Series] | None":
        """The column's distinct values as a batch of their own, and each row's position in it."""
        if column not in self._dictionaries:
            self._dictionaries[column] = None
            if column.type == ex.TEXT and self.height > FEW_ROWS:
                values = self.value(column)
                if values.approx_n_unique() < REPETITIVE * self.height:  # type: ignore[operator]
                    categories = pl.Categories.random()
                    codes = values.cast(pl.Categorical(categories)).to_physical()
                    distinct = categories.to_series().extend_constant(None, 1)
                    batch = Batch(len(distinct), lambda _: distinct, self._known)
                    self._dictionaries[column] = batch, codes.fill_null(len(distinct) - 1)
        return self._dictionaries[column]

    def _chosen(self, node: Expr, choice: Choice) -> pl.Series:
        """Each argument is computed only for the rows that those before it leave open."""
        values: list[pl.Series] = []
        left = pl.Series([True])
        for position, arg in enumerate(node.args):
            if choice is Choice.CASE and position % 2:
                taken = left & values[-1].fill_null(False)
                values.append(self._within(taken, arg))
                if taken.all() and self.height:
                    return values[-1]
                left = left & ~taken
                continue
            values.append(value := self._within(left, arg))
            if choice is Choice.FIRST:
                left = left & value.is_null()
            elif choice is not Choice.CASE:
                left = left & value.ne_missing(choice is Choice.ANY)
        if choice is Choice.CASE and left.all():
            return values[-1]
        return _apply(node, values)

    def _within(self, mask: pl.Series, node: Expr) -> pl.Series:
        """Right for the rows of the mask, and anything for the others."""
        wanted = mask.sum() * (self.height if len(mask) == 1 else 1)
        if not wanted:
            return pl.Series([None], dtype=node.type.polars)
        node = self._known.get(node, node)
        at_hand = not node.args or self._recalled(node) is not None or self._dictionaries.get(node.source)  # type: ignore[arg-type]
        if at_hand or wanted > self.height / 2:
            return self.value(node)
        positions = (mask.cum_sum() - 1).zip_with(mask, pl.Series([None], dtype=pl.UInt32))
        return _gathered(self._subset(mask).value(node), positions)


def _apply(node: Expr, values: list[pl.Series]) -> pl.Series:
    args = (pl.lit(value).first() if len(value) == 1 else pl.lit(value) for value in values)
    return pl.select(node.polars(*args)).to_series()


def _gathered(value: pl.Series, positions: pl.Series) -> pl.Series:
    return value if len(value) == 1 else value.gather(positions)


def _collapsed(value: pl.Series) -> pl.Series:
    """One value for all, where that is quick to see."""
    nulls = value.null_count()
    same = nulls == len(value) or (value.dtype == pl.Boolean and not nulls and (value.all() or not value.any()))
    return value.head(1) if same else value
