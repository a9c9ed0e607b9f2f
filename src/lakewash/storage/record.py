"""What a commit says about the run that made it. Delta's history of these is the run log."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

KEY = "userMetadata"
"""The one commit field that both Spark and delta-rs can write."""
FORMAT = 1


@dataclass(frozen=True)
class Record:
    run: str
    plan_hash: str = ""
    source: str = ""
    source_version: int | None = None
    counts: dict[str, int] = field(default_factory=dict)
    versions: dict[str, int] = field(default_factory=dict)
    """Of the side tables that belong with this commit."""
    sources: list[str] = field(default_factory=list)
    """The source of each load in the table."""
    files: dict[str, str] = field(default_factory=dict)
    """Every file of those loads, by the fingerprint of its content."""
    statistics: dict[str, dict[str, str]] = field(default_factory=dict)
    key: list[str] = field(default_factory=list)
    """The columns that `_row` is made of, if it is not a row number."""
    exposed: dict[str, str] = field(default_factory=dict)
    """Each source column that any version of these tables holds: `whole`, or only its `last4`."""

    def to_json(self) -> str:
        return json.dumps({"lakewash": FORMAT, **asdict(self)})

    @classmethod
    def of(cls, commit: Mapping[str, Any]) -> Self | None:
        try:
            stored = json.loads(commit[KEY])
            return (
                cls(**{one.name: stored[one.name] for one in fields(cls) if one.name in stored})
                if stored["lakewash"]
                else None
            )
        except (KeyError, TypeError, ValueError):
            return None
