"""Weigh whether a record names the columns under it or is one more row of them."""

import re
from itertools import pairwise

from lakewash.storage.sources.records import (
    Record,
    columns_of,
    is_label,
    is_missing,
    is_value,
    kind,
    typed_columns,
)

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
