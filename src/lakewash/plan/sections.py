"""The sections of a plan that are about the file and about whole rows. The docstrings are the plan reference."""

import datetime as dt
import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from lakewash.plan.fields import Limit, Names, OutputName, Scalar, Section, Sql

OFF = "off"
"""What a plan writes for a limit that it does not want, where there is one by default."""
_UNITS_OF_TIME = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def parse_duration(text: str) -> dt.timedelta:
    """Read a length of time such as `90m`, `36h`, `2d` or `1w`."""
    match = re.fullmatch(r"([0-9]{1,5}) ?([mhdw])", text)
    if not match:
        raise ValueError("must be a number of minutes, hours, days or weeks, such as 90m, 36h, 2d or 1w")
    return dt.timedelta(**{_UNITS_OF_TIME[match[2]]: int(match[1])})


def _check_duration(text: str) -> str:
    parse_duration(text)
    return text


class Under(Section):
    """In `read.above`, a value that stands under its label and not beside it."""

    under: Scalar
    """The label."""


Orient = Literal["list", "split", "index", "columns"]


class Read(Section):
    """The plan's `read`, which says how to read a file. lakewash detects whatever you leave out."""

    encoding: str | None = None
    """The text encoding. `utf-8`, `utf-16` and `cp1252` are detected. Any other, such as `cp1250`, must be named.

    With `cp1252`, lakewash still checks that each file is in that encoding. Write `windows-1252`, its other name, to
    skip the check.
    """

    separator: str | None = None
    """What stands between fields: one or more characters, such as `";"` or `"::"`, or `tab`.

    Write `spaces` for any run of spaces and tabs, and `none` for a file with one column.
    """

    widths: list[Annotated[int, Field(ge=1)]] | None = Field(default=None, min_length=1)
    """For fixed-width text, how many characters each column takes. The last column runs to the end of the line.

    With `separator: spaces`, a line that has a word across two columns is rejected. Without it, lines are cut exactly.
    """

    quote: str | None = None
    """The character around a field that holds separators or line breaks. `"` and `'` are detected.

    Write `none` if the file does not quote its fields.
    """

    escape: Literal["double", "backslash"] | None = None
    """How a quote is written inside a quoted field: twice (`double`), or after a backslash (`backslash`)."""

    sheet: str | None = Field(default=None, coerce_numbers_to_str=True)
    """The name of the worksheet to read from a workbook.

    With `"*"`, or a pattern such as `"2024-*"`, the visible sheets that match are one table, with a column `sheet`.
    """

    member: str | None = None
    """The file to read from a zip archive: its name, or a pattern such as `"ventas_*.csv"`.

    Several files are one table, with a column `member`. `"*"` stands for all the data files.
    """

    skip: Names | None = None
    """The sheets, or the files in a zip archive, to leave out. Each is a name or a pattern."""

    merged_cells: Literal["fill", "first"] | None = None
    """Whether a merged cell's value is in every row that it spans (`fill`, the default), or only in the `first`."""

    above: dict[str, Annotated[int | Scalar | Under, Field(union_mode="left_to_right")]] | None = None
    """New columns for values that stand above the table, as in `{cuenta: Número de cuenta}`.

    Each is found by the label before it, by `{under: LABEL}`, or by the number of its line.
    """

    records: str | None = Field(default=None, coerce_numbers_to_str=True)
    """In JSON or XML, the keys that lead to the rows, as in `indicator.values`. Write `none` if the file is one row."""

    orient: Orient | None = None
    """In JSON, how the object at `records`, or else the file's own, [holds a table](formats.md#tables-inside-objects).

    It has a `list` for each column, is `split` into names and rows, or has an object for each row (`index`) or for each
    of the `columns`.
    """

    nested: Literal["columns", "json"] | None = None
    """Whether the fields of an object inside a record become `columns`, or the object stays `json` text.

    The default is `json` for rows at the top of a JSON file or under one of its keys, and otherwise `columns`.
    """

    parent_fields: bool | None = None
    """Whether each record gets the fields of the objects around it.

    By default it does, except under a key at the top of a JSON object.
    """

    header_row: int | None = Field(default=None, ge=0)
    """The line or worksheet row where the column names start, counted from 1. Write 0 if there is no header."""

    header_rows: int | None = Field(default=None, ge=1, le=10)
    """How many rows the header takes. Each column's cells are joined, from top to bottom, into one name."""

    metadata_rows: int | None = Field(default=None, ge=0, le=100)
    """How many rows to skip right under the header, not counting blank ones. Write 0 to have none skipped."""

    footer_rows: int | None = Field(default=None, ge=0)
    """How many rows to skip at the end, not counting blank ones.

    Write 0 to have no row skipped as a total, a subtotal or a note.
    """

    short_rows: Literal["reject", "pad"] | None = None
    """What to do with a row that has too few fields.

    `reject` removes it. `pad` keeps it, and takes the missing fields to be the last ones.
    """

    unnamed_columns: Literal["first", "last"] | None = None
    """If the rows have more fields than the header has names, whether the unnamed columns come first or last."""

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "utf-8")
        except LookupError:
            raise ValueError("is not a known encoding; try utf-8, utf-16, cp1252 or cp1250") from None
        return name

    @field_validator("separator")
    @classmethod
    def _check_separator(cls, separator: str | None) -> str | None:
        if separator in ("tab", "\\t"):
            return "\t"
        if separator is not None and not re.fullmatch(r"[^\r\n]{1,8}", separator):
            raise ValueError("must be one to eight characters, or tab, spaces or none")
        return separator

    @field_validator("quote")
    @classmethod
    def _check_one_character(cls, character: str | None) -> str | None:
        if character in ("tab", "\\t"):
            return "\t"
        if character not in (None, "none") and (len(character or "") != 1 or character in ("\r", "\n")):
            raise ValueError("must be one character, or none")
        return character


