"""The edits that settle a finding, each with the words of its button."""

from dataclasses import replace
from typing import Any

import polars as pl

from lakewash.engines.table import Table
from lakewash.findings import Finding
from lakewash.pipeline.lane import Lane
from lakewash.review.checking import Check
from lakewash.review.edits import Edit, Retype, Set
from lakewash.review.readings import Answer, numbers_in
from lakewash.rules.number_forms import units_of

Remedies = dict[str, Edit]
_WAYS: dict[str, dict[str, dict[str, str]]] = {
    "decimal": {"Decimal comma: 1.234,5": {"decimal": ","}, "Decimal point: 1,234.5": {"decimal": "."}},
    "order": {"Day first: 31/12": {"order": "day"}, "Month first: 12/31": {"order": "month"}},
    "number": {"Read as numbers": {}},
    "date": {"Read as dates": {}},
}
_ASSUMED = {"ambiguous_order_assumed": "order", "assumed_decimal": "decimal"}


def remedies(finding: Finding, check: Check, table: Table[Any]) -> Remedies:
    rule, lane = finding.rule, next((lane for lane in check.program.lanes if lane.name == finding.column), None)
    if rule.startswith("stop_if_"):
        return {"Remove this limit": Set("set", ("stop_if",), {rule.removeprefix("stop_if_"): None})}
    if rule == "duplicate" and finding.level == "decide":
        return {"Remove the repeats": Set("set", ("duplicates",), {"keep": "distinct"})}
    if lane is None:
        return {}
    at = ("columns", lane.source)
    if rule in _ASSUMED:
        return answers(_ASSUMED[rule], lane, str(lane.spec.type).partition("(")[0], table)
    if rule.startswith("ambiguous_") and (what := lane.spec.ambiguous):
        family = "date" if what in ("order", "date") else "decimal"
        return answers(what, lane, family, table) | {"Keep as text": Set("set", at, {"ambiguous": None})}
    if rule == "drift" and finding.level == "stop" and lane.spec.on_invalid is None and _all_unreadable(check, lane):
        return {
            "Clear these values": Set("set", at, {"on_invalid": "clear"}),
            "Reject their rows": Set("set", at, {"on_invalid": "reject"}),
        }
    return {}


def _all_unreadable(check: Check, lane: Lane) -> bool:
    """`on_invalid` lifts the stop on all of a column's drift, even on values that are read with a loss: 08001."""

    def rows(rule: str) -> list[pl.Series]:
        names = (name for name, one in check.findings.items() if (one.column, one.rule) == (lane.name, rule))
        return [check.behind[name] for name in names if name in check.behind]

    return any(all(unread.filter(drift).all() for drift in rows("drift")) for unread in rows("unreadable"))


def answers(what: str, lane: Lane, family: str, table: Table[Any], given: Answer | None = None) -> Remedies:
    """The ways to read a column whose values leave `what` open, after the answers already `given`."""
    ways = _WAYS.get(what) or {
        f"Read only {unit}": {"unit": unit} for unit in sorted(units_of(numbers_in(table, lane).numbers))
    }
    return {
        label: Retype("type", lane.source, family, replace(given or Answer(), **way)) for label, way in ways.items()
    }
