"""Find where a table starts: its titles, its header and its first row.

Every function here works on a `sample`, the first records of a file that are not blank, and on indexes into it.
`header_evidence` weighs whether a record names the columns under it. The rest tells titles from the table.
"""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import dropwhile, pairwise
from typing import NamedTuple

from lakewash.errors import DataError
from lakewash.plan.sections import Read
from lakewash.readers.layout.metadata import count_metadata
from lakewash.readers.layout.records import (
    Record,
    cells_by_column,
    is_comment,
    is_label,
    is_missing,
    is_rule,
    is_value,
    typed_among,
    typed_columns,
    usual_width,
    value_kind,
)

SAMPLE = 300
"""How many records are looked at, beyond the line that a plan names."""

_COMPARED_ROWS = 50
"""How many of the records under a possible header it is compared with."""
_YEAR = re.compile(r"(19|20)\d\d")
_MARKED_YEAR = re.compile(r"((?:19|20)\d\d) ?(?:\*+|\(\w{1,4}\)|\[\w{1,4}\]|[a-zA-Z])?")
"""A year, perhaps with the mark of a footnote."""
_MOST_HEADER_ROWS = 4
_MARKERS_OR_NAMES = {"NA", "ND", "NONE", "INF", "-", "?", "*"}
"""Markers of a missing value that could as well name a column."""
_RARE_ENDING = re.compile(r".*[:!…]|\S+ \S+ .*\.")
"""A text that ends in a mark that a column's name seldom has, or a sentence."""
_UNIT = re.compile(
    r"[(\[].{1,20}[)\]]|[€$£%°º‰].{0,3}|[kmcµ]?(g|m|l|s|w|wh|v|pa)[23²³]?(/\w{1,3})?"
    r"|eur(os?)?|usd|gbp|brl|h|t|min|hpa|units?|uds?\.?|unidades|pcs|years|años|days|días|[ymda]{2,4}[-/][-/ymda]+"
    r"|deg ?[cf]?|hours|horas|percent|ppm|ppb|knots|(kilo|mega|giga|tera|peta)?(joules|watts|grams|met(re|er)s)|tonnes",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class TableTop:
    """The records above the data."""

    titles: list[Record]
    header: list[Record]
    metadata: list[Record]
    """The lines between the header and the rows."""
    first_line: int
    """Data starts on this line or after it."""
    assumed: bool
    """Nothing but its place marks the header as one."""

    @property
    def names(self) -> list[str | None]:
        """One name for each column. A group's name in an upper row stands for the blank cells to its right too."""
        if len(self.header) == 1:
            return self.header[0].cells
        width = max((len(record.cells) for record in self.header), default=0)
        name_parts: list[list[str]] = [[] for _ in range(width)]
        group_starts: set[int] = set()
        for depth, record in enumerate(self.header, 1):
            group = ""
            below = self.header[depth:]
            for position, parts in enumerate(name_parts):
                is_named_below = any(position in lower.filled for lower in below)
                part = record.filled.get(position, group if is_named_below and position not in group_starts else "")
                if part and part not in parts:
                    parts.append(part)
                group = part if is_named_below or _is_repeated(position + 1, below) else ""
            group_starts |= {
                position for position, cell in record.filled.items() if cell != record.filled.get(position - 1)
            }
        return [" ".join(parts) for parts in name_parts]


def _is_repeated(position: int, records: list[Record]) -> bool:
    """Return whether the name at a position comes again in its row, as one does that each group of columns has."""
    return any(list(record.filled.values()).count(record.filled.get(position, "")) > 1 for record in records)


class _Start(NamedTuple):
    """Where a table starts: the index of its first record, and how many records its header takes."""

    first: int
    header_rows: int
    is_evident: bool = False
    """Whether it is already known that the header is unlike the rows."""


def find_top(sample: list[Record], read: Read) -> TableTop:
    """Find the titles and the header. Raise if the plan's `header_row` or `header_rows` plainly does not fit."""
    start = _detect_start(sample)
    if read.header_row is not None:
        start = _planned_start(sample, read.header_row, start)
    first, header_rows, is_evident = start
    if read.header_rows and read.header_row != 0:
        header_rows = read.header_rows
        _check_header_rows(sample, first, header_rows)
    header = sample[first : first + header_rows]
    below = sample[first + header_rows :]
    metadata_rows = read.metadata_rows
    if metadata_rows is None:
        metadata_rows = count_metadata(header, below)
    metadata = below[:metadata_rows]
    above_rows = header + metadata
    may_be_assumed = read.header_row is None and header_rows == 1 and first + 1 < len(sample) and not is_evident
    return TableTop(
        titles=sample[:first],
        header=header,
        metadata=metadata,
        first_line=above_rows[-1].line + 1 if above_rows else sample[first].line,
        assumed=may_be_assumed and header_evidence(sample, first) == 0,
    )


def _planned_start(sample: list[Record], line: int, detected: _Start) -> _Start:
    """Return the start on the plan's line, which is 0 for no header. Raise only where that is plainly wrong."""
    first, header_rows, _ = detected
    detected_line = sample[first].line
    evidence = header_evidence(sample, first + header_rows - 1) if header_rows else 0
    advice = (
        f"Set `read.header_row: {detected_line if header_rows else 0}`, or remove that setting if the files differ."
    )
    if line == 0:
        cells = list(sample[first].filled.values())
        if evidence > 1 and len(set(cells)) == len(cells) and all(map(is_label, cells)):
            raise DataError(f"it has a header on line {detected_line}, but the plan says it has none. {advice}")
        return _Start(first, header_rows=0)

    planned = next((index for index, record in enumerate(sample) if record.line == line), None)
    if planned is None:
        raise DataError(f"the plan puts its header on line {line}, which is blank or absent. {advice}")
    is_title = planned < first and list(sample[planned].filled) == [0]
    is_narrow = planned < first and len(sample[planned].cells) < len(sample[first].filled)
    is_data = planned >= first + header_rows and header_evidence(sample, planned) < 0
    if header_rows and ((evidence > 0 and (is_data or is_title or is_narrow)) or (is_title and is_narrow)):
        raise DataError(f"its header is on line {detected_line}, but the plan says line {line}. {advice}")
    return detected if planned == first and header_rows else _Start(planned, header_rows=1)


def _check_header_rows(sample: list[Record], first: int, header_rows: int) -> None:
    """Refuse a planned header of several rows whose last row is absent, or is data."""
    last = first + header_rows - 1
    if last > first and (last >= len(sample) or header_evidence(sample, first) > 0 > header_evidence(sample, last)):
        raise DataError(f"its header does not take {header_rows} rows, as the plan says. Set `read.header_rows: 1`.")


def _detect_start(sample: list[Record]) -> _Start:
    width = usual_width(_without_leading_pairs(sample))
    fitting = [record for record in sample if len(record.cells) == width]
    has_full_record = any(len(record.filled) == width for record in fitting)
    most_filled = width if has_full_record else max((len(record.filled) for record in fitting), default=1)
    first = next((index for index, record in enumerate(sample) if not _may_be_title(record, most_filled)), 0)
    below_titles = max(_skip_wide_titles(sample, first, width), _skip_prose(sample, first, width))
    if below_titles > first:
        start = _detect_start(sample[below_titles:])
        return _Start(below_titles + start.first, start.header_rows)
    first = _skip_box(sample, _skip_details(sample, first))
    if header_evidence(sample, first) > 0:
        return _extend_header(sample, first)
    return _start_without_evidence(sample, first, width, most_filled)


def _extend_header(sample: list[Record], index: int) -> _Start:
    """Add to a plain header the rows of groups above it, and the rows of names or units below it."""
    first = last = index
    if index and _names_groups(sample[index - 1], sample[index]):
        if not _tells_typed_columns_apart(sample, index) or _is_first_row(sample, index):
            return _Start(index - 1, header_rows=1)
        first -= 1
        while first and last - first < _MOST_HEADER_ROWS - 1 and _names_wider_groups(sample[first - 1], sample[first]):
            first -= 1
    while last - first < _MOST_HEADER_ROWS - 1 and _continues_header(sample, last, is_first=last == first):
        last += 1
    if last > first and _names_first_column(sample, last + 1):
        last += 1
    return _Start(first, header_rows=last + 1 - first, is_evident=True)


def _start_without_evidence(sample: list[Record], index: int, width: int, most_filled: int) -> _Start:
    """Find the start where the first full record is no plain header.

    What looked like titles above it may be a header with gaps, or rows with few values.
    """
    typed = _typed_from(sample, index)
    first_row = index
    while first_row and _may_be_first_row(sample[first_row - 1], sample[first_row], typed, width):
        first_row -= 1
    above = first_row - 1
    if first_row and header_evidence(sample, above) >= 0 and _may_be_header(sample[above], sample[first_row]):
        return _Start(above, header_rows=1)
    wide = (title for title in range(index) if title + 1 == index or len(sample[title].cells) >= most_filled)
    higher = next((title for title in wide if _may_be_header(sample[title], sample[title + 1])), None)
    if higher is not None and header_evidence(sample, higher) > 0:
        return _Start(higher, header_rows=1)
    if header_evidence(sample, index) < 0:
        return _Start(first_row, header_rows=0)

    # With no sign of a header, lines of key and value that fill every column are as good as the lines under them.
    while index and len(sample[index - 1].filled) == width == most_filled and sample[index].follows(sample[index - 1]):
        if is_comment(sample[index - 1]):
            break
        index -= 1
    return _Start(index, header_rows=0 if header_evidence(sample, index) < 0 else 1)


def _typed_from(sample: list[Record], index: int) -> set[int]:
    """Return the columns that hold mostly values in the records from an index on."""
    return typed_columns(sample[index : index + _COMPARED_ROWS])


# Is a record a header?


def header_evidence(sample: list[Record], index: int) -> int:
    """Weigh whether a record names the columns under it.

    The result is above zero if the record is unlike them, as a header is, and below zero if it is like them. It is
    zero if nothing tells, as with words over words.
    """
    record = sample[index]
    below = [other for other in sample[index + 1 : index + 1 + _COMPARED_ROWS] if other.filled != record.filled]
    if not below:
        return -1 if sum(map(is_value, record.filled.values())) * 2 > len(record.filled) else 0
    columns = cells_by_column(below)
    typed = typed_among(columns)
    over_typed = {position: cell for position, cell in record.filled.items() if position in typed}
    labels = sum(map(is_label, over_typed.values()))
    values = {position: cell for position, cell in over_typed.items() if is_value(cell)}
    if values and all(_names_period(cell, columns[position]) for position, cell in values.items()):
        return labels + len(values)
    if _are_years_in_a_row(over_typed, below):
        return 1
    if _numbers_the_columns(record) or (labels and _are_consecutive(list(values.values()))):
        return 1
    if labels and _stand_for_missing_values(over_typed, below):
        return -1
    if labels != len(values):
        return labels - len(values)
    if values:
        return 1 if all(map(_YEAR.fullmatch, values.values())) else -1
    if any(map(is_missing, over_typed.values())) or _is_punctuated_like_a_row(record, below):
        return -1
    repeated = sum(cell in columns.get(position, ()) for position, cell in record.filled.items())
    return -1 if repeated * 2 >= len(record.filled) else 0


def _stand_for_missing_values(over_typed: dict[int, str], below: list[Record]) -> bool:
    """Return whether a record's words over columns of values are such as `pending`, and no names.

    They are if as many markers such as `n/a` stand beside them, or if each comes again in a row of data.
    """
    words = {position: cell for position, cell in over_typed.items() if is_label(cell)}
    markers = sum(is_missing(cell) and cell.upper() not in _MARKERS_OR_NAMES for cell in over_typed.values())
    if markers >= len(words):
        return True
    with_same_word = [other for other in below if other.filled.items() & words.items()]
    rows = [other for other in with_same_word if any(map(is_value, other.filled.values()))]
    return all(any(row.filled.get(position) == word for row in rows) for position, word in words.items())


def _is_punctuated_like_a_row(record: Record, below: list[Record]) -> bool:
    """Return whether all of a record's cells end in a mark such as a colon, and so do those of a row under it."""
    endings = _rare_endings(record)
    return len(endings) == len(record.filled) > 1 and any(_rare_endings(other) == endings for other in below)


def _rare_endings(record: Record) -> dict[int, str]:
    return {position: cell[-1] for position, cell in record.filled.items() if _RARE_ENDING.fullmatch(cell)}


def _names_period(cell: str, column: list[str]) -> bool:
    """Return whether a cell is a year, date, hour or code over a column that holds nothing like it."""
    if _YEAR.fullmatch(cell):
        return not any(other.isdecimal() and len(other) == 4 and abs(int(other) - int(cell)) < 150 for other in column)
    return value_kind(cell) != "number" and value_kind(cell) not in map(value_kind, column)


def _are_years_in_a_row(over_typed: dict[int, str], below: list[Record]) -> bool:
    """Recognise 2022, 2023 over figures that happen to look like years, but that do not run on in that way."""
    matches = {position: _MARKED_YEAR.fullmatch(cell) for position, cell in over_typed.items()}
    years = {position: match[1] for position, match in matches.items() if match}
    if any(is_value(cell) for position, cell in over_typed.items() if position not in years):
        return False
    positions = sorted(years, reverse=len(years) > 2 and years[min(years)] > years[max(years)])
    if not _are_consecutive([years[position] for position in positions]):
        return False
    return not any(_are_consecutive([other.filled.get(position, "") for position in positions]) for other in below)


def _are_consecutive(cells: list[str]) -> bool:
    if len(cells) < 2 or not all(map(str.isdecimal, cells)):
        return False
    return all(int(right) - int(left) == 1 for left, right in pairwise(cells))


def _numbers_the_columns(record: Record) -> bool:
    """Recognise a blank corner and then 0, 1, 2, as pandas names columns that have no names."""
    return record.filled.get(1) == "0" and 0 not in record.filled and _are_consecutive(list(record.filled.values()))


def _may_be_header(record: Record, below: Record) -> bool:
    """Return whether a record with gaps is all names, and stands right above the next."""
    cells = list(record.filled.values())
    if below.line > record.line + 1 or cells[0].endswith(":") or not all(map(is_label, cells)):
        return False
    if len(record.cells) < len(below.cells) and (cells[0].startswith("#") or _is_prose(record, below)):
        return False
    return len(cells) > 1 or (len(record.cells) == len(below.cells) and 0 not in record.filled)


# Does the header take several rows?


def _names_groups(upper: Record, lower: Record) -> bool:
    """Return whether a sparse row right above the header names groups of columns, and is no title or detail."""
    leftmost, rightmost = min(upper.filled), max(upper.filled)
    if lower.line != upper.line + upper.text.count("\n") + 1 or upper.filled[leftmost].endswith(":"):
        return False
    if leftmost == 0 and any(value_kind(cell) in ("date", "time") for cell in upper.filled.values()):
        return False
    if len(upper.filled) == 1:
        return leftmost != 0 and len(set(lower.filled.values())) < len(lower.filled)
    has_gaps = rightmost - leftmost >= len(upper.filled)
    return has_gaps or leftmost not in lower.filled


def _names_wider_groups(upper: Record, groups: Record) -> bool:
    """Return whether a row right above a row of groups gathers them: each of its names starts where a group does."""
    starts = upper.filled.keys() - {0}
    if not groups.follows(upper) or not starts or not starts <= groups.filled.keys():
        return False
    if len(starts) == 1:  # Alone, it may as well be a title, or the value of a detail.
        return 0 not in upper.filled and min(starts) > min(groups.filled.keys() - {0})
    return len(set(upper.filled.values())) > 1 and not any(cell.endswith(":") for cell in upper.filled.values())


def _names_first_column(sample: list[Record], index: int) -> bool:
    """Return whether a lone word under a header of several rows names a first column of codes or dates."""
    below = sample[index + 1 : index + 1 + _COMPARED_ROWS]
    if len(below) < 2 or list(sample[index].filled) != [0] or not sample[index].follows(sample[index - 1]):
        return False
    has_digit = re.compile(r"\d").search
    return not has_digit(sample[index].filled[0]) and all(has_digit(row.filled.get(0, "")) for row in below)


def _tells_typed_columns_apart(sample: list[Record], index: int) -> bool:
    """Return whether a record adds to the names that the row above gives to the columns of values.

    A lone word over numbers that the row above already names is a bad value in the first row, and no name.
    """
    upper = sample[index - 1].filled
    typed = _typed_from(sample, index + 1)
    return len(typed) != 1 or not typed <= set(upper) or max(upper) < max(sample[index].filled)


def _continues_header(sample: list[Record], index: int, *, is_first: bool) -> bool:
    """Return whether the next record holds units, or the names under this one's groups.

    Unless this `is_first` among the header's rows, it takes more to show that: names that come again in each group.
    """
    if index + 2 >= len(sample):
        return False
    upper, lower = sample[index].filled, sample[index + 1].filled
    if any(map(is_value, lower.values())):
        return False
    typed = _typed_from(sample, index + 2)
    over_typed = [cell for position, cell in lower.items() if position in typed]
    if not over_typed:
        return False
    if all(_UNIT.fullmatch(cell) or cell == "-" for cell in lower.values()) and any(map(is_label, over_typed)):
        return True
    under_names = [cell for position, cell in lower.items() if position in upper]
    if 0 < len(under_names) < len(lower) and all(map(_UNIT.fullmatch, under_names)):
        return True
    has_repeats = len(set(over_typed)) < len(over_typed)
    names_a_row = 0 in lower and not lower[0].endswith((":", ">")) and 0 in upper | sample[index - 1].filled
    if not is_first and (names_a_row or not has_repeats):
        return False
    if has_repeats and not under_names and all(map(is_label, over_typed)):
        return True
    has_gaps = any(position > min(upper) for position in lower.keys() - upper.keys())
    has_groups = has_gaps or len(set(upper.values())) < len(upper)
    if not has_groups or _is_first_row(sample, index + 1):
        return False
    return len(set(over_typed)) > 1 and all(map(is_label, over_typed))


def _is_first_row(sample: list[Record], index: int) -> bool:
    """Return whether words under a header with gaps are a row: one is in a text column that the header names alone."""
    upper, lower = sample[index - 1].filled, sample[index].filled
    if sum(count > 1 for count in Counter(lower.values()).values()) > 1:
        return False  # The same names come again in each group.
    typed = _typed_from(sample, index + 1)
    names = Counter(upper.values())
    return any(
        position not in typed and position + 1 in upper and names[name] == 1 and lower.get(position, name) != name
        for position, name in upper.items()
    )


# Is a record a title, or a detail such as `Exported: 2024-01-31`?


def _may_be_title(record: Record, most_filled: int) -> bool:
    """Return whether a record is a comment, a key and its value, or too sparse for rows of `most_filled` cells."""
    cells = list(record.filled.values())
    if most_filled == 1:
        return False
    if record.broken or len(cells) == 1 or len(cells) * 2 <= most_filled or len(record.cells) < most_filled:
        return True
    if cells[0].startswith("# ") or is_comment(record) or is_rule(record):
        return True
    return len(cells) == 2 and 0 in record.filled and (most_filled > 2 or cells[0].endswith(":"))


def _without_leading_pairs(sample: list[Record]) -> list[Record]:
    """Drop lines of key and value above a wider table, whose rows they may outnumber, unless they are a table too."""
    wide = list(dropwhile(lambda record: len(record.cells) < 3, sample))
    pairs = sample[: len(sample) - len(wide)]
    if not pairs or _is_table(pairs):
        return sample
    starts_with_header = len(wide) > 1 and usual_width(wide) == len(wide[0].cells) and header_evidence(wide, 0) > 0
    return wide if starts_with_header else sample


def _skip_wide_titles(sample: list[Record], start: int, width: int) -> int:
    """Return the index after titles that hold separators, and so have more fields than the header right under them."""
    index = start
    while index < len(sample) - 2 and (len(sample[index].cells) != width or len(sample[index].filled) == 1):
        index += 1
    titles, header = sample[start:index], sample[index]
    if not titles or len(titles) > 10 or len(header.filled) != width:
        return start
    if _is_table(titles) or not all(map(is_label, header.filled.values())):
        return start
    evidence = header_evidence(sample, index)
    if evidence > 0:
        # Under a header, a first row may have a word in place of a value. Names alone do not make a title.
        starts_with_names = all(is_label(cell) and len(cell.split()) == 1 for cell in titles[0].filled.values())
        return start if starts_with_names and evidence == 1 and header.follows(titles[-1]) else index
    is_prose = all(", " in title.text for title in titles) and ", " not in header.text
    return index if evidence == 0 and is_prose else start


def _skip_prose(sample: list[Record], start: int, width: int) -> int:
    """Return the index after sentences that their commas happen to cut into as many cells as the header under them."""
    index = start
    while index < len(sample) - 2 and (len(sample[index].filled) == 1 or _is_prose(sample[index], sample[-1])):
        index += 1
    cells = sample[index].filled.values()
    is_header = (
        index > start and len(cells) == width and all(map(is_label, cells)) and header_evidence(sample, index) > 0
    )
    is_sentence = any(len(cell.split()) > 2 for cell in sample[start].filled.values())
    return index if is_header and is_sentence else start


def _is_prose(record: Record, row: Record) -> bool:
    """Return whether a space follows each of a record's separators, and none of a row's."""
    is_spaced = [(cell or "").startswith(" ") for cell in record.cells[1:]]
    return bool(is_spaced) and all(is_spaced) and not any((cell or "").startswith(" ") for cell in row.cells)


def _skip_details(sample: list[Record], start: int) -> int:
    """Return the index after a short block that is as wide as the table but stands apart from a plain header."""
    for index in range(start + 1, min(start + 12, len(sample) - 1)):
        above, record = sample[index - 1], sample[index]
        block = sample[start:index]
        if (len(block) > 1 and len(above.filled) > min(2, len(record.filled))) or _is_table(block):
            break
        if record.line > above.line + 1 and len(record.filled) >= len(sample[start].filled):
            typed = _typed_from(sample, index + 1)
            names_typed = typed and all(column in record.filled and is_label(record.filled[column]) for column in typed)
            may_be_row_under_header = len(block) == 1 and len(record.filled) == 2
            rows = [other for other in block[1:] if _may_be_data(other, typed, len(record.cells))]
            return index if names_typed and not may_be_row_under_header and len(rows) * 2 < len(block) else start
    return start


def _skip_box(sample: list[Record], start: int) -> int:
    """Return the index after a box: a header with one row of values, which stands apart from a table of its own.

    A header that only comes again, as in files that were joined, starts no new table.
    """
    box_names = sample[start].filled
    for index in range(start + 2, min(start + 8, len(sample) - 5)):
        record = sample[index]
        if record.follows(sample[index - 1]) or len(record.filled) < 2:
            continue
        rows = [other for other in sample[start + 1 : index] if any(map(is_value, other.filled.values()))]
        names = list(record.filled.values())
        if len(rows) != 1 or record.filled == box_names or len(set(names)) < len(names) or any(map(is_value, names)):
            return start
        typed = _typed_from(sample, index + 1)
        names_typed = bool(typed) and all(is_label(record.filled.get(column, "-")) for column in typed)
        is_other_table = len(typed) > 1 or len(record.cells) != len(sample[start].cells)
        shares_names = len(set(names) & set(box_names.values())) > 1 and record.filled.keys() != box_names.keys()
        differs_from_row = typed != _typed_from(rows, 0) or len(record.cells) != len(rows[0].cells)
        return index if names_typed and (shares_names or (is_other_table and differs_from_row)) else start
    return start


def _may_be_first_row(record: Record, below: Record, typed: set[int], width: int) -> bool:
    """Return whether a record above rows with no header is one more row, perhaps one that lacks its values."""
    if is_comment(record) and not is_comment(below):
        return False
    is_sparse = 0 in record.filled and len(record.filled) * 2 <= width == len(record.cells)
    lacks_only_values = is_sparse and bool(typed) and not typed & record.filled.keys() and below.line == record.line + 1
    fills_columns = len(record.filled) == width and below.follows(record)
    return lacks_only_values or _may_be_data(record, typed, width, may_be_detail=not fills_columns)


def _may_be_data(record: Record, typed: set[int], width: int, *, may_be_detail: bool = True) -> bool:
    """Return whether a record has a value, and no word, in the columns of values."""
    if len(record.cells) != width and len(record.filled) < 2:
        return False
    if may_be_detail and next(iter(record.filled.values())).endswith(":"):
        return False
    in_typed = [cell for position, cell in record.filled.items() if position in typed]
    return any(map(is_value, in_typed)) and not any(map(is_label, in_typed))


def _is_table(records: list[Record]) -> bool:
    """Return whether some column holds several values, all of one kind, which a list of details does not."""
    columns = [cells for cells in cells_by_column(records[1:]).values() if len(cells) > 1]
    kinds_by_column = [set(map(value_kind, cells)) for cells in columns]
    return any(len(kinds) == 1 and None not in kinds for kinds in kinds_by_column)
