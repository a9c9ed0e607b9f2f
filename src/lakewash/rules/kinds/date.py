"""Dates and times held as text. A time without a zone keeps its clock reading, as UTC."""

import datetime as dt
from collections import Counter
from collections.abc import Sequence

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.rules import date_forms as forms
from lakewash.rules.date_forms import EXCEL
from lakewash.rules.date_verdict import MAY_BE_YEAR_FIRST, VOCABULARY, decide, latest_year
from lakewash.rules.hints import hints
from lakewash.rules.kind import Kind, Misfit, Reading, Remark, Settings, shape
from lakewash.rules.leftovers import FEW_IN, MEND_SLIPS

USUAL_FORMATS = ("yyyy-MM-dd", "yyyy-MM-dd HH:mm:ss", "yyyy-MM-dd'T'HH:mm:ss", "yyyy-MM-dd'T'HH:mm:ssXXX")
PLACEHOLDERS = [
    dt.date(1, 1, 1),
    dt.date(1753, 1, 1),
    dt.date(1899, 12, 30),
    dt.date(1900, 1, 1),
    dt.date(9999, 12, 31),
]
_ANY_DATE = ex.called("any date", forms.ANY_DATE)
_EXCEL_EPOCH = -25_569  # 1899-12-30, in days from 1970
_HOUR = 3600 * ex.SECOND


def moment(text: Expr, formats: Sequence[str], latest: int) -> Expr:
    """A timestamp if any format has a time, and otherwise a date."""
    turns: dict[int, list[str]] = {}  # A format that matches the same texts as an earlier one waits its turn.
    patterns: Counter[str] = Counter()
    for one in (one for one in formats if one != EXCEL):
        patterns[pattern := forms.compile_format(one)[0]] += 1
        turns.setdefault(patterns[pattern], []).append(one)
    readings = [_written(text, written, latest) for written in turns.values()]
    return ex.coalesce(*readings, *([serial(text)] if EXCEL in formats else []))


def _written(text: Expr, formats: Sequence[str], latest: int) -> Expr:
    lettered = any(set(one) - set("yMdHms/-.: ") or "MMM" in one for one in formats)
    text = ex.lower(text) if lettered else text
    branches = []
    for spelled in formats:
        pattern, rewrite = forms.compile_format(spelled)
        whole = ex.called(f"date {spelled}", rf"^{pattern}\z")
        branches.append(
            (ex.contains(text, whole), text if spelled == "yyyy-MM-dd" else ex.substitute(text, whole, rewrite))
        )
    return from_fields(ex.case(branches).named("fields"), " ".join(formats), ex.lit(latest))


def from_fields(fields: Expr, tokens: str, latest: Expr) -> Expr:
    """Read what `compile_format` writes, doing only the work that the formats' tokens call for."""
    timed = "mm" in tokens
    day = ex.piece(fields, "|", 0, 2) if timed else fields
    if "MMM" in tokens or "yy" in tokens.replace("yyyy", ""):
        year, month, rest = (ex.piece(day, "-", position, 3) for position in range(3))
        in_window = ex.to_text(ex.subtract(latest, ex.modulo(ex.subtract(latest, ex.whole(year)), 100)))
        month = ex.coalesce(ex.lookup(month, forms.MONTHS), month) if "MMM" in tokens else month
        day = ex.concat(ex.when(ex.eq(ex.length(year), 2), in_window, year), "-", month, "-", rest)
        date = ex.convert(day, ex.DATE)
    else:
        date = ex.when(ex.ge(day, "0001"), ex.unchecked(day, ex.DATE))
    if not timed:
        return date
    clock, half, zone = (ex.piece(fields, "|", position, 4) for position in (1, 2, 3))
    micros = ex.clock_micros(ex.coalesce(ex.substitute(clock, "[.,]([0-9]{1,6})[0-9]*", ".$1"), "0:00:00"))
    if "a" in tokens:
        morning = ex.when(ex.lt(micros, 13 * _HOUR), ex.modulo(micros, 12 * _HOUR))
        afternoon = ex.when(ex.ge(micros, _HOUR), ex.add(ex.modulo(micros, 12 * _HOUR), 12 * _HOUR))
        micros = ex.case([(ex.eq(half, "a"), morning), (ex.eq(half, "p"), afternoon)], micros)
    if "X" in tokens or "Z" in tokens:
        micros = ex.subtract(micros, _offset(zone))
    return ex.from_micros(ex.add(ex.epoch_micros(date), micros))


def _offset(zone: Expr) -> Expr:
    digits = ex.concat(ex.replace(zone, ":", ""), "00")
    size = ex.clock_micros(ex.concat(ex.substring(digits, 1, 2), ":", ex.substring(digits, 3, 2), ":00"))
    return ex.case([(ex.contains(zone, "^[+]"), size), (ex.contains(zone, "^-"), ex.subtract(0, size))], 0)


def serial(text: Expr) -> Expr:
    """Excel's count of days, to the nearest second."""
    days = ex.convert(ex.when(ex.matches(text, forms.SERIAL), ex.replace(text, ",", ".")), ex.DOUBLE)
    seconds = ex.convert(ex.round_to(ex.multiply(days, 86_400), 0), ex.INTEGER)
    return ex.from_micros(ex.add(ex.multiply(seconds, ex.SECOND), _EXCEL_EPOCH * ex.DAY))


