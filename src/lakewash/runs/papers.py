"""The files that a run leaves beside its tables."""

import json
from collections.abc import Callable
from typing import Any

from lakewash.plan import Plan
from lakewash.runs.comparing import compared
from lakewash.runs.summary import Summary
from lakewash.runtime.state import Record
from lakewash.runtime.tables import OUTPUTS
from lakewash.storage.store import Store

Reporter = Callable[[Summary], str]


def file_papers(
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
