"""Whether a column holds dates, and how they are written. Needs only the standard library."""

import datetime as dt
import re
from collections import Counter
from dataclasses import replace

from lakewash.rules.date_forms import EXCEL, DateEvidence, formats_in, proven_orders, weigh_dates
from lakewash.rules.date_signs import (
    VOCABULARY,
    are_clearly_dates,
    are_excel_days,
    fitting_latest_year,
    may_be_swapped,
    may_be_year_first,
    names_code,
    names_date,
    order_matters,
    order_of_sequence,
)
from lakewash.rules.hints import hints, names_identifier, names_measure, words
from lakewash.rules.leftovers import are_slips, may_be_slips
from lakewash.rules.locales import LOCALES
from lakewash.rules.verdicts import Context, Verdict, unsettled

MAY_BE_YEAR_FIRST = "dd-MM-yy"
"""24-01-15 is as often 2024-01-15, and no value can rule that out."""
_YEARS_AHEAD = 20
_CODE_LIKE = {EXCEL, "yyyyMMdd", "dd.MM.yy"}


def latest_year(name: str) -> int:
    """The last year that two digits can mean: this one for births, 70 on for expiries, and otherwise 20 on."""
    this_year = dt.date.today().year
    if re.search(r"nacim|nasc|nac\b|birth|\bborn|\bdob\b", " ".join(words(name))):
        return this_year
    expiry = hints(name, "caducidad vencimiento vencimento validade validez expiry expiration expires maturity")
    return this_year + (70 if expiry else _YEARS_AHEAD)


def judge_dates(shapes: Counter[str], context: Context, found: DateEvidence | None = None) -> Verdict | None:
    """How a column of dates is written, or why it stays text. `found` is what its shapes show, if already known."""
    found = found or weigh_dates(shapes)
    readable = found.formats.total() - found.impossible
    if not readable or (not context.stated and found.impossible > max(1, 0.2 * shapes.total())):
        return None
    if not context.stated and not are_slips(found.leftovers, readable):
        return unsettled("date", f"{found.leftovers.total():,} values are not dates", shapes.total() - readable)
    proven = proven_orders(found)
    if len(proven) > 1 or proven == ["year"]:
        return unsettled("order", ", ".join(f"{found.orders[order]:,} values are {order} first" for order in proven))
    usual = context.table.get("order") or (context.locale and context.locale.order)
    order = proven[0] if proven else usual or "day"
    weak = may_be_slips(found.orders[order], found.orders["unknown"])
    if weak and order != (usual or "day"):
        return unsettled("order", f"very few values are {order} first, and nothing else is")
    formats = formats_in(found, order)
    timed = any("mm" in spelled for spelled in formats) or any(re.fullmatch("[0-9]{5}[.,]9+", text) for text in shapes)
    short_years = any("yy" in spelled and "yyyy" not in spelled for spelled in formats)
    unproven = not usual if weak else bool(found.orders) and not proven and "order" not in context.table
    settings = {
        "type": "timestamp" if timed else "date",
        "formats": formats,
        "latest_year": latest_year(context.name) if short_years else None,
        "assumed": unproven or all(spelled.partition(" ")[0] == MAY_BE_YEAR_FIRST for spelled in formats),
    }
    return Verdict("date", settings, "", shapes.total() - readable, {"order": order} if proven and not weak else {})


def decide(shapes: Counter[str], context: Context) -> Verdict | None:
    """The verdict on any column, from its name, its values and the rest of the table. None if it holds no dates."""
    found = weigh_dates(shapes)
    if not context.stated:
        if not _may_be_dates(found, context.name):
            return None
        other_reading = _as_codes(shapes, found, context.name)
        if other_reading:
            return other_reading
    sequence = None if proven_orders(found) else order_of_sequence(shapes)
    doubt = _doubt_about_order(shapes, found, context, sequence)
    if doubt:
        return unsettled("order", doubt)
    if not context.locale and (sequence == "month" or (context.american and proven_orders(found) == ["month"])):
        context = replace(context, locale=LOCALES["en-US"])
    verdict = judge_dates(shapes, context, found)
    if verdict is None or verdict.role != "date":
        return verdict

    settings = dict(verdict.settings)
    if settings["latest_year"] == dt.date.today().year + _YEARS_AHEAD:
        fitting = fitting_latest_year(shapes, settings["latest_year"])
        if fitting is None and not context.stated:
            return unsettled("date", "the two-digit years are far in the future, or a century earlier")
        settings["latest_year"] = fitting or settings["latest_year"]
    notes = [f"{verdict.invalid:,} unreadable"] if verdict.invalid else []
    if settings["assumed"]:
        notes.append("the order is assumed")
    shows = {"order": "month"} if sequence == "month" else verdict.shows
    return replace(verdict, settings=settings, note="; ".join(notes), shows=shows)


def _may_be_dates(found: DateEvidence, name: str) -> bool:
    """False if most values are not dates, or if they are bare digits that are better read as numbers."""
    total = found.formats.total() + found.leftovers.total()
    if found.formats.total() - found.impossible < total / 2 or found.impossible > max(1, 0.2 * total):
        return False
    if set(found.formats) - _CODE_LIKE:
        return True
    if names_measure(name) or hints(name, "to_date hasta_fecha a_fecha la_fecha ate_data"):
        return False
    if set(found.formats) == {EXCEL}:
        return hints(name, VOCABULARY.replace("time data ", "")) and not names_identifier(name)
    doubtful = found.impossible or any(text.isdigit() for text in found.leftovers)
    return hints(name, VOCABULARY) or not (doubtful or names_identifier(name))


def _as_codes(shapes: Counter[str], found: DateEvidence, name: str) -> Verdict | None:
    """Keep as text a column of values such as `20110512`, `10124` or `1.2.10`, unless more than that shows dates."""
    may_be_codes = unsettled("date", "the values may be codes")
    if found.formats[EXCEL] > found.formats.total() / 2:
        last_year = latest_year(name)
        # Dates written as a year and its day, such as 24015, would fall before 1975.
        first_year = 1900 if last_year == dt.date.today().year else 1975
        return None if are_excel_days(shapes, first_year, last_year) else may_be_codes
    if names_date(name):
        return None
    if names_code(name) and set(found.formats) <= {*_CODE_LIKE, "dd-MM-yy"}:
        return Verdict("code", {"type": "text"})
    if set(found.formats) <= _CODE_LIKE and not are_clearly_dates(shapes, name):
        return may_be_codes
    return None


def _doubt_about_order(shapes: Counter[str], found: DateEvidence, context: Context, sequence: str | None) -> str | None:
    """What speaks against the order that the column would be read in, if anything does."""
    if context.native and may_be_swapped(shapes):
        return "Excel may have swapped the day and month of the true dates; if so, read them as yyyy-dd-MM"
    if may_be_year_first(shapes):
        return "the year may come first"
    usual = context.table.get("order") or (context.locale and context.locale.order)
    if usual:
        contradicted = sequence in ("day", "month") and sequence != usual
        return f"the dates are a regular series only if the {sequence} comes first" if contradicted else None
    if sequence == "either":
        return "the dates are the months of a year, or days of one month"
    day_first_is_proven = found.orders["day"] and not may_be_slips(found.orders["day"], found.orders["unknown"])
    settled = day_first_is_proven or found.orders["month"] or sequence == "month"
    if context.american and found.orders["unknown"] and not settled and order_matters(shapes):
        return "no value shows the order, and the table looks like US data"
    return None
