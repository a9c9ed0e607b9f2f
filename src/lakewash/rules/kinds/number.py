"""Numbers held as text, read exactly."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.rules import number_forms as forms
from lakewash.rules.hints import names_identifier, names_label, names_measure, names_postcode
from lakewash.rules.kind import Context, Kind, Misfit, Reading, Remark, Settings, Verdict, shape, unsettled
from lakewash.rules.leftovers import are_slips
from lakewash.rules.number_forms import ANY_UNIT, OTHER_MARK, NumberEvidence

_LEADING_ZERO = "[+-]?0[0-9]+(?:[.][0-9]+)?"
_EXPONENT = "[0-9][eE][+-]?[0-9]+"
_ZERO_FRACTION = "[.,]00?"
_DASH = f" *(?:{ANY_UNIT})? *[–—-] *(?:{ANY_UNIT})?"
_ANY_NUMBER = "|".join(forms.full_pattern(mark, ANY_UNIT) for mark in ",.")
_CODE = Verdict("code", {"type": "text"})


def _plain(text: Expr, mark: str, unit: str | None) -> Expr:
    """As `-1234.56`, or null if the text is no number written with this mark."""
    bare = {**dict.fromkeys(f"{OTHER_MARK[mark]} '’", ""), mark: "."}
    sign = ex.when(ex.contains(text, "[(−–-]"), "-", "")
    dressed = ex.concat(sign, ex.substitute(text, (f"{unit}|" if unit else "") + "[()+−–-]", ""))
    simple, full = (
        ex.matches(text, pattern) for pattern in (forms.plain_pattern(mark), forms.full_pattern(mark, unit))
    )
    ungrouped = ex.matches(text, f"-?[0-9]+(?:[{mark}][0-9]+)?")
    quick = ex.replace(text, ",", ".") if mark == "," else text
    return ex.when(ungrouped, quick, ex.translate(ex.case([(simple, text), (full, dressed)]), bare))


def canonical(text: Expr, mark: str | None, unit: str | None) -> Expr:
    """`unit` is a pattern. With no single mark, only a value that shows its own is read."""
    if mark in OTHER_MARK:
        return _plain(text, mark, unit)
    plain = ex.matches(text, "-?[0-9]+")
    marked = ex.when(~plain, ex.when(~ex.matches(text, forms.twofold_pattern(".,")), text))
    return ex.when(plain, text, ex.coalesce(_plain(marked, ",", unit), _plain(marked, ".", unit)))


def is_number(text: Expr) -> Expr:
    return ex.matches(text, _ANY_NUMBER)


def read(text: Expr, settings: Settings) -> Reading:
    to, mark = ex.named_type(str(settings.type)), settings.decimal
    unit = settings.unit and forms.UNITS.get(settings.unit, ex.escape(settings.unit))
    plain = canonical(text, mark, unit)
    value = ex.convert(plain, to)
    unread = ex.when(ex.is_null(plain), text)
    misfits = [
        Misfit(ex.present(plain) & ex.is_null(value), f"numbers that do not fit {to}; widen the type"),
        Misfit(ex.matches(text, _LEADING_ZERO), "leading zeros, which a number would lose; make the type text"),
        Misfit(ex.present(unread) & is_number(unread), "numbers whose decimal mark or unit the plan does not give"),
    ]
    flips = _flips(text, unread, mark, to) if mark in OTHER_MARK else []
    return Reading(value, misfits=[*flips, *misfits])


def _flips(text: Expr, unread: Expr, mark: str, to: ex.Type) -> list[Misfit]:
    """A flipped mark leaves some values unreadable, and makes others a thousand times too large or too small."""
    other = OTHER_MARK[mark]
    cause = f'the decimal mark seems to be "{other}", but the plan says decimal: "{mark}"'
    flipped = ex.present(unread) & ex.matches(unread, forms.full_pattern(other, ANY_UNIT))
    flipped &= ~ex.matches(unread, forms.full_pattern(mark, ANY_UNIT))
    marked = ex.count(ex.is_null(unread) & ex.contains(text, f"[{mark}]"))
    unreadable = Misfit(flipped, cause, certain=ex.gt(ex.count(flipped), marked))
    if to.exact and to.scale < 3:
        return [unreadable, Misfit(ex.matches(text, forms.twofold_pattern(mark)), cause)]
    return [unreadable, Misfit(ex.matches(text, forms.twofold_pattern(other)), cause, likely=ex.eq(marked, 0))]


def evidence(text: Expr) -> Expr:
    """The shape, keeping a leading zero, an exponent, and a fraction that is only zeros."""
    ending = rf"[eE][+-]?[0-9]+\z|{_ZERO_FRACTION}\z"
    digits = ex.concat(shape(ex.substitute(text, ending, "")), ex.coalesce(ex.extract(text, ending, 0), ""))
    special = ex.when(ex.contains(text, "^[^0-9]*0"), ex.substitute(digits, "^([^0-9]*)9", "$10"), digits)
    return ex.case(
        [(ex.gt(ex.length(text), 60), "long text"), (ex.contains(text, f"^[^0-9]*0|{ending}"), special)], shape(text)
    )


def decide(shapes: Counter[str], context: Context) -> Verdict | None:
    dashes = [text for text in (*shapes, *context.markers) if re.fullmatch(_DASH, text)]
    found = forms.weigh_numbers(shapes - Counter({text: shapes[text] for text in dashes}))
    if not found.numbers or (found.numbers.total() < found.leftovers.total() and not context.stated):
        return None
    if not context.stated:
        if _is_code(found, context.name):
            return _CODE
        if not are_slips(found.leftovers, found.numbers.total()) or any(map(_is_quantity, found.leftovers)):
            return unsettled("number", f"{found.leftovers.total():,} values are not numbers")
    verdict = _typed(found, context)
    if names_identifier(context.name) and not context.stated and verdict.role == "number":
        return _CODE
    accounting = any("(" in text for text in found.numbers) or any(text in shapes for text in dashes)
    if dashes and accounting and verdict.role != "text":  # In accounts, a dash is zero.
        zero = [{"map": dict.fromkeys(dashes, "0")}]
        return replace(verdict, settings={**verdict.settings, "replace": zero})
    return verdict


def _typed(found: NumberEvidence, context: Context) -> Verdict:
    units = forms.units_of(found.numbers)
    fractions = any(re.fullmatch("-?0?[.,]9+", text) for text in found.numbers)
    percentages = any(re.match("-?9.*%", text) for text in found.numbers)
    if (len(units) > 1 or (fractions and percentages)) and not (context.stated and context.stated.unit):
        return unsettled("unit", "the values have different units")
    mark = forms.settle_mark(
        found, context.table.get("decimal") or (context.locale.decimal if context.locale else None)
    )
    if mark is None:
        return unsettled("decimal", f"{found.twofold:,} values such as 1.234 can be read two ways")
    # A spreadsheet or pandas writes the identifier 1001 as 1001.0.
    numbers = (
        {re.sub(f"{_ZERO_FRACTION}$", "", text) for text in found.numbers}
        if names_label(context.name)
        else found.numbers
    )
    type_name = forms.number_type(numbers, mark)
    type_name = type_name if type_name == "integer" else forms.number_type(found.numbers, mark)
    lengths = {len(text) for text in found.numbers}
    serial = len(lengths) == 1 and min(lengths) >= 8 and not names_measure(context.name) and not found.marks
    label = type_name == "integer" and not units and (names_label(context.name) or serial)
    notes = [
        f"{found.leftovers.total():,} unreadable" if found.leftovers else "",
        ""
        if found.marks or not found.twofold
        else f"decimal mark from the {'table' if 'decimal' in context.table else 'locale'}",
    ]
    return Verdict(
        "code" if label else "number",
        {
            "type": type_name,
            "decimal": mark if found.marks or found.twofold else None,
            "unit": min(units, default=None),
        },
        "; ".join(filter(None, notes)),
        found.leftovers.total(),
        {"decimal": mark} if found.marks else {},
    )


def _is_code(found: NumberEvidence, name: str) -> bool:
    """Digits that a number would damage: leading zeros, `12E3`, a card number, or a reference such as `12A`."""
    integers = [text for text in found.numbers if text.isdigit()]
    exponents = [text for text in found.numbers if re.search(_EXPONENT, text)]
    whole = len(integers) + len(exponents) == len(found.numbers)
    return (
        (names_identifier(name) and bool(found.leftovers or exponents))
        or any(re.fullmatch(_LEADING_ZERO, text) for text in found.numbers)
        or any(text.isalnum() for text in exponents)
        or (whole and bool(exponents) and any(len(text) > 10 for text in integers))
        or (whole and any(len(text) > 18 for text in integers) and not names_measure(name))
        or (
            whole and any(text.isalnum() and not text.isalpha() for text in found.leftovers) and not names_measure(name)
        )
    )


def _is_quantity(leftover: str) -> bool:
    """`12 kg`, `<5` and `10-20` say something that clearing them would lose."""
    return bool(
        re.fullmatch(
            r"[<>≤≥~]=? ?[0-9.,]+|[0-9.,]+ ?[–-] ?[0-9.,]+|-?[0-9.,]+(?: [^\W\d]+|[^\W\d]{2,}|[kKM+])\.?", leftover
        )
    )


def ambiguities(text: Expr) -> Sequence[Remark]:
    return [
        Remark(
            "ambiguous_decimal",
            ex.matches(text, forms.twofold_pattern(".,")),
            "could be thousands or decimals, so the column stays text. "
            'To settle it, write {type: "decimal(18,3)", decimal: ","}, or "." for a decimal point',
        ),
        Remark(
            "ambiguous_unit",
            ex.contains(text, ANY_UNIT),
            'mixed units, so the column stays text. To read one unit, write {type: "decimal(18,2)", unit: "€"}',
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
