"""What a plan can say about whole rows."""

from typing import Literal, Self

from pydantic import model_validator

from lakewash.plan.base import Section
from lakewash.plan.fields import Limit, Names, OutputName, Sql


class Duplicates(Section):
    """The plan's `duplicates`. Rows are compared after cleaning, and a null key matches nothing."""

    key: Names = []
    """The columns that identify a row. With none, only whole rows are compared."""
    keep: Literal["first", "last", "distinct", "all"] = "first"
    """`first` and `last` keep one row for each key. `distinct` removes only exact repeats, and `all` only reports."""
    order_by: Names = []
    """The columns that say which row is first or last. Nulls lose, and ties go to the smallest original values."""
    filter: Literal["before", "after"] | None = None
    """When the plan's `filter` is applied, if it leaves out the row that a key would keep.
    With `before`, the next row of that key is kept. With `after`, the key keeps no row. Without it, the run stops.
    """
    assumed: bool = False
    """lakewash chose the key. A load stops if over a tenth of its rows are repeats, since those may be real."""

    @property
    def keeps_one_per_key(self) -> bool:
        return bool(self.key) and self.keep in ("first", "last")

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.keep == "last" and self.key and not self.order_by:
            raise ValueError("has keep: last, so it needs order_by; the order of the source's rows is never used")
        return self


class Rule(Section):
    """An entry under `rules`: a condition that every row should meet."""

    name: OutputName
    """Its name in findings and in `_reason`."""
    check: Sql
    """A SQL condition on the cleaned values. A row passes unless it is false."""
    on_invalid: Literal["flag", "reject", "fail"] = "flag"
    """`flag` adds the column `NAME_valid`, `reject` removes the row, and `fail` stops the run."""


class Limits(Section):
    """The plan's `stop_if` or `warn_if`.

    A limit is a number of rows or a share of those read, and is passed when exceeded.
    """

    rejected: Limit | None = None
    """Rows removed, other than by `filter`, for being empty, or as repeats of an earlier load."""
    invalid: Limit | None = None
    """Invalid values in any one column, or rows that break any one rule."""
    missing: Limit | None = None
    """Missing values in any one column."""
    drift: bool = False
    """A column that the plan does not list, or a value that may be real data but does not fit its column."""
