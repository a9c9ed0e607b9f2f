"""The two Excel file formats, each as sheets of cells with their number formats."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import Any

from lakewash.errors import UsageError
from lakewash.storage.sources import limits

Cell = tuple[object, str]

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

    def rows(self, sheet: str) -> Iterator[list[Cell]]:
        formulas = self._formulas[sheet].iter_rows() if self._formulas else repeat(None)
        for row, written in zip(self._results[sheet].iter_rows(), formulas, strict=False):
            yield [self._cell(cell, source) for cell, source in zip(row, written or row, strict=True)]

    @staticmethod
    def _cell(cell: Any, source: Any) -> Cell:
        if isinstance(cell.value, str):
            return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), cell.value), ""
        if cell.value is not None:
            return cell.value, cell.number_format
        if source.data_type == "f" and cell.data_type == "n":
            return Formula(getattr(source.value, "text", source.value)), ""
        return None, ""


class Xls:
    def __init__(self, path: Path) -> None:
        import xlrd

        limits.check_in_memory(path.stat().st_size, "CSV")
        self._book: Any = xlrd.open_workbook(str(path), formatting_info=True, ragged_rows=True, logfile=io.StringIO())
        self.close = self._book.release_resources
        self.visible = {sheet.name: not sheet.visibility for sheet in self._book.sheets()}

    def rows(self, sheet: str) -> Iterator[list[Cell]]:
        return ([self._cell(cell) for cell in row] for row in self._book.sheet_by_name(sheet).get_rows())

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
                return self._date(cell.value, shown), shown
        return cell.value, shown

    def _date(self, serial: float, number_format: str) -> object:
        from openpyxl.styles.numbers import is_timedelta_format
        from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

        epoch = MAC_EPOCH if self._book.datemode else WINDOWS_EPOCH
        try:
            return from_excel(serial, epoch, timedelta=is_timedelta_format(number_format))
        except OverflowError:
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
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Some programs record a size that leaves rows out.
    return book
