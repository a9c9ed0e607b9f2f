"""International bank account numbers (ISO 13616)."""

from string import ascii_uppercase

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.rules.checked import checked_kind, checksum_reason

_FORM = "[A-Z]{2}[0-9]{2}[0-9A-Z]{11,30}"
"""A country, two check digits, and the account."""
_LENGTHS = {
    "AD": 24,
    "BE": 16,
    "BR": 29,
    "CH": 21,
    "DE": 22,
    "ES": 24,
    "FR": 27,
    "GB": 22,
    "IE": 22,
    "IT": 27,
    "NL": 18,
    "PT": 25,
}
"""The length is checked for these countries, and the checksum for all."""
_MOST_DIGITS = 70
"""Room for the longest IBAN, once each of its letters is written as two digits."""
_CHUNK_DIGITS = 14
"""So many digits, after a remainder of two, fit in a 64-bit integer."""


def check(code: Expr) -> Expr:
    """Give the reason for a compact IBAN.

    The first four characters move to the end, and the letters become 10 to 35. That number must be 1 modulo 97.
    """
    length = ex.length(code)
    country = ex.substring(code, 0, 2)
    has_right_length = ex.eq(ex.coalesce(ex.lookup(country, _LENGTHS), length), length)
    iban = ex.when(ex.matches(code, _FORM) & has_right_length, code)
    digits = ex.concat(ex.substring(iban, 4), ex.substring(iban, 0, 4))
    for value, letter in enumerate(ascii_uppercase, 10):
        digits = ex.replace(digits, letter, str(value))
    return checksum_reason(iban, ex.eq(_modulo_97(digits), 1))


def _modulo_97(digits: Expr) -> Expr:
    """The remainder of a number that is too long for any type, worked out a chunk at a time."""
    padded = ex.pad(digits, _MOST_DIGITS)
    remainder = ex.lit(0)
    for start in range(0, _MOST_DIGITS, _CHUNK_DIGITS):
        chunk = ex.whole(ex.substring(padded, start, _CHUNK_DIGITS))
        remainder = ex.modulo(ex.add(ex.multiply(remainder, 10**_CHUNK_DIGITS), chunk), 97)
    return remainder


KIND = checked_kind(
    name="iban",
    vocabulary="iban",
    looks_like="[A-Za-z]{2}[0-9]{2}[0-9A-Za-z .-]{11,40}",
    check=check,
)
