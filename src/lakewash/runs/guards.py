"""What is already in the target, and whether a run may write over it."""

from dataclasses import dataclass
from typing import Any, Literal

from lakewash.engines.table import Table
from lakewash.errors import DataError, UsageError
from lakewash.pipeline.program import Program
from lakewash.reserved import ROW, SOURCE_FILE
from lakewash.storage.record import Record
from lakewash.storage.sources import Source
from lakewash.storage.store import State, Store

Mode = Literal["overwrite", "append"]
_EXPOSURE = (None, "last4", "whole")
UNKNOWN = {"*": "whole"}
"""What another program's versions of a table may hold."""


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
        if asked or record.sources == [source.identity] or set(record.files) == set(source.parts.values()):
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

    def exposed(self) -> dict[str, str]:
        records = [state.record for state in self.states.values() if state.record]
        return widest(*(record.exposed for record in records))

    def check_nothing_lingers(self, program: Program) -> None:
        before, now = self.exposed(), exposure(program)
        unknown = (UNKNOWN if self.foreign else before).get("*")
        lingering = [
            lane.source
            for lane in program.lanes
            if _EXPOSURE.index(unknown or before.get(lane.source)) > _EXPOSURE.index(now.get(lane.source))
        ]
        if lingering:
            raise DataError(
                f"The plan masks or drops {', '.join(lingering)}, but earlier versions of "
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


def exposure(program: Program) -> dict[str, str]:
    """How much of each column the run writes."""
    return {lane.source: lane.mask or "whole" for lane in program.visible if lane.mask != "redact"}


def widest(*exposures: dict[str, str]) -> dict[str, str]:
    pairs = sorted((pair for one in exposures for pair in one.items()), key=lambda pair: _EXPOSURE.index(pair[1]))
    return dict(pairs)
