"""Repeated rows. Which one survives never depends on the order of the input.

Several functions take `number`, an expression that differs in every row. It breaks the last ties, which are only
between rows that are the same in every column.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from lakewash import expr as ex
from lakewash.expr import Expr

NEARLY_UNIQUE = Decimal("0.9")
"""The share of the rows that a column must tell apart to be taken for their key."""
_UNSORTABLE_START = "^(?:[0-9]{1,2}[/. -][0-9A-Za-z]|-[0-9]|[0-9]{1,3}[.,][0-9])"
"""The start of a date with its day or month first, of a negative number, or of a number with a separator."""


@dataclass(frozen=True)
class Repeats:
    """Conditions that mark repeated rows. The first row of each group is never marked."""

    exact: Expr
    """The row equals an earlier one."""
    same_key: Expr
    """The row has an earlier row's key, but differs from it."""
    tied: Expr
    """It is `same_key`, and the order cannot tell it from the first row of that key."""


def repeats(
    *,
    key: Sequence[Expr],
    identity: Sequence[Expr],
    originals: Sequence[Expr],
    order: Sequence[Expr] = (),
    latest: bool = False,
    eligible: Expr,
    number: Expr,
) -> Repeats:
    """Mark the rows that repeat another row, or its key.

    Args:
        key: The key's values. With none, only exact repeats are marked.
        identity: The values that must all be equal for two rows to be the same.
        originals: The source's values. Where the order ties, the row with the smallest comes first.
        order: The values that rank the rows of a key.
        latest: Whether the greatest in that order comes first.
        eligible: The rows to compare. Any other row repeats nothing.
        number: A value that differs in every row.
    """
    group = group_of(key or identity, eligible, number)
    beyond_key = [comparable(value) for value in identity if key and value not in key]
    ranking = [*order, *map(comparable, originals), number]
    descending = len(order) if latest else 0
    # Equal rows are ranked as the key's rows are, so the copy that stays is also the one that the key can keep.
    place_among_equals = ex.place(group, ranking, within=beyond_key, descending=descending).named("place_among_equals")
    exact = ex.gt(place_among_equals, 1).deciding().named("exact_repeat")
    if not key:
        return Repeats(exact=exact, same_key=ex.FALSE, tied=ex.FALSE)
    place_in_key = ex.place(group, ranking, descending=descending).named("place_in_key")
    same_key = (ex.gt(place_in_key, 1).deciding() & ~exact).named("same_key")
    level_with_first = ex.eq(ex.place(group, order, descending=descending, shared=True), 1) if order else ex.TRUE
    return Repeats(exact=exact, same_key=same_key, tied=same_key & level_with_first)


def outranked(
    *, key: Sequence[Expr], order: Sequence[Expr], latest: bool, rows: Expr, rivals: Expr, number: Expr
) -> Expr:
    """Mark those of the `rows` whose key has a row among the `rivals` that the order puts ahead of them, or level.

    No two of the `rows` may share a key. The other arguments are as in `repeats`.
    """
    group = group_of(key, rows | rivals, number)
    rivals_first = ex.when(rivals, 0, 1)
    place = ex.place(group, [*order, rivals_first, number], descending=len(order) if latest else 0)
    return (rows & ex.gt(place.named("place_among_filtered"), 1)).named("outranked")


def too_many_repeats(repeated: Expr) -> Expr:
    """Whether the `repeated` rows are too many for a column to be taken for the rows' key. One never is."""
    count = ex.count(repeated)
    return ex.gt(count, 1) & ex.gt(count, ex.multiply(ex.count(ex.TRUE), 1 - NEARLY_UNIQUE))


def group_of(key: Sequence[Expr], eligible: Expr, number: Expr) -> list[Expr]:
    """Give the values to partition a window by. A row that is not `eligible` adds its `number`, and so stands alone."""
    values = [comparable(value) for value in key]
    own_group = ex.when(~eligible, number).named("unmatched")
    return values if ex.is_null_literal(own_group) else [*values, own_group]


def comparable(value: Expr) -> Expr:
    """Give a value in a form that can be grouped and sorted. A list, a struct or the like becomes text."""
    return ex.to_text(value) if value.type.opaque else value


def sorts_wrongly(text: Expr) -> Expr:
    """Mark the numbers and dates that would be out of order as text, where 9 follows 10 and 31/12 follows 02/01.

    Digits of one length, and ISO dates, sort rightly.
    """
    digit_count = ex.when(ex.matches(text, "[0-9]+"), ex.length(text))
    return ex.lt(digit_count, ex.maximum(digit_count)) | ex.contains(text, _UNSORTABLE_START)
