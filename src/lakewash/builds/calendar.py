"""Build a calendar: a dimension with a row for each day. Its key is the date as a number, such as 20240131."""

import datetime as dt

from lakewash.builds.dimension import unknown_member
from lakewash.builds.file import Calendar
from lakewash.builds.gold import Built, GoldTable
from lakewash.runtime.tables import Layout

MONTH_NAMES = {
    "en": "January February March April May June July August September October November December",
    "es": "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "pt": "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
}
WEEKDAY_NAMES = {
    "en": "Monday Tuesday Wednesday Thursday Friday Saturday Sunday",
    "es": "lunes martes miércoles jueves viernes sábado domingo",
    "pt": "segunda-feira terça-feira quarta-feira quinta-feira sexta-feira sábado domingo",
}
_SPARK_TYPES = {int: "bigint", str: "string", bool: "boolean", dt.date: "date"}


def build_calendar(table: GoldTable, calendar: Calendar) -> Built:
    """Write a calendar, unless the table already holds the same one."""
    first, last, language = calendar.first, calendar.last, calendar.language
    previous = table.define([first, last, language, calendar.surrogate], inputs={}, exposed={})
    if previous:
        return table.unchanged()

    days = [dt.date.fromordinal(number) for number in range(first.toordinal(), last.toordinal() + 1)]
    rows = [(_day_key(day), *_day_columns(day, language).values()) for day in days]
    day_types = {name: _SPARK_TYPES[type(value)] for name, value in _day_columns(first, language).items()}
    types = {calendar.surrogate: "bigint"} | day_types
    return table.write(
        table.sql.union(unknown_member(table.sql, types), table.sql.from_rows(rows, types)),
        Layout(),
        counts={"rows": len(days) + 1, "highest": _day_key(last)},
        detail=f"from {first} to {last}",
        key=["date"],
        numbering=f"{first} {last}",
    )


def _day_key(day: dt.date) -> int:
    return day.year * 10_000 + day.month * 100 + day.day


def _day_columns(day: dt.date, language: str) -> dict[str, object]:
    """A day's row, without its key. Weeks and weekdays are those of ISO 8601, so Monday is 1."""
    week_year, week, weekday = day.isocalendar()
    return {
        "date": day,
        "year": day.year,
        "quarter": (day.month + 2) // 3,
        "month": day.month,
        "month_name": MONTH_NAMES[language].split()[day.month - 1],
        "year_month": f"{day.year:04}-{day.month:02}",
        "day": day.day,
        "weekday": weekday,
        "weekday_name": WEEKDAY_NAMES[language].split()[weekday - 1],
        "is_weekend": weekday > 5,
        "week_year": week_year,
        "week": week,
    }
