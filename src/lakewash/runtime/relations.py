"""Joins and groups of whole tables, in the SQL that Polars and Spark share."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Generic, TypeVar

Frame = TypeVar("Frame")
Values = tuple[Any, ...]
INTEGERS = ("tinyint", "smallint", "int", "bigint")


class Relations(ABC, Generic[Frame]):
    """An engine's operations on whole tables.

    The engines escape text differently, so users' values never go into the SQL. Types have Spark's names.
    """

    @abstractmethod
    def query(self, sql: str, /, **frames: Frame) -> Frame:
        """Run SQL in which each of the frames is a table."""

    @abstractmethod
    def collect(self, rows: Frame) -> list[Values]:
        """The rows as Python tuples."""

    @abstractmethod
    def types(self, rows: Frame) -> dict[str, str]:
        """The type of each column."""

    @abstractmethod
    def from_rows(self, rows: Sequence[Values], types: Mapping[str, str]) -> Frame:
        """A frame of a few rows, with those columns and types."""

    @abstractmethod
    def materialize(self, rows: Frame) -> Frame:
        """Compute the rows once, when they are used several times."""

    @abstractmethod
    def union(self, *frames: Frame) -> Frame:
        """Stack the frames, matching columns by name. A column that a frame lacks is null in its rows."""

    @abstractmethod
    def computed(self, rows: Frame, name: str, value: Any) -> Frame:
        """Add a column. `value` is an expression of `expr` or, on Spark, its SQL."""

    @abstractmethod
    def filter_in(self, rows: Frame, columns: Sequence[str], values: Collection[Values]) -> Frame:
        """The rows whose columns have one of those values. Nulls are equal."""

    @abstractmethod
    def numbered(self, rows: Frame, order: Sequence[str], name: str, after: int) -> Frame:
        """Add a column that counts on from `after`, in that order."""

    @abstractmethod
    def digests(self, rows: Frame, by: Sequence[str]) -> dict[Values, Any]:
        """For each group, a value that differs if its rows do, whatever their order."""

    def count(self, rows: Frame, where: str = "true") -> int:
        """How many rows meet a SQL condition."""
        [(count,)] = self.collect(self.query(f"SELECT count(*) AS n FROM t WHERE {where}", t=rows))
        return int(count)
