"""Work out aggregates and tallies from one batch after another."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import Any

import polars as pl

from lakewash import expr as ex
from lakewash.engines.batch import Batch, is_lasting
from lakewash.engines.series import YES, apply, both, detached, hardly_repeat, nothing, repeated, where_true
from lakewash.expr import Expr
from lakewash.expr.aggregates import Merge
from lakewash.expr.node import Choice

FEW = 1_000
_TALLY = pl.Schema({"value": pl.String, "rows": pl.Int64})


class Figures:
    """Of an aggregate that can be merged, each batch's result is kept. Of any other, the values that it needs."""

    def __init__(self, aggregates: Sequence[Expr]) -> None:
        self._aggregates = aggregates
        self._parts: dict[Expr, list[pl.Series]] = {kept_for(node): [] for node in aggregates}

    def partials(self, batch: Batch) -> dict[Expr, pl.Series]:
        """Most counts and examples find nothing, and are left out."""
        found = {}
        for kept in self._parts:
            if not isinstance(kept.detail, Merge):
                found[kept] = _present(batch, kept)
            elif (node := kept.args[0]).type != ex.BOOLEAN or kept.type == ex.BOOLEAN:
                if len(values := _present(batch, node)):
                    found[kept] = apply(kept, [values])
            elif rows := batch.size(where_true(batch.value(node))):
                found[kept] = pl.Series([rows])
        return found

    def add(self, partials: Mapping[Expr, pl.Series]) -> None:
        for kept, part in partials.items():
            self._parts[kept].append(part)

    def values(self) -> list[Any]:
        """Those that need the same values are taken in one query, which shares their work."""
        found: dict[Expr, Any] = {}
        for kept in [*self._parts]:
            whole = reduce(pl.Series.append, self._parts.pop(kept), nothing(kept.type.polars).clone())
            if isinstance(kept.detail, Merge):
                found[kept] = kept.detail.merge(whole)
            else:
                nodes = [node for node in self._aggregates if kept_for(node) is kept]
                query = (node.polars(pl.col("all")).alias(str(i)) for i, node in enumerate(nodes))
                found |= zip(
                    nodes, whole.to_frame("all").lazy().select(query).collect(engine="in-memory").row(0), strict=True
                )
        return [found[node] for node in self._aggregates]


def kept_for(aggregate: Expr) -> Expr:
    return aggregate if isinstance(aggregate.detail, Merge) else aggregate.args[0]


def _present(batch: Batch, node: Expr) -> pl.Series:
    """The values that are not null, in any order."""
    found = pl.Series(dtype=node.type.polars)
    for part, value, mask in _branches(batch, node):
        values = part.series(value).cast(found.dtype)
        found.append(values.filter(both(mask, values.is_not_null()) if values.has_nulls() else mask))
    return found


def tallies(batch: Batch, text: Expr) -> Iterator[pl.DataFrame]:
    """Each `value` and its number of `rows`. A value may be listed more than once."""
    for part, node, mask in _branches(batch, text):
        if len(values := part.value(node)) > 1:
            values = values.filter(mask).drop_nulls().rename("value")
            if hardly_repeat(values):  # Counting this batch on its own would gain nothing.
                yield values.to_frame().with_columns(rows=pl.lit(1, pl.Int64))
            else:
                counts = values.value_counts(name="rows")
                yield pl.DataFrame([detached(counts["value"]), counts["rows"]], _TALLY)
        elif not values.has_nulls():
            yield pl.DataFrame({"value": values, "rows": [part.size(mask)]}, _TALLY)


def merged(parts: Sequence[pl.DataFrame], top: int | None) -> tuple[list[tuple[str, int]], int]:
    """The `top` commonest values with their rows, and how many values there are."""
    if sum(map(len, parts)) <= min(FEW, top or FEW):
        few = Counter[str]()
        for value, rows in (row for part in parts for row in part.rows()):
            few[value] += rows
        return [*few.items()], len(few)
    listed = pl.concat(parts)
    again = repeated(listed["value"].hash())  # The others need no grouping.
    counts = pl.concat([listed.filter(again).group_by("value").agg(pl.sum("rows")), listed.filter(~again)])
    if top is None or counts.height <= top:
        return counts.rows(), counts.height
    likely = counts.filter(counts["rows"] >= counts["rows"].top_k(top).min())
    return likely.top_k(top, by=["rows", "value"], reverse=[False, True]).rows(), counts.height


def _branches(batch: Batch, node: Expr, mask: pl.Series = YES) -> Iterator[tuple[Batch, Expr, pl.Series]]:
    """Where order does not matter, a case need not be put together: each branch comes with the rows that take it."""
    node = batch.shared.known.get(node, node)
    if not (size := batch.size(mask)) or ex.is_nothing(node):
        return
    if size <= batch.height / 2 and node.varies:
        yield from _branches(batch.subset(mask), node)
    elif node.detail is Choice.CASE and not is_lasting(node) and not batch.dictionary(node):
        for arm, value in batch.arms(node, mask):
            yield from _branches(batch, value, arm)
    else:
        yield batch, node, mask
