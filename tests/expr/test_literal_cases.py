"""Every operation, with literal answers, on every engine. One table a type keeps Spark's jobs few."""

from datetime import UTC, date, datetime
from decimal import Decimal as D
from fractions import Fraction

import polars as pl
import pytest

from lakewash import expr as ex

MONEY = ex.decimal(18, 2)
BIG = 2**63 - 1


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


def to(of):
    return lambda x: ex.convert(x, of)


TEXT = {
    "trim": (ex.trim, {"\t a b\u00a0\n": "a b", " ": "", None: None}),
    "or_null": (ex.or_null, {"": None, " ": " "}),
    "lower": (ex.lower, {"ÑANDÚ": "ñandú"}),
    "upper": (ex.upper, {"straße": "STRASSE"}),
    "title": (ex.title, {"o'neil maría-JOSÉ": "O'Neil María-José", "mari\u0301a": "Mari\u0301a", "": "", None: None}),
    "length": (ex.length, {"ñ😀": 2}),
    "matches": (lambda t: ex.matches(t, "abc|[0-9]"), {"abc": True, "abc\n": False, "٣": False, None: None}),
    "contains": (lambda t: ex.contains(t, "b"), {"abc": True, "x": False}),
    "extract": (lambda t: ex.extract(t, "a(b*)"), {"abb": "bb", "a": None, "x": None}),
    "substitute": (lambda t: ex.substitute(t, "(a)(x)?", r"$2$10\$"), {"aba": r"a0\$ba0\$"}),
    "substitute_plain": (lambda t: ex.substitute(t, "a", "$"), {"aba": "$b$"}),
    "replace": (lambda t: ex.replace(t, ".", "$1\\'"), {"a.b.": "a$1\\'b$1\\'"}),
    "translate": (lambda t: ex.translate(t, {".": "", ",": "."}), {"1.234,5": "1234.5"}),
    "substring": (lambda t: ex.substring(t, 1, 2), {"añob": "ño", "a": ""}),
    "ending": (lambda t: ex.substring(t, -2), {"año": "ño", "a": "a"}),
    "pad": (lambda t: ex.pad(t, 3), {"7": "007", "-7": "0-7", "1234": "1234"}),
    "piece": (lambda t: ex.piece(t, ".", 1, 2), {"a.b.c": "b.c", "a": None, "a.": ""}),
    "concat": (lambda t: ex.concat(t, "${x}{{y}}'\n"), {"a": "a${x}{{y}}'\n", None: None}),
    "join": (lambda t: ex.join("+", t, "b"), {"a": "a+b", None: "b"}),
    "lookup": (lambda t: ex.lookup(t, {"a": 1, "it's": 2}), {"a": 1, "it's": 2, "A": None, None: None}),
    "is_in": (lambda t: ex.is_in(t, ["a", "b"]), {"a": True, "c": False, None: None}),
    "coalesce": (lambda t: ex.coalesce(t, "-"), {"a": "a", None: "-"}),
    "differs": (lambda t: ex.differs(t, ex.lit("a")), {"a": False, "b": True, None: True}),
    "is_null": (ex.is_null, {"": False, None: True}),
    "present": (ex.present, {"": True, None: False}),
    "logic": (lambda t: ~ex.eq(t, "a") & (ex.lt(t, "c") | ex.gt(t, "z")), {"a": False, "b": True, "ñ": True, None: None}),
    "case": (lambda t: ex.case([(ex.eq(t, "a"), 1), (ex.ne(t, "c"), 2)], 3), {"a": 1, "b": 2, "c": 3, None: 3}),
    "integer": (
        to(ex.INTEGER),
        {"+7": 7, "7.00": 7, "7.5": None, str(BIG): BIG, str(BIG + 1): None, "1e3": 1000, " 1": None, "٣": None},
    ),
    "decimal": (
        to(MONEY),
        {"1.005": None, "1.500": D("1.5"), ".5": D("0.5"), "5.": 5, "1" * 17: None, "1.5e1": 15, "1e-3": None, ".": None},
    ),
    "double": (to(ex.DOUBLE), {"1d": None, "NaN": None, "1e999": None, "-.5e1": -5.0}),
    "boolean": (to(ex.BOOLEAN), {"TRUE": True, "false": False, "t": None}),
    "date": (
        to(ex.DATE),
        {"2024-2-1": date(2024, 2, 1), "2023-02-29": None, "24-02-01": None, "0000-01-01": None, "1582-10-10": date(1582, 10, 10)},
    ),
    "timestamp": (
        to(ex.TIMESTAMP),
        {
            "2018-11-04 0:30:00.25": utc(2018, 11, 4, 0, 30, 0, 250000),
            "9999-12-31": utc(9999, 12, 31),
            "2024-01-01 23:59:60": None,
            "2024-01-01 00:00:00.0000001": None,
        },
    ),
}  # fmt: skip
INTEGER = {
    "add": (lambda n: ex.add(n, 1), {1: 2, BIG: None, None: None}),
    "subtract": (lambda n: ex.subtract(-2, n), {1: -3, BIG: None}),
    "multiply": (lambda n: ex.multiply(n, 2), {4: 8, BIG: None}),
    "divide": (lambda n: ex.divide(1, n), {4: 0.25, 0: None}),
    "modulo": (lambda n: ex.modulo(n, 23), {24: 1, -1: 22}),
    "modulo of a power of two": (lambda n: ex.modulo(n, 2**33), {2**33 + 5: 5, -1: 2**33 - 1, None: None}),
    "quotient": (lambda n: ex.quotient(n, 10), {19: 1, -1: -1, -10: -1}),
    "absolute": (ex.absolute, {-1: 1, -BIG - 1: None}),
    "character": (lambda n: ex.character("TRW", ex.modulo(n, 3)), {0: "T", 2: "W", None: None}),
    "against_decimal": (lambda n: ex.ge(n, D("1.5")), {1: False, 2: True, BIG: True}),
    "from_days": (ex.from_days, {0: date(1970, 1, 1), BIG: None}),
    "from_micros": (ex.from_micros, {-1: utc(1969, 12, 31, 23, 59, 59, 999999), BIG: None}),
    "boolean": (to(ex.BOOLEAN), {0: False, 1: True, 2: None}),
    "narrower": (to(ex.decimal(3, 1)), {99: 99, 100: None}),
}
DECIMAL = {
    "multiply": (lambda x: ex.multiply(x, D("1.21")), {D("0.50"): D("0.605")}),
    "overflow": (lambda x: ex.multiply(x, D("1" + "0" * 30)), {D("0.50"): D("5e29"), D("1e15"): None}),
    "add": (lambda x: ex.add(x, D("0.001")), {D("0.50"): D("0.501")}),
    "divide": (lambda x: ex.divide(2, x), {D(3): D("0.666667"), D(0): None}),
    "round": (lambda x: ex.round_to(x, 1), {D("0.25"): D("0.3"), D("-0.25"): D("-0.3"), D("9.99"): 10}),
    "integer": (to(ex.INTEGER), {D(3): 3, D("0.50"): None}),
    "text": (ex.to_text, {D("0.50"): "0.50", D(-3): "-3.00"}),
    "fine_text": (
        lambda x: ex.to_text(ex.multiply(x, D("0.0000001"))),
        {D("0.50"): "0.000000050", D(0): "0.000000000"},
    ),
}
DOUBLE = {
    "round": (lambda x: ex.round_to(x, 2), {1.005: D("1.01"), 1e20: D("1e20"), 1e300: None, float("inf"): None}),
    "exact": (to(MONEY), {0.1: D("0.1"), 0.125: None}),
    "fraction": (ex.fraction, {2.25: 0.25, 3.0: 0.0, 1234567890.5: 0.5, None: None}),
    "finite": (ex.finite, {0.1: 0.1, float("inf"): None}),
    "text": (ex.to_text, {0.1: "0.1", 123456789.5: "123456789.5", 1e20: "1e+20", 1.5e-7: "1.5e-7", 1e7: "10000000.0"}),
}
NOON = utc(1890, 3, 2, 12, 0, 0, 500)
TIMESTAMP = {
    "text": (ex.to_text, {NOON: "1890-03-02 12:00:00.0005", utc(1, 1, 1): "0001-01-01 00:00:00", None: None}),
    "date_of": (ex.date_of, {NOON: date(1890, 3, 2)}),
    "exact_date": (to(ex.DATE), {NOON: None, utc(1, 1, 1): date(1, 1, 1)}),
    "year": (lambda t: ex.date_part(t, "year"), {NOON: 1890, utc(1, 1, 1): 1}),
    "against_date": (lambda t: ex.gt(t, date(1890, 3, 2)), {NOON: True}),
    "against_literal": (lambda t: ex.eq(t, NOON), {NOON: True}),
}


