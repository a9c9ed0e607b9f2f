"""The two Excel file formats, each as sheets of cells with their number formats."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from datetime import datetime
from functools import cache, partial
from itertools import repeat
from pathlib import Path
from typing import Any

from lakewash.errors import UsageError
from lakewash.readers import limits

Cell = tuple[object, str]
"""A value and its number format."""
Row = tuple[int, dict[int, Cell]]
"""A row's number, counted from 1, and its cells that hold something, by position. Empty rows are left out."""

_NO_RESULT = re.compile(rb"(?:</f>|<f[^<>]*/>)(?:</c>|<v ?/>|<v></v>)")
_ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff])_")


class Formula(str):
    """The text of a formula that was saved with no result, which must not pass for a missing value."""


class Xlsx:
    def __init__(self, path: Path) -> None:
        unsaved = _inspect(path)
        with ExitStack() as files:
            self._results = _load(files.enter_context(path.open("rb")), results=True)
            self._formulas = _load(files.enter_context(path.open("rb")), results=False) if unsaved else None
            self.close = files.pop_all().close
        self.visible = {sheet.title: sheet.sheet_state == "visible" for sheet in self._results.worksheets}

    def rows(self, sheet: str) -> Iterator[Row]:
        from openpyxl.cell.read_only import EMPTY_CELL

        formulas = self._formulas[sheet].iter_rows() if self._formulas else repeat(None)
        for line, (row, written) in enumerate(zip(self._results[sheet].iter_rows(), formulas, strict=False), 1):
            if row:
                sources = written or row
                stored = [position for position, cell in enumerate(row) if cell is not EMPTY_CELL]
                yield from _filled(line, ((at, self._cell(row[at], sources[at])) for at in stored))

    def _cell(self, cell: Any, source: Any) -> Cell:
        if isinstance(cell.value, str):
            return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), cell.value), ""
        if cell.value is not None:
            shown = cell.number_format
            is_date = cell.data_type == "n" and _is_date_format(shown)
            return _date(cell.value, shown, self._results.epoch) if is_date else cell.value, shown
        if source.data_type == "f" and cell.data_type == "n":
            return Formula(getattr(source.value, "text", source.value)), ""
        return None, ""


class Xls:
    def __init__(self, path: Path) -> None:
        import xlrd
        from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

        limits.check_in_memory(path.stat().st_size, "CSV")
        self._book: Any = xlrd.open_workbook(str(path), formatting_info=True, ragged_rows=True, logfile=io.StringIO())
        self._epoch = MAC_EPOCH if self._book.datemode else WINDOWS_EPOCH
        self.close = self._book.release_resources
        self.visible = {sheet.name: not sheet.visibility for sheet in self._book.sheets()}

    def rows(self, sheet: str) -> Iterator[Row]:
        for line, row in enumerate(self._book.sheet_by_name(sheet).get_rows(), 1):
            yield from _filled(line, enumerate(map(self._cell, row)))

    def _cell(self, cell: Any) -> Cell:
        import xlrd

        if cell.ctype in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
            return None, ""
        shown = self._book.format_map[self._book.xf_list[cell.xf_index].format_key].format_str or ""
        match cell.ctype:
            case xlrd.XL_CELL_BOOLEAN:
                return bool(cell.value), ""
            case xlrd.XL_CELL_ERROR:
                return xlrd.error_text_from_code[cell.value], ""
            case xlrd.XL_CELL_DATE:
                return _date(cell.value, shown, self._epoch), shown
        return cell.value, shown


def _filled(line: int, cells: Iterable[tuple[int, Cell]]) -> Iterator[Row]:
    """The row without its empty cells, if it has any others."""
    filled = {position: (value, shown) for position, (value, shown) in cells if value is not None}
    if filled:
        yield line, filled


@cache
def _is_date_format(number_format: str) -> bool:
    from openpyxl.styles.numbers import is_date_format

    return is_date_format(number_format)


def _date(serial: float, number_format: str, epoch: datetime) -> object:
    """The date, time or duration that a number stands for. One that is too large, such as 20240115, stays a number."""
    from openpyxl.styles.numbers import is_timedelta_format
    from openpyxl.utils.datetime import from_excel

    try:
        return from_excel(serial, epoch, timedelta=is_timedelta_format(number_format))
    except (OverflowError, ValueError):
        return serial


def _inspect(path: Path) -> bool:
    """Check the archive against the limits, and say whether a formula may have been saved with no result."""
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        if not any(name.endswith("workbook.xml") for name in names):
            raise UsageError("it is a zip archive but no .xlsx workbook. Unpack it, or save it as .xlsx or CSV.")
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_unpacked(unpacked, path.stat().st_size)
        limits.check_in_memory(unpacked, "CSV")
        for name in (name for name in names if "worksheets/" in name):
            with archive.open(name) as member:
                edge = b""
                for chunk in iter(partial(member.read, limits.MIB), b""):
                    if _NO_RESULT.search(edge + chunk):
                        return True
                    edge = chunk[-200:]
    return False


def _load(file: io.BufferedReader, *, results: bool) -> Any:
    from openpyxl import load_workbook

    book: Any = load_workbook(file, read_only=True, data_only=results, keep_links=False)
    book._date_formats = set()  # Otherwise openpyxl turns a number that is too large for a date into #VALUE!.
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Some programs record a size that leaves rows out.
    return book
