"""The small chart above each column, of the rows that are kept."""

from typing import Any

import polars as pl

from lakewash import expr as ex
from lakewash.review.grid import Grid, GridColumn
from lakewash.review.sample import Sample

BARS, COMMONEST = 16, 3
TAIL = 100
"""Up to one value in this many, at each end, joins the outer bar if it lies so far out as to flatten the chart."""


def charts(grid: Grid, sample: Sample) -> dict[str, dict[str, Any]]:
    kept = sample.values(grid.kept)
    return {column.name: _chart(column, sample, kept) for column in grid.columns}


def _chart(column: GridColumn, sample: Sample, kept: pl.Series) -> dict[str, Any]:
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
