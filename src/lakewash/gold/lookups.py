"""Find a fact's surrogate key in a dimension."""

import re
from collections.abc import Sequence
from typing import Any

from lakewash.engines.relations import INTEGERS
from lakewash.errors import DataError, UsageError
from lakewash.expr.leaves import quoted
from lakewash.gold.members import UNKNOWN_KEY
from lakewash.gold.tables import Input


class Lookup:
    """A dimension has one row for each key, and no cast here joins two of them, so no fact is ever multiplied."""

    def __init__(self, fact: str, source: Input, dimension: Input, columns: Sequence[str], name: str | None) -> None:
        self.dimension, self.columns = dimension, source.columns(columns, fact)
        self.surrogate = next(iter(dimension.types))
        self.name = name or self.surrogate
        self.ours, self.theirs = list[str](), list[str]()
        for column, part in zip(self.columns, dimension.record.key, strict=True):
            types = source.types[column], dimension.types[part]
            if not (common := common_type(*types)):
                raise UsageError(
                    f"{fact} looks up {column}, which is {types[0]}, in {part} of {dimension.name}, which is "
                    f"{types[1]}. Give them the same type in their plans."
                )
            for side, one, of in ((self.ours, column, types[0]), (self.theirs, part, types[1])):
                side.append(quoted(one) if of == common else f"CAST({quoted(one)} AS {common})")

    def check_days_are_clear(self, source: Input) -> None:
        """Stop before a time is booked on its day in UTC, if the source wrote another day."""
        for column, part in zip(self.columns, self.dimension.record.key, strict=True):
            finds_day = (source.types[column], self.dimension.types[part]) == ("timestamp", "date")
            moved = source.moved_to_another_day(column) if finds_day else 0
            if moved:
                raise DataError(
                    f"{column} has times whose offset puts them on another day in UTC ({moved:,} in all), and with no "
                    f"timezone it is unclear which day of {self.dimension.name} they belong to. In the plan of "
                    f"{source.name}, add a column for the day, and look that up. For the day as written, give "
                    f"{column} split: {{by: T, into: [day, clock]}} and add day: {{type: date}}. For the day in UTC, "
                    f"add derive: {{day: to_date({quoted(column)})}}."
                )

    @property
    def mark(self) -> str:
        """Which numbering the dimension has, and how far that has got."""
        return f"{self.dimension.record.loads[0]}@{self.dimension.record.counts['highest']}"

    def joined(self, rows: Any, found: str, above: int = UNKNOWN_KEY) -> Any:
        """With the surrogate as the column `found`, which is null unless it is one `above` that key."""
        sql, surrogate = self.dimension.sql, quoted(self.surrogate)
        ours, theirs = (
            ", ".join(f"{value} AS {found}_{side}{i}" for i, value in enumerate(values))
            for side, values in (("t", self.ours), ("u", self.theirs))
        )
        on = " AND ".join(f"t.{found}_t{i} = u.{found}_u{i}" for i in range(len(self.ours)))
        return sql.query(
            f"SELECT t.*, u.{found} FROM t LEFT JOIN u ON {on}",
            t=sql.query(f"SELECT *, {ours} FROM t", t=rows),
            u=sql.query(
                f"SELECT {surrogate} AS {found}, {theirs} FROM t WHERE {surrogate} > {above}", t=self.dimension.rows
            ),
        )


def common_type(fact: str, dimension: str) -> str | None:
    """The type in which they compare by value. A time finds its day, in UTC."""
    both = {fact, dimension}
    if len(both) == 1 or (fact, dimension) == ("timestamp", "date"):
        return dimension
    if both <= {*INTEGERS}:
        return "bigint"
    if both <= {*INTEGERS, "string"}:  # A column with leading zeros is text in both.
        return "string"
    sizes = [re.fullmatch(r"decimal\((\d+),(\d+)\)", "decimal(19,0)" if of in INTEGERS else of) for of in both]
    digits = [(int(size[1]) - int(size[2]), int(size[2])) for size in sizes if size]
    whole, scale = map(max, zip(*digits, (0, 0), strict=True))
    return f"decimal({whole + scale},{scale})" if len(digits) == 2 and whole + scale <= 38 else None
