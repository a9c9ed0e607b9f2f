"""A table that gold is made from, and one that is being made."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

from lakewash.errors import DataError, StorageError, UsageError
from lakewash.findings import Finding
from lakewash.reserved import SOURCE_FILE
from lakewash.rules.names import column_name
from lakewash.runtime.records import run_id
from lakewash.runtime.state import Record, lingering, widest
from lakewash.runtime.tables import Layout, Tables


@dataclass
class Built:
    """What a build did with one table.

    `status` is `written`, `appended`, `updated`, `checked` if its inputs changed but it need not, or `unchanged`.
    """

    table: str
    kind: str
    status: str
    rows: int
    detail: str = ""
    where: str = ""
    findings: list[Finding] = field(default_factory=list)
    report: str | None = None


class Input:
    """Pinned to the version that was the latest when it was opened."""

    def __init__(self, name: str, tables: Tables[Any], output: str = "") -> None:
        state = tables.state(output)
        if not (state and state.record):
            raise StorageError(f"Another program changed {tables.where(output)} during the build. Build again.")
        self.name, self.tables, self.sql, self.record = name, tables, tables.sql, state.record
        self.rows = tables.rows(output, state.version)
        self.types = self.sql.types(self.rows)

    def columns(self, names: Sequence[str], user: str) -> list[str]:
        """As the table spells them. Case does not count, nor what stands between the words."""
        known = {column_name(name, "snake"): name for name in self.types}
        known |= {name.lower(): name for name in self.types}
        found = [known.get(name.lower()) or known.get(column_name(name, "snake")) or "" for name in names]
        if "" in found:
            raise UsageError(
                f"{user} names {names[found.index('')]}, which is not a column of {self.name}. "
                f"It has {', '.join([*self.types][:40])}."
            )
        return found

    def moved_to_another_day(self, column: str) -> int:
        """How many of a silver column's times were written with an offset that puts them on another day in UTC."""
        changes = self.sql.filter_in(self.tables.rows("changes"), ["column"], [(column,)])
        return self.sql.count(changes, "`rule` LIKE '%offset_day%'")

    @property
    def watermark(self) -> str:
        """How far a silver table has got: its last load, and its rows."""
        return f"{self.record.loads[-1]}@{self.record.counts['rows']}"

    def added_since(self, mark: str) -> Any | None:
        """The rows that came later. None if it has changed in other ways too, or if its plan alters their label."""
        run, _, rows = mark.rpartition("@")
        if run not in self.record.loads or self.types.get(SOURCE_FILE) != "string":
            return None
        later = self.record.loads[self.record.loads.index(run) + 1 :]
        files = [(name,) for name, file in self.record.bronze.items() if file["run"] in later]
        added = self.sql.filter_in(self.rows, [SOURCE_FILE], files)
        return added if self.sql.count(added) == self.record.counts["rows"] - int(rows) else None


class Gold:
    """`replace` and `purge` are as on the command line."""

    def __init__(self, name: str, kind: str, tables: Tables[Any], replace: bool, purge: bool) -> None:
        self.name, self.kind, self.tables, self.sql = name, kind, tables, tables.sql
        self.may_replace, self.purge, self.state = replace, purge, tables.state("")
        ours = self.state and self.state.record and self.state.record.definition.startswith(kind)
        if self.state and not ours and not replace:
            raise UsageError(
                f"{tables.where('')} is not a {kind} table that a build made, or another program has changed it. "
                "Use --replace to overwrite it, or give this table another name."
            )
        self.earlier = self.state.record if self.state and ours else None
        self.record = Record(run_id())

    def check_names(self, names: Sequence[str]) -> None:
        if twice := [name for name in names if [one.lower() for one in names].count(name.lower()) > 1]:
            raise UsageError(f"{self.name} would have two columns called {twice[0]}.")

    def define(self, definition: object, inputs: Mapping[str, str], exposed: Mapping[str, str]) -> Record | None:
        """Say what the table is now made of. Returns the last build's record, if that was defined alike."""
        before = self.earlier.exposed if self.earlier and not self.purge else {}
        if held := lingering([*exposed], before, exposed):
            raise DataError(
                f"The plan now masks or drops {', '.join(held)}, but {self.tables.where('')} or its earlier versions "
                "may hold those values.\nBuild again with --purge to delete them."
            )
        digest = hashlib.sha256(json.dumps(definition, default=str).encode()).hexdigest()[:16]
        self.record = replace(
            self.record, definition=f"{self.kind} {digest}", inputs=dict(inputs), exposed=widest(before, exposed)
        )
        alike = self.earlier and self.earlier.definition == self.record.definition and not self.purge
        return self.earlier if alike else None

    def rows(self) -> Any:
        return self.tables.rows("", self.state.version if self.state else None)

    def unchanged(self) -> Built:
        rows = self.earlier.counts["rows"] if self.earlier else 0
        return Built(self.name, self.kind, "unchanged", rows, where=self.tables.where(""))

    def write(self, rows: Any, layout: Layout, detail: str, findings: list[Finding], **recorded: Any) -> Built:
        status = "appended" if layout.append else "written" if layout.replaced is None else "updated"
        status = (
            "checked"
            if layout.append and self.earlier and self.earlier.counts["rows"] == recorded["counts"]["rows"]
            else status
        )
        record, rows = (
            replace(self.record, action=status, **recorded),
            self.sql.materialize(rows) if self.purge else rows,
        )
        with self.tables.locked():
            if self.tables.state("") != self.state:
                raise StorageError(f"Another run changed {self.tables.where('')} meanwhile. Build again.")
            with self.tables.recreate([""]) if self.purge else nullcontext(self.tables) as tables:
                tables.write("", rows, record, layout)
        findings = [one for one in findings if one.count]
        return Built(
            self.name,
            self.kind,
            status,
            record.counts["rows"],
            detail * (status != "checked"),
            self.tables.where(""),
            findings,
        )


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
