"""Dates and times held as text. A time without a zone keeps its clock reading, as UTC."""

import datetime as dt
import re
from collections import Counter
from collections.abc import Sequence

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.messages import Message, with_advice
from lakewash.rules import date_forms as forms
from lakewash.rules.date_forms import EXCEL
from lakewash.rules.date_signs import IN_DOUBT, VOCABULARY
from lakewash.rules.date_verdict import MAY_BE_YEAR_FIRST, decide, latest_year
from lakewash.rules.hints import hints
from lakewash.rules.kind import DriftCheck, Kind, Reading, RowCheck, Settings, shape
from lakewash.rules.leftovers import FEW_IN

USUAL_FORMATS = ("yyyy-MM-dd", "yyyy-MM-dd HH:mm:ss", "yyyy-MM-dd'T'HH:mm:ss", "yyyy-MM-dd'T'HH:mm:ssXXX")
PLACEHOLDERS = [
    dt.date(1, 1, 1),
    dt.date(1753, 1, 1),
    dt.date(1899, 12, 30),
    dt.date(1900, 1, 1),
    dt.date(9999, 12, 31),
]
_ANY_DATE = ex.called("any date", forms.ANY_DATE)
_COMMON_YEAR = "(?:[0-9][13579]|[02468][26]|[13579][048])"
_END_OF_DAY = ex.called("end of day", "[0-9][ Tt]24:00")
_NO_SUCH_MOMENT = ex.called(
    "no such moment",
    rf"^(?:29[/.-]0?2|0?2[/.-]29)[/.-](?:[0-9][0-9])?{_COMMON_YEAR}(?: |\z)|^[0-9][0-9]{_COMMON_YEAR}[/.-]0?2[/.-]29"
    "|[0-9][ Tt](?:2[4-9]|[3-9][0-9]):[0-9]|[0-9][ Tt][0-9:]*:[6-9][0-9]",
)
"""29 February in a common year, or a time past the clock's end. A shape would hide both."""
_SERIAL = ex.called("excel serial", forms.SERIAL)
_EXCEL_EPOCH = -25_569  # 1899-12-30, in days from 1970
_ZONE_TOKEN = "[XZ]"
_HOUR = 3600 * ex.SECOND


def moment(text: Expr, formats: Sequence[str], latest: int, *, in_utc: bool = True) -> Expr:
    """A timestamp if any format has a time, and otherwise a date. Without `in_utc`, offsets are ignored."""
    turns: dict[int, list[str]] = {}  # A format that matches the same texts as an earlier one waits its turn.
    patterns: Counter[str] = Counter()
    for one in (one for one in formats if one != EXCEL):
        patterns[pattern := forms.compile_format(one)[0]] += 1
        turns.setdefault(patterns[pattern], []).append(one)
    readings = [_written(text, written, latest, in_utc) for written in turns.values()]
    return ex.coalesce(*readings, *([serial(text)] if EXCEL in formats else []))


def _written(text: Expr, formats: Sequence[str], latest: int, in_utc: bool) -> Expr:
    lettered = any(set(one) - set("yMdHms/-.: ") or "MMM" in one for one in formats)
    text = ex.lower(text) if lettered else text
    branches = []
    for spelled in formats:
        pattern, rewrite = forms.compile_format(spelled)
        whole = ex.called(f"date {spelled}", rf"^{pattern}\z")
        branches.append(
            (ex.contains(text, whole), text if spelled == "yyyy-MM-dd" else ex.substitute(text, whole, rewrite))
        )
    tokens = " ".join(formats) if in_utc else re.sub(_ZONE_TOKEN, "", " ".join(formats))
    return from_fields(ex.case(branches).named("fields"), tokens, ex.lit(latest))


