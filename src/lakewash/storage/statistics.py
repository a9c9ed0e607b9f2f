"""The statistics that a Delta log keeps of each data file, by which readers skip files.

Only numbers, dates and timestamps have them. A masked column is always text, so the log shows nothing of it.
"""

import datetime as dt
import json
import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

import polars as pl

from lakewash.engines.extremes import MOST_COLUMNS, Extremes, measure
from lakewash.expr.quoting import quoted
from lakewash.runtime.relations import INTEGERS

LISTED_COLUMNS = "delta.dataSkippingStatsColumns"
LEADING_COLUMNS = "delta.dataSkippingNumIndexedCols"
_MEASURED_TYPES = (*INTEGERS, "float", "double", "decimal", "date", "timestamp")
_EPOCH = dt.datetime(1970, 1, 1)


class FileStatistics(NamedTuple):
    """What was measured of a data file. `json` is its statistics as the log spells them."""

    rows: int
    json: str
    has_nan: bool


def measured_columns(types: Mapping[str, str], partition_by: Sequence[str]) -> list[str]:
    """The columns that have statistics, out of those given with their Spark types."""
    names = [name for name, dtype in types.items() if dtype.partition("(")[0] in _MEASURED_TYPES]
    return [name for name in names if name not in partition_by][:MOST_COLUMNS]


def with_statistics_for(columns: Sequence[str], properties: Mapping[str, str]) -> dict[str, str]:
    """A table's properties, set so that any program that writes or compacts it measures only those columns."""
    kept = {name: value for name, value in properties.items() if name != LISTED_COLUMNS}
    listed = {LISTED_COLUMNS: ",".join(map(quoted, columns))} if columns else {}
    return kept | listed | {LEADING_COLUMNS: "0"}  # The number counts only where there is no list.


def file_statistics(rows: pl.LazyFrame, columns: Sequence[str], found: Extremes | None = None) -> FileStatistics:
    """Measure a data file, with statistics for those columns. It is not read if its writer has `found` them all."""
    types = rows.collect_schema()
    if found is None or any(f"min {name}" not in found for name in columns):
        found = measure(rows, columns).row(0, named=True)

    minimums, maximums, nulls = {}, {}, {}
    for name in columns:
        nulls[name] = str(found[f"nulls {name}"])
        bounds = _bounds(found[f"min {name}"], found[f"max {name}"], types[name])
        if bounds:
            minimums[name], maximums[name] = bounds
    statistics = {"numRecords": str(found["rows"])}
    if columns:
        statistics |= {"minValues": _object(minimums), "maxValues": _object(maximums), "nullCount": _object(nulls)}
    return FileStatistics(found["rows"], _object(statistics), bool(found["has_nan"]))


def _bounds(
    lowest: float | Decimal | None, highest: float | Decimal | None, dtype: pl.DataType
) -> tuple[str, str] | None:
    """A column's bounds as JSON, or None if it has no values, or any that JSON cannot hold or readers order apart."""
    if lowest is None or highest is None:
        return None
    if dtype.is_float():
        if not (math.isfinite(lowest) and math.isfinite(highest)):
            return None
        return repr(lowest or -0.0), repr(highest or 0.0)  # Some readers put -0.0 below 0.0.
    if dtype.is_decimal():
        return f"{lowest:f}", f"{highest:f}"
    if dtype.is_integer():
        return str(lowest), str(highest)
    spell = _date if dtype == pl.Date else _timestamp
    try:
        return spell(int(lowest)), spell(int(highest))
    except OverflowError:
        return None


def _date(days: int) -> str:
    return f'"{(_EPOCH + dt.timedelta(days=days)).date()}"'


def _timestamp(microseconds: int) -> str:
    """Delta cuts a timestamp down to milliseconds, and its readers allow for that."""
    return f'"{(_EPOCH + dt.timedelta(microseconds=microseconds)).isoformat(timespec="milliseconds")}Z"'


def _object(members: Mapping[str, str]) -> str:
    """A JSON object of values that are JSON already. `json` cannot write a decimal with all its digits."""
    return "{" + ",".join(f"{json.dumps(name)}:{value}" for name, value in members.items()) + "}"
