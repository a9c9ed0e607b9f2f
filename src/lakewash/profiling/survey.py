"""A first look at a table: a sample of each column, and signs of where the data comes from."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from lakewash import expr as ex
from lakewash.engines.polars import PolarsTable
from lakewash.engines.table import ROW_NUMBER, Table
from lakewash.rules import blanks, mojibake
from lakewash.rules.hints import hints, plain
from lakewash.rules.kind import Kind
from lakewash.rules.kinds import KINDS
from lakewash.rules.locales import COUNTRY_NAMES, NUMBERINGS, Locale
from lakewash.rules.verdicts import Context

# A first look at each column. It only nominates: every decision is then made on all the rows.


SAMPLE_ROWS = 400
LOOKED_AT = 100
FEW = 20
MOST_ODDITIES = 20_000
NOMINATING_SHARE = 0.1
_ODD = rf"^[{ex.SPACES}]*(?:{blanks.ANY_MARKER})[{ex.SPACES}]*\z"


@dataclass(frozen=True)
class Survey:
    samples: dict[str, list[str]]
    """Values from all through each column, as text and without the missing ones."""
    oddities: dict[str, Counter[str]]
    """Every marker and every suspect of mojibake in each text column."""


def survey(table: Table[Any]) -> Survey:
    """A column that the sample says little of gives its commonest values instead."""
    texts = {name: ex.to_text(column) for name, column in table.columns.items() if not column.type.opaque}
    stride = table.count() // SAMPLE_ROWS | 1
    drawn = ex.eq(ex.modulo(ROW_NUMBER, stride), 0)
    asked = {("sample", name): ex.when(drawn, text) for name, text in texts.items()}
    for name, raw in table.columns.items():
        if raw.type == ex.TEXT:
            asked["odd", name] = ex.when(~blanks.is_ordinary(raw) & ex.contains(raw, f"{_ODD}|{mojibake.SUSPECT}"), raw)
        elif raw.type.family == "double":
            asked["odd", name] = ex.when(ex.gt(raw, float("inf")), "NaN")
    found = table.tally(asked, MOST_ODDITIES)
    samples = {name: _real(found["sample", name].elements()) for name in texts}
    sparse = {name: text for name, text in texts.items() if len(samples[name]) < FEW and stride > 1}
    samples |= {name: _real(counts) for name, counts in table.tally(sparse, SAMPLE_ROWS).items()}
    return Survey(samples, {name: counts for (what, name), counts in found.items() if what == "odd"})


def _real(values: Iterable[str]) -> list[str]:
    return [value for value in map(blanks.tidied, values) if value and not blanks.is_marker(value)]


def nominees(values: list[str], context: Context) -> list[Kind]:
    """The kinds that some of the values look like. Those that the sample alone would adopt come first."""
    some = pl.lit(pl.Series(values[:: max(len(values) // LOOKED_AT, 1)], dtype=pl.String))
    fits = (
        some.str.contains(rf"(?i)^(?:{kind.likely(context.name)})\z") & (some.str.len_chars() < 100) for kind in KINDS
    )
    shares = pl.DataFrame().select_seq(one.mean().alias(str(i)) for i, one in enumerate(fits)).row(0)
    kinds = [kind for kind, share in zip(KINDS, shares, strict=True) if values and share >= NOMINATING_SHARE]
    if len(kinds) < 2:
        return kinds
    sample = PolarsTable(pl.LazyFrame({"value": values}))
    evidence = sample.tally({i: kind.evidence(sample.columns["value"]) for i, kind in enumerate(kinds)})
    return sorted(kinds, key=lambda kind: kind.decide(evidence[kinds.index(kind)], context) is None)


# What a table's columns show about where its data comes from. It bears on the order of dates and on phone prefixes.


Samples = Mapping[str, Sequence[str]]

_STATE_NAMES = (
    "alabama|alaska|arizona|arkansas|california|colorado|connecticut|delaware|district of columbia|florida|georgia|"
    "hawaii|idaho|illinois|indiana|iowa|kansas|kentucky|louisiana|maine|maryland|massachusetts|michigan|minnesota|"
    "mississippi|missouri|montana|nebraska|nevada|new hampshire|new jersey|new mexico|new york|north carolina|"
    "north dakota|ohio|oklahoma|oregon|pennsylvania|rhode island|south carolina|south dakota|tennessee|texas|utah|"
    "vermont|virginia|washington|west virginia|wisconsin|wyoming"
)
_STATE_CODES = (
    "AL|AK|AZ|AR|CA|CO|CT|DE|DC|FL|GA|HI|ID|IL|IN|IA|KS|KY|LA|ME|MD|MA|MI|MN|MS|MO|MT|NE|NV|NH|NJ|NM|NY|NC|ND|OH|OK|OR|"
    "PA|RI|SC|SD|TN|TX|UT|VT|VA|WA|WV|WI|WY"
)
_CITIES = (
    "los angeles|chicago|houston|phoenix|philadelphia|san antonio|san diego|dallas|austin|san francisco|seattle|"
    "denver|boston|miami|atlanta|detroit|portland|las vegas|brooklyn|nashville|minneapolis|baltimore|orlando"
)
_US_VALUES = (
    f"(?i:{_STATE_NAMES}|{_CITIES}|us|{COUNTRY_NAMES['US']})",
    f".*, ?(?:{_STATE_CODES})(?: [0-9]{{5}}(?:-[0-9]{{4}})?)?(?:, ?USA?)?",  # An address
    r"(?:\+1[ .-]?)?(?:\([2-9][0-9]{2}\) ?|[2-9][0-9]{2}[.-])[0-9]{3}[.-][0-9]{4}|\+1[0-9 ]{10,13}",  # A phone
    "[0-9]{3}-[0-9]{2}-[0-9]{4}",  # A social security number
)
_ZIP = "[0-9]{5}(?:-[0-9]{4})?"
_DOLLARS = r"[-(]?(?:US)?\$ ?-?[0-9,]+(?:\.[0-9]{1,2})?\)?|(?:[0-9.,]+ ?)?USD(?: ?[0-9.,]+)?"
_TWELVE_HOURS = ".*[0-9]:[0-9]{2} ?[AP]M.*"
_COUNTRY_COLUMNS = "country countries pais paises pays paese land nacion nation prefijo prefixo indicativo dial_code"
_MOST_COUNTRIES = 300


def looks_american(samples: Samples) -> bool:
    """Whether a column holds US places, ZIP codes or phones, or the table has both dollars and AM or PM."""

    def mostly(pattern: str, values: Sequence[str], share: float = 0.5) -> bool:
        matches = sum(len(value) < 200 and re.fullmatch(pattern, value) is not None for value in values)
        return matches > share * len(values)

    for name, values in samples.items():
        # Many state codes are also words, or the codes of countries and of Brazilian states.
        codes = hints(name, "state st") or len(set(values)) >= 3
        if codes and set(values) != {"OK"} and mostly(_STATE_CODES, values, share=0.8):
            return True
        if hints(name, "zip zipcode") and mostly(_ZIP, values):
            return True
        if mostly("|".join(_US_VALUES), values):
            return True
    has_dollars = any(mostly(_DOLLARS, values) or hints(name, "usd") for name, values in samples.items())
    return has_dollars and any(mostly(_TWELVE_HOURS, values) for values in samples.values())


def has_foreign_rows(table: Table[Any], samples: Samples, locale: Locale | None) -> bool:
    """Whether a column of countries names, in any row, another one than the locale's."""
    if locale is None:
        return False
    home = rf"{locale.country}|{COUNTRY_NAMES[locale.country]}|(?:\+|00)?{NUMBERINGS[locale.country].prefix}"
    any_country = "|".join([*COUNTRY_NAMES, *COUNTRY_NAMES.values()])

    def holds_countries(name: str, values: Sequence[str]) -> bool:
        known = sum(_is_spelled(any_country, value) for value in values)
        return hints(name, _COUNTRY_COLUMNS) or known > len(values) / 5

    columns = {name: ex.to_text(table.columns[name]) for name in samples if holds_countries(name, samples[name])}
    countries = {blanks.tidied(value) for counts in table.tally(columns, _MOST_COUNTRIES).values() for value in counts}
    return any(country and not blanks.is_marker(country) and not _is_spelled(home, country) for country in countries)


def _is_spelled(pattern: str, value: str) -> bool:
    return len(value) < 40 and re.fullmatch(pattern, plain(value), re.IGNORECASE) is not None
