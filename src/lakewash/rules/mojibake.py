"""Text that was decoded wrongly before it reached us, and accents stored apart from their letters."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.messages import Message
from lakewash.rules.kind import RowCheck

_FOLLOWER = "[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_UTF8_AS_CP1252 = f"(?:[Â-ß]{_FOLLOWER}|[à-ï]{_FOLLOWER}{{2}}|[ð-ô]{_FOLLOWER}{{3}})+"
_ACCENT_APART = "[A-Za-z][\u0300-\u036f]+"
SUSPECT = f"{_UTF8_AS_CP1252}|{_ACCENT_APART}"
_SIGNS_AFTER_WORDS = "®™©°ºª¹²³¼½¾…»”’–—•\xa0"
_UNMISTAKABLE = "[ÂÃ][\x80-\xbf]|â€"


def repairs_for(values: Iterable[str]) -> dict[str, str]:
    """Each damaged sequence and its repair. Some value must prove the damage, and no value may show it to be sound."""
    import ftfy

    repairs: dict[str, str] = {}
    sound = set()
    for written in values:
        repairs |= {apart: unicodedata.normalize("NFC", apart) for apart in re.findall(_ACCENT_APART, written)}
        value = unicodedata.normalize("NFC", written)
        mended = ftfy.fix_encoding(value)
        has_sound_accents = not re.sub(_UTF8_AS_CP1252, "", value).isascii()
        for match in re.finditer(_UTF8_AS_CP1252, value):
            sequence, repair = match[0], _undone(match[0])
            if not repair or repair not in mended or sequence in mended or _closes_quotation(sequence, value):
                sound.add(sequence)
            elif not _may_end_a_word(match, repair):
                repairs[sequence if sequence in written else unicodedata.normalize("NFD", sequence)] = repair
            elif has_sound_accents:
                sound.add(sequence)
    return {old: new for old, new in sorted(repairs.items()) if old != new and not any(old in text for text in sound)}


def _may_end_a_word(match: re.Match[str], repair: str) -> bool:
    """Whether a sequence also reads as a word's last letter and a sign, as in `IRMÃ®` or `café »`."""
    letter, signs = match[0][0], match[0][1:]
    before, after = match.string[: match.start()], match.string[match.end() :]
    if letter == "Â" or signs.strip(_SIGNS_AFTER_WORDS):
        return False
    if not before[-1:].isalpha():
        return letter == "Ø"  # A diameter, such as Ø½.
    leaves_latin_alphabet = repair.isalpha() and repair > "\u024f"
    in_capitals = len(before) > 1 and (before[-2:] + letter).isupper() and not after[:1].islower()
    return leaves_latin_alphabet or in_capitals


def _closes_quotation(sequence: str, value: str) -> bool:
    """In “AMANHÃ” the last two characters are also the bytes of Ô."""
    opening = {"”": "“", "»": "«", "’": "‘"}.get(sequence[-1])
    return opening is not None and opening in re.sub(_UTF8_AS_CP1252, "", value)


def _undone(sequence: str) -> str | None:
    """The text before one or more wrong decodings."""
    try:
        text = sequence.encode("sloppy-windows-1252" if re.search("[^\0-\xff]", sequence) else "latin-1").decode()
    except UnicodeError:
        return None
    return (_undone(text) if re.fullmatch(_UTF8_AS_CP1252, text) else None) or text


def repair(raw: Expr, repairs: Mapping[str, str]) -> Expr:
    repaired = raw
    for old in sorted(repairs, key=len, reverse=True):
        repaired = ex.replace(repaired, old, repairs[old])
    return ex.when(ex.contains(raw, "|".join(map(ex.escape, repairs))), repaired, raw)


def checks(text: Expr, sound: Expr) -> list[RowCheck]:
    damaged = ex.when(~sound & ex.contains(text, "[ÂÃâ\ufffd]"), text).named("suspect")
    return [
        RowCheck(
            "lost_letter",
            ex.contains(damaged, "\ufffd"),
            Message("lost_letters"),
            "warning",
        ),
        RowCheck(
            "mojibake_left",
            ex.contains(damaged, _UNMISTAKABLE),
            Message("mojibake_left"),
            "warning",
        ),
    ]
