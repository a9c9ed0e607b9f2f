"""Phone numbers.

One without a prefix is checked as Spanish unless the plan gives a country. It gains a prefix only if the user asked for
one, by a locale or in the plan.
"""

import re
from collections import Counter

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.rules.checked import INVALID_FORMAT, VALID, checked_reading
from lakewash.rules.hints import hints, names_identifier, names_measure
from lakewash.rules.kind import Kind, Precedence, Reading, Settings, shape
from lakewash.rules.locales import ALWAYS_KNOWN, NUMBERINGS
from lakewash.rules.verdicts import Context, Verdict

_PHONE_WORDS = (
    "phone phones phonenumber cellphone telephone tel telf telef tlf tfno tlfno movil moviles mobile telefono "
    "telefonos telefone telefon fone telemovel celular fax whatsapp portable telefoon cellulare telefonnummer"
)
_DEFAULT_COUNTRY = "ES"

_AS_TYPED = r"[(+]*(?:[0-9][ .()–-]*){9,17}"
"""A loose pattern for a phone with any separators."""
_SHORT_AS_TYPED = r"[(+]*(?:[0-9][ .()–-]*){7,17}"
"""The same under a phone's name, since small countries have shorter numbers."""
_KNOWN = {country: NUMBERINGS[country] for country in ALWAYS_KNOWN}
_SEPARATOR = r"\(0\)|[ .()–-]"
"""What is not dialled, which includes the bracketed zero of +44 (0)20."""
_ONLY_SPACES = r"\+?[1-9][0-9 ]*"
"""A number whose separators, if any, are spaces. These are removed without a search."""
_DECIMAL_NUMBER = ex.named_pattern("decimal number", r"(?:\+[0-9]{4})?[0-9]*\.[0-9]+")
"""712.345678 is a number. +34.612345678 is a phone, since a prefix has at most three digits."""
_ANY_INTERNATIONAL = ex.named_pattern("any international", r"\+[1-9][0-9]{6,14}")
"""All that can be checked of a number whose country is not `ALWAYS_KNOWN`."""
_KNOWN_PREFIXES = "|".join(numbering.prefix for numbering in _KNOWN.values())
_KNOWN_NUMBERS = "|".join(numbering.prefix + numbering.national for numbering in _KNOWN.values())
_KNOWN_INTERNATIONAL = ex.named_pattern("known international", rf"\+(?:{_KNOWN_NUMBERS})")
_PADDED = "00"
"""The evidence for bare digits that start with two zeros, which are as often a padded code as a prefixed phone."""
_UNKNOWN_AFTER_00 = "+00"
"""How the evidence starts for 00 and then a prefix that is not known. A code such as 002-34-5678 gives it too."""

_NAMED_VALID_SHARE = 0.25
"""Under a phone's name, this share of the values must be valid."""
_UNNAMED_VALID_SHARE = 0.8
"""Under any other name, this share must be."""
_UNNAMED_PREFIXED_SHARE = 0.2
"""This share must then also show a prefix. Without one, any nine digits could be a phone, or any other code."""
_SUITED_SHARE = 0.9
"""A country suits the numbers without a prefix if it fits this share of as many as the best country does."""


def _dialled(text: Expr) -> Expr:
    """The number without separators, and with + for 00. A decimal number stays as it is."""
    return ex.case(
        [
            (ex.matches(text, _national_pattern(_DEFAULT_COUNTRY)), text),
            (ex.matches(text, _ONLY_SPACES), ex.replace(text, " ", "")),
            (ex.matches(text, _DECIMAL_NUMBER), text),
        ],
        ex.substitute(ex.substitute(text, _SEPARATOR, ""), "^00", "+"),
    ).named("dialled")


def _national_pattern(country: str) -> str:
    return ex.named_pattern(f"phone {country}", NUMBERINGS[country].at_home)


def _is_national(number: Expr, country: str) -> Expr:
    long_enough = ex.ge(ex.length(number), NUMBERINGS[country].fewest_digits)
    return (long_enough & ex.matches(number, _national_pattern(country))).named(f"in_{country}")


def _is_international(number: Expr) -> Expr:
    of_unknown_country = ex.matches(number, _ANY_INTERNATIONAL) & ~ex.contains(number, rf"^\+(?:{_KNOWN_PREFIXES})")
    return ex.matches(number, _KNOWN_INTERNATIONAL) | of_unknown_country


def read(text: Expr, settings: Settings) -> Reading:
    """Check and normalise a phone. A national number gains the prefix of the plan's `country`, if it has one."""
    number = _dialled(text)
    is_national = _is_national(number, settings.country or _DEFAULT_COUNTRY)
    normal_form = number
    if settings.country and settings.add_prefix:
        numbering = NUMBERINGS[settings.country]
        without_trunk = ex.substitute(number, f"^{numbering.trunk}", "") if numbering.trunk else number
        normal_form = ex.when(is_national, ex.concat(f"+{numbering.prefix}", without_trunk), number)
    reason = ex.case([(is_national, VALID), (_is_international(number), VALID)], INVALID_FORMAT)
    return checked_reading(text, normal_form, reason)


