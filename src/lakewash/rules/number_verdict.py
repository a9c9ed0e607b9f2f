"""Whether a column holds numbers, and how they are written. Needs only the standard library."""

import re
from collections import Counter
from dataclasses import replace

from lakewash.rules.hints import hints, names_identifier, names_label, names_measure
from lakewash.rules.leftovers import are_slips, may_be_slips
from lakewash.rules.number_forms import ANY_UNIT, NumberEvidence, number_type, settle_mark, units_of, weigh_numbers
from lakewash.rules.verdicts import Context, Verdict, unsettled

LEADING_ZERO = "[+-]?0[0-9]+(?:[.][0-9]+)?"
SHORTENED = r"[0-9](?:[.,][0-9]{1,5})?E\+(?:1[1-9]|2[0-9])"
"""What a spreadsheet makes of twelve digits or more when it saves them as CSV."""
ZERO_FRACTION = "[.,]00?"
_DASH = f" *(?:{ANY_UNIT})? *[–—-] *(?:{ANY_UNIT})?"
_QUANTITY = r"[<>≤≥~]=? ?[0-9.,]+|[0-9.,]+ ?[–-] ?[0-9.,]+|-?[0-9.,]+(?: [^\W\d]+|[^\W\d]{2,}|[kKM+])\.?"
_DOTTED_CODES = "ip version versao release capitulo chapter apartado epigrafe seccion section cnae nace cie icd wbs"
_DEGREES = "lat latitud latitude lon lng"
_COORDINATES = f"{_DEGREES} long longitud longitude coord coordenada"
_STAYS_CODE = Verdict("code", {"type": "text"})


def decide(shapes: Counter[str], context: Context) -> Verdict | None:
    dashes = [text for text in (*shapes, *context.markers) if re.fullmatch(_DASH, text)]
    found = weigh_numbers(shapes - Counter({text: shapes[text] for text in dashes}))
    if not found.numbers or (found.numbers.total() < found.leftovers.total() and not context.stated):
        return None
    if not context.stated:
        if _is_code(found, context.name):
            return _STAYS_CODE
        quantities = any(re.fullmatch(_QUANTITY, text) for text in found.leftovers)  # 12 kg, <5 and 10-20
        if quantities or not are_slips(found.leftovers, found.numbers.total()):
            return unsettled("number", f"{found.leftovers.total():,} values are not numbers")
    verdict = _typed(found, context)
    if names_identifier(context.name) and not context.stated and verdict.role == "number":
        return _STAYS_CODE
    accounting = any("(" in text for text in found.numbers) or any(text in shapes for text in dashes)
    if dashes and accounting and verdict.role != "text":  # In accounts, a dash is zero.
        return replace(verdict, settings=verdict.settings | {"replace": [{"map": dict.fromkeys(dashes, "0")}]})
    return verdict


def _typed(found: NumberEvidence, context: Context) -> Verdict:
    units = units_of(found.numbers)
    fractions = any(re.fullmatch("-?0?[.,]9+", text) for text in found.numbers)
    percentages = any(re.match("-?9.*%", text) for text in found.numbers)
    if (len(units) > 1 or (fractions and percentages)) and not context.stated.get("unit"):
        return unsettled("unit", "the values have different units")
    place = hints(context.name, _COORDINATES)  # Coordinates have a point in any language.
    usual = None if place else context.table.get("decimal") or (context.locale and context.locale.decimal) or None
    mark, weak = settle_mark(found, usual), may_be_slips(found.marks.total(), found.twofold)
    if mark is None or (weak and usual not in (None, mark)):
        return unsettled("decimal", f"values such as 1.234 can be read two ways, {found.twofold:,} in all")
    type_name = number_type(found.numbers, mark)
    if names_label(context.name):  # A spreadsheet or pandas writes the identifier 1001 as 1001.0.
        whole = number_type((re.sub(f"{ZERO_FRACTION}$", "", text) for text in found.numbers), mark)
        type_name = whole if whole == "integer" else type_name
    lengths = {len(text) for text in found.numbers}
    serial = len(lengths) == 1 and min(lengths) >= 8 and not names_measure(context.name) and not found.marks
    label = type_name == "integer" and not units and (names_label(context.name) or serial)
    assumed = bool(found.twofold and not found.marks) or (weak and usual is None)
    origin = "very few values" if weak else "the table" if "decimal" in context.table else "the locale"
    notes = [
        f"{found.leftovers.total():,} unreadable" if found.leftovers else "",
        f"decimal mark from {origin}" if assumed else "",
    ]
    written = {"decimal": mark if found.marks or found.twofold else None, "unit": min(units, default=None)}
    return Verdict(
        "code" if label else "number",
        {"type": type_name, **written, "assumed": assumed},
        "; ".join(filter(None, notes)),
        found.leftovers.total(),
        {"decimal": mark} if found.marks and not (weak or place or context.native) else {},
    )


def _is_code(found: NumberEvidence, name: str) -> bool:
    """Digits that a number would damage: leading zeros, `12E3`, a card number, `12A`, `1.10` or an IP address."""
    integers = [text for text in found.numbers if text.isdigit()]
    exponents = [text for text in found.numbers if re.search("[0-9][eE][+-]?[0-9]", text)]
    whole = len(integers) + len(exponents) == len(found.numbers)
    damaged = (
        (whole and any(len(text) > 18 for text in integers))
        or (whole and any(text.isalnum() and not text.isalpha() for text in found.leftovers))
        or (hints(name, _DOTTED_CODES) and not whole)
        or (hints(name, _DEGREES) and any(text.count(".") > 1 for text in found.numbers))
        or (whole and any(re.fullmatch(SHORTENED, text) for text in exponents))
        or all(re.fullmatch(r"(9+[.]){3}9+", text) for text in found.numbers)
    )
    return (
        (damaged and not names_measure(name))
        or (names_identifier(name) and bool(found.leftovers or exponents))
        or any(re.fullmatch(LEADING_ZERO, text) for text in found.numbers)
        or any(text.isalnum() for text in exponents)
        or (whole and bool(exponents) and any(len(text) > 10 for text in integers))
    )
