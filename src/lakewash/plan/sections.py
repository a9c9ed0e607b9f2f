"""What a plan can say about reading a file, and about whole rows."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from lakewash.plan.fields import Limit, Names, OutputName, Section, Sql

# How a file is read.


class Read(Section):
    """How to read a file. Whatever is left out is detected."""

    encoding: str | None = None
    """The text encoding. `utf-8`, `utf-16` and `cp1252` are detected; any other, such as `cp1250`, must be named.

    Each file is checked against `cp1252`. Write `windows-1252` to have that encoding taken on trust.
    """

    separator: str | None = None
    """The character between fields, or `none` for a file with one column."""

    quote: str | None = None
    """The character around a field that holds separators or line breaks, or `none`. The default is `"`."""

    escape: Literal["double", "backslash"] | None = None
    """How a quote is written inside a quoted field: twice, or after a backslash."""

    sheet: str | None = Field(default=None, coerce_numbers_to_str=True)
    """The name of the worksheet."""

    records: str | None = None
    """The key of a JSON object that holds its list of rows, or `none` when the object is itself one row."""

    header_row: int | None = Field(default=None, ge=0)
    """The line or worksheet row where the column names start, counted from 1. With 0 there is no header."""

    header_rows: int | None = Field(default=None, ge=1, le=10)
    """How many rows the header takes. Their cells are joined from top to bottom into one name."""

    footer_rows: int | None = Field(default=None, ge=0)
    """How many rows to skip at the end, not counting blank ones. With 0, no total, subtotal or note is skipped."""

    short_rows: Literal["reject", "pad"] | None = None
    """What to do with a row that has too few fields. `pad` takes the missing ones to be the last."""

    unnamed_columns: Literal["first", "last"] | None = None
    """Where the columns are that the header does not name, if the rows have more fields than it has."""

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "utf-8")
        except LookupError:
            raise ValueError("is not a known encoding; try utf-8, utf-16, cp1252 or cp1250") from None
        return name

    @field_validator("separator", "quote")
    @classmethod
    def _one_character(cls, mark: str | None) -> str | None:
        if mark in ("tab", "\\t"):
            return "\t"
        if mark not in (None, "none") and (len(mark or "") != 1 or mark in ("\r", "\n")):
            raise ValueError("must be one character, or none")
        return mark


# What a plan can say about whole rows.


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
