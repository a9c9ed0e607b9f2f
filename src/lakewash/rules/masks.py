"""The `mask` step of a plan."""

from lakewash import expr as ex
from lakewash.expr import Expr

HIDDEN = "****"


def mask(value: Expr, method: str) -> Expr:
    """`last4` shows nothing of a value that has no more than four characters. A missing value stays missing."""
    text = ex.to_text(value)
    shown = [(ex.gt(ex.length(text), 4), ex.concat(HIDDEN, ex.substring(text, -4)))] if method == "last4" else []
    return ex.case([*shown, (ex.present(value), HIDDEN)])
