"""The SQL of the step notebooks, compiled from `rules` for one column whose name is not yet known.

A rule is a dictionary of working columns. It reads the column as `__raw`, or the working columns of an earlier rule.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.expr.node import Reference
from lakewash.expr.stages import Known, Stages, walk
from lakewash.notebooks.printer import literal
from lakewash.notebooks.sql_printer import SqlPrinter
from lakewash.notebooks.step_formats import Format
from lakewash.plan import Column
from lakewash.rules import blanks, statistics
from lakewash.rules.duplicates import repeats
from lakewash.rules.kind import Kind
from lakewash.rules.kinds import date, email, number, phone, spanish_id
from lakewash.rules.number_forms import ANY_UNIT

Results = dict[str, Expr]


def _input(name: str, dtype: ex.Type = ex.TEXT) -> Expr:
    return ex.column(f"__{name}", dtype)


def _tidy() -> Results:
    return {"text": blanks.tidy(_input("raw"))}


def _markers() -> Results:
    is_marker = ex.matches(_input("text"), blanks.ANY_MARKER)
    return {"marker": ex.when(is_marker, _input("text")), "content": ex.when(~is_marker, _input("text"))}


def _repeats() -> Results:
    key, label = _input("key"), ex.column("_row", ex.TEXT)
    repeated = repeats(key=[key], identity=[_input("whole_row")], originals=[], eligible=ex.present(key), number=label)
    return {"exact_repeat": repeated.exact, "same_key": repeated.same_key}


def _plain_numbers() -> Results:
    marks = {"by_comma": ",", "by_point": ".", "by_own_mark": None}
    return {name: number.canonical(_input("number"), mark, ANY_UNIT) for name, mark in marks.items()}


def _outliers() -> Results:
    """Compiled for doubles. The SQL casts nothing, so with decimals for inputs it is exact."""
    value, q1, q3, k = (_input(name, ex.DOUBLE) for name in ("value", "q1", "q3", "k"))
    low, high = statistics.fences(q1, q3, ex.subtract(q3, q1), k, _input("count", ex.INTEGER))
    return {"low": low, "high": high, "outlier": statistics.outside(value, low, high)}


def _read_fields() -> Results:
    fields, latest_year, content = _input("fields"), _input("latest_year", ex.INTEGER), _input("content")
    return {
        "written": date.from_fields(fields, "yy MMM mm a X", latest_year),
        "written_day": date.from_fields(ex.piece(fields, "|", 0, 2), "yy MMM", latest_year),
        "serial": date.serial(content),
        "finer": date.is_finer(content),
    }


def _unlikely_dates() -> Results:
    return {check.rule: check.rows for check in date.checks(_input("day", ex.DATE))}


def _checked(kind: Kind, name: str) -> Results:
    reading = kind.read(_input("text"), Column())
    assert reading.valid is not None
    return {f"valid_{name}": reading.valid, name: reading.value}


@dataclass(frozen=True)
class _Rule:
    comment: str
    compile: Callable[[], Results]


_RULES = {
    "TIDY": _Rule("Trim, drop invisible characters, and make a blank null.", _tidy),
    "MARKERS": _Rule("Tell a marker for a missing value, such as N/A, from content.", _markers),
    "REPEATS": _Rule("Mark each row that comes after an equal one, or after one with its key.", _repeats),
    "NUMBER_SHAPE": _Rule("Write each digit as 9.", lambda: {"shape": number.evidence(_input("content"))}),
    "PLAIN_NUMBERS": _Rule("Rewrite a number as -1234.56, for each decimal mark that it may have.", _plain_numbers),
    "OUTLIERS": _Rule("Work out the bounds, and mark each value outside them.", _outliers),
    "DATE_SHAPE": _Rule(
        "Write each digit as 9, except in the day and month.", lambda: {"shape": date.evidence(_input("content"))}
    ),
    "READ_FIELDS": _Rule("Read year-month-day|time|a or p|zone, or Excel's count of days.", _read_fields),
    "UNLIKELY_DATES": _Rule("Mark the dates that are kept, but unlikely.", _unlikely_dates),
    "SPANISH_ID": _Rule("Normalise an ID, and check it.", lambda: _checked(spanish_id.KIND, "id")),
    "EMAIL": _Rule("Normalise an email, and check it.", lambda: _checked(email.KIND, "email")),
    "PHONE": _Rule("Normalise a phone, and check it.", lambda: _checked(phone.KIND, "phone")),
}

_SET_BY_CELLS = ("value", "changed", "finite", "day", "unreadable", "q1", "q3", "k", "count", "dash_for_zero")
"""The working columns that a step's cells and helpers add, whose names no rule may take."""
_FORMATS_HEADING = """\
# For each format, the rule that reads it, and the counts of the values that stop this notebook.
READINGS, MISFITS = {}, {}"""


