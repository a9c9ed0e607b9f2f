"""Store the lines that the reader skipped, such as titles and totals, as entries of `_changes`."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from lakewash.pipeline.running import Outcome
from lakewash.rules.masks import HIDDEN
from lakewash.runs.opened import Opened
from lakewash.storage.sources.source import SkippedLine


def change_entries(lines: Iterable[SkippedLine], load: int = 1, hidden: bool = False) -> list[tuple[str | None, ...]]:
    """One row for each line, with the columns of `_changes`. As with rows, a later load's start with its number."""
    prefix = f"{load}:" if load > 1 else ""
    return [(prefix + line.place, None, line.rule, HIDDEN if hidden else line.text, None) for line in lines]


def with_skipped_lines(outcome: Outcome[Any], source: Opened, load: int = 1) -> Outcome[Any]:
    """The outcome with the source's skipped lines counted and, if it has tables, added to `changes`."""
    lines = source.source.skipped
    frames = dict(outcome.frames)
    if lines and "changes" in frames:
        # A hidden column's values cannot be told apart in a line of text.
        hidden = any(column.hidden for column in outcome.program.lanes)
        frames["changes"] = source.table.append_rows("changes", frames["changes"], change_entries(lines, load, hidden))
    return replace(outcome, frames=frames, counts=outcome.counts | {"lines_skipped": len(lines)})
