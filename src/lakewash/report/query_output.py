"""The answer to a query: for a terminal, a spreadsheet or a program."""

import json
import re
from decimal import Decimal

import polars as pl
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from lakewash.report.terminal import plain

MOST_ROWS = 200
# A spreadsheet that splits at semicolons or tabs also starts a cell after one of those, whatever the quotes say.
_FORMULA = r"""(^|[;\t\r\n])(["\s]*[=+\-@＝＋－＠]|^[\t\r])"""


def answer_screen(rows: pl.DataFrame) -> RenderableType:
    """Show the first rows as a table, and how many there are."""
    table = Table(box=None, pad_edge=False, header_style="dim")
    for column in rows:
        table.add_column(plain(column.name), justify="right" if column.dtype.is_numeric() else "left", overflow="fold")
    for row in _flatten(rows.head(MOST_ROWS)).iter_rows():
        table.add_row(*map(_cell, row))
    if rows.height > MOST_ROWS:
        footer = f"The first {MOST_ROWS} of {rows.height:,} rows. --csv and --json give them all."
    elif rows.height == 1:
        footer = "1 row"
    else:
        footer = f"{rows.height} rows"
    return Group(table, plain(footer, "dim"))


def as_safe_csv(rows: pl.DataFrame) -> str:
    """Return the rows as CSV. Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    safe = _flatten(rows).with_columns(pl.col(pl.String).str.replace_all(_FORMULA, "$1'$2"))
    header = pl.DataFrame([[re.sub(_FORMULA, r"\1'\2", name) for name in rows.columns]], orient="row")
    return header.write_csv(include_header=False) + safe.write_csv(include_header=False, datetime_format="%F %T%.f")


def as_json_text(rows: pl.DataFrame) -> str:
    """Return the rows as JSON. Decimals are text, so that no reader rounds them."""
    return pl.DataFrame([_writable(column) for column in rows]).write_json() + "\n"


def _flatten(rows: pl.DataFrame) -> pl.DataFrame:
    """Give each cell a single value. Lists and structs become JSON text."""
    return pl.DataFrame([_as_json(column) if column.dtype.is_nested() else _writable(column) for column in rows])


def _as_json(column: pl.Series) -> pl.Series:
    texts = [
        None if value is None else json.dumps(value, ensure_ascii=False, default=str) for value in column.to_list()
    ]
    return pl.Series(column.name, texts, pl.String)


def _writable(column: pl.Series) -> pl.Series:
    """Turn durations, bytes and categories into text. Bytes become hex."""
    if column.dtype == pl.Duration:
        return column.dt.to_string()
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    if column.dtype in (pl.Categorical, pl.Enum):
        return column.cast(pl.String)
    return column


def _cell(value: object) -> Text:
    if value is None:
        return plain("null", "dim")
    if isinstance(value, bool):
        return plain(str(value).lower())
    if isinstance(value, Decimal):
        return plain(f"{value:f}")  # Never with an exponent.
    return plain(value)
