"""A column's statistics, as the plan's steps use them: values to fill with, and the bounds for outliers."""

from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from lakewash import expr as ex
from lakewash.expr import Expr

STATISTICS = ("median", "mean", "mode")
"""What a plan can fill missing values with."""
_FEWEST_FOR_BOUNDS = 4
"""A column with fewer values has no bounds, and so no outliers."""
_ROUNDING_ERROR = 1e-9
"""The share by which a computed mean may be off. Without this allowance, equal values could all be outliers."""


def median(value: Expr) -> Expr:
    """Give the median: halfway between the two middle numbers, or the earlier of two middle dates."""
    half = Fraction(1, 2)
    if value.type.temporal:
        return ex.convert(ex.from_micros(ex.quantile(ex.epoch_micros(value), half)), value.type)
    lower_middle = ex.quantile(value, half)
    upper_middle = ex.quantile(value, half, upper=True)
    return ex.multiply(ex.add(lower_middle, upper_middle), Decimal("0.5"))


def statistic(value: Expr, name: str) -> Expr:
    """Give one of the `STATISTICS` in the column's own type. Raises MismatchError if the type has no such statistic.

    A mean or a median is rounded to the column's decimal places. Of several modes, the first as text is taken.
    """
    value = ex.finite(value)
    if value.type.opaque:
        raise ex.MismatchError(f"{value.type} has no {name}")
    if name == "mode":
        return ex.convert(ex.commonest(ex.to_text(value)), value.type)
    if not (value.type.numeric or (name == "median" and value.type.temporal)):
        raise ex.MismatchError(f"{value.type} has no {name}")
    figure = median(value) if name == "median" else ex.mean(value)
    return ex.convert(ex.round_to(figure, value.type.scale), value.type) if value.type.exact else figure


class Bounds(NamedTuple):
    """The least and the greatest value that is no outlier. Both are null for a column with too few values."""

    low: Expr
    high: Expr


def bounds(value: Expr, method: str, k: Expr) -> Bounds:
    """Give the bounds `k` interquartile ranges beyond the quartiles for `iqr`, or else `k` deviations from the mean."""
    value = ex.finite(value)
    count = ex.count(ex.present(value))
    if method == "iqr":
        q1 = ex.quantile(value, Fraction(1, 4)).named("q1")
        q3 = ex.quantile(value, Fraction(3, 4)).named("q3")
        return fences(q1, q3, ex.subtract(q3, q1), k, count)
    mean = ex.mean(value)
    deviation = ex.deviation(value)
    least_spread = ex.multiply(ex.absolute(mean), _ROUNDING_ERROR)
    return fences(mean, mean, ex.when(ex.lt(deviation, least_spread), least_spread, deviation), k, count)


def fences(low: Expr, high: Expr, spread: Expr, k: Expr, count: Expr) -> Bounds:
    """Give the bounds that lie `k` times `spread` below `low` and above `high`, for a column of `count` values."""
    reach = ex.when(ex.ge(count, _FEWEST_FOR_BOUNDS), ex.multiply(spread, k)).named("reach")
    return Bounds(ex.subtract(low, reach), ex.add(high, reach))


def outside(value: Expr, low: Expr, high: Expr) -> Expr:
    """Whether a value is an outlier. A missing value is not, and nor is NaN."""
    # Both engines take NaN to be greater than infinity.
    is_number = ex.le(value, float("inf")) if value.type.family == "double" else ex.TRUE
    is_beyond = _is_beyond(value, low, is_lower=True) | _is_beyond(value, high, is_lower=False)
    return ex.holds(is_number & is_beyond).named("outlier")


def _is_beyond(value: Expr, bound: Expr, *, is_lower: bool) -> Expr:
    """Whether a value has passed a bound. The bound is put in the value's type, since widening every value is slow."""
    passes = ex.lt if is_lower else ex.gt
    if not value.type.exact or bound.type == value.type:
        return passes(value, bound)
    edge = _round_inward(bound, value.type, is_lower=is_lower).named("low_edge" if is_lower else "high_edge")
    # A bound that the type cannot hold is on the same side of every value as it is of zero.
    return ex.when(ex.present(edge), passes(value, edge), ex.present(value) & passes(0, bound))


def capped(value: Expr, low: Expr, high: Expr) -> Expr:
    """Move an outlier to the nearest value of its own type that is within the bounds."""
    lowest = _round_inward(low, value.type, is_lower=True)
    highest = _round_inward(high, value.type, is_lower=False)
    return ex.case([(ex.lt(value, low), lowest), (outside(value, low, high), highest)], value)


def _round_inward(bound: Expr, dtype: ex.Type, *, is_lower: bool) -> Expr:
    """Round a lower bound up, or an upper bound down, to a value of this type."""
    if not dtype.exact:
        return bound
    nearest = ex.round_to(bound, dtype.scale)
    went_outside = ex.lt(nearest, bound) if is_lower else ex.gt(nearest, bound)
    step_inward = Decimal(1 if is_lower else -1).scaleb(-dtype.scale)
    return ex.convert(ex.when(went_outside, ex.add(nearest, step_inward), nearest), dtype)
