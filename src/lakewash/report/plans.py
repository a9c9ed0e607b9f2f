"""A plan, as a notebook shows it."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from lakewash.compiler.disclosure import Disclosure
from lakewash.plan import Plan
from lakewash.report.markup import Node, tag
from lakewash.report.words import counted, listed, more, named, say, table
from lakewash.rules.masks import HIDDEN
from lakewash.rules.shapes import shape
from lakewash.rules.statistics import STATISTICS

MOST_COLUMNS = 300
LONGEST = 200
_HOLD_VALUES = ("replace", "allowed", "fill", "replace_with", "missing")
_HOLD_LIMITS = ("min", "max")


def plan_view(plan: Plan, disclosure: Disclosure) -> Node:
    written = plan.to_dict()
    columns = [*written.pop("columns", {}).items()]
    rest = {
        name: _each_text(value, lambda text: _without_literals(text, disclosure))
        for name, value in written.items()
        if name not in ("version", "table", "suggestions")
    }
    rows = [_column(name, settings, disclosure) for name, settings in columns[:MOST_COLUMNS]]
    heads = (say("Column", "Columna"), say("Type", "Tipo"), say("Steps", "Pasos"))
    return [
        tag(
            "header",
            tag("p.eyebrow", say("lakewash · plan", "lakewash · plan")),
            tag("h1", plan.table or counted(len(columns), "{n} column|{n} columns", "{n} columna|{n} columnas")),
        ),
        table(heads, rows) if rows else None,
        tag("p.note", more(len(columns) - MOST_COLUMNS)) if columns[MOST_COLUMNS:] else None,
        tag(
            ".card.scroll",
            tag("table", [tag("tr", tag("th", key), tag("td", _value(one))) for key, one in rest.items()]),
        )
        if rest
        else None,
    ]


def _column(name: str, settings: Mapping[str, Any], disclosure: Disclosure) -> list[Node]:
    steps = [
        tag("code", f"{key}: ", _text(_setting(name, key, value, disclosure)))
        for key, value in settings.items()
        if key != "type"
    ]
    kind = tag("span.chip", settings["type"]) if "type" in settings else None
    return [named(disclosure.name(name)), kind, listed(steps, " ")]


def _setting(column: str, key: str, value: Any, disclosure: Disclosure) -> Any:
    """A column's setting, with the values in it as they may be shown."""

    def disclosed(text: str) -> str:
        return disclosure.value(column, text)

    if disclosure.hides(column) and key in (*_HOLD_VALUES, *_HOLD_LIMITS):
        return HIDDEN
    if key not in _HOLD_VALUES or (key == "fill" and value in STATISTICS):
        return value
    return _each_text(value if isinstance(value, list | dict) else str(value), disclosed)


def _each_text(value: Any, change: Callable[[str], str], keys_too: bool = False) -> Any:
    """A setting with each text in it changed. Only in a `map` are the keys users' values."""
    if isinstance(value, list):
        return [_each_text(entry, change) for entry in value]
    if isinstance(value, dict):
        return {
            change(key) if keys_too else key: _each_text(entry, change, keys_too=key == "map")
            for key, entry in value.items()
        }
    return change(value) if isinstance(value, str) else value


def _without_literals(text: str, disclosure: Disclosure) -> str:
    """A condition may quote a value, or give an ID as a number."""
    text = re.sub(r'"([^"]+)"', r"'\1'", text)
    return re.sub(r"\d{7,}", lambda found: shape(found[0]), disclosure.condition(text))


def _value(value: object) -> Node:
    return listed([tag("code", _text(one)) for one in (value if isinstance(value, list) else [value])], " ")


def _text(value: object) -> str:
    """Much as the plan's YAML has it. A long list or map is cut between its entries."""
    if not isinstance(value, list | dict):
        plain = isinstance(value, str) and (value[:1].isalnum() or value.startswith(("#", "*")))
        return str(value) if plain else json.dumps(value, ensure_ascii=False)
    entries = [f"{_text(key)}: {_text(value[key])}" if isinstance(value, dict) else _text(key) for key in value]
    shown = ""
    for entry in entries:
        if len(shown) > LONGEST:
            shown += "…, "
            break
        shown += f"{entry}, "
    return ("{%s}" if isinstance(value, dict) else "[%s]") % shown.removesuffix(", ")
