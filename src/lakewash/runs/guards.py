"""What is already in the target, and whether a run may write over it."""

from dataclasses import dataclass
from typing import Any, Literal

from lakewash.engines.table import Table
from lakewash.errors import DataError, UsageError
from lakewash.pipeline.program import Program
from lakewash.reserved import ROW, SOURCE_FILE
from lakewash.storage.record import Record, State, exposed_by, lingering
from lakewash.storage.sources import Source
from lakewash.storage.store import Store

Mode = Literal["overwrite", "append"]


@dataclass(frozen=True)
class Existing:
    """The state of each of the three tables that exists."""

    store: Store[Any]
    states: dict[str, State]

    @property
    def record(self) -> Record | None:
        return self.states["cleaned"].record if "cleaned" in self.states else None

    @property
    def foreign(self) -> list[str]:
        return [self.store.where(output) for output, state in self.states.items() if state.record is None]

    def mode(self, asked: Mode | None, source: Source) -> Mode:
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
        if asked or record.is_made_from(source.identity, source.parts.values()):
            return asked or "overwrite"
        raise UsageError(
            f"{self.store.where('cleaned')} was made from {', '.join(record.sources[-3:])}, not just this source. "
            "Use --append to add to it, --replace to overwrite it, or --table for another name."
        )

    def check_not_emptied(self, like: Table[Any], rows_out: int) -> None:
        if not rows_out and "cleaned" in self.states and (rows := like.holding(self.store.rows("cleaned")).count()):
            raise DataError(
                f"This load is empty, and would replace the {rows:,} rows of {self.store.where('cleaned')}.\n"
                "Nothing was written."
            )

    def check_nothing_is_unmasked(self) -> None:
        """For a run that was given no plan, and so would hide nothing."""
        if hidden := [name for name, how in exposed_by(self.states.values()).items() if how != "whole"]:
            raise UsageError(
                f"{self.store.where('cleaned')} was made by a plan that hides {', '.join(hidden)}. "
                "Give that plan with --plan, or use --replace to write those values in full."
            )

    def check_nothing_lingers(self, program: Program) -> None:
        if held := lingering([*program.exposure], exposed_by(self.states.values()), program.exposure):
            raise DataError(
                f"The plan masks or drops {', '.join(held)}, but earlier versions of "
                f"{self.store.where('cleaned')} and its side tables still hold those values.\nNothing was written. "
                "Run again with --purge to delete all earlier versions, loads and reports of this table."
            )

    def check_same_columns(self, like: Table[Any], columns: dict[str, str]) -> None:
        types = {name: str(one.type) for name, one in like.holding(self.store.rows("cleaned")).columns.items()}
        old, new = (
            {name: of for name, of in one.items() if name not in (ROW, SOURCE_FILE)} for one in (types, columns)
        )
        problems = [
            f"The column {name} is {old.get(name, 'absent')} in the table, but {new.get(name, 'absent')} in this load."
            for name in old | new
            if old.get(name) != new.get(name)
        ]
        if problems:
            raise DataError(
                "\n".join(
                    [
                        *problems,
                        "Nothing was written. To change the table's columns, clean all its files with --replace.",
                    ]
                )
            )
