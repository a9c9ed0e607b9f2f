"""The summary of a run: its counts, columns, findings and suggestions, as plain data that may be sent."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any, NotRequired, TypedDict, cast

from lakewash.compiler.aliases import reader_findings
from lakewash.compiler.column_stats import SampleStats
from lakewash.compiler.disclosure import Disclosure
from lakewash.compiler.execution import Outcome
from lakewash.findings import Finding
from lakewash.messages import Message
from lakewash.plan import Plan, Suggestion
from lakewash.plan.suggestions import without_hidden_values
from lakewash.readers import Source

_WORST_FIRST = ("stop", "decide", "warning", "info")
MOST_MAPPED = 10
"""How many entries of a suggestion's map a summary holds."""
MERGE_COUNTS = ("rows_inserted", "rows_updated", "rows_deleted", "rows_superseded", "rows_unchanged", "keys_absent")
"""The counts that only a merge has."""
_COUNTS = ("rows_in", "rows_out", "rows_rejected", "values_changed", "lines_skipped", *MERGE_COUNTS)


class Summary(TypedDict):
    """What a run did, as `--json` prints it and `summary.json` stores it.

    It is made to be sent, so every value in it has passed through the run's `Disclosure`.
    """

    status: str
    """`done`; `checked` if nothing was to be written; `unchanged` if the table already had this load; or `stopped`."""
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
    rows_inserted: NotRequired[int]
    """Only a merge has this count and the next five. Its `rows_out` are inserted, updated, deleted or superseded."""
    rows_updated: NotRequired[int]
    rows_deleted: NotRequired[int]
    rows_superseded: NotRequired[int]
    rows_unchanged: NotRequired[int]
    """Those of the superseded rows that only repeat what the table had."""
    keys_absent: NotRequired[int]
    """Keys that were deleted because a snapshot lacks them. They are not among `rows_in`."""
    reshape: NotRequired[dict[str, Any]]
    """If the plan reshapes: the rows, columns and filled cells that went in, and those that each step gave."""
    unmasked: bool
    tables: dict[str, str]
    plan: str | None
    report: str | None
    columns: list[dict[str, Any]]
    seeks_duplicates: bool
    key: list[str]
    rejects: dict[str, int]
    """The rows for each `_reason`."""
    conditions: dict[str, dict[str, Any]]
    """The plan's filter and each of its rules in words, by the `_reason` that it gives or would give a row."""
    held_files: list[str]
    """The files that a build held back."""
    findings: list[dict[str, Any]]
    suggestions: list[dict[str, Any]]
    statistics: dict[str, dict[str, str]]
    previous: dict[str, Any] | None
    """The table's run before this one, and what has moved since."""
    trend: list[dict[str, Any]]
    """The table's latest runs before this one, from the run log, the oldest first."""
    sample: SampleStats | None
    """The figures that come from a sample. All the others count every row."""


def all_findings(source: Source, outcome: Outcome[Any]) -> list[Finding]:
    """Return the findings of the reader and of the run, worst first. Their examples are not yet masked.

    If the plan hides a column, the reader's examples are dropped, since a line of the file could quote it.
    """
    columns = outcome.program.column_states
    hides_a_column = any(column.hidden for column in columns)
    cleaned_names = {column.source: column.name for column in columns}
    from_reader = [
        replace(
            finding,
            column=cleaned_names.get(finding.column or "", finding.column),
            examples=() if hides_a_column and finding.quotes_values else finding.examples,
        )
        for finding in reader_findings(source, outcome.program.plan)
    ]
    from_run = outcome.findings
    if any(finding.topic == "malformed_rows" for finding in from_reader):
        # The reader says why the rows are malformed, which makes the run's plain count of them needless.
        from_run = [finding for finding in from_run if finding.topic != "malformed_rows"]
    findings = [*from_reader, *from_run, *untidy_findings(outcome.program.plan)]
    return sorted(findings, key=lambda finding: _WORST_FIRST.index(finding.level))


def untidy_findings(plan: Plan) -> list[Finding]:
    """Return the notice that the table looks untidy, if the plan has ways to reshape it and takes none."""
    if plan.reshape or not plan.reshape_suggestions:
        return []
    first = plan.reshape_suggestions[0]
    # Evidence that was read from a plan is free text, which could say anything.
    evidence = first.evidence_message or Message("untidy_see_plan")
    message = Message("untidy", evidence=evidence, steps=first.step_names)
    return [Finding(None, "untidy", len(plan.reshape_suggestions), message, topic="untidy")]


def suggestions_of(plan: Plan, disclosure: Disclosure) -> list[dict[str, Any]]:
    """Return a plan's suggestions as a summary holds them. None quotes a hidden column.

    Each `map` has only its first few entries, and `mapped` says how many there are in all.
    """
    hidden = [name for name in disclosure.columns if disclosure.hides(name)]
    suggestions = []
    for suggestion in without_hidden_values(plan.suggestions, hidden):
        protected = plan.columns[suggestion.column].protect if suggestion.column in plan.columns else []
        unrefused = [(old, new) for old, new in suggestion.map.items() if old not in protected]
        variants = [] if suggestion.column in hidden else unrefused
        entry = suggestion.model_dump(mode="json") | {"map": dict(variants[:MOST_MAPPED]), "mapped": len(variants)}
        suggestions.append(disclosure.suggestion(entry) | _evidence(suggestion, disclosure))
    return suggestions