def read(text: Expr, settings: Settings) -> Reading:
    to, formats = ex.named_type(str(settings.type)), settings.formats or USUAL_FORMATS
    latest = settings.latest_year or latest_year("")
    full = moment(text, formats, latest)
    value = ex.convert(full, to)
    unread = ex.lower(ex.when(ex.is_null(full), text)).named("unread")
    listed = "|".join(forms.compile_format(one)[0] for one in formats if one != EXCEL) or forms.SERIAL
    misfits = [
        Misfit(
            ex.matches(unread, _ANY_DATE) & ~ex.matches(unread, ex.called("listed formats", listed)),
            "dates in a format that the plan does not list",
        )
    ]
    if value is not full:
        misfits.append(
            Misfit(
                ex.present(full) & ex.is_null(value), "times of day, which a date would lose; make the type timestamp"
            )
        )
    notes = []
    if twofold := [one for one in formats if forms.swapped(one) not in formats]:
        flipped = ex.present(moment(unread, [forms.swapped(one) for one in twofold], latest)).named("other_order")
        proof = ex.present(value) & ex.contains(
            text, ex.called("over twelve", "^(?:[0-9]{1,2}[/.-])?(?:1[3-9]|[23][0-9])[/.-]")
        )
        cause = f"the order of day and month seems to have changed; the plan says {twofold[0]}; {MEND_SLIPS}"
        misfits.insert(0, Misfit(flipped, cause, certain=ex.gt(ex.count(flipped), ex.count(proof))))
        if settings.assumed:
            year_first = twofold[0].partition(" ")[0] == MAY_BE_YEAR_FIRST
            first, other = (
                "day" if twofold[0][0] == "d" else "month",
                "yy-MM-dd" if year_first else forms.swapped(twofold[0]),
            )
            message = f"{first} first is assumed. For the other order, write formats: [{other}]"
            unproven = (
                ex.TRUE if year_first else ex.le(ex.multiply(ex.count(proof), FEW_IN), ex.count(ex.present(value)))
            )
            notes.append(Remark("ambiguous_order_assumed", ex.present(value), message, "decide", unproven))
    if short := [forms.compile_format(one)[0] for one in formats if "yy" in one and "yyyy" not in one]:
        message = f"two-digit years, read as {latest - 99} to {latest}; latest_year sets the range"
        notes.append(Remark("two_digit_year", ex.matches(ex.lower(text), "|".join(short)), message, "warning"))
    rewrites = []
    if EXCEL in formats:
        rewrites.append(Remark("excel_serial", ex.matches(text, forms.SERIAL), "Excel day numbers read as dates"))
    if any("ss" in one for one in formats):
        finer = is_finer(text)
        rewrites.append(
            Remark("finer_than_microsecond", finer, "times cut to the microsecond, the finest that Delta holds")
        )
    return Reading(value, rewrites=rewrites, remarks=notes, misfits=misfits)


def is_finer(text: Expr) -> Expr:
    return ex.contains(text, ":[0-9]{2}[.,][0-9]{6}0*[1-9]")


def remarks(value: Expr) -> list[Remark]:
    """Typed dates that are kept, but unlikely."""
    day = ex.date_of(value)
    placeholder = ex.is_in(day, PLACEHOLDERS)
    return [
        Remark("placeholder_date", placeholder, "dates that systems use for unknown or never; kept", "warning"),
        Remark("date_before_1900", ex.lt(day, dt.date(1900, 1, 1)) & ~placeholder, "before 1900; kept", "warning"),
        Remark("date_in_future", ex.gt(day, ex.today()) & ~placeholder, "in the future; kept", "warning"),
    ]


def likely(name: str) -> str:
    return f"{forms.ANY_DATE}|{forms.SERIAL}" if hints(name, VOCABULARY) else forms.ANY_DATE


def evidence(text: Expr) -> Expr:
    """The shape, with the digits of the day and the month left in."""

    def keeping(size: int) -> Expr:
        return ex.concat(ex.substring(text, 0, size), shape(ex.substring(text, size, 60)))

    year_first = ex.concat("9999", ex.substring(keeping(10), 4))
    return ex.lower(
        ex.case(
            [(ex.contains(text, "^[0-9]{8}"), keeping(8)), (ex.contains(text, "^[0-9]{4}[/.-]"), year_first)],
            keeping(5),
        )
    )


def ambiguities(text: Expr) -> Sequence[Remark]:
    return [
        Remark(
            "ambiguous_order",
            ex.contains(text, "^[0-9]{1,2}[/.-][0-9]{1,2}[/.-]"),
            "dates that disagree on the order of day and month, so the column stays text. "
            "To settle it, write {type: date, formats: [dd/MM/yyyy]}",
        ),
        Remark(
            "ambiguous_date",
            ~ex.matches(ex.lower(text), _ANY_DATE),
            "not dates, and may be real data, so the column stays text. To clear them, write {type: date}",
        ),
    ]


KIND = Kind(("date", "timestamp"), 5, likely, evidence, decide, read, ambiguities=ambiguities)
