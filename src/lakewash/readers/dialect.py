"""The punctuation of a text file, and how it splits the text into records. `separators` detects it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

from lakewash.readers import limits
from lakewash.readers.layout.records import Record, line_breaks

SPACES = "spaces"
"""The name of the separator that is any run of spaces and tabs."""
SEP_LINE = re.compile(r'"?sep=([^\r\n])"?[;,\t]*(?=[\r\n]|\Z)', re.IGNORECASE)
"""A first line such as `sep=;`, with which a file tells Excel its separator."""
TEXT_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")

_BLANKS = re.compile(r"[ \t]+")
_REMEMBERED_RECORDS = 310
"""A few more than are needed to find a separator or a header."""


class _Patterns(NamedTuple):
    """The regular expressions for the parts of a record."""

    opened: str
    """An opening quote and the inside of its field."""
    closing: str
    bare: str
    """A field with no quotes."""
    separator: str


@dataclass(frozen=True)
class Dialect:
    """The punctuation of a delimited file. A file of one column has no separator."""

    separator: str | None
    quote: str | None = '"'
    backslash: bool = False
    """Whether a quote inside quotes has a backslash before it, and is not doubled."""
    widths: tuple[int, ...] = ()
    """For fixed-width text, how many characters each column takes. The last takes the rest of the line too."""

    @property
    def mark(self) -> str:
        """The text that stands between cells where they are joined again."""
        return " " if self.widths or self.separator == SPACES else self.separator or ""

    @cached_property
    def starts(self) -> list[int]:
        """The offset in a line at which each fixed-width column starts."""
        return [0, *accumulate(self.widths[:-1])]

    def split(self, text: str, *, final: bool = True) -> Iterator[tuple[Record, int]]:
        """Yield each record in a text, with the offset after it.

        Unless the text is `final`, stop before a quoted field that may go on in the next block.
        """
        start = 0
        line_number = 1
        while start < len(text):
            match = TEXT_LINE.match(text, start)
            assert match
            line, end = match[1], match.end()
            if self.widths:
                record = self._cut(line, line_number)
            elif self.quote is None or self.quote not in line:
                record = Record(line_number, [cell or None for cell in self._split_bare(line)], line)
            elif parsed := self._parse_quoted(text, start, line_number, self._field):
                record, end = parsed
                line_number += line_breaks(record.text)
            elif not final and len(text) - start < limits.FIELD_CHARACTERS and self._unclosed.match(text, start):
                return
            elif parsed := self._parse_quoted(line, 0, line_number, self._field_with_quotation):
                record = parsed[0]
            else:
                record = Record(line_number, [line], line, broken=True)
            yield record, end
            start = end
            line_number += 1

    def split_head(self, head: str) -> Iterator[tuple[Record, int]]:
        """As `split`, for the start of a file. Its first records are asked for several times, and split only once."""
        remembered = _first_records(self, head)
        yield from remembered
        if len(remembered) == _REMEMBERED_RECORDS:
            yield from islice(self.split(head), _REMEMBERED_RECORDS, None)

    def _split_bare(self, line: str) -> list[str]:
        if self.separator == SPACES:
            return _BLANKS.split(line.strip(" \t"))
        return line.split(self.separator) if self.separator else [line]

    def _cut(self, line: str, line_number: int) -> Record:
        """Cut a fixed-width line. Where spaces keep the columns apart, a cut through a word breaks the record."""
        if self.separator == SPACES:
            around_cuts = (line[start - 1 : start + 1] for start in self.starts[1:] if start < len(line))
            if any(" " not in pair for pair in around_cuts):
                return Record(line_number, [line], line, broken=True)
        cells = (line[start:end].strip(" ") for start, end in pairwise([*self.starts, None]))
        return Record(line_number, [cell or None for cell in cells], line)

    def _parse_quoted(
        self, text: str, start: int, line_number: int, field_pattern: re.Pattern[str]
    ) -> tuple[Record, int] | None:
        """Return the record at an offset and the offset after it, or None if its quotes do not pair up."""
        cells: list[str | None] = []
        offset = start
        while True:
            field = field_pattern.match(text, offset)
            if field is None:
                return None
            inside, bare, separator = field.groups()
            cells.append((bare or None) if inside is None else self._unescape(inside))
            offset = field.end()
            if separator is None:
                return Record(line_number, cells, text[start:offset].rstrip("\r\n")), offset

    def _unescape(self, inside: str) -> str:
        assert self.quote
        if self.backslash:
            return re.sub(rf"\\([\\{re.escape(self.quote)}])", r"\1", inside)
        return inside.replace(self.quote * 2, self.quote)

    @cached_property
    def _patterns(self) -> _Patterns:
        quote = re.escape(self.quote or "")
        inside = rf"(?:[^{quote}\\]++|\\[\s\S])*+" if self.backslash else f"(?:[^{quote}]++|{quote}{quote})*+"
        if self.separator == SPACES:
            before, after = r"[ \t]*+", r"(?:[ \t]++(?![^\r\n]))?"
            bare = rf"{before}(?!{quote})([^ \t\r\n]*+){after}"
            return _Patterns(f"{before}{quote}({inside})", quote + after, bare, r"[ \t]")
        separator = re.escape(self.mark)
        spaces = "" if self.mark.startswith(" ") else " *+"
        character = rf"(?:(?!{separator})[^\r\n])" if len(self.mark) > 1 else rf"[^{separator}\r\n]"
        return _Patterns(
            opened=f"{spaces}{quote}({inside})",
            closing=quote + spaces,
            bare=rf"(?!{spaces}{quote})({character}*+)",
            separator=separator or "(?!)",
        )

    @cached_property
    def _field(self) -> re.Pattern[str]:
        """Matches one field and the separator or line end after it."""
        opened, closing, bare, separator = self._patterns
        return re.compile(rf"(?:{opened}{closing}|{bare})(?:({separator})|\r\n|\r|\n|\Z)")

    @cached_property
    def _field_with_quotation(self) -> re.Pattern[str]:
        """Matches a field as `_field` does, or one with a quotation whose quotes were not doubled: `"a "big" one"`."""
        _, closing, bare, separator = self._patterns
        quote = re.escape(self.quote or "")
        text = rf"[^{quote}\\]*+"
        quotation = rf"(?<!\w){quote}\w{text}(?<!{separator})(?<! ){quote}"
        if self.quote == "'":
            quotation += r"|(?<=\w)'(?=\w)"  # An apostrophe.
        return re.compile(rf"(?: *+{quote}({text}(?:(?:{quotation}){text})*+){closing}|{bare})(?:({separator})|\Z)")

    @cached_property
    def _unclosed(self) -> re.Pattern[str]:
        """Matches a record whose last field is still open at the end of the text."""
        opened, closing, bare, separator = self._patterns
        return re.compile(rf"(?:(?:{opened}{closing}|{bare}){separator})*+{opened}\Z")


@lru_cache(8)
def _first_records(dialect: Dialect, head: str) -> list[tuple[Record, int]]:
    return list(islice(dialect.split(head), _REMEMBERED_RECORDS))
