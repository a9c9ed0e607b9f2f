"""What a terminal shows of a build, and of a table's history."""

from collections.abc import Mapping, Sequence
from typing import Any

from rich.console import Group, RenderableType

from lakewash.report.widgets import finding_row, grid, plain, section, table
from lakewash.runs.versions import Version

MOST_FINDINGS = 8


def build_screen(summary: Mapping[str, Any]) -> RenderableType:
    tables = summary["tables"]
    if summary["status"] == "unchanged":
        return plain(
            f"Nothing is new, so nothing was written. Up to date: {', '.join(one['table'] for one in tables)}."
        )
    rows = ([one["table"], one["status"], f"{one['rows']:,}", one["detail"]] for one in tables)
    parts: list[RenderableType] = [table(["table", "", "rows", ""], rows, range(2, 3))]
    for one in tables:
        worth = [finding for finding in one["findings"] if finding["level"] != "info" or one["kind"] != "silver"]
        lines: list[RenderableType] = (
            [grid([finding_row(each, False) for each in worth[:MOST_FINDINGS]], 1)] if worth else []
        )
        if one["report"]:
            more = f"{len(worth) - MOST_FINDINGS} more in " * (len(worth) > MOST_FINDINGS)
            lines.append(plain(f"{more}{one['report']}", "dim"))
        parts += [section(one["table"], "cyan", Group(*lines))] if lines else []
    return Group(*parts)


def history_screen(versions: Sequence[Version]) -> RenderableType:
    counts = {
        "rows_in": "in",
        "rows_out": "cleaned",
        "rows_rejected": "rejected",
        "values_changed": "changes",
        "rows": "in table",
    }
    counts = {name: title for name, title in counts.items() if any(name in one.counts for one in versions)}
    rows = (
        [
            str(one.version),
            one.time.replace("T", " ")[:19],
            one.action + f" {one.restored_version}" * (one.restored_version is not None),
            one.run or "",
            *(f"{one.counts[name]:,}" if name in one.counts else "" for name in counts),
        ]
        for one in versions
    )
    return table(["version", "time (UTC)", "", "run", *counts.values()], rows, range(4, 4 + len(counts)))
