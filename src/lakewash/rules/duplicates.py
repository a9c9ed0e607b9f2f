"""Repeated rows. Which one survives never depends on the order of the input."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from lakewash import expr as ex
from lakewash.expr import Expr

NEARLY_UNIQUE = Decimal("0.9")
"""The share of the rows that a column must tell apart to be taken for their key."""


@dataclass(frozen=True)
class Repeats:
    """Each is true of the rows after the first, among those that are alike in that way."""

    exact: Expr
    same_key: Expr
    """Rows that share a key but differ."""
    tied: Expr
    """Of those, the ones that the order could not tell from the first."""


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
    """`identity` is what makes two rows the same. Ties go to the smallest `originals`."""
    group = group_of(key or identity, eligible, number)
    rest = [comparable(part) for part in identity if key and part not in key]
    ties = [*map(comparable, originals), number]
    descending = len(order) if latest else 0
    # Equal rows are ranked as the key's rows are, so the copy that stays is also the one that the key can keep.
    among_equals = ex.place(group, [*order, *ties], within=rest, descending=descending).named("place_among_equals")
    exact = ex.gt(among_equals, 1).deciding().named("exact_repeat")
    if not key:
        return Repeats(exact, ex.FALSE, ex.FALSE)
    same_key = ex.gt(ex.place(group, [*order, *ties], descending=descending).named("place_in_key"), 1).deciding()
    level = ex.eq(ex.place(group, order, descending=descending, shared=True), 1) if order else ex.TRUE
    return Repeats(exact, (same_key & ~exact).named("same_key"), same_key & ~exact & level)


def outranked(
    *, key: Sequence[Expr], order: Sequence[Expr], latest: bool, rows: Expr, rivals: Expr, number: Expr
) -> Expr:
    """Of the `rows`, those whose key has a row among the `rivals` that the order puts ahead of them, or level.

    No two of the `rows` may share a key.
    """
    group = group_of(key, rows | rivals, number)
    place = ex.place(group, [*order, ex.when(rivals, 0, 1), number], descending=len(order) if latest else 0)
    return (rows & ex.gt(place.named("place_among_filtered"), 1)).named("outranked")


def too_many_repeats(repeated: Expr) -> Expr:
    """Whether the `repeated` rows are too many for a column to be taken for the rows' key."""
    count = ex.count(repeated)
    return ex.gt(count, 1) & ex.gt(count, ex.multiply(ex.count(ex.TRUE), 1 - NEARLY_UNIQUE))


def group_of(key: Sequence[Expr], eligible: Expr, number: Expr) -> list[Expr]:
    """A window's key. A row that is not `eligible` matches nothing, since its `number` then joins its key."""
    apart = ex.when(~eligible, number).named("unmatched")
    return [*map(comparable, key), *([] if ex.is_nothing(apart) else [apart])]


def comparable(value: Expr) -> Expr:
    return ex.to_text(value) if value.type.opaque else value


def sorts_wrongly(text: Expr) -> Expr:
    """As text, 9 comes after 10 and 31/12/2023 after 02/01/2024. Digits of one length, and ISO dates, sort rightly."""
    digits = ex.when(ex.matches(text, "[0-9]+"), ex.length(text))
    return ex.lt(digits, ex.maximum(digits)) | ex.contains(
        text, "^(?:[0-9]{1,2}[/. -][0-9A-Za-z]|-[0-9]|[0-9]{1,3}[.,][0-9])"
    )
