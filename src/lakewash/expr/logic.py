"""Comparing, and choosing between values."""

import operator
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal

import polars as pl

from lakewash.expr.leaves import Operand, Value, is_literal, is_nothing, lit, null
from lakewash.expr.node import FALSE, TRUE, Choice, Expr, any_of, operation
from lakewash.expr.types import BOOLEAN, DOUBLE, INTEGER, TIMESTAMP, MismatchError, Type, decimal

DAY = 86_400_000_000  # microseconds


def common_type(*types: Type) -> Type:
    first = types[0]
    if all(one.exact for one in types):
        if all(one.family == "integer" for one in types):
            return INTEGER
        scale = max(one.scale for one in types)
        return decimal(max(one.precision - one.scale for one in types) + scale, scale)
    if all(one.numeric for one in types):
        return DOUBLE
    if all(one == first for one in types):
        return first
    if all(one.temporal for one in types):
        return TIMESTAMP
    raise MismatchError("cannot combine " + " with ".join(dict.fromkeys(map(str, types))))


def widen(value: Expr, to: Type) -> Expr:
    """Move to a type that keeps every decimal place. A value too large for it becomes null."""
    if value.type == to:
        return value
    if is_nothing(value):
        return null(to)
    if to == TIMESTAMP:
        return operation(
            to,
            (value,),
            lambda day: (day.cast(pl.Int64) * DAY).cast(to.polars),
            lambda day: f"timestamp_micros(unix_date({day}) * {DAY}L)",
        )
    if to == DOUBLE and value.type.family != "integer":  # Through text, so that 0.1 stays 0.1.
        return operation(
            to, (value,), lambda x: x.cast(pl.String).cast(pl.Float64), lambda x: f"CAST(CAST({x} AS STRING) AS DOUBLE)"
        )
    return operation(to, (value,), lambda x: x.cast(to.polars, strict=False), lambda x: f"try_cast({x} AS {to.sql})")


def unify(*operands: Operand) -> tuple[Expr, ...]:
    values = [lit(one) for one in operands]
    typed = [one for one in values if not is_nothing(one)] or values
    if any(one.type.family == "decimal" for one in typed):
        typed = [as_decimal(one) for one in typed]
    to = common_type(*(one.type for one in typed))
    return tuple(widen(one, to) for one in values)


def as_decimal(value: Expr) -> Expr:
    """A whole number as a decimal; a literal takes only the digits that it has."""
    if value.type.family != "integer":
        return value
    return lit(Decimal(str(value.detail))) if is_literal(value) else widen(value, decimal(INTEGER.precision, 0))


def _comparison(polars: Callable[[pl.Expr, pl.Expr], pl.Expr], sign: str) -> Callable[[Operand, Operand], Expr]:
    return lambda left, right: operation(BOOLEAN, unify(left, right), polars, lambda a, b: f"({a} {sign} {b})")


eq = _comparison(operator.eq, "=")
ne = _comparison(operator.ne, "<>")
lt = _comparison(operator.lt, "<")
le = _comparison(operator.le, "<=")
gt = _comparison(operator.gt, ">")
ge = _comparison(operator.ge, ">=")


def differs(left: Expr, right: Expr) -> Expr:
    """Like `ne`, but null equals null and differs from every value."""
    if left is right:
        return FALSE
    return operation(BOOLEAN, unify(left, right), pl.Expr.ne_missing, lambda a, b: f"(NOT {a} <=> {b})").deciding()


def is_null(value: Expr) -> Expr:
    if is_nothing(value):
        return TRUE
    return operation(BOOLEAN, (value,), pl.Expr.is_null, lambda a: f"({a} IS NULL)").deciding()


def present(value: Expr) -> Expr:
    if is_nothing(value):
        return FALSE
    return operation(BOOLEAN, (value,), pl.Expr.is_not_null, lambda a: f"({a} IS NOT NULL)").deciding()


def holds(condition: Expr) -> Expr:
    """True where the condition is true; false where it is false or null."""
    return condition if condition.decided or condition in (TRUE, FALSE) else coalesce(condition, False).deciding()


def is_in(value: Expr, choices: Iterable[Operand]) -> Expr:
    literals = [lit(one) for one in choices]
    if not literals or not all(is_literal(one) and one.type == value.type for one in literals):
        return any_of(*(eq(value, one) for one in literals))
    members = pl.Series([one.detail for one in literals], dtype=value.type.polars).implode()
    listed = ", ".join(map(repr, literals))
    return operation(BOOLEAN, (value,), lambda x: x.is_in(members), lambda x: f"({x} IN ({listed}))")


def coalesce(*operands: Operand) -> Expr:
    values = unify(*operands)
    kept = tuple(one for one in values if not is_nothing(one)) or values[:1]
    if len(kept) == 1:
        return kept[0]
    return operation(
        kept[0].type, kept, pl.coalesce, lambda *parts: f"coalesce({', '.join(parts)})", detail=Choice.FIRST
    )


def when(condition: Expr, then: Operand, otherwise: Operand | None = None) -> Expr:
    return case([(condition, then)], otherwise)


def case(branches: Iterable[tuple[Expr, Operand]], otherwise: Operand | None = None) -> Expr:
    """The value of the first true condition. Both engines compute a value only for the rows that take it."""
    pairs = list(branches)
    *values, last = unify(*(value for _, value in pairs), lit(otherwise))
    args: list[Expr] = []
    for (condition, _), value in zip(pairs, values, strict=True):
        if condition is TRUE:
            last = value
            break
        if condition is not FALSE:
            args += [condition & TRUE, value]
    if not args:
        return last
    ends_in_null = is_nothing(last)

    def polars(*parts: pl.Expr) -> pl.Expr:
        chain = pl.when(parts[0]).then(parts[1])
        for condition, value in zip(parts[2:-1:2], parts[3::2], strict=True):
            chain = chain.when(condition).then(value)  # type: ignore[assignment]
        return chain.otherwise(parts[-1])

    def sql(*parts: str) -> str:
        arms = " ".join(f"WHEN {c} THEN {v}" for c, v in zip(parts[:-1:2], parts[1::2], strict=True))
        return f"CASE {arms} END" if ends_in_null else f"CASE {arms} ELSE {parts[-1]} END"

    return operation(last.type, (*args, last), polars, sql, detail=Choice.CASE)


def lookup(key: Expr, table: Mapping[str, Value]) -> Expr:
    """The table's value for a text, or null."""
    entries = {lit(name): lit(value) for name, value in table.items()}
    result = next(iter(entries.values())).type
    pairs = ", ".join(f"{name!r}, {value!r}" for name, value in entries.items())
    return operation(
        result,
        (key,),
        lambda k: k.replace_strict(dict(table), default=None, return_dtype=result.polars),
        lambda k: f"try_element_at(map({pairs}), {k})",
    )
