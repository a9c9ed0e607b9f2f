"""Hiding a value, and telling which values are personal."""

import re

from lakewash import expr as ex
from lakewash.expr import Expr

HIDDEN = "****"

_YEAR = r"(?:19|20)\d\d"
_DAY = rf"\d{{4}}[-/._]\d\d?[-/._]\d\d?|\d\d?/\d\d?/\d{{4}}|\d\d?[-._]\d\d?[-._]{_YEAR}"
_PERIOD = rf"{_YEAR}(?:[01]\d[0-3]\d|[-/_]{_YEAR})(?!-?[A-Za-z])"
_MOMENT = rf"(?:{_DAY}|{_PERIOD})(?:[ T]\d\d?(?::\d\d)+(?:[.,]\d{{1,6}})?)?"
_AMOUNT = r"\d{1,3}(?:[.,]\d{3})*[.,]\d\d?|\d{1,7}[.,]\d\d?|\d\d?,\d{1,7}|[0-8]?\d\.\d+"
_EMAIL = r"[^\s@;,|<>\"']{1,80} ?@ ?[^\s;,|<>\"']*"
_IBAN = r"\b[A-Za-z]{2}\d\d(?:[ -]?[A-Za-z]{4})?(?:[ -]?\d[A-Za-z]{0,2}){9,30}"
_NUMBER = r"(?:\b[A-Za-z][.-]?)?[(+]*\d(?:[\s.()/_–-]{0,2}\d){6,}(?:[.-]?[A-Za-z]\b)?"
_PERSONAL = re.compile(rf"{_EMAIL}|{_IBAN}|(?P<harmless>(?<!\d)(?:{_MOMENT}|{_AMOUNT})(?![ .,/_-]?\d))|{_NUMBER}")
_SUSPECT = re.compile(r"@|(?:\d\D{0,3}){7}")


def mask(value: Expr, method: str) -> Expr:
    """`last4` shows nothing of a value that has no more than four characters. A missing value stays missing."""
    text = ex.to_text(value)
    shown = [(ex.gt(ex.length(text), 4), ex.concat(HIDDEN, ex.substring(text, -4)))] if method == "last4" else []
    return ex.case([*shown, (ex.present(value), HIDDEN)])


def last4(text: str) -> str:
    """As `mask`, for a value that has left the table. One that is already masked stays as it is."""
    if text.startswith(HIDDEN) and len(text) <= len(HIDDEN) + 4:
        return text
    return HIDDEN + text[-4:] * (len(text) > 4)


def scrubbed(text: str) -> str:
    """With whatever could be an ID, an email, a phone or an account masked: an @, or seven digits close together.

    Dates and amounts with decimals are spared.
    """
    if not _SUSPECT.search(text):
        return text
    return _PERSONAL.sub(lambda found: found[0] if found["harmless"] else last4(found[0]), text)
