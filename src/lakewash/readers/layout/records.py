"""One row of a file or worksheet, before its place in the table is known."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache

BLANK = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\ufeff\u200b\x00\x1a"

_NUMBER = r"[-+−(]?\s*(?:[€$£]|R\$)?\s*[-+]?[.,]?\d[\d.,'’\s]*(?:e[-+]?\d+)?\s*(?:[€$£%]|eur|usd|gbp|brl)?\s*[-)]?"
_CLOCK = r"\d{1,2}:\d\d[\d:.,]*\s*(?:[ap]\.?m\.?|z|utc|[-+][\d:]+)?"
_DAY = r"\d{1,4}[-/.]\d{1,2}(?:[-/.]\d{1,4})?|(?:\d{1,2}[-/ ](?:de )?)?MONTH(?:[-/ ](?:de )?\d{1,4},?){1,2}"
_MONTH = r"(?:jan|ene|fe[bv]|mar|a[pb]r|ma[yi]|ju[nl]|aug|ago|se[pt]|oct|out|nov|de[cz]|dic)[a-zç]*\.?"

NUMBER = re.compile(_NUMBER, re.IGNORECASE)
_KINDS = {
    "date": rf"(?!\d+\.\d+$)(?:{_DAY.replace('MONTH', _MONTH)})(?:[T ]+{_CLOCK})?",
    "number": _NUMBER,
    "time": _CLOCK,
    "boolean": "true|false",
    "email": r"[^@\s]+@[^@\s]+\.\w+",
    "code": r"[a-z]{0,4}[-/ ]?\d{3}[-/\d]*[a-z]?",
}
_KIND = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _KINDS.items()), re.IGNORECASE)
_MISSING = re.compile(r"[-–—.?*]+|n[/.]?[ad]\.?|nan|null|none|nil|s/d|-?inf(inity)?|#[\w/]+[!?]?", re.IGNORECASE)


@dataclass(frozen=True)
class Record:
    line: int
    cells: list[str | None]
    text: str
    broken: bool = False
    """Its quotes do not pair up, so `cells` is the whole line."""

    @cached_property
    def filled(self) -> dict[int, str]:
        """The cells that hold something, trimmed, by position."""
        return {position: cell for position, raw in enumerate(self.cells) if raw and (cell := raw.strip(BLANK))}

    @cached_property
    def known(self) -> dict[int, str]:
        """Of those, the ones that are no marker of a missing value."""
        return {position: cell for position, cell in self.filled.items() if not is_missing(cell)}

    def follows(self, above: "Record") -> bool:
        """Whether it comes right after that record, with no blank line between them."""
        return self.line <= above.line + line_breaks(above.text) + 1


def line_breaks(text: str) -> int:
    """How many line ends a text holds, of any of the three kinds."""
    if "\r" not in text:
        return text.count("\n")
    return text.count("\n") + text.count("\r") - text.count("\r\n")


@lru_cache(8192)  # Each of a file's first cells is weighed several times.
def kind(cell: str) -> str | None:
    """Which sort of value a cell holds, if it is one that a column's name seldom is."""
    return found.lastgroup if len(cell) < 80 and (found := _KIND.fullmatch(cell)) else None


def is_value(cell: str) -> bool:
    return kind(cell) is not None


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell))


def is_label(cell: str) -> bool:
    return not is_value(cell) and not is_missing(cell)


def columns_of(records: list[Record]) -> dict[int, list[str]]:
    """What each column holds, leaving out blanks and markers of a missing value."""
    columns: dict[int, list[str]] = {}
    for record in records:
        for position, cell in record.known.items():
            columns.setdefault(position, []).append(cell)
    return columns


def typed_columns(records: list[Record]) -> set[int]:
    """The positions at which these records hold mostly values."""
    return {at for at, cells in columns_of(records).items() if sum(map(is_value, cells)) * 2 >= len(cells)}


def usual_width(records: list[Record], preferred: int = 0) -> int:
    widths = Counter(len(record.cells) for record in records if len(record.cells) > 1)
    return max(widths, key=lambda width: (widths[width], width == preferred, width), default=preferred or 1)
