"""Compare two spellings, and judge whether they are one value."""

import re
from enum import IntEnum

from rapidfuzz.distance import OSA

from lakewash.messages import Value
from lakewash.rules.hints import plain

LOST_LETTER = "\ufffd"
"""What a decoder leaves in place of a character that it could not read."""

_JOINER = r"(?<=[^\W_])[\s.,'’_-]+(?=[^\W\d_])|(?<=[^\W\d_])(?:[\s_]+|[.,-]\s*)(?=[0-9])|(?<=[^\W\d_])[.,]+$"
"""Spaces and punctuation before a word, between a word and a number, or after the last word."""
_SPACE_NOT_BETWEEN_DIGITS = r"\s+(?![0-9])|(?<![0-9])\s+"
_NUMBER_OR_SIGN = r"[0-9]+|[+<>=#%]"
_WORD_OR_SYMBOL = r"[^\W_]+|[^\w\s]"
_INFLECTION = r"(?:[aeo]s?|s)$"
"""An ending for gender or number."""
_DERIVING_LETTER = r"^[ai]|(?<=or|el|ol|es|an)a$"
"""A letter that turns one word into another: ilegal, profesora."""


class TypoGrade(IntEnum):
    """How surely a difference is a typing error, and not another word."""

    DOUBTFUL = 0
    """Real words differ in this way: Palencia and Valencia, Mario and María, Tipo A and Tipo B."""
    FAINT = 1
    """A letter dropped from a short word or from either end, or any slip in a small word of a phrase."""
    SHORT = 2
    """One letter inside a word of five or six."""
    MEDIUM = 3
    """One letter inside a word of seven, or a misplaced space."""
    LONG = 4
    """One letter inside a word of eight or more."""
    SWAP = 5
    """Two letters swapped, before the end of a word of five or more."""


def bare(text: str) -> str:
    """The text in lower case and without accents. The ñ is a letter of its own, and stays."""
    lowered = text.lower()
    return lowered if lowered.isascii() else "ñ".join(map(plain, lowered.split("ñ")))


def count_accents(text: str) -> int:
    """Count the letters that `bare` would take an accent from."""
    return sum(not char.isascii() and bare(char) != char.lower() for char in text)


def fold(text: str) -> str:
    """The text without case, accents, or the spaces and stops that join words. Signs and numbers stay whole."""
    return re.sub(_SPACE_NOT_BETWEEN_DIGITS, "", re.sub(_JOINER, "", bare(text)))


def quoted(value: str) -> Value:
    """The value as a suggestion's evidence shows it: in quotes, and cut short if it is long."""
    return Value(value if len(value) <= 40 else value[:39] + "…")


def most_edits(text: str) -> int:
    """How many edits a typo may be from what was meant. A longer text may have more."""
    if len(text) < 12:
        return 1
    return 2 if len(text) < 24 else 3


def grade_typo(typed: str, meant: str) -> TypoGrade:
    """Grade the difference between two texts that are a few edits apart. The most doubtful word decides."""
    if re.findall(_NUMBER_OR_SIGN, typed) != re.findall(_NUMBER_OR_SIGN, meant):
        return TypoGrade.DOUBTFUL
    typed_words, meant_words = re.findall(_WORD_OR_SYMBOL, typed), re.findall(_WORD_OR_SYMBOL, meant)
    if len(typed_words) != len(meant_words):
        misplaced_space = len(typed) == len(meant) >= 8 and _only_spaces_differ(typed, meant)
        return TypoGrade.MEDIUM if misplaced_space else TypoGrade.DOUBTFUL
    grades = (
        _grade_word(typed_word, meant_word, in_phrase=len(typed_words) > 2)
        for typed_word, meant_word in zip(typed_words, meant_words, strict=True)
        if bare(typed_word) != bare(meant_word)
    )
    return min(grades, default=TypoGrade.DOUBTFUL)


def is_respelling(typed: str, meant: str) -> bool:
    """Whether two texts differ only in style, or by a clear typo."""
    return fold(typed) == fold(meant) or grade_typo(typed, meant) >= TypoGrade.SHORT


def _only_spaces_differ(typed: str, meant: str) -> bool:
    return all(left == right or " " in (left, right) for left, right in zip(bare(typed), bare(meant), strict=False))


def _grade_word(typed_word: str, meant_word: str, in_phrase: bool) -> TypoGrade:
    typed, meant = bare(typed_word), bare(meant_word)
    if OSA.distance(typed, meant) > 1 or not meant.isalpha():
        return TypoGrade.DOUBTFUL
    if len(meant) < 4:
        is_small_word = in_phrase and len(meant) > 1 and meant_word.islower()
        return TypoGrade.FAINT if is_small_word else TypoGrade.DOUBTFUL
    if sorted(typed) == sorted(meant):
        return TypoGrade.SWAP if typed[-1] == meant[-1] and len(meant) > 4 else TypoGrade.SHORT

    lost_capital = meant_word.istitle() and typed_word[0].islower()
    is_inflection = re.sub(_INFLECTION, "", typed) == re.sub(_INFLECTION, "", meant)
    if lost_capital or (len(meant) > 4 and typed[0] == meant[0] and not is_inflection):
        return _grade_by_length(meant)
    is_root_word = any(
        meant[: letter.start()] + meant[letter.end() :] == typed for letter in re.finditer(_DERIVING_LETTER, meant)
    )
    return TypoGrade.FAINT if len(typed) < len(meant) and not is_root_word else TypoGrade.DOUBTFUL


def _grade_by_length(word: str) -> TypoGrade:
    """The longer a word is, the less likely that one wrong letter makes another real word."""
    if len(word) >= 8:
        return TypoGrade.LONG
    return TypoGrade.MEDIUM if len(word) == 7 else TypoGrade.SHORT


def abbreviates(short: str, full: str, allow_initials: bool) -> bool:
    """Whether one text abbreviates another, as `Avda. Diagonal` does `Avenida Diagonal`.

    Only a word with a stop or a slash after it is taken as shortened.
    """
    short_words = re.findall(r"([^\W_]+)([./]?)", bare(short))
    full_words = re.findall(r"[^\W_]+", bare(full))
    if len(short_words) != len(full_words) or [word for word, _ in short_words] == full_words:
        return False
    fewest_letters = 1 if allow_initials and len(short_words) > 1 else 2
    return all(
        word == whole or (stop and len(word) >= fewest_letters and _shortens(word, whole))
        for (word, stop), whole in zip(short_words, full_words, strict=True)
    )


def _shortens(word: str, whole: str) -> bool:
    """Whether the whole word has the same first letter, the other letters in order, and at least two more."""
    return word.isalpha() and len(whole) > len(word) + 1 and bool(re.match(".*".join(word), whole))