def from_fields(fields: Expr, tokens: str, latest: Expr) -> Expr:
    """Read what `compile_format` writes, doing only the work that the formats' tokens call for."""
    timed = "mm" in tokens
    day = ex.piece(fields, "|", 0, 2).named("date_text") if timed else fields
    if "MMM" in tokens or "yy" in tokens.replace("yyyy", ""):
        year, month, rest = (ex.piece(day, "-", position, 3) for position in range(3))
        year, month = year.named("year"), month.named("month")
        in_window = ex.to_text(ex.subtract(latest, ex.modulo(ex.subtract(latest, ex.whole(year)), 100)))
        month = ex.coalesce(ex.lookup(month, forms.MONTHS), month) if "MMM" in tokens else month
        day = ex.concat(ex.when(ex.eq(ex.length(year), 2), in_window, year), "-", month, "-", rest)
        date = ex.convert(day.named("iso_date"), ex.DATE)
    else:
        date = ex.when(ex.ge(day, "0001"), ex.unchecked(day, ex.DATE))
    if not timed:
        return date
    clock, half, zone = (ex.piece(fields, "|", position, 4) for position in (1, 2, 3))
    clock, half, zone = clock.named("clock"), half.named("am_pm"), zone.named("zone")
    to_microseconds = ex.substitute(clock, ex.called("microseconds", "[.,]([0-9]{1,6})[0-9]*"), ".$1")
    micros = ex.clock_micros(ex.coalesce(to_microseconds, "0:00:00").named("clock_to_microseconds")).named(
        "time_of_day"
    )
    if "a" in tokens:
        in_half_day = ex.modulo(micros, 12 * _HOUR).named("time_in_half_day")
        morning = ex.when(ex.lt(micros, 13 * _HOUR), in_half_day)
        afternoon = ex.when(ex.ge(micros, _HOUR), ex.add(in_half_day, 12 * _HOUR))
        micros = ex.case([(ex.eq(half, "a"), morning), (ex.eq(half, "p"), afternoon)], micros)
    if re.search(_ZONE_TOKEN, tokens):
        micros = ex.subtract(micros, _offset(zone))
    return ex.from_micros(ex.add(ex.epoch_micros(date), micros).named("epoch_micros"))


def _offset(zone: Expr) -> Expr:
    digits = ex.concat(ex.replace(zone, ":", ""), "00").named("zone_digits")
    clock = ex.concat(ex.substring(digits, 1, 2), ":", ex.substring(digits, 3, 2), ":00").named("zone_clock")
    size = ex.clock_micros(clock).named("zone_offset")
    return ex.case([(ex.contains(zone, "^[+]"), size), (ex.contains(zone, "^-"), ex.subtract(0, size))], 0)


def serial(text: Expr) -> Expr:
    """Excel's count of days, to the nearest second."""
    number = ex.when(ex.matches(text, _SERIAL), ex.replace(text, ",", ".")).named("excel_text")
    days = ex.convert(number, ex.DOUBLE).named("excel_days")
    seconds = ex.convert(ex.round_to(ex.multiply(days, 86_400), 0), ex.INTEGER)
    return ex.from_micros(ex.add(ex.multiply(seconds, ex.SECOND), _EXCEL_EPOCH * ex.DAY).named("excel_micros"))


def read(text: Expr, settings: Settings) -> Reading:
    to, formats = ex.named_type(str(settings.type)), settings.formats or USUAL_FORMATS
    latest = settings.latest_year or latest_year("")
    full = moment(text, formats, latest)
    value = ex.convert(full, to)
    unread = ex.lower(ex.when(ex.is_null(full), text)).named("unread")
    listed = "|".join(forms.compile_format(one)[0] for one in formats if one != EXCEL) or forms.SERIAL
    drift_checks = [
        DriftCheck(
            (ex.matches(unread, _ANY_DATE) | ex.matches(unread, _SERIAL))
            & ~ex.matches(unread, ex.called("listed formats", listed))
            & ~ex.contains(unread, _NO_SUCH_MOMENT),
            Message("unlisted_date_format"),
        )
    ]
    cause = Message("end_of_day")
    drift_checks.append(DriftCheck(ex.contains(unread, _END_OF_DAY), cause))
    if value is not full:
        drift_checks.append(DriftCheck(ex.present(full) & ex.is_null(value), Message("times_in_dates")))
    notes = []
    if twofold := [one for one in formats if forms.swapped(one) not in formats]:
        flipped = ex.present(moment(unread, [forms.swapped(one) for one in twofold], latest)).named("other_order")
        proof = ex.present(value) & ex.contains(
            text, ex.called("over twelve", "^(?:[0-9]{1,2}[/.-])?(?:1[3-9]|[23][0-9])[/.-]")
        )
        cause = Message("date_order_changed", format=twofold[0])
        drift_checks.insert(0, DriftCheck(flipped, cause, certain=ex.gt(ex.count(flipped), ex.count(proof))))
        if settings.assumed:
            year_first = twofold[0].partition(" ")[0] == MAY_BE_YEAR_FIRST
            order = Message("day_first_assumed") if twofold[0][0] == "d" else Message("month_first_assumed")
            other = "yy-MM-dd" if year_first else forms.swapped(twofold[0])
            message = with_advice(order, Message("write_other_order", format=other))
            unproven = (
                ex.TRUE if year_first else ex.le(ex.multiply(ex.count(proof), FEW_IN), ex.count(ex.present(value)))
            )
            notes.append(
                RowCheck("ambiguous_order_assumed", ex.present(value), message, "decide", unproven, topic="assumed")
            )
    if short := [forms.compile_format(one)[0] for one in formats if "yy" in one and "yyyy" not in one]:
        message = Message("two_digit_years", first=latest - 99, last=latest)
        notes.append(RowCheck("two_digit_year", ex.matches(ex.lower(text), "|".join(short)), message, "warning"))
    rewrites = []
    if EXCEL in formats:
        rewrites.append(RowCheck("excel_serial", ex.matches(text, _SERIAL), Message("excel_day_numbers")))
    if any("ss" in one for one in formats):
        finer = is_finer(text)
        rewrites.append(RowCheck("finer_than_microsecond", finer, Message("cut_to_microsecond")))
    if re.search(_ZONE_TOKEN, " ".join(formats)):
        other_day = ex.ne(ex.date_of(full), ex.date_of(moment(text, formats, latest, in_utc=False)))
        rewrites.append(RowCheck("offset_day", other_day, Message("other_day_in_utc")))
    return Reading(value, rewrites=rewrites, checks=notes, drift_checks=drift_checks)


