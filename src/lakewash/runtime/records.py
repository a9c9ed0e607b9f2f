"""A run's record as a Delta commit stores it: JSON in its `userMetadata`. This module needs no pyspark."""

import datetime as dt
import json
import secrets
from collections.abc import Iterable, Mapping
from typing import Any

FORMAT = 2
"""The version of the format of records. In format 1 there is no state table, and a commit has the whole record."""
UPKEEP = ("OPTIMIZE", "VACUUM", "SET TBLPROPERTIES", "UNSET TBLPROPERTIES", "CHANGE COLUMN", "COMPUTE STATS")
"""The Delta operations that leave a table's rows alone."""
FILL_VALUES = ("median", "mode")
"""The statistics that are some row's own value."""
WITHHELD = "(withheld)"


def run_id() -> str:
    """A new id for a run. Ids sort by time, to the second."""
    return f"{dt.datetime.now(dt.UTC):%Y%m%dT%H%M%SZ}-{secrets.token_hex(2)}"


def last_record_fields(history: Iterable[Mapping[str, Any]]) -> dict[str, Any] | None:
    """The record of the latest commit that changed rows, or None if another program made that commit.

    If upkeep is all that the history still shows, the record has an empty `run`.
    """
    writes = (commit for commit in history if not (commit.get("operation") or "").startswith(UPKEEP))
    try:
        fields = json.loads(next(writes, {"userMetadata": '{"lakewash": 1, "run": ""}'})["userMetadata"])
        return fields if fields["lakewash"] else None
    except (KeyError, TypeError, ValueError):
        return None


def without_fill_values(statistics: Mapping[str, Mapping[str, str]]) -> dict[str, dict[str, str]]:
    """The statistics without medians and modes, which a commit must not show, since the run log is made to be sent."""
    return {
        column: {name: WITHHELD if name in FILL_VALUES else value for name, value in figures.items()}
        for column, figures in statistics.items()
    }
