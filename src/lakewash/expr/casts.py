"""Changing a value's type. What does not fit exactly becomes null: nothing is rounded, cut or wrapped."""

import polars as pl

from lakewash.expr.dates import date_of, epoch_micros, from_micros, time_of
from lakewash.expr.leaves import is_nothing, null
from lakewash.expr.logic import case, coalesce, eq, le, lookup, when, widen
from lakewash.expr.node import Expr, operation
from lakewash.expr.numbers import add, finite, modulo, multiply, quotient, round_to, subtract
from lakewash.expr.patterns import called
from lakewash.expr.text import concat, length, lower, matches, pad, piece, substitute, substring
from lakewash.expr.types import BOOLEAN, DATE, DOUBLE, INTEGER, TEXT, TIMESTAMP, MismatchError, Type, decimal

SECOND = 1_000_000
_JSON_OPTIONS = "map('ignoreNullFields', 'false', 'timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS')"
_DAY_TEXT = called("day text", r"(?:[1-9][0-9]{3}|0[1-9][0-9]{2}|00[1-9][0-9]|000[1-9])-[0-9]{1,2}-[0-9]{1,2}")
_CLOCK_TEXT = called("clock text", r"(?:[01]?[0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]{1,6}0{0,6})?")
_MANTISSA = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)"
_SCIENTIFIC = called("scientific", r"[+-]?[0-9]{1,38}(?:\.[0-9]{1,38})?[eE][+-]?0?[0-9]{1,2}")


def convert(value: Expr, to: Type) -> Expr:
    """Text must be in the plain form that `to_text` writes; numbers may have an exponent."""
    source = value.type
    if source == to:
        return value
    if is_nothing(value):
        return null(to)
    if to == TEXT:
        return to_text(value)
    if source == TEXT:
        return _from_text(value, to)
    if source.numeric and to.numeric:
        if to == DOUBLE or (source.exact and source.scale <= to.scale):
            return widen(value, to)
        rounded = round_to(value, to.scale)
        return widen(when(eq(rounded, value), rounded), to)
    if source.temporal and to.temporal:
        return widen(value, to) if to == TIMESTAMP else when(eq(time_of(value), 0), date_of(value))
    if source.numeric and to == BOOLEAN:
        return case([(eq(value, 1), True), (eq(value, 0), False)])
    if source == BOOLEAN and to.numeric:
        return widen(case([(value, 1), (~value, 0)]), to)
    raise MismatchError(f"cannot turn {source} into {to}")


def unchecked(text: Expr, to: Type) -> Expr:
    """`convert` for text already known to be a plain number that fits, or a date such as `2024-2-30`."""
    return operation(
        to,
        (text,),
        lambda t: (
            t.str.to_date("%Y-%m-%d", strict=False, cache=False) if to == DATE else t.cast(to.polars, strict=False)
        ),
        lambda t: f"try_cast({t} AS {to.sql})",
    )


def _from_text(text: Expr, to: Type) -> Expr:
    def parsed(pattern: str, of: Type) -> Expr:
        return when(matches(text, pattern), unchecked(text, of))

    if to == BOOLEAN:
        return lookup(lower(text), {"true": True, "false": False})
    if to == DATE:
        return parsed(_DAY_TEXT, DATE)
    if to == TIMESTAMP:
        day, clock = piece(text, " ", 0, 2), coalesce(piece(text, " ", 1, 2), "0:00:00")
        return from_micros(add(epoch_micros(convert(day, DATE)), clock_micros(clock)))
    if to == DOUBLE:
        return finite(parsed(rf"{_MANTISSA}(?:[eE][+-]?[0-9]{{1,3}})?", DOUBLE))
    zeros, lone = "0{0,20}", f"[0-9]{{1,{to.scale}}}" if to.scale else "0"
    exact = rf"[+-]?(?:[0-9]{{1,38}}(?:\.[0-9]{{0,{to.scale}}}{zeros})?|\.{lone}{zeros})"
    room = decimal(to.precision, to.scale)
    branches = [
        (matches(text, called(f"at most {to.scale} decimals", exact)), widen(unchecked(text, room), to)),
        (matches(text, _SCIENTIFIC), widen(_scientific(text, room), to)),
    ]
    return case(
        [(matches(text, called("small integer", "-?[0-9]{1,18}")), unchecked(text, to)), *branches]
        if to == INTEGER
        else branches
    )


