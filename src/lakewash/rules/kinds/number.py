"""Numbers held as text: the expressions that label them, and that read them exactly.

`number_forms.py` has the patterns, and `number_verdict.py` judges the labels. Most values are *easy*: short and
ungrouped, so that one search and a cast read them. Only the rest go through the slower tests.
"""

import json

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.messages import Message, either, with_advice
from lakewash.rules import number_forms as forms
from lakewash.rules.date_signs import names_code
from lakewash.rules.hints import names_identifier, names_postcode
from lakewash.rules.kind import DriftCheck, Kind, Precedence, Reading, RowCheck, Settings, shape
from lakewash.rules.local_numbers import LOCAL_AMOUNT
from lakewash.rules.number_codes import (
    DIALLED,
    GRADE,
    GRADE_DIGITS,
    LEADING_ZERO,
    LETTER_E,
    OUTLINE_NUMBER,
    ROUND_CENTS,
    SECTION,
    SHORTENED,
    TELLING_DECIMAL,
    names_dotted_code,
    names_quantity,
)
from lakewash.rules.number_forms import ANY_MARK, ANY_UNIT, APOSTROPHES, OTHER_MARK
from lakewash.rules.number_verdict import FRACTION, FROM_ONE, FROM_TEN, ONE, ZERO_FRACTION, decide
from lakewash.rules.value_flags import FLAG
from lakewash.rules.verdicts import FEW_IN

UNIT_CHARACTERS = "[A-Za-z$€£¥%]"
"""What a plan's `replace` removes, to read numbers whatever their unit."""
_ANY_NUMBER = ex.named_pattern("any number", "|".join(forms.full_pattern(mark, ANY_UNIT) for mark in ",."))
_WITH_DECIMALS = "-?[0-9]{1,3}[.,](?:[0-9]{1,2}|[0-9]{4,})"
"""A number that is no postcode, not even one that a spreadsheet has made into 28.001 or 8001.0."""
_MINUS = "[(−–-]"
"""An opening bracket, or a minus in any of its spellings."""
_SIGN = "[()+−–-]"
_STARTS_WITH_ZERO = "^[^0-9]*0"
_TELLING_ENDING = rf"[eE][+-]?[0-9]+\z|{ZERO_FRACTION}\z"
"""An exponent, or a fraction of zeros. A shape keeps their digits."""
_TINY_EXPONENT = "[eE]-[3-9][0-9]{2}"
"""A number that a double may round to zero."""
_NEEDS_WIDE_TYPE = "[0-9][eE][+-]|.{39}"
"""A number with an exponent or over 38 digits, which explains a double or many decimal places with no mark."""
_MARK_NAMES = {",": "comma", ".": "point", APOSTROPHES: "apostrophe"}
"""For the names of the patterns in a notebook."""

_EASY_DIGITS = 12
_EASY_PLACES = 2
"""With three places, a number could also be read as thousands."""
_DOUBLE_DIGITS = 15
"""A double holds any number of this many digits."""
_LONGEST_NUMBER = 60
"""A longer text is not given a shape."""


def _number_pattern(mark: str, unit: str | None) -> str:
    name = f"{_MARK_NAMES[mark]} number with unit" if unit else f"{_MARK_NAMES[mark]} number"
    return ex.named_pattern(name, forms.full_pattern(mark, unit))


def _twofold_pattern(marks: str) -> str:
    return ex.named_pattern(f"three digits after {_MARK_NAMES.get(marks, 'a mark')}", forms.twofold_pattern(marks))


def _easy_pattern(dtype: ex.Type, mark: str | None) -> str:
    """The pattern of a number so short and plain that it fits the type, and can be read in only one way."""
    whole = min(dtype.precision - dtype.scale, _EASY_DIGITS) if dtype.exact else _EASY_DIGITS
    places = min(dtype.scale, _EASY_PLACES) if dtype.exact else _EASY_PLACES
    point = mark if mark in OTHER_MARK else "."
    digits = f"0|[1-9][0-9]{{0,{whole - 1}}}" if whole else "0"
    fraction = f"(?:[{point}][0-9]{{1,{places}}})?" if places else ""
    return ex.named_pattern(f"easy {dtype}", f"-?(?:{digits}){fraction}")


