"""The reader of XML records. Elements become objects, which are then read as those of JSON are."""

from collections import Counter
from pathlib import Path

from lakewash.errors import UsageError
from lakewash.plan.sections import Read
from lakewash.readers import limits
from lakewash.readers.errors import EmptyError
from lakewash.readers.json_files import read_records
from lakewash.readers.orients import Object
from lakewash.readers.record_paths import OWN_TEXT, longest_list
from lakewash.readers.scratch import Scratch
from lakewash.readers.source import FileTable
from lakewash.readers.xml_parsing import Element, clear, events, local_name, named_encoding

_SCHEMA_INSTANCE = "{http://www.w3.org/2001/XMLSchema-instance}"
_SCHEMA = "{http://www.w3.org/2001/XMLSchema}schema"
_NAMED_FIELDS = ("field", "column", "col")
"""Elements such as `<field name="id">7</field>`, which stand for the field that they name."""


def read_xml(path: Path, read: Read, scratch: Scratch) -> FileTable:
    """Read the records of an XML file."""
    limits.check_in_memory(path.stat().st_size * 4, "JSON Lines or CSV")  # Its objects take several times its size.
    root_name, document = _parse(path, named_encoding(path, read.encoding))
    if not isinstance(document, dict):
        raise UsageError("its XML holds only text, and no records.") if document else EmptyError
    records = read.records
    if records is None:
        repeated = longest_list(document)
        records = ".".join(repeated or _only_record(document)) or "none"
        if repeated:  # A lone record says nothing about the next file.
            read = read.model_copy(update={"records": records})
    elif records.startswith(f"{root_name}.") and root_name not in document:
        records = records.removeprefix(f"{root_name}.")
    return read_records(document, records, read, scratch, is_nested=True)


def _parse(path: Path, encoding: str | None) -> tuple[str, object]:
    """Return the root's name and content. An element that repeats under one parent is a list under all like it."""
    open_names: list[str] = []
    open_children: list[list[tuple[str, object]]] = [[]]
    repeating: set[tuple[str, ...]] = set()
    with path.open("rb") as file:
        for kind, element in events(file, ("start", "end"), encoding=encoding):
            if kind == "start":
                open_names.append(local_name(element))
                open_children.append([])
                continue
            value = _value(element, open_children.pop())
            if isinstance(value, dict):
                repeating.update((*open_names, key) for key, item in value.items() if isinstance(item, list))
            name = open_names.pop()
            if name.lower() in _NAMED_FIELDS and isinstance(value, dict) and _is_named_value(element):
                name = str(value.pop("name"))
                value = value if value.keys() - {OWN_TEXT} else value.get(OWN_TEXT)
            if element.tag != _SCHEMA or not open_names:  # .NET writes the records' schema before them.
                open_children[-1].append((name, value))
            clear(element)
    [(name, document)] = open_children[0]
    for repeated in repeating:
        _make_lists(document, repeated[1:])
    return name, document


def _value(element: Element, children: list[tuple[str, object]]) -> object:
    """Return an element's text, or an object of its attributes, children and text."""
    if not children and not element.attrib:
        return element.text
    fields: Object = {}
    counts = Counter(name for name, _ in children)
    for written, value in element.items():
        if not str(written).startswith(_SCHEMA_INSTANCE):
            name = str(written).rpartition("}")[2]
            while name in counts or name in fields:
                name = f"@{name}"
            fields[name] = value
    lists: dict[str, list[object]] = {}
    for name, child in children:
        if counts[name] == 1:
            fields[name] = child
        else:
            fields[name] = lists.setdefault(name, [])
            lists[name].append(child)
    if not fields:
        return element.text
    text = " ".join(filter(None, (part.strip() for part in [element.text, *(child.tail for child in element)] if part)))
    return {OWN_TEXT: text, **fields} if text else fields


def _is_named_value(element: Element) -> bool:
    return "name" in element.attrib and not len(element)


def _make_lists(value: object, path: tuple[str, ...]) -> None:
    """Make a list of each lone element at a path."""
    for parent in value if isinstance(value, list) else [value]:
        if isinstance(parent, dict) and path[0] in parent:
            if len(path) > 1:
                _make_lists(parent[path[0]], path[1:])
            elif not isinstance(parent[path[0]], list):
                parent[path[0]] = [parent[path[0]]]


def _only_record(document: Object) -> list[str]:
    """Return the path of the record in a document in which nothing repeats: the first element with its own fields."""
    path = []
    while len(document) == 1:
        [(name, child)] = document.items()
        if not isinstance(child, dict):
            break
        path.append(name)
        document = child
    return path