@pytest.mark.parametrize(
    ("of", "cases"),
    [(ex.TEXT, TEXT), (ex.INTEGER, INTEGER), (MONEY, DECIMAL), (ex.DOUBLE, DOUBLE), (ex.TIMESTAMP, TIMESTAMP)],
    ids=lambda one: str(one) if isinstance(one, ex.Type) else "",
)
def test_operations(engine, of, cases):
    inputs = list(dict.fromkeys(value for _, answers in cases.values() for value in answers))
    frame = pl.DataFrame({"it's `x`": inputs}, {"it's `x`": of.polars})
    result = engine.evaluate(frame, lambda x: {name: build(x) for name, (build, _) in cases.items()})
    found = {name: {value: result[name][inputs.index(value)] for value in cases[name][1]} for name in cases}
    assert found == {name: answers for name, (_, answers) in cases.items()}


def test_narrow_columns_are_widened_before_arithmetic(engine):
    frame = pl.DataFrame({"n": [2**31 - 1], "x": [0.1]}, {"n": pl.Int32, "x": pl.Float32})
    result = engine.evaluate(frame, lambda n, x: {"n": ex.add(n, n), "x": ex.multiply(x, 1)})
    assert result.row(0) == (2**32 - 2, 0.1)


def test_aggregates(engine):
    frame = pl.DataFrame({"n": [4, 1, None, 3, 2], "t": ["b", "a", "b", "a", None]})
    table = engine.table(frame)
    n, t = table.columns.values()
    nothing = ex.when(ex.gt(n, 9), n)
    expected = {
        ex.count(ex.gt(n, 1)): 3,
        ex.count(ex.TRUE): 5,
        ex.minimum(n): 1,
        ex.maximum(t): "b",
        ex.distinct(t): 2,
        ex.mean(n): 2.5,
        ex.mean(ex.divide(n, 10)): 0.25,
        ex.deviation(n): 1.290994449,
        ex.quantile(n, Fraction(1, 4)): 1,
        ex.quantile(n, Fraction(1, 2)): 2,
        ex.quantile(n, Fraction(1, 2), upper=True): 3,
        ex.commonest(t): "a",
        ex.count(ex.gt(n, ex.mean(n))): 2,
        ex.mean(nothing): None,
        ex.deviation(nothing): None,
        ex.quantile(nothing, Fraction(1, 4)): None,
        ex.commonest(ex.to_text(nothing)): None,
    }
    assert table.measure({one: one for one in expected}) == expected
    assert table.tally({"t": t}, top=1) == {"t": {"a": 2}}


