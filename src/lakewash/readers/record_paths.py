"""Find the records in a nested document, JSON or XML, and carry along the fields of their parents.

A path is the keys that lead to the records. It passes through lists, so `orders.lines` is the lines of every order.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from lakewash.plan.sections import Orient
from lakewash.readers import limits
from lakewash.readers.orients import Object, unfold
from lakewash.readers.source import SkippedLine
from lakewash.readers.typed_values import RepeatedKeys, to_json

Path = tuple[str, ...]

JOINT = "\x1f"
"""What joins the keys of a nested field until its column is named, so that `a.b` is never taken for `a_b`."""
OWN_TEXT = "#text"
"""The key of an XML element's text, where it also has attributes or children."""
_ROWS = "\x1e"
"""The key under which an object's table is put, once it is a list of records."""
_FEW_RECORDS = 20
_ROOT = "parent"
"""What the fields of the document itself are named after."""


def longest_list(document: Object) -> Path:
    """Return the path of the longest list of objects that is not inside another list, or () if there is none."""
    lengths: dict[Path, int] = {}
    objects: list[tuple[Path, Object]] = [((), document)]
    for path, parent in objects:  # The list grows as nested objects are met.
        for key, value in parent.items():
            if isinstance(value, dict):
                objects.append(((*path, key), value))
            elif isinstance(value, list) and value and isinstance(value[0], dict):
                lengths[*path, key] = len(value)
    return max(lengths, key=lambda path: lengths[path], default=())


@dataclass
class RecordFinder:
    """Yields the records at one path. Afterwards, its other fields say what was met."""

    path: str
    """Keys joined by dots. A key may itself hold dots."""
    with_parents: bool
    orient: Orient | None = None
    """How the object at the path holds the records. The path may then be `none`, for the document itself."""
    is_found: bool = False
    skipped: list[SkippedLine] = field(default_factory=list)
    """What stands beside the path and is in no row."""
    _carried_size: int = 0

    def records(self, parent: object, *, is_item: bool) -> Iterator[object]:
        """Yield the records under the document, or under one item of a document that is a list."""
        path = self.path
        if self.orient:
            path = _ROWS if path == "none" else f"{path}.{_ROWS}"
        return self._walk(parent, path, (), {}, is_item=is_item)

    def _walk(self, parent: object, rest: str, path: Path, carried: Object, *, is_item: bool) -> Iterator[object]:
        if not isinstance(parent, dict):
            yield parent
            return
        if self.orient and rest == _ROWS:
            rows, others = unfold(parent, self.orient, f"{path[-1] if path else _ROOT}{JOINT}key")
            parent = others | {_ROWS: rows}
        key = _next_key(parent, rest)
        carried = carried | self._fields_to_carry(parent, key, path, is_item=is_item)
        value = None if key is None else parent[key]
        children = value if isinstance(value, list) else [value]
        is_empty = value is None or value == [] or (isinstance(value, str) and not value.strip())
        self.is_found = self.is_found or (key is not None and (is_empty or (key == rest and _is_nested(value))))
        if key is None or is_empty:
            if is_item and carried:  # An order with no lines is still a row, as in an outer join.
                yield carried
            return
        if len(children) > _FEW_RECORDS:
            self._carried_size += len(to_json(carried)) * len(children)
            limits.check_in_memory(self._carried_size, "JSON Lines, or set `read.parent_fields: false`")
        if key == rest:
            if not any(map(_is_plain, children)):  # No row can carry them.
                for name, field_value in carried.items():
                    keys = name.split(JOINT)
                    self.skipped.append(SkippedLine(".".join(keys), "keys_skipped", to_json({keys[-1]: field_value})))
            for child in children:
                if isinstance(child, dict):
                    yield carried | child if carried else child
                else:
                    yield carried | {key: child} if carried and _is_plain(child) else child
        else:
            is_item = is_item or isinstance(value, list)
            for child in children:
                yield from self._walk(child, rest[len(key) + 1 :], (*path, key), carried, is_item=is_item)

    def _fields_to_carry(self, parent: Object, key: str | None, path: Path, *, is_item: bool) -> Object:
        """Return a parent's fields. A list beside the records of a whole document is another table, and is skipped."""
        fields: Object = {}
        for name, value in parent.items():
            if name == key:
                continue
            if self.with_parents and ((is_item and key != _ROWS) or not _holds_list(value)):
                fields[f"{path[-1] if path else _ROOT}{JOINT}{name}"] = value
            else:
                self.skipped.append(SkippedLine(".".join([*path, name]), "keys_skipped", to_json({name: value})))
        return fields


def _is_nested(value: object) -> bool:
    return isinstance(value, list | dict)


def _is_plain(record: object) -> bool:
    """Return whether a record is an object or a single value, and not a list or an object that repeats a key."""
    return not isinstance(record, list | RepeatedKeys)


def _holds_list(value: object) -> bool:
    return isinstance(value, list) or (isinstance(value, dict) and any(map(_holds_list, value.values())))


def _next_key(parent: Object, rest: str) -> str | None:
    if rest in parent:
        return rest
    return max((key for key in parent if rest.startswith(f"{key}.")), key=len, default=None)


def flatten(record: object) -> object:
    """Give each field of a nested object a key of its own. Lists stay as they are."""
    if not isinstance(record, dict) or dict not in map(type, record.values()):
        return record
    return dict(_fields(record, ""))


def _fields(record: Object, prefix: str) -> Iterator[tuple[str, object]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{key}{JOINT}")
        else:
            yield (prefix[:-1] if key == OWN_TEXT and prefix else prefix + key), value


def column_names(keys: Sequence[str]) -> list[str]:
    """Name nested fields as `address_city`, or as `address.city` if another field has that name."""
    uses = Counter(key.replace(JOINT, "_").casefold() for key in keys)
    return [key.replace(JOINT, "_" if uses[key.replace(JOINT, "_").casefold()] == 1 else ".") for key in keys]
