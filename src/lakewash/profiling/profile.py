"""The profile of a table: what each column holds, and what a clean would find."""

import importlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from typing import Any

from lakewash import expr as ex
from lakewash.compiler.column_state import ColumnState
from lakewash.compiler.disclosure import Disclosure
from lakewash.compiler.execution import Outcome
from lakewash.engines.table import Selection, Table, columns_at_once
from lakewash.expr import Expr
from lakewash.findings import Finding
from lakewash.rules import blanks
from lakewash.rules.statistics import median

COMMONEST = 5
SAMPLE_ROWS = 5


@dataclass(frozen=True)
class Common:
    value: str
    count: int
    share: float


@dataclass(frozen=True)
class ColumnProfile:
    source: str
    name: str
    role: str
    source_type: str
    type: str
    nulls: int
    empty: int
    whitespace: int
    missing: int
    """Those three, and missing markers."""
    distinct: int | None
    commonest: list[Common]
    statistics: dict[str, Any]
    """Of the values as read. Exact numbers and dates are given as text."""


@dataclass(frozen=True)
class Profile:
    name: str
    rows: int
    sampled_from: int | None
    """The rows of the whole table, when every other figure is a sample's."""
    columns: list[ColumnProfile]
    sample: list[dict[str, str | None]]
    findings: list[Finding]
    outlook: Mapping[str, Any]
    """The summary that a clean would give."""
    masked: "Profile | None" = None
    """The same profile as it may be sent, which its page shows. This one has the values as they are."""

    def to_dict(self) -> dict[str, Any]:
        fields = asdict(replace(self, masked=None))
        del fields["masked"]
        fields["suggestions"] = fields.pop("outlook")["suggestions"]
        return fields

    def to_html(self, language: str | None = None, *, masked: bool = True) -> str:
        """A page that stands alone, in `en` or `es`. Unless it is `masked`, it shows every value as it is."""
        shown = self.masked if masked and self.masked else self
        return str(importlib.import_module("lakewash.report").profile_report(shown, language))

    def _repr_html_(self) -> str:
        return str(importlib.import_module("lakewash.report").profile_html(self.masked or self))

    def __repr__(self) -> str:
        """No values, since a notebook saves this beside what it shows."""
        return (
            f"<Profile of {self.name}: {self.rows:,} rows, {len(self.columns)} columns, {len(self.findings)} findings>"
        )


def disclosed(profile: Profile, disclosure: Disclosure, summary: Mapping[str, Any]) -> Profile:
    """The profile with only what may be sent. `summary` has already passed through the `disclosure`."""
    columns = [
        replace(
            column,
            source=disclosure.name(column.source),
            name=disclosure.name(column.name),
            commonest=[
                replace(common, value=disclosure.value(column.name, common.value)) for common in column.commonest
            ],
            statistics=disclosure.statistics(column.name, column.statistics),
        )
        for column in profile.columns
    ]
    rows = [
        {disclosure.name(name): value and disclosure.value(name, value) for name, value in row.items()}
        for row in profile.sample
    ]
    findings = [Finding(**finding) for finding in summary["findings"]]
    return replace(profile, columns=columns, sample=rows, findings=findings, outlook=summary)


def describe(table: Table[Any], outcome: Outcome[Any], roles: dict[str, str]) -> list[ColumnProfile]:
    columns, rows = outcome.program.visible, outcome.counts["rows_in"]
    asked = {state: _counts(state) | _statistics(state, roles.get(state.source)) for state in columns}
    shown = [(state, ex.to_text(state.shown(state.identity[0]))) for state in columns if not state.value.type.opaque]
    at_once = columns_at_once(rows)
    common: dict[ColumnState, Counter[str]] = {}
    for start in range(0, len(shown), at_once):  # First, since a tally shows the number of distinct values too.
        common |= table.tally(dict(shown[start : start + at_once]), COMMONEST)
    value = table.measure({one: one for figures in asked.values() for one in figures.values()})
    profiles = []
    for state, column in zip(columns, outcome.columns, strict=True):
        figures = {name: value[one] for name, one in asked[state].items()}
        counts = {name: figures.pop(name, None) for name in ("nulls", "empty", "whitespace", "missing", "distinct")}
        profiles.append(
            ColumnProfile(
                state.source,
                state.name,
                roles.get(state.source, "text"),
                str(state.original.type),
                column["type"],
                commonest=[Common(text[:200], n, n / rows) for text, n in common.get(state, {}).items()],
                statistics=figures,
                **counts,
            )
        )
    return profiles


def sample_rows(table: Table[Any], outcome: Outcome[Any]) -> list[dict[str, str | None]]:
    texts = {
        column.source: ex.to_text(column.shown(column.original))
        for column in outcome.program.visible
        if not column.parent
    }
    return table.rows(Selection(texts), SAMPLE_ROWS) if texts else []


def _counts(column: ColumnState) -> dict[str, Expr]:
    raw, is_text = column.original, column.original.type == ex.TEXT
    counts = {
        "nulls": ex.count(ex.is_null(raw)),
        "empty": ex.count(ex.eq(raw, "") if is_text else ex.FALSE),
        "whitespace": ex.count(ex.ne(raw, "") & ex.is_null(blanks.tidy(raw)) if is_text else ex.FALSE),
        "missing": ex.count(column.missing),
    }
    value = column.identity[0]
    counted = value if value.type.family == "double" else ex.to_text(value)  # As text, 0.0 and -0.0 would differ.
    return counts if raw.type.opaque else counts | {"distinct": ex.distinct(counted)}


def _statistics(column: ColumnState, role: str | None) -> dict[str, Expr]:
    value = ex.finite(column.identity[0])
    measured = value.type.numeric and role not in ("code", "identifier")
    if column.hidden or not (measured or value.type.temporal):
        return {}
    exact = {"min": ex.minimum(value), "max": ex.maximum(value)}
    rough = {}
    if measured:
        exact |= {
            "q1": ex.quantile(value, Fraction(1, 4)),
            "median": median(value),
            "q3": ex.quantile(value, Fraction(3, 4)),
        }
        rough = {"mean": ex.mean(value), "std": ex.deviation(value)}
    return {"count": ex.count(ex.present(value))} | {name: ex.to_text(one) for name, one in exact.items()} | rough
