"""What the parts of a plan are made of: the base of every section, and the kinds of field."""

import datetime as dt
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from difflib import get_close_matches
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, WithJsonSchema

from lakewash import expr as ex
from lakewash.rules.date_forms import EXCEL, compile_format
from lakewash.rules.kinds import TYPES
from lakewash.rules.locales import LOCALES, NUMBERINGS
from lakewash.rules.names import REFUSED

# What every part of a plan has in common.


class Section(BaseModel):
    """Unknown keys are errors. The docstring under each field is its entry in the reference page."""

    model_config = ConfigDict(extra="forbid", validate_assignment=True, defer_build=True, populate_by_name=True)


# The kinds of field in a plan, each checked when the plan loads.


_SYNONYMS = {"string": "text", "str": "text", "int": "integer", "bigint": "integer", "long": "integer"}
_SYNONYMS |= {"float": "double", "datetime": "timestamp", "number": "decimal", "dni": "spanish_id"}


def nearest(word: str, choices: Sequence[str]) -> str:
    """The end of an error message: the nearest valid spelling, or else all of them."""
    lowered = {choice.lower(): choice for choice in choices}
    if close := get_close_matches(word.lower(), lowered, 1):
        return f"Did you mean {lowered[close[0]]}?"
    return f"Choose from {', '.join(choices[:30])}."


def _as_written(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float | Decimal | dt.date) else value


def _checked(check: Callable[[str], object]) -> AfterValidator:
    def validate(value: str) -> str:
        check(value)
        return value

    return AfterValidator(validate)


def _one_of(choices: Sequence[str]) -> AfterValidator:
    def check(value: str) -> None:
        if value not in choices:
            raise ValueError(f"cannot be {value}. {nearest(value, choices)}")

    return _checked(check)


def _type_name(name: str) -> str:
    name = name.replace(" ", "")
    if sized := re.fullmatch(r"decimal\(([0-9]+),([0-9]+)\)", name):
        if not int(sized[2]) <= int(sized[1]) <= 38 or not int(sized[1]):
            raise ValueError("needs a precision from 1 to 38, and a scale no larger")
    elif name.startswith("decimal"):
        raise ValueError('needs a precision and a scale, in quotes: "decimal(18,2)"')
    elif name not in TYPES:
        raise ValueError(f"cannot be {name}. {nearest(_SYNONYMS.get(name.lower(), name), TYPES)}")
    return name


def _sql(sql: str) -> None:
    from lakewash.expr.sql import parse

    parse(sql)


def _output_name(name: str) -> None:
    if not name or re.search(REFUSED, name):
        raise ValueError("cannot be empty or hold white space or any of ,;{}()= which Delta refuses")


def _table_name(name: str) -> None:
    if not re.fullmatch("[a-z0-9_]{1,240}", name) or name.isdigit():
        raise ValueError("must be lowercase ASCII letters, digits and underscores, and not all digits")


def _limit(limit: str) -> None:
    if not re.fullmatch(r"[0-9]+|[0-9]+(\.[0-9]+)? ?%", limit):
        raise ValueError("must be a number of rows, such as 100, or a share, such as 5%")


_TYPE_SCHEMA = {
    "anyOf": [{"enum": [name for name in TYPES if name != "decimal"]}, {"pattern": r"^decimal\(\d+, ?\d+\)$"}]
}

Scalar = Annotated[str, BeforeValidator(_as_written), WithJsonSchema({"type": ["string", "number", "boolean"]})]
"""Kept as written, so that `08001` and `NO` survive, and read later by the column's type."""
Names = Annotated[
    list[Scalar],
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value]),
    WithJsonSchema({"type": ["array", "string"], "items": {"type": ["string", "number"]}}),
]
TypeName = Annotated[str, AfterValidator(_type_name), WithJsonSchema({"type": "string", **_TYPE_SCHEMA})]
Pattern = Annotated[Scalar, _checked(ex.portable)]
Sql = Annotated[Scalar, _checked(_sql)]
DateFormat = Annotated[str, _checked(lambda spelled: spelled == EXCEL or compile_format(spelled))]
OutputName = Annotated[Scalar, _checked(_output_name)]
TableName = Annotated[str, _checked(_table_name)]
Limit = Annotated[Scalar, _checked(_limit)]
LocaleName = Annotated[str, _one_of([*LOCALES]), WithJsonSchema({"enum": [*LOCALES]})]
Country = Annotated[str, _one_of([*NUMBERINGS]), WithJsonSchema({"enum": [*NUMBERINGS]})]
