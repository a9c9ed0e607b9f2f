"""A plan compiled against a table's columns: an expression for every output and every count, for any engine."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from lakewash import expr as ex
from lakewash.compiler.column_state import ColumnState
from lakewash.compiler.metrics import Metric, metric
from lakewash.expr import Expr
from lakewash.plan import Plan
from lakewash.reserved import ROW, SOURCE_FILE
from lakewash.rules import names
from lakewash.rules.hints import names_label
from lakewash.rules.kind import RowCheck

# A plan compiled against a table's columns: an expression for every output and every count, for any engine.


@dataclass
class Program:
    plan: Plan
    columns: Mapping[str, Expr]
    column_states: list[ColumnState]
    metrics: list[Metric] = field(default_factory=list)
    reasons: list[tuple[Expr, str]] = field(default_factory=list)
    """Why a row is rejected; the first that is true counts."""
    added: dict[str, Expr] = field(default_factory=dict)
    """Columns that belong to no one source column: the flags of rules, and derived ones."""
    checks: list[RowCheck] = field(default_factory=list)
    """About whole rows, counted among those that are kept."""
    repeated: Expr = ex.FALSE
    """Exact repeats of another row, whether they are rejected or kept."""
    key: list[ColumnState] = field(default_factory=list)
    key_is_unique: Expr = ex.FALSE
    """A fact about the whole table: whether the key can serve as `_row`."""

    @property
    def visible(self) -> list[ColumnState]:
        return [column for column in self.column_states if not column.spec.drop]

    @property
    def compared(self) -> list[ColumnState]:
        """The columns that say whether two rows are the same."""
        return [column for column in self.column_states if column.source != SOURCE_FILE and not column.parent]

    @property
    def surviving(self) -> Expr:
        """The rows that no step so far has rejected."""
        return (~ex.holds(ex.any_of(*(rows for rows, _ in self.reasons)))).named("surviving")

    @property
    def flags(self) -> dict[str, Expr]:
        """The columns added beside each source column. One whose name is taken is numbered."""
        flags: dict[str, Expr] = {}
        taken = {name.lower() for name in (ROW, *(column.name for column in self.visible), *self.added)}
        for column in self.visible:
            for suffix, value in column.added.items():
                name = f"{column.name}_{suffix}"
                name = names.unused(name, taken) if name.lower() in taken else name
                flags[name] = value
                taken.add(name.lower())
        return flags

    @property
    def exposure(self) -> dict[str, str]:
        """How much of each column the run writes."""
        how = {None: "whole", "last4": "last4", "redact": "nothing"}
        return {column.source: "nothing" if column.spec.drop else how[column.mask] for column in self.column_states}

    def report(self, check: RowCheck, column: str | None = None, example: Expr | None = None) -> None:
        """Count it among the rows that have survived so far."""
        self.metrics.append(metric(column, check, self.surviving, example))

    def reject(self, rows: Expr, reason: str) -> None:
        self.reasons.append((rows, reason))


# The figures that say how good each column was, and is.


def shares(column: ColumnState, kept: Expr) -> dict[str, Expr]:
    """Before, of the rows read; after, of those kept. No value is both missing and invalid."""
    stay = [one.rows for one in column.violations if one.topic not in ("unreadable", "required")]
    flagged = ex.any_of(*stay) if column.spec.on_invalid in (None, "flag") else ex.FALSE
    return {
        "nulls_before": ex.count(column.missing),
        "nulls_after": ex.count(ex.is_null(column.value) & kept),
        "invalid_before": ex.count(column.invalid & ~column.missing if column.spec.required else column.invalid),
        "invalid_after": ex.count(ex.holds(flagged) & kept),
    }


def rejections(program: Program) -> dict[str, Expr]:
    """The rows of `_rejects` for each `_reason`."""
    reasons = dict.fromkeys(reason for rows, reason in program.reasons if rows is not ex.FALSE)
    if len(reasons) < 2:
        return dict.fromkeys(reasons, ex.count(~program.surviving))
    return {reason: ex.count(ex.eq(ex.case(program.reasons), reason)) for reason in reasons}


def role(program: Program, column: ColumnState) -> str:
    """What the plan takes the column for."""
    of = column.value.type
    if column.kind and column.kind.personal:
        return str(column.spec.type)
    if not (of.numeric or of == ex.TEXT):
        return "date" if of.temporal else of.family
    if program.key == [column]:
        return "identifier"
    if of.family in ("text", "integer") and names_label(column.source) and not column.spec.outliers:
        return "code"
    return "number" if of.numeric else "text"
