"""Email addresses. Only the form is checked."""

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.rules.checked import INVALID_FORMAT, VALID, checked_kind

_ADDRESS = ex.named_pattern("email", r"[a-zA-Z0-9._%+-]+@[a-zA-Z0-9.-]+\.[a-zA-Z]{2,}")
_LOWER_CASE_ADDRESS = ex.named_pattern("lower-case email", _ADDRESS.replace("A-Z", ""))
"""Most addresses are already in their normal form, and this finds them with one search."""


def normalise(text: Expr) -> Expr:
    """Put an address in lower case. Anything that is not an address becomes null."""
    return ex.case([(ex.matches(text, _LOWER_CASE_ADDRESS), text), (ex.matches(text, _ADDRESS), ex.lower(text))])


def check(address: Expr) -> Expr:
    """Give the reason for a result of `normalise`, which has already tested the form."""
    return ex.when(ex.present(address), VALID, INVALID_FORMAT)


KIND = checked_kind(
    name="email",
    vocabulary="email e_mail correo mail",
    looks_like="[^ @]+@[^@]+",
    check=check,
    normalise=normalise,
    flag="valid_email",
    usual=_LOWER_CASE_ADDRESS,
)
