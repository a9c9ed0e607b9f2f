"""What a kind of value is, such as a date, a phone or an IBAN: how to recognise a column of it, and how to read one.

To add a kind, put a module with a `KIND` in `rules/kinds`. An ID that has a check digit is shorter to write with
`checked.checked_kind`, as `kinds/cpf.py` shows. For any other, follow `kinds/boolean.py`.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import Protocol

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.findings import Level, Topic
from lakewash.messages import Message
from lakewash.rules.verdicts import Context, Verdict


class Settings(Protocol):
    """The settings in a plan's column that say how to read it. `plan.Column` has them, and describes each."""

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
    """A condition whose rows are counted, and reported as a finding if there are any."""

    rule: str
    """The finding's name in the summary, and in `_changes` or `_rejects`."""
    rows: Expr
    """True for each row that the finding is about."""
    message: Message
    level: Level = "info"
    shown: Expr = ex.TRUE
    """A condition on the whole table, without which the finding is left out."""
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
    """A condition whose rows suggest that the plan no longer fits the data, and may stop the run."""

    rows: Expr
    """True for each row that does not fit."""
    cause: Message
    certain: Expr = ex.FALSE
    """A condition on the whole table, under which those rows stop any run."""
    likely: Expr = ex.TRUE
    """A condition on the whole table, under which they stop a run whose plan has `drift: true`."""
    unreadable: bool = False
    """No setting would read these values, so they say nothing about how the column is written."""
    by_default: bool = False
    """The check is only for a plan that says nothing about drift or invalid values, and it stops such a plan."""
    is_rare: bool = False
    """Few loads have any of its rows, and its conditions take long to work out. So they wait until a load has."""


@dataclass(frozen=True)
class Reading:
    """The expressions that read a column of text as one kind."""

    value: Expr
    """The cleaned value. Where the text cannot be read it is null, or for a checked kind the text as it was."""
    valid: Expr | None = None
    """Whether the value passes its check. Only a checked kind, such as an ID, has this and `reason`."""
    reason: Expr | None = None
    """Why it passes or fails, such as `bad_checksum`."""
    rewrites: Sequence[RowCheck] = ()
    """The rows whose value no longer says just what the text said. They are listed in `_changes`."""
    checks: Sequence[RowCheck] = ()
    """Other rows that are worth reporting."""
    drift_checks: Sequence[DriftCheck] = ()
    moved: Expr = ex.FALSE
    """The rows whose local time never came, and was moved to one that another row may have."""


class Precedence(IntEnum):
    """The order in which kinds are tried on a column. The harder a kind is to pass by chance, the earlier it comes."""

    CHECKED = auto()
    """A code with letters or signs in it, such as an IBAN or an email."""
    CHECKED_DIGITS = auto()
    """Digits with a check digit."""
    PHONE = auto()
    BOOLEAN = auto()
    DATE = auto()
    MONTH = auto()
    EPOCH = auto()
    NUMBER = auto()


def _no_questions(text: Expr) -> Sequence[RowCheck]:
    return ()


@dataclass(frozen=True, kw_only=True)
class Kind:
    """A kind of value.

    When a plan is proposed, `likely` picks the columns worth trying, `evidence` labels all their values, and `decide`
    judges the counts of those labels. When a plan is run, only `read` is used.
    """

    types: tuple[str, ...]
    """The names that a plan may give as `type` for this kind. If an earlier kind has the same name, that one reads the
    column, and this one only detects another way to write it, as months are for dates."""
    precedence: Precedence
    """Which kind gets a column that several would accept."""
    likely: Callable[[str], str]
    """Takes a column's name, and gives a loose pattern for one whole value, valid or not. Case is ignored. The kind is
    tried on a column if a tenth of its sample fits."""
    evidence: Callable[[Expr], Expr]
    """Takes the tidied text, and gives a label for each value, such as its `shape` or `valid`. The engine counts the
    labels over all rows, so there should be few different ones. A missing value's label must be null."""
    decide: Callable[[Counter[str], Context], Verdict | None]
    """Takes those counts, and gives the column's entry in the plan, or None if the column is not of this kind."""
    read: Callable[[Expr, Settings], Reading]
    """Takes the tidied text and the column's entry in the plan, and gives the cleaned value."""
    ambiguities: Callable[[Expr], Sequence[RowCheck]] = _no_questions
    """Takes the text of a column that `decide` left `unsettled`, and gives the questions to ask. Those are asked whose
    `answers_to` is the plan's `ambiguous`."""
    personal: bool = False
    """Whether a value points at a person, so that reports hide it. Only checked kinds are personal."""
    flag: str = "valid"
    """For a checked kind, how the name of its flag column ends: `valid` gives `dni_valid`."""
    usual: Callable[[Settings], str | None] = lambda settings: None
    """An optional shortcut. Takes the column's entry in the plan, and gives the pattern that `read` tests first. A
    value that fits it needs no trimming either, so one search serves both. No untidy text may fit it."""


def shape(text: Expr) -> Expr:
    """Write every digit of a text as 9, so that values which are written alike share one label."""
    return ex.translate(text, dict.fromkeys("012345678", "9"))
