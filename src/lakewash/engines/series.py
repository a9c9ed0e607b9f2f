"""The batch evaluator's small steps on Polars series, each in its quickest form.

Two conventions hold throughout:

- A series of length one is a constant. It stands for that value in every row.
- A mask is a boolean series with no nulls, which picks rows. The masks of all rows and of none are the objects `YES`
  and `NO`, so `mask is NO` tells at no cost that there is nothing to do.
"""

from collections.abc import Sequence
from functools import cache
from typing import TypeVar

import polars as pl

from lakewash.expr import Expr
from lakewash.expr.text import ByteSwap

Texts = TypeVar("Texts", pl.Series, pl.Expr)
YES = pl.Series([True])
NO = pl.Series([False])
_PROBE_ROWS = 2_000
"""How many rows `mostly_distinct` looks at."""
_PROBE_DISTINCT_SHARE = 0.995
_FEWEST_JOINED = 2_000
_MOST_JOINED_BYTES = 50_000_000
_positions = pl.Series(dtype=pl.UInt32)
"""The longest result of `row_positions` so far. Shorter ones are slices of it."""


def apply(node: Expr, values: Sequence[pl.Series]) -> pl.Series:
    """Run one operation on the values of its arguments."""
    if isinstance(node.detail, ByteSwap):
        swapped = _swap_bytes(values[0], node.detail)
        if swapped is not None:
            return swapped
    args = (pl.lit(value).first() if len(value) == 1 else pl.lit(value) for value in values)
    return pl.select(node.polars(*args)).to_series()


def _swap_bytes(texts: pl.Series, swap: ByteSwap) -> pl.Series | None:
    """Swap characters in many texts by joining them, or return None if they are too few, too long or hold a NUL.

    Polars takes several times as long where most characters change, as the digits of a number do.
    """
    if len(texts) < _FEWEST_JOINED or texts.estimated_size() > _MOST_JOINED_BYTES:
        return None
    joined = pl.select(pl.lit(texts).fill_null("").str.join("\0").cast(pl.Binary)).item()
    whole = pl.lit(pl.Series([joined.translate(swap.table)]))
    swapped = pl.select(whole.cast(pl.String).str.split("\0").explode()).to_series()
    if len(swapped) != len(texts):
        return None
    return swapped.scatter(row_positions(len(texts)).filter(texts.is_null()), None) if texts.has_nulls() else swapped


@cache
def null_constant(dtype: pl.DataType) -> pl.Series:
    """The constant null of a type. It is always the same object, and must not be changed in place."""
    return pl.Series([None], dtype=dtype)


def collapse(value: pl.Series) -> pl.Series:
    """Turn a series that is all null, all true or all false into that constant. Leave any other as it is."""
    if value is NO or value is YES:
        return value
    nulls = value.null_count()
    if nulls == len(value):
        return null_constant(value.dtype) if nulls else value
    if nulls or value.dtype != pl.Boolean:
        return value
    if value.all():
        return YES
    return value if value.any() else NO


def where_true(condition: pl.Series) -> pl.Series:
    """The mask of the rows where a condition is true, and so neither false nor null."""
    if condition is NO or condition is YES:
        return condition
    return collapse(condition.eq_missing(True) if condition.has_nulls() else condition)


def where_null(value: pl.Series) -> pl.Series:
    """The mask of the rows where a value is null."""
    if value.null_count() == len(value):
        return YES
    return value.is_null() if value.has_nulls() else NO


def both(mask: pl.Series, other: pl.Series) -> pl.Series:
    """The mask of the rows that are in both masks."""
    if mask is YES or other is NO:
        return other
    if other is YES or mask is NO:
        return mask
    return collapse(mask & other)


def negate(condition: pl.Series) -> pl.Series:
    """Swap true and false. A null stays null."""
    if condition is YES:
        return NO
    if condition is NO:
        return YES
    return ~condition


