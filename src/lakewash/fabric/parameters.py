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
    """Each is `NAME=VALUE` or `NAME:TYPE=VALUE`."""
    values: dict[str, Value] = {}
    for text in texts:
        if not (found := re.fullmatch(r"(?s)([A-Za-z_][A-Za-z0-9_]*)(?::(string|int|float|bool))?=(.*)", text)):
            raise UsageError("--param takes NAME=VALUE, or NAME:TYPE=VALUE with string, int, float or bool.")
        name, kind, value = found.groups()
        if name in values:
            raise UsageError(f"The parameter {name} is given twice.")
        if (read := _read(kind, value) if kind else _inferred(value)) is None:
            raise UsageError(f"The parameter {name} is not a valid {kind}.")
        values[name] = read
    return values


def _read(kind: str, text: str) -> Value | None:
    try:
        value = _READERS[kind](text)
    except (KeyError, ValueError):
        return None
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _inferred(text: str) -> Value:
    """Text stays text unless it reads back the same, so `007` and `1.10` lose nothing."""
    readings = (_read(kind, text) for kind in ("bool", "int", "float"))
    return next((one for one in readings if one is not None and str(one).lower() == text.lower()), text)


def typed(values: Mapping[str, Value]) -> dict[str, dict[str, Value]]:
    return {
        name: {"value": value, "type": "string" if isinstance(value, str) else type(value).__name__}
        for name, value in values.items()
    }
