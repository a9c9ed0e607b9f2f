"""Expressions: the operations in which every cleaning rule is written.

Each operation has a Polars form and a Spark SQL form that mean the same. Calling one computes nothing: it builds an
`Expr`, which an engine evaluates later.

    price = ex.convert(ex.trim(ex.column("price", ex.TEXT)), ex.decimal(18, 2))
    is_cheap = ex.lt(price, 10)

Unless its docstring says otherwise, an operation follows these rules:

- A null argument gives null.
- A bad value, such as `abc` read as a number, gives null. No value makes an operation raise.
- An argument of the wrong type raises `MismatchError` when the expression is built.
- Where an argument is an `Operand`, a plain Python value stands for its literal.
"""

from lakewash.expr.aggregates import commonest, count, deviation, distinct, maximum, mean, minimum, quantile
from lakewash.expr.casts import SECOND, clock_micros, convert, to_text, unchecked, whole
from lakewash.expr.dates import date_of, date_part, epoch_days, epoch_micros, from_days, from_micros, time_of, today
from lakewash.expr.hashes import keyed_hash
from lakewash.expr.leaves import Operand, Value, column, is_literal, is_null_literal, lit, null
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
from lakewash.expr.numbers import (
    absolute,
    add,
    divide,
    finite,
    fraction,
    modulo,
    multiply,
    quotient,
    round_to,
    subtract,
)
from lakewash.expr.patterns import SPACES, escape, group_count, named_pattern, portable, replaceable
from lakewash.expr.text import (
    byte_length,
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
from lakewash.expr.zones import convert_in_zone, from_clock, local_literal, local_text, place_in_zone, to_clock
