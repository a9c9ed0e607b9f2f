"""A page as a tree of nodes, and how it becomes HTML. A plain `str` in the tree is always escaped as text."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any, NamedTuple, TypeAlias

from lakewash.printable import visible

Node: TypeAlias = "str | Element | Phrase | Iterable[Node] | None"
Facts = Mapping[str, Any]
"""A summary, or a part of one."""
_WITHOUT_CLOSING_TAG = ("input", "meta")


class OwnText(str):
    """Text that lakewash wrote itself, such as a count. It is escaped, but its no-break spaces are not made visible."""


class Raw(str):
    """The page's own styles or script, which are not escaped."""


class Element(NamedTuple):
    """An HTML element. Make one with `tag`."""

    name: str
    attributes: dict[str, object]
    children: "tuple[Node, ...]"


class Phrase(NamedTuple):
    """The same content in each language."""

    en: Node
    es: Node


LANGUAGES = Phrase._fields


def tag(selector: str, *children: Node, **attributes: object) -> Element:
    """Make an element, as in `tag("p.note", "text", hidden=True)`. A selector with no name makes a `div`.

    Users' text never goes in an attribute.
    """
    name, *classes = selector.split(".")
    return Element(name or "div", {"class": " ".join(classes) or None, **attributes}, children)


def render(node: Node, languages: Sequence[str]) -> str:
    """Return a node's HTML. With several languages, each version of a phrase is marked so that styles can show one."""
    if node is None:
        return ""
    if isinstance(node, Raw):
        return node
    if isinstance(node, str):
        is_readable = isinstance(node, OwnText) or node.isprintable()
        return escape(node if is_readable else visible(node), quote=False)
    if isinstance(node, Element):
        return _render_element(node, languages)
    if isinstance(node, Phrase):
        return _render_phrase(node, languages)
    return "".join([render(child, languages) for child in node])


def _render_element(element: Element, languages: Sequence[str]) -> str:
    attributes = "".join(
        f" {name}" if value is True else f' {name}="{escape(str(value))}"'
        for name, value in element.attributes.items()
        if value is not None and value is not False
    )
    closing = "" if element.name in _WITHOUT_CLOSING_TAG else f"</{element.name}>"
    return f"<{element.name}{attributes}>{render(element.children, languages)}{closing}"


def _render_phrase(phrase: Phrase, languages: Sequence[str]) -> str:
    versions = {language: render(getattr(phrase, language), [language]) for language in languages}
    different = set(versions.values())
    if len(different) == 1:
        return different.pop()
    return "".join(f"<span lang={language}>{version}</span>" for language, version in versions.items())
