"""What differs between countries, as data. Needs only the standard library.

To add a locale, add a row to `LOCALES`, and one for its country to `NUMBERINGS` and to `COUNTRY_NAMES`.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Locale:
    """How a country writes numbers and dates."""

    decimal: str
    """The decimal mark."""
    order: str
    """What comes first in a date: `day` or `month`."""
    country: str
    """The two-letter code."""
    currency: str | None = None
    """Its currency, as a plan's `unit` writes it."""


LOCALES = {
    "es-ES": Locale(decimal=",", order="day", country="ES", currency="€"),
    "pt-PT": Locale(decimal=",", order="day", country="PT", currency="€"),
    "pt-BR": Locale(decimal=",", order="day", country="BR", currency="R$"),
    "en-GB": Locale(decimal=".", order="day", country="GB", currency="£"),
    "en-US": Locale(decimal=".", order="month", country="US", currency="$"),
}


@dataclass(frozen=True)
class Numbering:
    """How a country's phone numbers are formed."""

    prefix: str
    """The digits after the + of an international number."""
    national: str
    """A pattern for the digits after the prefix."""
    fewest_digits: int
    """The length of the shortest number, as it is dialled inside the country."""
    trunk: str = ""
    """The digit that is dialled before a number inside the country, and left out from abroad."""
    trunk_optional: bool = False

    @property
    def at_home(self) -> str:
        """A pattern for a number as it is dialled inside the country."""
        trunk = f"{self.trunk}?" if self.trunk_optional else self.trunk
        return trunk + self.national


NUMBERINGS = {
    "ES": Numbering(prefix="34", national="[6-9][0-9]{8}", fewest_digits=9),
    "PT": Numbering(prefix="351", national="[23789][0-9]{8}", fewest_digits=9),
    "BR": Numbering(
        prefix="55", national="[1-9]{2}(?:9[0-9]{8}|[2-5][0-9]{7})", fewest_digits=10, trunk="0", trunk_optional=True
    ),
    "GB": Numbering(prefix="44", national="[1-9][0-9]{8,9}", fewest_digits=10, trunk="0"),
    "US": Numbering(
        prefix="1", national="[2-9][0-9]{2}[2-9][0-9]{6}", fewest_digits=10, trunk="1", trunk_optional=True
    ),
}

COUNTRY_NAMES = {
    "ES": "esp|espana|espanha|espanya|spain|espagne|spanien",
    "PT": "prt|portugal",
    "BR": "bra|brasil|brazil",
    "GB": "gbr|uk|united kingdom|great britain|england|scotland|wales|northern ireland|reino unido",
    "US": r"usa|u\.s\.(?:a\.)?|united states(?: of america)?|estados unidos|ee\.? ?uu\.?|eua",
}
"""Patterns for what a table may call each country besides its code, in lower case and without accents."""
