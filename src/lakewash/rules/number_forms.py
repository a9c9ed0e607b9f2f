"""The ways in which people write numbers, and what a column's shapes show. Needs only the standard library."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

UNITS = {
    "€": "€|EUR|[Ee]uros?",
    "R$": r"R\$|BRL",
    "$": r"US\$|\$|USD",
    "£": "£|GBP",
    "¥": "¥|JPY",
    "CHF": "CHF",
    "%": "%",
}
ANY_UNIT = "|".join(UNITS.values())
LEADING, THOUSAND, EXPONENT = "[1-9][0-9]{0,2}", "[0-9]{3}", "[eE][+-]?[0-9]{1,3}"
APOSTROPHES = "'’"
"""They group thousands in Switzerland, beside a decimal point, and in Spain they mark decimals."""
ANY_MARK = f".,{APOSTROPHES}"
OTHER_MARK = {",": ".", ".": ","}


def digits_pattern(mark: str) -> str:
    grouped = "|".join(f"(?:[{group}]{THOUSAND})+" for group in (OTHER_MARK[mark], " ", APOSTROPHES))
    return f"(?:(?:[0-9]+|{LEADING}(?:{grouped}))(?:[{mark}][0-9]+)?|[{mark}][0-9]+)"


def plain_pattern(mark: str) -> str:
    """With no unit, and at most a leading sign."""
    return f"[+-]?(?:{digits_pattern(mark)}|[0-9]+(?:[{mark}][0-9]+)?{EXPONENT})"


def full_pattern(mark: str, unit: str | None) -> str:
    """With a unit before or after, and a minus that leads, trails or is a pair of brackets."""
    before, after = (f"(?:(?:{unit}) *)?", f"(?: *(?:{unit}))?") if unit else ("", "")
    amount = f"{before}{digits_pattern(mark)}{after}"
    return rf"{before}(?:[+−–-] *)?{amount}|{amount} ?-{after}|{before}\( *{amount} *\){after}|{plain_pattern(mark)}"


def twofold_pattern(marks: str) -> str:
    """1.234 and 1,234 are a thousand, or one and a bit."""
    return f"[^0-9.,]*{LEADING}[{marks}]{THOUSAND}[^0-9.,]*"


@dataclass
class NumberEvidence:
    """What the shapes of a column show.

    In a shape every digit is 9, but for a leading 0, a final .0 and an exponent.
    """

    numbers: Counter[str] = field(default_factory=Counter)
    leftovers: Counter[str] = field(default_factory=Counter)
    marks: Counter[str] = field(default_factory=Counter)
    twofold: int = 0
    apostrophes: bool = False
    """Some of the twofold ones are like 1'234."""


def weigh_numbers(shapes: Counter[str]) -> NumberEvidence:
    found = NumberEvidence()
    for shape, count in shapes.items():
        fits = [mark for mark in ",." if re.fullmatch(full_pattern(mark, ANY_UNIT), shape)]
        (found.numbers if fits else found.leftovers)[shape] = count
        if len(fits) == 1:
            found.marks[fits[0]] += count
        elif fits and re.fullmatch(twofold_pattern(ANY_MARK), shape):
            found.twofold += count
            found.apostrophes |= bool(re.fullmatch(twofold_pattern(APOSTROPHES), shape))
    return found


def settle_mark(found: NumberEvidence, fallback: str | None) -> str | None:
    """The decimal mark; `either` when every value shows its own; None when some value could be read two ways."""
    if found.apostrophes:
        return "." if set(found.marks) == {"."} else None
    if len(found.marks) == 1:
        return next(iter(found.marks))
    if not found.twofold:
        return "either"
    return None if found.marks else fallback


def units_of(shapes: Counter[str]) -> set[str]:
    unit = re.compile("|".join(f"({pattern})" for pattern in UNITS.values()))
    return {list(UNITS)[(match.lastindex or 1) - 1] for shape in shapes for match in unit.finditer(shape)}


def size_of(shape: str, mark: str) -> tuple[int, int]:
    """The digits that a number needs before and after its decimal mark."""
    if mark == "either":
        mark = "," if re.fullmatch(full_pattern(",", ANY_UNIT), shape) else "."
    exponent = re.search(r"(?<=[0-9])[eE]([+-]?[0-9]+)$", shape)
    shift = int(exponent[1]) if exponent else 0
    whole, _, fraction = re.sub(f"[^0-9{mark}]", "", shape[: exponent.start()] if exponent else shape).partition(mark)
    return max(len(whole) + shift, 0), max(len(fraction) - shift, 0)


def number_type(shapes: Iterable[str], mark: str) -> str:
    """The narrowest usual type that holds every value exactly, with room for larger ones to come."""
    whole, scale = (max(sizes) for sizes in zip(*(size_of(shape, mark) for shape in shapes), strict=True))
    if scale == 0 and whole <= 18:
        return "integer"
    if whole + scale > 38 or scale > 30:  # Arithmetic needs places to spare.
        return "double"
    return f"decimal({18 if whole + scale <= 15 else 38},{scale})"
