"""Read the numbers and the labels of a grid's rows, well enough to check whether a row is a total."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import polars as pl

from lakewash.readers.layout.grid import LINE
from lakewash.readers.layout.records import NUMBER, Record, columns_of, kind, typed_columns
from lakewash.readers.layout.sums import SCALE, WINDOW, Label, Row

_TOTAL_WORD = r"(?:grand?|sub)?[- ]?(?:total(?:es|s|e)?|totais|totaal|totaux|sum|suma|soma|summe|gesamt[a-z]*|razem)"
TOTAL_LABEL = (
    rf"(?i)^[ *#=-]*{_TOTAL_WORD}(?: (?:general|général|geral|global|nacional|acumulado|anual|y sigue|anterior))?"
    r"[ *:.=-]*$"
)
_MENTIONS_TOTAL = rf"(?i)^[ *#=-]*{_TOTAL_WORD}(?:[^a-zà-ÿ]|$)|[^a-zà-ÿ]{_TOTAL_WORD}(?: ?\(.*\))?[^a-zà-ÿ]*$"
"""A text that starts or ends in such a word."""
_TOTAL_STEMS = ["tota", "sum", "soma", "gesamt", "razem"]
"""A quick search for these spares most cells the pattern."""
_DECIMALS = r"([0-9]{1,2}|[0-9]{4,})$"
"""Digits after a mark that cannot be a group of thousands."""

POSITION = "position"
_FIRST_COLUMNS, _LAST_COLUMNS = 16, 8
_MOST_LABEL_COLUMNS = 3


@dataclass(frozen=True)
class Columns:
    """What a sample shows of a table's columns, by position. Of a wide table, only the first and last are used."""

    used: list[int]
    amounts: dict[int, str | None]
    """The columns of numbers, with the decimal mark that each shows."""
    typed: set[int]
    usually_filled: set[int]
    labels: list[int]
    """Where a total's label is looked for."""

    @classmethod
    def of(cls, sample: pl.DataFrame, width: int) -> Self:
        used = [at for at in range(width) if at < _FIRST_COLUMNS or at >= width - _LAST_COLUMNS]
        labelled = pl.any_horizontal(pl.nth(used).str.contains(_MENTIONS_TOTAL)).fill_null(False)
        unlabelled = sample.filter(~labelled)
        rows = (unlabelled if unlabelled.height else sample).select(pl.nth(used)).iter_rows()
        records = [Record(0, list(cells), "") for cells in rows]
        columns = {used[at]: cells for at, cells in sorted(columns_of(records).items())}
        amounts = {
            at: _decimal_mark(cells)
            for at, cells in columns.items()
            if sum(kind(cell) == "number" for cell in cells) * 2 >= len(cells)
        }
        typed = {used[at] for at in typed_columns(records)}
        usually_filled = {at for at, cells in columns.items() if len(cells) * 2 >= len(records)}
        texts = [at for at in used if at not in typed]
        return cls(used, amounts, typed, usually_filled, sorted({0, *texts[:_MOST_LABEL_COLUMNS]}))

    def mentions_total(self, positions: Collection[int]) -> pl.Expr:
        cells = pl.col([str(at) for at in positions])
        likely = pl.when(cells.str.contains_any(_TOTAL_STEMS, ascii_case_insensitive=True)).then(cells)
        return pl.any_horizontal(likely.str.contains(_MENTIONS_TOTAL)).fill_null(False)

    def label(self) -> pl.Expr:
        """Each row's `Label`."""
        exact = pl.any_horizontal(pl.col(str(at)).str.contains(TOTAL_LABEL) for at in self.used)
        return pl.when(exact).then(int(Label.EXACT)).otherwise(self.mentions_total(self.used).cast(pl.Int32))

    def amount(self, position: int) -> pl.Expr:
        """A column's numbers in units of 1 / `SCALE`, or null where a cell holds none."""
        cell, mark = pl.col(str(position)).str.strip_chars(), self.amounts[position]
        digits = cell.str.replace_all(r"[^0-9.,]", "").str.replace(f"[.,]{_DECIMALS}", "_$1")
        if mark:
            digits = digits.str.replace(rf"[{mark}](\d{{3}})$", "_$1")
        size = digits.str.replace_all("[.,]", "").str.replace("_", ".").cast(pl.Float64, strict=False)
        signed = pl.when(cell.str.contains("[-−(]")).then(-size).otherwise(size)
        is_number = cell.str.contains(f"(?i)^(?:{NUMBER.pattern})$") & (size < 1e30)
        return pl.when(is_number).then((signed * SCALE).round())

    def read_rows(self, rows: pl.LazyFrame, around: Collection[int] | None = None) -> dict[int, Row]:
        """Every row by its position, or only those that are needed to check the rows at some positions."""
        amounts = [f"amount {at}" for at in self.amounts]
        sums = [f"sum {at}" for at in self.amounts]
        cells = [str(at) for at in self.used]
        rows = rows.with_columns(self.amount(at).alias(name) for at, name in zip(self.amounts, amounts, strict=True))
        rows = rows.with_columns(
            (pl.col(amount).fill_null(0).cum_sum() - pl.col(amount).fill_null(0)).alias(name)
            for amount, name in zip(amounts, sums, strict=True)
        ).with_row_index(POSITION)
        if around is not None:
            needed = {at for position in around for at in range(max(0, position - WINDOW), position + 2)}
            rows = rows.filter(pl.col(POSITION).is_in(list(needed)))
        found = rows.select(POSITION, LINE, *cells, *amounts, *sums).collect(engine="streaming")
        parts = (
            found[POSITION],
            found[LINE],
            found.select(self.label()).to_series(),
            *(found.select(names).iter_rows() for names in (cells, amounts, sums)),
        )
        return {row.position: row for row in map(Row._make, zip(*parts, strict=True))}


def _decimal_mark(cells: list[str]) -> str | None:
    """The mark that more of the cells show to be decimal, which then settles values such as 1.250."""

    def count(mark: str, other: str) -> int:
        proof = re.compile(rf"[{mark}](\d{{1,2}}|\d{{4,}})\D*$|^\D*0[{mark}]|[{other}]\d+[{mark}]")
        return sum(bool(proof.search(cell)) for cell in cells)

    commas, points = count(",", "."), count(".", ",")
    if commas == points:
        return None
    return "," if commas > points else "."
