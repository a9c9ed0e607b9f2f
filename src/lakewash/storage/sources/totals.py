"""Tell a row of totals from a row of data that happens to be called Total."""

import re

import polars as pl

from lakewash.findings import Finding
from lakewash.storage.sources.grid import FIT, TEXT, Fit
from lakewash.storage.sources.records import NUMBER, Record, is_missing, typed_columns
from lakewash.storage.sources.source import examples

TOTAL_LABEL = (
    r"(?i)^[ *#=-]*((grand?|sub)[- ]?)?(total(es|s)?|totais|sum|suma( y sigue| anterior)?|soma|summe|gesamt)"
    r"( (general|geral|global|nacional|acumulado|anual))?[ *:.=-]*$"
)
_is_label = re.compile(TOTAL_LABEL).match


def is_total(record: Record, above: list[Record], grid: pl.LazyFrame) -> bool | None:
    """True for a row of totals, False for data, and None for a row that only its label sets apart."""
    numbers = {at: cell for at, cell in record.filled.items() if NUMBER.fullmatch(cell)}
    words = {at: cell for at, cell in record.filled.items() if at not in numbers and not is_missing(cell)}
    if not numbers or len(words) > 1:
        return False
    if not (rows := [other for other in above if not any(map(_is_label, other.filled.values()))]):
        return False
    gaps = any(all(at in row.filled for row in rows) for at in rows[0].filled.keys() - record.filled.keys())
    if not words:
        unlabelled = gaps and 0 not in record.filled and len(rows) > 2
        return unlabelled and _matching_sums(numbers, record.line, grid) == len(numbers)
    [(position, label)] = words.items()
    if any(other.filled.get(position) == label for other in above):
        return False
    if not _is_label(label):
        stands_out = gaps or len(numbers) > 1 or position in typed_columns(rows)
        begins_so = bool(_is_label(label.split()[0])) and stands_out and len(rows) > 1
        return begins_so and _matching_sums(numbers, record.line, grid) == len(numbers)
    leads, sums = position < min(numbers), _matching_sums(numbers, record.line, grid)
    if sums == len(numbers) or (leads and (gaps or sums * 2 >= len(numbers) or position in typed_columns(rows))):
        return True
    return None


def totals_among_rows(rows: pl.LazyFrame) -> list[Finding]:
    """Subtotals cannot be told from a category called Total, so they stay and are reported."""
    before_last = len(rows.drop(FIT, TEXT).collect_schema()) - 1
    if not before_last:
        return []
    first = pl.nth(range(min(2, before_last)))
    label = pl.coalesce(pl.when(first.str.contains(TOTAL_LABEL)).then(first)).drop_nulls()
    count, labels = rows.select(count=label.len(), labels=label.unique(maintain_order=True).implode()).collect().row(0)
    message = "Rows labelled as totals stand among the data and were kept. A sum over the table may count them twice."
    return [Finding(None, "total_rows", count, message, "warning", examples(labels))] if count else []


def _matching_sums(numbers: dict[int, str], end: int, grid: pl.LazyFrame) -> int:
    """How many of these numbers are the sum of their column, under either decimal mark."""
    checks = []
    for position, cell in numbers.items():
        either = []
        for mark in ".,":
            total, stated = _amount(pl.col(str(position)), mark).sum(), _amount(pl.lit(cell), mark)
            either.append((stated != 0) & ((total - stated).abs() <= 0.011 + stated.abs() * 1e-9))
        checks.append(pl.any_horizontal(either))
    labelled = pl.any_horizontal(pl.exclude(FIT, TEXT).str.contains(TOTAL_LABEL)).fill_null(False)
    rows = grid.head(end).filter(pl.col(FIT) <= Fit.OVERHANG, ~labelled)
    return int(rows.select(pl.sum_horizontal(checks)).collect().item())


def _amount(cell: pl.Expr, mark: str) -> pl.Expr:
    size = cell.str.replace_all(f"[^0-9{mark}]", "").str.replace(",", ".").cast(pl.Float64, strict=False)
    return pl.when(cell.str.contains("[-−(]")).then(-size).otherwise(size)
