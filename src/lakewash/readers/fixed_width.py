"""Find where the columns of fixed-width text start.

A gutter is a run of offsets at which every line of the table has a space. Padding shows which gutters part columns,
and which are only the space between two words. A line is held as a mask: an integer with a bit for each character.
"""

import re
from collections import Counter
from functools import reduce
from itertools import pairwise
from operator import or_
from typing import NamedTuple

from lakewash.readers.dialect import TEXT_LINE
from lakewash.readers.layout.records import is_label, is_missing, is_value, value_kind

_MOST_LINES = 5_000
_COMPARED_LINES = 200
_LONGEST_LINE = 5_000
_RULE = "-=_ "
"""What a line under a header is drawn with."""
_GROUPED = re.compile(r"\D?\d{1,3}( \d{3})+([.,]\d+)?")
_PADDING = re.compile(r"\S {2,}\S|^ +\S+ +\S")


class _Span(NamedTuple):
    """A range of offsets in a line."""

    start: int
    end: int

    def text(self, line: str) -> str:
        return line[self.start : self.end].strip()

    def cells(self, lines: list[str]) -> list[str]:
        return [cell for cell in map(self.text, lines) if cell]


def find_widths(head: str) -> tuple[int, ...]:
    """Return the widths of the columns that the lines are padded into, or nothing if they are not."""
    lines = [line.rstrip() for line in TEXT_LINE.findall(head)[:_MOST_LINES] if line.strip()]
    lines = [line for line in lines if not line.startswith("# ") and len(line) < _LONGEST_LINE]
    padded = [index for index, line in enumerate(lines) if _PADDING.search(line) and "\t" not in line]
    if len(padded) < 3 or len(padded) * 2 < len(lines) - padded[0]:
        return ()
    table = _aligned_lines(lines, padded)
    header = table[0] if _has_names(table[0]) else ""
    rows = [line for line in table[bool(header) :] if line.strip(_RULE)]
    columns = _join_words(_spans(table), header, rows)
    if len(columns) < 2 or not all(_is_flush(column, rows[:_COMPARED_LINES]) for column in columns):
        return ()
    cuts = [_cut_between(left, right, rows) for left, right in pairwise(columns)]
    return tuple(end - start for start, end in pairwise([0, *cuts, columns[-1].end]))


def _has_names(line: str) -> bool:
    words = line.split()
    has_values = any(is_value(word) and not word.isalnum() for word in words)
    return sum(map(is_label, words)) * 2 > len(words) and not has_values


def _mask(line: str) -> int:
    return int(re.sub("[^ ]", "1", line).replace(" ", "0")[::-1], 2)


def _spans(lines: list[str]) -> list[_Span]:
    """Return the runs of offsets at which some line has a character."""
    bits = f"{reduce(or_, map(_mask, lines), 0):b}"[::-1]
    return [_Span(*run.span()) for run in re.finditer("1+", bits)]


def _aligned_lines(lines: list[str], padded: list[int]) -> list[str]:
    """Return the table without its titles and notes: its middle lines, and the others that keep to their gutters."""
    middle = padded[min(40, len(padded) // 3) : len(padded) - min(20, len(padded) // 5)]
    core = [lines[index] for index in middle]
    columns = _join_words(_spans(core), "", core)
    gutters = [(1 << right.start) - (1 << left.end) for left, right in pairwise(columns)]
    taken = reduce(or_, map(_mask, core))

    def keeps_gutters(line: str) -> bool:
        nonlocal taken
        is_row = bool(_PADDING.search(line)) or len(line.split()) >= len(columns) > 2 or not line.strip(_RULE)
        with_line = taken | _mask(line)
        if not is_row or not all(gutter & ~with_line for gutter in gutters):
            return False
        taken = with_line
        return True

    first = middle[0]
    while first and keeps_gutters(lines[first - 1]):
        first -= 1
    return lines[first : middle[0]] + [line for line in lines[middle[0] :] if keeps_gutters(line)]


def _join_words(spans: list[_Span], header: str, rows: list[str]) -> list[_Span]:
    """Join the spans that are parts of one column."""
    for are_apart in (_are_not_one_timestamp, _are_two_columns):
        columns = spans[:1]
        for span in spans[1:]:
            if are_apart(columns[-1], span, header, rows):
                columns.append(span)
            else:
                columns[-1] = _Span(columns[-1].start, span.end)
        spans = columns
    return spans


def _are_not_one_timestamp(left: _Span, right: _Span, header: str, rows: list[str]) -> bool:
    rows = rows[:_COMPARED_LINES]
    is_timestamp = right.start == left.end + 1 and _kinds(left, rows) == {"date"} and _kinds(right, rows) == {"time"}
    return not is_timestamp or bool(left.text(header) and right.text(header))


def _kinds(span: _Span, rows: list[str]) -> set[str | None]:
    return set(map(value_kind, span.cells(rows)))


def _are_two_columns(left: _Span, right: _Span, header: str, rows: list[str]) -> bool:
    def is_padded(line: str) -> bool:
        return "  " in line[left.end - 1 : right.start + 1]

    both_named = bool(left.text(header) and right.text(header))
    if both_named and is_padded(header):
        return True
    both_filled = [row for row in rows if left.text(row) and right.text(row)][:_COMPARED_LINES]
    if not both_filled:
        return bool(left.cells(rows) and right.cells(rows))
    if sum(map(is_padded, both_filled)) * 4 >= len(both_filled):
        return True
    typed = [_is_typed(span.cells(both_filled)) for span in (left, right)]
    if header:
        return both_named and any(typed)
    joined = _Span(left.start, right.end).cells(both_filled)
    is_one_value = all(value_kind(cell) == "date" or _GROUPED.fullmatch(cell) for cell in joined)
    has_dates = any(_kinds(span, both_filled) in ({"date"}, {"time"}) for span in (left, right))
    # A number beside a word of a few letters is a measure with its unit.
    are_long = all(max(map(len, span.cells(both_filled))) > 4 for span in (left, right))
    return (all(typed) or has_dates or (any(typed) and are_long)) and not is_one_value


def _is_flush(column: _Span, rows: list[str]) -> bool:
    """Return whether a column's texts were padded to one side, and do not only happen to leave a gutter free."""
    texts = [row[column.start : column.end] for row in rows if column.text(row)]
    starts = Counter(len(text) - len(text.lstrip()) for text in texts)
    ends = Counter(len(text.rstrip()) for text in texts)
    most_flush = max([0, *starts.values(), *ends.values()])
    # Numbers may be lined up on their decimal points, and have marks after them.
    return most_flush >= 0.7 * len(texts) or _is_typed([text.strip(" *#") for text in texts])


def _is_typed(cells: list[str]) -> bool:
    return sum(is_value(cell) or is_missing(cell) for cell in cells) >= 0.8 * len(cells)


def _cut_between(left: _Span, right: _Span, rows: list[str]) -> int:
    """Return where in a gutter to cut, leaving room for values to grow on the side where they are padded.

    Where their lengths do not show that side, numbers are taken to grow to the left and text to the right.
    """
    rows = rows[:_COMPARED_LINES]
    if not _grows_left(right, rows):
        return right.start
    is_left_fixed = _grows_left(left, rows) and _is_typed(left.cells(rows))
    return left.end + 1 if is_left_fixed else (left.end + right.start + 1) // 2


def _grows_left(column: _Span, rows: list[str]) -> bool:
    if any(row[column.start : column.start + 1] == " " and column.text(row) for row in rows):
        return True
    cells = column.cells(rows)
    return _is_typed(cells) and len({len(cell) for cell in cells if not is_missing(cell)}) < 2
