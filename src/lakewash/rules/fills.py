"""Statistics to fill missing values with, in the column's own type."""

from decimal import Decimal
from fractions import Fraction

from lakewash import expr as ex
from lakewash.expr import Expr

STATISTICS = ("median", "mean", "mode")


def median(value: Expr) -> Expr:
    """Halfway between the two middle numbers; of two middle dates, the earlier."""
    if value.type.temporal:
        return ex.convert(ex.from_micros(ex.quantile(ex.epoch_micros(value), Fraction(1, 2))), value.type)
    low, high = (ex.quantile(value, Fraction(1, 2), upper) for upper in (False, True))
    return ex.multiply(ex.add(low, high), Decimal("0.5"))


def statistic(value: Expr, name: str) -> Expr:
    """A mean or median is rounded to the column's decimal places. Of several modes, the first as text is taken."""
    value = ex.finite(value)
    if value.type.opaque:
        raise ex.MismatchError(f"{value.type} has no {name}")
    if name == "mode":
        return ex.convert(ex.commonest(ex.to_text(value)), value.type)
    if not (value.type.numeric or (name == "median" and value.type.temporal)):
        raise ex.MismatchError(f"{value.type} has no {name}")
    figure = median(value) if name == "median" else ex.mean(value)
    return ex.convert(ex.round_to(figure, value.type.scale), value.type) if value.type.exact else figure
