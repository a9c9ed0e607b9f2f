"""Find where a table starts: its titles, its header and its first row."""

import re
from collections import Counter
from dataclasses import dataclass

from lakewash.errors import DataError
from lakewash.plan.read import Read
from lakewash.storage.sources.evidence import evidence
from lakewash.storage.sources.records import (
    Record,
    is_label,
    is_value,
    kind,
    typed_columns,
    usual_width,
)
from lakewash.storage.sources.titles import (
    after_pairs,
    below_details,
    below_wide_titles,
    may_be_first_row,
    may_be_title,
)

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