def _is_easy(text: Expr, dtype: ex.Type, mark: str | None) -> Expr:
    return ex.matches(text, _easy_pattern(dtype, mark))


def usual(settings: Settings) -> str | None:
    """Give the pattern of an easy number. Where the plan has a unit, few values are easy."""
    return None if settings.unit else _easy_pattern(ex.named_type(str(settings.type)), settings.decimal)


def _without_easy(text: Expr, dtype: ex.Type, mark: str | None) -> Expr:
    return ex.when(~_is_easy(text, dtype, mark), text).named("rest")


def _with_point(text: Expr, mark: str | None) -> Expr:
    """An ungrouped number, with a point for its decimal mark."""
    return ex.replace(text, ",", ".") if mark == "," else text


def _in_any_row(condition: Expr) -> Expr:
    return ex.gt(ex.count(condition), 0)


def is_number(text: Expr) -> Expr:
    """Whether a text is a number with either decimal mark, and any unit."""
    return ex.matches(text, _ANY_NUMBER)


def canonical(text: Expr, mark: str | None, unit: str | None) -> Expr:
    """Rewrite a number as `-1234.56`, which a cast can read. Any other text becomes null.

    Args:
        text: The tidied text.
        mark: The decimal mark. With None or `either`, only a value that cannot be read in two ways is read.
        unit: A pattern for the unit that a value may have.
    """
    if mark not in OTHER_MARK:
        return canonical(_by_own_mark(text, unit), ".", unit)
    sign_or_unit = ex.named_pattern("sign or unit", f"{unit}|{_SIGN}" if unit else _SIGN)
    minus_in_front = ex.concat(ex.when(ex.contains(text, _MINUS), "-", ""), ex.substitute(text, sign_or_unit, ""))
    # Beside decimal commas, the apostrophe of 12'500 may be either a Spanish decimal mark or Swiss grouping.
    is_doubtful = ex.matches(text, _twofold_pattern(APOSTROPHES)) if mark == "," else ex.FALSE
    is_bare = ex.matches(text, ex.named_pattern(f"bare {_MARK_NAMES[mark]} number", forms.plain_pattern(mark)))
    grouped = ex.case(
        [
            (is_doubtful, ex.null(ex.TEXT)),
            (is_bare, text),
            (ex.matches(text, _number_pattern(mark, unit)), minus_in_front),
        ]
    )
    ungrouped = ex.translate(grouped, {**dict.fromkeys(f"{OTHER_MARK[mark]} {APOSTROPHES}", ""), mark: "."})
    has_only_digits_and_mark = ex.matches(text, f"-?[0-9]+(?:[{mark}][0-9]+)?")
    return ex.when(has_only_digits_and_mark, _with_point(text, mark), ungrouped).named("plain")


def _by_own_mark(text: Expr, unit: str | None) -> Expr:
    """Give a decimal point to a number that shows a decimal comma. One that could have either becomes null."""
    branches = [
        (ex.matches(text, "-?[0-9]+"), text),
        (ex.matches(text, _twofold_pattern(ANY_MARK)), ex.null(ex.TEXT)),
        (ex.matches(text, _number_pattern(",", unit)), ex.translate(text, OTHER_MARK)),
    ]
    return ex.case(branches, text).named("pointed")


def unit_pattern(unit: str | None) -> str | None:
    """Give the pattern for the spellings of a plan's `unit`."""
    return forms.UNITS.get(unit, ex.escape(unit)) if unit else None


