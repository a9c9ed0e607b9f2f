"""Numbers held as text, read exactly."""

import json

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.messages import Message, either, with_advice
from lakewash.rules import number_forms as forms
from lakewash.rules.hints import names_postcode
from lakewash.rules.kind import DriftCheck, Kind, Reading, RowCheck, Settings, shape
from lakewash.rules.leftovers import FEW_IN
from lakewash.rules.number_codes import (
    DIALLED,
    GRADE,
    LEADING_ZERO,
    LETTER_E,
    SHORTENED,
    names_dotted_code,
    names_quantity,
)
from lakewash.rules.number_forms import ANY_MARK, ANY_UNIT, APOSTROPHES, OTHER_MARK
from lakewash.rules.number_verdict import FRACTION, FROM_ONE, FROM_TEN, ONE, ZERO_FRACTION, decide

UNIT_CHARACTERS = "[A-Za-z$€£¥%]"
_ANY_NUMBER = ex.called("any number", "|".join(forms.full_pattern(mark, ANY_UNIT) for mark in ",."))
_MARKS = {",": "comma", ".": "point", APOSTROPHES: "apostrophe"}


def _written(mark: str, unit: str | None) -> str:
    return ex.called(f"{_MARKS[mark]} number{' with unit' if unit else ''}", forms.full_pattern(mark, unit))


def _twofold(marks: str) -> str:
    return ex.called(f"three digits after {_MARKS.get(marks, 'a mark')}", forms.twofold_pattern(marks))


def canonical(text: Expr, mark: str | None, unit: str | None) -> Expr:
    """As `-1234.56`, or null. `unit` is a pattern. With no single mark, only a value that shows its own is read."""
    if mark not in OTHER_MARK:
        pointed = ex.translate(text, OTHER_MARK)
        ways = [(ex.matches(text, "-?[0-9]+"), text), (ex.matches(text, _twofold(ANY_MARK)), ex.null(ex.TEXT))]
        comma = ex.matches(text, _written(",", unit))
        return canonical(ex.case([*ways, (comma, pointed)], text).named("pointed"), ".", unit)
    sign = ex.when(ex.contains(text, "[(−–-]"), "-", "")
    dressed = ex.concat(
        sign, ex.substitute(text, ex.called("sign or unit", (f"{unit}|" if unit else "") + "[()+−–-]"), "")
    )
    simple = ex.matches(text, ex.called(f"bare {_MARKS[mark]} number", forms.plain_pattern(mark)))
    doubtful = ex.matches(text, _twofold(APOSTROPHES)) if mark == "," else ex.FALSE
    grouped = ex.case([(doubtful, ex.null(ex.TEXT)), (simple, text), (ex.matches(text, _written(mark, unit)), dressed)])
    return ex.when(
        ex.matches(text, f"-?[0-9]+(?:[{mark}][0-9]+)?"),
        ex.replace(text, ",", ".") if mark == "," else text,
        ex.translate(grouped, {**dict.fromkeys(f"{OTHER_MARK[mark]} {APOSTROPHES}", ""), mark: "."}),
    ).named("plain")


def _easy(to: ex.Type, mark: str | None) -> str:
    """Short, ungrouped and with at most two decimals: such a number fits the type, and can be read in only one way."""
    whole, places = (min(to.precision - to.scale, 12), min(to.scale, 2)) if to.exact else (12, 2)
    digits = f"0|[1-9][0-9]{{0,{whole - 1}}}" if whole else "0"
    fraction = f"(?:[{mark if mark in OTHER_MARK else '.'}][0-9]{{1,{places}}})?" if places else ""
    return ex.called(f"easy {to}", f"-?(?:{digits}){fraction}")


def _rest(text: Expr, to: ex.Type, mark: str | None) -> Expr:
    """The values that are not easy. Only they need the slower tests."""
    return ex.when(~ex.matches(text, _easy(to, mark)), text).named("rest")


def is_number(text: Expr) -> Expr:
    return ex.matches(text, _ANY_NUMBER)