def row_positions(size: int) -> pl.Series:
    """The numbers from 0 to `size` - 1. Filtering them by a mask is forty times as fast as the mask's `arg_true`."""
    global _positions
    positions = _positions  # Read once, since another thread may replace it.
    if len(positions) < size:
        positions = _positions = pl.int_range(size, dtype=pl.UInt32, eager=True)
    return positions.head(size)


def gather(value: pl.Series, positions: pl.Series) -> pl.Series:
    """Take the values at some positions. A constant stays a constant."""
    return value if len(value) == 1 else value[positions]


def copy_texts(texts: Texts) -> Texts:
    """Copy texts into memory of their own. A few that were taken from many would otherwise keep them all alive."""
    return texts + ""


def mostly_distinct(values: pl.Series) -> bool:
    """Whether a long series hardly repeats a value, judging by its first rows."""
    return len(values) > _PROBE_ROWS and values.head(_PROBE_ROWS).n_unique() > _PROBE_DISTINCT_SHARE * _PROBE_ROWS


def dictionary_encode(texts: pl.Series, max_entries: float) -> tuple[pl.Series, pl.Series] | None:
    """Return the distinct texts, and each row's position among them; None if they are well over `max_entries`.

    Rows are hashed into slots, and the last row in a slot represents it. The few rows that differ from their
    representative get entries of their own, so a text may be listed twice. That takes a third of the time of a cast to
    Categorical.
    """
    rows = row_positions(len(texts))
    if _comes_in_runs(texts):  # Only the first row of each run need be looked at.
        starts_run = texts.ne_missing(texts.shift()).scatter(0, True)
        encoded = dictionary_encode(texts.filter(starts_run), max_entries)
        return encoded and (encoded[0], encoded[1][starts_run.cum_sum() - 1])
    slot_count = 1 << len(texts).bit_length()
    slots = (texts.hash() & (slot_count - 1)).cast(pl.UInt32)
    representatives = pl.zeros(slot_count, pl.UInt32, eager=True).scatter(slots, rows)[slots]
    is_representative = representatives == rows
    if is_representative.sum() > max_entries:
        return None
    collisions = rows.filter(texts.ne_missing(texts[representatives]))
    entry_rows = pl.concat([rows.filter(is_representative), collisions], rechunk=True)
    code_by_row = pl.zeros(len(texts), pl.UInt32, eager=True).scatter(entry_rows, row_positions(len(entry_rows)))
    return copy_texts(texts[entry_rows]), code_by_row[representatives.scatter(collisions, collisions)]


def _comes_in_runs(values: pl.Series) -> bool:
    """Whether most of the first values repeat the one before, as in a sorted column."""
    first = values.head(_PROBE_ROWS)
    return len(values) > _PROBE_ROWS and first.ne_missing(first.shift()).sum() < _PROBE_ROWS / 4


def is_repeated(hashes: pl.Series) -> pl.Series:
    """The mask of the hashes that occur more than once: `is_duplicated`, in a third of the time and memory."""
    ordered = hashes.sort()
    return hashes.is_in(ordered.filter(ordered == ordered.shift()).implode())


class ConstantCache:
    """The results of operations on constants, kept for all the batches of a table.

    Most checks find nothing in most batches, so the same operations meet the same constants again and again. A
    result is kept by its operation and not its expression, so it serves every column.
    """

    def __init__(self) -> None:
        self._results: dict[tuple[object, ...], pl.Series] = {}
        self._permanent_ids = {id(YES), id(NO)}
        """The constants that live as long as this cache. Only their ids are safe to use in a key."""

    def apply(self, node: Expr, values: Sequence[pl.Series]) -> pl.Series:
        """Run one operation on the values of its arguments, or recall its result if they are all known constants."""
        for value in values:
            if len(value) != 1 or not (id(value) in self._permanent_ids or value is null_constant(value.dtype)):
                return apply(node, values)
        key = (node.template, node.type, *map(id, values))
        result = self._results.get(key)
        if result is None:
            result = self._results.setdefault(key, collapse(apply(node, values)))  # Another thread may be first.
            self._permanent_ids.add(id(result))
        return result
