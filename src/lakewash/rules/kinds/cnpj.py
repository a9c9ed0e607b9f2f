"""Brazilian company numbers: twelve digits or letters, and two check digits modulo 11."""

from string import ascii_uppercase, digits

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.rules.checked import checked_kind, checksum_reason, passes_modulo_11

_FORM = "[0-9A-Z]{12}[0-9]{2}"
_ALL_ZEROS = "^0{12}"
"""This passes the check, but is a placeholder."""
_FIRST_WEIGHTS = [5, 4, 3, 2, 9, 8, 7, 6, 5, 4, 3, 2]
_SECOND_WEIGHTS = [6, *_FIRST_WEIGHTS]
_CHARACTER_VALUES = {char: ord(char) - ord("0") for char in digits + ascii_uppercase}
"""A character counts as its ASCII code less 48, so A is 17."""


def _value_of(character: Expr) -> Expr:
    return ex.lookup(character, _CHARACTER_VALUES)


def check(code: Expr) -> Expr:
    """Give the reason for a compact CNPJ."""
    cnpj = ex.when(ex.matches(code, _FORM) & ~ex.contains(code, _ALL_ZEROS), code)
    passes = passes_modulo_11(cnpj, _FIRST_WEIGHTS, _value_of) & passes_modulo_11(cnpj, _SECOND_WEIGHTS, _value_of)
    return checksum_reason(cnpj, passes)


KIND = checked_kind(
    name="cnpj",
    vocabulary="cnpj",
    looks_like="(?:[0-9A-Z][ ./-]?){12}[0-9]{2}",
    check=check,
    digits_only=True,
)
