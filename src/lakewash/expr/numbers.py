"""Arithmetic. Integers and decimals stay exact; overflow and division by zero give null."""

import operator
from collections.abc import Callable

import polars as pl

from lakewash.expr.leaves import Operand, lit
from lakewash.expr.logic import as_decimal, common_type, ge, lt, ne, when, widen
from lakewash.expr.node import Expr, operation
from lakewash.expr.types import BOOLEAN, DOUBLE, INTEGER, MAX_PRECISION, MismatchError, Type, decimal

QUOTIENT_SCALE = 6
_Binary = Callable[[pl.Expr, pl.Expr], pl.Expr]


def _operands(*operands: Operand) -> tuple[Expr, ...]:
    """All integers, all doubles or all decimals, each decimal with its own scale."""
    values = [lit(one) for one in operands]
    for value in values:
        if not value.type.numeric:
            raise MismatchError(f"expected a number, but got {value.type}")
    shared = common_type(*(value.type for value in values))
    return tuple(as_decimal(value) if shared.family == "decimal" else widen(value, shared) for value in values)


def add(left: Operand, right: Operand) -> Expr:
    return _sum(left, right, operator.add, "+", "try_add")


def subtract(left: Operand, right: Operand) -> Expr:
    return _sum(left, right, operator.sub, "-", "try_subtract")


def _sum(left: Operand, right: Operand, polars: _Binary, sign: str, lenient: str) -> Expr:
    a, b = _operands(left, right)
    shared = common_type(a.type, b.type)
    if shared.family != "decimal":
        return _plain(a, b, polars, sign, lenient)
    room = decimal(min(shared.precision, MAX_PRECISION - 1), shared.scale)
    result = decimal(room.precision + 1, room.scale)
    args = widen(a, room), widen(b, room)
    return operation(result, args, lambda x, y: polars(x, y).cast(result.polars), lambda x, y: f"({x} {sign} {y})")


def multiply(left: Operand, right: Operand) -> Expr:
    """A product keeps every decimal place. One that does not fit 38 digits is null."""
    a, b = _operands(left, right)
    if a.type.family != "decimal":
        return _plain(a, b, operator.mul, "*", "try_multiply")
    scale = a.type.scale + b.type.scale
    room, wholes = MAX_PRECISION - 1 - scale, [one.type.precision - one.type.scale for one in (a, b)]
    if room < 2:
        raise MismatchError("the product has too many decimal places; round one side first")
    if sum(wholes) > room and scale > QUOTIENT_SCALE:  # Spark would drop places, so the sides share the room instead.
        share = min(wholes[0], max(room - wholes[1], room // 2))
        a, b = (
            widen(one, decimal(whole + one.type.scale, one.type.scale))
            for one, whole in ((a, share), (b, room - share))
        )
    elif sum(wholes) > room:
        a = when(lt(absolute(multiply(_rough(a), _rough(b))), 10.0**room), a)
    result = decimal(a.type.precision + b.type.precision + 1, scale)
    return operation(
        result,
        (a, b),
        lambda x, y: (x.cast(pl.Decimal(MAX_PRECISION, scale), strict=False) * y).cast(result.polars),
        lambda x, y: f"({x} * {y})",
    )


def _plain(a: Expr, b: Expr, polars: _Binary, sign: str, lenient: str) -> Expr:
    if a.type == DOUBLE:
        return operation(DOUBLE, (a, b), polars, lambda x, y: f"({x} {sign} {y})")
    return operation(
        INTEGER,
        (a, b),
        lambda x, y: polars(x.cast(pl.Int128), y.cast(pl.Int128)).cast(pl.Int64, strict=False),
        lambda x, y: f"{lenient}({x}, {y})",
    )


def divide(left: Operand, right: Operand) -> Expr:
    """As in Spark: six decimal places if either side is a decimal and neither a double, and otherwise a double."""
    a, b = _operands(left, right)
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
    """Near enough to tell whether a result would overflow."""
    return operation(DOUBLE, (value,), lambda x: x.cast(pl.Float64), lambda x: f"CAST({x} AS DOUBLE)")


def _rounded(value: pl.Expr, result: Type) -> pl.Expr:
    return value.round(result.scale, mode="half_away_from_zero").cast(result.polars, strict=False)


def round_to(value: Expr, scale: int) -> Expr:
    """A decimal with `scale` places; halves go away from zero. A double is rounded as it is written."""
    (value,) = _operands(value)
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
    result = decimal(value.type.precision - value.type.scale + scale + (scale < value.type.scale), scale)
    if scale >= value.type.scale:
        return widen(value, result)
    room = widen(value, decimal(min(value.type.precision, MAX_PRECISION - 1), value.type.scale))
    return operation(
        result,
        (room,),
        lambda x: _rounded(x.cast(pl.Decimal(MAX_PRECISION, value.type.scale)), result),
        lambda x: f"CAST({x} AS {result.sql})",
    )


def absolute(value: Expr) -> Expr:
    (value,) = _operands(value)
    if value.type == INTEGER or value.type.precision > 34:  # Spark's abs rounds a decimal to 34 digits.
        return when(ge(value, 0), value, subtract(0, value))
    return operation(value.type, (value,), pl.Expr.abs, lambda x: f"abs({x})")


def modulo(value: Expr, divisor: int) -> Expr:
    """Of an integer by a positive one; never negative."""
    return operation(INTEGER, (widen(value, INTEGER),), lambda x: x % divisor, lambda x: f"pmod({x}, {divisor}L)")


def quotient(value: Expr, divisor: int) -> Expr:
    """Of an integer by a positive one, rounded down."""
    return operation(
        INTEGER,
        (widen(value, INTEGER),),
        lambda x: x // divisor,
        lambda x: f"({x} DIV {divisor}L - IF({x} % {divisor}L < 0, 1L, 0L))",
    )


def finite(value: Expr) -> Expr:
    """The value, with NaN and the infinities as null."""
    if value.type.family != "double":
        return value
    return when(operation(BOOLEAN, (value,), pl.Expr.is_finite, lambda x: f"(NOT isnan({x} - {x}))"), value)
