"""An expression: one operation, its arguments, and its form on each engine."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from typing import Literal
from weakref import WeakValueDictionary

import polars as pl

from lakewash.expr.types import BOOLEAN, MismatchError, Type

Scope = Literal["row", "aggregate", "window", "lookup"]
"""What an operation sees: its own row, the whole table, the rows that share its key, or the earlier loads."""


@dataclass(frozen=True)
class Reference:
    """Marks a column."""

    name: str


class Choice(Enum):
    """Marks an operation that needs each argument only for the rows that those before it leave open."""

    ALL, ANY, FIRST, CASE = "and", "or", "coalesce", "case"


_NEGATION = object()


@dataclass(eq=False, repr=False)
class Expr:
    """Equal expressions are one object, so work that two rules share is found, and done once."""

    type: Type
    args: tuple["Expr", ...]
    polars: Callable[..., pl.Expr]
    sql: Callable[..., str]
    template: str
    scope: Scope = "row"
    detail: object = None
    label: str | None = field(default=None, init=False)
    source: "Expr | None" = field(default=None, init=False)
    """The one column that it depends on, row by row, if there is just one."""
    decided: bool = field(default=False, init=False)
    """A condition that is known never to be null."""
    varies: bool = field(default=False, init=False)
    """Whether it can differ between rows."""

    def __post_init__(self) -> None:
        sources = {arg.source for arg in self.args if arg.varies}
        self.varies = self.scope != "aggregate" and (bool(sources) or isinstance(self.detail, Reference))
        if self.scope == "row" and len(sources) == 1:
            self.source = sources.pop()
        elif isinstance(self.detail, Reference):
            self.source = self

    def __repr__(self) -> str:
        return self.sql(*map(repr, self.args))

    def __bool__(self) -> bool:
        raise TypeError("An expression has no truth value: use &, | and ~.")

    def __and__(self, other: "Expr") -> "Expr":
        return all_of(self, other)

    def __or__(self, other: "Expr") -> "Expr":
        return any_of(self, other)

    def __invert__(self) -> "Expr":
        if self in (TRUE, FALSE):
            return FALSE if self is TRUE else TRUE
        if self.detail is _NEGATION:
            return self.args[0]
        opposite = operation(BOOLEAN, _conditions(self), lambda a: ~a, lambda a: f"(NOT {a})", detail=_NEGATION)
        return opposite.deciding(self.decided)

    def deciding(self, always: bool = True) -> "Expr":
        self.decided = always
        return self

    def named(self, label: str) -> "Expr":
        """Suggest a name for the intermediate column, should this become one."""
        self.label = self.label or label
        return self

    def uses(self, position: int) -> int:
        """How many times the operation's form repeats that argument."""
        return self.template.count(_slot(position))


_made: WeakValueDictionary[object, Expr] = WeakValueDictionary()


def _slot(position: int) -> str:
    return f"\0{position}\0"


def operation(
    result: Type,
    args: tuple[Expr, ...],
    polars: Callable[..., pl.Expr],
    sql: Callable[..., str],
    scope: Scope = "row",
    detail: object = None,
) -> Expr:
    """Define an operation by its two forms. They must mean the same, and neither may raise on any value."""
    template = sql(*map(_slot, range(len(args))))
    if (made := _made.get(key := (template, result, args, scope))) is None:
        made = _made[key] = Expr(result, args, polars, sql, template, scope, detail)
    return made


TRUE = operation(BOOLEAN, (), lambda: pl.lit(True), lambda: "true", detail=True)
FALSE = operation(BOOLEAN, (), lambda: pl.lit(False), lambda: "false", detail=False)


def all_of(*conditions: Expr) -> Expr:
    return _connective(conditions, TRUE, pl.all_horizontal, Choice.ALL)


def any_of(*conditions: Expr) -> Expr:
    return _connective(conditions, FALSE, pl.any_horizontal, Choice.ANY)


def _connective(conditions: tuple[Expr, ...], neutral: Expr, polars: Callable[..., pl.Expr], choice: Choice) -> Expr:
    kept = _conditions(*dict.fromkeys(one for one in conditions if one is not neutral))
    if ~neutral in kept:
        return ~neutral
    if len(kept) < 2:
        return kept[0] if kept else neutral
    joined = operation(
        BOOLEAN, kept, polars, lambda *parts: f"({f' {choice.value.upper()} '.join(parts)})", detail=choice
    )
    return joined.deciding(all(one.decided for one in kept))


def _conditions(*args: Expr) -> tuple[Expr, ...]:
    for arg in args:
        if arg.type != BOOLEAN:
            raise MismatchError(f"expected true or false, but got {arg.type}")
    return args
