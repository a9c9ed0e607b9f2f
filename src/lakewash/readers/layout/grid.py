"""The records under a header, as a frame of text cells named by position and a verdict on each record."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

import polars as pl

from lakewash.plan.sections import Read
from lakewash.readers import limits
from lakewash.readers.layout.header import Top
from lakewash.readers.layout.records import BLANK, Record, usual_width

FIT = "fit"
TEXT = "text"
"""The record as written, where it is not simply its cells."""
LINE = "line"
"""The line or worksheet row on which the record starts."""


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
    short: int | None = None
    """How many fields the records have, if they all stop short of the header's last names."""

    @classmethod
    def under(cls, top: Top, sample: list[Record], read: Read) -> "Grid":
        names = top.names
        rows = [record for record in sample if record.line >= top.first_line]
        usual = usual_width(rows, len(names))
        named = max((max(record.filled) + 1 for record in top.header), default=usual)
        limits.check_columns(named)
        widths = [len(record.cells) for record in rows if len(record.cells) > 1]
        all_short = usual < named and len(widths) > 1 and set(widths) == {usual} and read.short_rows is None
        columns = min(len(names) or usual, limits.COLUMNS)
        return cls(columns, named, max(usual, named), read.short_rows == "pad", usual if all_short else None)

    @property
    def schema(self) -> dict[str, pl.DataType]:
        return {str(position): pl.String() for position in range(self.columns)}

    def of_records(self, records: Iterable[Record]) -> pl.DataFrame:
        padding: list[str | None] = [None] * self.columns
        rows = []
        for record in records:
            limits.check_field(max(len(cell or "") for cell in record.cells) if len(record.text) > 10**6 else 0)
            fit = self._fit(record)
            cells = (record.cells + padding)[: self.columns]
            rows.append([*cells, int(fit), record.text if fit else None, record.line])
        schema = {**self.schema, FIT: pl.UInt8(), TEXT: pl.String(), LINE: pl.UInt32()}
        return _mark_blank(pl.DataFrame(rows, schema, orient="row"))

    def of_cells(self, cells: pl.DataFrame, lines: pl.Series) -> pl.DataFrame:
        """For records that are known to have exactly one field for each column, and start on those lines."""
        verdicts = (pl.lit(0, pl.UInt8).alias(FIT), pl.lit(None, pl.String).alias(TEXT))
        return _mark_blank(cells.with_columns(*verdicts, lines.cast(pl.UInt32).alias(LINE)))

    def _fit(self, record: Record) -> Fit:
        width = len(record.cells)
        if record.broken:
            return Fit.BROKEN
        if width == self.usual == self.columns or width == self.short:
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
    for column in batch.drop(FIT, TEXT, LINE):
        blank &= column.to_frame().select(is_blank(pl.first())).to_series()
        if not blank.any():
            return batch
    return batch.with_columns(pl.when(blank).then(pl.lit(int(Fit.BLANK), pl.UInt8)).otherwise(FIT).alias(FIT))
