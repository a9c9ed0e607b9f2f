"""Units of measure after a number, as in `12 kg`. Removing them is only ever a suggestion.

Currencies and the percent sign are read as part of a number, and are in `number_forms.py`.
"""

from collections.abc import Iterable

from lakewash import expr as ex
from lakewash.expr import Expr

MEASURED = r"([+-]?(?:[0-9][0-9.,' ]*|[.,])?[0-9]) *([^0-9 .,'/:+-].*)"
"""A number and then its ending, which is any text that cannot continue a number, a date or a range."""
_NUMBER_GROUP = 1
_ENDING_GROUP = 2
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
"""Units, separated by `|`. Each is its usual symbol and then its other spellings."""
_SYMBOLS = {word: unit.split()[0] for line in _SPELLINGS for unit in line.split("|") for word in unit.split()}
_SHORTEST_WORD = 3
"""Anything shorter is a symbol, and has no plural."""


def unit_named(word: str) -> str | None:
    """Look up the usual symbol for a word in lower case without accents, singular or plural."""
    if word in _SYMBOLS:
        return _SYMBOLS[word]
    for singular in (word.removesuffix("s"), word.removesuffix("es")):
        if len(singular) >= _SHORTEST_WORD and singular in _SYMBOLS:
            return _SYMBOLS[singular]
    return None


def number(text: Expr) -> Expr:
    """Take the `12` of `12 kg`. It is null for a text that is not a number and an ending."""
    return ex.extract(text, rf"^{MEASURED}\z", _NUMBER_GROUP)


def ending(text: Expr) -> Expr:
    """Take the `kg` of `12 kg`. It is null for a text that is not a number and an ending."""
    return ex.extract(text, rf"^{MEASURED}\z", _ENDING_GROUP)


def without(text: Expr, endings: Iterable[str]) -> Expr:
    """Remove any of these endings from after a number. Any other text stays as it is."""
    return ex.when(ex.is_in(ending(text), endings), number(text), text)
