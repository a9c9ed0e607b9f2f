"""The separator and quotes of a delimited file: how they are detected, and how they split text into records."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from lakewash.errors import DataError, PlanError
from lakewash.plan.sections import Read
from lakewash.readers import limits
from lakewash.readers.layout.records import NUMBER, Record

# The punctuation of a delimited file, and how it splits text into records.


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


# Work out the dialect of a delimited file from its first lines.


SEPARATORS = "\x1f\x01\t;|,"
"""Best first: the earlier a character stands, the less likely it is to be part of a value."""

SEP_LINE = re.compile(r'"?sep=([^\r\n])"?[;,\t]*(?=[\r\n]|\Z)', re.IGNORECASE)
_STRAY = re.compile(r"[\t;|]|(?<!\d),(?![ \d])|(?<=\d),(?![ \d])|(?<=[^\d\s-]),(?=\d)")


@dataclass(frozen=True)
class _Trial:
    """The first lines, split at one candidate."""

    dialect: Dialect
    records: list[Record]
    width: int

    @property
    def fitting(self) -> list[Record]:
        return [record for record in self.records if len(record.cells) == self.width]

    @property
    def split_lines(self) -> set[int]:
        """Every line of the records that have several cells."""
        records = (record for record in self.records if len(record.cells) > 1)
        return {record.line + below for record in records for below in range(len(LINE.findall(record.text)) - 1)}

    @property
    def clean(self) -> int:
        """How many records fit with no other separator left in a cell. A comma in a number or sentence is none."""
        return sum(not any(map(_STRAY.search, record.filled.values())) for record in self.fitting)


def find_dialect(head: str, read: Read) -> Dialect:
    quote = None if read.quote == "none" else read.quote or '"'
    if quote is not None and quote == read.separator:
        raise PlanError("`read.quote` and `read.separator` must differ.")
    if read.separator == "none":
        return _trial(head, Dialect(None, quote), read).dialect
    if declared := SEP_LINE.match(head):
        trials = [_trial(head, Dialect(declared[1], quote), read)]
    else:
        marks = [mark for mark in dict.fromkeys(SEPARATORS + (read.separator or "")) if mark in head]
        trials = _contenders([_trial(head, Dialect(mark, quote), read) for mark in marks])
    if read.separator is None and trials:
        return (max(trials, key=lambda trial: trial.clean) if len(trials) > 1 else trials[0]).dialect
    planned = _trial(head, Dialect(read.separator, quote), read)
    if trials and planned.dialect not in [trial.dialect for trial in trials]:
        best = max(trials, key=lambda trial: trial.clean)
        if not _splits_header(planned, read):
            found, given = _show(best.dialect.separator), _show(read.separator)
            raise DataError(f"its separator is {found}, but the plan says {given}. Set `read.separator: {found}`.")
    return planned.dialect


def _show(separator: str | None) -> str:
    return '"' + (separator or "").encode("unicode_escape").decode() + '"'


def _splits_header(planned: _Trial, read: Read) -> bool:
    """Whether the planned separator makes a table from the line that the plan names as the header."""
    header = next((record for record in planned.records if record.line >= (read.header_row or 1)), None)
    return (
        header is not None and len(header.cells) == planned.width > 1 and len(planned.fitting) > 1 and planned.clean > 0
    )


def _trial(head: str, dialect: Dialect, read: Read) -> _Trial:
    def records(dialect: Dialect) -> list[Record]:
        return [record for record, _ in islice(dialect.split(head), 300) if record.text.strip()]

    dialect = replace(dialect, backslash=read.escape == "backslash")
    found = records(dialect)
    if read.escape is None and f"\\{dialect.quote}" in head:
        escaped = records(replace(dialect, backslash=True))
        if sum(record.broken for record in escaped) < sum(record.broken for record in found):
            dialect, found = replace(dialect, backslash=True), escaped
    widths = Counter(len(record.cells) for record in found if len(record.cells) > 1)
    return _Trial(dialect, found, max(widths, key=lambda width: (widths[width], width), default=1))


def _contenders(trials: list[_Trial]) -> list[_Trial]:
    """The candidates that make a table. Where several split the data, the line above it tells them apart."""
    trials = [trial for trial in trials if _makes_table(trial)]
    most = max((len(trial.fitting) for trial in trials), default=0)
    if len(trials := [trial for trial in trials if len(trial.fitting) * 2 >= most]) < 2:
        return trials
    split = [trial.split_lines for trial in trials]
    shared = min(set.intersection(*split), default=0)
    header = max((line for lines in split for line in lines if line < shared), default=None)
    return [trial for trial, lines in zip(trials, split, strict=True) if header is None or header in lines]


def _makes_table(trial: _Trial) -> bool:
    """Tell a table, perhaps between titles and notes, from one column whose values hold the odd separator."""
    split = [index for index, record in enumerate(trial.records) if len(record.cells) > 1 or record.broken]
    if trial.width == 1:
        return False
    if len(trial.records[0].cells) > 1:
        return len(split) * 5 >= min(len(trial.records), 100) or len(trial.records[0].cells) == trial.width > 2
    if len(split) < 2 or len(split) < 0.75 * (split[-1] - split[0] + 1) or len(split) * 10 < len(trial.records):
        return False
    if trial.dialect.separator != ",":
        return True
    texts = [trial.records[index].text.strip() for index in split]
    if all(NUMBER.fullmatch(text) for text in texts) and (trial.width == 2 or len(trial.fitting) < len(texts)):
        return False
    prose = all(text.count(",") == text.count(", ") for text in texts)
    return not prose or (split[0] > 1 and trial.width > 2 and len(trial.fitting) == len(texts))
