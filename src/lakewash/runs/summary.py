"""What a run tells of itself."""

from dataclasses import asdict, replace
from typing import Any, TypedDict

from lakewash.findings import QUOTE_NO_VALUES, Finding
from lakewash.pipeline.portraits import Sample
from lakewash.pipeline.running import Outcome
from lakewash.plan import Plan
from lakewash.plan.suggestions import discreet
from lakewash.rules.masks import scrubbed
from lakewash.storage.sources import Source

_WORST_FIRST = ("stop", "decide", "warning", "info")
MOST_MAPPED = 10


class Summary(TypedDict):
    status: str
    """`done`; `checked` if nothing was to be written; `unchanged` if the table already had this load."""
    table: str
    source: str
    run: str | None
    locale: str | None
    rows_in: int
    rows_out: int
    rows_rejected: int
    values_changed: int
    tables: dict[str, str]
    plan: str | None
    report: str | None
    columns: list[dict[str, Any]]
    seeks_duplicates: bool
    key: list[str]
    rejects: dict[str, int]
    """The rows for each `_reason`."""
    findings: list[dict[str, Any]]
    suggestions: list[dict[str, Any]]
    statistics: dict[str, dict[str, str]]
    previous: dict[str, Any] | None
    """The table's run before this one, and what has moved since."""
    sample: Sample | None
    """All that is not a figure of every row."""


def all_findings(source: Source, outcome: Outcome[Any]) -> list[Finding]:
    """What the reader quotes can hold any column's values, so it is masked, or withheld if the plan hides a column."""
    lanes = outcome.program.lanes
    hides, names = any(lane.hidden for lane in lanes), {lane.source: lane.name for lane in lanes}

    def quoted(one: Finding) -> tuple[str, ...]:
        whole = outcome.program.personal or one.rule in QUOTE_NO_VALUES
        return () if hides else one.examples if whole else tuple(map(scrubbed, one.examples))

    read = [
        replace(one, column=names.get(one.column or "", one.column), examples=quoted(one)) for one in source.findings
    ]
    told = {(one.column, one.rule) for one in read}
    findings = [*read, *(one for one in outcome.findings if (one.column, one.rule) not in told)]
    return sorted(findings, key=lambda one: _WORST_FIRST.index(one.level))


def suggestions_of(plan: Plan) -> list[dict[str, Any]]:
    """With the first few entries of each map, of the `mapped` that it has. None quotes a hidden column."""
    hidden = {name for name, spec in plan.columns.items() if spec.hidden}
    hidden |= {piece for spec in plan.columns.values() if spec.split and spec.mask for piece in spec.split.into}
    return [
        one.model_dump(mode="json") | {"map": dict([*known.items()][:MOST_MAPPED]), "mapped": len(known)}
        for one in discreet(plan.suggestions, hidden)
        for known in [{} if one.column in hidden else one.map]
    ]


def summarise(status: str, table: str, source: Source, outcome: Outcome[Any] | None) -> Summary:
    counts = outcome.counts if outcome else {}
    findings = all_findings(source, outcome) if outcome else []
    return Summary(
        status=status,
        table=table,
        source=source.identity,
        run=None,
        locale=outcome.program.plan.locale if outcome else None,
        rows_in=counts.get("rows_in", 0),
        rows_out=counts.get("rows_out", 0),
        rows_rejected=counts.get("rows_rejected", 0),
        values_changed=counts.get("values_changed", 0),
        tables={},
        plan=None,
        report=None,
        columns=outcome.columns if outcome else [],
        seeks_duplicates=bool(outcome and outcome.program.plan.duplicates),
        key=[lane.name for lane in outcome.program.key] if outcome else [],
        rejects=outcome.rejects if outcome else {},
        findings=[
            asdict(one) | {"examples": [*one.examples], "changes": [*map(list, one.changes)]} for one in findings
        ],
        suggestions=suggestions_of(outcome.program.plan) if outcome else [],
        statistics=outcome.statistics if outcome else {},
        previous=None,
        sample=outcome.sample() if outcome else None,
    )
