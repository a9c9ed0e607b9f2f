"""What a run tells of itself."""

from dataclasses import asdict, replace
from typing import Any, TypedDict

from lakewash.findings import Finding
from lakewash.pipeline.running import Outcome
from lakewash.storage.sources import Source

_WORST_FIRST = ("stop", "decide", "warning", "info")


class Summary(TypedDict):
    status: str
    """`done`; `checked` if nothing was to be written; `unchanged` if the table already had this load."""
    table: str
    source: str
    run: str | None
    rows_in: int
    rows_out: int
    rows_rejected: int
    values_changed: int
    tables: dict[str, str]
    plan: str | None
    report: str | None
    columns: list[dict[str, Any]]
    findings: list[dict[str, Any]]
    statistics: dict[str, dict[str, str]]


def all_findings(source: Source, outcome: Outcome[Any]) -> list[Finding]:
    """What the reader quotes can hold any column's values, so it is withheld when the plan hides a column."""
    lanes = outcome.program.lanes
    hides, names = any(lane.hidden for lane in lanes), {lane.source: lane.name for lane in lanes}
    read = [
        replace(one, column=names.get(one.column or "", one.column), examples=() if hides else one.examples)
        for one in source.findings
    ]
    told = {(one.column, one.rule) for one in read}
    findings = [*read, *(one for one in outcome.findings if (one.column, one.rule) not in told)]
    return sorted(findings, key=lambda one: _WORST_FIRST.index(one.level))


def summarise(status: str, table: str, source: Source, outcome: Outcome[Any] | None) -> Summary:
    counts = outcome.counts if outcome else {}
    findings = all_findings(source, outcome) if outcome else []
    return Summary(
        status=status,
        table=table,
        source=source.identity,
        run=None,
        rows_in=counts.get("rows_in", 0),
        rows_out=counts.get("rows_out", 0),
        rows_rejected=counts.get("rows_rejected", 0),
        values_changed=counts.get("values_changed", 0),
        tables={},
        plan=None,
        report=None,
        columns=outcome.columns if outcome else [],
        findings=[asdict(one) | {"examples": [*one.examples]} for one in findings],
        statistics=outcome.statistics if outcome else {},
    )
