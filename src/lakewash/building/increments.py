"""Decide what a silver table needs: nothing, its new files, or all of them. Needs only the standard library."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lakewash.errors import DataError, NeedsAllFiles, UsageError
from lakewash.findings import Finding
from lakewash.gold.tables import Built, counted
from lakewash.pipeline.appending import NEEDS_ALL_FILES
from lakewash.runs.guards import Existing
from lakewash.storage.record import Record

Cleaner = Callable[[Sequence[str], Record | None], Mapping[str, Any]]
"""Cleans and commits those files, onto that run or in place of the table, and returns the run's summary."""


@dataclass(frozen=True)
class Silver:
    """`stamps` has the source's files. One whose stamp is not empty, and is as it was, is not opened."""

    name: str
    existing: Existing
    stamps: Mapping[str, str]
    fingerprint: Callable[[str], str]
    definition: str
    incremental: bool

    def load(self, clean: Cleaner, replace: bool, purge: bool) -> Built:
        record, where = self._record(replace), self.existing.store.where("cleaned")
        why = "" if record is None else "to purge it" if purge else self._outdated(record)
        if record and why is None:
            rows, new = record.counts["rows"], [name for name in self.stamps if name not in record.bronze]
            if not new:
                return Built(self.name, "silver", "unchanged", rows, where=where)
            try:
                if self.incremental:
                    return self._built("appended", rows, counted(len(new), "new file"), clean(new, record))
            except NeedsAllFiles:
                why = "the new files are empty, or have other columns or types"
            except DataError as error:
                stops = [one for one in error.findings if one.level == "stop"]
                if not stops or any(one.rule != NEEDS_ALL_FILES for one in stops):
                    raise
                why = stops[0].message
        detail = counted(len(self.stamps), "file") + f"; {why}" * bool(why)
        return self._built("written", 0, detail, clean([*self.stamps], None))

    def noted(self, fingerprints: Mapping[str, str], record: Record, onto: Record | None) -> dict[str, Any]:
        """What a load of those files adds to its record."""
        files = {
            name: {"fingerprint": one, "stamp": self.stamps[name], "run": record.run}
            for name, one in fingerprints.items()
        }
        rows = record.counts["rows_out"] + (onto.counts["rows"] if onto else 0)
        return {"bronze": files, "counts": record.counts | {"rows": rows}}

    def _record(self, replace: bool) -> Record | None:
        """Of the last build. Unless asked, a table that none made is replaced only by the files that it came from."""
        record = self.existing.record
        if record and record.definition and not self.existing.foreign:
            return record
        if not replace and (
            self.existing.foreign or (record and set(record.files) != {*map(self.fingerprint, self.stamps)})
        ):
            raise UsageError(
                f"{(self.existing.foreign or [self.existing.store.where('cleaned')])[0]} was not made by a build, or "
                "has been changed since. Use --replace to overwrite it, or give this table another name."
            )
        return None

    def _outdated(self, record: Record) -> str | None:
        if record.definition != self.definition:
            return "the plan has changed"
        for name, file in record.bronze.items():
            if name not in self.stamps:
                return f"{name} has gone"
            if not (file["stamp"] and file["stamp"] == self.stamps[name]) and file["fingerprint"] != self.fingerprint(
                name
            ):
                return f"{name} has changed"
        runs = [state.record and state.record.run for state in self.existing.states.values()]
        in_step = runs.count(record.run) == 3 or (len(runs) == 3 and len(self.stamps) > len(record.bronze))
        return None if in_step else "its side tables were out of step"

    def _built(self, status: str, before: int, detail: str, summary: Mapping[str, Any]) -> Built:
        balance = "{rows_in:,} rows in = {rows_out:,} cleaned + {rows_rejected:,} rejected".format_map(summary)
        findings = [Finding(**one) for one in summary["findings"]]
        where, rows = self.existing.store.where("cleaned"), before + summary["rows_out"]
        return Built(self.name, "silver", status, rows, f"{detail}: {balance}", where, findings, summary.get("report"))
