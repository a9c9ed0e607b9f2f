"""A plan compiled against a table's columns: an expression for every output and every count, for any engine."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.pipeline.lane import Lane
from lakewash.pipeline.notes import Note, note
from lakewash.plan import Plan
from lakewash.reserved import ROW, SOURCE_FILE
from lakewash.rules import names
from lakewash.rules.kind import Remark


@dataclass
class Program:
    plan: Plan
    columns: Mapping[str, Expr]
    lanes: list[Lane]
    notes: list[Note] = field(default_factory=list)
    reasons: list[tuple[Expr, str]] = field(default_factory=list)
    """Why a row is rejected; the first that is true counts."""
    added: dict[str, Expr] = field(default_factory=dict)
    """Columns that belong to no one source column: the flags of rules, and derived ones."""
    remarks: list[Remark] = field(default_factory=list)
    """About whole rows, counted among those that are kept."""
    repeated: Expr = ex.FALSE
    """Exact repeats of another row, whether they are rejected or kept."""
    key: list[Lane] = field(default_factory=list)
    key_is_unique: Expr = ex.FALSE
    """A fact about the whole table: whether the key can serve as `_row`."""

    @property
    def visible(self) -> list[Lane]:
        return [lane for lane in self.lanes if not lane.spec.drop]

    @property
    def compared(self) -> list[Lane]:
        """The columns that say whether two rows are the same."""
        return [lane for lane in self.lanes if lane.source != SOURCE_FILE and not lane.parent]

    @property
    def surviving(self) -> Expr:
        """The rows that no step so far has rejected."""
        return (~ex.holds(ex.any_of(*(rows for rows, _ in self.reasons)))).named("surviving")

    @property
    def flags(self) -> dict[str, Expr]:
        """The columns added beside each source column. One whose name is taken is numbered."""
        flags: dict[str, Expr] = {}
        taken = {name.lower() for name in (ROW, *(lane.name for lane in self.visible), *self.added)}
        for lane in self.visible:
            for suffix, value in lane.added.items():
                name = f"{lane.name}_{suffix}"
                name = names.unused(name, taken) if name.lower() in taken else name
                flags[name] = value
                taken.add(name.lower())
        return flags

    @property
    def exposure(self) -> dict[str, str]:
        """How much of each column the run writes."""
        how = {None: "whole", "last4": "last4", "redact": "nothing"}
        return {lane.source: "nothing" if lane.spec.drop else how[lane.mask] for lane in self.lanes}

    def report(self, remark: Remark, column: str | None = None, example: Expr | None = None) -> None:
        """Count it among the rows that have survived so far."""
        self.notes.append(note(column, remark, self.surviving, example))

    def reject(self, rows: Expr, reason: str) -> None:
        self.reasons.append((rows, reason))
