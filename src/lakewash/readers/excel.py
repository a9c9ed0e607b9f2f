"""The reader of Excel workbooks: it chooses a sheet and hands its values to `sheet`."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from enum import IntEnum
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
"""The names of sheets that describe a workbook's data and do not hold it."""
_PEEKED_ROWS = 50


class _Content(IntEnum):
    """What a sheet seems to hold. The highest is the best to read."""

    NOTHING = 0
    OTHER = 1
    TABLE = 2


def read_excel(path: Path, read: Read, scratch: Scratch, *, legacy: bool) -> FileTable:
    """Read one sheet of a workbook, which is in the .xls format if it is `legacy`."""
    with (
        expecting("an Excel workbook without a password"),
        warnings.catch_warnings(action="ignore"),
        closing(Xls(path) if legacy else Xlsx(path)) as book,
    ):
        contents = {name: _peek(book.rows(name)) for name in book.visible}
        sheet = _choose_sheet(book.visible, contents, read.sheet)
        rows = _read_values(book.rows(sheet))
    table = read_cells(rows, read.model_copy(update={"sheet": sheet}), scratch)

    others = [name for name, content in contents.items() if content != _Content.NOTHING and name != sheet]
    if others:
        message = Message("other_sheets")
        level: Level = "info" if read.sheet else "warning"
        finding = Finding(None, "other_sheets", len(others), message, level, examples(others), example_kind="titles")
        table.findings.append(finding)
    formulas = sum(isinstance(value, Formula) for row in rows.values() for value in row.values())
    if formulas:
        message = Message("formulas_without_result")
        table.findings.append(Finding(None, "formula_without_result", formulas, message, "warning"))
    return table


def _peek(rows: Iterator[Row]) -> _Content:
    """Judge a sheet by its first rows. A table has two rows of several cells, or many rows."""
    widths = [len(cells) for _, cells in islice(rows, _PEEKED_ROWS)]
    if sum(width > 1 for width in widths) > 1 or len(widths) == _PEEKED_ROWS:
        return _Content.TABLE
    return _Content.OTHER if widths else _Content.NOTHING


def _choose_sheet(visible: dict[str, bool], contents: dict[str, _Content], planned: str | None) -> str:
    """Return the plan's sheet, or else the first visible one that holds a table and is not named as a cover."""
    if planned is not None:
        if planned not in contents:
            raise DataError(f"it has no sheet named {planned}. Set `read.sheet` to one of: {', '.join(contents)}.")
        return planned
    filled = [name for name, content in contents.items() if content != _Content.NOTHING]
    if not filled:
        raise EmptyError
    return max(filled, key=lambda name: (visible[name], not _FRONT_MATTER.fullmatch(name), contents[name]))


def _read_values(sheet: Iterator[Row]) -> Rows:
    """Return the values of the cells that hold something. Too many columns are refused as soon as they are met."""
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
