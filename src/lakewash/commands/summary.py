"""What a run tells of itself."""

from dataclasses import asdict, replace
from typing import Any, TypedDict

from lakewash.compiler.column_stats import SampleStats
from lakewash.compiler.disclosure import Disclosure
from lakewash.compiler.execution import Outcome
from lakewash.findings import Finding
from lakewash.plan import Plan, Suggestion
from lakewash.plan.suggestions import discreet
from lakewash.readers import Source

_WORST_FIRST = ("stop", "decide", "warning", "info")
MOST_MAPPED = 10


class Summary(TypedDict):
    """It is made to be sent, so every value in it has passed through the run's `Disclosure`."""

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
    lines_skipped: int
    """Titles, totals and notes, which are not among `rows_in`."""
    unmasked: bool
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
    sample: SampleStats | None
    """All that is not a figure of every row."""


def all_findings(source: Source, outcome: Outcome[Any]) -> list[Finding]:
    """With their examples as they are, but without the reader's if the plan hides a column that they could quote."""
    columns = outcome.program.column_states
    hides, names = any(column.hidden for column in columns), {column.source: column.name for column in columns}
    read = [
        replace(
            finding,
            column=names.get(finding.column or "", finding.column),
            examples=() if hides and finding.quotes_values else finding.examples,
        )
        for finding in source.findings
    ]
    # The reader says why rows are malformed, which makes the program's plain count of them needless.
    is_explained = any(finding.topic == "malformed_rows" for finding in read)
    counted = [finding for finding in outcome.findings if not (is_explained and finding.topic == "malformed_rows")]
    findings = read + counted
    return sorted(findings, key=lambda one: _WORST_FIRST.index(one.level))


def suggestions_of(plan: Plan, disclosure: Disclosure) -> list[dict[str, Any]]:
    """With the first few entries of each map, of the `mapped` that it has. None quotes a hidden column."""
    hidden = [name for name in disclosure.columns if disclosure.hides(name)]
    suggestions = []
    for suggestion in discreet(plan.suggestions, hidden):
        entries = [] if suggestion.column in hidden else [*suggestion.map.items()]
        first = {"map": dict(entries[:MOST_MAPPED]), "mapped": len(entries)}
        entry = disclosure.suggestion(suggestion.model_dump(mode="json") | first)
        suggestions.append(entry | _evidence(suggestion, disclosure))
    return suggestions


def _evidence(suggestion: Suggestion, disclosure: Disclosure) -> dict[str, Any]:
    """Return a suggestion's evidence as English text, and as the id and parameters that a page translates."""
    message = disclosure.evidence(suggestion)
    if message is None:
        return {"evidence": "", "evidence_id": None, "evidence_parameters": {}}
    written = None if suggestion.evidence_parts else disclosure.free_text(suggestion.evidence)
    return {
        "evidence": written or str(message),
        "evidence_id": message.id,
        "evidence_parameters": message.plain_parameters(),
    }


def summarise(status: str, table: str, source: Source, outcome: Outcome[Any] | None) -> Summary:
    counts = outcome.counts if outcome else {}
    summary = Summary(
        status=status,
        table=table,
        source=source.identity,
        run=None,
        locale=None,
        rows_in=counts.get("rows_in", 0),
        rows_out=counts.get("rows_out", 0),
        rows_rejected=counts.get("rows_rejected", 0),
        values_changed=counts.get("values_changed", 0),
        lines_skipped=counts.get("lines_skipped", len(source.skipped) if outcome else 0),
        unmasked=False,
        tables={},
        plan=None,
        report=None,
        columns=[],
        seeks_duplicates=False,
        key=[],
        rejects={},
        findings=[],
        suggestions=[],
        statistics={},
        previous=None,
        sample=None,
    )
    if outcome:
        _add_outcome(summary, source, outcome)
    return summary


def _add_outcome(summary: Summary, source: Source, outcome: Outcome[Any]) -> None:
    disclosure, plan = outcome.disclosure, outcome.program.plan
    findings = [disclosure.finding(finding, source.parts) for finding in all_findings(source, outcome)]
    statistics = {name: disclosure.statistics(name, figures) for name, figures in outcome.statistics.items()}
    summary["locale"] = plan.locale
    summary["unmasked"] = outcome.unmask
    summary["columns"] = [
        column | {part: disclosure.name(column[part]) for part in ("source", "name")} for column in outcome.columns
    ]
    summary["seeks_duplicates"] = bool(plan.duplicates)
    summary["key"] = [disclosure.name(state.name) for state in outcome.program.key]
    summary["rejects"] = {disclosure.text(reason): rows for reason, rows in outcome.rejects.items()}
    summary["findings"] = [
        asdict(finding)
        | {"message": str(finding.message), "examples": [*finding.examples], "changes": [*map(list, finding.changes)]}
        for finding in findings
    ]
    summary["suggestions"] = suggestions_of(plan, disclosure)
    summary["statistics"] = {disclosure.name(name): figures for name, figures in statistics.items() if figures}
    summary["sample"] = outcome.sample()
