"""Find where a table starts: its titles, its header and its first row."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import dropwhile, pairwise

from lakewash.errors import DataError
from lakewash.plan.sections import Read
from lakewash.readers.layout.records import (
    Record,
    columns_of,
    is_label,
    is_missing,
    is_value,
    kind,
    typed_columns,
    usual_width,
)

# Weigh whether a record names the columns under it or is one more row of them.


_YEAR = re.compile(r"(19|20)\d\d")
_MARKERS_OR_NAMES = {"NA", "ND", "NONE", "INF", "-", "?", "*"}


def evidence(sample: list[Record], index: int) -> int:
    """Above zero if a record is unlike the columns beneath it, as a header is; below zero if it is like them."""
    record = sample[index]
    below = [other for other in sample[index + 1 : index + 51] if other.filled != record.filled]
    if not below:
        return -1 if sum(map(is_value, record.filled.values())) * 2 > len(record.filled) else 0
    columns, typed = columns_of(below), typed_columns(below)
    labels = sum(is_label(cell) for position, cell in record.filled.items() if position in typed)
    values = {position: cell for position, cell in record.filled.items() if position in typed and is_value(cell)}
    if values and all(_names_period(cell, columns[position]) for position, cell in values.items()):
        return labels + len(values)
    if _years_in_a_row(values, below):
        return 1
    if _counts_columns(record) or (labels and _consecutive(list(values.values()))):
        return 1
    if labels and _stands_for_missing_values(record, below, typed):
        return -1
    if labels or values:
        return labels - len(values) or (1 if all(map(_YEAR.fullmatch, values.values())) else -1)
    if any(is_missing(cell) for position, cell in record.filled.items() if position in typed):
        return -1
    repeated = sum(cell in columns.get(position, ()) for position, cell in record.filled.items())
    return -1 if repeated * 2 >= len(record.filled) else 0


def _stands_for_missing_values(record: Record, below: list[Record], typed: set[int]) -> bool:
    """Whether a record's words over columns of values are such as `pending`, and no names.

    They are if as many markers such as `n/a` stand beside them, or if each comes again in a row of data.
    """
    over_typed = {position: cell for position, cell in record.filled.items() if position in typed}
    words = {position: cell for position, cell in over_typed.items() if is_label(cell)}
    markers = sum(is_missing(cell) and cell.upper() not in _MARKERS_OR_NAMES for cell in over_typed.values())
    if markers >= len(words):
        return True
    alike = [other for other in below if other.filled.items() & words.items()]
    rows = [other for other in alike if any(is_value(cell) for cell in other.filled.values())]
    return all(any(row.filled.get(position) == word for row in rows) for position, word in words.items())


def _names_period(cell: str, column: list[str]) -> bool:
    """A year, date, hour or code over a column that holds nothing like it."""
    if _YEAR.fullmatch(cell):
        return not any(other.isdecimal() and len(other) == 4 and abs(int(other) - int(cell)) < 150 for other in column)
    return kind(cell) != "number" and kind(cell) not in map(kind, column)


def _years_in_a_row(values: dict[int, str], below: list[Record]) -> bool:
    """2022, 2023 over figures that happen to look like years, but that do not run on in that way."""
    years = all(map(_YEAR.fullmatch, values.values())) and _consecutive(list(values.values()))
    return years and not any(_consecutive([other.filled.get(at, "") for at in values]) for other in below)


def _consecutive(cells: list[str]) -> bool:
    return len(cells) > 1 and all(map(str.isdecimal, cells)) and all(int(b) - int(a) == 1 for a, b in pairwise(cells))


def _counts_columns(record: Record) -> bool:
    """A blank corner and then 0, 1, 2, as pandas names columns that have no names."""
    return record.filled.get(1) == "0" and 0 not in record.filled and _consecutive(list(record.filled.values()))


# Tell the titles and details above a table from the table itself.


def may_be_title(record: Record, used: int) -> bool:
    cells = list(record.filled.values())
    if used == 1:
        return False
    if record.broken or len(cells) == 1 or len(cells) * 2 <= used or len(record.cells) < used:
        return True
    if cells[0].startswith("# "):
        return True
    return len(cells) == 2 and 0 in record.filled and (used > 2 or cells[0].endswith(":"))


def after_pairs(sample: list[Record]) -> list[Record]:
    """Lines of key and value may outnumber the rows of the wider table below them, unless they are a table too."""
    wide = list(dropwhile(lambda record: len(record.cells) < 3, sample))
    if len(wide) == len(sample) or _is_table(sample[: len(sample) - len(wide)]):
        return sample
    return wide if len(wide) > 1 and usual_width(wide) == len(wide[0].cells) and evidence(wide, 0) > 0 else sample


def below_wide_titles(sample: list[Record], start: int, width: int) -> int:
    """Pass over titles that hold separators, and so have more fields than the header right under them."""
    index = start
    while index < len(sample) - 2 and (len(sample[index].cells) != width or len(sample[index].filled) == 1):
        index += 1
    if index == start or index - start > 10 or len(sample[index].filled) != width:
        return start
    if _is_table(sample[start:index]) or not all(map(is_label, sample[index].filled.values())):
        return start
    is_prose = all(", " in record.text for record in sample[start:index]) and ", " not in sample[index].text
    strength = evidence(sample, index)
    if strength > 0:
        # Under a header, a first row may have a word in place of a value. Names alone do not make a title.
        is_header = all(is_label(cell) and len(cell.split()) == 1 for cell in sample[start].filled.values())
        return start if is_header and strength == 1 and sample[index].follows(sample[index - 1]) else index
    return index if strength == 0 and is_prose else start


def below_details(sample: list[Record], start: int) -> int:
    """Pass over a short block that is as wide as the table but stands apart from a plain header below it."""
    for index in range(start + 1, min(start + 12, len(sample) - 1)):
        above, record = sample[index - 1], sample[index]
        if len(above.filled) > min(2, len(record.filled)) and index > start + 1:
            break
        if _is_table(sample[start:index]):
            break
        if record.line > above.line + 1 and len(record.filled) >= len(sample[start].filled):
            typed = typed_columns(sample[index + 1 : index + 51])
            rows = [other for other in sample[start + 1 : index] if _may_be_data(other, typed, len(record.cells))]
            named = typed and all(is_label(record.filled.get(position, "0")) for position in typed)
            alone = index == start + 1 and len(record.filled) == 2
            return index if named and not alone and len(rows) * 2 < index - start else start
    return start


def may_be_first_row(record: Record, below: Record, typed: set[int], width: int) -> bool:
    """Over rows with no header, a few words in their own columns are taken for a row that lacks its values."""
    is_sparse = 0 in record.filled and len(record.filled) * 2 <= width == len(record.cells)
    is_row = is_sparse and bool(typed) and not typed & record.filled.keys() and below.line == record.line + 1
    fills_columns = len(record.filled) == width and below.follows(record)
    return is_row or _may_be_data(record, typed, width, may_be_detail=not fills_columns)


def _may_be_data(record: Record, typed: set[int], width: int, *, may_be_detail: bool = True) -> bool:
    cells = record.filled
    if len(record.cells) != width and len(cells) < 2:
        return False
    is_detail = may_be_detail and next(iter(cells.values())).endswith(":")
    if is_detail or any(is_label(cells[at]) for at in typed & cells.keys()):
        return False
    return any(is_value(cells[at]) for at in typed & cells.keys())


def _is_table(records: list[Record]) -> bool:
    """Whether some column holds several values, all of one kind, which a list of details does not."""
    kinds = [set(map(kind, cells)) for cells in columns_of(records[1:]).values() if len(cells) > 1]
    return any(len(found) == 1 and None not in found for found in kinds)


# Find where a table starts: its titles, its header and its first row.


SAMPLE = 300
"""How many records are looked at, beyond the line that a plan names."""

_UNIT = re.compile(
    r"[(\[].{1,20}[)\]]|[€$£%°º‰].{0,3}|[kmcµ]?(g|m|l|s|w|wh|v|pa)[23²³]?(/\w{1,3})?"
    r"|eur(os?)?|usd|gbp|brl|h|t|min|hpa|units?|uds?\.?|unidades|pcs|years|años|days|días|[ymda]{2,4}[-/][-/ymda]+",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Top:
    """The records above the data."""

    titles: list[Record]
    header: list[Record]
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
        parts: list[list[str]] = [[] for _ in range(width)]
        for depth, record in enumerate(self.header, 1):
            group = ""
            for position, part in enumerate(parts):
                spans = any(position in lower.filled for lower in self.header[depth:])
                group = record.filled.get(position, group if spans else "")
                part += [group] if group and group not in part else []
                group = group if spans else ""
        return [" ".join(part) for part in parts]


def find_top(sample: list[Record], read: Read) -> Top:
    """Split the first records that are not blank. Raises if the plan's `header_row` plainly misses the header."""
    start, size = _detect(sample)
    if read.header_row is not None:
        planned = _planned(sample, read.header_row, start, size)
        if read.header_row == 0:
            size = 0
        elif planned != start or not size:
            size = 1
        start = planned
    if read.header_rows and read.header_row != 0:
        size, last = read.header_rows, start + read.header_rows - 1
        if last > start and (last >= len(sample) or evidence(sample, start) > 0 > evidence(sample, last)):
            raise DataError(f"its header does not take {size} rows, as the plan says. Set `read.header_rows: 1`.")
    header = sample[start : start + size]
    assumed = read.header_row is None and size == 1 and start + 1 < len(sample) and evidence(sample, start) == 0
    return Top(sample[:start], header, header[-1].line + 1 if header else sample[start].line, assumed)


