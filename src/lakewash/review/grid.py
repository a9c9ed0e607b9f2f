"""What the grid shows: some cleaned rows, what happened to each cell, and a chart for each column."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from lakewash import expr as ex
from lakewash.compiler.column_state import ColumnState
from lakewash.compiler.outputs import carried_row, outputs
from lakewash.compiler.program import Program
from lakewash.expr import Expr
from lakewash.reserved import REASON, ROW, UNPARSED
from lakewash.review.preview import PreviewRows
from lakewash.rules.kind import RowCheck

# What the grid shows: the cleaned table's columns for some rows, and what happened to each cell.


Mark = Literal["rejected", "invalid", "changed", "flagged", "tidied"]


@dataclass(frozen=True)
class GridColumn:
    """A column that the plan adds has no `lane`."""

    name: str
    value: Expr
    lane: ColumnState | None

    @property
    def original(self) -> Expr | None:
        return ex.to_text(self.lane.shown(self.lane.original)) if self.lane else None

    @property
    def type(self) -> str:
        stated = self.lane.spec.type if self.lane and not self.lane.mask else None
        return stated or str(self.value.type)

    def marks(self) -> Iterator[tuple[Mark, RowCheck]]:
        if column := self.lane:
            rejecting = {one.rule for one in column.rejections}
            yield from (("rejected" if one.rule in rejecting else "invalid", one) for one in column.violations)
            yield from (("changed", one) for one in column.rewrites)
            yield from (("flagged", one) for one in column.checks)
            yield from (("tidied", one) for one in column.tidyings)


class Grid:
    """Takes its expressions from the queries that a run writes. `keyed` says whether a `_row` of the source's stays."""

    def __init__(self, program: Program, keyed: bool) -> None:
        keeps_row = keyed and carried_row(program) is not None
        queries = outputs(program, ex.lit(keeps_row))
        cleaned, rejects = queries["cleaned"][0], queries["rejects"][0]
        columns = iter(program.visible)
        self.columns = [
            GridColumn(name, value, next(columns, None))
            for name, value in cleaned.columns.items()
            if keeps_row or name != ROW
        ]
        self.kept = cleaned.where
        self.changed = ex.any_of(*(part.where for part in queries["changes"]))
        self._reason = rejects.columns[REASON]
        self.repeats = [note.count for note in program.metrics if note.topic == "exact_repeats"]
        self._line = rejects.columns.get(UNPARSED, ex.null(ex.TEXT))

    @property
    def roots(self) -> list[Expr]:
        marks = (one for column in self.columns for _, remark in column.marks() for one in (remark.rows, remark.shown))
        return [self._reason, *self.repeats, *(column.value for column in self.columns), *marks]

    def of(self, sample: PreviewRows) -> dict[str, Any]:
        """`unsure` lists the rows whose value, or whose fate, only the whole table can tell."""
        return {
            "numbers": sample.numbers,
            "reasons": sample.values(self._reason).to_list(),
            "lines": sample.values(self._line).to_list(),
            "unsure": sample.unsure(self._reason),
            "columns": [_cells(column, sample) for column in self.columns],
        }


def _cells(column: GridColumn, sample: PreviewRows) -> dict[str, Any]:
    text, original = ex.to_text(column.value), column.original
    return {
        "name": column.name,
        "source": column.lane.source if column.lane else None,
        "type": column.type,
        "numeric": column.value.type.numeric,
        "values": sample.values(text).to_list(),
        "originals": None if original is None else sample.values(original).to_list(),
        "unsure": sample.unsure(text),
        "marks": [
            {"mark": mark, "rule": remark.rule, "message": remark.message if remark.reported else "", "rows": rows}
            for mark, remark in column.marks()
            if (rows := sample.where(remark.rows & remark.shown))
        ],
    }


# The small chart above each column, of the rows that are kept.


BARS, COMMONEST = 16, 3
TAIL = 100
"""Up to one value in this many, at each end, joins the outer bar if it lies so far out as to flatten the chart."""


def charts(grid: Grid, sample: PreviewRows) -> dict[str, dict[str, Any]]:
    kept = sample.values(grid.kept)
    return {column.name: _chart(column, sample, kept) for column in grid.columns}


def _chart(column: GridColumn, sample: PreviewRows, kept: pl.Series) -> dict[str, Any]:
    texts = sample.values(ex.to_text(column.value)).filter(kept).rename("text")
    invalid = sample.values(column.lane.invalid if column.lane else ex.FALSE).filter(kept)
    counts = texts.drop_nulls().value_counts(name="rows").sort("rows", "text", descending=[True, False])
    chart = {
        "rows": len(texts),
        "invalid": invalid.sum(),
        "missing": (texts.is_null() & ~invalid).sum(),
        "distinct": counts.height,
    }
    if (column.value.type.numeric or column.value.type.temporal) and counts.height > COMMONEST:
        values = sample.values(column.value).filter(kept).to_physical().cast(pl.Float64)
        points = pl.DataFrame({"at": values, "text": texts}).filter(values.is_finite()).sort("at")
        if histogram := _histogram(points):
            return chart | histogram
    return chart | {"commonest": counts.head(COMMONEST).rows()}


def _histogram(points: pl.DataFrame) -> dict[str, Any] | None:
    if points.is_empty():
        return None
    tail, at = points.height // TAIL, points["at"]
    reach = (at[-1 - tail] - at[tail]) / 4
    near = points.filter(at.is_between(at[tail] - reach, at[-1 - tail] + reach)) if reach else points
    (low, first), (high, last) = near.row(0), near.row(-1)
    if not 0 < high - low < float("inf"):
        return None
    inner = at.clip(low, high)
    count = int(high - low) + 1 if high - low < 2 * BARS and (inner == inner.floor()).all() else BARS
    bars = dict(((inner - low) / (high - low) * count).cast(pl.Int64).clip(0, count - 1).value_counts().rows())
    return {
        "bars": [bars.get(bar, 0) for bar in range(count)],
        "from": "≤" * (at[0] < low) + first,
        "to": "≥" * (at[-1] > high) + last,
    }