def rules_source(names: Collection[str], formats: Mapping[str, Format] | None) -> str:
    """Python source that defines those of the names that are rules, any `formats` as READINGS, and their patterns."""
    rules = {name: rule.compile() for name, rule in _RULES.items() if name in names}
    roots = [value for results in rules.values() for value in results.values()]
    for compiled in (formats or {}).values():
        roots += [compiled.value, compiled.changed, *compiled.counts]
    printer = SqlPrinter(roots)
    sources = [printer.constants()]
    taken = {f"__{name}" for group in (_SET_BY_CELLS, *rules.values()) for name in group}
    for name, results in rules.items():
        columns = _lay_out(results, taken).definitions()
        taken |= columns.keys()
        first_line, newline, rest = f"{name} = {printer.mapping(_unquoted(columns))}".partition("\n")
        sources.append(f"{first_line}  # {_RULES[name].comment}{newline}{rest}")
    if formats is not None:
        sources.append(_FORMATS_HEADING)
        sources += [_format_source(name, compiled, printer, taken) for name, compiled in formats.items()]
    return "\n\n".join(filter(None, sources))


def _lay_out(results: Results, taken: set[str], counted: Sequence[Expr] = (), known: Known | None = None) -> Stages:
    """Working columns for the results, and for the values that they and the `counted` conditions share."""
    roots = [*results.values(), *counted]
    inputs = {node.detail.name for root in walk(roots, {}) for node in root.args if isinstance(node.detail, Reference)}
    stages = Stages(roots, known or {}, keep=results.values(), taken=taken | inputs, prefixed=False)
    stages.names |= {value: f"__{name}" for name, value in results.items()}
    return stages


def _format_source(name: str, compiled: Format, printer: SqlPrinter, taken: set[str]) -> str:
    """A format's entries in READINGS and MISFITS. They follow TIDY, whose `__text` it uses."""
    aggregates = [node for node in walk(compiled.counts, {}) if node.scope == "aggregate"]
    results = {"value": compiled.value, "changed": compiled.changed}
    stages = _lay_out(results, taken, [node.args[0] for node in aggregates], {_tidy()["text"]: _input("text")})
    drift_checks = {}
    for message, counts in compiled.drift_checks.items():
        drift_checks[message] = " + ".join(stages.aggregate_sql(count) for count in counts)
    return (
        f"READINGS[{literal(name)}] = {printer.mapping(_unquoted(stages.definitions()))}\n"
        f"MISFITS[{literal(name)}] = {printer.mapping(_unquoted(drift_checks))}"
    )


def _unquoted(columns: Mapping[str, str]) -> dict[str, str]:
    """The SQL without backticks around working columns, which need none."""

    def unquote(sql: str) -> str:
        return re.sub(r"('(?:[^'\\]|\\.)*')|`(_\w+)`", lambda match: match[1] or match[2], sql)

    return {name: unquote(sql) for name, sql in columns.items()}
