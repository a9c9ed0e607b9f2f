"""Text that was decoded wrongly before it reached us, and accents stored apart from their letters."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.rules.kind import Remark

_FOLLOWER = "[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_UTF8_AS_CP1252 = f"(?:[Â-ß]{_FOLLOWER}|[à-ï]{_FOLLOWER}{{2}}|[ð-ô]{_FOLLOWER}{{3}})+"
_ACCENT_APART = "[A-Za-z][\u0300-\u036f]+"
SUSPECT = f"{_UTF8_AS_CP1252}|{_ACCENT_APART}"
_UNMISTAKABLE = "[ÂÃ][\x80-\xbf]|â€"


def repairs_for(values: Iterable[str]) -> dict[str, str]:
    """Each damaged sequence and its repair. A sequence that is sound in any value is left alone in all."""
    import ftfy

    repairs: dict[str, str] = {}
    sound = set()
    for value in values:
        repairs |= {apart: unicodedata.normalize("NFC", apart) for apart in re.findall(_ACCENT_APART, value)}
        written, value = value, unicodedata.normalize("NFC", value)
        mended = ftfy.fix_encoding(value)
        for sequence in re.findall(_UTF8_AS_CP1252, value):
            repair = _undone(sequence)
            if repair and repair in mended and sequence not in mended and not _closes_quotation(sequence, value):
                repairs[sequence if sequence in written else unicodedata.normalize("NFD", sequence)] = repair
            else:
                sound.add(sequence)
    return {old: new for old, new in sorted(repairs.items()) if old != new and not any(old in one for one in sound)}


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


def remarks(text: Expr, sound: Expr) -> list[Remark]:
    damaged = ex.when(~sound & ex.contains(text, "[ÂÃâ\ufffd]"), text).named("suspect")
    return [
        Remark(
            "lost_letter",
            ex.contains(damaged, "\ufffd"),
            "letters already lost in the source (U+FFFD); kept",
            "warning",
        ),
        Remark(
            "mojibake_left",
            ex.contains(damaged, _UNMISTAKABLE),
            "wrongly decoded text that repair does not list; kept",
            "warning",
        ),
    ]