def is_finer(text: Expr) -> Expr:
    return ex.contains(text, ex.called("finer than microseconds", ":[0-9]{2}[.,][0-9]{6}0*[1-9]"))


def checks(value: Expr) -> list[RowCheck]:
    """Typed dates that are kept, but unlikely."""
    day = ex.date_of(value)
    placeholder = ex.is_in(day, PLACEHOLDERS)
    return [
        RowCheck("placeholder_date", placeholder, Message("placeholder_dates"), "warning"),
        RowCheck("date_before_1900", ex.lt(day, dt.date(1900, 1, 1)) & ~placeholder, Message("before_1900"), "warning"),
        RowCheck("date_in_future", ex.gt(day, ex.today()) & ~placeholder, Message("in_the_future"), "warning"),
    ]


def likely(name: str) -> str:
    return f"{forms.ANY_DATE}|{forms.SERIAL}" if hints(name, VOCABULARY) else forms.ANY_DATE


def evidence(text: Expr) -> Expr:
    """The shape, with the digits of the day and the month left in, and those of a year that may help to read it."""

    def keeping(size: int) -> Expr:
        return ex.concat(ex.substring(text, 0, size), shape(ex.substring(text, size, 60)))

    year_first = ex.concat("9999", ex.substring(keeping(10), 4))
    dated = ex.called("date in doubt", f"^({IN_DOUBT})")
    with_year = ex.concat(ex.extract(text, dated, 1), shape(ex.substring(ex.substitute(text, dated, ""), 0, 60)))
    branches = [
        (ex.contains(text, _NO_SUCH_MOMENT), ex.when(ex.contains(text, _END_OF_DAY), "end of day", "invalid")),
        (ex.contains(text, ex.called("eight digits", "^[0-9]{8}")), keeping(8)),
        (ex.contains(text, ex.called("year first", "^[0-9]{4}[/.-]")), year_first),
        (ex.contains(text, dated), with_year),
    ]
    return ex.lower(ex.case(branches, keeping(5)))


def ambiguities(text: Expr) -> Sequence[RowCheck]:
    """The questions for a column that stays text."""
    not_dates = ~ex.matches(ex.lower(text), _ANY_DATE) | ex.contains(text, _END_OF_DAY)
    has_other_values = ex.gt(ex.count(not_dates & ~ex.matches(text, _SERIAL)), 0)
    return [
        RowCheck(
            "ambiguous_order",
            ex.contains(text, "^[0-9]{1,2}[/.-][0-9]{1,2}[/.-]"),
            with_advice(Message("ambiguous_order"), Message("choose_date_order")),
            answers_to="order",
        ),
        RowCheck(
            "ambiguous_date",
            not_dates,
            with_advice(Message("not_dates"), Message("clear_them", lines="{type: date, on_invalid: clear}")),
            answers_to="date",
            shown=has_other_values,
        ),
        RowCheck(
            "ambiguous_date",
            ex.present(text),
            with_advice(Message("codes_or_dates"), Message("read_as_dates")),
            answers_to="date",
            shown=~has_other_values,
        ),
    ]


KIND = Kind(("date", "timestamp"), 5, likely, evidence, decide, read, ambiguities=ambiguities)
