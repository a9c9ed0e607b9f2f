"""Check that a delimited file's fields are what they seem: not swallowed by stray quotes, and all named."""

from dataclasses import replace

import polars as pl

from lakewash.errors import DataError
from lakewash.findings import Finding
from lakewash.messages import Message
from lakewash.plan.sections import Read
from lakewash.readers.dialect import LINE as TEXT_LINE
from lakewash.readers.dialect import Dialect
from lakewash.readers.layout.grid import FIT, LINE, Fit, Grid
from lakewash.readers.layout.header import Top
from lakewash.readers.layout.records import NUMBER, Record, is_label, typed_columns, usual_width
from lakewash.readers.source import examples

_SAMPLE = 100


def name_unnamed_columns(top: Top, sample: list[Record], dialect: Dialect, read: Read) -> tuple[Top, str | None]:
    """The header with an empty name for each field that the rows have beyond it, and the side that they are on."""
    if not top.header:
        return top, read.unnamed_columns
    rows = [record for record in sample if record.line >= top.first_line]
    header = top.header[-1]
    side = read.unnamed_columns or ("first" if _has_row_names(header, rows, dialect) else None)
    if side is None:
        return top, None
    names: list[str | None] = [None] * (usual_width(rows) - len(header.cells))
    widened = [
        replace(record, cells=names + record.cells if side == "first" else record.cells + names)
        for record in top.header
    ]
    return replace(top, header=widened), side


def _has_row_names(header: Record, rows: list[Record], dialect: Dialect) -> bool:
    """Whether R wrote the table: its rows start with a unique name in quotes, which the header does not count."""
    quote, separator = dialect.quote, dialect.separator
    if not (quote and separator and rows):
        return False
    if header.text != separator.join(f"{quote}{name}{quote}" for name in header.cells):
        return False
    if any(len(row.cells) != len(header.cells) + 1 or not row.text.startswith(quote) for row in rows):
        return False
    row_names = [row.cells[0] or "" for row in rows]
    if len(set(row_names)) < len(rows) or not any(len(header.cells) in row.filled for row in rows):
        return False
    # A program that puts every field in quotes is not R, which leaves numbers bare.
    has_bare_numbers = any(
        NUMBER.fullmatch(cell) and f"{quote}{cell}{quote}" not in row.text
        for row in rows
        for cell in row.filled.values()
    )
    # With commas between fields, the extra one may be the decimals of a number.
    are_row_numbers = all(name.isdecimal() for name in row_names)
    return has_bare_numbers and (separator != "," or are_row_numbers)


def check_quotes(cells: pl.LazyFrame, grid: Grid, dialect: Dialect, read: Read) -> list[Finding]:
    """Two stray quotes on different lines make valid CSV, with the rows between them inside one field.

    Raises where those lines would fit the columns, unless the plan names the quote.
    """
    separator, width = dialect.separator, grid.columns
    if separator is None or width < 2 or read.quote is not None:
        return []
    height, span = (
        cells.select(pl.len(), (pl.col(LINE).last() - pl.col(LINE).first() + 1).alias("span")).collect().row(0)
    )
    candidates = cells.tail(1) if span == height else cells  # With a line for each record, only the last may be longer.
    fields = pl.nth(range(width))
    broken = candidates.filter(pl.col(FIT) == Fit.EXACT, pl.any_horizontal(fields.str.contains("\n", literal=True)))
    breaks, separators = (fields.str.count_matches(mark, literal=True) for mark in ("\n", separator))
    holds_rows = pl.any_horizontal((breaks > 0) & (separators == breaks * (width - 1)))
    suspects = broken.filter(holds_rows).select(fields, LINE).collect()
    if suspects.is_empty():
        return []

    sample = cells.filter(pl.col(FIT) == Fit.EXACT).head(_SAMPLE).select(fields).collect()
    typed = typed_columns([Record(0, list(row), "") for row in sample.iter_rows()])
    texts = {line: separator.join(cell or "" for cell in row) for *row, line in suspects.head(_SAMPLE).iter_rows()}
    swallowed = {line: text for line, text in texts.items() if _splits_into_rows(text, separator, width, typed)}
    if not swallowed:
        return []
    # Two columns of text fit any address that has a comma and two lines.
    if typed or width > 2:
        raise DataError(
            f"the quoted field on line {min(swallowed)} holds what look like whole rows, as two stray quotes would. "
            f"If quotes are ordinary text here, set `read.quote: none`. If not, set `read.quote: '{dialect.quote}'`."
        )
    message = Message("quoted_rows")
    return [Finding(None, "ambiguous_quotes", len(swallowed), message, "decide", examples(swallowed.values()))]


def _splits_into_rows(text: str, separator: str, width: int, typed: set[int]) -> bool:
    """Whether each line of a record would be a row, with no word in a column of values."""
    rows = [line.split(separator) for line in TEXT_LINE.findall(text) if line]
    return all(
        len(row) == width and not any(row[at].strip() and is_label(row[at].strip()) for at in typed) for row in rows
    )
