"""Keep medians and modes out of the run log.

An append fills with the first load's statistics. A median or a mode is some row's own value, and the log is made to
be sent, so those are saved beside the run's plan and the log only points there. The notebooks do the same, so this
needs only the standard library.
"""

import json
from collections.abc import Mapping

from lakewash.errors import DataError

FILL_VALUES_FILE = "fill_values.json"
_ROW_VALUES = ("median", "mode")
_POINTER = f"(in {FILL_VALUES_FILE})"


def without_fill_values(statistics: Mapping[str, Mapping[str, str]]) -> dict[str, dict[str, str]]:
    """The statistics, by column and name, as the run log holds them."""
    return {
        column: {name: _POINTER if name in _ROW_VALUES else value for name, value in figures.items()}
        for column, figures in statistics.items()
    }


def fill_values_text(statistics: Mapping[str, Mapping[str, str]]) -> str | None:
    """What to save in `FILL_VALUES_FILE`, or None if the log can hold all the statistics."""
    return None if without_fill_values(statistics) == statistics else json.dumps(statistics, indent=2)


def with_fill_values(logged: Mapping[str, Mapping[str, str]], saved: str | None) -> dict[str, dict[str, str]]:
    """A run's statistics in full, from its log and the text of its `FILL_VALUES_FILE`, if it has one."""
    withheld = [column for column, figures in logged.items() if _POINTER in figures.values()]
    if not withheld:
        return {column: dict(figures) for column, figures in logged.items()}
    try:
        statistics = json.loads(saved or "")
        return {column: dict(statistics[column]) for column in logged}
    except (ValueError, LookupError, TypeError):
        raise DataError(
            f"An append fills {withheld[0]} as the first load did, but {FILL_VALUES_FILE} is missing or damaged in "
            "the folder of the table's last run. Put it back, or clean all the files together with --replace."
        ) from None
