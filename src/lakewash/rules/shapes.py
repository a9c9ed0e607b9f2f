"""The shape of a value: how it is written, without what it says."""

import re
import unicodedata

SHARED_BY = 10
"""How many different rows must hold a value for it to be shown."""
CROWD = 50
"""How many different rows a mean, an outlier bound or a histogram must come from."""
LONGEST = 80
HOW_TO_UNMASK = (
    "Values that could point at a person are given as shapes: # is a digit, and x a letter. "
    "To see them, run clean or check with --unmask."
)
_KEPT = frozenset(' \t.,:;/-+()@%|_"€$£¥')


def shape(text: str) -> str:
    """Each digit as `#`, letters of any script as `X` or `x`, and any rare sign as `*`.

    A run of letters is cut to three, so that a word cannot be told by its length.

    >>> shape("Iñaki Echeverría, 12.345-B")
    'Xxxx Xxxx, ##.###-X'
    """
    if text.strip() and not any(char.isalnum() for char in text):
        return "*"
    marks = "".join(map(_mark, text[: 4 * LONGEST]))
    marks = re.sub(r"([Xx*])\1{3,}", r"\1\1\1", marks)
    return marks if len(marks) <= LONGEST else marks[: LONGEST - 1] + "…"


def is_shape(text: str) -> bool:
    """Whether a text that was made to be sent reads as a shape."""
    marks = set(text) - _KEPT - {"…"}
    return bool(marks) and marks <= set("#Xx*")


def _mark(char: str) -> str:
    if char in _KEPT:
        return char
    if char.isnumeric():
        return "#"
    if char.isupper():
        return "X"
    if char.isalpha() or unicodedata.category(char).startswith("M"):
        return "x"
    return " " if char.isspace() else "*"
