"""What a clean gives back."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lakewash.plan import Plan
from lakewash.runs.summary import Summary


@dataclass(frozen=True)
class Result:
    """The three tables of this run, as the same kind of frame as the source; for a path, as Polars DataFrames."""

    summary: Summary
    plan: Plan
    _frame: Callable[[str], Any]

    @cached_property
    def data(self) -> Any:
        return self._frame("cleaned")

    @cached_property
    def rejects(self) -> Any:
        return self._frame("rejects")

    @cached_property
    def changes(self) -> Any:
        return self._frame("changes")

    def to_html(self, language: str | None = None) -> str:
        """The run's report, as a page that stands alone, in `en` or `es`."""
        return str(importlib.import_module("lakewash.report").run_report(self.summary, language))

    def _repr_html_(self) -> str:
        return str(importlib.import_module("lakewash.report").result_html(self.summary))

    def __repr__(self) -> str:
        """No values, since a notebook saves this beside what it shows."""
        balance = "{rows_in:,} rows in = {rows_out:,} cleaned + {rows_rejected:,} rejected".format(**self.summary)
        return f"<Result of {self.summary['table']}: {balance}>"
