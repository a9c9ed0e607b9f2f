"""Words and figures in English and Spanish."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from lakewash.messages import translate
from lakewash.report.markup import Node, Own, Phrase, tag
from lakewash.rules.shapes import is_shape

LONGEST = 60
_SPANISH_MARKS = str.maketrans(",.", ".,")


def say(en: str, es: str, **parts: Node) -> Phrase:
    """Each `{name}` is one of the parts."""

    def filled(template: str) -> Node:
        return [parts[piece] if i % 2 else Own(piece) for i, piece in enumerate(re.split(r"\{(\w+)\}", template))]

    return Phrase(filled(en), filled(es)) if parts else Phrase(Own(en), Own(es))


_CODE = re.compile(r"`([^`]+)`|(\{(?:[^{}]|\{[^{}]*\})+\}|formats: \[[^]]+\]|\b(?:keep|on_invalid): \w+|--[a-z-]+)")


def message(english: str, message_id: str | None, parameters: Mapping[str, Any]) -> Phrase:
    """Return a summary's message in each language. One with no known id is in English in both."""
    spanish = translate(message_id, parameters, "es") or english
    return Phrase(_with_code(english), _with_code(spanish))


def _with_code(text: str) -> Node:
    return [tag("code", piece) if i % 3 else piece for i, piece in enumerate(_CODE.split(text)) if piece]


def figure(value: float | Decimal, step: float | None = None) -> Phrase:
    """A count or a short decimal exactly. Any other to hundredths, or finer if it or its `step` is small."""
    size = abs(float(value))
    if isinstance(value, int):
        text = f"{value:,}"
    elif size and not 1e-6 < size < 1e18:
        text = f"{float(value):.4g}"
    else:
        exact = isinstance(value, Decimal) and value == round(value, 6)
        places = 6 if exact else max(2, 3 - math.floor(math.log10(step or size or 1)))
        text = f"{value + 0:,.{places}f}".rstrip("0").rstrip(".")
    return Phrase(Own(text), Own(text.translate(_SPANISH_MARKS)))


def percent(part: float, whole: float) -> Phrase:
    """Never 0% for something, or 100% for less than everything."""
    share = 100 * part / whole if whole else 0
    text = "<0.1" if 0 < share < 0.1 else ">99.9" if 99.9 < share < 100 else f"{share:.1f}".removesuffix(".0")
    return Phrase(Own(f"{text}%"), Own(f"{text.translate(_SPANISH_MARKS)}%"))


def counted(count: int, en: str, es: str) -> Phrase:
    """Each language gives `singular|plural`, with `{n}` for the count."""
    return say(*(forms.split("|")[count != 1].replace(" ", "\xa0", 1) for forms in (en, es)), n=figure(count))


def roughly(part: float, whole: float) -> Node:
    """A share in a sample, with no more precision than it has."""
    return Own(f"~{part / whole:.0%}" if part / whole >= 0.01 else "<1%")


def quoted(text: str | None) -> Node:
    """A user's value or its shape, with its spaces kept."""
    if text is None:
        return tag("i.null", say("missing", "vacío"))
    return tag("samp.shape" if is_shape(text) else "samp", text if len(text) <= LONGEST else text[: LONGEST - 1] + "…")


def named(column: str) -> Node:
    return tag("b.name", column if len(column) <= 2 * LONGEST else column[: 2 * LONGEST - 1] + "…")


def listed(items: Iterable[Node], between: str | Phrase = ", ") -> list[Node]:
    return [part for item in items for part in (between, item)][1:]


def more(count: int) -> Node:
    return say(" and {n} more", " y {n} más", n=figure(count)) if count > 0 else None


def section(title: Node, content: Node, beside: Node = None) -> Node:
    return tag("section", tag(".heading", tag("h2", title), beside and tag("span.note", beside)), content)


def table(heads: Sequence[Node], rows: Iterable[Sequence[Node]], numbers: range = range(0)) -> Node:
    def row(name: str, cells: Sequence[Node]) -> Node:
        return tag("tr", [tag(f"{name}.number" if i in numbers else name, cell) for i, cell in enumerate(cells)])

    return tag(".card.scroll", tag("table", row("th", heads), [row("td", cells) for cells in rows]))


def language_of(locale: str | None) -> str | None:
    return locale and ("es" if locale.startswith("es") else "en")
