"""The comment lines above a key. The YAML library ties them to the value before, and so loses them with it."""

from collections.abc import Iterator, Mapping
from typing import Any

from ruamel.yaml.comments import CommentedMap

Headings = Mapping[tuple[str, ...], str]


def _lines(node: Any, at: tuple[str, ...] = ()) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Of the keys that begin their line, outside lists."""
    if isinstance(node, CommentedMap) and not node.fa.flow_style():
        for key, place in (node.lc.data or {}).items():
            yield place[0], (*at, str(key))
            yield from _lines(node[key], (*at, str(key)))


def lifted(text: str, tree: Any) -> tuple[str, Headings]:
    """The text without them, and each by its key. Those at the very top stay."""
    lines, headings = text.split("\n"), {}
    for end, key in sorted(dict(_lines(tree)).items(), reverse=True)[:-1]:
        start = end
        while lines[start - 1].strip()[:1] in ("", "#"):
            start -= 1
        if start < end:
            headings[key] = "\n".join(lines[start:end])
            del lines[start:end]
    return "\n".join(lines), headings


def restored(text: str, tree: Any, headings: Headings) -> str:
    """A heading goes only if its own key has gone."""
    lines = text.split("\n")
    for line, key in sorted(dict(_lines(tree)).items(), reverse=True):
        if key in headings:
            lines.insert(line, headings[key])
    return "\n".join(lines)
