"""Window functions: what a row learns from the other rows with the same key.

In a key, null equals null. In an order, nulls come last.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from lakewash.expr.node import Expr, operation
from lakewash.expr.types import INTEGER, TEXT


@dataclass(frozen=True)
class Window:
    """The `detail` of a window function.

    Every window must give 1 to a row that is alone in its `key`, or null if the window is text. The engines rely on
    that to compute it only for the rows whose key repeats.
    """

    key: tuple[Expr, ...]


def by_key(nodes: Iterable[Expr]) -> dict[tuple[Expr, ...], list[Expr]]:
    """Group the windows among `nodes` by their key. Other nodes are left out."""
    windows: dict[tuple[Expr, ...], list[Expr]] = {}
    for node in nodes:
        if isinstance(node.detail, Window):
            windows.setdefault(node.detail.key, []).append(node)
    return windows


def group_size(key: Sequence[Expr], within: Sequence[Expr] = ()) -> Expr:
    """The number of rows with the same `key` and `within`, this row included. Never null."""
    return operation(
        INTEGER,
        (*key, *within),
        lambda *k: pl.len().over(k).cast(pl.Int64),
        lambda *k: f"count(*) OVER (PARTITION BY {', '.join(k)})",
        "window",
        Window(tuple(key)),
    )


def place(
    key: Sequence[Expr],
    order: Sequence[Expr],
    *,
    within: Sequence[Expr] = (),
    descending: int = 0,
    shared: bool = False,
) -> Expr:
    """The row's place in `order`, from 1, among the rows with the same `key` and `within`. Never null.

    The first `descending` terms of the order run from high to low. With `shared`, rows that tie share a place, as in
    SQL's `rank`. Without it they do not, as in `row_number`.
    """
    partition_size = len(key) + len(within)

    def polars(*args: pl.Expr) -> pl.Expr:
        partition, terms = args[:partition_size], list(args[partition_size:])
        terms[:descending] = [-term.rank("dense").cast(pl.Int64) for term in terms[:descending]]
        if not shared:
            return pl.int_range(1, pl.len() + 1).over(partition, order_by=terms, nulls_last=True)
        ranks = [term.rank("dense").fill_null(pl.len() + 1).alias(str(i)) for i, term in enumerate(terms)]
        return pl.struct(ranks).rank("min").over(partition).cast(pl.Int64)

    def sql(*args: str) -> str:
        partition, terms = args[:partition_size], list(args[partition_size:])
        terms[:descending] = [f"{term} DESC" for term in terms[:descending]]
        order_by = ", ".join(f"{term} NULLS LAST" for term in terms)
        function = "rank" if shared else "row_number"
        return f"CAST({function}() OVER (PARTITION BY {', '.join(partition)} ORDER BY {order_by}) AS BIGINT)"

    return operation(INTEGER, (*key, *within, *order), polars, sql, "window", Window(tuple(key)))


def greatest_in_group(key: Sequence[Expr], text: Expr) -> Expr:
    """The greatest text among the rows with the same `key`; null if the row is alone or all their texts are null."""

    def sql(t: str, *k: str) -> str:
        over = f"OVER (PARTITION BY {', '.join(k)})"
        return f"IF(count(*) {over} > 1, max({t}) {over}, NULL)"

    return operation(
        TEXT,
        (text, *key),
        lambda t, *k: pl.when(pl.len().over(k) > 1).then(t.max().over(k)),
        sql,
        "window",
        Window(tuple(key)),
    )


def neighbour(key: Sequence[Expr], text: Expr, before: bool) -> Expr:
    """The text that sorts just `before` the row's own, or just after it, among the rows with the same `key`.

    Null if there is no such row.
    """
    return operation(
        TEXT,
        (text, *key),
        lambda t, *k: t.shift(1 if before else -1).over(k, order_by=t, nulls_last=True),
        lambda t, *k: f"{'lag' if before else 'lead'}({t}) OVER (PARTITION BY {', '.join(k)} ORDER BY {t} NULLS LAST)",
        "window",
        Window(tuple(key)),
    )
