"""The parts of a screen. Users' text is never read as markup, and its control characters are made visible."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from lakewash.printable import visible


def plain(value: object, style: str = "") -> Text:
    return Text(visible(str(value)), style)


def section(title: str, colour: str, body: RenderableType) -> RenderableType:
    return Group(Text(f"\n{title}", f"bold {colour}"), Padding(body, (0, 0, 0, 2), expand=False))


def grid(rows: Sequence[Sequence[Text]], numbers: int | None = None) -> Table:
    made = Table.grid(padding=(0, 2))
    for position in range(len(rows[0])):
        made.add_column(justify="right" if position == numbers else "left", overflow="fold")
    for row in rows:
        made.add_row(*row)
    return made


def table(headers: Sequence[str], rows: Iterable[Sequence[str]], numbers: range = range(0)) -> Table:
    made = Table(box=None, pad_edge=False, header_style="dim")
    for position, header in enumerate(headers):
        made.add_column(header, justify="right" if position in numbers else "left", overflow="fold")
    for row in rows:
        made.add_row(*map(plain, row))
    return made


def finding_row(finding: Mapping[str, Any], whole: bool) -> tuple[Text, Text, Text]:
    examples = [
        text if whole or len(text) <= 40 else text[:39] + "…" for text in finding["examples"][: None if whole else 2]
    ]
    quoted = plain("  " + ", ".join(f'"{text}"' for text in examples) if examples else "", "dim")
    return plain(finding["column"] or "rows"), plain(f"{finding['count']:,}"), plain(finding["message"]) + quoted
