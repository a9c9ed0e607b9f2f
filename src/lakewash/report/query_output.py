"""The answer to a query: for a terminal, a spreadsheet or a program."""

import json
import re
from decimal import Decimal

import polars as pl
from rich.console import Group, RenderableType
from rich.table import Table

from lakewash.report.terminal import plain

MOST_ROWS = 200
# A spreadsheet that splits at semicolons or tabs also starts a cell after one of those, whatever the quotes say.
_FORMULA = r"""(^|[;\t\r\n])(["\s]*[=+\-@＝＋－＠]|^[\t\r])"""


def answer_screen(rows: pl.DataFrame) -> RenderableType:
    table = Table(box=None, pad_edge=False, header_style="dim")
    for one in rows:
        table.add_column(plain(one.name), justify="right" if one.dtype.is_numeric() else "left", overflow="fold")
    for row in _flat(rows.head(MOST_ROWS)).iter_rows():
        table.add_row(*(plain("null", "dim") if cell is None else plain(_shown(cell)) for cell in row))
    shown = f"The first {MOST_ROWS} of {rows.height:,} rows. --csv and --json give them all."
    return Group(
        table, plain(shown if rows.height > MOST_ROWS else f"{rows.height} row{'s' * (rows.height != 1)}", "dim")
    )


def as_safe_csv(rows: pl.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    safe = _flat(rows).with_columns(pl.col(pl.String).str.replace_all(_FORMULA, "$1'$2"))
    header = pl.DataFrame([[re.sub(_FORMULA, r"\1'\2", name) for name in rows.columns]], orient="row")
    return header.write_csv(include_header=False) + safe.write_csv(include_header=False, datetime_format="%F %T%.f")


def as_json_text(rows: pl.DataFrame) -> str:
    """Decimals are text, so that no reader rounds them."""
    return _flat(rows, nested=False).write_json() + "\n"


def _flat(rows: pl.DataFrame, nested: bool = True) -> pl.DataFrame:
    """Bytes become hex, and lists and structs JSON."""

    def flat(column: pl.Series) -> pl.Series:
        if nested and column.dtype.is_nested():
            texts = [
                None if one is None else json.dumps(one, ensure_ascii=False, default=str) for one in column.to_list()
            ]
            return pl.Series(column.name, texts, pl.String)
        if column.dtype == pl.Duration:
            return column.dt.to_string()
        return (
            column.bin.encode("hex")
            if column.dtype == pl.Binary
            else column.cast(pl.String)
            if column.dtype in (pl.Categorical, pl.Enum)
            else column
        )

    return pl.DataFrame([flat(column) for column in rows])


def _shown(cell: object) -> str:
    return str(cell).lower() if isinstance(cell, bool) else f"{cell:f}" if isinstance(cell, Decimal) else str(cell)
