"""Work out aggregates from one batch after another."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from lakewash import expr as ex
from lakewash.engines.batch import Batch
from lakewash.expr import Expr
from lakewash.expr.aggregates import Merge


class Figures:
    """Of an aggregate that can be merged, each batch's result is kept. Of any other, the values that it needs."""

    def __init__(self, aggregates: Sequence[Expr]) -> None:
        self._aggregates = aggregates
        self._merged = {node: node.detail for node in aggregates if isinstance(node.detail, Merge)}
        self._parts: dict[Expr, list[pl.Series]] = {self._kept(node): [] for node in aggregates}

    def _kept(self, node: Expr) -> Expr:
        return node if node in self._merged else node.args[0]

    def partials(self, batch: Batch) -> list[pl.Series]:
        return [_partial(batch, one) if one in self._merged else batch.present(one) for one in self._parts]

    def add(self, partials: Sequence[pl.Series]) -> None:
        for parts, one in zip(self._parts.values(), partials, strict=True):
            parts.append(one)

    def values(self) -> list[Any]:
        """Those that need the same values are taken in one query, which shares their work."""
        found: dict[Expr, Any] = {}
        for kept in [*self._parts]:
            whole = pl.concat(self._parts.pop(kept), rechunk=False).to_frame("all")
            if merge := self._merged.get(kept):
                found[kept] = whole.select(merge.polars(pl.col("all"))).item()
            else:
                nodes = [node for node in self._aggregates if self._kept(node) is kept]
                query = whole.lazy().select(node.polars(pl.col("all")).alias(str(i)) for i, node in enumerate(nodes))
                found |= zip(nodes, query.collect(engine="in-memory").row(0), strict=True)
        return [found[node] for node in self._aggregates]


def _partial(batch: Batch, node: Expr) -> pl.Series:
    values = batch.series(node.args[0]) if node.args[0].type == ex.BOOLEAN else batch.present(node.args[0])
    return pl.select(node.polars(pl.lit(values))).to_series()
