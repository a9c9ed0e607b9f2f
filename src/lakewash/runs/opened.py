"""A source on an engine."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any, Self

from lakewash import expr as ex
from lakewash.engines.table import Table
from lakewash.reserved import SOURCE_FILE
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

    def without_files(self, files: Collection[str]) -> Self:
        """The source less the rows and skipped lines of some of its files."""
        table = self.table.where(~ex.is_in(self.table.columns[SOURCE_FILE], list(files)))
        skipped = [line for line in self.source.skipped if line.file not in files]
        return replace(self, table=table, source=replace(self.source, skipped=skipped))
