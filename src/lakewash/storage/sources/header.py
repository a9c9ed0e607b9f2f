"""Find where a table starts: its titles, its header and its first row."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import dropwhile, pairwise

from lakewash.errors import DataError
from lakewash.plan.read import Read
from lakewash.storage.sources.records import Record, columns_of, is_label, is_missing, is_value, kind, typed_columns

SAMPLE = 300
"""How many records are looked at, beyond the line that a plan names."""

_YEAR = re.compile(r"(19|20)\d\d")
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
        if last > start and (last >= len(sample) or _evidence(sample, start) > 0 > _evidence(sample, last)):
            raise DataError(f"its header does not take {size} rows, as the plan says. Set `read.header_rows: 1`.")
    header = sample[start : start + size]
    assumed = read.header_row is None and size == 1 and start + 1 < len(sample) and _evidence(sample, start) == 0
    return Top(sample[:start], header, header[-1].line + 1 if header else sample[start].line, assumed)


def usual_width(records: list[Record], preferred: int = 0) -> int:
    widths = Counter(len(record.cells) for record in records if len(record.cells) > 1)
    return max(widths, key=lambda width: (widths[width], width == preferred, width), default=preferred or 1)


def _detect(sample: list[Record]) -> tuple[int, int]:
    """The index of the table's first record, and how many records its header takes."""
    width = usual_width(_after_pairs(sample))
    used = max((len(record.filled) for record in sample if len(record.cells) == width), default=1)
    start = next((index for index, record in enumerate(sample) if not _may_be_title(record, used)), 0)
    start = _below_details(sample, start)
    if _evidence(sample, start) > 0:
        if start and _names_groups(sample[start - 1], sample[start]):
            return start - 1, 2
        return start, 2 if _continues_header(sample, start) else 1

    # What looked like titles may be a header with gaps, or rows with few values.
    typed = typed_columns(sample[start : start + 50])
    first = start
    while first and _may_be_first_row(sample[first - 1], sample[first], typed, width):
        first -= 1
    if first and _evidence(sample, first - 1) >= 0 and _may_be_header(sample[first - 1], sample[first]):
        return first - 1, 1
    above = next((index for index in range(start) if _may_be_header(sample[index], sample[index + 1])), None)
    if above is not None and _evidence(sample, above) > 0:
        return above, 1
    return (first, 0) if _evidence(sample, start) < 0 else (start, 1)


def _after_pairs(sample: list[Record]) -> list[Record]:
    """Lines of key and value may outnumber the rows of the wider table below them, unless they are a table too."""
    wide = list(dropwhile(lambda record: len(record.cells) < 3, sample))
    pairs = sample[: len(sample) - len(wide)]
    if len(pairs) > 2 and any(all(map(is_value, cells)) for cells in columns_of(pairs[1:]).values()):
        return sample
    return wide if len(wide) > 1 and usual_width(wide) == len(wide[0].cells) and _evidence(wide, 0) > 0 else sample


def _evidence(sample: list[Record], index: int) -> int:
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
    if _counts_columns(record) or (labels and _consecutive(list(values.values()))):
        return 1
    if labels or values:
        return labels - len(values) or (1 if all(map(_YEAR.fullmatch, values.values())) else -1)
    if any(is_missing(cell) for position, cell in record.filled.items() if position in typed):
        return -1
    repeated = sum(cell in columns.get(position, ()) for position, cell in record.filled.items())
    return -1 if repeated * 2 >= len(record.filled) else 0


def _names_period(cell: str, column: list[str]) -> bool:
    """A year, date, hour or code over a column that holds nothing like it."""
    if _YEAR.fullmatch(cell):
        return not any(other.isdecimal() and len(other) == 4 and abs(int(other) - int(cell)) < 150 for other in column)
    return kind(cell) != "number" and kind(cell) not in map(kind, column)


def _consecutive(cells: list[str]) -> bool:
    return len(cells) > 1 and all(map(str.isdecimal, cells)) and all(int(b) - int(a) == 1 for a, b in pairwise(cells))


def _counts_columns(record: Record) -> bool:
    """A blank corner and then 0, 1, 2, as pandas names columns that have no names."""
    return record.filled.get(1) == "0" and 0 not in record.filled and _consecutive(list(record.filled.values()))


def _may_be_title(record: Record, used: int) -> bool:
    cells = list(record.filled.values())
    if used == 1:
        return False
    if record.broken or len(cells) == 1 or len(cells) * 2 <= used or len(record.cells) < used:
        return True
    if cells[0].startswith("# "):
        return True
    return len(cells) == 2 and 0 in record.filled and (used > 2 or cells[0].endswith(":"))


def _below_details(sample: list[Record], start: int) -> int:
    """Pass over a short block that is as wide as the table but stands apart from a plain header below it."""
    for index in range(start + 1, min(start + 12, len(sample) - 1)):
        above, record = sample[index - 1], sample[index]
        if len(above.filled) > min(2, len(record.filled)) and index > start + 1:
            break
        if record.line > above.line + 1 and len(record.filled) >= len(sample[start].filled):
            typed = typed_columns(sample[index + 1 : index + 51])
            rows = [other for other in sample[start + 1 : index] if _may_be_data(other, typed, len(record.cells))]
            named = typed and all(is_label(record.filled.get(position, "0")) for position in typed)
            alone = index == start + 1 and len(record.filled) == 2
            return index if named and not alone and len(rows) * 2 < index - start else start
    return start


def _may_be_data(record: Record, typed: set[int], width: int) -> bool:
    cells = record.filled
    if len(record.cells) != width and len(cells) < 2:
        return False
    if next(iter(cells.values())).endswith(":") or any(is_label(cells[at]) for at in typed & cells.keys()):
        return False
    return any(is_value(cells[at]) for at in typed & cells.keys())


def _may_be_first_row(record: Record, below: Record, typed: set[int], width: int) -> bool:
    """Over rows with no header, a few words in their own columns are taken for a row that lacks its values."""
    is_sparse = 0 in record.filled and len(record.filled) * 2 <= width == len(record.cells)
    is_row = is_sparse and bool(typed) and not typed & record.filled.keys() and below.line == record.line + 1
    return is_row or _may_be_data(record, typed, width)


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
    grouped = bool(lower.keys() - upper.keys()) or len(set(upper.values())) < len(upper)
    return grouped and len(set(over_typed)) > 1 and all(map(is_label, over_typed))


def _planned(sample: list[Record], line: int, start: int, size: int) -> int:
    """The index of the record on the planned line. Detection overrules a plan only where the case is plain."""
    strength = _evidence(sample, start + size - 1) if size else 0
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
    is_data = index >= start + size and _evidence(sample, index) < 0
    if size and ((strength > 0 and (is_data or is_title or is_narrow)) or (is_title and is_narrow)):
        raise DataError(f"its header is on line {sample[start].line}, but the plan says line {line}. {found}")
    return index