def read(text: Expr, settings: Settings) -> Reading:
    to, mark = ex.named_type(str(settings.type)), settings.decimal
    unit = settings.unit and forms.UNITS.get(settings.unit, ex.escape(settings.unit))
    easy = ex.matches(text, _easy(to, mark)).named("easy")
    rest = _rest(text, to, mark)
    plain = canonical(rest, mark, unit)
    value = ex.when(easy, ex.unchecked(ex.replace(text, ",", ".") if mark == "," else text, to), ex.convert(plain, to))
    unread = ex.when(ex.is_null(plain), rest).named("unread")
    drift_checks = [
        DriftCheck(ex.present(plain) & ex.is_null(value), Message("numbers_do_not_fit", type=str(to))),
        DriftCheck(ex.matches(rest, LEADING_ZERO), Message("leading_zeros")),
        DriftCheck(ex.present(unread) & is_number(unread), Message("unknown_mark_or_unit")),
    ]
    flips = _flips(text, rest, unread, mark, to) if mark in OTHER_MARK else []
    if settings.unit == "%":
        drift_checks += _percent_misfits(text, value)
    checks = [shortened(rest)]
    if settings.assumed and mark in OTHER_MARK:
        twofold = ex.matches(text, _twofold(".,"))
        proofs = ex.count(ex.present(value) & ex.contains(text, "[.,]") & ~twofold)
        unproven = ex.le(ex.multiply(proofs, FEW_IN), ex.count(twofold))
        message = Message("assumed_decimal", mark=str(mark))
        checks.append(RowCheck("assumed_decimal", twofold, message, "warning", unproven, topic="assumed"))
    return Reading(value, rewrites=rounding(plain, value), checks=checks, drift_checks=[*flips, *drift_checks])


def _percent_misfits(text: Expr, value: Expr) -> list[DriftCheck]:
    """Bare numbers that may be shares of one, where the plan reads percentages."""
    marked = ex.contains(text, "%")
    bare = ex.when(~marked & ex.ne(value, 0), text).named("bare")
    fractions = _any(ex.matches(bare, FRACTION)) | ~_any(ex.matches(bare, FROM_TEN))
    two_scales = fractions & _any(marked & ex.matches(text, FROM_ONE))
    cause = Message("bare_among_percentages")
    return [
        DriftCheck(ex.present(value), Message("no_percent_sign"), likely=~_any(marked)),
        DriftCheck(ex.present(bare) & ~ex.matches(bare, FROM_TEN), cause, likely=two_scales),
    ]


def _any(rows: Expr) -> Expr:
    return ex.gt(ex.count(rows), 0)


def code_misfits(name: str, text: Expr, value: Expr, settings: Settings) -> list[DriftCheck]:
    """Values for which a proposal would have kept the column as text: see `number_codes.may_be_codes`."""
    if names_quantity(name):
        return []
    cause = Message("written_as_codes")
    rest = _rest(text, value.type, settings.decimal)
    drift_checks = [DriftCheck(ex.matches(rest, LETTER_E), cause)]
    if settings.unit:
        return drift_checks
    if value.type == ex.INTEGER:
        small = ex.lt(ex.maximum(value), 100) & ex.gt(ex.minimum(value), -100)
        dotted = r"|[0-9]+[.]0+" if names_dotted_code(name) else ""
        return [
            DriftCheck(ex.matches(rest, f"{LETTER_E}|{SHORTENED}{dotted}"), cause),
            DriftCheck(ex.matches(rest, ex.called("grade", GRADE)), cause, likely=small),
            DriftCheck(ex.matches(rest, ex.called("dialled", DIALLED)), cause, likely=ex.ge(ex.minimum(value), 0)),
        ]
    if settings.decimal == ".":
        width = ex.when(ex.present(value), ex.length(ex.piece(text, ".", 0, 2))).named("width")
        merging = _any(ex.contains(text, r"[.]00\z")) & ex.eq(ex.minimum(width), ex.maximum(width))
        drift_checks.append(DriftCheck(ex.contains(text, r"[.]0\z"), cause, likely=merging))
    return drift_checks


def shortened(text: Expr) -> RowCheck:
    rows = ex.contains(text, r"E\+") & ex.matches(text, ex.called("shortened", SHORTENED))
    return RowCheck("shortened_number", rows, Message("shortened_numbers"), "warning")


def rounding(plain: Expr, value: Expr) -> list[RowCheck]:
    """A double keeps about sixteen digits. `plain` is the number as it was written."""
    if value.type != ex.DOUBLE:
        return []
    written, kept = (
        ex.substitute(ex.substitute(one, "[eE].*|[^0-9]", ""), r"^0+|0+\z", "") for one in (plain, ex.to_text(value))
    )
    at_risk = ex.gt(ex.length(plain), 15) | ex.contains(plain, "[eE]-[3-9][0-9]{2}")
    return [RowCheck("rounded", at_risk & ex.ne(written, kept), Message("rounded"))]


