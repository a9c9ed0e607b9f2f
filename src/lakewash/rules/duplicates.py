"""Repeated rows. Which one survives never depends on the order of the input."""

from collections.abc import Sequence
from dataclasses import dataclass

from lakewash import expr as ex
from lakewash.expr import Expr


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
    exact = ex.gt(ex.place(group, ties, within=rest).named("place_among_equals"), 1).deciding()
    exact = exact.named("exact_repeat")
    if not key:
        return Repeats(exact, ex.FALSE, ex.FALSE)
    descending = len(order) * latest
    same_key = ex.gt(ex.place(group, [*order, *ties], descending=descending).named("place_in_key"), 1).deciding()
    level = ex.eq(ex.place(group, order, descending=descending, shared=True), 1) if order else ex.TRUE
    return Repeats(exact, (same_key & ~exact).named("same_key"), same_key & ~exact & level)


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
