"""Joins and groups of whole tables, in the SQL that Polars and Spark share. Needs only the standard library."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Generic, TypeVar

Frame = TypeVar("Frame")
Values = tuple[Any, ...]
INTEGERS = ("tinyint", "smallint", "int", "bigint")


class Relations(ABC, Generic[Frame]):
    """The engines escape text differently, so users' values never go into the SQL. Types have Spark's names."""

    @abstractmethod
    def query(self, sql: str, /, **frames: Frame) -> Frame: ...

    @abstractmethod
    def collect(self, rows: Frame) -> list[Values]: ...

    @abstractmethod
    def types(self, rows: Frame) -> dict[str, str]: ...

    @abstractmethod
    def from_rows(self, rows: Sequence[Values], types: Mapping[str, str]) -> Frame: ...

    @abstractmethod
    def materialize(self, rows: Frame) -> Frame:
        """Computed once, for rows that are used several times."""

    @abstractmethod
    def union(self, *frames: Frame) -> Frame:
        """By name. A column that a frame lacks is null in its rows."""

    @abstractmethod
    def computed(self, rows: Frame, name: str, value: Any) -> Frame:
        """With a column added. `value` is an expression of `expr` or, on Spark, its SQL."""

    @abstractmethod
    def filter_in(self, rows: Frame, columns: Sequence[str], values: Collection[Values]) -> Frame:
        """The rows whose columns have one of those values. Nulls are equal."""

    @abstractmethod
    def numbered(self, rows: Frame, order: Sequence[str], name: str, after: int) -> Frame:
        """With a column that counts on from `after`, in that order."""

    @abstractmethod
    def digests(self, rows: Frame, by: Sequence[str]) -> dict[Values, Any]:
        """For each group, a value that differs if its rows do, whatever their order."""

    def count(self, rows: Frame, where: str = "true") -> int:
        return int(self.collect(self.query(f"SELECT count(*) AS n FROM t WHERE {where}", t=rows))[0][0])
