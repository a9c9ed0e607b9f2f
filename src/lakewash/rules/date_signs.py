"""What a column's values show beyond their formats: that they are codes, their order, and their century.

Each function takes the column's shapes, as `evidence` in `kinds/date.py` writes them. Needs only the standard library.
"""

import datetime as dt
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from lakewash.rules.date_forms import COMPACT, SERIAL
from lakewash.rules.hints import hints

VOCABULARY = "date fecha time data datetime timestamp fec dob nacimiento nascimento birthday vencimiento caducidad"
_EITHER_ORDER = "(?:(?:0?[1-9]|1[0-2])[/.-]){2}[0-9]{4}"
_SHORT_YEAR = "[0-9]{1,2}[ /.-](?:[0-9]{1,2}|[A-Za-z]{3})[ /.-][0-9]{2}(?: |$)"
IN_DOUBT = f"{_EITHER_ORDER}|{_SHORT_YEAR}"
"""Dates that read in either order, or have a two-digit year. Their shapes keep the digits of the year."""

_EVENTS = (
    "dt day dia datum dates fechas fch yyyymmdd aaaammdd ymd alta baja inicio fin fim desde hasta start end from until "
    "created updated modified posted due born birth hired expiry expires emision entrega ingreso period periodo"
)
_CODES = (
    "part pieza peca item articulo artigo producto produto product material model modelo lote lot batch serial serie "
    "version versao release build firmware revision rev capitulo chapter seccion section apartado sort_code pn"
)
_EXCEL_EPOCH = dt.date(1899, 12, 30)
_ENOUGH_DISTINCT = 8


@dataclass(frozen=True)
class WrittenDate:
    """The three numbers of a date, in the order written. `middle` is 0 for a month's name."""

    first: int
    middle: int
    last: int


def _written_dates(shapes: Counter[str], year_digits: int) -> set[WrittenDate]:
    dates = set()
    for shape in shapes:
        match = re.match(IN_DOUBT, shape)
        if match:
            first, middle, last = re.split("[ /.-]", match[0].strip())
            if len(last) == year_digits:
                dates.add(WrittenDate(int(first), int(middle) if middle.isdigit() else 0, int(last)))
    return dates


def names_date(name: str) -> bool:
    """`fecha_lote` and `created`, but not `lote`."""
    return hints(name, VOCABULARY) or (hints(name, _EVENTS) and not names_code(name))


def names_code(name: str) -> bool:
    """A part, a batch, a version or the like."""
    return hints(name, _CODES)


def are_clearly_dates(shapes: Counter[str], name: str) -> bool:
    """Whether values such as `20240201` or `01.02.24` are dates, in a column whose name does not say so."""
    if any(re.match(r"[0-9]\.|[0-9]{2}\.[0-9]\.", shape) for shape in shapes):
        return False  # Versions have no leading zeros.
    compact = [shape for shape in shapes if re.fullmatch(COMPACT, shape)]
    unnamed = re.fullmatch(r".|column_[0-9]+", name) is not None
    return unnamed or not compact or len(compact) >= _ENOUGH_DISTINCT


def are_excel_days(shapes: Counter[str], first_year: int, last_year: int) -> bool:
    """Whether five-digit numbers fall in likely years, and are not dates such as 1/01/24 without their separators."""
    numbers = [(shape[:5], count) for shape, count in shapes.items() if re.fullmatch(SERIAL, shape)]
    years = [((_EXCEL_EPOCH + dt.timedelta(int(digits))).year, count) for digits, count in numbers]
    likely = sum(count for year, count in years if first_year <= year <= last_year)
    packed = all(1 <= int(digits[1:3]) <= 31 for digits, _ in numbers) and len({digits[0] for digits, _ in numbers}) > 1
    return likely >= 0.8 * sum(count for _, count in years) and not packed


def order_matters(shapes: Counter[str]) -> bool:
    """False if every date that reads in either order is one like 01/01/2024."""
    return any(date.first != date.middle for date in _written_dates(shapes, 4) | _written_dates(shapes, 2))


def order_of_sequence(shapes: Counter[str]) -> str | None:
    """`day` or `month`, if only with that coming first are the dates a monthly or quarterly series of several years.

    It is `either` for 01/01 to 12/01 of one year, which are its twelve months or twelve days of January.
    """
    dates = [date for date in _written_dates(shapes, 4) | _written_dates(shapes, 2) if date.middle]
    day_first = _months_covered([(date.last, date.middle, date.first) for date in dates])
    month_first = _months_covered([(date.last, date.first, date.middle) for date in dates])
    if bool(day_first) == bool(month_first):
        return None
    if len({date.last for date in dates}) > 1:
        return "day" if day_first else "month"
    return "either" if month_first == 12 else None


def _months_covered(dates: list[tuple[int, int, int]]) -> int:
    """How many months a regular series covers, or 0 if these years, months and days are not one. It may have gaps."""
    if len(dates) < 4 or len({day for _, _, day in dates}) > 1:
        return 0
    months = sorted({12 * year + month for year, month, _ in dates})
    step = min((later - earlier for earlier, later in pairwise(months)), default=1)
    covered = months[-1] - months[0] + step
    return covered if len(months) * step >= 0.8 * covered else 0


def may_be_year_first(shapes: Counter[str]) -> bool:
    """Whether dates such as 24-01-15 lie closer together, and in recent years, if the year comes first."""
    dates = _written_dates(shapes, 2)
    if not dates or not all(1 <= date.middle <= 12 and 1 <= date.last <= 31 for date in dates):
        return False
    firsts, lasts = [date.first for date in dates], [date.last for date in dates]
    if max(firsts) > dt.date.today().year % 100 + 1:
        return False
    years_closer = (max(lasts) - min(lasts)) - (max(firsts) - min(firsts))
    dashed = any(re.match("[0-9]{2}-", shape) for shape in shapes)
    # Monthly series such as 01-01-22 to 01-12-24 are ordinary, and a year seldom comes first without dashes.
    if max(firsts) <= 12:
        return dashed and years_closer > 10
    return years_closer > (0 if dashed else 3)


def fitting_latest_year(shapes: Counter[str], usual: int) -> int | None:
    """The last year that two digits mean here: this one, if that brings the dates closer together than `usual` does.

    It is None if every date is either far in the future or a century earlier.
    """
    this_year = dt.date.today().year
    written = {date.last for date in _written_dates(shapes, 2)}
    usual_years = [usual - (usual - year) % 100 for year in written]
    past_years = [this_year - (this_year - year) % 100 for year in written]
    if not written or max(usual_years) <= this_year:
        return usual
    if min(usual_years) > this_year + 5:
        return None
    return this_year if max(past_years) - min(past_years) < max(usual_years) - min(usual_years) else usual


def may_be_swapped(shapes: Counter[str]) -> bool:
    """Whether Excel may have read some dates in the wrong order, and left as text those that it then could not read.

    The true dates, which come as `yyyy-MM-dd`, are then all on the 12th or before, and no text reads in either order.
    """
    true_dates, texts = [], []
    for shape in shapes:
        match = re.match("(?:[0-9]{4}-([0-9]{2})-([0-9]{2}))|([0-9]{1,2})[/.-]([0-9]{1,2})[/.-]", shape)
        if match and match[1]:
            true_dates.append((int(match[1]), int(match[2])))
        elif match:
            texts.append(max(int(match[3]), int(match[4])))
    swappable = all(day <= 12 for _, day in true_dates) and any(day != month for month, day in true_dates)
    return swappable and min(texts, default=0) > 12
