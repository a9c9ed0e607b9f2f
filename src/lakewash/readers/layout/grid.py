"""The records under a header, as a frame of text cells named by position and a verdict on each record."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

import polars as pl

from lakewash.plan.sections import Read
from lakewash.readers import limits
from lakewash.readers.layout.header import TableTop
from lakewash.readers.layout.records import BLANK, Record, usual_width

# The columns that a grid has after its cells.
FIT = "fit"
"""How the record fits the columns: a `Fit`."""
TEXT = "text"
"""The record as written, where it is not simply its cells."""
LINE = "line"
"""The line or worksheet row on which the record starts."""


class Fit(IntEnum):
    """How a record fits the table's columns. Only an `EXACT` one is a row."""

    EXACT = 0
    BLANK = 1
    OVERHANG = 2
    """Extra fields, all empty: stray separators, or a row pushed to the right whose last value is missing."""
    SHORT = 3
    LONG = 4
    BROKEN = 5
    """Quotes that do not pair up, or a word across two fixed-width columns."""
    HEADER = 6
    """A repeat of the header."""


@dataclass(frozen=True)
class Grid:
    """The shape that a table's records should have. It turns records into frames of that shape."""

    width: int
    """How many columns the frames have for cells."""
    named_width: int
    """How many columns there are up to the last that has a name."""
    usual_width: int
    """How many fields most records have."""
    pad: bool
    """Whether a short record is filled up with nulls, and not rejected."""
    short_width: int | None = None
    """How many fields the records have, if they all stop short of the header's last names."""
    trimmed_widths: frozenset[int] = frozenset()
    """The numbers of fields that a record may have, in a file that leaves out the empty ones at the end."""
    is_fixed_width: bool = False

    @classmethod
    def from_sample(cls, top: TableTop, sample: list[Record], read: Read) -> "Grid":
        """Work out the shape from a file's header and first records."""
        names = top.names
        rows = [record for record in sample if record.line >= top.first_line]
        usual = usual_width(rows, len(names))
        named = max((max(record.filled) + 1 for record in top.header), default=usual)
        limits.check_columns(named)
        widths = [len(record.cells) for record in rows if len(record.cells) > 1]
        all_short = usual < named and len(widths) > 1 and set(widths) == {usual} and read.short_rows is None
        return cls(
            width=min(len(names) or usual, limits.COLUMNS),
            named_width=named,
            usual_width=max(usual, named),
            pad=read.short_rows == "pad",
            short_width=usual if all_short else None,
        )

    @property
    def schema(self) -> dict[str, pl.DataType]:
        """The columns of cells, which are named "0", "1" and so on."""
        return {str(position): pl.String() for position in range(self.width)}

    def names_from(self, top: TableTop) -> list[str | None]:
        """Return the header's name for each column, or None where it has none."""
        return (top.names + [None] * self.width)[: self.width]

    def frame_records(self, records: Iterable[Record]) -> pl.DataFrame:
        """Make a frame of records, judging how each one fits."""
        padding: list[str | None] = [None] * self.width
        rows = []
        for record in records:
            if len(record.text) > limits.MIB:  # Only a long record can hold a field that is too long.
                limits.check_field(max(len(cell or "") for cell in record.cells))
            fit = self._fit(record)
            cells = (record.cells + padding)[: self.width]
            rows.append([*cells, int(fit), None if fit == Fit.EXACT else record.text, record.line])
        schema = {**self.schema, FIT: pl.UInt8(), TEXT: pl.String(), LINE: pl.UInt32()}
        return _mark_blank(pl.DataFrame(rows, schema, orient="row"))

    def frame_cells(self, cells: pl.DataFrame, lines: pl.Series) -> pl.DataFrame:
        """Make a frame of records that are known to have one field for each column, and start on those lines."""
        batch = cells.with_columns(
            pl.lit(int(Fit.EXACT), pl.UInt8).alias(FIT),
            pl.lit(None, pl.String).alias(TEXT),
            lines.cast(pl.UInt32).alias(LINE),
        )
        return _mark_blank(batch)

    def _fit(self, record: Record) -> Fit:
        fields = len(record.cells)
        if record.broken:
            return Fit.BROKEN
        if fields == self.usual_width == self.width or fields == self.short_width:
            return Fit.EXACT
        if not record.filled:
            return Fit.BLANK
        if fields in self.trimmed_widths and record.cells[-1] is not None:
            return Fit.EXACT
        if fields > self.usual_width:
            return Fit.OVERHANG if max(record.filled) < self.named_width else Fit.LONG
        if max(record.filled) >= self.width:
            return Fit.LONG
        # Where rows end in a separator, one that does so a field early has lost a value.
        if fields < self.named_width or (fields < self.usual_width and fields - 1 not in record.filled):
            return Fit.EXACT if self.pad else Fit.SHORT
        return Fit.EXACT


def is_blank(cell: pl.Expr) -> pl.Expr:
    """Test whether a cell is null or only white space."""
    return pl.when(is_null_or_visible(cell)).then(cell.is_null()).otherwise(cell.str.strip_chars(BLANK) == "")


def is_null_or_visible(cell: pl.Expr) -> pl.Expr:
    """Test whether a cell is null or starts with a visible ASCII character. Most do, and need no search for blanks."""
    return cell.is_between(pl.lit("!"), pl.lit("\x7f")).fill_null(True)


def _mark_blank(batch: pl.DataFrame) -> pl.DataFrame:
    """Mark the records whose cells are all blank. The first column usually shows that there are none."""
    blank = batch[FIT] == Fit.EXACT
    for column in batch.drop(FIT, TEXT, LINE):
        blank &= column.to_frame().select(is_blank(pl.first())).to_series()
        if not blank.any():
            return batch
    return batch.with_columns(pl.when(blank).then(pl.lit(int(Fit.BLANK), pl.UInt8)).otherwise(FIT).alias(FIT))
