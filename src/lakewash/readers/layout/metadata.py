"""Find the lines between a header and its rows that describe the columns. A line that could be a row stays a row."""

import re
from itertools import takewhile

from lakewash.readers.layout.records import (
    NUMBER,
    Record,
    cells_by_column,
    is_comment,
    is_label,
    is_rule,
    is_value,
    value_kind,
)

_MOST_LINES = 15
_COMPARED_ROWS = 50
_FEWEST_ROWS = 4
_PROPERTY = re.compile(
    r"(series?|data|time) ?(id|type|code|period|name)|id ?bank|units?|unit[ée]s?|unidad(es|e)?|p[eé]r[ií]od[eo]?"
    r"|frequency|frecuencia|fr[ée]quence|source|fuente|fonte|description|descripci[oó]n|type|tipo|format|multiplier"
    r"|currency|moneda|(last )?updated?|release date|derni[eè]re mise à jour|mnemonic|ticker",
    re.IGNORECASE,
)
"""What a line of metadata starts with."""
_TYPE = re.compile(
    r"(str(ing)?|text|(var)?char|u?int(eger)?|long|float|double|real|decimal|num(ber|eric)|bool(ean)?|date(time)?"
    r"|timestamp)\d*(\([\d, ]+\))?",
    re.IGNORECASE,
)


def count_metadata(header: list[Record], below: list[Record]) -> int:
    """Return how many of the records under a header are metadata, and no rows."""
    if not header:
        return 0
    count = len(list(takewhile(lambda record: _describes_columns(record, header, below), below[:_MOST_LINES])))
    return count + _count_properties(below[count:])


def _describes_columns(record: Record, header: list[Record], below: list[Record]) -> bool:
    """Recognise a rule of dashes, a comment, a row of types or of tags, or a heading in the margin."""
    cells = list(record.filled.values())
    rows = [row for row in below[:_COMPARED_ROWS] if row.line > record.line]
    if is_rule(record):  # Dashes may also stand for a row's missing values.
        return record is below[0] and not any("---" in row.known.get(0, "") or is_rule(row) for row in rows[:-1])
    if len(record.cells) > 1 and set(cells) == {"-"}:
        return record is below[0] and len(rows) >= _FEWEST_ROWS and _are_units(record, rows)
    if is_comment(record):
        return len(record.cells) != len(header[-1].cells) and not all(map(is_comment, rows))
    if len(cells) < 2 or any(map(is_value, cells)) or not rows:
        return False
    has_values = any(is_value(cell) for cell in rows[-1].filled.values())
    if all(map(_TYPE.fullmatch, cells)) or all(re.fullmatch(r"#[a-z][\w+ ]+", cell) for cell in cells):
        return has_values
    leftmost = min(record.filled)
    is_in_margin = all(leftmost < min(other.filled) for other in header + rows)
    return is_in_margin and has_values and len(rows) >= _FEWEST_ROWS


def _are_units(dashes: Record, rows: list[Record]) -> bool:
    """Return whether a line of dashes gives the units of numbers that have none.

    Its dashes must stand only above numbers, where they are no value, and it must lack something that every row has.
    """
    below = [row.filled[position] for row in rows for position in dashes.filled if position in row.filled]
    always_filled = set.intersection(*(set(row.filled) for row in rows[:-1]))  # The last line may be a total.
    return all(map(NUMBER.fullmatch, below)) and bool(always_filled - dashes.filled.keys())


def _count_properties(below: list[Record]) -> int:
    """Count the first records that have a word in a first column of dates or numbers, if they are unlike the rows."""
    block = list(takewhile(lambda record: is_label(record.filled.get(0, "-")), below[:_MOST_LINES]))
    rows = below[len(block) : len(block) + _COMPARED_ROWS]
    if not block or len(rows) < _FEWEST_ROWS or sum(is_value(row.filled.get(0, "")) for row in rows) < 0.8 * len(rows):
        return 0
    columns = cells_by_column(rows)
    typed = {position: cells for position, cells in columns.items() if sum(map(is_value, cells)) >= 0.8 * len(cells)}
    if any(record.filled[0] in columns[0] for record in block):
        return 0
    # An opening balance has a word for its date too. So the block ends with a line that plainly is no row.
    plain = [index for index, record in enumerate(block, 1) if _is_property(record)]
    if not plain:
        return 0
    count = max(plain)
    while count < len(block) and len(plain) > 1 and not _has_row_value(block[count], typed):
        count += 1
    with_values = sum(_has_row_value(record, typed) for record in block[:count])
    return count if with_values * 2 < count else 0


def _is_property(record: Record) -> bool:
    return bool(_PROPERTY.fullmatch(record.filled[0].rstrip(":. ")))


def _has_row_value(record: Record, typed: dict[int, list[str]]) -> bool:
    """Return whether a record has a value like those that its column holds."""
    return any(
        is_value(cell) and _form(cell) in map(_form, typed[position])
        for position, cell in record.filled.items()
        if position in typed
    )


def _form(cell: str) -> tuple[str | None, bool]:
    """Return a value's kind, and whether it is padded with zeros as the ID of a series is."""
    return value_kind(cell), bool(re.fullmatch(r"0\d+", cell))
