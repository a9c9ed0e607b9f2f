"""A plan's constants, read by the type of their column."""

import datetime as dt
from decimal import Context, Decimal

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.rules.kinds.boolean import LETTERS, WORDS

_EXAMPLES = {"date": "2024-12-31", "timestamp": "2024-12-31 23:59:00", "boolean": "true", "integer": "1234"}


def constant(text: str, of: ex.Type, exact: bool = True) -> Expr:
    """Raises MismatchError if it is not of that type. A bound need not be `exact`: any number will do for a number."""
    try:
        return _read(text, of, exact)
    except (ValueError, ArithmeticError, KeyError):
        example = _EXAMPLES.get(of.family, "1234.5")
        raise ex.MismatchError(f"{text!r} does not fit {of}; write it like {example}") from None


def _read(text: str, of: ex.Type, exact: bool) -> Expr:
    if of.exact:
        number = Decimal(text)
        if not number.is_finite() or len(f"{number:f}") > 39:
            raise ValueError(text)
        if not exact:
            return ex.lit(number)
        fitted = number.quantize(Decimal(1).scaleb(-of.scale), context=Context(prec=of.precision))
        if fitted != number or (of.family == "integer" and abs(fitted) >= 2**63):
            raise ValueError(text)
        return ex.lit(int(fitted)) if of.family == "integer" else ex.lit(fitted, of)
    readers = {
        "text": str,
        "double": float,
        "date": dt.date.fromisoformat,
        "timestamp": dt.datetime.fromisoformat,
        "boolean": lambda word: (WORDS | LETTERS)[word.lower()],
    }
    return ex.lit(readers[of.family](text))  # type: ignore[operator]


def spelled(text: str, of: ex.Type) -> str:
    """As `to_text` would write that value of a typed column, so that `-999` finds -999.0."""
    try:
        value = constant(text, of).detail
    except ex.MismatchError:
        return text
    if isinstance(value, dt.datetime):
        return value.replace(tzinfo=None).isoformat(" ").rstrip("0" * bool(value.microsecond))
    if isinstance(value, float):
        return repr(value).replace("nan", "NaN").replace("e-0", "e-")
    return f"{value:f}" if isinstance(value, Decimal) else str(value).lower() if isinstance(value, bool) else str(value)
