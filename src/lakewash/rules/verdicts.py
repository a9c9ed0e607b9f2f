"""What the evidence about a column comes to. Needs only the standard library."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from lakewash.rules.locales import Locale

MOST_SHAPES = 100_000
"""A column with more shapes than this is free text."""


@dataclass(frozen=True)
class Context:
    """What may settle a column that its own values do not."""

    name: str
    locale: Locale | None = None
    table: Mapping[str, str] = field(default_factory=dict)
    """What the other columns agree on."""
    markers: Sequence[str] = ()
    """Missing markers that the column holds, which its evidence leaves out."""
    native: bool = False
    """The source held some of its values as true numbers or dates, and lakewash wrote their text."""
    stated: Mapping[str, Any] = field(default_factory=dict)
    """The plan's lines, if it already gives the column this kind; only the way it is written is then in question."""
    american: bool = False
    """Other columns show signs of US data, so day first cannot be assumed."""
    foreign_rows: bool = False
    """A column names other countries than the locale's, so its phone prefix may not suit every row."""


@dataclass(frozen=True)
class Verdict:
    """`settings` are the column's lines in the plan, `note` their evidence, and `shows` what it proves for others."""

    role: str
    settings: dict[str, Any]
    note: str = ""
    invalid: int = 0
    shows: Mapping[str, str] = field(default_factory=dict)


def unsettled(what: str, note: str, invalid: int = 0) -> Verdict:
    """A column that stays text, with a question. `invalid` values would be cleared if it were given its type."""
    return Verdict("text", {"type": "text", "ambiguous": what}, note, invalid)


def settled_together(
    alone: Mapping[str, Verdict | None], judge: Callable[[str, Mapping[str, str]], Verdict | None]
) -> dict[str, Verdict]:
    """Judge again each column that proves nothing, with what those that do agree on."""
    found = {name: verdict for name, verdict in alone.items() if verdict}
    shown = {pair for verdict in found.values() for pair in verdict.shows.items()}
    subjects = Counter(subject for subject, _ in shown)
    agreed = {subject: answer for subject, answer in shown if subjects[subject] == 1 and answer != "either"}
    return {name: (judge(name, agreed) if agreed and not one.shows else None) or one for name, one in found.items()}
