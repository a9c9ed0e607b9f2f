"""The rules that rest on a column's statistics: values to fill with, and outlier bounds."""

from decimal import Decimal
from fractions import Fraction

from lakewash import expr as ex
from lakewash.expr import Expr

# Statistics to fill missing values with, in the column's own type.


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


# The bounds outside which a value is an outlier. With fewer than four values there are none.


FEWEST = 4


def bounds(value: Expr, method: str, k: Expr) -> tuple[Expr, Expr]:
    value = ex.finite(value)
    if method == "iqr":
        low, high = ex.quantile(value, Fraction(1, 4)).named("q1"), ex.quantile(value, Fraction(3, 4)).named("q3")
        return fences(low, high, ex.subtract(high, low), k, ex.count(ex.present(value)))
    mean, deviation = ex.mean(value), ex.deviation(value)
    rounding = ex.multiply(ex.absolute(mean), 1e-9)  # Or the mean of equal values would miss them all.
    return fences(mean, mean, ex.when(ex.lt(deviation, rounding), rounding, deviation), k, ex.count(ex.present(value)))


def fences(low: Expr, high: Expr, spread: Expr, k: Expr, count: Expr) -> tuple[Expr, Expr]:
    reach = ex.when(ex.ge(count, FEWEST), ex.multiply(spread, k)).named("reach")
    return ex.subtract(low, reach), ex.add(high, reach)


def outside(value: Expr, low: Expr, high: Expr) -> Expr:
    """False for a missing value and for NaN."""
    number = ex.le(value, float("inf")) if value.type.family == "double" else ex.TRUE
    return ex.holds(number & (_beyond(value, low, 1) | _beyond(value, high, -1))).named("outlier")


def _beyond(value: Expr, bound: Expr, inward: int) -> Expr:
    """The bound is moved into the value's type, since widening every value is slow. One too large for it stays."""
    passes = ex.lt if inward > 0 else ex.gt
    if not value.type.exact or bound.type == value.type:
        return passes(value, bound)
    edge = _inward(bound, value.type, inward).named("edge")
    return ex.when(ex.present(edge), passes(value, edge), ex.present(value) & passes(0, bound))


def capped(value: Expr, low: Expr, high: Expr) -> Expr:
    """Moved to the nearest value of its own type within the bounds."""
    return ex.case(
        [(ex.lt(value, low), _inward(low, value.type, 1)), (outside(value, low, high), _inward(high, value.type, -1))],
        value,
    )


def _inward(bound: Expr, to: ex.Type, direction: int) -> Expr:
    if not to.exact:
        return bound
    near = ex.round_to(bound, to.scale)
    beyond = ex.lt(near, bound) if direction > 0 else ex.gt(near, bound)
    return ex.convert(ex.when(beyond, ex.add(near, Decimal(direction).scaleb(-to.scale)), near), to)