def _evidence(suggestion: Suggestion, disclosure: Disclosure) -> dict[str, Any]:
    """Return a suggestion's evidence as English text, and as the id and parameters that a page translates."""
    message = disclosure.evidence(suggestion)
    if message is None:
        return {"evidence": "", "evidence_id": None, "evidence_parameters": {}}
    # Evidence that was read from a plan is given in its own words where that is safe.
    written = None if suggestion.evidence_parts else disclosure.free_text(suggestion.evidence)
    return {
        "evidence": written or str(message),
        "evidence_id": message.id,
        "evidence_parameters": message.plain_parameters(),
    }


def summarise(status: str, table: str, source: Source, outcome: Outcome[Any] | None) -> Summary:
    """Make a run's summary. `outcome` is None if nothing was run, because the table already had this load.

    `save_artifacts` later fills in the run's name, where its files are, and what moved since the previous run.
    """
    summary = empty_summary(status, table, source.identity)
    if outcome:
        summary["lines_skipped"] = len(source.skipped)
        summary.update(cast(Summary, {name: outcome.counts[name] for name in _COUNTS if name in outcome.counts}))
        _add_outcome(summary, source, outcome)
    return summary


def empty_summary(status: str, table: str, source: str) -> Summary:
    """Make the summary of a run that cleaned no row."""
    return Summary(
        status=status,
        table=table,
        source=source,
        run=None,
        locale=None,
        rows_in=0,
        rows_out=0,
        rows_rejected=0,
        values_changed=0,
        lines_skipped=0,
        unmasked=False,
        tables={},
        plan=None,
        report=None,
        columns=[],
        seeks_duplicates=False,
        key=[],
        rejects={},
        conditions={},
        held_files=[],
        findings=[],
        suggestions=[],
        statistics={},
        previous=None,
        trend=[],
        sample=None,
    )


def add_findings(summary: Summary, findings: Iterable[Finding]) -> None:
    """Add findings that are about the table and not about its rows. They must already be fit to send."""
    summary["findings"] += [_as_json(finding) for finding in findings]


def _add_outcome(summary: Summary, source: Source, outcome: Outcome[Any]) -> None:
    disclosure, plan = outcome.disclosure, outcome.program.plan
    findings = [disclosure.finding(finding, source.parts) for finding in all_findings(source, outcome)]
    statistics = {name: disclosure.statistics(name, figures) for name, figures in outcome.statistics.items()}
    if plan.reshape:
        from lakewash.commands.reshaping import ReshapedSource

        if isinstance(source, ReshapedSource):  # Corrected rows come back from `_rejects`, already reshaped.
            summary["reshape"] = source.reshaping.account
    summary["locale"] = plan.locale
    summary["unmasked"] = outcome.unmask
    summary["columns"] = [
        column | {"source": disclosure.name(column["source"]), "name": disclosure.name(column["name"])}
        for column in outcome.columns
    ]
    summary["seeks_duplicates"] = bool(plan.duplicates)
    summary["key"] = [disclosure.name(state.name) for state in outcome.program.key]
    summary["rejects"] = {disclosure.text(reason): rows for reason, rows in outcome.rejects.items()}
    summary["conditions"] = _conditions(plan, disclosure)
    summary["findings"] = [_as_json(finding) for finding in findings]
    summary["suggestions"] = suggestions_of(plan, disclosure)
    summary["statistics"] = {disclosure.name(name): figures for name, figures in statistics.items() if figures}
    summary["sample"] = outcome.sample()


def _conditions(plan: Plan, disclosure: Disclosure) -> dict[str, dict[str, Any]]:
    """Word the plan's filter and rules, each as English text and as the id and parameters that a page translates."""
    by_reason = {"filter": plan.filter} if plan.filter else {}
    by_reason |= {disclosure.text(f"rule: {rule.name}"): rule.check for rule in plan.rules}
    if not by_reason:
        return {}
    from lakewash.compiler.conditions import describe_condition  # SQL's parser is slow to import.

    messages = {reason: describe_condition(sql, disclosure) for reason, sql in by_reason.items()}
    return {
        reason: {"message": str(message), "message_id": message.id, "parameters": message.plain_parameters()}
        for reason, message in messages.items()
    }


def _as_json(finding: Finding) -> dict[str, Any]:
    """Return a finding as it reads back from JSON: with plain text for its message, and lists for its tuples."""
    return asdict(finding) | {
        "message": str(finding.message),
        "examples": list(finding.examples),
        "changes": [list(change) for change in finding.changes],
    }
