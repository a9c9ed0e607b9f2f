"""The load cycle: check what is in the target, write the three tables, and commit them with a record of the run.

The command, builds and clean.ipynb all go through it, whichever engine made the rows:

1. `TargetState` notes what the tables hold, and `to_append_to` says whether the load replaces them or adds to them.
2. The caller cleans and counts the rows.
3. `check_not_emptied` and `check_nothing_lingers` refuse a result that would lose rows, or expose hidden values.
4. `commit_load` saves the plan, commits the side tables, and then commits `_cleaned` with the record.
"""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from lakewash.errors import DataError, UsageError
from lakewash.runtime.state import Record, State, exposed_by, lingering, widest
from lakewash.runtime.tables import OUTPUTS, LoadTables, overtaken

if TYPE_CHECKING:
    from lakewash.runtime.append import Append

Mode = Literal["overwrite", "append"]


class TargetState:
    """What the three tables of one name held when a load began, and whether the load may write to them."""

    def __init__(self, tables: LoadTables, states: dict[str, State]) -> None:
        self.tables, self.states = tables, states
        self.record = states["cleaned"].record if "cleaned" in states else None
        """The record of the run that made `_cleaned`, if one did."""
        self.foreign = [tables.where(output) for output, state in states.items() if state.record is None]
        """The tables that another program has written or changed."""

    def to_append_to(self, asked: Mode | None, source: str, fingerprints: Iterable[str], purge: bool) -> Record | None:
        """The run that a load from that source adds to, or None if the load replaces the table."""
        if asked is None:
            self.check_replaceable(source, fingerprints)
        if asked != "append":
            return None
        self.check_not_foreign()
        if self.record and purge:
            raise UsageError("--purge deletes the earlier loads, so it cannot go with an append. Add --replace.")
        return self.record

    def check_not_foreign(self) -> None:
        if self.foreign:
            why = "was written or changed by another program, so its rows are not accounted for"
            raise UsageError(f"{self.foreign[0]} {why}. Use --replace to overwrite it, or --table for another name.")

    def check_replaceable(self, source: str, fingerprints: Iterable[str]) -> None:
        """Refuse to replace a table unasked, unless it came from this source alone."""
        self.check_not_foreign()
        if self.record and not self.record.is_made_from(source, fingerprints):
            latest = ", ".join(dict.fromkeys(self.record.sources[-3:]))
            why = "in several loads" if set(self.record.sources) == {source} else "not just this source"
            advice = "Use --append to add to it, --replace to overwrite it, or --table for another name."
            raise UsageError(f"{self.tables.where('cleaned')} was made from {latest}, {why}. {advice}")

    def check_nothing_is_unmasked(self) -> None:
        """Refuse a run that was given no plan, and so hides nothing, on a table whose plan hid some columns."""
        hidden = [name for name, level in exposed_by(self.states.values()).items() if level != "whole"]
        if hidden:
            raise UsageError(
                f"{self.tables.where('cleaned')} was made by a plan that hides {', '.join(hidden)}. "
                "Give that plan with --plan, or use --replace to write those values in full."
            )

    def check_not_emptied(self, rows_out: int) -> None:
        """Refuse to replace the table's rows with none."""
        rows_lost = self.tables.count_rows("cleaned") if "cleaned" in self.states and not rows_out else 0
        if rows_lost:
            message = f"This load is empty, and would replace the {rows_lost:,} rows of {self.tables.where('cleaned')}."
            raise DataError(f"{message}\nNothing was written.")

    def check_nothing_lingers(self, exposure: Mapping[str, str]) -> None:
        """Refuse a load that hides a column which earlier versions still show. Only a purge can hide it."""
        still_held = lingering(list(exposure), exposed_by(self.states.values()), exposure)
        if still_held:
            raise DataError(
                f"The plan masks or drops {', '.join(still_held)}, but earlier versions of "
                f"{self.tables.where('cleaned')} and its side tables still hold those values.\nNothing was written. "
                "Run again with --purge to delete all earlier versions, loads and reports of this table."
            )


def commit_load(
    target: TargetState,
    frames: Mapping[str, Any],
    record: Record,
    files: Mapping[str, str],
    purge: bool,
    append: "Append | None",
) -> dict[str, Any]:
    """Commit the side tables, and then `_cleaned` with a record that names their versions. Returns the rows written.

    Until that last commit, readers and the next run see the load before. `files` are for the run's folder.
    """
    exposed = widest({} if purge else exposed_by(target.states.values()), record.exposed)
    written, versions = {}, {}
    with target.tables.locked():
        if target.tables.states() != target.states:
            raise overtaken(target.tables.where("cleaned"))
        with target.tables.recreate(OUTPUTS) if purge else nullcontext(target.tables) as tables:
            for name, text in files.items():  # The next append needs them, even if this run dies after its commit.
                target.tables.write_text(record.run, name, text)
            write = append.write if append else tables.overwrite_rows
            for output in ("rejects", "changes"):
                written[output] = write(output, frames[output], Record(record.run, exposed=exposed))
                state = tables.state(output) if output in target.states else None
                if state and state.record and state.record.run != record.run:
                    raise overtaken(tables.where(output))
                versions[output] = state.version if state else 0
            record = replace(record, exposed=exposed, versions=versions, loads=[record.run])
            return written | {"cleaned": write("cleaned", frames["cleaned"], record)}
