"""What the page can ask for. Each edit comes to some changed lines of the plan."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue
from sqlglot import exp

from lakewash import expr as ex
from lakewash.compiler.column_state import ColumnState, constant
from lakewash.compiler.columns import find
from lakewash.compiler.program import Program
from lakewash.engines.table import Table
from lakewash.errors import PlanError
from lakewash.expr.leaves import quoted
from lakewash.expr.sql import parse
from lakewash.plan import Plan, document
from lakewash.plan.document import Address
from lakewash.review.formats import Answer, read_as
from lakewash.rules.statistics import STATISTICS

# The SQL for a filter that was put together from a column, a test and a value.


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


# What the page can ask for. Each edit comes to some changed lines of the plan.


Changes = Mapping[Address, Any]
"""None removes the line."""


@dataclass(frozen=True)
class Set:
    op: Literal["set"]
    at: Address
    values: dict[str, JsonValue]


@dataclass(frozen=True)
class Retype:
    op: Literal["type"]
    column: str
    type: str
    answer: Answer | None = None


@dataclass(frozen=True)
class Rename:
    op: Literal["rename"]
    column: str
    name: str


@dataclass(frozen=True)
class FillWith:
    op: Literal["fill"]
    column: str
    value: str


@dataclass(frozen=True)
class Filter:
    op: Literal["filter"]
    column: str
    test: str
    value: str = ""


@dataclass(frozen=True)
class Rewrite:
    op: Literal["text"]
    yaml: str


Edit = Annotated[Set | Retype | Rename | FillWith | Filter | Rewrite, Field(discriminator="op")]


def edited(yaml: str, plan: Plan, program: Program, table: Table[Any], edit: Edit) -> str:
    """What `yaml`, which says `plan` and compiles to `program`, becomes."""
    if isinstance(edit, Rewrite):
        return edit.yaml
    after = plan.to_dict()
    for address, value in _changes(program, table, edit).items():
        _put(after, address, value)
    return document.rewritten(yaml, plan.to_dict(), after, {})


def reference(column: ColumnState, program: Program) -> str:
    """The name to call a column by in the plan: the source's, which outlasts a rename, unless another has taken it."""
    taken = any(other is not column and other.name.lower() == column.source.lower() for other in program.column_states)
    return column.name if taken else column.source


def _changes(program: Program, table: Table[Any], edit: Set | Retype | Rename | FillWith | Filter) -> Changes:
    if isinstance(edit, Set):
        return {(*edit.at, key): value for key, value in edit.values.items()}
    if not (column := next((one for one in program.column_states if one.source == edit.column), None)):
        raise PlanError(f"The source has no column {edit.column}.")
    settings: dict[str, Any]
    match edit:
        case Filter():
            name = reference(column, program)
            return {("filter",): narrowed(program.plan.filter, name, column.value.type, edit.test, edit.value)}
        case Rename():
            return _renamed(program, column, edit.name)
        case FillWith():
            settings = {"fill": {"value": edit.value} if edit.value in STATISTICS else edit.value}
        case Retype():
            try:
                settings = read_as(table, column, edit.type, edit.answer or Answer())
            except ex.MismatchError:  # Compiling the plan says why.
                settings = {"type": edit.type}
    return {("columns", column.source, key): value for key, value in settings.items()}


def _renamed(program: Program, column: ColumnState, name: str) -> Changes:
    """Whatever the plan refers to must stay the same column."""
    if any(
        other is not column and other.source.lower() == name.lower() != other.name.lower()
        for other in program.column_states
    ):
        raise PlanError(f"{name} is the source's name for another column, which the plan can still refer to by it.")
    changes: dict[Address, Any] = {
        ("columns", column.source, "name"): name if name not in ("", column.source) else None
    }
    for part in ("key", "order_by") if program.plan.duplicates else ():
        named = [
            (one, find(program.plan, program.column_states, one)) for one in getattr(program.plan.duplicates, part)
        ]
        if any(found is column and one != column.source for one, found in named):
            own = column.source if reference(column, program) == column.source else name
            changes["duplicates", part] = [own if found is column else one for one, found in named]
    return changes


def _put(tree: Any, address: Address, value: Any) -> None:
    try:
        for part in address[:-1]:
            tree = tree.setdefault(part, {}) if isinstance(tree, dict) else tree[part]
        if value is None:
            tree.pop(address[-1], None)
        else:
            tree[address[-1]] = value
    except (LookupError, TypeError, AttributeError):
        raise PlanError(f"The plan has no {'.'.join(map(str, address))}.") from None
