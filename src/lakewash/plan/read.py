"""How a file is read."""

from typing import Literal

from pydantic import Field, field_validator

from lakewash.plan.base import Section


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
