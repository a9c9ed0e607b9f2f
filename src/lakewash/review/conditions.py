"""The SQL for a filter that was put together from a column, a test and a value."""

import re

from sqlglot import exp

from lakewash import expr as ex
from lakewash.errors import PlanError
from lakewash.expr.leaves import quoted
from lakewash.expr.sql import parse
from lakewash.pipeline.constants import constant

TESTS = {
    "is": "{column} = {value}",
    "is not": "NOT ({column} <=> {value})",
    "is more than": "{column} > {value}",
    "is at least": "{column} >= {value}",
    "is less than": "{column} < {value}",
    "is at most": "{column} <= {value}",
    "contains": "contains({column}, {text})",
    "does not contain": "NOT coalesce(contains({column}, {text}), false)",
    "starts with": "startswith({column}, {text})",
    "is missing": "{column} IS NULL",
    "is not missing": "{column} IS NOT NULL",
}
"""A missing value is not any value and contains none, so the negative tests keep its row."""


def narrowed(earlier: str | None, column: str, of: ex.Type, test: str, value: str) -> str:
    """The `earlier` filter, and the test."""
    if test not in TESTS:
        raise PlanError(f"A filter cannot test whether a value {test}.")
    if of == ex.TEXT and test.startswith(("is more", "is less", "is at")) and re.fullmatch(r"[-0-9.,/ ]+", value):
        raise PlanError(f"{column} is text, in which 9 comes after 10. Give it a number or date type first.")
    literal = _literal(value, of) if "{value}" in TESTS[test] else ""
    condition = TESTS[test].format(column=_name(column), value=literal, text=_literal(value, ex.TEXT))
    if not earlier:
        return condition
    tree = parse(earlier)
    plain = tree.sql("spark", comments=False) if any(node.comments for node in tree.walk()) else earlier
    return f"{f'({plain})' if isinstance(tree, exp.Or) else plain} AND {condition}"


def _name(column: str) -> str:
    try:
        tree = parse(column)
    except ValueError:
        return quoted(column)
    return column if column.isidentifier() and isinstance(tree, exp.Column) else quoted(column)


def _literal(value: str, of: ex.Type) -> str:
    try:
        read = constant(value, of, exact=False)
    except ex.MismatchError as error:
        raise PlanError(f"The filter's value {error}.") from None
    if of.exact:
        return f"{read.detail:f}"
    if of.family == "double":
        return repr(read.detail)
    return exp.Literal.string(value).sql("spark") if of == ex.TEXT else repr(read)
