"""What a clean gives back."""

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
