"""Draw an even sample of the rows during a run's own pass, before the size of the table is known.

Each row draws a lot from its number. The pass sets aside the rows whose lot would win if the table ended there, and
the sample is drawn from those once the rows are counted.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from lakewash import expr as ex
from lakewash.compiler.column_state import ColumnState
from lakewash.engines.table import ROW_NUMBER, Selection, Table
from lakewash.expr import Expr

MOST_ROWS = 1_000
MOST_CELLS = 150_000
"""A wide table gets a sample of fewer rows."""
LONGEST_TEXT = 120

_LOTS = 1_999_999_973
"""How many different lots there are. Each is a number between 0 and 1."""
_GOLDEN_RATIO = 0.6180339887498949
"""Steps of the golden ratio spread evenly, and fall in with no cycle that the rows may have."""
_PARTITION_STEP = 2**33
"""Spark's row numbers start this much further on in each partition."""


class SampledColumn(NamedTuple):
    """A column's values in the sample, row by row. Dates and times are given as numbers, and all else as text."""

    read: Sequence[Any]
    written: Sequence[Any]
    """As the source had them, if they were parsed from text. Otherwise it is `read` itself."""


def rows_to_set_aside(column_states: Sequence[ColumnState]) -> Selection:
    """The query that sets rows aside during the pass. It selects nothing of a hidden column."""
    sampled = _sampled_columns(column_states)
    read = {f"read {i}": ex.to_clock(column.as_read, column.zone) for i, column in sampled.items()}
    written = {f"written {i}": column.original for i, column in sampled.items() if column.is_parsed}
    return candidates(read | written, _sample_size(len(column_states)))


def read_sample(
    column_states: Sequence[ColumnState], set_aside: Table[Any], rows: int
) -> tuple[int, dict[ColumnState, SampledColumn]]:
    """Draw the sample from what was set aside of a table with that many `rows`. Returns its size and its columns."""
    columns = {name: _portable(column) for name, column in set_aside.columns.items()}
    values = drawn(set_aside, columns, _sample_size(len(column_states)), rows)
    sample = {}
    for i, column in _sampled_columns(column_states).items():
        read = values[f"read {i}"]
        sample[column] = SampledColumn(read, written=values.get(f"written {i}", read))
    return len(values["lot"]), sample


def candidates(columns: Mapping[str, Expr], size: int, number: Expr = ROW_NUMBER) -> Selection:
    """Select each row that would be drawn if the table ended with it. That is a few times `size`, for any table."""
    lot = ex.fraction(ex.multiply(ex.modulo(number, _LOTS), _GOLDEN_RATIO)).named("lot")
    rows_so_far = ex.modulo(number, _PARTITION_STEP)
    return Selection({"lot": lot, **columns}, _is_drawn(lot, rows_so_far, size))


def drawn(set_aside: Table[Any], columns: Mapping[str, Expr], size: int, rows: int) -> dict[str, Sequence[Any]]:
    """The values of about `size` of the `candidates` from a table with that many `rows`, by column."""
    is_drawn = _is_drawn(set_aside.columns["lot"], ex.lit(rows), size)
    sample = set_aside.rows(Selection(columns, is_drawn), 2 * size)
    if not sample:
        return dict.fromkeys(columns, ())
    transposed = zip(*(row.values() for row in sample), strict=True)
    return dict(zip(columns, transposed, strict=True))


def _is_drawn(lot: Expr, rows: Expr, size: int) -> Expr:
    """True for `size` out of every `rows` lots."""
    return ex.lt(ex.multiply(lot, rows), float(size))


def _sample_size(columns: int) -> int:
    return max(min(MOST_ROWS, MOST_CELLS // max(columns, 1)), 1)


def _sampled_columns(columns: Sequence[ColumnState]) -> dict[int, ColumnState]:
    return {i: column for i, column in enumerate(columns) if not column.hidden and not column.value.type.opaque}


def _portable(value: Expr) -> Expr:
    """The value in a form that is short, and that no time zone affects on its way to Python."""
    if value.type == ex.DATE:
        return ex.epoch_days(value)
    if value.type.temporal:
        return ex.epoch_micros(value)
    return ex.substring(ex.to_text(value), 0, LONGEST_TEXT)