def read(text: Expr, settings: Settings) -> Reading:
    """Read a number with the plan's decimal mark and unit. One that does not fit the type exactly becomes null."""
    dtype = ex.named_type(str(settings.type))
    mark = settings.decimal
    unit = unit_pattern(settings.unit)
    if settings.unit and settings.unit.endswith("."):  # The point of `Bs.` would be taken for a decimal mark.
        text = ex.replace(text, settings.unit, settings.unit[:-1])
        unit = unit_pattern(settings.unit[:-1])
    is_easy = _is_easy(text, dtype, mark).named("easy")
    rest = _without_easy(text, dtype, mark)
    plain = canonical(rest, mark, unit)
    value = ex.when(is_easy, ex.unchecked(_with_point(text, mark), dtype), ex.convert(plain, dtype))
    # `value` is tested first, here and below, so that a later pass need not make `plain` again for every row.
    unread = ex.when(ex.is_null(value) & ex.is_null(plain), rest).named("unread")

    checks = [shortened(rest)]
    drift_checks = []
    if mark in OTHER_MARK:
        drift_checks += _mark_changed(text, unread, mark, dtype)
        if settings.assumed:
            checks.append(_mark_assumed(text, value, mark))
    drift_checks += [
        DriftCheck(ex.is_null(value) & ex.present(plain), Message("numbers_do_not_fit", type=str(dtype))),
        DriftCheck(ex.matches(rest, LEADING_ZERO), Message("leading_zeros")),
        DriftCheck(ex.present(unread) & is_number(unread), Message("unknown_mark_or_unit")),
    ]
    if settings.unit == "%":
        drift_checks += _percent_scale_changed(text, value)
    return Reading(value, rewrites=rounding(plain, value), checks=checks, drift_checks=drift_checks)


def _mark_assumed(text: Expr, value: Expr, mark: str) -> RowCheck:
    """The finding that the decimal mark is assumed. It is left out for a load in which enough values prove it."""
    is_twofold = ex.matches(text, _twofold_pattern(".,"))
    proofs = ex.count(ex.present(value) & ex.contains(text, "[.,]") & ~is_twofold)
    unproven = ex.le(ex.multiply(proofs, FEW_IN), ex.count(is_twofold))
    message = Message("assumed_decimal", mark=mark)
    return RowCheck("assumed_decimal", is_twofold, message, "warning", shown=unproven, topic="assumed")


def _mark_changed(text: Expr, unread: Expr, mark: str, dtype: ex.Type) -> list[DriftCheck]:
    """The two signs of another decimal mark: unreadable values, and values a thousand times too large or too small."""
    other = OTHER_MARK[mark]
    cause = Message("decimal_mark_changed", found=other, planned=mark)
    has_other_mark = (
        ex.present(unread)
        & ex.matches(unread, _number_pattern(other, ANY_UNIT))
        & ~ex.matches(unread, _number_pattern(mark, ANY_UNIT))
    ).named("other_mark")
    with_planned_mark = ex.count(ex.is_null(unread) & ex.contains(text, f"[{mark}]"))
    outnumbers = ex.gt(ex.count(has_other_mark), with_planned_mark)
    unreadable = DriftCheck(has_other_mark, cause, certain=outnumbers, is_rare=True)

    rest = _without_easy(text, dtype, mark)
    if dtype.exact and dtype.scale < 3:  # The plan's data never had three places, so 1,234 now means thousands.
        return [unreadable, DriftCheck(ex.matches(rest, _twofold_pattern(mark)), cause)]
    # The plan's data had three places. If its mark has vanished, what look like thousands are probably those places.
    mark_vanished = ex.eq(with_planned_mark, 0) & ~_in_any_row(ex.contains(rest, _NEEDS_WIDE_TYPE))
    return [unreadable, DriftCheck(ex.matches(rest, _twofold_pattern(other)), cause, likely=mark_vanished)]


def _percent_scale_changed(text: Expr, value: Expr) -> list[DriftCheck]:
    """Bare numbers that may be shares of one, where the plan reads percentages."""
    has_sign = ex.contains(text, "%")
    bare = ex.when(~has_sign & ex.ne(value, 0), text).named("bare")
    may_be_shares = _in_any_row(ex.matches(bare, FRACTION)) | ~_in_any_row(ex.matches(bare, FROM_TEN))
    two_scales = may_be_shares & _in_any_row(has_sign & ex.matches(text, FROM_ONE))
    bare_under_ten = ex.present(bare) & ~ex.matches(bare, FROM_TEN)
    return [
        DriftCheck(ex.present(value), Message("no_percent_sign"), likely=~_in_any_row(has_sign)),
        DriftCheck(bare_under_ten, Message("bare_among_percentages"), likely=two_scales),
    ]


