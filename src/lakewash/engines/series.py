"""Small steps on Polars series, in their quickest forms. A series of length one stands for that value in all rows."""

from collections.abc import Sequence
from functools import cache
from typing import TypeVar

import polars as pl

from lakewash.expr import Expr

Texts = TypeVar("Texts", pl.Series, pl.Expr)
YES, NO = pl.Series([True]), pl.Series([False])
"""The masks of every row and of none. A mask has no nulls."""
_GLANCE = 2_000
_counting = pl.Series(dtype=pl.UInt32)


def apply(node: Expr, values: Sequence[pl.Series]) -> pl.Series:
    args = (pl.lit(value).first() if len(value) == 1 else pl.lit(value) for value in values)
    return pl.select(node.polars(*args)).to_series()


@cache
def nothing(dtype: pl.DataType) -> pl.Series:
    return pl.Series([None], dtype=dtype)


def collapsed(value: pl.Series) -> pl.Series:
    """One value for all, where that is quick to see."""
    if (nulls := value.null_count()) == len(value):
        return nothing(value.dtype) if nulls else value
    if nulls or value.dtype != pl.Boolean:
        return value
    return YES if value.all() else value if value.any() else NO


def where_true(condition: pl.Series) -> pl.Series:
    return collapsed(condition.eq_missing(True) if condition.has_nulls() else condition)


def where_null(value: pl.Series) -> pl.Series:
    return YES if value.null_count() == len(value) else value.is_null() if value.has_nulls() else NO


def both(mask: pl.Series, other: pl.Series) -> pl.Series:
    if mask is YES or other is NO:
        return other
    return mask if other is YES or mask is NO else collapsed(mask & other)


def opposite(condition: pl.Series) -> pl.Series:
    return NO if condition is YES else YES if condition is NO else ~condition


def counting(size: int) -> pl.Series:
    """0, 1, 2 and so on. Filtering these is forty times as fast as `arg_true`."""
    global _counting
    if len(numbers := _counting) < size:
        numbers = _counting = pl.int_range(size, dtype=pl.UInt32, eager=True)
    return numbers.head(size)


def gathered(value: pl.Series, positions: pl.Series) -> pl.Series:
    return value if len(value) == 1 else value[positions]


def detached(texts: Texts) -> Texts:
    """A copy. A few texts that were taken from many would otherwise keep the bytes of them all."""
    return texts + ""


def hardly_repeat(values: pl.Series) -> bool:
    """At a glance."""
    return len(values) > _GLANCE and values.head(_GLANCE).n_unique() > 0.995 * _GLANCE


def encoded(texts: pl.Series, most: float) -> tuple[pl.Series, pl.Series] | None:
    """The different texts, unless there are well over `most`, and each row's position among them.

    Each row is compared with the last one whose hash falls in the same slot. The few that differ from it are listed
    too, so a text may be listed twice. That takes a third of the time of a cast to Categorical.
    """
    rows, size = counting(len(texts)), 1 << len(texts).bit_length()
    slots = (texts.hash() & (size - 1)).cast(pl.UInt32)
    twins = pl.zeros(size, pl.UInt32, eager=True).scatter(slots, rows)[slots]
    if (firsts := twins == rows).sum() > most:
        return None
    strays = rows.filter(texts.ne_missing(texts[twins]))
    listed = pl.concat([rows.filter(firsts), strays], rechunk=True)
    places = pl.zeros(len(texts), pl.UInt32, eager=True).scatter(listed, counting(len(listed)))
    return detached(texts[listed]), places[twins.scatter(strays, strays)]


def repeated(hashes: pl.Series) -> pl.Series:
    """`is_duplicated`, in a third of the time and memory."""
    ordered = hashes.sort()
    return hashes.is_in(ordered.filter(ordered == ordered.shift()).implode())


class Constants:
    """Most checks find nothing in most batches. What follows from such constants is worked out once for a table."""

    def __init__(self) -> None:
        self._results: dict[tuple[object, ...], pl.Series] = {}
        self._lasting = {id(YES), id(NO)}

    def apply(self, node: Expr, values: Sequence[pl.Series]) -> pl.Series:
        if not all(len(one) == 1 and (id(one) in self._lasting or one is nothing(one.dtype)) for one in values):
            return apply(node, values)
        if (result := self._results.get(key := (node, *map(id, values)))) is None:
            result = self._results.setdefault(key, collapsed(apply(node, values)))
            self._lasting.add(id(result))
        return result
