"""The files that a run leaves beside its tables: its plan, its report and its summary.

The summary also says what moved since the table's previous run, which is worked out from that run's summary.
"""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from lakewash.commands.summary import Summary
from lakewash.plan import Plan
from lakewash.plan.merge import HISTORY
from lakewash.rules.personal import could_be_full_name, looks_personal
from lakewash.rules.shapes import shape
from lakewash.runtime.state import Record
from lakewash.runtime.tables import OUTPUTS
from lakewash.storage.store import Store

Reporter = Callable[[Summary], str]
"""Makes the HTML report of a summary. Callers pass it in, because `report` is a layer above this one."""

LEAST_SHARE_MOVE = 0.02
"""How far the share of a column's missing or invalid values must move to be reported."""
LEAST_BOUND_MOVE = 0.25
"""How far an outlier bound must move to be reported, as a share of the distance between the two bounds."""


def save_artifacts(
    store: Store[Any], record: Record, previous: Record | None, summary: Summary, plan: Plan, report: Reporter
) -> None:
    """Save a run's plan, report and summary, and note in `summary` where they and the tables are.

    `previous` is the record of the table's run before this one, if it had one.
    """
    summary["run"] = record.run
    summary["tables"] = {output: store.where(output) for output in reversed(OUTPUTS)}
    if "merge" in record.details:
        summary["tables"][HISTORY] = store.where(HISTORY)
    compare_with_previous(summary, store, previous, record.plan_hash)
    summary["plan"] = store.write_text(record.run, "plan.yaml", record.plan or plan.to_yaml())
    summary["report"] = store.write_text(record.run, "report.html", report(summary))
    store.write_text(record.run, "summary.json", json.dumps(summary, indent=2, ensure_ascii=False))


def compare_with_previous(summary: Summary, store: Store[Any], previous: Record | None, plan_hash: str) -> None:
    """Note in a summary what has moved since the table's `previous` run, if it had one."""
    if previous:
        summary["previous"] = {
            "run": previous.run,
            "counts": previous.counts,
            "same_plan": previous.plan_hash == plan_hash,
            "moves": _moves_since(store.read_text(previous.run, "summary.json"), summary),
        }


def _moves_since(previous_json: str | None, summary: Summary) -> list[dict[str, Any]] | None:
    """Return how the columns moved, or None if the previous run left no summary that can be read."""
    try:
        return list(_column_moves(json.loads(previous_json or ""), summary))
    except (ValueError, LookupError, TypeError, AttributeError):
        return None


def _column_moves(previous: Mapping[str, Any], current: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield each trait that moved. A column that is new or gone is a move of its type from or to None."""
    before, after = _traits_by_column(previous), _traits_by_column(current)
    for name, traits in after.items():
        if name not in before:
            yield _move(name, "type", None, traits["type"])
            continue
        for trait, old in before[name].items():
            if trait in traits and _has_moved(trait, old, traits[trait]):
                yield _move(name, trait, old, traits[trait])

    # A summary that was unmasked, or is older than masking, may have a first row of data for its columns' names.
    must_check_names = previous.get("unmasked", True) and not current["unmasked"]
    for name, traits in before.items():
        if name not in after:
            could_be_data = must_check_names and (looks_personal(name) or could_be_full_name(name))
            yield _move(shape(name) if could_be_data else name, "type", traits["type"], None)


def _move(column: str, trait: str, before: Any, after: Any) -> dict[str, Any]:
    return {"column": column, "what": trait, "before": before, "after": after}


def _traits_by_column(summary: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Return each column's type and, where known, its shares of missing and invalid values and its outlier bounds."""
    by_column = {}
    for column in summary["columns"]:
        traits = {"type": column["type"]}
        for trait, count in (("missing", "nulls_before"), ("invalid", "invalid_before")):
            if count in column and summary["rows_in"]:
                traits[trait] = column[count] / summary["rows_in"]
        statistics = summary["statistics"].get(column["name"], {})
        bounds = [float(statistics.get(name, "nan")) for name in ("low", "high")]
        if all(map(math.isfinite, bounds)):
            traits["bounds"] = bounds
        by_column[column["name"]] = traits
    return by_column


def _has_moved(trait: str, before: Any, after: Any) -> bool:
    if trait == "type":
        return bool(before != after)
    if trait == "bounds":
        low, high = before
        return any(abs(old - new) > LEAST_BOUND_MOVE * (high - low) for old, new in zip(before, after, strict=True))
    return bool(abs(before - after) >= LEAST_SHARE_MOVE)