def code_drift_checks(name: str, text: Expr, value: Expr, settings: Settings) -> list[DriftCheck]:
    """Make the drift checks for values that would have kept the column as text in a first run, as possible codes.

    They are the tests of `number_codes.py`, as expressions.
    """
    if names_quantity(name):
        return []
    cause = Message("written_as_codes")
    rest = _without_easy(text, value.type, settings.decimal)
    if value.type == ex.INTEGER and not settings.unit:
        code_forms = [LETTER_E, SHORTENED]
        if names_dotted_code(name):
            code_forms.append("[0-9]+[.]0+")  # Version 2.0, which an integer would make 2.
        grade_limit = 10**GRADE_DIGITS
        all_small = ex.lt(ex.maximum(value), grade_limit) & ex.gt(ex.minimum(value), -grade_limit)
        return [
            DriftCheck(ex.matches(rest, ex.named_pattern("code", "|".join(code_forms))), cause),
            DriftCheck(ex.matches(rest, ex.named_pattern("grade", GRADE)), cause, likely=all_small),
            DriftCheck(
                ex.matches(rest, ex.named_pattern("dialled", DIALLED)), cause, likely=ex.ge(ex.minimum(value), 0)
            ),
        ]
    drift_checks = [DriftCheck(ex.matches(rest, ex.named_pattern("letter e", LETTER_E)), cause)]
    if settings.decimal == "." and not settings.unit:
        width = ex.when(ex.present(value), ex.length(ex.piece(text, ".", 0, 2))).named("width")
        would_merge = _in_any_row(ex.contains(text, r"[.]00\z")) & ex.eq(ex.minimum(width), ex.maximum(width))
        drift_checks.append(DriftCheck(ex.contains(text, r"[.]0\z"), cause, likely=would_merge))
        drift_checks.append(_outline_numbers(text, value, cause))
    return drift_checks


def codes_among_integers(name: str, unread: Expr) -> DriftCheck:
    """Make the check for codes such as `B-88`, which show that a column of whole numbers holds labels."""
    pattern = "[A-Za-z]{1,4}[/_-]?[0-9]+[A-Za-z]?"
    if names_identifier(name) or names_code(name):
        pattern = "[0-9A-Za-z/_-]*(?:[A-Za-z][/_-]?[0-9]|[0-9][/_-]?[A-Za-z])[0-9A-Za-z/_-]*"
    rows = ex.matches(unread, ex.named_pattern("lettered code", pattern))
    return DriftCheck(rows, Message("codes_among_integers"), unreadable=True, by_default=True)


def _outline_numbers(text: Expr, value: Expr, cause: Message) -> DriftCheck:
    """Values such as 1.10 beside 1.1, in a column that `number_codes.may_be_outline`.

    Finding every such pair would take a pass of its own, so only the lowest and the highest sections are compared.
    """
    fits_outline = ex.matches(text, ex.named_pattern("outline number", OUTLINE_NUMBER))
    telling = ex.when(ex.matches(text, ex.named_pattern("telling decimal", TELLING_DECIMAL)), text).named("telling")

    def ends_in(fraction: str) -> Expr:
        return ex.matches(telling, SECTION + fraction)

    firsts = ex.when(ends_in("1"), value)
    tenths = ex.when(ends_in("10"), value)
    would_merge = ex.eq(ex.minimum(firsts), ex.minimum(tenths)) | ex.eq(ex.maximum(firsts), ex.maximum(tenths))
    like_prices = _in_any_row(ends_in(ROUND_CENTS)) & ~_in_any_row(ends_in("11"))
    is_outline = ~_in_any_row(ex.present(value) & ~fits_outline) & ~like_prices
    return DriftCheck(ends_in("10"), cause, likely=ex.holds(would_merge) & is_outline)


def shortened(text: Expr) -> RowCheck:
    """Make the finding for long numbers that a spreadsheet has cut short, such as 4,54881E+15."""
    rows = ex.contains(text, r"E\+") & ex.matches(
        text, ex.named_pattern("shortened", SHORTENED)
    )  # The quick test is first.
    return RowCheck("shortened_number", rows, Message("shortened_numbers"), "warning")


def rounding(plain: Expr, value: Expr) -> list[RowCheck]:
    """Make the rewrite for numbers that lose digits as a double. `plain` is the number's `canonical` text."""
    if value.type != ex.DOUBLE:
        return []
    at_risk = ex.gt(ex.length(plain), _DOUBLE_DIGITS) | ex.contains(plain, _TINY_EXPONENT)
    changed = ex.ne(_significant_digits(plain), _significant_digits(ex.to_text(value)))
    return [RowCheck("rounded", at_risk & changed, Message("rounded"))]


