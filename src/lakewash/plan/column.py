"""What a plan can say about one column."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from lakewash import expr as ex
from lakewash.plan.fields import Country, DateFormat, Names, OutputName, Pattern, Scalar, Section, TypeName

Filled = Annotated[Scalar, Field(min_length=1)]


class Replacement(Section):
    """One entry of a column's `replace`. It has one of `text`, `regex` and `map`."""

    text: Filled | None = None
    """Replace this text wherever it occurs in a value."""
    regex: Filled | None = None
    """Replace every match of this regular expression."""
    with_: Scalar = Field(default="", alias="with")
    """What takes its place; nothing by default. After `regex`, `$1` to `$9` are its groups."""
    map: Annotated[dict[Scalar, Scalar | None], Field(min_length=1)] | None = None
    """Whole values, and what each becomes. `null` clears it."""

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if sum(one is not None for one in (self.text, self.regex, self.map)) != 1:
            raise ValueError("needs exactly one of text, regex and map")
        if self.regex:
            ex.replaceable(self.regex, self.with_)
        return self


class Split(Section):
    """A column's `split`. The column itself stays unless it is dropped."""

    by: Filled
    """The text between the pieces."""
    into: Annotated[list[OutputName], Field(min_length=2)]
    """The new columns. The last takes all that is left. Each may have its own entry under `columns`."""


class Fill(Section):
    """The long form of a column's `fill`."""

    value: Scalar
    """A constant, even if it is spelled `median`, `mean` or `mode`."""


class Outliers(Section):
    """A column's `outliers`. Bounds come from the rows that are kept, and need at least four values."""

    method: Literal["iqr", "std"] = "iqr"
    """`iqr` measures from the nearest-rank quartiles, in interquartile ranges; `std` from the mean, in standard
    deviations.
    """
    k: Annotated[float, Field(gt=0, le=1000)] | None = None
    """How far the bounds lie: by default 1.5 for `iqr` and 3 for `std`."""
    action: Literal["flag", "cap", "reject"] = "flag"
    """`flag` adds `COLUMN_outlier_flag`, `cap` moves the value to the bound, and `reject` removes the row."""
    bounds: tuple[Scalar, Scalar] | None = None
    """Pins the lower and upper bound, so that they are not computed."""


class NumberReading(Section):
    """One entry of a column's `could_be`."""

    type: TypeName
    """The type that would hold every number."""
    decimal: Literal[",", ".", "either"] | None = None
    """Their decimal mark."""
    unit: Filled | None = None
    """Their unit."""


class Column(Section):
    """An entry under `columns`, keyed by the column's name in the source.

    Its text is trimmed, and blanks become null.
    """

    name: OutputName | None = None
    """Its name in the cleaned table."""
    type: TypeName | None = None
    """What it holds; by default the source's type. A value that does not fit exactly is invalid."""
    ambiguous: Literal["decimal", "unit", "number", "code", "marker", "order", "date"] | None = None
    """What the data could not settle. Each run reports it for as long as the type is `text`."""
    could_be: list[NumberReading] = []
    """The ways to read an `ambiguous` column as numbers. Its finding offers them; they change no value."""
    missing: Names = []
    """Markers that become null, such as `N/A`."""
    repair: dict[Filled, Scalar] = {}
    """Wrongly decoded characters and their repairs, such as `Ã±: ñ`."""
    replace: list[Replacement] = []
    """Replacements, made in order."""
    extract: Pattern | None = None
    """Keep only the first group of this regular expression, or its whole match.

    A value that does not match is invalid.
    """
    case: Literal["lower", "upper", "title"] | None = None
    """Change the letter case."""
    split: Split | None = None
    """Add the pieces of its text as new columns."""
    decimal: Literal[",", ".", "either"] | None = None
    """A number's decimal mark. `either` reads only values that show their own, so not `1.234`."""
    unit: Filled | None = None
    """The currency or unit that a number may carry, such as `€` or `%`."""
    measure: bool = False
    """The numbers are amounts or counts, so `3-`, `+15551234567` and `250.0` beside `250.00` are no drift."""
    formats: list[DateFormat] | None = None
    """A date's formats, such as `dd/MM/yyyy`; the first that fits is used. `excel` reads Excel's day numbers."""
    assumed: bool = False
    """No value proved the order of day and month, or the decimal mark. Each run reports that, unless one now does."""
    latest_year: Annotated[int, Field(ge=1099, le=9999)] | None = None
    """The latest year that two digits can stand for."""
    country: Country | None = None
    """The country of phone numbers that have no prefix. They are checked as its numbers, and given its prefix."""
    add_prefix: bool = True
    """With `false`, `country` only checks phone numbers, and none gains a prefix."""
    required: bool = False
    """A missing value is invalid, unless `fill` supplies one.

    Its row is rejected unless `on_invalid` is flag, replace or fail.
    """
    min: Scalar | None = None
    """The smallest valid number or date."""
    max: Scalar | None = None
    """The largest valid number or date."""
    allowed: Names | None = None
    """The only valid values."""
    pattern: Pattern | None = None
    """A regular expression that the whole value must fit."""
    min_length: Annotated[int, Field(ge=0)] | None = None
    """The fewest characters."""
    max_length: Annotated[int, Field(ge=0)] | None = None
    """The most characters."""
    unique: bool = False
    """A value that different rows share is invalid in all of them."""
    on_invalid: Literal["flag", "clear", "replace", "cap", "reject", "fail"] | None = None
    """By default an unreadable value is cleared, and any other invalid one is kept and flagged.

    `cap` moves it to `min` or `max`. Under `drift`, words that may carry meaning are cleared only if this is set.
    """
    replace_with: Scalar | None = None
    """The value that `on_invalid: replace` writes."""
    flag: bool | None = None
    """Whether to add `COLUMN_valid`.

    By default IDs, emails and phones get it, and columns whose invalid values are flagged.
    """
    reason: bool = False
    """Add `COLUMN_reason`, which says why each value is valid or not."""
    fill: Scalar | Fill | None = None
    """What missing and cleared values become: a constant, or `median`, `mean` or `mode`."""
    outliers: Outliers | None = None
    """Look for outliers."""
    keep_original: bool = False
    """Add `COLUMN_original`, with the value as it came."""
    mask: Literal["redact", "last4"] | None = None
    """Write `****`, or `****` and the last four characters, wherever the value would appear."""
    drop: bool = False
    """Leave the column out of everything that is written. Rules, filters and derived columns can still use it."""

    @property
    def hidden(self) -> bool:
        return self.drop or self.mask is not None

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.on_invalid == "replace" and self.replace_with is None:
            raise ValueError("has on_invalid: replace, so it needs replace_with")
        if self.on_invalid != "replace" and self.replace_with is not None:
            raise ValueError("has replace_with, so it needs on_invalid: replace")
        if self.on_invalid == "cap" and self.min is None and self.max is None:
            raise ValueError("has on_invalid: cap, so it needs min or max")
        return self
