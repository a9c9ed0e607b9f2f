"""One thing that lakewash noticed or did."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["stop", "decide", "warning", "info"]
QUOTE_NO_VALUES = {
    "column_not_in_all_files",
    "column_renamed",
    "empty_files",
    "files_differ",
    "files_skipped",
    "keys_skipped",
    "other_sheets",
    "types_differ",
}
"""The rules whose examples are names of files, sheets or columns."""


@dataclass(frozen=True)
class Finding:
    """Users' values go in `examples` and `changes`, never in `message`, so that masking can withhold them."""

    column: str | None
    rule: str
    count: int
    message: str
    level: Level = "info"
    examples: tuple[str, ...] = ()
    changes: tuple[tuple[str | None, str | None], ...] = ()
    """If it rewrote values, some of them before and after."""
