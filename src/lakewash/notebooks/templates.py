"""The SQL of the step notebooks, compiled from `rules` for one column whose name is not yet known."""

import re
from collections.abc import Callable

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.expr.stages import Stages
from lakewash.notebooks.printing import Sql
from lakewash.plan import Column
from lakewash.rules import blanks, outliers
from lakewash.rules.duplicates import repeats
from lakewash.rules.kinds import date, email, number, phone, spanish_id
from lakewash.rules.number_forms import ANY_UNIT

_INPUTS = ("raw", "text", "row", "key", "label", "fields", "latest", "day", "number", "q1", "q3", "k", "count")


def _input(name: str, of: ex.Type = ex.TEXT) -> Expr:
    return ex.column(f"__{name}", of)


def _missing() -> dict[str, Expr]:
    raw = _input("raw")
    text = blanks.tidy(raw)
    return {
        "text": text,
        "empty": ex.eq(raw, ""),
        "spaces": ex.ne(raw, "") & ex.is_null(text),
        "padded": ex.ne(raw, text),
    }


def _repeats() -> dict[str, Expr]:
    row, key, label = _input("row"), _input("key"), _input("label")
    same = {"identity": [row], "originals": [], "number": label}
    return {
        "repeat": repeats(key=[], eligible=ex.TRUE, **same).exact,  # type: ignore[arg-type]
        "conflict": repeats(key=[key], eligible=ex.present(key), **same).same_key,  # type: ignore[arg-type]
    }


def _shapes(evidence: Callable[[Expr], Expr]) -> dict[str, Expr]:
    tidy = blanks.tidy(_input("raw"))
    is_marker = ex.matches(tidy, blanks.ANY_MARKER)
    text = ex.when(~is_marker, tidy)
    return {"tidy": tidy, "marker": ex.when(is_marker, tidy), "text": text, "shape": evidence(text)}


def _numbers() -> dict[str, Expr]:
    marks = {"comma": ",", "point": ".", "either": None}
    return {name: number.canonical(_input("text"), mark, ANY_UNIT) for name, mark in marks.items()}


def _dates() -> dict[str, Expr]:
    written = date.from_fields(_input("fields"), "yy MMM mm a X", _input("latest", ex.INTEGER))
    return {"written": written, "serial": date.serial(_input("text")), "finer": date.is_finer(_input("text"))}


def _outliers(of: ex.Type) -> dict[str, Expr]:
    value, q1, q3 = (ex.convert(_input(name), of) for name in ("number", "q1", "q3"))
    k = ex.convert(_input("k"), ex.decimal(7, 3))
    low, high = outliers.fences(q1, q3, ex.subtract(q3, q1), k, _input("count", ex.INTEGER))
    return {"low": low, "high": high, "outlier": outliers.outside(value, low, high)}


def _checked(read: Callable[[Expr, Column], object]) -> dict[str, Expr]:
    reading = read(blanks.tidy(_input("raw")), Column())
    return {name: getattr(reading, name) for name in ("value", "valid", "reason")}


_TEMPLATES: dict[str, Callable[[], dict[str, Expr]]] = {
    "MISSING": _missing,
    "REPEATS": _repeats,
    "NUMBER_SHAPES": lambda: _shapes(number.evidence),
    "NUMBERS": _numbers,
    "DATE_SHAPES": lambda: _shapes(date.evidence),
    "DATES": _dates,
    "UNLIKELY_DATES": lambda: {one.rule: one.rows for one in date.remarks(_input("day", ex.DATE))},
    "EXACT_OUTLIERS": lambda: _outliers(ex.decimal(28, 8)),
    "DOUBLE_OUTLIERS": lambda: _outliers(ex.DOUBLE),
    "SPANISH_IDS": lambda: _checked(spanish_id.KIND.read),
    "EMAILS": lambda: _checked(email.KIND.read),
    "PHONES": lambda: _checked(phone.KIND.read),
}


def templates(names: list[str]) -> str:
    """The source of those of the names that are templates. Inputs are columns such as `__raw`; results come last."""
    results = {name: _TEMPLATES[name]() for name in names if name in _TEMPLATES}
    printed = Sql(value for one in results.values() for value in one.values())
    sources = [f"{name} = {printed.mapping(_columns(one))}" for name, one in results.items()]
    return "\n\n".join(filter(None, [printed.constants(), *sources]))


def _columns(results: dict[str, Expr]) -> dict[str, str]:
    stages = Stages(results.values(), {}, taken=[f"__{one}" for one in (*results, *_INPUTS)])
    columns = stages.definitions() | {f"__{one}": stages.sql(value) for one, value in results.items()}
    return {one: re.sub(r"`(__\w+)`", r"\1", sql) for one, sql in columns.items()}