def _significant_digits(number: Expr) -> Expr:
    return ex.substitute(ex.substitute(number, "[eE].*|[^0-9]", ""), r"^0+|0+\z", "")


def likely(column_name: str) -> str:
    """Give the pattern for a number. Under a postcode's name, only one with decimals fits it."""
    if names_postcode(column_name):
        return _WITH_DECIMALS
    return f"{_ANY_NUMBER}|-?[0-9][0-9.,]*(?:{FLAG})|{LOCAL_AMOUNT}"


def evidence(text: Expr) -> Expr:
    """Give a value's shape, which keeps the digits that `number_forms.py` lists."""
    ending = ex.coalesce(ex.extract(text, _TELLING_ENDING, 0), "")
    with_ending = ex.concat(shape(ex.substitute(text, _TELLING_ENDING, "")), ending)
    with_zero = ex.substitute(with_ending, "^([^0-9]*)9", "$10")  # The first group, and then a 0.
    detailed = ex.when(ex.contains(text, _STARTS_WITH_ZERO), with_zero, with_ending)
    detailed = ex.when(ex.matches(text, f"{ONE}|0+|{TELLING_DECIMAL}"), text, detailed)
    # One search rules out most values, which then need none of the above.
    needs_detail = ex.contains(text, rf"{_STARTS_WITH_ZERO}|{_TELLING_ENDING}|^(?:1|{TELLING_DECIMAL})\z")
    return ex.case([(ex.gt(ex.length(text), _LONGEST_NUMBER), "long text"), (needs_detail, detailed)], shape(text))


def question(text: Expr, ambiguous: str, readings: list[dict[str, str]]) -> RowCheck | None:
    """Make the finding for numbers that stay text, or return None if the question is another kind's.

    Args:
        text: The column's text.
        ambiguous: What the plan says is in doubt.
        readings: The plan's `could_be`, as the settings of each way to read the column.
    """
    if ambiguous == "decimal" and not readings:
        readings = [{"type": "decimal(18,2)", "decimal": ","}, {"type": "decimal(18,3)", "decimal": "."}]
    readings = readings or [{"type": "decimal(18,2)"}]

    def plan_lines(*more_settings: str) -> str:
        return either(*(_plan_line(reading, *more_settings) for reading in readings))

    if ambiguous == "decimal":
        rows = ex.matches(text, _twofold_pattern(ANY_MARK))
        message = with_advice(Message("ambiguous_decimal"), Message("choose_decimal_mark", lines=plan_lines()))
    elif ambiguous == "unit" and any("unit" in reading for reading in readings):
        rows = ex.contains(text, ANY_UNIT)
        message = Message("unit_on_some", lines=plan_lines())
    elif ambiguous == "unit":
        rows = ex.contains(text, ANY_UNIT)
        lines = plan_lines(f'replace: [{{regex: "{UNIT_CHARACTERS}"}}]', "keep_original: true")
        message = with_advice(Message("mixed_units"), Message("read_numbers_and_keep_text", lines=lines))
    elif ambiguous == "number":
        rows = ~is_number(text)
        message = with_advice(Message("not_numbers"), Message("clear_them", lines=plan_lines("on_invalid: clear")))
    elif ambiguous == "code":
        rows = is_number(text)
        message = Message("may_be_codes", lines=plan_lines("measure: true"))
    else:
        return None
    return RowCheck(f"ambiguous_{ambiguous}", rows, message, answers_to=ambiguous)


def _plan_line(settings: dict[str, str], *more_settings: str) -> str:
    """A column's entry as one line of YAML, for the user to paste."""
    pairs = [
        f"{key}: {value if value.isalpha() else json.dumps(value, ensure_ascii=False)}"
        for key, value in settings.items()
    ]
    return "{" + ", ".join([*pairs, *more_settings]) + "}"


KIND = Kind(
    types=("integer", "decimal", "double"),
    precedence=Precedence.NUMBER,
    likely=likely,
    evidence=evidence,
    decide=decide,
    read=read,
    usual=usual,
)
