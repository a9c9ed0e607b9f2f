"""The batch evaluator: computes expressions with Polars on one batch of rows, skipping work that cannot matter.

A plan compiles to hundreds of expressions, and most of them deal with faults that few rows have. One Polars query would
compute them all for every row. `Batch.value` instead walks an expression from the top, calls Polars for one operation
at a time, and takes five shortcuts:

1. Caching. Equal expressions are one object, so a batch keeps each value in a dictionary and computes it once.
2. Constants. A series of length one stands for the same value in every row. A check that finds nothing collapses to
   the one-value mask `NO`, and all that follows from it costs next to nothing. See `series`.
3. Subsets. A branch of a CASE, or a later argument of AND, OR or coalesce, matters only for some rows. If those are
   at most half, they become a smaller `Batch`, whose results are scattered back. A subset takes its columns, and any
   value that is already cached, from its parent.
4. Dictionaries. If a text column repeats a lot, its distinct values become a `Batch` too. Whatever depends on that
   column alone is computed there, and then looked up for each row.
5. Stacks. In a table of many short columns, those that get the same expression become one long `Batch`, and each takes
   its slice of the result. See `stacks`.

Take `when(matches(price, "[0-9]+"), price, repair(price))` on 100,000 rows with 500 different prices, of which 3 need
repair. The pattern is tried on 500 values, and `repair` runs on 3.

The shortcuts are safe because no operation raises or has side effects: computing one for more rows than need it does
no harm. `passes` cuts a table into batches, and says how much each may keep for the next pass.
"""

import math
import operator
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

import polars as pl

from lakewash import expr as ex
from lakewash.engines.series import (
    NO,
    YES,
    ConstantCache,
    both,
    collapse,
    dictionary_encode,
    gather,
    mostly_distinct,
    negate,
    null_constant,
    row_positions,
    where_null,
    where_true,
)
from lakewash.engines.stacks import Place, Stack
from lakewash.expr import Expr
from lakewash.expr.logic import split_case
from lakewash.expr.node import Choice, Reference

DICTIONARY_MAX_SHARE = 0.5
"""A column gets a dictionary only if its distinct values are at most this share of its rows."""
DICTIONARY_MIN_ROWS = 2_000
"""In a smaller batch, a dictionary would cost more than it saves."""
_TEXT_VIEW_BYTES = 16
"""What Polars stores for each text besides its characters, and leaves out of its size estimate."""


@dataclass
class Shared:
    """The state that all the batches of a table share."""

    known: Mapping[Expr, Expr]
    """The literal or column that stands for each aggregate and window that has been computed."""
    single_use: Container[Expr] = ()
    """Values that this pass needs only once. They are not cached, so their memory is reused at once."""
    constants: ConstantCache = field(default_factory=ConstantCache)


class Dictionary(NamedTuple):
    """A column's distinct values as a batch of their own, and each row's position in that batch."""

    entries: "Batch"
    codes: pl.Series


class Branch(NamedTuple):
    """A branch of a CASE, with the mask of the rows that take it."""

    mask: pl.Series
    value: Expr


class _Parent(NamedTuple):
    """The batch that a subset was taken from, and the positions of the subset's rows in it."""

    batch: "Batch"
    positions: pl.Series


