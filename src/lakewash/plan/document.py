"""The YAML of a plan. Every scalar is text as written, and an edit keeps the comments and layout around it."""

import io
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, TypeGuard

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.emitter import RoundTripEmitter
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from lakewash.errors import PlanError

# The comment lines above a key. The YAML library ties them to the value before, and so loses them with it.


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


# The YAML of a plan. Every scalar is text as written, and an edit keeps the comments and layout around it.


Address = tuple[str | int, ...]
_NULLS = ("null", "Null", "NULL", "~")
_NUMBER = r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?"
_BLOCKS = ("columns", "rules", "derive", "suggestions")
_LINE = 110


class _TextResolver(VersionedResolver):
    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        typed = kind is ScalarNode and value in ("", "<<")
        return super().resolve(kind, value, implicit if typed else (False, False))


class _WrappingEmitter(RoundTripEmitter):
    """Keeps a mapping in braces on one line, but for a `map` that begins its line: that fills as many as it needs."""

    _wrapping = False

    def process_scalar(self) -> None:
        if not self.flow_level:
            self._wrapping = self.event.value == "map"
        super().process_scalar()

    def expect_flow_mapping_key(self) -> None:
        key = getattr(self.event, "value", "")
        if self._wrapping and key and self.column + 2 * len(key) > _LINE:  # A value is about as long as its key.
            self.column = self.best_width + 1
        super().expect_flow_mapping_key()


def _yaml() -> YAML:
    yaml = YAML()
    yaml.Emitter = _WrappingEmitter
    yaml.Resolver, yaml.preserve_quotes, yaml.width = _TextResolver, True, 10_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


def values(text: str, origin: str) -> dict[str, Any]:
    try:
        tree = _yaml().load(text)
    except Exception as problem:  # ruamel lets plain errors out for odd tags and directives.
        mark, cause = getattr(problem, "problem_mark", None), getattr(problem, "problem", None) or "unreadable text"
        line = f", line {mark.line + 1}" if mark else ""
        raise PlanError(f"{origin}{line}: this is not valid YAML: {cause.split(' with value')[0]}.") from None
    if not isinstance(tree, Mapping):
        raise PlanError(f"{origin} is not a plan. A plan starts with version: 1.")
    return {key: value for key, value in _plain(tree).items() if value is not None}


def _plain(node: Any) -> Any:
    """A bare `null` means nothing as a key's value, but in a list it is a marker like any other."""
    if isinstance(node, Mapping):
        return {
            str(key): None if type(value) is str and value in _NULLS else _plain(value) for key, value in node.items()
        }
    if isinstance(node, list):
        return [_plain(item) for item in node]
    return None if node is None else str(node)


def error(text: str, origin: str, address: Address, problem: str) -> PlanError:
    node, line = _yaml().load(text), ""
    for part in address:
        if not isinstance(node, CommentedMap | CommentedSeq) or part not in (node.lc.data or {}):
            break
        node, line = node[part], f", line {node.lc.data[part][0] + 1}"
    where = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in address).removeprefix(".")
    return PlanError(f"{origin[:1].upper() + origin[1:] if not text else origin}{line}: {where} {problem}")


def rewritten(text: str, before: Mapping[str, Any], after: Mapping[str, Any], notes: Mapping[Address, str]) -> str:
    """`text`, which says `before`, changed only as far as it must be to say `after`."""
    if text and before == after:
        return text
    tree, headings = _without_headings(text)
    _update(tree, before, after, (), notes)
    stream = io.StringIO()
    _yaml().dump(tree, stream)
    written = stream.getvalue()
    return restored(written, _yaml().load(written), headings) if headings else written


def _without_headings(text: str) -> tuple[CommentedMap, Headings]:
    """They stay where one may be part of a value, since a line of a long value can start with #."""
    tree = _yaml().load(text) or CommentedMap()
    bare, headings = lifted(text, tree)
    with suppress(YAMLError):
        if headings and _plain(without := _yaml().load(bare)) == _plain(tree):
            return without, headings
    return tree, {}


def _update(
    node: CommentedMap, before: Mapping[str, Any], after: Mapping[str, Any], at: Address, notes: Mapping[Address, str]
) -> None:
    for key in before.keys() - after.keys():
        node.pop(key, None)
    for key, value in after.items():
        old = node.get(key)
        if key in before and before[key] == value:
            continue
        if isinstance(value, Mapping) and _editable(old):
            _update(old, before.get(key, {}), value, (*at, key), notes)
        elif isinstance(old, CommentedSeq) and (gone := _removed(before.get(key), value)) is not None:
            del old[gone]
        elif isinstance(value, list) and isinstance(old, CommentedSeq) and _continues(old, before.get(key), value):
            for i, item in enumerate(value):
                if i >= len(old):
                    old.append(_node(item, (*at, key, i), notes))
                elif item != before[key][i]:
                    _update(old[i], before[key][i], item, (*at, key, i), notes)
        else:
            new = key not in node
            node[_scalar(key)] = _node(value, (*at, key), notes)
            if new and (note := notes.get((*at, key))) and not node.fa.flow_style():
                node.yaml_add_eol_comment(" ".join(note.split()), key, column=0)


def _editable(node: Any) -> TypeGuard[CommentedMap]:
    return isinstance(node, CommentedMap) and node.anchor.value is None and not node.merge


def _removed(before: Any, after: Any) -> int | None:
    """The position of the one entry that a list has lost."""
    positions = range(len(before)) if isinstance(before, list) and after else ()
    return next((i for i in positions if before[:i] + before[i + 1 :] == after), None)


def _continues(nodes: CommentedSeq, before: list[Any] | None, after: list[Any]) -> bool:
    """Whether a list has only grown, or had keys of its entries changed."""
    if before is None or not len(nodes) == len(before) <= len(after):
        return False
    return all(old == new or _editable(node) for node, old, new in zip(nodes, before, after, strict=False))


def _node(value: Any, at: Address, notes: Mapping[Address, str]) -> Any:
    node: CommentedMap | CommentedSeq
    if isinstance(value, Mapping):
        node = CommentedMap()
    elif isinstance(value, list):
        node = CommentedSeq(_node(item, (*at, i), notes) for i, item in enumerate(value))
    else:
        return _scalar(value)
    long = len(str(value)) > _LINE + 2 * str(value).count("'") // 3
    if (len(at) == 1 and at[0] in _BLOCKS) or (len(at) == 2 if at[0] == "suggestions" else long):
        node.fa.set_block_style()
    else:
        node.fa.set_flow_style()
    if isinstance(node, CommentedMap):
        _update(node, {}, value, at, notes)
    return node


def _scalar(value: Any) -> str:
    """Quoted wherever another YAML reader would take it for something else."""
    if not isinstance(value, str):
        return "null" if value is None else str(value).lower()
    plain = re.fullmatch(rf"{_NUMBER}%?|[^\W\d][\w ./@+*()'-]*(?<! )", value)
    reserved = value.lower() in ("null", "yes", "no", "on", "off", "true", "false", "y", "n")
    return value if plain and not reserved else DoubleQuotedScalarString(value)
