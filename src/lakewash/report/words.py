"""Words and figures in English and Spanish."""

import re
from collections.abc import Iterable

from lakewash.report.markup import Node, Own, Phrase, tag
from lakewash.rules.masks import scrubbed

LONGEST = 60
_SPANISH_MARKS = str.maketrans(",.", ".,")


def say(en: str, es: str, **parts: Node) -> Phrase:
    """Each `{name}` is one of the parts."""

    def filled(template: str) -> Node:
        return [parts[piece] if i % 2 else Own(piece) for i, piece in enumerate(re.split(r"\{(\w+)\}", template))]

    return Phrase(filled(en), filled(es)) if parts else Phrase(Own(en), Own(es))


def figure(value: float) -> Phrase:
    """A count exactly; a measure to two decimals, or to three digits if it is small."""
    if isinstance(value, int):
        text = f"{value:,}"
    elif 1 <= abs(value) < 1e15:
        text = f"{value:,.2f}".removesuffix(".00")
    else:
        text = f"{value + 0.0:.3g}"
    return Phrase(Own(text), Own(text.translate(_SPANISH_MARKS)))


def percent(part: float, whole: float) -> Phrase:
    """Never 0% for something, or 100% for less than everything."""
    share = 100 * part / whole if whole else 0
    text = "<0.1" if 0 < share < 0.1 else ">99.9" if 99.9 < share < 100 else f"{share:.1f}".removesuffix(".0")
    return Phrase(Own(f"{text}%"), Own(f"{text.translate(_SPANISH_MARKS)}%"))


def counted(count: int, en: str, es: str) -> Phrase:
    """Each language gives `singular|plural`, with `{n}` for the count."""
    return say(*(forms.split("|")[count != 1] for forms in (en, es)), n=figure(count))


def quoted(text: str | None) -> Node:
    """A user's value, with its spaces kept. A long one is masked before it is cut, which could disguise an ID."""
    if text is None:
        return tag("i.null", say("missing", "vacío"))
    return tag("samp", text if len(text) <= LONGEST else scrubbed(text[: 4 * LONGEST])[: LONGEST - 1] + "…")


def named(column: str) -> Node:
    return tag("b.name", column if len(column) <= 2 * LONGEST else scrubbed(column)[: 2 * LONGEST - 1] + "…")


def listed(items: Iterable[Node], between: str = ", ") -> list[Node]:
    return [part for item in items for part in (Own(between), item)][1:]


def more(count: int) -> Node:
    return say(" and {n} more", " y {n} más", n=figure(count)) if count > 0 else None


def language_of(locale: str | None) -> str | None:
    return locale and ("es" if locale.startswith("es") else "en")
