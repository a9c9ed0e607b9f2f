"""A row's place among the rows that share its key. Nulls equal each other, and sort last."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from lakewash.expr.node import Expr, operation
from lakewash.expr.types import INTEGER, TEXT


@dataclass(frozen=True)
class Window:
    """To a row that is alone in its `key` a window gives 1 or, if it is text, null. An engine may skip such rows."""

    key: tuple[Expr, ...]


def by_key(nodes: Iterable[Expr]) -> dict[tuple[Expr, ...], list[Expr]]:
    """The windows among the nodes."""
    windows: dict[tuple[Expr, ...], list[Expr]] = {}
    for node in nodes:
        if isinstance(node.detail, Window):
            windows.setdefault(node.detail.key, []).append(node)
    return windows


def group_size(key: Sequence[Expr], within: Sequence[Expr] = ()) -> Expr:
    """The number of rows with the same `key` and `within`."""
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
    """The place, from 1, among rows with the same `key` and `within`.

    The first `descending` terms of the order run from high to low. Rows that tie share a place only if `shared`.
    """
    split = len(key) + len(within)

    def polars(*args: pl.Expr) -> pl.Expr:
        terms = [-t.rank("dense").cast(pl.Int64) if i < descending else t for i, t in enumerate(args[split:])]
        if not shared:
            return pl.int_range(1, pl.len() + 1).over(args[:split], order_by=terms, nulls_last=True)
        ranks = [term.rank("dense").fill_null(pl.len() + 1).alias(str(i)) for i, term in enumerate(terms)]
        return pl.struct(ranks).rank("min").over(args[:split]).cast(pl.Int64)

    def sql(*args: str) -> str:
        terms = (f"{term}{' DESC' * (i < descending)} NULLS LAST" for i, term in enumerate(args[split:]))
        over = f"PARTITION BY {', '.join(args[:split])} ORDER BY {', '.join(terms)}"
        return f"CAST({'rank' if shared else 'row_number'}() OVER ({over}) AS BIGINT)"

    return operation(INTEGER, (*key, *within, *order), polars, sql, "window", Window(tuple(key)))


def greatest_in_group(key: Sequence[Expr], text: Expr) -> Expr:
    """The greatest text among the rows with the same `key`, if there are several such rows."""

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
    """The text that sorts just before or just after the row's own, among the rows with the same `key`."""
    return operation(
        TEXT,
        (text, *key),
        lambda t, *k: t.shift(1 if before else -1).over(k, order_by=t, nulls_last=True),
        lambda t, *k: f"{'lag' if before else 'lead'}({t}) OVER (PARTITION BY {', '.join(k)} ORDER BY {t} NULLS LAST)",
        "window",
        Window(tuple(key)),
    )
