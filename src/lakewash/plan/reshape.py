"""The plan's `reshape`: the steps that turn a layout made for people into a tidy table.

The fields' docstrings are the plan reference.
"""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr, model_validator

from lakewash.errors import PlanError
from lakewash.messages import Message
from lakewash.plan.fields import Names, Pattern, Scalar, Section

VALUE = ".value"
"""In `names_to`, the part of a header that names the column which its values go to."""


def _columns_alone(value: object) -> object:
    """Read `fill_down: [a, b]` and `fill_down: a` as `fill_down: {columns: [a, b]}`."""
    return {"columns": value} if isinstance(value, str | list | tuple) else value


def _no_settings(value: object) -> object:
    """Read `transpose: true` as `transpose: {}`."""
    return {} if value in (True, "true") else value


class FillDown(Section):
    """The step that fills each blank cell with the nearest value above it. `fill_down: [a, b]` is short for it."""

    columns: Annotated[Names, Field(min_length=1)]
    """The columns to fill."""
    within: Names = []
    """Columns that make groups of rows. No value is carried from one group to another, nor ever between files."""
    order_by: Names = []
    """The columns that put the rows in order. Without them it is the file's own order, which a table lacks."""


class Unpivot(Section):
    """The step that turns columns into rows, as in `{keep: [cuenta], names_to: mes, values_to: importe}`."""

    keep: Names | None = None
    """The columns to repeat on each row. All others are unpivoted, so a new month is picked up.

    The run stops at a column that is unlike the others, such as a total, until the plan says what to do with it.
    """
    columns: Names = []
    """Columns to unpivot whatever they are called. Without `keep`, all the others are kept."""
    leave_out: Names = []
    """Columns that are neither kept nor unpivoted, such as a total. Their values are stored in `_changes`."""
    names_to: Annotated[Names, Field(min_length=1)] = ["name"]
    """The new column for the headers, or one for each part that `pattern` or `separator` finds in them.

    A part called `.value` names the column that the values go to, so `[.value, year]` turns `sales_2023` and
    `cost_2023` into the columns `year`, `sales` and `cost`.
    """
    values_to: Annotated[Names, Field(min_length=1)] = ["value"]
    """The new column for the values. With several, the columns repeat in groups of that many, which are numbered."""
    pattern: Pattern | None = None
    """A regular expression for the whole header, with a group for each of `names_to`.

    Without `keep`, the columns that match are unpivoted and the others are kept.
    """
    separator: Annotated[Scalar, Field(min_length=1)] | None = None
    """The text between a header's parts. If there are too many parts, the first takes the extra ones."""
    blanks: Literal["drop", "keep"] = "drop"
    """Whether a blank cell makes a row. Those that are dropped are counted."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.keep is None and not (self.columns or self.pattern):
            raise ValueError("needs keep, columns or pattern, to say which columns become rows")
        _check_distinct([*(self.keep or []), *self.columns, *self.leave_out])
        if self.pattern and self.separator:
            raise ValueError("takes either pattern or separator")
        if len(self.values_to) > 1 and len(self.names_to) > 1:
            raise ValueError("takes several names in either names_to or values_to")
        if len(self.names_to) > 1 and not (self.pattern or self.separator):
            raise ValueError("has several names_to, so it needs a pattern or a separator to split the headers")
        if self.pattern and max(re.compile(self.pattern).groups, 1) != len(self.names_to):
            raise ValueError("needs a group in its pattern for each of names_to")
        if self.names_to == [VALUE]:
            raise ValueError(f"needs another name beside {VALUE} in names_to")
        _check_distinct(self.names_to if VALUE in self.names_to else [*self.names_to, *self.values_to])
        return self


class Flatten(Section):
    """The step that makes a column of each field of an object, at any depth. `flatten: [a, b]` is short for it."""

    columns: Annotated[Names, Field(min_length=1)]
    """The columns that hold objects: structs, maps or JSON text."""
    separator: Scalar = "_"
    """What joins a column's name to its field's, as in `address_city`."""


class Explode(Section):
    """The step that makes a row of each item of a list. `explode: a` is short for it."""

    columns: Annotated[Names, Field(min_length=1)]
    """The columns that hold lists. Several are taken side by side, and must have as many items as each other."""
    separator: Annotated[Scalar, Field(min_length=1)] | None = None
    """The text between items, such as `","`. Without it, the columns must hold arrays or JSON lists."""
    keys_to: Scalar | None = None
    """For one column of objects or maps: each entry becomes a row, and its key goes in this new column."""

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if self.keys_to and (self.separator or len(self.columns) > 1):
            raise ValueError("takes keys_to only for one column, and with no separator")
        return self


class Transpose(Section):
    """The step that swaps rows and columns. The first column's values become the names. Write `transpose: true`."""

    names_to: Scalar | None = None
    """The new column for the old headers. By default it has the first column's name."""


