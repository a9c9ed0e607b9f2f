"""Read the numbers and the labels of a grid's rows, well enough to check whether a row is a total."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Self

import polars as pl

from lakewash.readers.layout.grid import LINE
from lakewash.readers.layout.records import NUMBER, Record, cells_by_column, holds_for_half, typed_among, value_kind
from lakewash.readers.layout.sums import SCALE, WINDOW, Label, Row, rounding_of

_TOTAL_WORD = r"(?:grand?|sub)?[- ]?(?:total(?:es|s|e)?|totais|totaal|totaux|sum|suma|soma|summe|gesamt[a-z]*|razem)"
TOTAL_LABEL = (
    rf"(?i)^[ *#=-]*{_TOTAL_WORD}(?: (?:general|général|geral|global|nacional|acumulado|anual|y sigue|anterior))?"
    r"[ *:.=-]*$"
)
"""A text that says only that its row is a total."""
_MENTIONS_TOTAL = rf"(?i)^[ *#=-]*{_TOTAL_WORD}(?:[^a-zà-ÿ]|$)|[^a-zà-ÿ]{_TOTAL_WORD}(?: ?\(.*\))?[^a-zà-ÿ]*$"
"""A text that starts or ends in such a word."""
_TOTAL_STEMS = ["tota", "sum", "soma", "gesamt", "razem"]
"""A quick search for these spares most cells the pattern."""
_DECIMALS = r"([0-9]{1,2}|[0-9]{4,})$"
"""Digits after a mark that cannot be a group of thousands."""
_PLAIN_NUMBER = r"^-?[0-9]{1,15}(?:[.,][0-9]{1,2})?$"
_PROOFS = {
    mark: re.compile(rf"[{mark}](\d{{1,2}}|\d{{4,}})\D*$|^\D*0[{mark}]|[{other}]\d+[{mark}]")
    for mark, other in ((",", "."), (".", ","))
}
"""What shows each mark to be the decimal one."""
_TOO_LARGE = 1e30
"""A number of this size or more is not an amount."""

POSITION = "position"
LABEL = "label"
TABLE = "table"
_FIRST_COLUMNS = 16
_LAST_COLUMNS = 8
_MOST_LABEL_COLUMNS = 3


@dataclass(frozen=True)
class Columns:
    """What a sample shows of a table's columns, by position. Of a wide table, only the first and last are used."""

    used: list[int]
    """The columns that are looked at."""
    amounts: dict[int, str | None]
    """The columns of numbers, with the decimal mark that each shows."""
    typed: set[int]
    """The columns of numbers, dates and other values."""
    usually_filled: set[int]
    labels: list[int]
    """Where a total's label is looked for."""

    @classmethod
    def from_sample(cls, sample: pl.DataFrame, width: int) -> Self:
        """Describe the columns of some rows of a grid, leaving out any rows that are labelled as totals."""
        used = _used_columns(width)
        unlabelled = sample
        if _may_have_labels(sample[:, used]):
            unlabelled = sample.filter(~has_label(width))
        rows = (unlabelled if unlabelled.height else sample)[:, :width].iter_rows()
        return cls.from_records([Record(0, list(cells), "") for cells in rows], width)

    @classmethod
    def from_records(cls, records: list[Record], width: int) -> Self:
        """Describe the columns of some records, each with `width` cells."""
        used = _used_columns(width)
        if len(used) < width:
            records = [Record(0, [record.cells[column] for column in used], "") for record in records]
        columns = {used[index]: cells for index, cells in sorted(cells_by_column(records).items())}
        typed = typed_among(columns)
        amounts = {
            column: _decimal_mark(cells)
            for column, cells in columns.items()
            if column in typed and holds_for_half(lambda cell: value_kind(cell) == "number", cells)
        }
        usually_filled = {column for column, cells in columns.items() if len(cells) * 2 >= len(records)}
        text_columns = [column for column in used if column not in typed]
        return cls(used, amounts, typed, usually_filled, labels=sorted({0, *text_columns[:_MOST_LABEL_COLUMNS]}))

    def mentions_total(self, columns: Collection[int]) -> pl.Expr:
        """Test whether a row mentions a total in any of these columns."""
        cells = pl.col([str(column) for column in columns])
        likely = pl.when(cells.str.contains_any(_TOTAL_STEMS, ascii_case_insensitive=True)).then(cells)
        return pl.any_horizontal(likely.str.contains(_MENTIONS_TOTAL)).fill_null(False)

    def label(self) -> pl.Expr:
        """Compute each row's `Label`."""
        exact = pl.any_horizontal(pl.col(str(column)).str.contains(TOTAL_LABEL) for column in self.used)
        return pl.when(exact).then(int(Label.EXACT)).otherwise(self.mentions_total(self.used).cast(pl.Int32))

    def _labels_of(self, cells: pl.DataFrame) -> pl.Series:
        """Return each row's `Label`, given its cells in the `used` columns."""
        if _may_have_labels(cells):
            return cells.select(self.label().alias(LABEL)).to_series()
        return pl.zeros(cells.height, pl.Int32, eager=True).alias(LABEL)

    def amount(self, column: int) -> pl.Expr:
        """Compute a column's numbers in units of 1 / `SCALE`, or null where a cell holds none."""
        return _amount(column, self.amounts[column])

    def sum_amounts(self, rows: pl.LazyFrame, ignore_signs: bool = False) -> list[float]:
        """Add up each column of numbers."""
        amounts = rows.select(self.amount(column).alias(str(column)) for column in self.amounts)
        sums = amounts.select(pl.all().abs().sum() if ignore_signs else pl.all().sum())
        return list(sums.collect(engine="streaming").row(0))

    def read_rows(self, rows: pl.LazyFrame, around: Collection[int] | None = None) -> dict[int, Row]:
        """Return every row by its position, or only the rows needed to check those at the positions `around`."""
        return self.to_rows(self.read_frame(rows, around))

    def read_tables(self, rows: pl.LazyFrame) -> list[dict[int, Row]]:
        """As `read_rows`, for each of several tables that stand one under another. `TABLE` tells them apart."""
        tables: list[dict[int, Row]] = []
        for row in self._each_row(self.read_frame(rows, by_table=True)):
            if row.position == 0:
                tables.append({})
            tables[-1][row.position] = row
        return tables

    def read_frame(
        self, rows: pl.LazyFrame, around: Collection[int] | None = None, *, by_table: bool = False
    ) -> pl.DataFrame:
        """As `read_rows`, but leave the rows in a frame, from which `to_rows` can take some."""
        rows = rows.with_columns(self.amount(column).alias(f"amount {column}") for column in self.amounts)
        amounts = {column: pl.col(f"amount {column}").fill_null(0) for column in self.amounts}
        sums_above = [(amount.cum_sum() - amount).alias(f"sum {column}") for column, amount in amounts.items()]
        if by_table:
            running = [*sums_above, pl.int_range(pl.len()).alias(POSITION)]
            rows = rows.with_columns(column.over(TABLE) for column in running)
        else:
            rows = rows.with_columns(sums_above).with_row_index(POSITION)
        if around is not None:
            needed = {near for position in around for near in range(max(0, position - WINDOW), position + 2)}
            rows = rows.filter(pl.col(POSITION).is_in(list(needed)))
        wanted = rows.select(POSITION, LINE, *self._cell_names, *self._amount_names, *self._sum_names)
        frame = wanted.collect(engine="in-memory" if around is None else "streaming")
        return frame.hstack([self._labels_of(frame[self._cell_names])])

    def to_rows(self, frame: pl.DataFrame) -> dict[int, Row]:
        """Return the rows of a frame that `read_frame` made, by their positions."""
        return {row.position: row for row in self._each_row(frame)}

    def may_hold_sums(self, frame: pl.DataFrame) -> bool:
        """Return whether any row of such a frame has a label, or a number that is about the sum of all above it.

        If none has, `sums.find_matches` finds nothing, since every other match needs one of those before it.
        """
        pairs = zip(self._amount_names, self._sum_names, strict=True)
        distances = (
            (pl.col(amount) - pl.col(above)).abs().filter(pl.col(amount) != 0).min() for amount, above in pairs
        )
        nearest = frame.select(pl.min_horizontal(distances)).item()
        return bool(frame[LABEL].max()) or (nearest is not None and nearest <= rounding_of(frame.height))

    def _each_row(self, frame: pl.DataFrame) -> Iterator[Row]:
        groups = (frame[names].iter_rows() for names in (self._cell_names, self._amount_names, self._sum_names))
        return map(Row._make, zip(frame[POSITION], frame[LINE], frame[LABEL], *groups, strict=True))

    @property
    def _cell_names(self) -> list[str]:
        return [str(column) for column in self.used]

    @property
    def _amount_names(self) -> list[str]:
        return [f"amount {column}" for column in self.amounts]

    @property
    def _sum_names(self) -> list[str]:
        return [f"sum {column}" for column in self.amounts]


