"""International bank account numbers (ISO 13616): with the first four characters moved to the end, 1 modulo 97."""

from string import ascii_uppercase

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.rules.checked import checked_kind, checksum

# The length is checked for these countries, and the checksum for all.
LENGTHS = {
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
CHUNK = 14


def check(code: Expr) -> Expr:
    size = ex.length(code)
    sized = ex.eq(ex.coalesce(ex.lookup(ex.substring(code, 0, 2), LENGTHS), size), size)
    iban = ex.when(ex.matches(code, "[A-Z]{2}[0-9]{2}[0-9A-Z]{11,30}") & sized, code)
    digits = ex.concat(ex.substring(iban, 4), ex.substring(iban, 0, 4))
    for value, letter in enumerate(ascii_uppercase, 10):
        digits = ex.replace(digits, letter, str(value))
    digits, rest = ex.pad(digits, 5 * CHUNK), ex.lit(0)
    for start in range(0, 5 * CHUNK, CHUNK):
        rest = ex.modulo(ex.add(ex.multiply(rest, 10**CHUNK), ex.whole(ex.substring(digits, start, CHUNK))), 97)
    return checksum(iban, ex.eq(rest, 1))


KIND = checked_kind("iban", "iban", check, looks="[A-Za-z]{2}[0-9]{2}[0-9A-Za-z .-]{11,40}")
