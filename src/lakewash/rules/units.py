"""Units of measure, and other text, after a number."""

import re
from collections.abc import Iterable

from lakewash import expr as ex
from lakewash.expr import Expr

MEASURED = r"([+-]?(?:[0-9][0-9.,' ]*|[.,])?[0-9]) *([^0-9 .,'/:+-].*)"
"""A number and its ending."""
_SPELLINGS = (
    "mg miligramo milligram|g gr grs gramo gram grama|kg kgs kgr kilo kilogramo kilogram quilo|t tn tonelada tonne",
    "oz ounce onza|lb lbs pound libra|ml mililitro milliliter millilitre cc|cl centilitro|l lt lts litro liter litre",
    "mm milimetro millimeter millimetre|cm cms centimetro centimeter centimetre|m mt mts metro meter metre",
    "km kms kilometro kilometer kilometre|in inch pulgada pulg|ft foot feet|mi mile milla|gal gallon galon",
    "m2|m3|km2|cm2|cm3|ha hectarea hectare|km/h kmh kph|mph|m/s|rpm|ms|s seg segundo sec second",
    "min mins minuto minute|h hr hrs hora hour|d dia day|semana week wk|mes month|ano year yr yrs",
    "w vatio watt|kw|kwh|cv|hp|v voltio volt|mah|hz|mhz|ghz|kb|mb|gb|tb|kcal|cal|bar|hpa|psi|ppm|°c oc|°f of",
    "u ud uds und unid unidad unidade unit|pc pcs pza pieza piece|pt pts punto point",
)
_UNITS = {word: group.split()[0] for line in _SPELLINGS for group in line.split("|") for word in group.split()}


def unit_named(word: str) -> str | None:
    """The usual symbol for a word in lower case without accents, singular or plural."""
    return _UNITS.get(word) or next(
        (
            _UNITS[stem]
            for stem in (word[:-1], word[:-2])
            if len(stem) > 2 and stem in _UNITS and re.fullmatch(f"{stem}e?s", word)
        ),
        None,
    )


def number(text: Expr) -> Expr:
    return ex.extract(text, rf"^{MEASURED}\z", 1)


def ending(text: Expr) -> Expr:
    return ex.extract(text, rf"^{MEASURED}\z", 2)


def without(text: Expr, endings: Iterable[str]) -> Expr:
    """The number alone where it has one of these endings. Any other text stays as it is."""
    return ex.when(ex.is_in(ending(text), endings), number(text), text)
