"""Set rows aside during a run's own pass, evenly from the whole table, before its size is known."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from lakewash import expr as ex
from lakewash.compiler.column_state import ColumnState
from lakewash.engines.table import ROW_NUMBER, Selection, Table
from lakewash.expr import Expr

MOST_ROWS, MOST_CELLS = 1_000, 150_000
LONGEST = 120
_LOTS = 1_999_999_973
_GOLDEN = 0.6180339887498949
"""Steps of the golden ratio spread evenly, and fall in with no cycle that the rows may have."""
_PARTITION = 2**33
"""Spark's row numbers start this much further on in each partition."""


class SampledColumn(NamedTuple):
    """A column's values in the sample, row by row. Dates and times are read as numbers, and all else as text."""

    read: Sequence[Any]
    written: Sequence[Any]
    """As the source had them, if they were parsed from text. Otherwise it is `read` itself."""


def rows_to_set_aside(column_states: Sequence[ColumnState]) -> Selection:
    """Nothing of a hidden column is among them."""
    columns = {f"read {i}": column.identity[0] for i, column in _sampled(column_states).items()}
    columns |= {f"written {i}": column.original for i, column in _sampled(column_states).items() if is_parsed(column)}
    return candidates(columns, sample_size(len(column_states)))


def read_sample(
    column_states: Sequence[ColumnState], set_aside: Table[Any], rows: int
) -> tuple[int, dict[ColumnState, SampledColumn]]:
    """The size of the sample and its columns, from what was set aside of a table with that many `rows`."""
    columns = {name: _travelling(column) for name, column in set_aside.columns.items()}
    found = drawn(set_aside, columns, sample_size(len(column_states)), rows)
    sample = {
        state: SampledColumn(found[f"read {i}"], found.get(f"written {i}", found[f"read {i}"]))
        for i, state in _sampled(column_states).items()
    }
    return len(found["lot"]), sample


def is_parsed(column: ColumnState) -> bool:
    return column.kind is not None and column.original.type == ex.TEXT


def _sampled(columns: Sequence[ColumnState]) -> dict[int, ColumnState]:
    return {i: column for i, column in enumerate(columns) if not column.hidden and not column.value.type.opaque}


def _travelling(value: Expr) -> Expr:
    """Short, and in no time zone."""
    if value.type.temporal:
        return ex.epoch_days(value) if value.type == ex.DATE else ex.epoch_micros(value)
    return ex.substring(ex.to_text(value), 0, LONGEST)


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