def _flips(text: Expr, rest: Expr, unread: Expr, mark: str, to: ex.Type) -> list[DriftCheck]:
    """A flipped mark leaves some values unreadable, and makes others a thousand times too large or too small."""
    other = OTHER_MARK[mark]
    cause = Message("decimal_mark_changed", found=other, planned=mark)
    flipped = ex.present(unread) & ex.matches(unread, _written(other, ANY_UNIT))
    flipped &= ~ex.matches(unread, _written(mark, ANY_UNIT))
    flipped = flipped.named("other_mark")
    marked = ex.count(ex.is_null(unread) & ex.contains(text, f"[{mark}]"))
    unreadable = DriftCheck(flipped, cause, certain=ex.gt(ex.count(flipped), marked))
    if to.exact and to.scale < 3:
        return [unreadable, DriftCheck(ex.matches(rest, _twofold(mark)), cause)]
    explained = _any(ex.contains(rest, "[0-9][eE][+-]|.{39}"))  # These need such a type, with no mark of their own.
    return [unreadable, DriftCheck(ex.matches(rest, _twofold(other)), cause, likely=ex.eq(marked, 0) & ~explained)]


def evidence(text: Expr) -> Expr:
    """The shape, keeping a leading zero, an exponent, a fraction that is only zeros, and the number 1."""
    ending = rf"[eE][+-]?[0-9]+\z|{ZERO_FRACTION}\z"
    digits = ex.concat(shape(ex.substitute(text, ending, "")), ex.coalesce(ex.extract(text, ending, 0), ""))
    special = ex.when(ex.contains(text, "^[^0-9]*0"), ex.substitute(digits, "^([^0-9]*)9", "$10"), digits)
    special = ex.when(ex.matches(text, ONE), text, special)
    is_special = ex.contains(text, rf"^[^0-9]*0|{ending}|^1\z")
    return ex.case([(ex.gt(ex.length(text), 60), "long text"), (is_special, special)], shape(text))


def question(text: Expr, ambiguous: str, lines: list[dict[str, str]]) -> RowCheck | None:
    """The finding for numbers that stay text. `lines` are the plan's `could_be`, as the settings of each reading."""
    if ambiguous == "decimal" and not lines:
        lines = [{"type": "decimal(18,2)", "decimal": ","}, {"type": "decimal(18,3)", "decimal": "."}]

    def answers(*more: str) -> str:
        return either(*(_plan_line(line, *more) for line in lines or [{"type": "decimal(18,2)"}]))

    if ambiguous == "decimal":
        rows = ex.matches(text, _twofold(ANY_MARK))
        message = with_advice(Message("ambiguous_decimal"), Message("choose_decimal_mark", lines=answers()))
    elif ambiguous == "unit" and any("unit" in line for line in lines):
        rows = ex.contains(text, ANY_UNIT)
        message = Message("unit_on_some", lines=answers())
    elif ambiguous == "unit":
        rows = ex.contains(text, ANY_UNIT)
        line = answers(f'replace: [{{regex: "{UNIT_CHARACTERS}"}}]', "keep_original: true")
        message = with_advice(Message("mixed_units"), Message("read_numbers_and_keep_text", lines=line))
    elif ambiguous == "number":
        rows = ~is_number(text)
        line = answers("on_invalid: clear")
        message = with_advice(Message("not_numbers"), Message("clear_them", lines=line))
    elif ambiguous == "code":
        rows = is_number(text)
        message = Message("may_be_codes", lines=answers("measure: true"))
    else:
        return None
    return RowCheck(f"ambiguous_{ambiguous}", rows, message, answers_to=ambiguous)


def _plan_line(settings: dict[str, str], *more: str) -> str:
    written = [
        f"{key}: {value if value.isalpha() else json.dumps(value, ensure_ascii=False)}"
        for key, value in settings.items()
    ]
    return "{" + ", ".join([*written, *more]) + "}"


KIND = Kind(
    ("integer", "decimal", "double"),
    6,
    lambda name: "" if names_postcode(name) else _ANY_NUMBER,
    evidence,
    decide,
    read,
)
