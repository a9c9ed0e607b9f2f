"""Set rows aside during a run's own pass, evenly from the whole table, before its size is known."""

from collections.abc import Mapping, Sequence
from typing import Any

from lakewash import expr as ex
from lakewash.engines.table import ROW_NUMBER, Selection, Table
from lakewash.expr import Expr

MOST_ROWS, MOST_CELLS = 1_000, 150_000
_LOTS = 2**31 - 1
_GOLDEN = 0.6180339887498949
_POSITION = ex.modulo(ROW_NUMBER, _LOTS)
_LOT = ex.modulo(ex.widen(ex.multiply(_POSITION, _GOLDEN * _LOTS), ex.INTEGER), _LOTS).named("lot")
"""Steps of the golden ratio spread evenly, and fall in with no cycle that the rows may have."""


def sample_size(columns: int) -> int:
    return max(min(MOST_ROWS, MOST_CELLS // max(columns, 1)), 1)


def candidates(columns: Mapping[str, Expr], size: int) -> Selection:
    """Each row that would be drawn if the table ended with it: a few times `size`, however many there are."""
    return Selection({"lot": _LOT, **columns}, _is_drawn(_LOT, _POSITION, size))


def drawn(set_aside: Table[Any], columns: Mapping[str, Expr], size: int, rows: int) -> dict[str, Sequence[Any]]:
    """Of the candidates from that many `rows`, about `size`; all of them if there are no more."""
    found = set_aside.rows(Selection(columns, _is_drawn(set_aside.columns["lot"], ex.lit(rows), size)), 2 * size)
    turned = [*zip(*(row.values() for row in found), strict=True)] or [()] * len(columns)
    return dict(zip(columns, turned, strict=True))


def _is_drawn(lot: Expr, rows: Expr, size: int) -> Expr:
    return ex.lt(ex.multiply(ex.widen(lot, ex.DOUBLE), rows), float(size * _LOTS))
