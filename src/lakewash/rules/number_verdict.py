"""Whether a column holds numbers, and how they are written. Needs only the standard library."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

from lakewash.rules.hints import hints, names_identifier, names_label, names_measure, words
from lakewash.rules.leftovers import are_slips, may_be_slips
from lakewash.rules.number_codes import LEADING_ZERO, LETTER_E, is_code, may_be_codes, names_quantity
from lakewash.rules.number_forms import (
    ANY_UNIT,
    UNITS,
    NumberEvidence,
    number_type,
    settle_mark,
    units_of,
    weigh_numbers,
)
from lakewash.rules.verdicts import Context, Verdict, unsettled

ZERO_FRACTION = "[.,]00?"
ONE = f"1(?:{ZERO_FRACTION})?"
FRACTION = f"[^0-9]*0?[.,]0*[1-9][0-9]*[^0-9]*|{ONE}"
"""Beside 50%, the bare values 0.5 and 1 may be shares of one."""
FROM_ONE, FROM_TEN = "[^0-9.,]*[1-9].*", "[^0-9.,]*[1-9][0-9].*"
_DASH = f" *(?:{ANY_UNIT})? *[–—-] *(?:{ANY_UNIT})?"
_COORDINATES = "lat latitud latitude lon lng long longitud longitude coord coordenada"
_STAYS_CODE = Verdict("code", {"type": "text"})


def judge_numbers(shapes: Counter[str], context: Context) -> Verdict | None:
    """What a column's values show, whether or not its name is that of a code."""
    found = _weigh(shapes)
    unreadable = found.leftovers.total()
    if not found.numbers or (found.numbers.total() < unreadable and not context.stated):
        return None
    if not context.stated:
        if any(re.fullmatch(f"{LEADING_ZERO}|{LETTER_E}|.*[eE][+-]?[3-9][0-9][0-9]", text) for text in found.numbers):
            return _STAYS_CODE
        if not are_slips(found.leftovers, found.numbers.total()):
            return unsettled("number", f"{unreadable:,} values are not numbers", unreadable)
    if not context.stated.get("unit") and _has_mixed_units(found, context.name):
        return unsettled("unit", "the values do not all show the same unit", unreadable)
    mark = _decimal_mark(found, context)
    if mark is None:
        note = f"values such as 1.234 can be read two ways, {found.twofold:,} in all"
        return unsettled("decimal", note, unreadable)
    proofs = found.marks.total()
    assumed = bool(found.twofold and not proofs) or (may_be_slips(proofs, found.twofold) and not _usual_mark(context))
    settings = _written_as(found, mark) | {"assumed": assumed}
    dashes = [text for text in (*shapes, *context.markers) if re.fullmatch(_DASH, text)]
    if dashes and _dash_is_zero(found, dashes):
        settings["replace"] = [{"map": dict.fromkeys(dashes, "0")}]
    telling = proofs and not may_be_slips(proofs, found.numbers.total() - proofs)
    lends = telling and not (context.native or hints(context.name, _COORDINATES))
    return Verdict("number", settings, invalid=unreadable, shows={"decimal": mark} if lends else {})


def _weigh(shapes: Counter[str]) -> NumberEvidence:
    return weigh_numbers(Counter({text: count for text, count in shapes.items() if not re.fullmatch(_DASH, text)}))


def _written_as(found: NumberEvidence, mark: str) -> dict[str, Any]:
    return {
        "type": number_type(found.numbers, mark),
        "decimal": mark if found.marks or found.twofold else None,
        "unit": min(units_of(found.numbers), default=None),
    }


def _dash_is_zero(found: NumberEvidence, dashes: list[str]) -> bool:
    """Accounts write zero as `- €`, or as a dash beside bracketed amounts if they never write it as 0."""
    brackets = any("(" in text for text in found.numbers)
    zeros = any(not re.search("[1-9]", text) for text in found.numbers)
    return any(re.search(ANY_UNIT, text) for text in dashes) or (brackets and not zeros)


