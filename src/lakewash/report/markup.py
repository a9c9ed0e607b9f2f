"""Pages as trees. A `str` in one is always text."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any, NamedTuple, TypeAlias

from lakewash.printable import visible

Node: TypeAlias = "str | Element | Phrase | Iterable[Node] | None"
Facts = Mapping[str, Any]
"""A summary, or a part of one."""
_VOID = ("input", "meta")


class Own(str):
    """Text that lakewash wrote itself, such as a count. Its no-break spaces are not made visible."""


class Raw(str):
    """The page's own styles or script."""


class Element(NamedTuple):
    name: str
    attributes: dict[str, object]
    children: "tuple[Node, ...]"


class Phrase(NamedTuple):
    """The same thing in each language."""

    en: Node
    es: Node


LANGUAGES = Phrase._fields


def tag(selector: str, *children: Node, **attributes: object) -> Element:
    """`tag("p.note", "text", hidden=True)`. Users' text never goes in an attribute."""
    name, *classes = selector.split(".")
    return Element(name or "div", {"class": " ".join(classes) or None, **attributes}, children)


def render(node: Node, languages: Sequence[str]) -> str:
    """With several languages, each version of a phrase is marked, for the styles to show one of them."""
    if node is None or isinstance(node, Raw):
        return node or ""
    if isinstance(node, str):
        return escape(node if isinstance(node, Own) or node.isprintable() else visible(node), quote=False)
    if isinstance(node, Element):
        attributes = "".join(
            f" {name}" if value is True else f' {name}="{escape(str(value))}"'
            for name, value in node.attributes.items()
            if value is not None and value is not False
        )
        closing = "" if node.name in _VOID else f"</{node.name}>"
        return f"<{node.name}{attributes}>{render(node.children, languages)}{closing}"
    if isinstance(node, Phrase):
        versions = {one: render(getattr(node, one), [one]) for one in languages}
        if len(set(versions.values())) == 1:
            return versions[languages[0]]
        return "".join(f"<span lang={one}>{version}</span>" for one, version in versions.items())
    return "".join([render(child, languages) for child in node])
