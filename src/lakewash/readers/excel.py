"""Excel workbooks: which sheet to read, and its values."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from lakewash.errors import DataError
from lakewash.findings import Finding, Level
from lakewash.messages import Message
from lakewash.plan.sections import Read
from lakewash.readers import limits
from lakewash.readers.cell_formats import cell_value, needs_units
from lakewash.readers.errors import EmptyError, expecting
from lakewash.readers.scratch import Scratch
from lakewash.readers.sheet import Rows, read_cells
from lakewash.readers.source import FileTable, examples
from lakewash.readers.workbooks import Cell, Formula, Row, Xls, Xlsx

_FRONT_MATTER = re.compile(
    r"read ?me|l[eé][ae]me|leia-?me|not[ae]s?|cover|portada|capa|about"
    r"|info\w*|[ií]nd(ex|ice)|contents|instru\w+|metada\w+",
    re.IGNORECASE,
)


def read_excel(path: Path, read: Read, scratch: Scratch, *, legacy: bool) -> FileTable:
    with (
        expecting("an Excel workbook without a password"),
        warnings.catch_warnings(action="ignore"),
        closing(Xls(path) if legacy else Xlsx(path)) as book,
    ):
        sizes = {name: _size(book.rows(name)) for name in book.visible}
        name = _choose(book.visible, sizes, read.sheet)
        rows = _values(book.rows(name))
    table = read_cells(rows, read.model_copy(update={"sheet": name}), scratch)
    if others := [other for other, size in sizes.items() if size and other != name]:
        message = Message("other_sheets")
        level: Level = "info" if read.sheet else "warning"
        table.findings.append(
            Finding(None, "other_sheets", len(others), message, level, examples(others), example_kind="titles")
        )
    if formulas := sum(isinstance(value, Formula) for row in rows.values() for value in row.values()):
        message = Message("formulas_without_result")
        table.findings.append(Finding(None, "formula_without_result", formulas, message, "warning"))
    return table


def _size(rows: Iterator[Row]) -> int:
    """0 for an empty sheet, 2 for one that starts like a table, and 1 for any other."""
    widths = [len(cells) for _, cells in islice(rows, 50)]
    return bool(widths) + (sum(width > 1 for width in widths) > 1 or len(widths) == 50)


def _choose(visible: dict[str, bool], sizes: dict[str, int], planned: str | None) -> str:
    """The first visible sheet that holds a table and is not named as a cover or notes."""
    if planned is not None:
        if planned not in sizes:
            raise DataError(f"it has no sheet named {planned}. Set `read.sheet` to one of: {', '.join(sizes)}.")
        return planned
    if not any(sizes.values()):
        raise EmptyError
    return max(
        (name for name, size in sizes.items() if size),
        key=lambda name: (visible[name], not _FRONT_MATTER.fullmatch(name), sizes[name]),
    )


def _values(sheet: Iterator[Row]) -> Rows:
    """The values of the cells that hold something. Too many columns are refused as soon as they are met."""
    rows: dict[int, dict[int, Any]] = {}
    columns: dict[int, list[Cell]] = defaultdict(list)
    for line, cells in sheet:
        rows[line] = cells
        for position, cell in cells.items():
            columns[position].append(cell)
        limits.check_columns(len(columns))
    with_units = {position for position, column in columns.items() if needs_units(column)}
    for row in rows.values():
        for position, (value, number_format) in row.items():
            row[position] = cell_value(value, number_format, with_unit=position in with_units)
    return rows
