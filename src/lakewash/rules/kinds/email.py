"""Email addresses. Only the form is checked."""

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.rules.checked import INVALID_FORMAT, VALID, checked_kind

PATTERN = ex.called("email", r"[a-zA-Z0-9._%+-]+@[a-zA-Z0-9.-]+\.[a-zA-Z]{2,}")
_LOWERED = ex.called("lower-case email", PATTERN.replace("A-Z", ""))


def normalise(text: Expr) -> Expr:
    return ex.case([(ex.matches(text, _LOWERED), text), (ex.matches(text, PATTERN), ex.lower(text))])


def check(address: Expr) -> Expr:
    return ex.when(ex.present(address), VALID, INVALID_FORMAT)


KIND = checked_kind(
    "email", "email e_mail correo mail", check, normalise, looks="[^ @]+@[^@]+", flag="valid_email", usual=_LOWERED
)
