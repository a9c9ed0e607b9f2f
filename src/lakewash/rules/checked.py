"""What the checked kinds share: IDs, account numbers, emails and phones.

A checked kind stays text. A valid value is written in its normal form, and an invalid one stays as it was typed.
Each value has a *reason*, such as `valid`, `invalid_format` or `bad_checksum`. A valid value's reason must be a literal
that starts with `valid`. `kinds/cpf.py` is a short example.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import reduce

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.expr.node import Choice
from lakewash.rules.hints import hints
from lakewash.rules.kind import Kind, Precedence, Reading
from lakewash.rules.verdicts import Context, Verdict

VALID = "valid"
INVALID_FORMAT = "invalid_format"
BAD_CHECKSUM = "bad_checksum"

_NAMED_WELL_FORMED_SHARE = 0.2
"""Under a name that hints at the kind, this share of the values must have its form."""
_VALID_SHARE = 0.5
"""Under any other name, this share must be valid. So must that of a kind of digits only, under a name that hints."""
_UNNAMED_DIGITS_VALID_SHARE = 0.8
_UNNAMED_DIGITS_FEWEST_VALID = 8
"""One number in ten passes a check digit by chance, so digits with no hint in their name need the most evidence."""


def compact(text: Expr) -> Expr:
    """Put a code in upper case, without spaces, dashes, dots or slashes. Most already are, and take one search."""
    return ex.when(ex.matches(text, "[0-9A-Z]+"), text, ex.upper(ex.substitute(text, "[ ./–-]", "")))


def weighted_sum(digits: Expr, weights: Sequence[int], value_of: Callable[[Expr], Expr] = ex.whole) -> Expr:
    """Add up the first characters of a code, each times its weight. `value_of` gives a character's number."""
    terms = []
    for position, weight in enumerate(weights):
        if weight:
            value = value_of(ex.substring(digits, position, 1))
            terms.append(value if weight == 1 else ex.multiply(value, weight))
    return reduce(ex.add, terms)


def passes_modulo_11(digits: Expr, weights: Sequence[int], value_of: Callable[[Expr], Expr] = ex.whole) -> Expr:
    """Whether the digit after the weighted ones brings their sum to a multiple of 11. Ten is written as 0."""
    expected = ex.modulo(ex.modulo(ex.subtract(0, weighted_sum(digits, weights, value_of)), 11), 10)
    return ex.eq(ex.whole(ex.substring(digits, len(weights), 1)), expected)


def checksum_reason(well_formed: Expr, passes: Expr) -> Expr:
    """Give the reason for a code with a checksum.

    Args:
        well_formed: The code, or null if it does not have the right form.
        passes: Whether its checksum is right.
    """
    return ex.case([(ex.is_null(well_formed), INVALID_FORMAT), (passes, VALID)], BAD_CHECKSUM)


def checked_reading(text: Expr, normal_form: Expr, reason: Expr) -> Reading:
    """Make the reading that gives the normal form where the reason says valid, and the text as typed elsewhere."""
    reason = ex.when(ex.present(text), reason, "empty")
    valid = ex.holds(_is_valid(reason)).named("valid")
    return Reading(ex.when(valid, normal_form, text), valid, reason)


def _is_valid(reason: Expr) -> Expr:
    """Whether a reason is a valid one.

    It is built from the conditions that choose the reason, so that no text is made for each row unless the plan asks
    for the reasons.
    """
    if reason.detail is not Choice.CASE:
        return ex.lit(isinstance(reason.detail, str) and reason.detail.startswith(VALID))
    *branches, otherwise = reason.args  # A case holds each condition and then its result, and last the default.
    valid = _is_valid(otherwise)
    for condition, result in reversed(list(zip(branches[::2], branches[1::2], strict=True))):
        result_is_valid = _is_valid(result)
        if valid is ex.FALSE or result_is_valid is ex.TRUE:
            valid = (condition & result_is_valid) | valid
        elif result_is_valid is not valid:
            valid = ex.when(condition, result_is_valid, valid)
    return valid


def checked_kind(
    *,
    name: str,
    vocabulary: str,
    looks_like: str,
    check: Callable[[Expr], Expr],
    normalise: Callable[[Expr], Expr] = compact,
    digits_only: bool = False,
    flag: str = "valid",
    usual: str | None = None,
) -> Kind:
    """Make a checked kind. Its values count as personal.

    Args:
        name: The kind's `type` in a plan.
        vocabulary: Words, separated by spaces, that hint at the kind in a column's name.
        looks_like: A loose pattern for a value as people type it, valid or not.
        check: Gives the reason for a normalised value.
        normalise: Gives a value's normal form.
        digits_only: Whether a value is nothing but digits, so that ordinary numbers can pass the check by chance.
        flag: See `Kind.flag`.
        usual: The pattern of a value that is already in its normal form. See `Kind.usual`.
    """

    def read(text: Expr, settings: object) -> Reading:
        normal_form = normalise(text).named("normal")
        return checked_reading(text, normal_form, check(normal_form).named("check"))

    def evidence(text: Expr) -> Expr:
        return ex.when(ex.present(text), check(normalise(text).named("normal")).named("check"))

    def decide(reasons: Counter[str], context: Context) -> Verdict | None:
        if not _is_convincing(reasons, named=hints(context.name, vocabulary), digits_only=digits_only):
            return None
        invalid = reasons.total() - _count_valid(reasons)
        return Verdict(name, {"type": name}, f"{invalid:,} invalid" if invalid else "", invalid)

    return Kind(
        types=(name,),
        precedence=Precedence.CHECKED_DIGITS if digits_only else Precedence.CHECKED,
        likely=lambda column_name: looks_like,
        evidence=evidence,
        decide=decide,
        read=read,
        flag=flag,
        personal=True,
        usual=lambda settings: usual,
    )


def _count_valid(reasons: Counter[str]) -> int:
    return sum(count for reason, count in reasons.items() if reason.startswith(VALID))


def _is_convincing(reasons: Counter[str], *, named: bool, digits_only: bool) -> bool:
    """Whether enough of a column's values pass for it to be given the kind."""
    total = reasons.total()
    if named and not digits_only:
        return total - reasons[INVALID_FORMAT] >= _NAMED_WELL_FORMED_SHARE * total
    if digits_only and not named:
        return _count_valid(reasons) >= max(_UNNAMED_DIGITS_VALID_SHARE * total, _UNNAMED_DIGITS_FEWEST_VALID)
    return _count_valid(reasons) >= _VALID_SHARE * total