def evidence(text: Expr) -> Expr:
    """Label a number with where it could be dialled.

    The label is `+ES` for a Spanish prefix, and `+336` for a prefix that is not `ALWAYS_KNOWN`. With no prefix, it
    lists the known countries that have such a number. If it is all digits, its shape follows, as in `ES PT #919999999`.
    """
    number = _dialled(text)
    known_prefixes = [
        (ex.matches(number, rf"\+{numbering.prefix}{numbering.national}"), f"+{country}")
        for country, numbering in _KNOWN.items()
    ]
    unknown_prefix = ex.concat(
        ex.when(ex.contains(text, "^[^+1-9]*00"), _UNKNOWN_AFTER_00, "+"), ex.substring(number, 1, 3)
    )
    prefix = ex.case([*known_prefixes, (_is_international(number), unknown_prefix)], "")
    digits = ex.concat("#", ex.substring(number, 0, 2), shape(ex.substring(number, 2)))
    known_countries = [ex.when(_is_national(number, country), country) for country in _KNOWN]
    countries = ex.join(" ", *known_countries, ex.when(ex.matches(number, "[0-9]{6,14}"), digits))
    is_padded = ex.matches(text, "00[0-9]+") & ex.ne(prefix, "")
    has_prefix = ex.eq(ex.substring(number, 0, 1), "+")
    return ex.case([(is_padded, _PADDED), (has_prefix, prefix), (ex.present(number), countries)])


def decide(labels: Counter[str], context: Context) -> Verdict | None:
    """Judge whether a column holds phones, which country they are checked for, and whether they gain its prefix."""
    total = labels.total()
    prefixed = _count_prefixed(labels)
    country = (context.locale.country if context.locale else _shown_country(labels)) or _DEFAULT_COUNTRY
    valid = prefixed + labels[_PADDED] + _count_national(labels, country)
    named = hints(context.name, _PHONE_WORDS)
    if named:
        convincing = valid >= _NAMED_VALID_SHARE * total
    elif names_identifier(context.name) or names_measure(context.name):
        convincing = False
    else:
        unknown_after_00 = sum(count for label, count in labels.items() if label.startswith(_UNKNOWN_AFTER_00))
        shows_prefixes = prefixed - unknown_after_00 >= _UNNAMED_PREFIXED_SHARE * total
        convincing = valid >= _UNNAMED_VALID_SHARE * total and shows_prefixes
    if not convincing:
        return None

    settings: dict[str, object] = {"type": "phone"}
    partly_foreign = context.foreign_rows or prefixed - _count_with_prefix_of(labels, country) >= total / 2
    if context.locale and not partly_foreign and NUMBERINGS[country].takes_prefix:
        settings["country"] = country
    elif country != _DEFAULT_COUNTRY:
        settings |= {"country": country, "add_prefix": False}
    invalid = total - valid
    return Verdict("phone", settings, f"{invalid:,} invalid" if invalid else "", invalid)


def _count_prefixed(labels: Counter[str]) -> int:
    return sum(count for label, count in labels.items() if label.startswith("+"))


def _count_with_prefix_of(labels: Counter[str], country: str) -> int:
    prefix = NUMBERINGS[country].prefix
    known = [f"+{other}" for other, numbering in _KNOWN.items() if numbering.prefix == prefix]
    starts = (*known, f"+{prefix}", _UNKNOWN_AFTER_00 + prefix)
    return sum(count for label, count in labels.items() if label.startswith(starts))


def _count_national(labels: Counter[str], country: str) -> int:
    """How many of the numbers without a prefix could be this country's."""
    if country in _KNOWN:
        return sum(count for label, count in labels.items() if country in label.split())
    pattern = f".*#{NUMBERINGS[country].at_home}"
    return sum(count for label, count in labels.items() if re.fullmatch(pattern, label))


def _shown_country(labels: Counter[str]) -> str | None:
    """The one country that has half of the prefixes and suits the numbers that have none.

    A prefix is often written only on foreign numbers, so numbers that could be Spanish are given no other country.
    """
    national = {country: _count_national(labels, country) for country in _KNOWN}
    countries = [
        country
        for country in _KNOWN
        if labels[f"+{country}"] >= max(_count_prefixed(labels) / 2, 1)
        and national[country] >= _SUITED_SHARE * max(national.values())
        and (country == _DEFAULT_COUNTRY or national[country] > national[_DEFAULT_COUNTRY])
    ]
    return countries[0] if len(countries) == 1 else None


KIND = Kind(
    types=("phone",),
    precedence=Precedence.PHONE,
    likely=lambda column_name: _SHORT_AS_TYPED if hints(column_name, _PHONE_WORDS) else _AS_TYPED,
    evidence=evidence,
    decide=decide,
    read=read,
    flag="valid_phone",
    personal=True,
    usual=lambda settings: _national_pattern(_DEFAULT_COUNTRY),
)
