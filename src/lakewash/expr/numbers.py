"""Arithmetic. Integers and decimals stay exact, and give null when they overflow. Division by zero gives null.

Much of this module chooses decimal types in which neither engine would round or raise.
"""

import operator
from collections.abc import Callable

import polars as pl

from lakewash.expr.leaves import Operand, lit
from lakewash.expr.logic import as_decimal, common_type, ge, lt, ne, when, widen
from lakewash.expr.node import Expr, operation
from lakewash.expr.types import BOOLEAN, DOUBLE, INTEGER, MAX_PRECISION, MismatchError, Type, decimal

QUOTIENT_SCALE = 6
"""The decimal places of a quotient. It is also the fewest that Spark keeps when a result outgrows 38 digits."""
_Binary = Callable[[pl.Expr, pl.Expr], pl.Expr]


def _same_family(*operands: Operand) -> tuple[Expr, ...]:
    """Bring numbers to one family: all integers, all doubles or all decimals. Each decimal keeps its own scale."""
    values = [lit(operand) for operand in operands]
    for value in values:
        if not value.type.numeric:
            raise MismatchError(f"expected a number, but got {value.type}")
    shared = common_type(*(value.type for value in values))
    return tuple(as_decimal(value) if shared.family == "decimal" else widen(value, shared) for value in values)


def add(left: Operand, right: Operand) -> Expr:
    """`left + right`; null if either is null, or if an integer or a decimal overflows."""
    return _add_or_subtract(left, right, operator.add, "+", "try_add")


def subtract(left: Operand, right: Operand) -> Expr:
    """`left - right`; null if either is null, or if an integer or a decimal overflows."""
    return _add_or_subtract(left, right, operator.sub, "-", "try_subtract")


def _add_or_subtract(left: Operand, right: Operand, polars: _Binary, sign: str, try_function: str) -> Expr:
    """Add or subtract. Decimals are first held to 37 digits, which leaves one for the carry."""
    a, b = _same_family(left, right)
    shared = common_type(a.type, b.type)
    if shared.family != "decimal":
        return _non_decimal(a, b, polars, sign, try_function)
    room = decimal(min(shared.precision, MAX_PRECISION - 1), shared.scale)
    result = decimal(room.precision + 1, room.scale)
    args = widen(a, room), widen(b, room)
    return operation(result, args, lambda x, y: polars(x, y).cast(result.polars), lambda x, y: f"({x} {sign} {y})")


