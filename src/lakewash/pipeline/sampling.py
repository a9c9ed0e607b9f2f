"""Set rows aside during a run's own pass, evenly from the whole table, before its size is known."""

from collections.abc import Mapping, Sequence
from typing import Any

from lakewash import expr as ex
from lakewash.engines.table import ROW_NUMBER, Selection, Table
from lakewash.expr import Expr

MOST_ROWS, MOST_CELLS = 1_000, 150_000
_LOTS = 1_999_999_973
_GOLDEN = 0.6180339887498949
"""Steps of the golden ratio spread evenly, and fall in with no cycle that the rows may have."""
_PARTITION = 2**33
"""Spark's row numbers start this much further on in each partition."""


def sample_size(columns: int) -> int:
    return max(min(MOST_ROWS, MOST_CELLS // max(columns, 1)), 1)


def candidates(columns: Mapping[str, Expr], size: int, number: Expr = ROW_NUMBER) -> Selection:
    """Each row that would be drawn if the table ended with it: a few times `size`, however many there are."""
    lot = ex.modulo(ex.widen(ex.multiply(ex.modulo(number, _LOTS), _GOLDEN * _LOTS), ex.INTEGER), _LOTS).named("lot")
    return Selection({"lot": lot, **columns}, _is_drawn(lot, ex.modulo(number, _PARTITION), size))


def drawn(set_aside: Table[Any], columns: Mapping[str, Expr], size: int, rows: int) -> dict[str, Sequence[Any]]:
    """Of the candidates from that many `rows`, about `size`; all of them if there are no more."""
    found = set_aside.rows(Selection(columns, _is_drawn(set_aside.columns["lot"], ex.lit(rows), size)), 2 * size)
    turned = [*zip(*(row.values() for row in found), strict=True)] or [()] * len(columns)
    return dict(zip(columns, turned, strict=True))


def _is_drawn(lot: Expr, rows: Expr, size: int) -> Expr:
    return ex.lt(ex.multiply(ex.widen(lot, ex.DOUBLE), rows), float(size * _LOTS))
