"""A source on an engine."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lakewash.engines.table import Table
from lakewash.storage.sources import Source
from lakewash.storage.store import Store


@dataclass(frozen=True)
class Opened:
    table: Table[Any]
    source: Source
    give: Callable[[Any], Any]
    """Turns the engine's frame into the kind that the caller gave."""
    store: Callable[[str | None, str], Store[Any]]
    """The store for an `out`, if one was given, and a table's name."""
