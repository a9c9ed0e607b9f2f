"""The two Excel file formats, each as sheets of cells with their number formats.

openpyxl and xlrd are slow to import, so they are imported only where they are used.
"""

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
"""The XML of a formula that has no value after it."""
_ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff])_")
"""How a workbook writes a control character, such as `_x000D_`."""


class Formula(str):
    """The text of a formula that was saved with no result, which must not pass for a missing value."""


class Xlsx:
    """An open .xlsx workbook. `visible` has the name of each sheet, and whether it is shown."""

    def __init__(self, path: Path) -> None:
        _check_archive(path)
        with ExitStack() as files:
            self._results = _load(files.enter_context(path.open("rb")), results=True)
            # openpyxl gives either results or formulas, so a workbook that needs both is opened twice.
            self._formulas = None
            if _may_lack_results(path):
                self._formulas = _load(files.enter_context(path.open("rb")), results=False)
            self.close = files.pop_all().close
        self.visible = {sheet.title: sheet.sheet_state == "visible" for sheet in self._results.worksheets}

    def rows(self, sheet: str) -> Iterator[Row]:
        """Yield the rows of a sheet that hold something."""
        from openpyxl.cell.read_only import EMPTY_CELL

        formula_rows = self._formulas[sheet].iter_rows() if self._formulas else repeat(None)
        rows = zip(self._results[sheet].iter_rows(), formula_rows, strict=False)
        for line, (results, formulas) in enumerate(rows, 1):
            if results:
                formulas = formulas or results
                stored = [position for position, cell in enumerate(results) if cell is not EMPTY_CELL]
                cells = ((position, self._cell(results[position], formulas[position])) for position in stored)
                yield from _row_if_filled(line, cells)

    def _cell(self, result: Any, formula: Any) -> Cell:
        if isinstance(result.value, str):
            return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), result.value), ""
        if result.value is not None:
            number_format = result.number_format
            if result.data_type == "n" and _is_date_format(number_format):
                return _from_serial(result.value, number_format, self._results.epoch), number_format
            return result.value, number_format
        if formula.data_type == "f" and result.data_type == "n":
            return Formula(getattr(formula.value, "text", formula.value)), ""
        return None, ""


class Xls:
    """An open workbook in the old .xls format, with the same interface as `Xlsx`."""

    def __init__(self, path: Path) -> None:
        import xlrd
        from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

        limits.check_in_memory(path.stat().st_size, "CSV")
        self._book: Any = xlrd.open_workbook(str(path), formatting_info=True, ragged_rows=True, logfile=io.StringIO())
        self._epoch = MAC_EPOCH if self._book.datemode else WINDOWS_EPOCH
        self.close = self._book.release_resources
        self.visible = {sheet.name: not sheet.visibility for sheet in self._book.sheets()}

    def rows(self, sheet: str) -> Iterator[Row]:
        """Yield the rows of a sheet that hold something."""
        for line, row in enumerate(self._book.sheet_by_name(sheet).get_rows(), 1):
            yield from _row_if_filled(line, enumerate(map(self._cell, row)))

    def _cell(self, cell: Any) -> Cell:
        import xlrd

        if cell.ctype in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
            return None, ""
        number_format = self._book.format_map[self._book.xf_list[cell.xf_index].format_key].format_str or ""
        match cell.ctype:
            case xlrd.XL_CELL_BOOLEAN:
                return bool(cell.value), ""
            case xlrd.XL_CELL_ERROR:
                return xlrd.error_text_from_code[cell.value], ""
            case xlrd.XL_CELL_DATE:
                return _from_serial(cell.value, number_format, self._epoch), number_format
        return cell.value, number_format


def _row_if_filled(line: int, cells: Iterable[tuple[int, Cell]]) -> Iterator[Row]:
    """Yield the row without its empty cells, if it has any others."""
    filled = {position: (value, number_format) for position, (value, number_format) in cells if value is not None}
    if filled:
        yield line, filled


@cache
def _is_date_format(number_format: str) -> bool:
    from openpyxl.styles.numbers import is_date_format

    return is_date_format(number_format)


def _from_serial(serial: float, number_format: str, epoch: datetime) -> object:
    """Return the date, time or duration that a number stands for. One that is too large, such as 20240115, is kept."""
    from openpyxl.styles.numbers import is_timedelta_format
    from openpyxl.utils.datetime import from_excel

    try:
        return from_excel(serial, epoch, timedelta=is_timedelta_format(number_format))
    except (OverflowError, ValueError):
        return serial


def _check_archive(path: Path) -> None:
    """Refuse a zip archive that is no workbook, or that is too large when unpacked."""
    with zipfile.ZipFile(path) as archive:
        if not any(name.endswith("workbook.xml") for name in archive.namelist()):
            raise UsageError("it is a zip archive but no .xlsx workbook. Unpack it, or save it as .xlsx or CSV.")
        unpacked = sum(member.file_size for member in archive.infolist())
    limits.check_unpacked(unpacked, path.stat().st_size)
    limits.check_in_memory(unpacked, "CSV")


def _may_lack_results(path: Path) -> bool:
    """Return whether a formula may have been saved with no result. Searching the XML is quicker than parsing it."""
    with zipfile.ZipFile(path) as archive:
        sheets = [name for name in archive.namelist() if "worksheets/" in name]
        for sheet in sheets:
            with archive.open(sheet) as member:
                overlap = b""
                for chunk in iter(partial(member.read, limits.MIB), b""):
                    if _NO_RESULT.search(overlap + chunk):
                        return True
                    overlap = chunk[-200:]
    return False


def _load(file: io.BufferedReader, *, results: bool) -> Any:
    from openpyxl import load_workbook

    book: Any = load_workbook(file, read_only=True, data_only=results, keep_links=False)
    book._date_formats = set()  # Otherwise openpyxl turns a number that is too large for a date into #VALUE!.
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Some programs record a size that leaves rows out.
    return book
