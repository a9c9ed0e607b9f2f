"""What differs between countries, as data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Locale:
    decimal: str
    order: str
    country: str


LOCALES = {
    "es-ES": Locale(decimal=",", order="day", country="ES"),
    "pt-PT": Locale(decimal=",", order="day", country="PT"),
    "pt-BR": Locale(decimal=",", order="day", country="BR"),
    "en-GB": Locale(decimal=".", order="day", country="GB"),
    "en-US": Locale(decimal=".", order="month", country="US"),
}


@dataclass(frozen=True)
class Numbering:
    """A country's phone numbers. `trunk` is dialled before a number at home, and left out from abroad."""

    prefix: str
    national: str
    fewest_digits: int
    trunk: str = ""
    trunk_optional: bool = False

    @property
    def at_home(self) -> str:
        return self.trunk + "?" * self.trunk_optional + self.national


NUMBERINGS = {
    "ES": Numbering("34", "[6-9][0-9]{8}", 9),
    "PT": Numbering("351", "[23789][0-9]{8}", 9),
    "BR": Numbering("55", "[1-9]{2}(?:9[0-9]{8}|[2-5][0-9]{7})", 10, trunk="0", trunk_optional=True),
    "GB": Numbering("44", "[1-9][0-9]{8,9}", 10, trunk="0"),
    "US": Numbering("1", "[2-9][0-9]{2}[2-9][0-9]{6}", 10, trunk="1", trunk_optional=True),
}

COUNTRY_NAMES = {
    "ES": "esp|espana|espanha|espanya|spain|espagne|spanien",
    "PT": "prt|portugal",
    "BR": "bra|brasil|brazil",
    "GB": "gbr|uk|united kingdom|great britain|england|scotland|wales|northern ireland|reino unido",
    "US": r"usa|u\.s\.(?:a\.)?|united states(?: of america)?|estados unidos|ee\.? ?uu\.?|eua",
}
"""Patterns for what a table may call each country besides its code, in lower case and without accents."""