def _scientific(text: Expr, to: Type) -> Expr:
    """Null unless the type has a place for the last digit that is not zero."""
    digits = length(substitute(substitute(text, "[eE].*|[+.-]", ""), r"0+\z", "")).named("significant_digits")
    before_point = length(substitute(text, "[.eE].*|[+-]", ""))
    places = subtract(subtract(digits, before_point), whole(substitute(text, ".*[eE][+]?", "")))
    return when(le(places, to.scale) | eq(digits, 0), unchecked(text, to))


def whole(digits: Expr) -> Expr:
    """The number that a text of digits alone spells. Other text gives null, but Spark takes very long over it."""
    return unchecked(digits, INTEGER)


def clock_micros(text: Expr) -> Expr:
    """`9:30:00.25` as microseconds since midnight."""
    clock = when(matches(text, _CLOCK_TEXT), text)
    hours, minutes, rest = (piece(clock, ":", position, 3) for position in range(3))
    fraction = substring(concat(rest, "0000000"), 3, 6)
    seconds = add(multiply(add(multiply(whole(hours), 60), whole(minutes)), 60), whole(substring(rest, 0, 2)))
    return add(multiply(seconds, SECOND), whole(fraction))


def to_text(value: Expr) -> Expr:
    """The same characters on both engines. Nested values become JSON, which serves only to compare them."""
    of = value.type
    if of == TEXT:
        return value
    if of == TIMESTAMP:
        return _timestamp_text(value)
    if of.family == "double":
        return operation(TEXT, (widen(value, DOUBLE),), lambda x: x.cast(pl.String), _double_sql)
    if of.family == "binary":
        return operation(TEXT, (value,), lambda x: x.bin.encode("hex"), lambda x: f"lower(hex({x}))")
    if of.family == "nested":
        return operation(
            TEXT,
            (value,),
            lambda x: pl.struct(v=x.pipe_with_dtype(_jsonable)).struct.json_encode(),
            lambda x: f"to_json(named_struct('v', {x}), {_JSON_OPTIONS})",
        )
    if of.scale > 6:  # Spark's cast would write an exponent.
        return operation(
            TEXT, (value,), lambda x: x.cast(pl.String), lambda x: f"replace(format_number({x}, {of.scale}), ',', '')"
        )
    return operation(TEXT, (value,), lambda x: x.cast(pl.String), lambda x: f"CAST({x} AS STRING)")


def _jsonable(value: pl.Expr, dtype: object) -> pl.Expr:
    """Polars writes neither binary values nor most maps as JSON."""
    match dtype:
        case pl.Map():
            return _jsonable(value.map.entries(), pl.List(pl.Struct({"key": dtype.key, "value": dtype.value})))
        case pl.List():
            return value.list.eval(_jsonable(pl.element(), dtype.inner))
        case pl.Struct():
            fields = (_jsonable(value.struct[i], field.dtype).alias(field.name) for i, field in enumerate(dtype.fields))
            return pl.when(value.is_not_null()).then(pl.struct(fields))
    return value.bin.encode("base64") if dtype == pl.Binary else value


def _double_sql(x: str) -> str:
    """Java's digits, laid out as Polars lays them out."""
    plain = f"replace(format_number(CAST({x} AS DECIMAL(38,22)), 22), ',', '')"
    exponent = f"replace(replace(replace(CAST({x} AS STRING), '.0E', 'E'), 'E-', 'e-'), 'E', 'e+')"
    return (
        f"CASE WHEN abs({x}) >= 1E-5 AND abs({x}) < 1E16 THEN regexp_replace({plain}, '([.][0-9]+?)0*$', '$1') "
        f"ELSE replace({exponent}, 'Infinity', 'inf') END"
    )


def _timestamp_text(moment: Expr) -> Expr:
    def digits(unit: int, wrap: int, width: int = 2) -> Expr:
        return pad(to_text(modulo(quotient(time_of(moment), unit), wrap)), width)

    fraction = substitute(concat(".", digits(1, SECOND, 6)), r"\.?0+\z", "")
    clock = digits(3600 * SECOND, 24), ":", digits(60 * SECOND, 60), ":", digits(SECOND, 60), fraction
    return concat(to_text(date_of(moment)), " ", *clock)
