"""Text that was decoded wrongly before it reached us, and accents stored apart from their letters.

Mojibake such as `LogroÃ±o` is UTF-8 that some program read as Windows-1252. The repairs are found once, in Python, when
a plan is proposed. The plan lists them, and a run only replaces one text with another.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.messages import Message
from lakewash.rules.kind import RowCheck

_CONTINUATION = "[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
"""A byte that continues a UTF-8 character, as Windows-1252 or Latin-1 shows it."""
_UTF8_AS_CP1252 = f"(?:[Â-ß]{_CONTINUATION}|[à-ï]{_CONTINUATION}{{2}}|[ð-ô]{_CONTINUATION}{{3}})+"
"""A run of UTF-8 characters of two, three or four bytes, each byte shown as a character of its own."""
_ACCENT_APART = "[A-Za-z][\u0300-\u036f]+"
"""A letter followed by combining accents."""
SUSPECT = f"{_UTF8_AS_CP1252}|{_ACCENT_APART}"
"""What a text must contain for `repairs_for` to find anything in it."""
_SIGNS_AFTER_WORDS = "®™©°ºª¹²³¼½¾…»”’–—•\xa0"
"""The continuation bytes that sound text also has straight after a word."""
_OPENING_QUOTES = {"”": "“", "»": "«", "’": "‘"}
_LAST_LATIN_LETTER = "\u024f"
_UNMISTAKABLE = "[ÂÃ][\x80-\xbf]|â€"
"""The commonest damage, which is reported even where no repair is listed."""
_LOST_LETTER = "\ufffd"
"""What a decoder writes for bytes that it cannot read."""


def repairs_for(values: Iterable[str]) -> dict[str, str]:
    """Find each damaged sequence in a column's values, and its repair.

    Some value must prove the damage, and no value may show the same sequence to be sound.
    """
    import ftfy  # It is slow to load, and most tables have no suspects.

    repairs: dict[str, str] = {}
    sound = set()
    for written in values:
        repairs |= {apart: unicodedata.normalize("NFC", apart) for apart in re.findall(_ACCENT_APART, written)}
        value = unicodedata.normalize("NFC", written)
        mended = ftfy.fix_encoding(value)
        has_sound_accents = not re.sub(_UTF8_AS_CP1252, "", value).isascii()
        for match in re.finditer(_UTF8_AS_CP1252, value):
            sequence = match[0]
            repair = _decode_again(sequence)
            if not repair or repair not in mended or sequence in mended or _closes_quotation(sequence, value):
                sound.add(sequence)
            elif not _may_end_a_word(match, repair):
                repairs[sequence if sequence in written else unicodedata.normalize("NFD", sequence)] = repair
            elif has_sound_accents:
                sound.add(sequence)
    return {old: new for old, new in sorted(repairs.items()) if old != new and not any(old in text for text in sound)}


def _may_end_a_word(match: re.Match[str], repair: str) -> bool:
    """Whether a sequence also reads as a word's last letter and a sign, as in `IRMÃ®` or `café »`."""
    sequence = match[0]
    letter, signs = sequence[0], sequence[1:]
    before = match.string[: match.start()]
    after = match.string[match.end() :]
    if letter == "Â" or signs.strip(_SIGNS_AFTER_WORDS):
        return False
    if not before[-1:].isalpha():
        return letter == "Ø"  # A diameter, such as Ø½.
    leaves_latin_alphabet = repair.isalpha() and repair > _LAST_LATIN_LETTER
    in_capitals = len(before) > 1 and (before[-2:] + letter).isupper() and not after[:1].islower()
    return leaves_latin_alphabet or in_capitals


def _closes_quotation(sequence: str, value: str) -> bool:
    """Whether a sequence ends in a quote that the value has opened. The end of “AMANHÃ” is also the bytes of Ô."""
    opening = _OPENING_QUOTES.get(sequence[-1])
    return opening is not None and opening in re.sub(_UTF8_AS_CP1252, "", value)


def _decode_again(sequence: str) -> str | None:
    """The text as it was before one or more wrong decodings, or None if its bytes are not UTF-8."""
    fits_latin_1 = max(sequence) <= "\xff"
    try:  # ftfy adds the sloppy codec, which also has the five bytes that Windows-1252 leaves undefined.
        text = sequence.encode("latin-1" if fits_latin_1 else "sloppy-windows-1252").decode()
    except UnicodeError:
        return None
    if re.fullmatch(_UTF8_AS_CP1252, text):
        return _decode_again(text) or text
    return text


def repair(raw: Expr, repairs: Mapping[str, str]) -> Expr:
    """Apply a plan's repairs, longest first. A value that needs none takes one search."""
    repaired = raw
    for damaged in sorted(repairs, key=len, reverse=True):
        repaired = ex.replace(repaired, damaged, repairs[damaged])
    return ex.when(ex.contains(raw, "|".join(map(ex.escape, repairs))), repaired, raw)


def checks(text: Expr, sound: Expr) -> list[RowCheck]:
    """Make the findings for damage that remains in a text. The rows that are known to be `sound` are not searched."""
    suspect = ex.when(~sound & ex.contains(text, f"[ÂÃâ{_LOST_LETTER}]"), text).named("suspect")
    return [
        RowCheck("lost_letter", ex.contains(suspect, _LOST_LETTER), Message("lost_letters"), "warning"),
        RowCheck("mojibake_left", ex.contains(suspect, _UNMISTAKABLE), Message("mojibake_left"), "warning"),
    ]
