"""One row of a file or worksheet, before its place in the table is known."""

import re
from dataclasses import dataclass
from functools import cached_property

BLANK = " \t\r\n\x0b\x0c\xa0\u2007\u202f\u3000\ufeff\u200b\x00\x1a"

_NUMBER = r"[-+−(]?\s*(?:[€$£]|R\$)?\s*[-+]?[.,]?\d[\d.,'’\s]*(?:e[-+]?\d+)?\s*(?:[€$£%]|eur|usd|gbp|brl)?\s*[-)]?"
_CLOCK = r"\d{1,2}:\d\d[\d:.,]*\s*(?:[ap]\.?m\.?|z|utc|[-+][\d:]+)?"
_DAY = r"\d{1,4}[-/.]\d{1,2}(?:[-/.]\d{1,4})?|(?:\d{1,2}[-/ ](?:de )?)?MONTH(?:[-/ ](?:de )?\d{1,4},?){1,2}"
_MONTH = r"(?:jan|ene|fe[bv]|mar|a[pb]r|ma[yi]|ju[nl]|aug|ago|se[pt]|oct|out|nov|de[cz]|dic)[a-zç]*\.?"

NUMBER = re.compile(_NUMBER, re.IGNORECASE)
DATE = re.compile(rf"(?:{_DAY.replace('MONTH', _MONTH)})(?:[T ]+{_CLOCK})?", re.IGNORECASE)
_OTHER = re.compile(rf"{_CLOCK}|true|false|[^@\s]+@[^@\s]+\.\w+|[a-z]{{0,4}}[-/ ]?\d{{3}}[-/\d]*[a-z]?", re.IGNORECASE)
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


def is_value(cell: str) -> bool:
    """Whether a cell is a number, date, code or the like, which a column's name seldom is."""
    return len(cell) < 80 and any(pattern.fullmatch(cell) for pattern in (NUMBER, DATE, _OTHER))


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell))


def is_label(cell: str) -> bool:
    return not is_value(cell) and not is_missing(cell)


def columns_of(records: list[Record]) -> dict[int, list[str]]:
    """What each column holds, leaving out blanks and markers of a missing value."""
    columns: dict[int, list[str]] = {}
    for record in records:
        for position, cell in record.filled.items():
            if not is_missing(cell):
                columns.setdefault(position, []).append(cell)
    return columns


def typed_columns(records: list[Record]) -> set[int]:
    """The positions at which these records hold mostly values."""
    return {at for at, cells in columns_of(records).items() if sum(map(is_value, cells)) >= 0.6 * len(cells)}
