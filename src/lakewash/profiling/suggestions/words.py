"""How two spellings differ, and what that says about whether they are one value."""

import re
from enum import IntEnum

from rapidfuzz.distance import OSA

from lakewash.messages import Value
from lakewash.rules.hints import plain

LOST = "\ufffd"
_JOINER = r"(?<=[^\W_])[\s.,'’_-]+(?=[^\W\d_])|(?<=[^\W\d_])(?:[\s_]+|[.,-]\s*)(?=[0-9])|(?<=[^\W\d_])[.,]+$"
_INFLECTION = r"(?:[aeo]s?|s)$"
_DERIVED = r"^[ai]|(?<=or|el|ol|es|an)a$"
"""A letter that makes another word of one: ilegal, profesora."""
_WORD = r"[^\W_]+|[^\w\s]"


class Slip(IntEnum):
    """How surely a difference is a typing error, and not another word."""

    DOUBTFUL = 0
    """As real words differ: Palencia and Valencia, Mario and María, Tipo A and Tipo B."""
    FAINT = 1
    """A letter dropped from a short word or from either end, or any slip in a small word of a phrase."""
    SHORT = 2
    """One letter inside a word of five or six."""
    MEDIUM = 3
    LONG = 4
    """One letter inside a word of eight or more."""
    SWAP = 5


def bare(text: str) -> str:
    """In lower case and without accents. The ñ is a letter of its own."""
    lowered = text.lower()
    return lowered if lowered.isascii() else "ñ".join(map(plain, lowered.split("ñ")))


def accents(text: str) -> int:
    return sum(not char.isascii() and bare(char) != char.lower() for char in text)


def fold(text: str) -> str:
    """What is left without case, accents, and the spaces and stops that join words. Signs and numbers stay whole."""
    return re.sub(r"\s+(?![0-9])|(?<![0-9])\s+", "", re.sub(_JOINER, "", bare(text)))


def quoted(value: str) -> Value:
    """A value as a suggestion's evidence quotes it: cut to 40 characters."""
    return Value(value if len(value) <= 40 else value[:39] + "…")


def most_edits(text: str) -> int:
    return 1 if len(text) < 12 else 2 if len(text) < 24 else 3


def slip(typed: str, meant: str) -> Slip:
    """For two texts that are a few edits apart. The most doubtful word counts."""
    if re.findall(r"[0-9]+|[+<>=#%]", typed) != re.findall(r"[0-9]+|[+<>=#%]", meant):
        return Slip.DOUBTFUL
    ours, theirs = re.findall(_WORD, typed), re.findall(_WORD, meant)
    if len(ours) != len(theirs):
        return Slip.MEDIUM if len(typed) == len(meant) >= 8 and _only_spaces_differ(typed, meant) else Slip.DOUBTFUL
    pairs = [(a, b) for a, b in zip(ours, theirs, strict=True) if bare(a) != bare(b)]
    return min((_in_word(a, b, phrase=len(ours) > 2) for a, b in pairs), default=Slip.DOUBTFUL)


def respells(typed: str, meant: str) -> bool:
    return fold(typed) == fold(meant) or slip(typed, meant) >= Slip.SHORT


def _only_spaces_differ(typed: str, meant: str) -> bool:
    return all(a == b or " " in (a, b) for a, b in zip(bare(typed), bare(meant), strict=False))


def _in_word(typed: str, meant: str, phrase: bool) -> Slip:
    a, b = bare(typed), bare(meant)
    if OSA.distance(a, b) > 1 or not b.isalpha():
        return Slip.DOUBTFUL
    if len(b) < 4:
        return Slip.FAINT if phrase and len(b) > 1 and meant.islower() else Slip.DOUBTFUL
    if sorted(a) == sorted(b):
        return Slip.SWAP if a[-1] == b[-1] and len(b) > 4 else Slip.SHORT
    lost_capital = meant.istitle() and typed[0].islower()
    inflected = re.sub(_INFLECTION, "", a) == re.sub(_INFLECTION, "", b)
    if lost_capital or (len(b) > 4 and a[0] == b[0] and not inflected):
        return Slip.LONG if len(b) >= 8 else Slip.MEDIUM if len(b) == 7 else Slip.SHORT
    derived = any(b[: found.start()] + b[found.end() :] == a for found in re.finditer(_DERIVED, b))
    return Slip.FAINT if len(a) < len(b) and not derived else Slip.DOUBTFUL


def abbreviates(short: str, full: str, initials: bool) -> bool:
    """`Avda. Diagonal` for `Avenida Diagonal`. Only a word with a stop or slash after it is taken as shortened."""
    ours, theirs = re.findall(r"([^\W_]+)([./]?)", bare(short)), re.findall(r"[^\W_]+", bare(full))
    shortened = len(ours) == len(theirs) and [word for word, _ in ours] != theirs
    return shortened and all(
        word == whole
        or (
            bool(stop)
            and word.isalpha()
            and len(whole) > len(word) + 1
            and (len(word) > 1 or (initials and len(ours) > 1))
            and bool(re.match(".*".join(word), whole))
        )
        for (word, stop), whole in zip(ours, theirs, strict=True)
    )
