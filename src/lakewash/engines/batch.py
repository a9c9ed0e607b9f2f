"""Evaluate expressions on one batch of rows with Polars, doing no work that cannot affect the result.

A value is computed once. A branch is computed only for the rows that take it, and what depends on one repetitive
text column only for that column's distinct values. A series of length one stands for the same value in every row.
"""

from collections.abc import Callable, Container, Mapping

import polars as pl

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.expr.node import Choice, Reference

REPETITIVE = 0.5
"""The share of distinct values below which working on those alone pays."""
FEW_ROWS = 2_000
"""Below this, the bookkeeping for that would cost more than it saves."""


class Batch:
    """`known` gives the literal or column that stands for each aggregate and window.

    The `fleeting` values are needed only once in this pass. They are not held, so that their memory is used again
    while it is still in the processor's cache.
    """

    def __init__(
        self,
        height: int,
        columns: Callable[[str], pl.Series],
        known: Mapping[Expr, Expr],
        fleeting: Container[Expr] = (),
    ) -> None:
        self.height, self._column, self._known, self._fleeting = height, columns, known, fleeting
        self._values: dict[Expr, pl.Series] = {}
        self._parent: tuple[Batch, pl.Series] | None = None
        self._subsets: dict[Expr, Batch] = {}
        self._dictionaries: dict[Expr, tuple[Batch, pl.Series] | None] = {}

    def release(self) -> None:
        """End a pass. Only columns and their named values are worth keeping for another."""
        self._values = {node: value for node, value in self._values.items() if self._worth_keeping(node)}
        subsets, self._subsets = self._subsets, {}
        for subset in subsets.values():
            subset.release()

    def _worth_keeping(self, node: Expr) -> bool:
        return node.source is node or bool(
            node.label and node.source is not None and not self._dictionaries.get(node.source)
        )

    def series(self, node: Expr) -> pl.Series:
        """A value for each row."""
        value = self.value(node)
        return value if len(value) == self.height else value.new_from_index(0, self.height)

    def where(self, condition: Expr) -> "Batch":
        if condition not in self._subsets:
            mask = self.value(condition)
            self._subsets[condition] = self if mask.all(ignore_nulls=False) else self._subset(mask.arg_true())
        return self._subsets[condition]

    def present(self, node: Expr) -> pl.Series:
        """The values that are not null."""
        coded = node.source is not None and self._dictionary(node.source)
        if not coded and node.detail is Choice.CASE and len(node.args) == 3 and ex.is_nothing(node.args[2]):
            return self.where(node.args[0]).present(node.args[1])
        return self.series(node).drop_nulls()

    def tally(self, node: Expr) -> pl.DataFrame:
        """A `value` and its number of `rows`, with a value perhaps listed more than once."""
        if node.source is None or not (dictionary := self._dictionary(node.source)):
            return self.present(node).rename("value").value_counts(name="rows")
        codes, rows = dictionary[1].rename("code").value_counts(name="rows")
        return pl.DataFrame({"value": dictionary[0].series(node).gather(codes), "rows": rows}).drop_nulls()

    def value(self, node: Expr) -> pl.Series:
        node = self._known.get(node, node)
        if (value := self._recalled(node)) is None:
            value = _collapsed(self._computed(node))
            if node not in self._fleeting:
                self._values[node] = value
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
            return self._case(node) if node.detail is Choice.CASE else self._first_to_settle(node, node.detail)
        return _apply(node, [self.value(arg) for arg in node.args])

    def _subset(self, rows: pl.Series) -> "Batch":
        subset = Batch(len(rows), lambda name: self._column(name).gather(rows), self._known, self._fleeting)
        subset._parent = self, rows
        return subset

    def _dictionary(self, column: Expr) -> "tuple[Batch, pl.Series] | None":
        """The column's distinct values as a batch of their own, and each row's position in it."""
        if column not in self._dictionaries:
            inherited = self._parent[0]._dictionaries.get(column) if self._parent else None
            if self._parent and inherited and self.height > inherited[0].height:
                self._dictionaries[column] = inherited[0], inherited[1].gather(self._parent[1])
            else:
                self._dictionaries[column] = self._encoded(column)
        return self._dictionaries[column]

    def _encoded(self, column: Expr) -> "tuple[Batch, pl.Series] | None":
        if column.type != ex.TEXT or self.height < FEW_ROWS:
            return None
        values = self.value(column)
        if len(values) == 1 or values.approx_n_unique() > REPETITIVE * self.height:  # type: ignore[operator]
            return None
        codes = (values.cast(pl.Categorical(pl.Categories.random())).to_physical() + 1).fill_null(0)
        rows = pl.int_range(self.height, dtype=pl.UInt32, eager=True)
        size: int = codes.max() + 1  # type: ignore[operator, assignment]
        distinct = values.gather(rows.head(1).new_from_index(0, size).scatter(codes, rows))
        batch = Batch(len(distinct), lambda _: distinct, self._known)
        batch._dictionaries[column] = None
        return batch, codes

    def _case(self, node: Expr) -> pl.Series:
        """The branch that most rows take is the ground, and the others are written over it."""
        arms, left = [], pl.Series([True])
        for condition, value in zip(node.args[:-1:2], node.args[1::2], strict=True):
            taken = left & self._within(left, condition).eq_missing(True)
            arms.append((taken, value))
            left = left & ~taken
        (mask, value), *others = sorted([*arms, (left, node.args[-1])], key=lambda arm: -self._size(arm[0]))
        result = self._within(mask, value)
        for mask, value in others:
            result = self._overwritten(result, mask, value) if self._size(mask) else result
        return result

    def _first_to_settle(self, node: Expr, choice: Choice) -> pl.Series:
        values, left = [], pl.Series([True])
        for arg in node.args:
            values.append(value := self._within(left, arg))
            left = left & (value.is_null() if choice is Choice.FIRST else value.ne_missing(choice is Choice.ANY))
        return _apply(node, values)

    def _size(self, mask: pl.Series) -> int:
        return int(mask.sum()) * (self.height if len(mask) == 1 else 1)

    def _within(self, mask: pl.Series, node: Expr) -> pl.Series:
        """Right for the rows of the mask, and anything for the others."""
        node, size = self._known.get(node, node), self._size(mask)
        if size > self.height / 2 or not node.args or self._recalled(node) is not None:
            return self.value(node)
        nothing = pl.Series([None], dtype=node.type.polars)
        return self._overwritten(nothing, mask, node) if size else nothing

    def _overwritten(self, ground: pl.Series, mask: pl.Series, node: Expr) -> pl.Series:
        rows = mask.arg_true()
        values = self._subset(rows).series(node).cast(node.type.polars)
        whole = ground.new_from_index(0, self.height) if len(ground) == 1 else ground.clone()
        return whole.cast(values.dtype).scatter(rows, values)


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
