"""The punctuation of a delimited file, and how it splits text into records."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from lakewash.storage.sources import limits
from lakewash.storage.sources.records import Record

LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")


@dataclass(frozen=True)
class Dialect:
    separator: str | None
    quote: str | None = '"'
    backslash: bool = False

    def split(self, text: str, *, final: bool = True) -> Iterator[tuple[Record, int]]:
        """Each record and the offset after it. Unless `final`, stops before a quoted field that may go on."""
        start, number = 0, 1
        while start < len(text):
            line = LINE.match(text, start)
            assert line
            if self.quote is None or self.quote not in line[1]:
                cells = line[1].split(self.separator) if self.separator else [line[1]]
                record, end = Record(number, [cell or None for cell in cells], line[1]), line.end()
            elif parsed := self._quoted(text, start, number):
                record, end = parsed
                number += len(LINE.findall(record.text)) - 2
            elif not final and len(text) - start < limits.FIELD_CHARACTERS and self._unclosed.match(text, start):
                return
            else:
                record, end = Record(number, [line[1]], line[1], broken=True), line.end()
            yield record, end
            start, number = end, number + 1

    def _quoted(self, text: str, start: int, number: int) -> tuple[Record, int] | None:
        cells: list[str | None] = []
        position = start
        while field := self._field.match(text, position):
            inside, bare, separator = field.groups()
            cells.append((bare or None) if inside is None else self._unescape(inside))
            position = field.end()
            if separator is None:
                return Record(number, cells, text[start:position].rstrip("\r\n")), position
        return None

    def _unescape(self, inside: str) -> str:
        assert self.quote
        if self.backslash:
            return re.sub(rf"\\([\\{re.escape(self.quote)}])", r"\1", inside)
        return inside.replace(self.quote * 2, self.quote)

    @cached_property
    def _parts(self) -> tuple[str, str, str, str]:
        """Patterns for an opening quote with the inside of its field, the closing quote, a bare field, a separator."""
        quote, separator = re.escape(self.quote or ""), re.escape(self.separator or "")
        pad = "" if self.separator == " " else " *+"
        inside = rf"(?:[^{quote}\\]++|\\[\s\S])*+" if self.backslash else f"(?:[^{quote}]++|{quote}{quote})*+"
        return f"{pad}{quote}({inside})", quote + pad, rf"(?!{pad}{quote})([^{separator}\r\n]*+)", separator or "(?!)"

    @cached_property
    def _field(self) -> re.Pattern[str]:
        opened, closing, bare, separator = self._parts
        return re.compile(rf"(?:{opened}{closing}|{bare})(?:({separator})|\r\n|\r|\n|\Z)")

    @cached_property
    def _unclosed(self) -> re.Pattern[str]:
        opened, closing, bare, separator = self._parts
        return re.compile(rf"(?:(?:{opened}{closing}|{bare}){separator})*+{opened}\Z")
