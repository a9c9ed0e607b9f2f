"""Brazilian personal tax numbers: nine digits and two check digits modulo 11."""

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.rules.checked import checked_kind, checksum, eleven_digit


def check(code: Expr) -> Expr:
    cpf = ex.when(ex.matches(code, "[0-9]{11}") & ~ex.is_in(code, [digit * 11 for digit in "0123456789"]), code)
    return checksum(cpf, eleven_digit(cpf, range(10, 1, -1)) & eleven_digit(cpf, range(11, 1, -1)))


KIND = checked_kind("cpf", "cpf", check, looks="(?:[0-9][ .-]?){11}", digits_only=True)
