"""A small, closed set of operations. Each has a Polars form and a Spark SQL form, and never raises on a bad value."""

from lakewash.expr.aggregates import commonest, count, deviation, distinct, maximum, mean, minimum, quantile
from lakewash.expr.casts import SECOND, clock_micros, convert, to_text, unchecked, whole
from lakewash.expr.dates import date_of, date_part, epoch_days, epoch_micros, from_days, from_micros, time_of, today
from lakewash.expr.leaves import Operand, Value, column, is_literal, is_nothing, lit, null
from lakewash.expr.logic import (
    DAY,
    case,
    coalesce,
    differs,
    eq,
    ge,
    gt,
    holds,
    is_in,
    is_null,
    le,
    lookup,
    lt,
    ne,
    present,
    when,
    widen,
)
from lakewash.expr.lookups import loaded_before
from lakewash.expr.node import FALSE, TRUE, Expr, all_of, any_of
from lakewash.expr.numbers import absolute, add, divide, finite, modulo, multiply, quotient, round_to, subtract
from lakewash.expr.patterns import SPACES, called, escape, group_count, portable, replaceable
from lakewash.expr.text import (
    character,
    concat,
    contains,
    extract,
    join,
    length,
    lower,
    matches,
    one_edit_apart,
    or_null,
    pad,
    piece,
    replace,
    sorted_letters,
    substitute,
    substring,
    title,
    translate,
    trim,
    upper,
)
from lakewash.expr.types import (
    BOOLEAN,
    DATE,
    DOUBLE,
    INTEGER,
    TEXT,
    TIMESTAMP,
    MismatchError,
    Type,
    decimal,
    named_type,
)
from lakewash.expr.windows import greatest_in_group, group_size, neighbour, place
