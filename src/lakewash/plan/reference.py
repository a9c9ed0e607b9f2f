"""The plan's JSON Schema and reference page, both generated from the model and its docstrings.

After changing the model, run `python -m lakewash.plan.reference docs`.
"""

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
    """Build the JSON Schema of a plan, with each field's docstring as its description."""
    root = {"$schema": "https://json-schema.org/draft/2020-12/schema", **Plan.model_json_schema()}
    sections = _sections(root)
    for model in Section.__subclasses__():
        if model.__name__ in sections:
            for key, text in _docstrings(model):
                sections[model.__name__]["properties"][key]["description"] = text
    return root


def _sections(root: dict[str, Any]) -> dict[str, Any]:
    """The schema of each section, by the name of its class."""
    return {"Plan": root, **root["$defs"]}


def _docstrings(model: type[Section]) -> Iterator[tuple[str, str]]:
    """Yield each field's key and docstring. Pydantic can read these itself, but would do so on every run."""
    (definition,) = ast.parse(inspect.getsource(model)).body
    for field, below in pairwise(ast.iter_child_nodes(definition)):
        match field, below:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))) if name in model.model_fields:
                yield model.model_fields[name].alias or name, inspect.cleandoc(text)


def page() -> str:
    """Write the reference page in Markdown, with a table for each section."""
    lines = [
        "# Plan reference",
        "",
        "Every key of a plan. This page is generated from the model; [Plans](plans.md) explains how they combine.",
        "",
        "In the tables, a *value* is one text, number or date, taken as it is written. "
        "In a name such as `COLUMN_valid`, the part in capitals stands for the name of your column or rule.",
    ]
    for name, section in _sections(schema()).items():
        lines += ["", f"## {name}", "", _single_line(section["description"]), ""]
        lines += ["| Key | Value | Default | Meaning |", "|---|---|---|---|"]
        for key, field in section["properties"].items():
            default = "required" if key in section.get("required", ()) else _describe_default(field.get("default"))
            lines.append(f"| `{key}` | {_describe_type(field)} | {default} | {_single_line(field['description'])} |")
    return "\n".join(lines) + "\n"


def _single_line(text: str) -> str:
    return " ".join(text.split())


def _describe_default(value: object) -> str:
    return f"`{str(value).lower()}`" if isinstance(value, bool | str) and value != "" else ""


def _describe_type(field: dict[str, Any]) -> str:
    """Say in words what a field's schema accepts."""
    if "$ref" in field:
        name = field["$ref"].removeprefix("#/$defs/")
        return f"[{name}](#{name.lower()})"
    if "anyOf" in field:
        return " or ".join(_describe_type(option) for option in field["anyOf"] if option.get("type") != "null")
    if "enum" in field:
        return ", ".join(f"`{choice}`" for choice in field["enum"])
    if "const" in field:
        return f"`{field['const']}`"
    if "decimal" in field.get("pattern", ""):
        return "`decimal(p,s)`"
    if "items" in field:
        return f"list of {_describe_type(field['items'])}"
    if "additionalProperties" in field:
        return f"mapping to {_describe_type(field['additionalProperties'])}"
    if isinstance(field["type"], list):
        return "value"
    words = {"string": "text", "boolean": "true or false", "array": "list of two"}
    return str(words.get(field["type"], field["type"]))


def files() -> dict[str, str]:
    """Return the text of each generated file, by its name in the docs folder."""
    return {"plan-reference.md": page(), "plan.schema.json": json.dumps(schema(), indent=1, ensure_ascii=False) + "\n"}


if __name__ == "__main__":
    for file, text in files().items():
        Path(sys.argv[1], file).write_text(text, encoding="utf-8")
