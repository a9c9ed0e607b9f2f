"""Excel workbooks: which sheet to read, and what its cells mean."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from decimal import Decimal
from functools import cache
from itertools import islice
from pathlib import Path

from lakewash.errors import DataError
from lakewash.findings import Finding, Level
from lakewash.plan.read import Read
from lakewash.storage.sources.failures import EmptyError, expecting
from lakewash.storage.sources.scratch import Scratch
from lakewash.storage.sources.sheet import read_cells
from lakewash.storage.sources.source import Table, examples
from lakewash.storage.sources.workbooks import Cell, Formula, Xls, Xlsx

_FRONT_MATTER = re.compile(
    r"read ?me|l[eé][ae]me|leia-?me|not[ae]s?|cover|portada|capa|about"
    r"|info\w*|[ií]nd(ex|ice)|contents|instru\w+|metada\w+",
    re.IGNORECASE,
)


def read_excel(path: Path, read: Read, scratch: Scratch, *, legacy: bool) -> Table:
    with (
        expecting("an Excel workbook without a password"),
        warnings.catch_warnings(action="ignore"),
        closing(Xls(path) if legacy else Xlsx(path)) as book,
    ):
        sizes = {name: _size(book.rows(name)) for name in book.visible}
        name = _choose(book.visible, sizes, read.sheet)
        rows = [_values(row) for row in book.rows(name)]
    while rows and not rows[-1]:
        rows.pop()
    table = read_cells(rows, read.model_copy(update={"sheet": name}), scratch)
    if others := [other for other, size in sizes.items() if size and other != name]:
        message = "The workbook has other sheets, which were not read. To read one, set `read.sheet`."
        level: Level = "info" if read.sheet else "warning"
        table.findings.append(Finding(None, "other_sheets", len(others), message, level, examples(others)))
    if formulas := sum(isinstance(value, Formula) for row in rows for value in row):
        message = "Formulas saved with no result were read as their text. Open and save the workbook in Excel."
        table.findings.append(Finding(None, "formula_without_result", formulas, message, "warning"))
    return table


def _size(rows: Iterator[list[Cell]]) -> int:
    """0 for an empty sheet, 2 for one that starts like a table, and 1 for any other."""
    widths = list(islice(filter(None, (sum(value is not None for value, _ in row) for row in rows)), 50))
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


def _values(row: list[Cell]) -> list[object]:
    values = [_value(value, number_format) for value, number_format in row]
    while values and values[-1] is None:
        values.pop()
    return values


def _value(value: object, number_format: str) -> object:
    match value:
        case bool():
            return value
        case int() | float():
            number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
            if number != number.to_integral_value():
                return number
            return _as_code(int(number), number_format) or int(number)
        case datetime() if value.time() == time() and "h" not in number_format.lower():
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