def _detect(sample: list[Record]) -> tuple[int, int]:
    """The index of the table's first record, and how many records its header takes."""
    width = usual_width(after_pairs(sample))
    used = max((len(record.filled) for record in sample if len(record.cells) == width), default=1)
    start = next((index for index, record in enumerate(sample) if not may_be_title(record, used)), 0)
    titles = below_wide_titles(sample, start, width)
    if titles > start:
        start, size = _detect(sample[titles:])
        return titles + start, size
    start = below_details(sample, start)
    if evidence(sample, start) > 0:
        if start and _names_groups(sample[start - 1], sample[start]):
            is_header = _tells_typed_columns_apart(sample, start) and not _is_first_row(sample, start)
            return start - 1, 2 if is_header else 1
        return start, 2 if _continues_header(sample, start) else 1

    # What looked like titles may be a header with gaps, or rows with few values.
    typed = typed_columns(sample[start : start + 50])
    first = start
    while first and may_be_first_row(sample[first - 1], sample[first], typed, width):
        first -= 1
    if first and evidence(sample, first - 1) >= 0 and _may_be_header(sample[first - 1], sample[first]):
        return first - 1, 1
    above = next((index for index in range(start) if _may_be_header(sample[index], sample[index + 1])), None)
    if above is not None and evidence(sample, above) > 0:
        return above, 1
    if evidence(sample, start) < 0:
        return first, 0
    # With no sign of a header, lines of key and value that fill every column are as good as the lines under them.
    while start and len(sample[start - 1].filled) == width == used and sample[start].follows(sample[start - 1]):
        if sample[start - 1].text.startswith("# "):
            break
        start -= 1
    return start, 1


