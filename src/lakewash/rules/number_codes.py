"""Codes that only look like numbers, and that typing would damage. Needs only the standard library."""

import re
from collections import Counter

from lakewash.rules.hints import hints, names_identifier, names_measure
from lakewash.rules.number_forms import INTEGER_DIGITS, NumberEvidence, size_of

LEADING_ZERO = "[(+-]?0[0-9]+(?:[.][0-9]+)?[)-]?"
"""08001, whose zero a number would lose."""
LETTER_E = "[0-9]+[eE][0-9]+"
"""12E3, which is a reference. A program writes 12E+3."""
HUGE_EXPONENT = ".*[eE][+-]?[3-9][0-9][0-9]"
"""1.5E400, which no type holds."""
SHORTENED = r"[0-9](?:[.,][0-9]{1,5})?E\+(?:1[1-9]|2[0-9])"
"""4,54881E+15, which is what a spreadsheet makes of twelve digits or more when it saves them as CSV."""
GRADE = r"[0-9]{1,2} ?-|\([0-9]{1,2}\)"
"""3- and (3), which are negative in accounts, but among small whole numbers may be a grade or a footnote."""
GRADE_DIGITS = 2
"""Whole numbers of more digits than this show that a column holds no grades."""
DIALLED = r"\+[0-9][0-9 ]{7,}"
"""+15551234567, which may be a phone."""
SECTION = "(?:0|[1-9][0-9]?)[.]"
"""The start of an outline or version number, such as the `1.` of 1.10."""
OUTLINE_NUMBER = "(?:0|[1-9][0-9]?)(?:[.](?:0|[1-9][0-9]?))?"
"""2, 1.0, 1.9 or 1.10. Cents are padded, as in 1.05, and subsections are not."""
ROUND_CENTS = "[3-9]0"
"""Prices often end so, but an outline only if it has so many subsections that it also has an eleventh."""
TELLING_DECIMAL = f"{SECTION}(?:[1-9]0?|11|0[1-9])"
"""The numbers that tell an outline from prices. Their shapes keep every digit."""
_NEGATIVE = "[(−–-].*[1-9].*|.*[1-9].*-"
"""A number below zero, with its minus in any of the three places."""
_HAS_EXPONENT = "[0-9][eE][+-]?[0-9]"
_IP_ADDRESS = r"(9+[.]){3}9+"
_LONG_CODE_DIGITS = 11
"""Beside whole numbers this long, one with an exponent is a code that a spreadsheet has shortened."""

_DOTTED_CODES = (
    "ip version versao release firmware capitulo chapter apartado epigrafe seccion section clause clausula cnae nace "
    "cie cid icd dx diagnosis diagnostico dewey wbs"
)
_QUANTITIES = (
    "monto montante preco tarifa fare fee ingresos revenue ventas vendas sales debe haber debit credit balance "
    "unidades units quantidade menge stock existencias ajuste adjustment diferencia difference variacion change"
)
_DEGREES = "lat latitud latitude lon lng"
"""A spreadsheet in Spanish turns the coordinate 40.416775 into 40.416.775, which is no whole number."""


def names_quantity(name: str) -> bool:
    """Whether the name says that the column holds amounts or counts, however they are written."""
    return names_measure(name) or (hints(name, _QUANTITIES) and not names_identifier(name))


def names_dotted_code(name: str) -> bool:
    """Whether the name is that of a version, a chapter or the like, where 2 and 2.0 differ."""
    return hints(name, _DOTTED_CODES)


def is_code(evidence: NumberEvidence, name: str) -> bool:
    """Whether the values are surely codes, such as card numbers, versions or IP addresses. No question is asked."""
    integers = [shape for shape in evidence.numbers if shape.isdigit()]
    exponents = [shape for shape in evidence.numbers if re.search(_HAS_EXPONENT, shape)]
    all_whole = len(integers) + len(exponents) == len(evidence.numbers)
    longest_integer = max(map(len, integers), default=0)
    if names_identifier(name) and (evidence.leftovers or exponents):
        return True
    if all_whole and exponents and longest_integer >= _LONG_CODE_DIGITS:
        return True
    if names_measure(name):
        return False
    if all_whole:
        return longest_integer > INTEGER_DIGITS or any(re.fullmatch(SHORTENED, shape) for shape in exponents)
    return (
        names_dotted_code(name)
        or (hints(name, _DEGREES) and any(shape.count(".") > 1 for shape in evidence.numbers))
        or all(re.fullmatch(_IP_ADDRESS, shape) for shape in evidence.numbers)
    )


def may_be_outline(shapes: set[str]) -> bool:
    """Whether short numbers count as sections or versions do, and two such as 1.1 and 1.10 would become one.

    `shapes` are the column's numbers, in which each `TELLING_DECIMAL` still has its digits.
    """
    if not all(re.fullmatch(OUTLINE_NUMBER, shape) for shape in shapes):
        return False
    fractions = {shape.partition(".")[2] for shape in shapes}
    would_merge = any("." in shape and f"{shape}0" in shapes for shape in shapes)
    like_prices = "11" not in fractions and any(re.fullmatch(ROUND_CENTS, fraction) for fraction in fractions)
    return would_merge and "10" in fractions and not like_prices


def as_plain_shapes(shapes: Counter[str]) -> Counter[str]:
    """Write the digits of each `TELLING_DECIMAL` as 9 too, so that other tests have few shapes to go through."""
    plain_shapes: Counter[str] = Counter()
    for shape, count in shapes.items():
        is_telling = re.fullmatch(TELLING_DECIMAL, shape)
        plain_shapes[re.sub("(?!^0)[0-9]", "9", shape) if is_telling else shape] += count
    return plain_shapes


def may_be_codes(evidence: NumberEvidence, type_name: str) -> bool:
    """Whether numbers with no unit have a form that codes have too, so that the user must be asked.

    `kinds/number.py` makes the same tests of later loads, as drift checks.
    """

    def any_fits(pattern: str) -> bool:
        return any(re.fullmatch(pattern, shape) for shape in evidence.numbers)

    if type_name == "integer":
        all_small = all(size_of(shape, "either").whole <= GRADE_DIGITS for shape in evidence.numbers)
        may_be_grades = any_fits(GRADE) and all_small
        may_be_phones = any_fits(DIALLED) and not any_fits(_NEGATIVE)
        return may_be_grades or may_be_phones or any_fits(SHORTENED)
    # 250.0 and 250.00 are different diagnoses, and such codes all have one width before the point.
    widths = {len(shape.partition(".")[0]) for shape in evidence.numbers}
    return any_fits(".*[.]0") and any_fits(".*[.]00") and len(widths) == 1
