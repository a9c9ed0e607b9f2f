"""Whether a column holds dates, and how they are written. Needs only the standard library."""

import datetime as dt
import re
from collections import Counter

from lakewash.rules.date_forms import EXCEL, DateEvidence, formats_in, proven_orders, weigh_dates
from lakewash.rules.hints import hints, names_identifier, names_measure, words
from lakewash.rules.leftovers import are_slips, may_be_slips
from lakewash.rules.verdicts import Context, Verdict, unsettled

VOCABULARY = "date fecha time data datetime timestamp fec dob nacimiento nascimento birthday vencimiento caducidad"
MAY_BE_YEAR_FIRST = "dd-MM-yy"
"""24-01-15 is as often 2024-01-15, and no value can rule that out."""


def latest_year(name: str) -> int:
    """The last year that two digits can mean: this one for births, 70 on for expiries, and otherwise 20 on."""
    birth = re.search(r"nacim|nasc|nac\b|birth|\bborn|\bdob\b", " ".join(words(name)))
    expiry = hints(name, "caducidad vencimiento vencimento validade validez expiry expiration expires maturity")
    return dt.date.today().year + (0 if birth else 70 if expiry else 20)


def decide(shapes: Counter[str], context: Context) -> Verdict | None:
    found = weigh_dates(shapes)
    readable = found.formats.total() - found.impossible
    if not readable or not (context.stated or _are_dates(found, readable, context.name)):
        return None
    if not context.stated and not are_slips(found.leftovers, readable):
        return unsettled("date", f"{found.leftovers.total():,} values are not dates")
    proven = proven_orders(found)
    if len(proven) > 1 or proven == ["year"]:
        return unsettled("order", ", ".join(f"{found.orders[order]:,} values are {order} first" for order in proven))
    weak = bool(proven) and may_be_slips(found.orders[proven[0]], found.orders["unknown"])
    usual = context.table.get("order") or (context.locale and context.locale.order) or None
    if weak and usual not in (None, proven[0]):
        return unsettled("order", f"very few values are {proven[0]} first, and the table or the locale is not")
    known = proven[0] if proven else context.table.get("order")
    formats = formats_in(found, known or (context.locale.order if context.locale else "day"))
    timed = any("mm" in one for one in formats) or any(re.fullmatch("[0-9]{5}[.,]9+", text) for text in shapes)
    unproven = usual is None if weak else bool(found.orders) and known is None
    assumed = unproven or all(one.partition(" ")[0] == MAY_BE_YEAR_FIRST for one in formats)
    settings = {
        "type": "timestamp" if timed else "date",
        "formats": formats,
        "latest_year": latest_year(context.name) if any("yy" in one and "yyyy" not in one for one in formats) else None,
        "assumed": assumed,
    }
    invalid = shapes.total() - readable
    notes = [f"{invalid:,} unreadable" if invalid else "", "the order is assumed" if assumed else ""]
    shows = {"order": proven[0]} if proven and not weak else {}
    return Verdict("date", settings, "; ".join(filter(None, notes)), invalid, shows)


def _are_dates(found: DateEvidence, readable: int, name: str) -> bool:
    """Eight digits, five digits and `1.2.10` are often something else, so they need more than their shape."""
    total = found.formats.total() + found.leftovers.total()
    if readable < total / 2 or found.impossible > max(1, 0.2 * total):
        return False
    if set(found.formats) - {EXCEL, "yyyyMMdd", "dd.MM.yy"}:
        return True
    amount = names_measure(name) or hints(name, "to_date hasta_fecha a_fecha la_fecha ate_data")
    if set(found.formats) == {EXCEL}:
        return hints(name, VOCABULARY.replace("time data ", "")) and not names_identifier(name) and not amount
    doubtful = found.impossible or any(text.isdigit() for text in found.leftovers)
    otherwise_named = names_identifier(name) or hints(name, "version release")
    return not amount and (hints(name, VOCABULARY) or not (doubtful or otherwise_named))
