"""Write the typed values of a workbook or a JSON document as text that can be read in one way only."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import NamedTuple

from lakewash.findings import Finding
from lakewash.messages import Message

AMBIGUOUS = r"^(-?[0-9]{1,3}\.[0-9]{3})$"
"""A number whose point could as well group thousands. One more zero settles it."""

_PLAIN_AMBIGUOUS = re.compile(AMBIGUOUS)
_AMOUNT = re.compile(r"[^0-9.,]{0,5}([0-9.,][0-9.,' \xa0\u202f]*?)[^0-9.,]{0,5}")
_EITHER = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_CODE = re.compile(r"[A-Za-z]+-?[0-9]+")
_COMMA = re.compile(r"[^,]*,[0-9]+|[0-9]{1,3}(\.[0-9]{3}){2,}")
_POINT = re.compile(r"[^.]*\.[0-9]+|[0-9]{1,3}(,[0-9]{3}){2,}")


@dataclass(frozen=True)
class RepeatedKeys:
    """A JSON object that gives a key twice, which a dictionary cannot hold."""

    pairs: list[tuple[str, object]]


@dataclass(frozen=True)
class Quantity:
    """A number with the currency, percent or other sign that its cell shows before or after it."""

    number: Decimal
    sign: str
    leads: bool


class Style(NamedTuple):
    comma: bool = False
    padded: bool = True


PLAIN = Style()


@dataclass
class Marks:
    """Which decimal marks the cells of one column show, and how many are true fractions or dates."""

    fractions: int = 0
    commas: int = 0
    points: int = 0
    either: int = 0
    codes: int = 0
    dates: int = 0

    def see(self, value: object, times: int = 1) -> None:
        if isinstance(value, float | Decimal):
            self.fractions += times * ("." in _number(value))
        elif isinstance(value, Quantity):
            self.see(value.number, times)
        elif isinstance(value, date):
            self.dates += times
        elif isinstance(value, str) and _CODE.fullmatch(value):
            self.codes += times
        elif isinstance(value, str) and ("," in value or "." in value) and (amount := _AMOUNT.fullmatch(value[:60])):
            if _EITHER.fullmatch(amount[1]):
                self.either += times
            else:
                self.commas += times * bool(_COMMA.fullmatch(amount[1]))
                self.points += times * bool(_POINT.fullmatch(amount[1]))

    @property
    def comma(self) -> bool:
        """Whether native fractions must take a comma to agree with the text around them."""
        return self.fractions > 0 and self.commas > self.points

    @property
    def style(self) -> Style:
        """Beside codes such as A1 a number is a code too, and must keep its digits as they are."""
        return Style(self.comma, padded=not (self.codes and self.fractions))

    def findings(self, column: str) -> list[Finding]:
        if not (self.fractions and self.either) or self.commas or self.points:
            return []
        message = Message("numbers_stored_as_text")
        return [Finding(column, "ambiguous_text_number", self.either, message, "decide", topic="unproven_decimal_mark")]


def written(marks: Mapping[str, Marks]) -> dict[str, bool]:
    """The value of `Source.native`."""
    return {
        name: bool(column.fractions) and not (column.commas or column.points or column.either)
        for name, column in marks.items()
        if column.fractions or column.dates
    }


def text(value: object, style: Style = PLAIN) -> str | None:
    match value:
        case None | str():
            return value
        case bool():
            return "true" if value else "false"
        case float() | Decimal():
            number = _number(value)
            number += "0" if style.padded and _PLAIN_AMBIGUOUS.match(number) else ""
            return number.replace(".", ",") if style.comma else number
        case Quantity(amount, sign, leads=True):
            return f"{sign}{text(amount, style)}"
        case Quantity(amount, sign):
            return f"{text(amount, style)}{sign}" if sign == "%" else f"{text(amount, style)} {sign}"
        case datetime():
            return value.isoformat(" ")
        case date() | time():
            return value.isoformat()
        case timedelta():
            minutes, rest = divmod(abs(value), timedelta(minutes=1))
            seconds = time(0, 0, rest.seconds, rest.microseconds).isoformat()[6:]
            return f"{'-' if value.days < 0 else ''}{minutes // 60:02}:{minutes % 60:02}:{seconds}"
        case dict() | list() | RepeatedKeys():
            return json_text(value)
    return str(value)


def _number(value: float | Decimal) -> str:
    exact = value if isinstance(value, Decimal) else Decimal(str(value))
    return f"{exact:f}" if abs(exact.adjusted()) < 400 else str(exact)


def json_text(value: object) -> str:
    """Compact JSON in which numbers keep every digit."""
    match value:
        case dict() | RepeatedKeys():
            pairs = value.items() if isinstance(value, dict) else value.pairs
            return "{" + ",".join(f"{json_text(str(key))}:{json_text(item)}" for key, item in pairs) + "}"
        case list():
            return "[" + ",".join(map(json_text, value)) + "]"
        case Decimal():
            return str(value)
    return json.dumps(value, ensure_ascii=False, default=str)
