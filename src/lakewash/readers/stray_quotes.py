"""Catch two stray quotes on different lines, which make valid CSV with the rows between them inside one field."""

import polars as pl

from lakewash.errors import DataError
from lakewash.findings import Finding
from lakewash.messages import Message
from lakewash.plan.sections import Read
from lakewash.readers.dialect import TEXT_LINE, Dialect
from lakewash.readers.layout.grid import FIT, LINE, Fit, Grid
from lakewash.readers.layout.records import Record, is_label, typed_columns
from lakewash.readers.source import examples

_SAMPLE = 100


def check_quotes(cells: pl.LazyFrame, grid: Grid, dialect: Dialect, read: Read) -> list[Finding]:
    """Raise if the lines inside a quoted field would each fit the columns, unless the plan names the quote."""
    separator, width = dialect.mark, grid.width
    if not separator or dialect.quote is None or width < 2 or read.quote is not None:
        return []
    suspects = records_with_rows_inside(cells, separator, width)
    if suspects.is_empty():
        return []

    sample = cells.filter(pl.col(FIT) == Fit.EXACT).head(_SAMPLE).select(pl.nth(range(width))).collect()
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


def records_with_rows_inside(cells: pl.LazyFrame, separator: str, width: int) -> pl.DataFrame:
    """Return the cells and line of each record in which a field has a row's worth of separators per line break."""
    span = (pl.col(LINE).last() - pl.col(LINE).first() + 1).alias("span")
    record_count, line_count = cells.select(pl.len(), span).collect().row(0)
    fields = pl.nth(range(width))
    if line_count == record_count:  # With a line for each record, only the last may have several.
        last = cells.tail(1).select(fields, LINE).collect()
        if not any("\n" in cell for cell in last.row(0)[:-1] if cell):
            return last.clear()
        cells = cells.tail(1)
    multiline = cells.filter(pl.col(FIT) == Fit.EXACT, pl.any_horizontal(fields.str.contains("\n", literal=True)))
    breaks = fields.str.count_matches("\n", literal=True)
    separators = fields.str.count_matches(separator, literal=True)
    holds_rows = pl.any_horizontal((breaks > 0) & (separators == breaks * (width - 1)))
    return multiline.filter(holds_rows).select(fields, LINE).collect()


def _splits_into_rows(text: str, separator: str, width: int, typed: set[int]) -> bool:
    """Return whether each line of a record would be a row, with no word in a column of values."""
    rows = [line.split(separator) for line in TEXT_LINE.findall(text) if line]
    if any(len(row) != width for row in rows):
        return False
    cells = [row[column].strip() for row in rows for column in typed]
    return not any(cell and is_label(cell) for cell in cells)
