"""Brazilian personal tax numbers: nine digits and two check digits modulo 11."""

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.rules.checked import checked_kind, checksum_reason, passes_modulo_11

_FORM = "[0-9]{11}"
_PLACEHOLDERS = [digit * 11 for digit in "0123456789"]
"""These pass the check, but are never issued."""
_FIRST_WEIGHTS = [10, 9, 8, 7, 6, 5, 4, 3, 2]
_SECOND_WEIGHTS = [11, *_FIRST_WEIGHTS]


def check(code: Expr) -> Expr:
    """Give the reason for a compact CPF."""
    cpf = ex.when(ex.matches(code, _FORM) & ~ex.is_in(code, _PLACEHOLDERS), code)
    passes = passes_modulo_11(cpf, _FIRST_WEIGHTS) & passes_modulo_11(cpf, _SECOND_WEIGHTS)
    return checksum_reason(cpf, passes)


KIND = checked_kind(
    name="cpf",
    vocabulary="cpf",
    looks_like="(?:[0-9][ .-]?){11}",
    check=check,
    digits_only=True,
)
