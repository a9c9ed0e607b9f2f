"""Records, which are rows before their place in the table is known, and a rough look at what their cells hold."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

BLANK = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\ufeff\u200b\x00\x1a"
"""The characters that leave a cell looking empty."""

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
_LONGEST_VALUE = 80
_MISSING = re.compile(r"[-–—.?*]+|n[/.]?[ad]\.?|nan|null|none|nil|s/d|-?inf(inity)?|#[\w/]+[!?]?", re.IGNORECASE)
COMMENT = re.compile(r"^((#+|//|%+)( |$)|##[^#])")
_RULE = re.compile(r"[-=+|:,;\s]+")


@dataclass
class Record:
    """One row of a file or worksheet. It may turn out to be a title, a header, data, a total or a note."""

    line: int
    """The line on which it starts, counted from 1."""
    cells: list[str | None]
    text: str
    """The record as it was written."""
    broken: bool = False
    """Its quotes do not pair up, so `cells` is the whole line."""

    @property
    def is_blank(self) -> bool:
        """Whether no cell holds anything."""
        return not "".join(filter(None, self.cells)).strip(BLANK)

    @cached_property
    def filled(self) -> dict[int, str]:
        """The cells that hold something, trimmed, by position."""
        return {position: text for position, cell in enumerate(self.cells) if cell and (text := cell.strip(BLANK))}

    @cached_property
    def known(self) -> dict[int, str]:
        """The filled cells, without markers of a missing value such as `n/a`."""
        return {position: cell for position, cell in self.filled.items() if not is_missing(cell)}

    def follows(self, above: "Record") -> bool:
        """Return whether it comes right after that record, with no blank line between them."""
        return self.line <= above.line + line_breaks(above.text) + 1


def line_breaks(text: str) -> int:
    """Count the line ends in a text, of any of the three kinds."""
    if "\r" not in text:
        return text.count("\n")
    return text.count("\n") + text.count("\r") - text.count("\r\n")


@lru_cache(8192)  # Each of a file's first cells is weighed several times.
def value_kind(cell: str) -> str | None:
    """Return which kind of value a cell holds, such as "date" or "number", or None for words."""
    match = _KIND.fullmatch(cell) if len(cell) < _LONGEST_VALUE else None
    return match.lastgroup if match else None


def is_value(cell: str) -> bool:
    """Return whether a cell holds a number, a date or something else that a column's name seldom is."""
    return value_kind(cell) is not None


def is_missing(cell: str) -> bool:
    """Return whether a cell holds a marker of a missing value, such as `n/a` or `-`."""
    return bool(_MISSING.fullmatch(cell))


def is_label(cell: str) -> bool:
    """Return whether a cell holds words: neither a value nor a marker of a missing one."""
    return not is_value(cell) and not is_missing(cell)


def is_comment(record: Record) -> bool:
    """Return whether a line starts as a comment does, and a value such as `#12` or `#N/A` does not."""
    return record.text.startswith(("#", "/", "%")) and bool(COMMENT.match(record.text))


def is_rule(record: Record) -> bool:
    """Return whether a line is drawn with dashes, as reports and Markdown have under a header."""
    return bool(_RULE.fullmatch(record.text)) and ("---" in record.text or "===" in record.text)


def cells_by_column(records: list[Record]) -> dict[int, list[str]]:
    """Return what each column holds, leaving out blanks and markers of a missing value."""
    columns: dict[int, list[str]] = defaultdict(list)
    for record in records:
        for position, cell in record.known.items():
            columns[position].append(cell)
    return dict(columns)


def typed_columns(records: list[Record]) -> set[int]:
    """Return the positions of the columns that hold mostly values, and not words."""
    return typed_among(cells_by_column(records))


def typed_among(columns: dict[int, list[str]]) -> set[int]:
    """As `typed_columns`, from what `cells_by_column` gave."""
    return {position for position, cells in columns.items() if holds_for_half(value_kind, cells)}


def holds_for_half(test: Callable[[str], object], cells: list[str]) -> bool:
    """Return whether at least half of some cells pass a test. It stops as soon as that is settled."""
    passed = failed = 0
    for cell in cells:
        if test(cell):
            passed += 1
        else:
            failed += 1
        if passed * 2 >= len(cells) or failed * 2 > len(cells):
            break
    return passed * 2 >= len(cells)


def usual_width(records: list[Record], preferred: int = 0) -> int:
    """Return the commonest number of cells among records that have several, comments aside. `preferred` wins a tie."""
    split = [record for record in records if len(record.cells) > 1]
    widths = Counter(len(record.cells) for record in [row for row in split if not is_comment(row)] or split)
    return max(widths, key=lambda width: (widths[width], width == preferred, width), default=preferred or 1)
