"""Write the typed values of a workbook or a JSON document as text that can be read in one way only."""

import json
import re
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import NamedTuple

from lakewash.findings import Finding
from lakewash.messages import Message

AMBIGUOUS = r"^(-?[0-9]{1,3}\.[0-9]{3})$"
"""A number whose point could as well group thousands. One more zero settles it."""

_AMBIGUOUS_NUMBER = re.compile(AMBIGUOUS)
_AMOUNT = re.compile(r"[^0-9.,]{0,5}([0-9.,][0-9.,' \xa0\u202f]*?)[^0-9.,]{0,5}")
"""A number held as text, perhaps with a short unit on either side."""
_EITHER_MARK = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_DECIMAL_COMMA = re.compile(r"[^,]*,[0-9]+|[0-9]{1,3}(\.[0-9]{3}){2,}")
_DECIMAL_POINT = re.compile(r"[^.]*\.[0-9]+|[0-9]{1,3}(,[0-9]{3}){2,}")
_CODE = re.compile(r"[A-Za-z]+-?[0-9]+")
_BARE = uuid.uuid4().hex[:16]
"""A mark that no text has."""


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
    """How a column's true numbers are written."""

    comma: bool = False
    """With a decimal comma."""
    padded: bool = True
    """With a fourth decimal where three could be taken for a group of thousands."""


PLAIN = Style()


@dataclass
class Tally:
    """Counts of the values in one column that decide its `Style`."""

    fractions: int = 0
    """True numbers that have decimals."""
    commas: int = 0
    """Texts that show a decimal comma."""
    points: int = 0
    """Texts that show a decimal point."""
    ambiguous: int = 0
    """Texts such as `1.500`, whose mark may be decimal or may group thousands."""
    codes: int = 0
    """Texts such as `A1`."""
    dates: int = 0
    """True dates and timestamps."""

    def add(self, value: object, times: int = 1) -> None:
        """Count a value that occurs so many times."""
        if isinstance(value, float | Decimal):
            if "." in _digits(value):
                self.fractions += times
        elif isinstance(value, Quantity):
            self.add(value.number, times)
        elif isinstance(value, date):
            self.dates += times
        elif isinstance(value, str) and _CODE.fullmatch(value):
            self.codes += times
        elif isinstance(value, str) and ("," in value or "." in value):
            self._add_text_with_mark(value, times)

    def _add_text_with_mark(self, text: str, times: int) -> None:
        amount = _AMOUNT.fullmatch(text[:60])
        if amount is None:
            return
        number = amount[1]
        if _EITHER_MARK.fullmatch(number):
            self.ambiguous += times
            return
        if _DECIMAL_COMMA.fullmatch(number):
            self.commas += times
        if _DECIMAL_POINT.fullmatch(number):
            self.points += times

    @property
    def style(self) -> Style:
        """The style in which true numbers agree with the text around them.

        Beside codes such as A1 a number is a code too, and must keep its digits as they are.
        """
        return Style(comma=self.fractions > 0 and self.commas > self.points, padded=not (self.codes and self.fractions))

    def findings(self, column: str) -> list[Finding]:
        """Report ambiguous text whose mark would seem to be settled by the points that the reader itself writes."""
        if not (self.fractions and self.ambiguous) or self.commas or self.points:
            return []
        message = Message("numbers_stored_as_text")
        return [
            Finding(column, "ambiguous_text_number", self.ambiguous, message, "decide", topic="unproven_decimal_mark")
        ]


def native_columns(tallies: Mapping[str, Tally]) -> dict[str, bool]:
    """Return the value of `Source.native` for columns with these tallies."""
    return {
        name: bool(tally.fractions) and not (tally.commas or tally.points or tally.ambiguous)
        for name, tally in tallies.items()
        if tally.fractions or tally.dates
    }


def to_text(value: object, style: Style = PLAIN) -> str | None:
    """Write a value as text. A missing value stays None."""
    match value:
        case None | str():
            return value
        case bool():
            return "true" if value else "false"
        case float() | Decimal():
            number = _digits(value)
            if style.padded and _AMBIGUOUS_NUMBER.match(number):
                number += "0"
            return number.replace(".", ",") if style.comma else number
        case Quantity(amount, sign, leads=True):
            return f"{sign}{to_text(amount, style)}"
        case Quantity(amount, "%"):
            return f"{to_text(amount, style)}%"
        case Quantity(amount, sign):
            return f"{to_text(amount, style)} {sign}"
        case datetime():
            return value.isoformat(" ")
        case date() | time():
            return value.isoformat()
        case timedelta():
            return _duration_text(value)
        case dict() | list() | RepeatedKeys():
            return to_json(value)
    return str(value)


def _digits(value: float | Decimal) -> str:
    """Write a number with no exponent, unless that would take hundreds of zeros."""
    exact = value if isinstance(value, Decimal) else Decimal(str(value))
    return f"{exact:f}" if abs(exact.adjusted()) < 400 else str(exact)


def _duration_text(duration: timedelta) -> str:
    """Write a duration as hours, minutes and seconds, such as `36:05:00`."""
    sign = "-" if duration.days < 0 else ""
    minutes, rest = divmod(abs(duration), timedelta(minutes=1))
    seconds = time(0, 0, rest.seconds, rest.microseconds).isoformat().removeprefix("00:00:")
    return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{seconds}"


def to_json(value: object) -> str:
    """Write a value as compact JSON in which numbers keep every digit."""
    return _ENCODER.encode(value).replace(f'"{_BARE}', "").replace(f'{_BARE}"', "")


class _RepeatableKey(str):
    """A key that equals no other, so that a dictionary can hold its text twice."""

    __eq__, __hash__ = object.__eq__, object.__hash__


def _encodable(value: object) -> object:
    """Stand in for a value that `json` cannot write. A decimal goes as a marked text, whose quotes are then removed."""
    if isinstance(value, Decimal):
        return f"{_BARE}{value}{_BARE}"
    if isinstance(value, RepeatedKeys):
        return {_RepeatableKey(key): item for key, item in value.pairs}
    return str(value)


_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":"), default=_encodable)
