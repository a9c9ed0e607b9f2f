"""White space, invisible characters, and the markers that people write for a missing value."""

import re

from lakewash import expr as ex
from lakewash.expr import Expr

# Control characters, soft hyphens, zero-width spaces, direction marks and byte-order marks. Joiners stay: emoji need
# them.
_INVISIBLE = r"\x00-\x08\x0E-\x1A\x1C-\x1F\x7F\x{AD}\x{200B}\x{200E}\x{200F}\x{202A}-\x{202E}\x{2060}\x{FEFF}"
_WIDE_SPACES = r"\x{A0}\x{2000}-\x{200A}\x{202F}\x{205F}"

CERTAIN_MARKERS = r"#?[Nn]/[Aa]|#N/D|NULL|null|\((?:null|NULL)\)|<(?:null|NULL|NA)>|\\N"
"""These are no real value of any column."""
SHORT_MARKERS = r"[–—-]+|\?+|NA|NaN|nan|[Nn]/[Dd]|[Nn]\.[AaDd]\.|[Ss]/[Dd]"
"""These are real only among other short codes."""
TYPED_MARKERS = (
    r"[.]+|0+[/-]0+[/-]0+(?: 0+:00(?::00)?)?|NaT|#¡?(?:DIV/0|VALUE|VALOR|REF|NUM|NULL|NULO)!|#¿?(?:NAME|NOMBRE|NOME)\?"
    r"|(?iu:na|nd|nan|null|nulo|none|nil|empty|blank|missing|unknown|vac[ií]o|desconocido|sin datos?|no consta|ns/nc)"
)
"""These are real only in text."""
ANY_MARKER = ex.called("missing marker", f"{CERTAIN_MARKERS}|{SHORT_MARKERS}|{TYPED_MARKERS}")


def is_ordinary(raw: Expr) -> Expr:
    """Plain ASCII around a digit or an @: no marker, and nothing to repair or trim. One quick test spares several."""
    return ex.matches(raw, ex.called("plain ascii", "(?:[!-0:-?A-~][ -0:-?A-~]*)?[1-9@](?:[ -~]*[!-~])?")).named(
        "ordinary"
    )


def is_sound(raw: Expr, usual: str | None = None) -> Expr:
    """Latin text with nothing to trim, and without the letters that mojibake starts with. For `usual`, see `Kind`."""
    letters = "®-ÁÄ-áã-ɏ"
    latin = ex.called("sound latin text", f"[!-~{letters}](?:[ -~{letters}]*[!-~{letters}])?")
    return ex.any_of(ex.matches(raw, usual) if usual else ex.FALSE, is_ordinary(raw), ex.matches(raw, latin)).named(
        "sound"
    )


def tidy(raw: Expr, usual: str | None = None) -> Expr:
    """Trimmed, with plain spaces and nothing invisible, and null if nothing is left."""
    visible = ex.substitute(raw, ex.called("invisible", f"[{_INVISIBLE}]"), "")
    spaced = ex.substitute(visible, ex.called("wide space", f"[{_WIDE_SPACES}]"), " ")
    return ex.when(is_sound(raw, usual), raw, ex.or_null(ex.trim(spaced)))


def is_marker(text: str) -> bool:
    return bool(re.fullmatch(ANY_MARKER, text))


def tidied(raw: str) -> str:
    """For a sample's values: near enough to `tidy`."""
    return raw.replace("\xa0", " ").strip()


def markers_for(found: list[str], *, typed: bool, short_codes: bool) -> list[str]:
    """Which of the markers found cannot be a real value of the column."""
    pattern = CERTAIN_MARKERS if short_codes else f"{CERTAIN_MARKERS}|{SHORT_MARKERS}"
    return sorted(marker for marker in found if typed or re.fullmatch(pattern, marker))
