"""Where a Polars frame's rows come from, so that an engine can take them from there and not through the frame.

A frame that Polars derives from another is a new object with no origin, so an origin always gives exactly its rows.
"""

import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import polars as pl

from lakewash.engines.extremes import Extremes


@dataclass(frozen=True)
class Translation:
    """A query in DuckDB's SQL. It calls its tables `input0`, `input1`..., and all columns `c0`, `c1`..."""

    sql: str
    schema: pl.Schema
    """The names and types that Spark gives the result."""
    columns_read: Mapping[int, frozenset[int]]
    """For each input that the query reads, the positions of the columns that it uses."""
    copies: Mapping[str, tuple[str, str]]
    """For each result column that is a plain copy of an input's, that table and column."""
    lines: Mapping[str, int]
    """The line on which each result column gets its name."""


@dataclass(frozen=True)
class Query:
    """A query that has not run yet, and the frames that it reads."""

    translation: Translation
    inputs: Sequence[pl.LazyFrame]
    scratch: Path | None
    """The private folder in which DuckDB may spill. With None it gets a temporary folder of its own."""


@dataclass(frozen=True)
class ParquetFiles:
    """Local Parquet files that hold a frame's rows, with every column under its own name."""

    paths: Sequence[Path]
    is_staged: bool = field(default=False, kw_only=True)
    """There is one file, which this run wrote in the form that a Delta table needs."""
    is_working: bool = field(default=False, kw_only=True)
    """There is one file, which this run wrote for its own queries."""


@dataclass(frozen=True)
class Measured:
    """The staged file of a query, with what was measured of its rows while they were written."""

    extremes: Extremes


@dataclass(frozen=True)
class InMemory:
    """Rows that have been computed."""

    rows: pl.DataFrame


class Repeated(NamedTuple):
    """A column that is given as some values, and each row's position among them."""

    values: pl.Series
    positions: pl.Series

    def expand(self) -> pl.Series:
        """The value of each row."""
        return self.values[self.positions]


Column = pl.Series | Repeated
Part = Callable[[], Mapping[str, Column]]
"""Makes the columns of some consecutive rows. Any thread may call it."""


class InParts(ABC):
    """Rows that are made a part at a time, as those of an unpivot are."""

    @property
    @abstractmethod
    def heights(self) -> Sequence[int]:
        """The number of rows in each part."""

    @abstractmethod
    def parts(self, names: Collection[str]) -> Iterator[Part]:
        """Give each part in turn, with only those columns."""


Origin = Query | ParquetFiles | Measured | InMemory | InParts
_ORIGINS: dict[int, Origin] = {}


def with_origin(rows: pl.LazyFrame, origin: Origin) -> pl.LazyFrame:
    """Note where a frame's rows come from, for as long as the frame exists, and return the frame."""
    _ORIGINS[id(rows)] = origin
    weakref.finalize(rows, _ORIGINS.pop, id(rows), None)
    return rows


def origin_of(rows: pl.LazyFrame) -> Origin | None:
    """Where a frame's rows come from, if that was noted."""
    return _ORIGINS.get(id(rows))
