"""What is already in the target, and whether a run may write over it.

The notebooks ask the same, so this needs only the standard library.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from lakewash.errors import DataError, NeedsAllFiles, UsageError
from lakewash.reserved import ROW, SOURCE_FILE
from lakewash.runtime.relations import INTEGERS
from lakewash.runtime.state import Record, State, exposed_by, lingering
from lakewash.runtime.tables import Tables

Mode = Literal["overwrite", "append"]


@dataclass(frozen=True)
class TargetState:
    """The state of each of the three tables that exists."""

    store: Tables[Any]
    states: dict[str, State]

    @property
    def record(self) -> Record | None:
        return self.states["cleaned"].record if "cleaned" in self.states else None

    @property
    def foreign(self) -> list[str]:
        return [self.store.where(output) for output, state in self.states.items() if state.record is None]

    def cleaned(self) -> Any:
        return self.store.rows("cleaned", self.states["cleaned"].version)

    def to_append_to(self, asked: Mode | None, source: str, fingerprints: Iterable[str], purge: bool) -> Record | None:
        """The run that a load from that source adds to, or None if it replaces the table."""
        earlier = self.record if self._mode(asked, source, fingerprints) == "append" else None
        if earlier and purge:
            raise UsageError("--purge deletes the earlier loads, so it cannot go with an append. Add --replace.")
        return earlier

    def check_load(self, appending: bool, rows_out: int, exposure: Mapping[str, str], purge: bool) -> None:
        """The last checks before a commit."""
        if not (appending or rows_out) and "cleaned" in self.states and (rows := self.store.sql.count(self.cleaned())):
            raise DataError(
                f"This load is empty, and would replace the {rows:,} rows of {self.store.where('cleaned')}.\n"
                "Nothing was written."
            )
        if not purge:
            self.check_nothing_lingers(exposure)

    def _mode(self, asked: Mode | None, source: str, fingerprints: Iterable[str]) -> Mode:
        """Without being asked, a table is replaced only by the source that it came from."""
        if asked == "overwrite" or not self.states:
            return "overwrite"
        if self.foreign:
            raise UsageError(
                f"{self.foreign[0]} was written or changed by another program, so its rows are not accounted for. "
                "Use --replace to overwrite it, or --table for another name."
            )
        if not (record := self.record):
            return "overwrite"
        if asked or record.is_made_from(source, fingerprints):
            return asked or "overwrite"
        raise UsageError(
            f"{self.store.where('cleaned')} was made from {', '.join(dict.fromkeys(record.sources[-3:]))}, "
            f"{'in several loads' if set(record.sources) == {source} else 'not just this source'}. "
            "Use --append to add to it, --replace to overwrite it, or --table for another name."
        )

    def check_nothing_is_unmasked(self) -> None:
        """For a run that was given no plan, and so would hide nothing."""
        if hidden := [name for name, how in exposed_by(self.states.values()).items() if how != "whole"]:
            raise UsageError(
                f"{self.store.where('cleaned')} was made by a plan that hides {', '.join(hidden)}. "
                "Give that plan with --plan, or use --replace to write those values in full."
            )

    def check_nothing_lingers(self, exposure: Mapping[str, str]) -> None:
        if held := lingering([*exposure], exposed_by(self.states.values()), exposure):
            raise DataError(
                f"The plan masks or drops {', '.join(held)}, but earlier versions of "
                f"{self.store.where('cleaned')} and its side tables still hold those values.\nNothing was written. "
                "Run again with --purge to delete all earlier versions, loads and reports of this table."
            )

    def check_same_columns(self, columns: Mapping[str, str]) -> None:
        """`columns` are those that an append would add, with their types as a plan names them."""
        types = {name: _family(of) for name, of in self.store.sql.types(self.cleaned()).items()}
        old, new = (
            {name: of for name, of in one.items() if name not in (ROW, SOURCE_FILE)} for one in (types, columns)
        )
        if problems := [
            f"The column {name} is {old.get(name, 'absent')} in the table, but {new.get(name, 'absent')} in this load."
            for name in old | new
            if old.get(name) != new.get(name)
        ]:
            advice = "Nothing was written. To change the table's columns, clean all its files with --replace."
            raise NeedsAllFiles("\n".join([*problems, advice]))


def _family(spark_type: str) -> str:
    """As a plan names it. Loads may differ in the width of a number, and in the fields of a nested value."""
    named = "integer" if spark_type in INTEGERS else "nested" if "<" in spark_type else spark_type
    return {"string": "text", "float": "double"}.get(named, named)
