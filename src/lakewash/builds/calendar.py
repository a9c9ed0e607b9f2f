"""A dimension with a row for each day. Its key is the date as a number, such as 20240131."""

import datetime as dt

from lakewash.builds.dimension import unknown_member
from lakewash.builds.gold import Built, Gold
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


def calendar(gold: Gold, *, first: str, last: str, language: str, surrogate: str) -> Built:
    if gold.define([first, last, language, surrogate], {}, {}):
        return gold.unchanged()
    start, end = (dt.date.fromisoformat(one).toordinal() for one in (first, last))
    days = [day_columns(dt.date.fromordinal(number), language) for number in range(start, end + 1)]
    spark_types = {int: "bigint", str: "string", bool: "boolean", dt.date: "date"}
    types = {surrogate: "bigint"} | {name: spark_types[type(value)] for name, value in days[0].items()}
    rows = [(int(str(day["date"]).replace("-", "")), *day.values()) for day in days]
    return gold.write(
        gold.sql.union(unknown_member(gold.sql, types), gold.sql.from_rows(rows, types)),
        Layout(),
        f"from {first} to {last}",
        [],
        key=["date"],
        loads=[f"{first} {last}"],
        counts={"rows": len(rows) + 1, "highest": rows[-1][0]},
    )


def day_columns(day: dt.date, language: str) -> dict[str, object]:
    """Weeks and weekdays are those of ISO 8601, so Monday is 1."""
    week_year, week, weekday = day.isocalendar()
    return {
        "date": day,
        "year": day.year,
        "quarter": (day.month + 2) // 3,
        "month": day.month,
        "month_name": MONTH_NAMES[language].split()[day.month - 1],
        "year_month": day.isoformat()[:7],
        "day": day.day,
        "weekday": weekday,
        "weekday_name": WEEKDAY_NAMES[language].split()[weekday - 1],
        "is_weekend": weekday > 5,
        "week_year": week_year,
        "week": week,
    }
