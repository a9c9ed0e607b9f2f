"""A run's record as it is stored: JSON in the `userMetadata` of a Delta commit. This module needs no pyspark."""

import datetime as dt
import json
import secrets
from collections.abc import Iterable, Mapping
from typing import Any

UPKEEP = ("OPTIMIZE", "VACUUM", "SET TBLPROPERTIES", "UNSET TBLPROPERTIES", "CHANGE COLUMN", "COMPUTE STATS")
"""The Delta operations that leave a table's rows alone."""


def run_id() -> str:
    return f"{dt.datetime.now(dt.UTC):%Y%m%dT%H%M%SZ}-{secrets.token_hex(2)}"


def record_json(fields: Mapping[str, Any]) -> str:
    return json.dumps({"lakewash": 1, **fields})  # 1 is the version of the format.


def last_record_fields(history: Iterable[Mapping[str, Any]]) -> dict[str, Any] | None:
    """The record of the latest commit that changed rows, or None if another program made that commit."""
    writes = (commit for commit in history if not (commit.get("operation") or "").startswith(UPKEEP))
    try:
        fields = json.loads(next(writes, {})["userMetadata"])
        return fields if fields["lakewash"] else None
    except (KeyError, TypeError, ValueError):
        return None
