"""What a kind of value must provide: how to recognise it and how to read it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.findings import Level, Topic
from lakewash.messages import Message
from lakewash.rules.verdicts import Context, Verdict


class Settings(Protocol):
    """The lines of a plan's column that say how to read it."""

    @property
    def type(self) -> str | None: ...
    @property
    def decimal(self) -> str | None: ...
    @property
    def unit(self) -> str | None: ...
    @property
    def formats(self) -> Sequence[str] | None: ...
    @property
    def assumed(self) -> bool: ...
    @property
    def latest_year(self) -> int | None: ...
    @property
    def country(self) -> str | None: ...
    @property
    def add_prefix(self) -> bool: ...


@dataclass(frozen=True)
class RowCheck:
    """Rows worth reporting, provided that `shown`, a fact about the whole table, is true."""

    rule: str
    rows: Expr
    message: Message
    level: Level = "info"
    shown: Expr = ex.TRUE
    topic: Topic | None = None
    answers_to: str | None = None
    """For a question about a column that stays text: the value of the plan's `ambiguous` that makes it be asked."""
    bound: str | None = None
    """For `min` and `max`: the bound that the rows pass, which `on_invalid: cap` gives them."""
    loses_value: bool = False
    """For a rewrite: it can make two different values the same."""
    reported: bool = True
    """False for a rewrite whose rows another check already reports."""


@dataclass(frozen=True)
class DriftCheck:
    """Rows that suggest the plan no longer fits the data.

    They stop any run where `certain` is true, and a run that watches for drift where `likely` is.
    """

    rows: Expr
    cause: Message
    certain: Expr = ex.FALSE
    likely: Expr = ex.TRUE
    unreadable: bool = False
    """No setting would read these values, so they say nothing about how the column is written."""


@dataclass(frozen=True)
class Reading:
    """A kind that is only checked, such as an ID, has `valid`. The others leave `value` null where it is unreadable."""

    value: Expr
    valid: Expr | None = None
    reason: Expr | None = None
    rewrites: Sequence[RowCheck] = ()
    checks: Sequence[RowCheck] = ()
    drift_checks: Sequence[DriftCheck] = ()


@dataclass(frozen=True)
class Kind:
    """`likely` gives, for a column's name, a loose pattern that nominates it from a sample.

    `evidence` is then tallied over all rows, and `decide` judges the counts.
    """

    types: tuple[str, ...]
    precedence: int
    likely: Callable[[str], str]
    evidence: Callable[[Expr], Expr]
    decide: Callable[[Counter[str], Context], Verdict | None]
    read: Callable[[Expr, Settings], Reading]
    flag: str = "valid"
    personal: bool = False
    ambiguities: Callable[[Expr], Sequence[RowCheck]] = lambda text: ()
    usual: str | None = None
    """A pattern that `read` tests first, and that only tidy text fits. One search then serves both."""


def shape(text: Expr) -> Expr:
    """The text with every digit as 9."""
    return ex.translate(text, dict.fromkeys("012345678", "9"))
