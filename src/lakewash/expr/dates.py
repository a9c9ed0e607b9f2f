"""Dates and timestamps. A timestamp is always read in UTC, whatever the zone of the machine or of Spark."""

import datetime as dt
from typing import Literal

import polars as pl

from lakewash.expr.logic import DAY, ge, le, when, widen
from lakewash.expr.node import Expr, operation
from lakewash.expr.numbers import modulo, quotient
from lakewash.expr.types import DATE, INTEGER, TIMESTAMP, MismatchError

_FIRST_DAY, _LAST_DAY = -719_162, 2_932_896  # 0001-01-01 and 9999-12-31


def epoch_micros(moment: Expr) -> Expr:
    return operation(
        INTEGER, (widen(_temporal(moment), TIMESTAMP),), lambda t: t.cast(pl.Int64), lambda t: f"unix_micros({t})"
    )


def epoch_days(moment: Expr) -> Expr:
    if moment.type != DATE:
        return quotient(epoch_micros(moment), DAY)
    return operation(INTEGER, (moment,), lambda d: d.cast(pl.Int64), lambda d: f"CAST(unix_date({d}) AS BIGINT)")


def from_micros(micros: Expr) -> Expr:
    """Null outside the years 1 to 9999."""
    within = when(ge(micros, _FIRST_DAY * DAY) & le(micros, (_LAST_DAY + 1) * DAY - 1), micros)
    return operation(TIMESTAMP, (within,), lambda n: n.cast(TIMESTAMP.polars), lambda n: f"timestamp_micros({n})")


def from_days(days: Expr) -> Expr:
    """Null outside the years 1 to 9999."""
    within = when(ge(days, _FIRST_DAY) & le(days, _LAST_DAY), days)
    return operation(DATE, (within,), lambda n: n.cast(pl.Date), lambda n: f"date_from_unix_date(CAST({n} AS INT))")


def date_of(moment: Expr) -> Expr:
    return moment if moment.type == DATE else from_days(epoch_days(moment))


def time_of(moment: Expr) -> Expr:
    """Microseconds since midnight."""
    return modulo(epoch_micros(moment), DAY)


def date_part(moment: Expr, part: Literal["year", "quarter", "month", "day"]) -> Expr:
    return operation(
        INTEGER,
        (date_of(moment),),
        lambda d: getattr(d.dt, part)().cast(pl.Int64),
        lambda d: f"CAST({part}({d}) AS BIGINT)",
    )


def today() -> Expr:
    """For findings only: no cleaned value may depend on the day of the run."""
    return operation(DATE, (), lambda: pl.lit(dt.datetime.now(dt.UTC).date()), lambda: "current_date()")


def _temporal(value: Expr) -> Expr:
    if not value.type.temporal:
        raise MismatchError(f"expected a date or a timestamp, but got {value.type}")
    return value
