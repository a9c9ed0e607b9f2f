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


def remedies(finding: Finding, check: Check) -> Remedies:
    column = next((column for column in check.program.column_states if column.name == finding.column), None)
    if finding.topic == "limit" and finding.level == "stop":
        return {"Remove this limit": Set("set", ("stop_if",), {finding.parameters["name"]: None})}
    if finding.topic == "exact_repeats" and finding.level == "decide":
        return {"Remove the repeats": Set("set", ("duplicates",), {"keep": "distinct"})}
    if column is None:
        return {}
    at = ("columns", column.source)
    if finding.topic == "assumed":
        assumed = "order" if column.spec.formats else "decimal"
        return answers(assumed, column, str(column.spec.type).partition("(")[0])
    keep: Remedies = {"Keep as text": Set("set", at, {"ambiguous": None, "could_be": None})}
    is_question = finding.topic in ("ambiguous", "unproven_decimal_mark")
    if is_question and column.spec.ambiguous == "marker":
        markers = [*dict.fromkeys([*column.spec.missing, *ABBREVIATED_MARKERS])]
        return {"Clear them": Set("set", at, {"missing": [*markers], "ambiguous": None}), **keep}
    if is_question and (what := column.spec.ambiguous):
        family = "date" if what in ("order", "date") else "decimal"
        return answers(what, column, family) | keep
    if finding.topic == "unreadable_drift" and finding.level == "stop":
        return {
            "Clear these values": Set("set", at, {"on_invalid": "clear"}),
            "Reject their rows": Set("set", at, {"on_invalid": "reject"}),
        }
    return {}


def answers(what: str, column: ColumnState, family: str, given: Answer | None = None) -> Remedies:
    """The ways to read a column whose values leave `what` open, after the answers already `given`."""
    return {
        label: Retype("type", column.source, family, replace(given or Answer(), **way))
        for label, way in _WAYS[what].items()
    }