def multiply(left: Operand, right: Operand) -> Expr:
    """`left * right`, with every decimal place; null if either is null, or if an integer or a decimal overflows.

    Raises MismatchError if the two sides have more than 35 decimal places between them.
    """
    a, b = _same_family(left, right)
    if a.type.family != "decimal":
        return _non_decimal(a, b, operator.mul, "*", "try_multiply")
    scale = a.type.scale + b.type.scale
    room = MAX_PRECISION - 1 - scale  # The digits that the product may have before its point.
    if room < 2:
        raise MismatchError("the product has too many decimal places; round one side first")
    may_overflow = a.type.integer_digits + b.type.integer_digits > room
    if may_overflow and scale > QUOTIENT_SCALE:  # Spark would drop places, so the sides share the room instead.
        left_digits = min(a.type.integer_digits, max(room - b.type.integer_digits, room // 2))
        a = widen(a, decimal(left_digits + a.type.scale, a.type.scale))
        b = widen(b, decimal(room - left_digits + b.type.scale, b.type.scale))
    elif may_overflow:
        a = when(lt(absolute(multiply(_rough(a), _rough(b))), 10.0**room), a)
    result = decimal(a.type.precision + b.type.precision + 1, scale)
    return operation(
        result,
        (a, b),
        lambda x, y: (x.cast(pl.Decimal(MAX_PRECISION, scale), strict=False) * y).cast(result.polars),
        lambda x, y: f"({x} * {y})",
    )


def _non_decimal(a: Expr, b: Expr, polars: _Binary, sign: str, try_function: str) -> Expr:
    """Arithmetic on two doubles or two integers. Polars would wrap on overflow, so it works in 128 bits."""
    if a.type == DOUBLE:
        return operation(DOUBLE, (a, b), polars, lambda x, y: f"({x} {sign} {y})")
    return operation(
        INTEGER,
        (a, b),
        lambda x, y: polars(x.cast(pl.Int128), y.cast(pl.Int128)).cast(pl.Int64, strict=False),
        lambda x, y: f"{try_function}({x}, {y})",
    )


def divide(left: Operand, right: Operand) -> Expr:
    """`left / right`; null if either is null or `right` is zero.

    As in Spark, the result has six decimal places if either side is a decimal and neither a double. It is then null
    if `left` reaches 1e18 or the result 1e17. Otherwise, and for decimals with too many places, it is a double.
    """
    a, b = _same_family(left, right)
    b = when(ne(b, 0), b)
    if a.type.family != "decimal":
        return operation(
            DOUBLE,
            (widen(a, DOUBLE), widen(b, DOUBLE)),
            lambda x, y: x / (y * x.is_not_null()),  # Polars would multiply by a constant's reciprocal, inexactly.
            lambda x, y: f"({x} / {y})",
        )
    if a.type.scale > QUOTIENT_SCALE + b.type.scale or max(a.type.scale, b.type.scale) > 18:
        return divide(widen(a, DOUBLE), b)
    result = decimal(18 + QUOTIENT_SCALE, QUOTIENT_SCALE)
    a = when(lt(absolute(_rough(a)), 1e18) & lt(absolute(divide(_rough(a), _rough(b))), 1e17), a)
    return operation(
        result,
        (widen(a, decimal(MAX_PRECISION, a.type.scale)), b),
        lambda x, y: _rounded(x.cast(pl.Decimal(MAX_PRECISION, 19)) / y, result),
        lambda x, y: f"CAST({x} / {y} AS {result.sql})",
    )


def _rough(value: Expr) -> Expr:
    """The value as a double, which is near enough to tell whether a result would overflow."""
    return operation(DOUBLE, (value,), lambda x: x.cast(pl.Float64), lambda x: f"CAST({x} AS DOUBLE)")


def _rounded(value: pl.Expr, result: Type) -> pl.Expr:
    return value.round(result.scale, mode="half_away_from_zero").cast(result.polars, strict=False)


def round_to(value: Expr, scale: int) -> Expr:
    """The number as a decimal with `scale` places; null for null, NaN, an infinity, or a number that does not fit.

    Halves go away from zero. A double is rounded as it is written, so 2.675 gives 2.68.
    """
    (value,) = _same_family(value)
    if value.type == DOUBLE:
        result = decimal(MAX_PRECISION, scale)
        fine = pl.Decimal(MAX_PRECISION, max(scale, 20))
        return operation(
            result,
            (value,),
            lambda x: pl.coalesce(
                _rounded(x.cast(pl.String).cast(fine, strict=False), result),
                x.cast(pl.String).cast(result.polars, strict=False),
            ),
            lambda x: f"try_cast({x} AS {result.sql})",
        )
    value = as_decimal(value)
    if scale >= value.type.scale:
        return widen(value, decimal(value.type.integer_digits + scale, scale))
    result = decimal(value.type.integer_digits + 1 + scale, scale)  # Rounding 9.9 up takes one more digit.
    room = widen(value, decimal(min(value.type.precision, MAX_PRECISION - 1), value.type.scale))
    return operation(
        result,
        (room,),
        lambda x: _rounded(x.cast(pl.Decimal(MAX_PRECISION, value.type.scale)), result),
        lambda x: f"CAST({x} AS {result.sql})",
    )


def absolute(value: Expr) -> Expr:
    """The number without its sign; null for null, and for one so far below zero that its opposite overflows."""
    (value,) = _same_family(value)
    if value.type == INTEGER or value.type.precision > 34:  # Spark's abs rounds a decimal to 34 digits.
        return when(ge(value, 0), value, subtract(0, value))
    return operation(value.type, (value,), pl.Expr.abs, lambda x: f"abs({x})")


def modulo(value: Expr, divisor: int) -> Expr:
    """The remainder of an integer divided by a positive `divisor`. It is never negative; null for null."""
    is_power_of_two = divisor.bit_count() == 1
    return operation(
        INTEGER,
        (widen(value, INTEGER),),
        lambda x: x & (divisor - 1) if is_power_of_two else x % divisor,
        lambda x: f"pmod({x}, {divisor}L)",
    )


def fraction(value: Expr) -> Expr:
    """What a double that is not negative has after its decimal point; null for null."""
    return operation(DOUBLE, (widen(value, DOUBLE),), lambda x: x - x.floor(), lambda x: f"({x} % 1D)")


def quotient(value: Expr, divisor: int) -> Expr:
    """An integer divided by a positive `divisor` and rounded down, so -7 by 2 gives -4; null for null."""
    return operation(
        INTEGER,
        (widen(value, INTEGER),),
        lambda x: x // divisor,
        lambda x: f"({x} DIV {divisor}L - IF({x} % {divisor}L < 0, 1L, 0L))",
    )


def finite(value: Expr) -> Expr:
    """The value, with NaN and the infinities as null. A value that is not a double is returned as it is."""
    if value.type.family != "double":
        return value
    return when(operation(BOOLEAN, (value,), pl.Expr.is_finite, lambda x: f"(NOT isnan({x} - {x}))"), value)
