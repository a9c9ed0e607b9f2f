"""A validation error in words, with the nearest valid spelling."""

import re
from typing import get_args

from pydantic import BaseModel, ValidationError

from lakewash.plan.document import Address
from lakewash.plan.fields import nearest

_EXPECTED = {
    "bool": "true or false",
    "int": "a whole number",
    "float": "a number",
    "string": "a single value",
    "list": "a list, such as [a, b]",
    "tuple": "a list of two, such as [0, 100]",
    "dict": "a mapping, such as {key: value}",
    "model": "a mapping, such as {key: value}",
}


def explain(error: ValidationError, model: type[BaseModel]) -> tuple[Address, str]:
    """The first problem. A misspelt key comes first, since it often causes the others."""
    found = min(error.errors(), key=lambda one: one["type"] != "extra_forbidden")
    address = tuple(part for part in found["loc"] if not re.fullmatch(r"function-\w+\[.*|\[key\]|Fill", str(part)))
    kind, context = found["type"], found.get("ctx", {})
    if kind == "extra_forbidden":
        key = str(address[-1])
        if re.fullmatch(r"[0-9]+\)", key):
            return address[:-1], 'needs quotes around its type inside braces: {type: "decimal(18,2)"}.'
        return address, f"is not a known key. {nearest(key, _keys(model, address[:-1]))}"
    if kind == "missing":
        return address, "is required." + (" Start the file with version: 1." if address == ("version",) else "")
    if address == ("version",):
        return address, "must be 1. A plan with a later version needs a later lakewash."
    if kind == "literal_error":
        choices = re.findall("'([^']*)'", context["expected"])
        return address, f"cannot be {found['input']}. {nearest(str(found['input']), choices)}"
    if kind == "value_error":
        return address, re.sub(r"(?<![.?])$", ".", str(context["error"]))
    if kind.endswith(("_type", "_parsing")) and (expected := _EXPECTED.get(kind.split("_")[0])):
        return address, f"must be {expected}."
    return address, re.sub(r"^\w+ should", "should", found["msg"]) + "."


def _keys(model: type[BaseModel], address: Address) -> list[str]:
    """The keys of the section at an address. List positions and column names on the way are passed over."""
    named_by_user = False
    for part in address:
        if not named_by_user and (field := model.model_fields.get(str(part))):
            model = _section(field.annotation) or model
            named_by_user = str(field.annotation).startswith("dict")
        else:
            named_by_user = False
    return [field.alias or name for name, field in model.model_fields.items()]


def _section(annotation: object) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_section, get_args(annotation))), None)
