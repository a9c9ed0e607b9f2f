"""The types of values."""

import re
from dataclasses import dataclass
from typing import Literal

import polars as pl

MAX_PRECISION = 38
Family = Literal["text", "integer", "decimal", "double", "date", "timestamp", "boolean", "binary", "nested"]


class MismatchError(TypeError):
    """An operation was given a type that it does not take."""


@dataclass(frozen=True)
class Type:
    """`narrow` marks a source column of fewer than 64 bits, which is widened before any arithmetic."""

    family: Family
    precision: int = 0
    scale: int = 0
    narrow: bool = False

    def __str__(self) -> str:
        return f"decimal({self.precision},{self.scale})" if self.family == "decimal" else self.family

    @property
    def exact(self) -> bool:
        return self.family in ("integer", "decimal")

    @property
    def numeric(self) -> bool:
        return self.exact or self.family == "double"

    @property
    def temporal(self) -> bool:
        return self.family in ("date", "timestamp")

    @property
    def opaque(self) -> bool:
        return self.family in ("binary", "nested")

    @property
    def sql(self) -> str:
        return {"text": "STRING", "integer": "BIGINT"}.get(self.family, str(self).upper())

    @property
    def polars(self) -> pl.DataType:
        return pl.Decimal(self.precision, self.scale) if self.family == "decimal" else _POLARS[self.family]


TEXT = Type("text")
INTEGER = Type("integer", 19)
DOUBLE = Type("double")
DATE = Type("date")
TIMESTAMP = Type("timestamp")
BOOLEAN = Type("boolean")

_POLARS: dict[Family, pl.DataType] = {
    "text": pl.String(),
    "integer": pl.Int64(),
    "double": pl.Float64(),
    "date": pl.Date(),
    "timestamp": pl.Datetime("us", "UTC"),
    "boolean": pl.Boolean(),
    "binary": pl.Binary(),
}


def decimal(precision: int, scale: int) -> Type:
    return Type("decimal", min(precision, MAX_PRECISION), scale)


def named_type(name: str) -> Type:
    """The type that a plan spells `integer`, `decimal(18,2)` and so on."""
    if found := re.fullmatch(r"decimal\((\d+),(\d+)\)", name):
        return decimal(int(found[1]), int(found[2]))
    return {str(one): one for one in (TEXT, INTEGER, DOUBLE, DATE, TIMESTAMP, BOOLEAN)}[name]