def test_windows(engine):
    frame = pl.DataFrame({"key": [1, 1, 1, 1, 2, None, None], "a": [5, None, 7, 7, 1, 2, 1], "b": [*"abdcefg"]})
    result = engine.evaluate(
        frame,
        lambda key, a, b: {
            "size": ex.group_size([key]),
            "up": ex.place([key], [a, b]),
            "down": ex.place([key], [a, b], descending=1),
            "shared": ex.place([key], [a], descending=1, shared=True),
            "within": ex.place([key], [b], within=[a]),
        },
    )
    assert result.to_dict(as_series=False) == {
        "size": [4, 4, 4, 4, 1, 2, 2],
        "up": [1, 4, 3, 2, 1, 2, 1],
        "down": [3, 4, 2, 1, 1, 1, 2],
        "shared": [3, 4, 1, 1, 1, 1, 2],
        "within": [1, 1, 2, 1, 1, 1, 1],
    }


def test_loaded_before(engine):
    table = engine.table(pl.DataFrame({"a": [1, 1, 2], "b": ["x", None, "x"]}))
    table.earlier = engine.frame(pl.DataFrame({"a": [1, 1, 3], "b": [None, None, "x"]}))
    assert table.measure({"n": ex.count(ex.loaded_before(table.columns))}) == {"n": 1}


def test_a_wrong_type_is_refused_when_the_expression_is_built():
    with pytest.raises(ex.MismatchError, match="expected a number, but got text"):
        ex.add(ex.column("a", ex.TEXT), 1)
