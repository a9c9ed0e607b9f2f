"""Codes that only look like numbers. Needs only the standard library."""

import re

from lakewash.rules.hints import hints, names_identifier, names_measure
from lakewash.rules.number_forms import NumberEvidence, size_of

LEADING_ZERO = "[(+-]?0[0-9]+(?:[.][0-9]+)?[)-]?"
LETTER_E = "[0-9]+[eE][0-9]+"
"""12E3 is a reference. A program writes 12E+3."""
SHORTENED = r"[0-9](?:[.,][0-9]{1,5})?E\+(?:1[1-9]|2[0-9])"
"""What a spreadsheet makes of twelve digits or more when it saves them as CSV."""
GRADE = r"[0-9]{1,2} ?-|\([0-9]{1,2}\)"
"""3- and (3) are negative in accounts, but among small whole numbers they may be a grade or a note."""
DIALLED = r"\+[0-9][0-9 ]{7,}"
_DOTTED_CODES = (
    "ip version versao release firmware capitulo chapter apartado epigrafe seccion section clause clausula cnae nace "
    "cie cid icd dx diagnosis diagnostico dewey wbs"
)
_QUANTITIES = (
    "monto montante preco tarifa fare fee ingresos revenue ventas vendas sales debe haber debit credit balance "
    "unidades units quantidade menge stock existencias ajuste adjustment diferencia difference variacion change"
)


def names_quantity(name: str) -> bool:
    """Whether the name says that the column holds amounts or counts, however they are written."""
    return names_measure(name) or (hints(name, _QUANTITIES) and not names_identifier(name))


def names_dotted_code(name: str) -> bool:
    """Whether the name is that of a version, a chapter or the like, where 2 and 2.0 differ."""
    return hints(name, _DOTTED_CODES)


def is_code(found: NumberEvidence, name: str) -> bool:
    """Whether a number would damage these digits: a card number, `1.10` as a version, or an IP address."""
    integers = [text for text in found.numbers if text.isdigit()]
    exponents = [text for text in found.numbers if re.search("[0-9][eE][+-]?[0-9]", text)]
    whole = len(integers) + len(exponents) == len(found.numbers)
    damaged = (
        (whole and any(len(text) > 18 for text in integers))
        or (names_dotted_code(name) and not whole)
        or (hints(name, "lat latitud latitude lon lng") and any(text.count(".") > 1 for text in found.numbers))
        or (whole and any(re.fullmatch(SHORTENED, text) for text in exponents))
        or all(re.fullmatch(r"(9+[.]){3}9+", text) for text in found.numbers)
    )
    return (
        (damaged and not names_measure(name))
        or (names_identifier(name) and bool(found.leftovers or exponents))
        or (whole and bool(exponents) and any(len(text) > 10 for text in integers))
    )


def may_be_codes(found: NumberEvidence, type_name: str) -> bool:
    """Whether numbers with no unit have a form that codes have too. `number.code_misfits` asks it of later loads."""

    def has(pattern: str) -> bool:
        return any(re.fullmatch(pattern, text) for text in found.numbers)

    if type_name == "integer":
        small = all(size_of(text, "either")[0] <= 2 for text in found.numbers)
        negative = has("[(−–-].*[1-9].*|.*[1-9].*-")
        return (has(GRADE) and small) or (has(DIALLED) and not negative) or has(SHORTENED)
    widths = {len(text.partition(".")[0]) for text in found.numbers}
    return has(".*[.]0") and has(".*[.]00") and len(widths) == 1