class Pivot(Section):
    """The step that turns rows into columns. Two values for one cell stop the run."""

    names_from: Scalar | None = None
    """The column whose values become the names of columns."""
    values_from: Scalar | None = None
    """The column whose values fill them. All the other columns identify a row."""
    records: bool = False
    """Whether the rows are records written one under another. Each begins where the file's first name comes again."""
    separator: Annotated[Scalar, Field(min_length=1)] | None = None
    """With `records`, the text between a name and its value, where `names_from` holds both, as in `Age: 23`."""
    every: Annotated[int, Field(ge=2)] | None = None
    """For records that have no names: how many rows of `values_from` each takes."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = {name for name in ("names_from", "values_from", "separator", "every") if getattr(self, name)}
        if given not in ({"names_from", "values_from"}, {"names_from", "separator"}, {"values_from", "every"}):
            raise ValueError("needs names_from and values_from, or names_from and separator, or values_from and every")
        if self.names_from == self.values_from:
            raise ValueError("needs different columns for names_from and values_from")
        return self

    @property
    def by_position(self) -> bool:
        return bool(self.records or self.separator or self.every)


class Sections(Section):
    """The step that turns heading rows into a column. The headings are also stored in `_changes`."""

    column: Scalar | None = None
    """The column that the headings are in. By default it is the first."""
    to: Scalar = "section"
    """The new column. It may be `column` itself, if that holds nothing but headings."""
    pattern: Pattern | None = None
    """A regular expression for the whole heading. Without it, a heading is a row with a value only in `column`."""
    within: Names = []
    """Columns that make groups of rows, and have a value in heading rows too. No heading reaches past its group."""


class Step(Section):
    """An entry under `reshape`. It has one of these keys. [Reshaping](reshaping.md) has an example of each."""

    fill_down: Annotated[FillDown | None, BeforeValidator(_columns_alone)] = None
    """Fill blank cells from above."""
    unpivot: Unpivot | None = None
    """Turn columns into rows."""
    flatten: Annotated[Flatten | None, BeforeValidator(_columns_alone)] = None
    """Turn the fields of objects into columns."""
    explode: Annotated[Explode | None, BeforeValidator(_columns_alone)] = None
    """Turn the items of lists into rows."""
    transpose: Annotated[Transpose | None, BeforeValidator(_no_settings)] = None
    """Swap rows and columns."""
    pivot: Pivot | None = None
    """Turn rows into columns."""
    sections: Annotated[Sections | None, BeforeValidator(_no_settings)] = None
    """Turn heading rows into a column."""

    @model_validator(mode="before")
    @classmethod
    def _read_bare_name(cls, value: object) -> object:
        """Read `- transpose` as `- transpose: {}`."""
        return {value: {}} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_one_step(self) -> Self:
        if sum(settings is not None for _, settings in self) != 1:
            raise ValueError(
                f"must be exactly one of {', '.join(type(self).model_fields)}. Start each step with a dash"
            )
        return self

    @property
    def kind(self) -> str:
        """The step's key, such as `unpivot`."""
        return next(name for name, settings in self if settings is not None)

    @property
    def settings(self) -> dict[str, Any]:
        """The settings that apply to the step, with their defaults."""
        if self.pivot and not self.pivot.by_position:
            return {"names_from": self.pivot.names_from, "values_from": self.pivot.values_from}
        return dict(getattr(self, self.kind))

    @property
    def by_position(self) -> bool:
        """Whether it depends on the order of the rows, which a file has and a table on Spark does not."""
        if self.fill_down:
            return not self.fill_down.order_by
        if self.pivot:
            return self.pivot.by_position
        return self.kind in ("transpose", "sections")


class ReshapeSuggestion(Section):
    """An entry under `reshape_suggestions`: one [way to tidy the table](reshaping.md#suggested-shapes)."""

    evidence: Scalar = ""
    """Why the table seems to need it."""
    header_row: Annotated[int, Field(ge=0)] | None = None
    """The `read.header_row` that the steps need, if it is not the plan's."""
    reshape: Annotated[list[Step], Field(min_length=1)]
    """The steps, as the plan's own `reshape` would have them."""
    glimpse: list[Scalar] = []
    """The header and first rows of the result. A value that could point at a person is given as its shape."""

    _evidence: Message | None = PrivateAttr(None)

    def with_evidence(self, message: Message) -> Self:
        """Return a copy whose `evidence` is that message."""
        explained = self.model_copy(update={"evidence": str(message)})
        explained._evidence = message
        return explained

    @property
    def step_names(self) -> str:
        """The kinds of its steps, as in `fill_down, unpivot`."""
        return ", ".join(step.kind for step in self.reshape)

    @property
    def evidence_message(self) -> Message | None:
        """The message that `evidence` was made from, or None if it was read from a plan."""
        return self._evidence

    def __eq__(self, other: object) -> bool:
        """Compare the fields only, since the message is not saved."""
        return isinstance(other, ReshapeSuggestion) and vars(self) == vars(other)


def refuse_by_position(steps: Sequence[Step], where: str) -> None:
    """Refuse the first step that depends on the order of rows, which those of `where` do not have."""
    for step in steps:
        if step.by_position:
            advice = "Give it an order_by, or clean" if step.fill_down else "Clean"
            raise PlanError(
                f"The {step.kind} step under reshape reads the rows in order, and {where} has no order. "
                f"{advice} the file itself, with lakewash clean or a build."
            )


def _check_distinct(names: list[str]) -> None:
    folded = [name.casefold() for name in names]
    for name in names:
        if folded.count(name.casefold()) > 1:
            raise ValueError(f"names {name} twice")