class Duplicates(Section):
    """The plan's `duplicates`, which says what to do with [repeated rows](plans.md#duplicates).

    Rows are compared after they are cleaned. A key that is null matches no other.
    """

    key: Names = []
    """The columns that identify a row, as in `[id_cliente]`. Without a key, only whole rows are compared."""
    keep: Literal["first", "last", "distinct", "all"] = "first"
    """Which rows to keep. `first` and `last` keep one row for each key, chosen by `order_by`.

    `distinct` removes only exact repeats. `all` removes nothing, and only reports the repeats.
    """
    order_by: Names = []
    """The columns that say which row of a key is first or last, such as the date of its last change.

    A row with a null there loses to one with a value. Of rows that tie, the one with the smallest original values is
    kept.
    """
    filter: Literal["before", "after"] | None = None
    """Whether the plan's `filter` is applied before or after a row is chosen for each key.

    It matters only if the filter leaves out the row that a key would keep. With `before`, the next row of that key is
    kept. With `after`, the key keeps no row. If you have not said which, the run stops.
    """
    assumed: bool = False
    """Records that lakewash chose the key.

    A load then stops if over a tenth of its rows are repeats, since so many may be real rows.
    """

    @property
    def keeps_one_per_key(self) -> bool:
        return bool(self.key) and self.keep in ("first", "last")

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.keep == "last" and self.key and not self.order_by:
            raise ValueError("has keep: last, so it needs order_by; the order of the source's rows is never used")
        return self


class Rule(Section):
    """An entry under `rules`: a condition that every row should meet, as in `{name: paid, check: "total > 0"}`."""

    name: OutputName
    """The rule's name in findings and in `_reason`."""
    check: Sql
    """A [SQL condition](plans.md#sql) on the cleaned values.

    A row breaks the rule only if the condition is false. If it is null, the row passes.
    """
    on_invalid: Literal["flag", "reject", "fail"] = "flag"
    """What to do with a row that breaks the rule. `flag` marks it in a new column, `NAME_valid`.

    `reject` removes the row, and `fail` stops the run.
    """


class Limits(Section):
    """The plan's `stop_if` or `warn_if`, as in `{rejected: 10%, drift: true}`.

    A limit is a number of rows, such as `100`, or a share of the rows read, such as `5%`. It takes effect when it is
    exceeded, not when it is only reached.
    """

    rejected: Limit | None = None
    """The most rows that may be removed.

    Rows that `filter` leaves out, empty rows and repeats of an earlier load are not counted.
    """
    invalid: Limit | None = None
    """The most invalid values that any one column may have, and the most rows that may break any one rule."""
    missing: Limit | None = None
    """The most missing values that any one column may have."""
    drift: bool = False
    """Stop or warn when the source no longer fits the plan.

    That is when it has a column that the plan does not list, or a value that may be real data but does not fit its
    column.
    """
    volume: Scalar | None = None
    """The most that a load's rows may fall short of [what is usual](monitoring.md#volume) for the table, as in `30%`.

    Under `warn_if` it is `50%` by default, and `off` turns that off.
    """
    stale: Scalar | None = None
    """The longest that the table may go [without new data](monitoring.md#freshness), as in `36h` or `2d`.

    By default a gap far beyond the table's usual one is a warning, and `off` under `warn_if` turns that off.
    """
    newest: dict[Scalar, Annotated[Scalar, AfterValidator(_check_duration)]] = {}
    """For a date or timestamp column, by its cleaned name, the oldest that its newest value may be: `{fecha: 3d}`."""

    @property
    def history_keys(self) -> list[str]:
        """Which of the limits on volume and freshness are set."""
        return [key for key in ("volume", "stale", "newest") if getattr(self, key) not in (None, OFF, {})]

    @field_validator("volume")
    @classmethod
    def _check_volume(cls, limit: str | None) -> str | None:
        if limit not in (None, OFF) and not re.fullmatch(r"[0-9]{1,2}(\.[0-9]+)? ?%", limit or ""):
            raise ValueError("must be a share under 100%, such as 50%, or off")
        return limit

    @field_validator("stale")
    @classmethod
    def _check_stale(cls, limit: str | None) -> str | None:
        return limit if limit is None or limit == OFF else _check_duration(limit)