def _may_be_header(record: Record, below: Record) -> bool:
    cells = list(record.filled.values())
    if below.line > record.line + 1 or cells[0].endswith(":") or not all(map(is_label, cells)):
        return False
    return len(cells) > 1 or (len(record.cells) == len(below.cells) and 0 not in record.filled)


def _names_groups(upper: Record, lower: Record) -> bool:
    """Whether a sparse row right above the header names groups of columns, and is no title or detail."""
    positions = list(upper.filled)
    if lower.line != upper.line + upper.text.count("\n") + 1 or upper.filled[positions[0]].endswith(":"):
        return False
    if any(kind(cell) in ("date", "time") for cell in upper.filled.values()) and positions[0] == 0:
        return False
    if len(positions) == 1:
        return positions != [0] and len(set(lower.filled.values())) < len(lower.filled)
    return positions[-1] - positions[0] >= len(positions) or positions[0] not in lower.filled


def _tells_typed_columns_apart(sample: list[Record], index: int) -> bool:
    """A lone word over numbers that the row above already names is a bad value in the first row, and no name."""
    upper, typed = sample[index - 1].filled, typed_columns(sample[index + 1 : index + 51])
    return len(typed) != 1 or not set(typed) <= set(upper) or max(upper) < max(sample[index].filled)