def _has_mixed_units(found: NumberEvidence, name: str) -> bool:
    """Whether there are several units, or one that the bare values are not shown to share. Zero needs none."""
    units = units_of(found.numbers)
    if len(units) != 1:
        return bool(units)
    (unit,) = units
    marked = Counter({text: count for text, count in found.numbers.items() if re.search(ANY_UNIT, text)})
    bare = Counter({text: count for text, count in (found.numbers - marked).items() if re.search("[1-9]", text)})
    if unit == "%" and bare and any(re.fullmatch(FROM_ONE, text) for text in marked):
        fractions = any(re.fullmatch(FRACTION, text) for text in bare)
        if fractions or not any(re.fullmatch(FROM_TEN, text) for text in bare):
            return True
    named = unit in name or any(re.fullmatch(UNITS[unit], word, re.IGNORECASE) for word in words(name))
    common = marked.total() >= max(2, 0.1 * found.numbers.total())
    euros_at_home = unit == "€" and set(found.marks) == {","} and marked.total() > 1
    return not (named or common or euros_at_home or marked.total() >= bare.total())


def _usual_mark(context: Context) -> str | None:
    """That of the other columns, or else the locale's. Coordinates have a point in any language."""
    if hints(context.name, _COORDINATES):
        return None
    return context.table.get("decimal") or (context.locale and context.locale.decimal) or None


def _decimal_mark(found: NumberEvidence, context: Context) -> str | None:
    """Very few values settle it only with the table or the locale, or if they are written like the rest: 1.234.567."""
    usual = _usual_mark(context)
    mark = settle_mark(found, usual)
    if not may_be_slips(found.marks.total(), found.twofold) or usual == mark:
        return mark
    alike = sum(count for text, count in found.numbers.items() if re.search("[.,'’][0-9]{3}(?![0-9])", text))
    return mark if usual is None and alike > found.twofold else None


def decide(shapes: Counter[str], context: Context) -> Verdict | None:
    """The column's entry in a proposed plan: what its values show, unless its name or their form marks a code."""
    verdict = judge_numbers(shapes, context)
    if verdict is None or verdict.role == "code" or context.stated:
        return verdict
    found, name = _weigh(shapes), context.name
    if is_code(found, name):
        return _STAYS_CODE
    if verdict.role == "text":
        lettered = any(text.isalnum() and not text.isalpha() for text in found.leftovers)  # Such as 12A.
        role = "code" if lettered and not found.marks and not names_measure(name) else "text"
        return replace(_with_answers(verdict, found, context), role=role)
    settings = dict(verdict.settings)
    if names_label(name):  # A spreadsheet or pandas writes the identifier 1001 as 1001.0.
        trimmed = (re.sub(f"{ZERO_FRACTION}$", "", text) for text in found.numbers)
        if number_type(trimmed, settings["decimal"] or "either") == "integer":
            settings["type"] = "integer"
    lengths = {len(text) for text in found.numbers}
    serial = len(lengths) == 1 and min(lengths) >= 8 and not names_measure(name) and not found.marks
    label = settings["type"] == "integer" and not settings["unit"] and (names_label(name) or serial)
    if names_identifier(name) and not label:
        return _STAYS_CODE
    if not settings["unit"] and not names_quantity(name) and may_be_codes(found, settings["type"]):
        doubt = unsettled("code", "some values are written as codes are", verdict.invalid)
        return replace(_with_answers(doubt, found, context), role="code")
    return replace(verdict, role="code" if label else "number", settings=settings, note=_note(verdict, found, context))


def _note(verdict: Verdict, found: NumberEvidence, context: Context) -> str:
    notes = [f"{verdict.invalid:,} unreadable"] if verdict.invalid else []
    if verdict.settings["assumed"] and found.marks:
        notes.append("decimal mark from very few values")
    elif verdict.settings["assumed"]:
        notes.append(f"decimal mark from the {'table' if 'decimal' in context.table else 'locale'}")
    return "; ".join(notes)


def _with_answers(verdict: Verdict, found: NumberEvidence, context: Context) -> Verdict:
    """The verdict with `could_be`: the ways to read the column, from which its finding writes a line for the plan."""
    mark = _decimal_mark(found, context)
    marks = [mark] if mark else [",", "."]
    if found.apostrophes:
        marks = ["."]
    readings = [_written_as(found, mark) for mark in marks]
    if len(units_of(found.numbers)) > 1 or (verdict.settings["ambiguous"] == "unit" and readings[0]["unit"] == "%"):
        readings = [reading | {"unit": None} for reading in readings]
    return replace(verdict, settings=verdict.settings | {"could_be": readings})
