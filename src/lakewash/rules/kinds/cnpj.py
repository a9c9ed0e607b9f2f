"""Brazilian company numbers: twelve digits or letters, and two check digits modulo 11."""

from string import ascii_uppercase, digits

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.rules.checked import checked_kind, checksum, eleven_digit

WEIGHTS = [6, 5, 4, 3, 2, 9, 8, 7, 6, 5, 4, 3, 2]
VALUES = {char: ord(char) - ord("0") for char in digits + ascii_uppercase}


def check(code: Expr) -> Expr:
    cnpj = ex.when(ex.matches(code, "[0-9A-Z]{12}[0-9]{2}") & ~ex.contains(code, "^0{12}"), code)
    first, second = (
        eleven_digit(cnpj, weights, lambda char: ex.lookup(char, VALUES)) for weights in (WEIGHTS[1:], WEIGHTS)
    )
    return checksum(cnpj, first & second)


KIND = checked_kind("cnpj", "cnpj", check, looks="(?:[0-9A-Z][ ./-]?){12}[0-9]{2}", digits_only=True)
