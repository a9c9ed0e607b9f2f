"""A plan, as a notebook shows it."""

import json
from collections.abc import Mapping
from typing import Any

from lakewash.plan import Plan
from lakewash.report.markup import Node, tag
from lakewash.report.words import counted, listed, more, named, say, table
from lakewash.rules.masks import HIDDEN

MOST_COLUMNS = 300
LONGEST = 200
_HOLD_VALUES = ("replace", "allowed", "fill", "replace_with", "min", "max", "missing")


def plan_view(plan: Plan) -> Node:
    written = plan.to_dict()
    columns = [*written.pop("columns", {}).items()]
    rest = {name: value for name, value in written.items() if name not in ("version", "table", "suggestions")}
    rows = [_column(name, settings, plan.columns[name].hidden) for name, settings in columns[:MOST_COLUMNS]]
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


def _column(name: str, settings: Mapping[str, Any], hidden: bool) -> list[Node]:
    steps = [
        tag("code", f"{key}: ", HIDDEN if hidden and key in _HOLD_VALUES else _text(value))
        for key, value in settings.items()
        if key != "type"
    ]
    kind = tag("span.chip", settings["type"]) if "type" in settings else None
    return [named(name), kind, listed(steps, " ")]


def _value(value: object) -> Node:
    return listed([tag("code", _text(one)) for one in (value if isinstance(value, list) else [value])], " ")


def _text(value: object) -> str:
    """Much as the plan's YAML has it. A long list or map is cut between its entries."""
    if not isinstance(value, list | dict):
        plain = isinstance(value, str) and value[:1].isalnum()
        return str(value) if plain else json.dumps(value, ensure_ascii=False)
    entries = [f"{_text(key)}: {_text(value[key])}" if isinstance(value, dict) else _text(key) for key in value]
    shown = ""
    for entry in entries:
        if len(shown) > LONGEST:
            shown += "…, "
            break
        shown += f"{entry}, "
    return ("{%s}" if isinstance(value, dict) else "[%s]") % shown.removesuffix(", ")
