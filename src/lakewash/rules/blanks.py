"""White space, invisible characters, and the markers that people write for a missing value."""

import re
from collections.abc import Iterable, Sequence

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.messages import Message, with_advice
from lakewash.rules.kind import RowCheck

# Control characters, soft hyphens, zero-width spaces, direction marks and byte-order marks. Joiners stay: emoji need
# them.
_INVISIBLE = r"\x00-\x08\x0E-\x1A\x1C-\x1F\x7F\x{AD}\x{200B}\x{200E}\x{200F}\x{202A}-\x{202E}\x{2060}\x{FEFF}"
_WIDE_SPACES = r"\x{A0}\x{2000}-\x{200A}\x{202F}\x{205F}"

CERTAIN_MARKERS = r"#?[Nn]/[Aa]|#N/D|NULL|null|\((?:null|NULL)\)|<(?:null|NULL|NA)>|\\N"
"""These are no real value of any column."""
ABBREVIATED_MARKERS = ("NA", "N.A.", "N.D.")
"""These may be North America, Namibia or North Dakota."""
SIGN_MARKERS = r"[–—-]+|\?+"
"""These are real among short codes, and beside other signs such as `+`."""
SHORT_MARKERS = r"NaN|nan|[Nn]/[Dd]|[Nn]\.[ad]\.|[Ss]/[Dd]"
"""These are real only among short codes."""
LONGEST_CODE = 3
TYPED_MARKERS = (
    r"[.…]+|:|0+[/-]0+[/-]0+(?: 0+:00(?::00)?)?|NaT"
    r"|#¡?(?:DIV/0|VALUE|VALOR|REF|NUM|NULL|NULO)!|#¿?(?:NAME|NOMBRE|NOME)\?"
    r"|None|(?iu:na|nd|n\.[ad]\.|nan|null|nulo|empty|blank|missing|unknown|vac[ií]o|desconocido|sin datos?"
    r"|no consta|ns/nc)"
)
"""These are real only in text. `None` is Python's null, but `none` and `nil` may mean zero."""
ANY_MARKER = ex.called("missing marker", f"{CERTAIN_MARKERS}|{SIGN_MARKERS}|{SHORT_MARKERS}|{TYPED_MARKERS}")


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


def text_markers(found: Iterable[str], values: Sequence[str], proven: Iterable[str]) -> list[str]:
    """Which of the markers found in a text column cannot be a real value beside `values`, a sample of the others.

    An abbreviation such as `NA` must be `proven` to be the table's marker, and must not stand among abbreviations.
    """
    patterns = [CERTAIN_MARKERS]
    if 2 * sum(len(value) > LONGEST_CODE for value in values) >= max(len(values), 1):
        patterns.append(SHORT_MARKERS)
        if not any(re.fullmatch("[+?±*–—/-]+", value) for value in values):
            patterns.append(SIGN_MARKERS)
        if not any(re.fullmatch("[A-Z.]{2,5}", value) for value in values):
            patterns += [re.escape(marker) for marker in proven if marker in ABBREVIATED_MARKERS]
    return sorted(marker for marker in found if re.fullmatch("|".join(patterns), marker))


def question(text: Expr) -> RowCheck:
    """The finding for a text column that keeps an abbreviation such as `NA`."""
    message = with_advice(Message("ambiguous_marker"), Message("list_the_markers"))
    return RowCheck("ambiguous_marker", ex.is_in(text, ABBREVIATED_MARKERS), message, answers_to="marker")
