"""Portuguese tax numbers: eight digits and a check digit modulo 11."""

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.rules.checked import checked_kind, checksum_reason, compact, passes_modulo_11

_FORM = "[1-9][0-9]{8}"
_WEIGHTS = [9, 8, 7, 6, 5, 4, 3, 2]


def normalise(text: Expr) -> Expr:
    """Remove the separators, and the PT that a VAT number starts with."""
    return ex.substitute(compact(text), "^PT", "")


def check(code: Expr) -> Expr:
    """Give the reason for a normalised NIF."""
    nif = ex.when(ex.matches(code, _FORM), code)
    return checksum_reason(nif, passes_modulo_11(nif, _WEIGHTS))


KIND = checked_kind(
    name="portuguese_nif",
    vocabulary="nif nipc contribuinte",
    looks_like="(?:PT ?)?(?:[0-9][ .-]?){9}",
    check=check,
    normalise=normalise,
    digits_only=True,
)
