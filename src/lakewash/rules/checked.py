"""Kinds that stay text and are checked: valid values are normalised, and invalid ones stay as typed."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import reduce

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.expr.node import Choice
from lakewash.rules.hints import hints
from lakewash.rules.kind import Kind, Reading
from lakewash.rules.verdicts import Context, Verdict

VALID, INVALID_FORMAT = "valid", "invalid_format"


def compact(text: Expr) -> Expr:
    """In upper case, without spaces, dashes, dots or slashes."""
    return ex.when(ex.matches(text, "[0-9A-Z]+"), text, ex.upper(ex.substitute(text, "[ ./–-]", "")))


def weighted_sum(digits: Expr, weights: Sequence[int], value: Callable[[Expr], Expr] = ex.whole) -> Expr:
    terms = ((value(ex.substring(digits, position, 1)), weight) for position, weight in enumerate(weights) if weight)
    return reduce(ex.add, (term if weight == 1 else ex.multiply(term, weight) for term, weight in terms))


def eleven_digit(digits: Expr, weights: Sequence[int], value: Callable[[Expr], Expr] = ex.whole) -> Expr:
    """Whether the digit after the weighted ones brings their sum to a multiple of 11; ten is written 0."""
    expected = ex.modulo(ex.modulo(ex.subtract(0, weighted_sum(digits, weights, value)), 11), 10)
    return ex.eq(ex.whole(ex.substring(digits, len(weights), 1)), expected)


def checksum(shaped: Expr, right: Expr) -> Expr:
    return ex.case([(ex.is_null(shaped), INVALID_FORMAT), (right, VALID)], "bad_checksum")


def reading(text: Expr, normal: Expr, reason: Expr) -> Reading:
    """Every reason for a valid value is a literal that starts with `valid`."""
    reason = ex.when(ex.present(text), reason, "empty")
    valid = ex.holds(_says_valid(reason)).named("valid")
    return Reading(ex.when(valid, normal, text), valid, reason)


def _says_valid(reason: Expr) -> Expr:
    """From the conditions that choose the reason, so that no text need be made unless the plan asks for it."""
    if reason.detail is not Choice.CASE:
        return ex.lit(isinstance(reason.detail, str) and reason.detail.startswith(VALID))
    *arms, valid = reason.args
    valid = _says_valid(valid)
    for condition, then in reversed([*zip(arms[::2], map(_says_valid, arms[1::2]), strict=True)]):
        if valid is ex.FALSE or then is ex.TRUE:
            valid = (condition & then) | valid
        elif then is not valid:
            valid = ex.when(condition, then, valid)
    return valid


def checked_kind(
    name: str,
    vocabulary: str,
    check: Callable[[Expr], Expr],
    normalise: Callable[[Expr], Expr] = compact,
    *,
    looks: str,
    flag: str = "valid",
    digits_only: bool = False,
    usual: str | None = None,
) -> Kind:
    """`check` gives the reason for a normalised value, and `looks` is a loose pattern for one as typed.

    A number passes a check digit by chance, so a kind of `digits_only` needs more evidence.
    """

    def read(text: Expr, settings: object = None) -> Reading:
        normal = normalise(text).named("normal")
        return reading(text, normal, check(normal).named("check"))

    def evidence(text: Expr) -> Expr:
        return ex.when(ex.present(text), check(normalise(text).named("normal")).named("check"))

    def decide(reasons: Counter[str], context: Context) -> Verdict | None:
        total = reasons.total()
        valid = sum(n for reason, n in reasons.items() if reason.startswith(VALID))
        hinted = hints(context.name, vocabulary)
        if digits_only:
            enough = valid >= total / 2 if hinted else valid >= max(0.8 * total, 8)
        else:
            enough = total - reasons[INVALID_FORMAT] >= total / 5 if hinted else valid >= total / 2
        if not enough:
            return None
        return Verdict(name, {"type": name}, f"{total - valid:,} invalid" if valid < total else "", total - valid)

    return Kind((name,), 2 if digits_only else 1, lambda _: looks, evidence, decide, read, flag, True, usual=usual)
