"""Figures about the whole table. Used inside a row's expression, one is computed first and stands as a constant."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import polars as pl

from lakewash.expr.leaves import lit
from lakewash.expr.logic import present, widen
from lakewash.expr.node import FALSE, Expr, operation
from lakewash.expr.numbers import divide
from lakewash.expr.types import DOUBLE, INTEGER, MAX_PRECISION, TEXT, decimal

_DIGITS = 10  # Sums of doubles differ in their last digits with the order of the rows, so those digits are dropped.


@dataclass(frozen=True)
class Merge:
    """Marks an aggregate whose results for parts of a table can be merged, and says how."""

    merge: Callable[[pl.Series], object]


class Quantile(NamedTuple):
    """Marks a quantile. SQL has no exact one that scales, so Spark finds it with `spark_kit.quantiles`."""

    share: float
    upper: bool


class Mode:
    """Marks a mode, which Spark finds with `spark_kit.modes`."""


_SUM = Merge(pl.Series.sum)


def count(condition: Expr) -> Expr:
    """The number of rows where the condition is true."""
    if condition is FALSE:
        return lit(0)
    return operation(
        INTEGER, (condition,), lambda c: c.sum().cast(pl.Int64), lambda c: f"count_if({c})", "aggregate", _SUM
    )


def minimum(value: Expr) -> Expr:
    return operation(value.type, (value,), pl.Expr.min, lambda x: f"min({x})", "aggregate", Merge(pl.Series.min))


def maximum(value: Expr) -> Expr:
    return operation(value.type, (value,), pl.Expr.max, lambda x: f"max({x})", "aggregate", Merge(pl.Series.max))


def distinct(value: Expr) -> Expr:
    """The number of different values, not counting null."""
    return operation(
        INTEGER,
        (value,),
        lambda x: x.drop_nulls().n_unique().cast(pl.Int64),
        lambda x: f"count(DISTINCT {x})",
        "aggregate",
    )


def mean(value: Expr) -> Expr:
    if value.type.exact and value.type.precision <= MAX_PRECISION - 10:
        wide = decimal(MAX_PRECISION, value.type.scale)
        total = operation(
            wide, (widen(value, wide),), pl.Expr.sum, lambda x: f"coalesce(sum({x}), 0)", "aggregate", _SUM
        )
        return divide(widen(total, DOUBLE), count(present(value)))
    return _steady(value, "avg", "mean")


def deviation(value: Expr) -> Expr:
    """The sample standard deviation."""
    return _steady(value, "stddev_samp", "std")


def _steady(value: Expr, sql: str, polars: str) -> Expr:
    figure = operation(
        DOUBLE, (widen(value, DOUBLE),), lambda x: getattr(x, polars)(), lambda x: f"{sql}({x})", "aggregate"
    )
    return operation(
        DOUBLE,
        (figure,),
        lambda x: x.round_sig_figs(_DIGITS),
        lambda x: f"try_cast(format_string('%.{_DIGITS - 1}e', {x}) AS DOUBLE)",
    )


def quantile(value: Expr, share: Fraction, upper: bool = False) -> Expr:
    """The number at the nearest rank. `upper` takes the higher of two that tie, as half of a median."""
    n, d = share.numerator, share.denominator
    lift = d if upper else d - 1

    def polars(x: pl.Expr) -> pl.Expr:
        """Doubles find the place without a sort; only the values that share that double are then sorted."""
        rough = x.to_physical().cast(pl.Float64)
        near = rough.quantile(float(share), "higher" if upper else "equiprobable")
        rank = (x.count().cast(pl.Int64) * n + lift) // d - (rough < near).sum()
        return x.filter(rough == near).sort().get(rank - 1, null_on_oob=True)

    marker = Quantile(float(share), upper)
    return operation(value.type, (value,), polars, lambda x: f"quantile({x}, {share}, {upper})", "aggregate", marker)


def commonest(text: Expr) -> Expr:
    """The commonest text; of several, the smallest."""
    return operation(TEXT, (text,), lambda t: t.drop_nulls().mode().min(), lambda t: f"mode({t})", "aggregate", Mode())
