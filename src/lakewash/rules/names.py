"""Names that Delta, Spark and Fabric all accept."""

import re
from collections.abc import Iterable

from lakewash.rules.hints import plain

REFUSED = r"[\s,;{}()=\x00-\x1f]"


def safe_name(name: str) -> str:
    """The name with `_` for each run of characters that Delta refuses."""
    return "_".join(filter(None, re.split(f"{REFUSED}+", name))) or "column"


def column_name(name: str, style: str = "keep") -> str:
    if style == "keep":
        return safe_name(name)
    parts = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", plain(name)))
    return ("_".join(parts).lower() if style == "snake" else "".join(parts)) or "column"


def table_name(name: str) -> str:
    """Lowercase ASCII, and not all digits."""
    result = "_".join(re.findall("[a-z0-9]+", plain(name).lower()))[:200] or "table"
    return f"table_{result}" if result.isdigit() else result


def unused(name: str, taken: Iterable[str]) -> str:
    """The name, numbered if Spark would take it for one of those."""
    used = {other.lower() for other in taken}
    candidates = [name, *(f"{name}_{number}" for number in range(2, len(used) + 2))]
    return next(candidate for candidate in candidates if candidate.lower() not in used)
