"""The records under a header, as a frame of text cells named by position and a verdict on each record."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

import polars as pl

from lakewash.plan.read import Read
from lakewash.storage.sources import limits
from lakewash.storage.sources.header import Top
from lakewash.storage.sources.records import BLANK, Record, usual_width

FIT = "fit"
TEXT = "text"
"""The record as written, where it is not simply its cells."""


class Fit(IntEnum):
    EXACT = 0
    BLANK = 1
    OVERHANG = 2
    """Extra fields, all empty: stray separators, or a row pushed to the right whose last value is missing."""
    SHORT = 3
    LONG = 4
    BROKEN = 5
    HEADER = 6


@dataclass(frozen=True)
class Grid:
    columns: int
    named: int
    """How many columns there are up to the last that has a name."""
    usual: int
    """How many fields most records have."""
    pad: bool

    @classmethod
    def under(cls, top: Top, sample: list[Record], read: Read) -> "Grid":
        names = top.names
        usual = usual_width([record for record in sample if record.line >= top.first_line], len(names))
        named = max((max(record.filled) + 1 for record in top.header), default=usual)
        limits.check_columns(named)
        return cls(min(len(names) or usual, limits.COLUMNS), named, max(usual, named), read.short_rows == "pad")

    @property
    def schema(self) -> dict[str, pl.DataType]:
        return {str(position): pl.String() for position in range(self.columns)}

    def of_records(self, records: Iterable[Record]) -> pl.DataFrame:
        padding: list[str | None] = [None] * self.columns
        rows = []
        for record in records:
            limits.check_field(max(len(cell or "") for cell in record.cells) if len(record.text) > 10**6 else 0)
            fit = self._fit(record)
            rows.append([*(record.cells + padding)[: self.columns], int(fit), record.text if fit else None])
        return _mark_blank(pl.DataFrame(rows, {**self.schema, FIT: pl.UInt8, TEXT: pl.String}, orient="row"))

    def of_cells(self, cells: pl.DataFrame) -> pl.DataFrame:
        """For records that are known to have exactly one field for each column."""
        return _mark_blank(cells.with_columns(pl.lit(0, pl.UInt8).alias(FIT), pl.lit(None, pl.String).alias(TEXT)))

    def _fit(self, record: Record) -> Fit:
        width = len(record.cells)
        if record.broken:
            return Fit.BROKEN
        if width == self.usual == self.columns:
            return Fit.EXACT
        if not record.filled:
            return Fit.BLANK
        if width > self.usual:
            return Fit.OVERHANG if max(record.filled) < self.named else Fit.LONG
        if max(record.filled) >= self.columns:
            return Fit.LONG
        # Where rows end in a separator, one that does so a field early has lost a value.
        if width < self.named or (width < self.usual and width - 1 not in record.filled):
            return Fit.EXACT if self.pad else Fit.SHORT
        return Fit.EXACT


def is_blank(cell: pl.Expr) -> pl.Expr:
    return cell.is_null() | (cell.str.strip_chars(BLANK) == "")


def _mark_blank(batch: pl.DataFrame) -> pl.DataFrame:
    blank = batch[FIT] == Fit.EXACT
    for column in batch.drop(FIT, TEXT):
        blank &= column.to_frame().select(is_blank(pl.first())).to_series()
        if not blank.any():
            return batch
    return batch.with_columns(pl.when(blank).then(pl.lit(int(Fit.BLANK), pl.UInt8)).otherwise(FIT).alias(FIT))
