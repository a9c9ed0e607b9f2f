"""The fast way through a block of delimited text in which every record is well formed and of the usual width."""

import polars as pl

from lakewash.storage.sources import limits
from lakewash.storage.sources.dialect import Dialect
from lakewash.storage.sources.grid import Grid
from lakewash.storage.sources.records import line_breaks

_WIDEST = 1000


def read_tidy(text: str, dialect: Dialect, grid: Grid) -> tuple[pl.DataFrame, int] | None:
    """The block's records and its number of lines, or None unless Polars is sure to agree with `Dialect.split`."""
    separator = dialect.separator or "\x1f"  # Polars needs one even for a single column.
    width = grid.short or grid.usual
    if not text or dialect.backslash or width > _WIDEST or not (separator + (dialect.quote or "")).isascii():
        return None
    if text.startswith("\ufeff") or not _is_tidy(text, separator, dialect.quote, width):
        return None
    cells = _parse(text, separator, dialect.quote, width)
    if any(extra.null_count() < cells.height for extra in cells.get_columns()[grid.columns :]):
        return None
    if len(text) > limits.FIELD_CHARACTERS:
        limits.check_field(cells.select(pl.max_horizontal(pl.all().str.len_chars().max())).item() or 0)
    starts = pl.int_range(1, cells.height + 1, dtype=pl.UInt32, eager=True)
    lines = line_breaks(text) if dialect.quote and dialect.quote in text else cells.height
    if lines > cells.height:
        breaks = cells.select(pl.sum_horizontal(pl.all().str.count_matches(r"\r\n|\r|\n"))).to_series()
        starts += breaks.cum_sum() - breaks
    cells = cells.match_to_schema(grid.schema, missing_columns="insert", extra_columns="ignore")
    return grid.of_cells(cells, starts), lines


def _is_tidy(text: str, separator: str, quote: str | None, width: int) -> bool:
    """Polars pads a short record and forgives some broken quoting without a word, so it cannot be the judge."""
    between, around = (f"\\x{ord(mark):02x}" if mark else "" for mark in (separator, quote))
    field = rf"[^{between}{around}\r\n]*" + (f"|(?:{around}[^{around}]*{around})+" if around else "")
    records = rf"\A(?:(?:{field})(?:{between}(?:{field})){{{width - 1}}}\r?\n)*\z"
    return bool(pl.Series([text]).str.contains(records).item())


def _parse(text: str, separator: str, quote: str | None, width: int) -> pl.DataFrame:
    # A line in front keeps Polars from taking the first bytes for a sign of compression.
    data = b"skipped\n" + text.encode()
    schema = {str(position): pl.String for position in range(width)}
    return pl.read_csv(data, has_header=False, skip_lines=1, schema=schema, separator=separator, quote_char=quote)
