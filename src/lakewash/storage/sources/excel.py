"""Excel workbooks: which sheet to read, and what each cell holds."""

import re
import warnings
import zipfile
from contextlib import closing
from datetime import datetime, time
from decimal import Decimal
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

from lakewash.errors import DataError, UsageError
from lakewash.findings import Finding, Level
from lakewash.plan.read import Read
from lakewash.storage.sources import limits
from lakewash.storage.sources.failures import EmptyError, expecting
from lakewash.storage.sources.scratch import Scratch
from lakewash.storage.sources.sheet import read_cells
from lakewash.storage.sources.source import Table, examples

_FRONT_MATTER = re.compile(
    r"read ?me|l[eé][ae]me|leia-?me|not[ae]s?|cover|portada|capa|about"
    r"|info\w*|[ií]nd(ex|ice)|contents|instru\w+|metada\w+",
    re.IGNORECASE,
)
_NO_RESULT = re.compile(rb"(?:</f>|<f[^<>]*/>)(?:</c>|<v ?/>|<v></v>)")


def read_excel(path: Path, read: Read, scratch: Scratch) -> Table:
    with expecting("an Excel workbook"), path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        unsaved = _inspect(file, path.stat().st_size)
        with closing(_load(file, results=True)) as book:
            sizes = {sheet.title: _size(sheet) for sheet in book.worksheets}
            name = _choose(book, sizes, read.sheet)
            rows = [_values(row) for row in book[name].iter_rows()]
        formulas = _fill_formulas(rows, file, name) if unsaved else 0
    while rows and not rows[-1]:
        rows.pop()
    table = read_cells(rows, read.model_copy(update={"sheet": name}), scratch)
    if others := [other for other, size in sizes.items() if size and other != name]:
        message = "The workbook has other sheets, which were not read. To read one, set `read.sheet`."
        level: Level = "info" if read.sheet else "warning"
        table.findings.append(Finding(None, "other_sheets", len(others), message, level, examples(others)))
    if formulas:
        message = "Formulas saved with no result were read as their text. Open and save the workbook in Excel."
        table.findings.append(Finding(None, "formula_without_result", formulas, message, "warning"))
    return table


def _inspect(file: IO[bytes], packed: int) -> bool:
    """Check the archive against the limits, and say whether a formula may have been saved with no result."""
    with zipfile.ZipFile(file) as archive:
        names = archive.namelist()
        if not any(name.endswith("workbook.xml") for name in names):
            raise UsageError("it is a zip archive but no .xlsx workbook. Unpack it, or save it as .xlsx or CSV.")
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_unpacked(unpacked, packed)
        limits.check_in_memory(unpacked, "CSV")
        for name in (name for name in names if "worksheets/" in name):
            with archive.open(name) as member:
                edge = b""
                for chunk in iter(partial(member.read, limits.MIB), b""):
                    if _NO_RESULT.search(edge + chunk):
                        return True
                    edge = chunk[-200:]
    return False


def _load(file: IO[bytes], *, results: bool) -> Any:
    from openpyxl import load_workbook

    book: Any = load_workbook(file, read_only=True, data_only=results, keep_links=False)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Some programs record a size that leaves rows out.
    return book


def _size(sheet: Any) -> int:
    """0 for an empty sheet, 2 for one that starts like a table, and 1 for any other."""
    filled = (sum(value is not None for value in row) for row in sheet.iter_rows(values_only=True))
    widths = list(islice(filter(None, filled), 50))
    return bool(widths) + (sum(width > 1 for width in widths) > 1 or len(widths) == 50)


def _choose(book: Any, sizes: dict[str, int], planned: str | None) -> str:
    """The first visible sheet that holds a table and is not named as a cover or notes."""
    if planned is not None:
        if planned not in sizes:
            raise DataError(f"it has no sheet named {planned}. Set `read.sheet` to one of: {', '.join(sizes)}.")
        return planned
    if not any(sizes.values()):
        raise EmptyError
    return max(
        (name for name, size in sizes.items() if size),
        key=lambda name: (book[name].sheet_state == "visible", not _FRONT_MATTER.fullmatch(name), sizes[name]),
    )


def _values(row: Any) -> list[object]:
    values = [None if cell.value is None else _value(cell.value, cell) for cell in row]
    while values and values[-1] is None:
        values.pop()
    return values


def _value(value: object, cell: Any) -> object:
    from openpyxl.utils.escape import unescape

    match value:
        case str():
            return unescape(value) if "_x" in value else value
        case bool():
            return value
        case int() | float():
            number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
            if number != number.to_integral_value():
                return number
            return _as_code(int(number), cell.number_format) or int(number)
        case datetime() if value.time() == time() and "h" not in cell.number_format.lower():
            return value.date()
    return value


def _as_code(number: int, number_format: str) -> str | None:
    """A whole number as a format such as `00000` or `000-0000` shows it."""
    mask = _mask(number_format)
    if mask is None or number < 0:
        return None
    digits = str(number).zfill(mask.count("0"))
    extra = len(digits) - mask.count("0")
    return digits[:extra] + mask.replace("0", "{}").format(*digits[extra:])


@cache
def _mask(number_format: str) -> str | None:
    """The zeros of a format and the literal marks between them. A bare point or comma makes it a quantity."""
    first = number_format.split(";")[0]
    if not re.fullmatch(r'0(?:0|[- /]|\\[-./ ]|"[-./ ]")*0', first):
        return None
    return re.sub(r'[\\"]', "", first)


def _fill_formulas(rows: list[list[object]], file: IO[bytes], name: str) -> int:
    """Put its formula in each cell that has no result, so that it does not pass for a missing value."""
    count = 0
    with closing(_load(file, results=False)) as formulas, closing(_load(file, results=True)) as results:
        for values, written, saved in zip(rows, formulas[name].iter_rows(), results[name].iter_rows(), strict=True):
            for position, (cell, result) in enumerate(zip(written, saved, strict=True)):
                if cell.data_type == "f" and result.value is None and result.data_type == "n":
                    values.extend([None] * (position + 1 - len(values)))
                    values[position] = getattr(cell.value, "text", cell.value)
                    count += 1
    return count
