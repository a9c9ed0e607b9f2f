"""Portuguese tax numbers: eight digits and a check digit modulo 11."""

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.rules.checked import checked_kind, checksum, compact, eleven_digit


def normalise(text: Expr) -> Expr:
    return ex.substitute(compact(text), "^PT", "")


def check(code: Expr) -> Expr:
    nif = ex.when(ex.matches(code, "[1-9][0-9]{8}"), code)
    return checksum(nif, eleven_digit(nif, range(9, 1, -1)))


KIND = checked_kind(
    "portuguese_nif", "nif nipc contribuinte", check, normalise, looks="(?:PT ?)?(?:[0-9][ .-]?){9}", digits_only=True
)
