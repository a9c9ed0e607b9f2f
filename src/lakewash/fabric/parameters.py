"""A notebook's parameters, from the command line to the job."""

import math
import re
from collections.abc import Callable, Iterable, Mapping

from lakewash.errors import UsageError

Value = str | int | float | bool
_READERS: dict[str, Callable[[str], Value]] = {
    "string": str,
    "int": int,
    "float": float,
    "bool": lambda text: {"true": True, "false": False}[text.lower()],
}


def parsed(texts: Iterable[str]) -> dict[str, Value]:
    """Read parameters that are each written `NAME=VALUE` or `NAME:TYPE=VALUE`."""
    values: dict[str, Value] = {}
    for text in texts:
        found = re.fullmatch(r"(?s)([A-Za-z_][A-Za-z0-9_]*)(?::(string|int|float|bool))?=(.*)", text)
        if not found:
            raise UsageError("--param takes NAME=VALUE, or NAME:TYPE=VALUE with string, int, float or bool.")
        name, kind, written = found.groups()
        if name in values:
            raise UsageError(f"The parameter {name} is given twice.")
        value = _read(kind, written) if kind else _inferred(written)
        if value is None:
            raise UsageError(f"The parameter {name} is not a valid {kind}.")
        values[name] = value
    return values


def _read(kind: str, text: str) -> Value | None:
    try:
        value = _READERS[kind](text)
    except (KeyError, ValueError):
        return None
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _inferred(text: str) -> Value:
    """A boolean or a number if it reads back as the same text, and else the text. So `007` and `1.10` lose nothing."""
    for kind in ("bool", "int", "float"):
        value = _read(kind, text)
        if value is not None and str(value).lower() == text.lower():
            return value
    return text


def typed(values: Mapping[str, Value]) -> dict[str, dict[str, Value]]:
    """The parameters as a job's request has them."""
    return {
        name: {"value": value, "type": "string" if isinstance(value, str) else type(value).__name__}
        for name, value in values.items()
    }
