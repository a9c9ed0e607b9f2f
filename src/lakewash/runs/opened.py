"""A source on an engine."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any, Self

from lakewash import expr as ex
from lakewash.engines.table import Table
from lakewash.pipeline.running import Outcome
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

    def stop_if_broken(self, outcome: Outcome[Any]) -> None:
        """Raise if a run on this source must stop. If most rows do not fit, the reader's findings say why."""
        if any(finding.rule == "mostly_malformed" for finding in outcome.findings):
            malformed = [finding for finding in self.source.findings if finding.rule == "malformed_row"]
            causes = [
                replace(finding, message=finding.message.removesuffix("."), level="stop", examples=())
                for finding in malformed
            ]
            outcome = replace(outcome, findings=[*outcome.findings, *causes])
        outcome.stop_if_broken()

    def without_files(self, files: Collection[str]) -> Self:
        """The source less the rows and skipped lines of some of its files."""
        table = self.table.where(~ex.is_in(self.table.columns[SOURCE_FILE], list(files)))
        skipped = [line for line in self.source.skipped if line.file not in files]
        return replace(self, table=table, source=replace(self.source, skipped=skipped))