def _used_columns(width: int) -> list[int]:
    return [column for column in range(width) if column < _FIRST_COLUMNS or column >= width - _LAST_COLUMNS]


def has_label(width: int) -> pl.Expr:
    """Test whether a row of a grid has a cell that starts or ends in a word such as `Total`."""
    return pl.any_horizontal(pl.nth(_used_columns(width)).str.contains(_MENTIONS_TOTAL)).fill_null(False)


@cache  # The files of a folder have the same columns.
def _amount(column: int, mark: str | None) -> pl.Expr:
    """Compute a column's numbers. Most are plain, and are spared the patterns that the others need."""
    cell = pl.col(str(column))
    is_plain = cell.str.contains(_PLAIN_NUMBER)
    plain = pl.when(is_plain).then(cell).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return (pl.coalesce(plain, _formatted_number(pl.when(~is_plain).then(cell), mark)) * SCALE).round()


def _formatted_number(cell: pl.Expr, mark: str | None) -> pl.Expr:
    """Compute the number in a cell that may have groups of thousands, a unit or brackets.

    Each step uses the one before it once, since Polars would compute it again for a second use.
    """
    number = cell.str.strip_chars().str.extract(f"(?i)^(?:{NUMBER.pattern})$", 0)
    # An underscore stands for the decimal mark while the marks that group thousands are removed.
    digits = number.str.replace_all(r"[^0-9.,]", "").str.replace(f"[.,]{_DECIMALS}", "_$1")
    if mark:
        digits = digits.str.replace(rf"[{mark}](\d{{3}})$", "_$1")
    size = digits.str.replace_all("[.,]", "").str.replace("_", ".", literal=True).cast(pl.Float64, strict=False)
    size = size.clip(upper_bound=_TOO_LARGE).replace(_TOO_LARGE, None)
    return size * pl.when(cell.str.contains("[-−(]")).then(-1).otherwise(1)


def _may_have_labels(cells: pl.DataFrame) -> bool:
    """Return whether any cell could mention a total. This one search usually spares a search of each column."""
    return bool(pl.concat(cells.get_columns()).str.contains_any(_TOTAL_STEMS, ascii_case_insensitive=True).any())


def _decimal_mark(cells: list[str]) -> str | None:
    """Return the mark that more of the cells show to be decimal, which then settles values such as 1.250."""
    commas, points = (
        sum(bool(proof.search(cell)) for cell in cells if mark in cell) for mark, proof in _PROOFS.items()
    )
    if commas == points:
        return None
    return "," if commas > points else "."
