"""Columns and literal values."""

import datetime as dt
from decimal import Decimal
from functools import cache

import polars as pl

from lakewash.expr.node import FALSE, TRUE, Expr, Reference, operation
from lakewash.expr.quoting import quote_text as quote_text
from lakewash.expr.quoting import quoted as quoted
from lakewash.expr.types import BOOLEAN, DATE, DOUBLE, INTEGER, TEXT, TIMESTAMP, Type, decimal

Value = str | bool | int | float | Decimal | dt.date | dt.datetime
Operand = Expr | Value


def polars_column(name: str) -> pl.Expr:
    """Polars reads `*` and `^...$` as patterns, so such a name is asked for by a pattern that only it fits."""
    special = name == "*" or (name.startswith("^") and name.endswith("$"))
    return pl.col(f"^{pl.escape_regex(name)}$" if special else name)


def column(name: str, of: Type) -> Expr:
    return operation(of, (), lambda: polars_column(name), lambda: quoted(name), detail=Reference(name))


@cache
def null(of: Type) -> Expr:
    return operation(of, (), lambda: pl.lit(None, of.polars), lambda: f"CAST(NULL AS {of.sql})")


def is_literal(expr: Expr) -> bool:
    return not expr.args and isinstance(expr.detail, Value)


def is_nothing(expr: Expr) -> bool:
    return not expr.type.opaque and expr is null(expr.type)


def lit(value: Operand | None, of: Type | None = None) -> Expr:
    """A literal. `of` gives a decimal its precision and scale, and a missing value its type."""
    match value:
        case Expr():
            return value
        case None:
            return null(of or BOOLEAN)
        case bool():
            return TRUE if value else FALSE
        case str():
            return _literal(value, TEXT, quote_text(value))
        case int() if -(2**63) < value < 2**63:
            return _literal(value, INTEGER, f"{value}L")
        case float():
            return _literal(value, DOUBLE, f"CAST('{value!r}' AS DOUBLE)")
        case int() | Decimal():
            whole, _, fraction = f"{Decimal(value):f}".lstrip("-").partition(".")
            of = of or decimal(len(whole) + len(fraction), len(fraction))
            return _literal(Decimal(value), of, f"CAST('{Decimal(value):f}' AS {of.sql})")
        case dt.datetime():
            moment = value.astimezone(dt.UTC) if value.tzinfo else value.replace(tzinfo=dt.UTC)
            return _literal(moment, TIMESTAMP, f"TIMESTAMP '{moment.isoformat(' ')}'")
        case dt.date():
            return _literal(value, DATE, f"DATE '{value.isoformat()}'")


def _literal(value: Value, of: Type, sql: str) -> Expr:
    given = f"{value:f}" if isinstance(value, Decimal) else value  # Polars would import numpy to look at a Decimal.
    return operation(of, (), lambda: pl.lit(given, of.polars), lambda: sql, detail=value)
