"""The plan's JSON Schema and reference page, both made from the model: python -m lakewash.plan.reference DOCS."""

import ast
import inspect
import json
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from lakewash.plan.fields import Section
from lakewash.plan.model import Plan


def schema() -> dict[str, Any]:
    whole = {"$schema": "https://json-schema.org/draft/2020-12/schema", **Plan.model_json_schema()}
    sections = {"Plan": whole, **whole["$defs"]}
    for model in (one for one in Section.__subclasses__() if one.__name__ in sections):
        for key, text in _docstrings(model):
            sections[model.__name__]["properties"][key]["description"] = text
    return whole


def _docstrings(model: type[Section]) -> Iterator[tuple[str, str]]:
    """Pydantic can read these itself, but would do so at the start of every run."""
    (definition,) = ast.parse(inspect.getsource(model)).body
    for field, below in pairwise(ast.iter_child_nodes(definition)):
        match field, below:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                yield model.model_fields[name].alias or name, inspect.cleandoc(text)


def page() -> str:
    whole = schema()
    lines = [
        "# Plan reference",
        "",
        "Every key of a plan. This page is generated from the model; [Plans](plans.md) explains how they combine.",
    ]
    for name, section in {"Plan": whole, **whole["$defs"]}.items():
        lines += ["", f"## {name}", "", _line(section["description"]), ""]
        lines += ["| Key | Value | Default | Meaning |", "|---|---|---|---|"]
        for key, field in section["properties"].items():
            default = "required" if key in section.get("required", ()) else _default(field.get("default"))
            lines.append(f"| `{key}` | {_value(field)} | {default} | {_line(field['description'])} |")
    return "\n".join(lines) + "\n"


def _line(text: str) -> str:
    return " ".join(text.split())


def _default(value: object) -> str:
    return f"`{str(value).lower()}`" if isinstance(value, bool | str) and value != "" else ""


def _value(field: dict[str, Any]) -> str:
    if reference := field.get("$ref"):
        name = reference.rpartition("/")[2]
        return f"[{name}](#{name.lower()})"
    if options := field.get("anyOf"):
        return " or ".join(_value(option) for option in options if option.get("type") != "null")
    if choices := field.get("enum") or ("const" in field and [field["const"]]):
        return ", ".join(f"`{choice}`" for choice in choices)
    if "decimal" in field.get("pattern", ""):
        return "`decimal(p,s)`"
    if "items" in field:
        return f"list of {_value(field['items'])}"
    if "additionalProperties" in field:
        return f"mapping to {_value(field['additionalProperties'])}"
    words = {"string": "text", "boolean": "true or false", "array": "list of two"}
    return "value" if isinstance(field["type"], list) else words.get(field["type"], field["type"])


def files() -> dict[str, str]:
    return {"plan-reference.md": page(), "plan.schema.json": json.dumps(schema(), indent=1, ensure_ascii=False) + "\n"}


if __name__ == "__main__":
    for file, text in files().items():
        Path(sys.argv[1], file).write_text(text, encoding="utf-8")