def _continues_header(sample: list[Record], index: int) -> bool:
    """Whether the next record holds units, or the names under this one's groups."""
    if index + 2 >= len(sample):
        return False
    upper, lower = sample[index].filled, sample[index + 1].filled
    typed = typed_columns(sample[index + 2 : index + 52])
    over_typed = [cell for position, cell in lower.items() if position in typed]
    if not over_typed or any(map(is_value, lower.values())):
        return False
    if all(_UNIT.fullmatch(cell) or cell == "-" for cell in lower.values()) and any(map(is_label, over_typed)):
        return True
    under_names = [cell for position, cell in lower.items() if position in upper]
    if len(under_names) < len(lower) and under_names and all(map(_UNIT.fullmatch, under_names)):
        return True
    has_gaps = any(position > min(upper) for position in lower.keys() - upper.keys())
    grouped = has_gaps or len(set(upper.values())) < len(upper)
    if not grouped or _is_first_row(sample, index + 1):
        return False
    return len(set(over_typed)) > 1 and all(map(is_label, over_typed))


def _is_first_row(sample: list[Record], index: int) -> bool:
    """Whether words under a header with gaps are a row: one is a value in a text column that the header names alone."""
    upper, lower = sample[index - 1].filled, sample[index].filled
    typed = typed_columns(sample[index + 1 : index + 51])
    if sum(count > 1 for count in Counter(lower.values()).values()) > 1:
        return False  # The same names come again in each group.
    names = Counter(upper.values())
    return any(
        position not in typed and position + 1 in upper and names[name] == 1 and lower.get(position, name) != name
        for position, name in upper.items()
    )


def _planned(sample: list[Record], line: int, start: int, size: int) -> int:
    """The index of the record on the planned line. Detection overrules a plan only where the case is plain."""
    strength = evidence(sample, start + size - 1) if size else 0
    found = f"Set `read.header_row: {sample[start].line if size else 0}`."
    if line == 0:
        cells = list(sample[start].filled.values())
        if strength > 1 and len(set(cells)) == len(cells) and all(map(is_label, cells)):
            raise DataError(f"it has a header on line {sample[start].line}, but the plan says it has none. {found}")
        return start
    index = next((index for index, record in enumerate(sample) if record.line == line), None)
    if index is None:
        raise DataError(f"the plan puts its header on line {line}, which is blank or absent. {found}")
    is_title = index < start and len(sample[index].filled) == 1 and 0 in sample[index].filled
    is_narrow = index < start and len(sample[index].cells) < len(sample[start].filled)
    is_data = index >= start + size and evidence(sample, index) < 0
    if size and ((strength > 0 and (is_data or is_title or is_narrow)) or (is_title and is_narrow)):
        raise DataError(f"its header is on line {sample[start].line}, but the plan says line {line}. {found}")
    return index