class Batch:
    """Some rows of a table, and the values computed for them so far. `read` gives a column of those rows by name."""

    def __init__(self, height: int, read: Callable[[str], pl.Series], shared: Shared) -> None:
        self.height = height
        self.read = read
        self.shared = shared
        self._cache: dict[Expr, pl.Series] = {}
        self._parent: _Parent | None = None
        self._subsets: dict[int, tuple[pl.Series, Batch]] = {}
        """By the id of their mask. The mask is kept too, so that no other series can get its id."""
        self._dictionaries: dict[Expr, Dictionary | None] = {}
        """By column. None records that a dictionary would not pay."""
        self.places: Mapping[Expr, Place] = {}
        """The expressions that this pass evaluates on stacks of columns."""
        self._stacks: dict[Stack, Batch] = {}

    def value(self, node: Expr) -> pl.Series:
        """Evaluate an expression. The result has a value for each row, or a single value that holds for all."""
        node = self.shared.known.get(node, node)
        value = self._cached(node)
        if value is None:
            value = collapse(self._compute(node))
            if node not in self.shared.single_use:
                self._cache[node] = value
        return value

    def series(self, node: Expr) -> pl.Series:
        """Evaluate an expression, and give a value for each row even if they are all the same."""
        value = self.value(node)
        return value if len(value) == self.height else value.new_from_index(0, self.height)

    def count(self, mask: pl.Series) -> int:
        """Count the rows of a mask."""
        if mask is NO:
            return 0
        return self.height if mask is YES else int(mask.sum())

    def subset(self, mask: pl.Series) -> "Batch":
        """Take the rows of a mask as a batch of their own. The same mask gives the same batch, with its cache."""
        if mask is YES:
            return self
        if id(mask) not in self._subsets:
            positions = row_positions(self.height).filter(mask)
            subset = Batch(len(positions), self.read, self.shared)
            subset._parent = _Parent(self, positions)
            self._subsets[id(mask)] = mask, subset
        _, subset = self._subsets[id(mask)]
        return subset

    def _cached(self, node: Expr) -> pl.Series | None:
        """The value, if this batch or one that it is a subset of has already computed it."""
        if node not in self._cache and self._parent:
            inherited = self._parent.batch._cached(node)
            if inherited is not None:
                self._cache[node] = collapse(gather(inherited, self._parent.positions))
        return self._cache.get(node)

    def _compute(self, node: Expr) -> pl.Series:
        if isinstance(node.detail, Reference):
            return self._column(node, node.detail.name)
        if not self.height and node.args:
            return pl.Series(dtype=node.type.polars)
        if node in self.places:
            return self._from_stack(self.places[node])
        dictionary = self.dictionary(node)
        if dictionary:
            return gather(dictionary.entries.value(node), dictionary.codes)
        if node.detail is Choice.CASE:
            return self._case(node)
        if node.detail is Choice.FIRST:
            return self._coalesce(node)
        if isinstance(node.detail, Choice):
            return self._and_or(node)
        return self.shared.constants.apply(node, [self.value(arg) for arg in node.args])

    def _from_stack(self, place: Place) -> pl.Series:
        """Evaluate an expression for all the columns of its stack, unless that is done, and take one column's part."""
        if place.stack not in self._stacks:
            columns = pl.concat([self.series(column) for column in place.stack.columns], rechunk=True)
            self._stacks[place.stack] = Batch(len(columns), lambda _: columns, self.shared)
        stacked = self._stacks[place.stack]
        value = stacked._cache[place.first] = stacked.value(place.first)  # Every column will ask for it.
        return value if len(value) == 1 else value.slice(place.position * self.height, self.height)

    def _column(self, node: Expr, name: str, positions: pl.Series | None = None) -> pl.Series:
        """A column's values at some positions, or all. Only a batch with no parent and no dictionary reads them."""
        if self._parent:
            parent, in_parent = self._parent
            return parent._column(node, name, in_parent if positions is None else in_parent[positions])
        dictionary = self._dictionaries.get(node)
        if dictionary:
            codes = dictionary.codes if positions is None else dictionary.codes[positions]
            return gather(dictionary.entries.value(node), codes)
        return self.read(name) if positions is None else gather(self.value(node), positions)

    def dictionary(self, node: Expr) -> Dictionary | None:
        """The dictionary of the one column that an expression depends on, if there is one and it pays."""
        column = node.source
        if column is None:
            return None
        if column not in self._dictionaries:
            self._dictionaries[column] = self._make_dictionary(column)
        return self._dictionaries[column]

    def offer_dictionary(self, column: Expr, values: pl.Series, codes: pl.Series) -> None:
        """Take a dictionary that the source has for a column, if it pays. Its values may repeat in their turn."""
        if not self.holds(column) and len(values) <= DICTIONARY_MAX_SHARE * self.height:
            self._dictionaries[column] = Dictionary(Batch(len(values), lambda _: values, self.shared), codes)

    def _make_dictionary(self, column: Expr) -> Dictionary | None:
        inherited = self._parent.batch._dictionaries.get(column) if self._parent else None
        if self._parent and inherited:
            if self.height <= inherited.entries.height / 2:  # Working on these few rows is less work.
                return None
            return Dictionary(inherited.entries, inherited.codes[self._parent.positions])
        if column.type != ex.TEXT or self.height < DICTIONARY_MIN_ROWS:
            return None
        values = self.value(column)
        if len(values) == 1 or mostly_distinct(values):
            return None
        encoded = dictionary_encode(values, DICTIONARY_MAX_SHARE * self.height)
        if not encoded:
            return None
        distinct, codes = encoded
        entries = Batch(len(distinct), lambda _: distinct, self.shared)
        entries._dictionaries[column] = None
        return Dictionary(entries, codes)

    def branches(self, node: Expr, remaining: pl.Series = YES) -> list[Branch]:
        """Divide the `remaining` rows among the branches of a CASE. Its default comes last."""
        arms, default = split_case(node.args)
        branches = []
        for condition, value in arms:
            taken = both(remaining, where_true(self._value_within(remaining, condition)))
            branches.append(Branch(taken, value))
            remaining = both(remaining, negate(taken))
            if remaining is NO:
                break
        return [*branches, Branch(remaining, default)]

    def _case(self, node: Expr) -> pl.Series:
        """Evaluate a CASE: start from the branch that most rows take, and write the others over it."""
        largest, *others = sorted(self.branches(node), key=lambda branch: -self.count(branch.mask))
        result = self._value_within(largest.mask, largest.value)
        for branch in others:
            if branch.mask is not NO:
                result = self._overwrite(result, branch.mask, branch.value)
        return result

    def _coalesce(self, node: Expr) -> pl.Series:
        """Evaluate a coalesce, each argument only for the rows that are still null."""
        values = []
        remaining = YES
        for arg in node.args:
            value = self._value_within(remaining, arg)
            if value is not null_constant(value.dtype):
                values.append(value)
            remaining = both(remaining, where_null(value))
            if remaining is NO:
                break
        if len(values) > 1:
            return self.shared.constants.apply(node, values)
        return values[0] if values else value

    def _and_or(self, node: Expr) -> pl.Series:
        """Evaluate an AND or an OR. A false argument decides a row of an AND, and a true one a row of an OR."""
        is_and = node.detail is Choice.ALL
        neutral = YES if is_and else NO
        values = []
        remaining = YES
        for arg in node.args:
            value = self._value_within(remaining, arg)
            if value is not neutral:
                values.append(value)
            decided = where_true(negate(value) if is_and else value)
            remaining = both(remaining, negate(decided))
            if remaining is NO:
                break
        return reduce(operator.and_ if is_and else operator.or_, values) if values else neutral

    def _value_within(self, mask: pl.Series, node: Expr) -> pl.Series:
        """Evaluate an expression for the rows of a mask. The other rows may get any value."""
        node = self.shared.known.get(node, node)
        if self.count(mask) > self.height / 2 or not node.args or self._cached(node) is not None:
            return self.value(node)
        return self._overwrite(None, mask, node)

    def _overwrite(self, base: pl.Series | None, mask: pl.Series, node: Expr) -> pl.Series:
        """Copy `base`, with the expression's value in the mask's rows. With no base, the rest may get any value."""
        subset = self.subset(mask)
        value = subset.value(node)
        if len(value) == 1 and (base is None or base is value):
            return value
        assert subset._parent
        dtype = node.type.polars
        if base is None:
            base = null_constant(dtype)
        copy = base.new_from_index(0, self.height) if len(base) == 1 else base.clone()
        return copy.cast(dtype).scatter(subset._parent.positions, subset.series(node).cast(dtype))

    def holds(self, column: Expr) -> bool:
        """Whether the batch still has a column's values, and so need not read them again."""
        return column in self._cache or self._dictionaries.get(column) is not None

    def release(self, budget: float) -> float:
        """End a pass: keep for the next one what fits in `budget` bytes, and free the rest. Returns the bytes kept."""
        self._forget_subsets()
        while self._stacks:
            _, stacked = self._stacks.popitem()
            stacked.release(0)
        self.places = {}
        if not budget:
            self._cache, self._dictionaries = {}, {}
            return 0
        used = self._keep_dictionaries(budget)
        return self._keep_values(budget, used)

    def _forget_subsets(self) -> None:
        """Drop the subsets. Each refers to its parent, so none would be freed until Python next looks for cycles."""
        while self._subsets:
            _, (_, subset) = self._subsets.popitem()
            subset._forget_subsets()

    def _keep_dictionaries(self, budget: float) -> float:
        """Drop the dictionaries that do not fit the budget. Returns the bytes of the others."""
        used = 0.0
        for column, dictionary in list(self._dictionaries.items()):
            if dictionary:
                size = dictionary.codes.estimated_size() + dictionary.entries.release(math.inf)
                if used + size > budget:
                    del self._dictionaries[column]
                else:
                    used += size
        return used

    def _keep_values(self, budget: float, used: float) -> float:
        """Fill the rest of the budget with computed values, smallest first, then columns. Returns the bytes used."""
        cached = self._cache
        self._cache = {}
        encoded = {column for column, dictionary in self._dictionaries.items() if dictionary}
        sizes = {
            node: _size_in_bytes(value)
            for node, value in cached.items()
            if is_worth_keeping(node) and node.source not in encoded
        }
        for node in sorted(sizes, key=lambda node: (not node.args, sizes[node])):
            if used + sizes[node] <= budget:
                self._cache[node] = cached[node]
                used += sizes[node]
        return used


def is_worth_keeping(node: Expr) -> bool:
    """Whether a value may serve a later pass: a column, or a condition or named value that depends on one column.

    A computed text is not kept. It is large, and quickly made again once its conditions are known.
    """
    is_small = node.type == ex.BOOLEAN or (node.label is not None and node.type != ex.TEXT)
    return node.source is node or (node.source is not None and is_small)


def _size_in_bytes(value: pl.Series) -> float:
    if value.dtype == pl.String:
        return value.estimated_size() + _TEXT_VIEW_BYTES * len(value)
    return value.estimated_size()
