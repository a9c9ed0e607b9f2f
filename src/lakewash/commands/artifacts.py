"""The files that a run leaves beside its tables, and what they say of the run before."""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from lakewash.commands.summary import Summary
from lakewash.plan import Plan
from lakewash.rules.personal import could_be_full_name, looks_personal
from lakewash.rules.shapes import shape
from lakewash.runtime.state import Record
from lakewash.runtime.tables import OUTPUTS
from lakewash.storage.store import Store

# What moved between a table's previous run and this one.


POINTS = 0.02
"""How far the share of a column's missing or invalid values must move to be told."""
REACH = 0.25
"""How far an outlier bound must move, as a share of the distance between the two."""


def compared(previous: Record, its_summary: str | None, now: Mapping[str, Any], plan_hash: str) -> dict[str, Any]:
    """`moves` is None if the previous run left no summary to compare the columns with."""
    try:
        moves = [*_moves(json.loads(its_summary or ""), now)]
    except (ValueError, LookupError, TypeError, AttributeError):
        moves = None
    return {
        "run": previous.run,
        "counts": previous.counts,
        "same_plan": previous.plan_hash == plan_hash,
        "moves": moves,
    }


def _moves(before: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    old, new = ({one["name"]: one for one in run["columns"]} for run in (before, now))
    # A summary that was unmasked, or is from before shapes, may have a first row of data for its columns' names.
    is_unchecked = before.get("unmasked", True) and not now["unmasked"]
    for name in new | old:
        could_be_data = is_unchecked and name not in new and (looks_personal(name) or could_be_full_name(name))
        shown = shape(name) if could_be_data else name
        was, is_now = (_traits(run, columns.get(name)) for run, columns in ((before, old), (now, new)))
        for what in [one for one in was if one in is_now] if name in old and name in new else ["type"]:
            if _differ(what, was.get(what), is_now.get(what)):
                yield {"column": shown, "what": what, "before": was.get(what), "after": is_now.get(what)}


def _traits(run: Mapping[str, Any], column: Mapping[str, Any] | None) -> dict[str, Any]:
    if column is None:
        return {}
    traits = {"type": column["type"]}
    for what, name in (("missing", "nulls_before"), ("invalid", "invalid_before")):
        if name in column and run["rows_in"]:
            traits[what] = column[name] / run["rows_in"]
    bounds = [float(run["statistics"].get(column["name"], {}).get(name, "nan")) for name in ("low", "high")]
    if all(map(math.isfinite, bounds)):
        traits["bounds"] = bounds
    return traits


def _differ(what: str, before: Any, after: Any) -> bool:
    if what == "bounds":
        return any(abs(old - new) > REACH * (before[1] - before[0]) for old, new in zip(before, after, strict=True))
    return bool(before != after if what == "type" else abs(before - after) >= POINTS)


# The files that a run leaves beside its tables.


Reporter = Callable[[Summary], str]


def save_artifacts(
    store: Store[Any], record: Record, previous: Record | None, summary: Summary, plan: Plan, report: Reporter
) -> None:
    """Save them, and say in the summary where they and the tables are. `previous` is the table's run before."""
    summary["run"], summary["tables"] = record.run, {output: store.where(output) for output in reversed(OUTPUTS)}
    if previous:
        summary["previous"] = compared(
            previous, store.read_text(previous.run, "summary.json"), summary, record.plan_hash
        )
    summary["plan"] = store.write_text(record.run, "plan.yaml", plan.to_yaml())
    summary["report"] = store.write_text(record.run, "report.html", report(summary))
    store.write_text(record.run, "summary.json", json.dumps(summary, indent=2, ensure_ascii=False))
