"""The base class of a plan's sections, and the types of their fields, each checked when the plan loads.

A check raises a ValueError whose text continues a sentence about the key: "columns.age.type cannot be ...".
"""

import datetime as dt
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from difflib import get_close_matches
from functools import cache
from typing import Annotated
from zoneinfo import available_timezones

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, WithJsonSchema

from lakewash import expr as ex
from lakewash.expr.types import MAX_PRECISION
from lakewash.rules.kinds import TYPES
from lakewash.rules.kinds.date import pattern_of
from lakewash.rules.locales import LOCALES, NUMBERINGS
from lakewash.rules.names import REFUSED


class Section(BaseModel):
    """A mapping in a plan. An unknown key is an error. The docstring under each field is its entry in the reference."""

    model_config = ConfigDict(extra="forbid", validate_assignment=True, defer_build=True, populate_by_name=True)


_SYNONYMS = {
    "string": "text",
    "str": "text",
    "int": "integer",
    "bigint": "integer",
    "long": "integer",
    "float": "double",
    "datetime": "timestamp",
    "number": "decimal",
    "dni": "spanish_id",
}
"""Names that people try for a type. They are refused, but the error suggests the right one."""
_MAX_CHOICES_LISTED = 30
_ZONE_AREAS = tuple(
    f"{area}/"
    for area in [
        "Africa",
        "America",
        "Antarctica",
        "Arctic",
        "Asia",
        "Atlantic",
        "Australia",
        "Etc",
        "Europe",
        "Indian",
        "Pacific",
    ]
)


def nearest(word: str, choices: Sequence[str]) -> str:
    """Write the last sentence of an error about a wrong word: the nearest valid spelling, or else the choices."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    close = get_close_matches(word.lower(), by_lower_case, n=1)
    if close:
        return f"Did you mean {by_lower_case[close[0]]}?"
    return f"Choose from {', '.join(choices[:_MAX_CHOICES_LISTED])}."


def _as_written(value: object) -> object:
    """Turn a Python number, date or boolean into the text that YAML would have for it."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float | Decimal | dt.date) else value


def _checked(check: Callable[[str], object]) -> AfterValidator:
    """Make a validator that calls `check`, which may raise, and keeps the value as it is."""

    def validate(value: str) -> str:
        check(value)
        return value

    return AfterValidator(validate)


def _one_of(choices: Sequence[str]) -> AfterValidator:
    def check(value: str) -> None:
        if value not in choices:
            raise ValueError(f"cannot be {value}. {nearest(value, choices)}")

    return _checked(check)


def _normalise_type_name(name: str) -> str:
    name = name.replace(" ", "")
    sized = re.fullmatch(r"decimal\((?P<precision>[0-9]+),(?P<scale>[0-9]+)\)", name)
    if sized:
        precision = int(sized["precision"])
        if not 1 <= precision <= MAX_PRECISION or int(sized["scale"]) > precision:
            raise ValueError("needs a precision from 1 to 38, and a scale no larger")
    elif name.startswith("decimal"):
        raise ValueError('needs a precision and a scale, in quotes: "decimal(18,2)"')
    elif name not in TYPES:
        raise ValueError(f"cannot be {name}. {nearest(_SYNONYMS.get(name.lower(), name), TYPES)}")
    return name


def _check_sql(sql: str) -> None:
    from lakewash.expr.sql import parse  # sqlglot is slow to import, and most plans have no SQL.

    parse(sql)


def _check_date_format(date_format: str) -> None:
    pattern_of(date_format)


def _check_output_name(name: str) -> None:
    if not name or re.search(REFUSED, name):
        raise ValueError("cannot be empty or hold white space or any of ,;{}()= which Delta refuses")


def _check_table_name(name: str) -> None:
    if not re.fullmatch("[a-z0-9_]{1,240}", name) or name.isdigit():
        raise ValueError("must be lowercase ASCII letters, digits and underscores, and not all digits")


def _check_limit(limit: str) -> None:
    if not re.fullmatch(r"[0-9]+|[0-9]+(\.[0-9]+)? ?%", limit):
        raise ValueError("must be a number of rows, such as 100, or a share, such as 5%")


@cache  # To list them, Python opens every file of its zone database.
def _time_zones() -> list[str]:
    return sorted(zone for zone in available_timezones() if zone == "UTC" or zone.startswith(_ZONE_AREAS))


def _check_time_zone(name: str) -> None:
    """Accept an IANA name such as `Europe/Madrid`, or `UTC`. Engines differ on abbreviations such as `CET`."""
    zones = _time_zones()
    if name in zones:
        return
    by_spelling = {spelling.lower(): zone for zone in zones for spelling in (zone, zone.rpartition("/")[2])}
    is_offset = re.search("[0-9]", name)  # Etc/GMT+1 looks like UTC+1, but is an hour behind.
    close = [] if is_offset else get_close_matches(name.lower().replace(" ", "_"), by_spelling, n=1, cutoff=0.8)
    if close:
        raise ValueError(f"cannot be {name}. Did you mean {by_spelling[close[0]]}?")
    raise ValueError(f"cannot be {name}. Write the IANA name of a time zone, such as Europe/Madrid, or UTC.")


_TYPE_SCHEMA = {
    "anyOf": [{"enum": [name for name in TYPES if name != "decimal"]}, {"pattern": r"^decimal\(\d+, ?\d+\)$"}]
}

Scalar = Annotated[str, BeforeValidator(_as_written), WithJsonSchema({"type": ["string", "number", "boolean"]})]
"""A single value. It is kept as written, so that `08001` and `NO` survive, and is read later by the column's type."""
Names = Annotated[
    list[Scalar],
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value]),
    WithJsonSchema({"type": ["array", "string"], "items": {"type": ["string", "number"]}}),
]
"""A list of values. A single value is taken for a list of one."""
TypeName = Annotated[str, AfterValidator(_normalise_type_name), WithJsonSchema({"type": "string", **_TYPE_SCHEMA})]
Pattern = Annotated[Scalar, _checked(ex.portable)]
Sql = Annotated[Scalar, _checked(_check_sql)]
DateFormat = Annotated[str, _checked(_check_date_format)]
OutputName = Annotated[Scalar, _checked(_check_output_name)]
TableName = Annotated[str, _checked(_check_table_name)]
Limit = Annotated[Scalar, _checked(_check_limit)]
LocaleName = Annotated[str, _one_of(list(LOCALES)), WithJsonSchema({"enum": list(LOCALES)})]
Country = Annotated[str, _one_of(list(NUMBERINGS)), WithJsonSchema({"enum": list(NUMBERINGS)})]
TimeZoneName = Annotated[str, _checked(_check_time_zone)]
