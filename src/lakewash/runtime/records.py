"""A run's record as it is stored: JSON in the `userMetadata` of a Delta commit. This module needs no pyspark."""

import datetime as dt
import json
import secrets
from collections.abc import Iterable, Mapping
from typing import Any

UPKEEP = ("OPTIMIZE", "VACUUM", "SET TBLPROPERTIES", "UNSET TBLPROPERTIES", "CHANGE COLUMN", "COMPUTE STATS")
"""The Delta operations that leave a table's rows alone."""
FILL_VALUES = ("median", "mode")
"""The statistics that are some row's own value."""
FILL_VALUES_FILE = "fill_values.json"
"""The file, in a run's folder, that has the statistics which its record withholds."""
WITHHELD = f"(in {FILL_VALUES_FILE})"


def run_id() -> str:
    """A new id for a run. Ids sort by time."""
    return f"{dt.datetime.now(dt.UTC):%Y%m%dT%H%M%SZ}-{secrets.token_hex(2)}"


def record_json(fields: Mapping[str, Any]) -> str:
    """A record's fields as the text that a commit stores."""
    return json.dumps({"lakewash": 1, **fields})  # 1 is the version of the format.


def last_record_fields(history: Iterable[Mapping[str, Any]]) -> dict[str, Any] | None:
    """The record of the latest commit that changed rows, or None if another program made that commit."""
    writes = (commit for commit in history if not (commit.get("operation") or "").startswith(UPKEEP))
    try:
        fields = json.loads(next(writes, {})["userMetadata"])
        return fields if fields["lakewash"] else None
    except (KeyError, TypeError, ValueError):
        return None


def without_fill_values(statistics: Mapping[str, Mapping[str, str]]) -> dict[str, dict[str, str]]:
    """The statistics without medians and modes.

    The run log is made to be sent, so it only points to `FILL_VALUES_FILE`, where an append finds them.
    """
    return {
        column: {name: WITHHELD if name in FILL_VALUES else value for name, value in figures.items()}
        for column, figures in statistics.items()
    }


def fill_value_files(statistics: Mapping[str, Mapping[str, str]]) -> dict[str, str]:
    """The name and text of the file that has the statistics in full, if the run log cannot hold them all."""
    if without_fill_values(statistics) == statistics:
        return {}
    return {FILL_VALUES_FILE: json.dumps(statistics, indent=2)}
