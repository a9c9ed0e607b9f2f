"""Numbers held as text, read exactly."""

from collections.abc import Sequence

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.rules import number_forms as forms
from lakewash.rules.hints import names_postcode
from lakewash.rules.kind import Kind, Misfit, Reading, Remark, Settings, shape
from lakewash.rules.leftovers import FEW_IN, MEND_SLIPS
from lakewash.rules.number_forms import ANY_MARK, ANY_UNIT, APOSTROPHES, OTHER_MARK
from lakewash.rules.number_verdict import LEADING_ZERO, SHORTENED, ZERO_FRACTION, decide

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


def is_number(text: Expr) -> Expr:
    return ex.matches(text, _ANY_NUMBER)


def read(text: Expr, settings: Settings) -> Reading:
    to, mark = ex.named_type(str(settings.type)), settings.decimal
    unit = settings.unit and forms.UNITS.get(settings.unit, ex.escape(settings.unit))
    easy = ex.matches(text, _easy(to, mark)).named("easy")  # Most values need none of the tests below.
    rest = ex.when(~easy, text).named("rest")
    plain = canonical(rest, mark, unit)
    value = ex.when(easy, ex.unchecked(ex.replace(text, ",", ".") if mark == "," else text, to), ex.convert(plain, to))
    unread = ex.when(ex.is_null(plain), rest).named("unread")
    misfits = [
        Misfit(ex.present(plain) & ex.is_null(value), f"numbers that do not fit {to}; widen the type"),
        Misfit(ex.matches(rest, LEADING_ZERO), "leading zeros, which a number would lose; make the type text"),
        Misfit(ex.present(unread) & is_number(unread), "numbers whose decimal mark or unit the plan does not give"),
    ]
    flips = _flips(text, rest, unread, mark, to) if mark in OTHER_MARK else []
    if settings.unit == "%":
        bare = ex.eq(ex.count(ex.contains(text, "%")), 0)
        misfits.append(Misfit(ex.present(value), "no value has the unit %, so 0.15 may now mean 15%", likely=bare))
    remarks = [shortened(rest)]
    if settings.assumed and mark in OTHER_MARK:
        twofold = ex.matches(text, _twofold(".,"))
        proofs = ex.count(ex.present(value) & ex.contains(text, "[.,]") & ~twofold)
        unproven = ex.le(ex.multiply(proofs, FEW_IN), ex.count(twofold))
        message = f'read with the decimal mark "{mark}", which few or no values of this column prove; decimal sets it'
        remarks.append(Remark("assumed_decimal", twofold, message, "warning", unproven))
    return Reading(value, rewrites=rounding(plain, value), remarks=remarks, misfits=[*flips, *misfits])


def shortened(text: Expr) -> Remark:
    rows = ex.contains(text, r"E\+") & ex.matches(text, ex.called("shortened", SHORTENED))
    return Remark(
        "shortened_number", rows, "long numbers whose last digits a spreadsheet may have dropped; kept", "warning"
    )


def rounding(plain: Expr, value: Expr) -> list[Remark]:
    """A double keeps about sixteen digits. `plain` is the number as it was written."""
    if value.type != ex.DOUBLE:
        return []
    written, kept = (
        ex.substitute(ex.substitute(one, "[eE].*|[^0-9]", ""), r"^0+|0+\z", "") for one in (plain, ex.to_text(value))
    )
    return [
        Remark(
            "rounded", ex.gt(ex.length(plain), 15) & ex.ne(written, kept), "more digits than a double holds; rounded"
        )
    ]


def _flips(text: Expr, rest: Expr, unread: Expr, mark: str, to: ex.Type) -> list[Misfit]:
    """A flipped mark leaves some values unreadable, and makes others a thousand times too large or too small."""
    other = OTHER_MARK[mark]
    cause = f'the decimal mark seems to be "{other}", but the plan says decimal: "{mark}"; {MEND_SLIPS}'
    flipped = ex.present(unread) & ex.matches(unread, _written(other, ANY_UNIT))
    flipped &= ~ex.matches(unread, _written(mark, ANY_UNIT))
    flipped = flipped.named("other_mark")
    marked = ex.count(ex.is_null(unread) & ex.contains(text, f"[{mark}]"))
    unreadable = Misfit(flipped, cause, certain=ex.gt(ex.count(flipped), marked))
    if to.exact and to.scale < 3:
        return [unreadable, Misfit(ex.matches(rest, _twofold(mark)), cause)]
    return [unreadable, Misfit(ex.matches(rest, _twofold(other)), cause, likely=ex.eq(marked, 0))]


def evidence(text: Expr) -> Expr:
    """The shape, keeping a leading zero, an exponent, and a fraction that is only zeros."""
    ending = rf"[eE][+-]?[0-9]+\z|{ZERO_FRACTION}\z"
    digits = ex.concat(shape(ex.substitute(text, ending, "")), ex.coalesce(ex.extract(text, ending, 0), ""))
    special = ex.when(ex.contains(text, "^[^0-9]*0"), ex.substitute(digits, "^([^0-9]*)9", "$10"), digits)
    return ex.case(
        [(ex.gt(ex.length(text), 60), "long text"), (ex.contains(text, f"^[^0-9]*0|{ending}"), special)], shape(text)
    )


def ambiguities(text: Expr) -> Sequence[Remark]:
    return [
        Remark(
            "ambiguous_decimal",
            ex.matches(text, _twofold(ANY_MARK)),
            "could be thousands or decimals, so the column stays text. "
            'To settle it, write {type: "decimal(18,3)", decimal: ","}, or "." for a decimal point',
        ),
        Remark(
            "ambiguous_unit",
            ex.contains(text, ANY_UNIT),
            "mixed units, so the column stays text. "
            'To read one unit, name it, as in {type: "decimal(18,2)", unit: "€"}',
        ),
        Remark(
            "ambiguous_number",
            ~is_number(text),
            'not numbers, and may be real data, so the column stays text. To clear them, write {type: "decimal(18,2)"}',
        ),
    ]


KIND = Kind(
    ("integer", "decimal", "double"),
    6,
    lambda name: "" if names_postcode(name) else _ANY_NUMBER,
    evidence,
    decide,
    read,
    ambiguities=ambiguities,
)
