"""The edits that settle a finding, each with the words of its button."""

from dataclasses import replace
from typing import Any

from lakewash.compiler.column_state import ColumnState
from lakewash.findings import Finding
from lakewash.review.check import Check
from lakewash.review.edits import Edit, Retype, Set
from lakewash.review.formats import Answer
from lakewash.rules.blanks import ABBREVIATED_MARKERS

Remedies = dict[str, Edit]
_WAYS: dict[str, dict[str, dict[str, Any]]] = {
    "decimal": {"Decimal comma: 1.234,5": {"decimal": ","}, "Decimal point: 1,234.5": {"decimal": "."}},
    "order": {"Day first: 31/12": {"order": "day"}, "Month first: 12/31": {"order": "month"}},
    "number": {"Read as numbers": {}},
    "code": {"Read as numbers": {}},
    "unit": {"Read the numbers, and keep the text too": {"remove_units": True}},
    "date": {"Read as dates": {}},
}
_ASSUMED = {"ambiguous_order_assumed": "order", "assumed_decimal": "decimal"}


def remedies(finding: Finding, check: Check) -> Remedies:
    rule, column = (
        finding.rule,
        next((column for column in check.program.column_states if column.name == finding.column), None),
    )
    if rule.startswith("stop_if_"):
        return {"Remove this limit": Set("set", ("stop_if",), {rule.removeprefix("stop_if_"): None})}
    if rule == "duplicate" and finding.level == "decide":
        return {"Remove the repeats": Set("set", ("duplicates",), {"keep": "distinct"})}
    if column is None:
        return {}
    at = ("columns", column.source)
    if rule in _ASSUMED:
        return answers(_ASSUMED[rule], column, str(column.spec.type).partition("(")[0])
    keep: Remedies = {"Keep as text": Set("set", at, {"ambiguous": None, "could_be": None})}
    if rule == "ambiguous_marker":
        markers = [*dict.fromkeys([*column.spec.missing, *ABBREVIATED_MARKERS])]
        return {"Clear them": Set("set", at, {"missing": [*markers], "ambiguous": None}), **keep}
    if rule.startswith("ambiguous_") and (what := column.spec.ambiguous):
        family = "date" if what in ("order", "date") else "decimal"
        return answers(what, column, family) | keep
    if rule == "drift" and finding.level == "stop" and _is_about_unreadable(finding, column):
        return {
            "Clear these values": Set("set", at, {"on_invalid": "clear"}),
            "Reject their rows": Set("set", at, {"on_invalid": "reject"}),
        }
    return {}


def _is_about_unreadable(finding: Finding, column: ColumnState) -> bool:
    """`on_invalid` lifts only the stop for values that no setting would read."""
    return any(misfit.unreadable and misfit.cause == finding.message for misfit in column.drift_checks)


def answers(what: str, column: ColumnState, family: str, given: Answer | None = None) -> Remedies:
    """The ways to read a column whose values leave `what` open, after the answers already `given`."""
    return {
        label: Retype("type", column.source, family, replace(given or Answer(), **way))
        for label, way in _WAYS[what].items()
    }
