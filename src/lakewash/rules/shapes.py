"""What reports show in place of a value that could point at a person: its shape, such as `Xxxx ##`.

The limits below say when a value or a statistic may be shown as it is. Needs only the standard library.
"""

import re
import unicodedata

SHARED_BY = 10
"""How many different rows must hold a value for it to be shown."""
CROWD = 50
"""How many different rows a mean, an outlier bound or a histogram must come from."""
LONGEST = 80
"""The most characters that are shown of a value or a shape."""
HOW_TO_UNMASK = (
    "Values that could point at a person are given as shapes: # is a digit, and x a letter. "
    "To see them, run clean or check with --unmask."
)
_COMMON_SIGNS = frozenset(' \t.,:;/-+()@%|_"€$£¥')
"""These say nothing about anyone, so a shape keeps them."""
_LONG_RUN = r"([Xx*])\1{3,}"
"""More than three letters, or rare signs, in a row."""


def shape(text: str) -> str:
    """Write each digit as `#`, letters of any script as `X` or `x`, and any rare sign as `*`.

    A run of letters is cut to three, so that a word cannot be told by its length.

    >>> shape("Iñaki Echeverría, 12.345-B")
    'Xxxx Xxxx, ##.###-X'
    """
    if text.strip() and not any(char.isalnum() for char in text):
        return "*"
    start = text[: 4 * LONGEST]  # Enough to fill a shape once its runs are cut, however long the text is.
    symbols = re.sub(_LONG_RUN, r"\1\1\1", "".join(map(_symbol_for, start)))
    return symbols if len(symbols) <= LONGEST else symbols[: LONGEST - 1] + "…"


def is_shape(text: str) -> bool:
    """Whether a text that was made to be sent reads as a shape."""
    symbols = set(text) - _COMMON_SIGNS - {"…"}
    return bool(symbols) and symbols <= set("#Xx*")


def _symbol_for(char: str) -> str:
    if char in _COMMON_SIGNS:
        return char
    if char.isnumeric():
        return "#"
    if char.isupper():
        return "X"
    if char.isalpha() or unicodedata.category(char).startswith("M"):
        return "x"
    return " " if char.isspace() else "*"
