"""Evaluate expressions on one batch of rows with Polars, doing no work that cannot affect the result.

A value is computed once. A branch is computed only for the rows that take it, and what depends on one repetitive
text column only for that column's distinct values.
"""

import operator
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

import polars as pl

from lakewash import expr as ex
from lakewash.engines import series as columnar
from lakewash.engines.series import NO, YES, both, collapsed, gathered, nothing, opposite, where_null, where_true
from lakewash.expr import Expr
from lakewash.expr.node import Choice, Reference

REPETITIVE = 0.5
"""The share of distinct values below which working on those alone pays."""
FEW_ROWS = 2_000
"""Below this, the bookkeeping for that would cost more than it saves."""


@dataclass
class Shared:
    """What the batches of a table have in common."""

    known: Mapping[Expr, Expr]
    """The literal or column that stands for each aggregate and window."""
    fleeting: Container[Expr] = ()
    """Needed only once in this pass. They are not held, so their memory is used again while it is still in cache."""
    constants: columnar.Constants = field(default_factory=columnar.Constants)


class Dictionary(NamedTuple):
    """A column's distinct values as a batch of their own, and each row's position in it."""

    entries: "Batch"
    codes: pl.Series


class Batch:
    def __init__(self, height: int, read: Callable[[str], pl.Series], shared: Shared) -> None:
        self.height, self.read, self.shared = height, read, shared
        self._values: dict[Expr, pl.Series] = {}
        self._parent: tuple[Batch, pl.Series] | None = None
        self._subsets: dict[int, tuple[pl.Series, Batch]] = {}
        self._dictionaries: dict[Expr, Dictionary | None] = {}

    def holds(self, column: Expr) -> bool:
        """Whether it can do without reading the column again."""
        return column in self._values or self._dictionaries.get(column) is not None

    def release(self, room: float) -> float:
        """End a pass, and keep for the next what fits in `room` bytes. Returns the bytes kept.

        Dictionaries come first, then conditions and named values, the smallest first, and the columns last.
        """
        self._forget_subsets()
        used = 0.0
        for column, dictionary in [*self._dictionaries.items()]:
            if dictionary:
                size = dictionary.codes.estimated_size() + dictionary.entries.release(float("inf"))
                if used + size > room:
                    del self._dictionaries[column]
                else:
                    used += size
        values, self._values = self._values, {}
        coded = {column for column, dictionary in self._dictionaries.items() if dictionary}
        worth = {node: _bytes(value) for node, value in values.items() if is_lasting(node) and node.source not in coded}
        for node in sorted(worth, key=lambda node: (not node.args, worth[node])):
            if used + worth[node] <= room:
                self._values[node], used = values[node], used + worth[node]
        return used

    def _forget_subsets(self) -> None:
        """Each refers to its parent, so none would be freed until Python next looks for cycles."""
        while self._subsets:
            self._subsets.popitem()[1][1]._forget_subsets()

    def series(self, node: Expr) -> pl.Series:
        """A value for each row."""
        value = self.value(node)
        return value if len(value) == self.height else value.new_from_index(0, self.height)

    def where(self, condition: Expr) -> "Batch":
        return self.subset(where_true(self.value(condition)))

    def value(self, node: Expr) -> pl.Series:
        """A value for each row, or one for all."""
        node = self.shared.known.get(node, node)
        if (value := self._recalled(node)) is None:
            value = collapsed(self._computed(node))
            if node not in self.shared.fleeting:
                self._values[node] = value
        return value

    def _recalled(self, node: Expr) -> pl.Series | None:
        if node not in self._values and self._parent and (whole := self._parent[0]._recalled(node)) is not None:
            self._values[node] = collapsed(gathered(whole, self._parent[1]))
        return self._values.get(node)

    def _computed(self, node: Expr) -> pl.Series:
        if isinstance(node.detail, Reference):
            return self._column(node, node.detail.name)
        if not self.height and node.args:
            return pl.Series(dtype=node.type.polars)
        if dictionary := self.dictionary(node):
            return gathered(dictionary.entries.value(node), dictionary.codes)
        if isinstance(node.detail, Choice):
            return self._case(node) if node.detail is Choice.CASE else self._first_to_settle(node, node.detail)
        return self.shared.constants.apply(node, [self.value(arg) for arg in node.args])

    def _column(self, node: Expr, name: str, rows: pl.Series | None = None) -> pl.Series:
        """The values at those positions, or all."""
        if self._parent:
            parent, own = self._parent
            return parent._column(node, name, own if rows is None else own[rows])
        if dictionary := self._dictionaries.get(node):
            codes = dictionary.codes if rows is None else dictionary.codes[rows]
            return gathered(dictionary.entries.value(node), codes)
        return self.read(name) if rows is None else gathered(self.value(node), rows)

    def subset(self, mask: pl.Series) -> "Batch":
        if mask is YES:
            return self
        if id(mask) not in self._subsets:
            rows = columnar.counting(self.height).filter(mask)
            subset = Batch(len(rows), self.read, self.shared)
            subset._parent = self, rows
            self._subsets[id(mask)] = mask, subset
        return self._subsets[id(mask)][1]

    def dictionary(self, node: Expr) -> Dictionary | None:
        """That of the one column that the value depends on."""
        if (column := node.source) is None:
            return None
        if column not in self._dictionaries:
            inherited = self._parent[0]._dictionaries.get(column) if self._parent else None
            if self._parent and inherited:
                shares = self.height > inherited.entries.height / 2
                self._dictionaries[column] = (
                    inherited._replace(codes=inherited.codes[self._parent[1]]) if shares else None
                )
            else:
                self._dictionaries[column] = self._encoded(column)
        return self._dictionaries[column]

    def _encoded(self, column: Expr) -> Dictionary | None:
        if column.type != ex.TEXT or self.height < FEW_ROWS:
            return None
        if len(values := self.value(column)) == 1 or columnar.hardly_repeat(values):
            return None
        if not (found := columnar.encoded(values, REPETITIVE * self.height)):
            return None
        distinct, codes = found
        entries = Batch(len(distinct), lambda _: distinct, self.shared)
        entries._dictionaries[column] = None
        return Dictionary(entries, codes)

    def _case(self, node: Expr) -> pl.Series:
        """The branch that most rows take is the ground, and the others are written over it."""
        (mask, value), *others = sorted(self.arms(node), key=lambda arm: -self.size(arm[0]))
        result = self._within(mask, value)
        for mask, value in others:
            result = result if mask is NO else self._overwritten(result, mask, value)
        return result

    def arms(self, node: Expr, left: pl.Series = YES) -> list[tuple[pl.Series, Expr]]:
        """The branches of a case, each with the rows that take it, of those that are `left`."""
        arms = []
        for condition, value in zip(node.args[:-1:2], node.args[1::2], strict=True):
            arms.append((taken := both(left, where_true(self._within(left, condition))), value))
            if (left := both(left, opposite(taken))) is NO:
                break
        return [*arms, (left, node.args[-1])]

    def _first_to_settle(self, node: Expr, choice: Choice) -> pl.Series:
        values, left = [], YES
        for arg in node.args:
            value = self._within(left, arg)
            if choice is Choice.FIRST:
                undecided = where_null(value)
            else:
                undecided = opposite(where_true(value if choice is Choice.ANY else opposite(value)))
            if value is not (YES if choice is Choice.ALL else NO if choice is Choice.ANY else nothing(value.dtype)):
                values.append(value)
            if (left := both(left, undecided)) is NO:
                break
        if len(values) < 2:
            return values[0] if values else value
        if choice is Choice.FIRST:
            return self.shared.constants.apply(node, values)
        return reduce(operator.and_ if choice is Choice.ALL else operator.or_, values)

    def size(self, mask: pl.Series) -> int:
        return self.height if mask is YES else int(mask.sum())

    def _within(self, mask: pl.Series, node: Expr) -> pl.Series:
        """Right for the rows of the mask, and anything for the others."""
        node = self.shared.known.get(node, node)
        if self.size(mask) > self.height / 2 or not node.args or self._recalled(node) is not None:
            return self.value(node)
        return self._overwritten(None, mask, node)

    def _overwritten(self, ground: pl.Series | None, mask: pl.Series, node: Expr) -> pl.Series:
        """With no `ground`, the other rows may get anything."""
        subset = self.subset(mask)
        if len(value := subset.value(node)) == 1 and (ground is None or ground is value):
            return value
        assert subset._parent
        ground = nothing(node.type.polars) if ground is None else ground
        whole = ground.new_from_index(0, self.height) if len(ground) == 1 else ground.clone()
        return whole.cast(node.type.polars).scatter(subset._parent[1], subset.series(node).cast(node.type.polars))


def is_lasting(node: Expr) -> bool:
    """Whether a value may serve another pass. A text is large, and once its conditions are known it is quickly made."""
    small = node.type == ex.BOOLEAN or (node.label is not None and node.type != ex.TEXT)
    return node.source is node or (node.source is not None and small)


def _bytes(value: pl.Series) -> float:
    """Polars' estimate leaves out the 16 bytes that point to each text."""
    return value.estimated_size() + 16 * len(value) * (value.dtype == pl.String)
