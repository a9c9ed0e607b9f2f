"""Match a plan's columns to a table's, read each one, and give each its name."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from lakewash import expr as ex
from lakewash.compiler.column_state import ColumnState
from lakewash.compiler.parser import parse, prepare
from lakewash.errors import DataError
from lakewash.expr import Expr
from lakewash.plan import Column, Plan, Suggestion
from lakewash.plan.document import Address
from lakewash.plan.fields import nearest
from lakewash.reserved import ROW, SOURCE_FILE, UNPARSED
from lakewash.rules import blanks, names


@contextmanager
def blaming(plan: Plan, *address: str | int) -> Iterator[None]:
    """Point at the plan's line when a step does not suit its column."""
    try:
        yield
    except ex.MismatchError as error:
        raise plan.error(address, f"cannot be applied: {error}.") from None
    except ValueError as error:
        raise plan.error(address, f"{error}.".replace("?.", "?")) from None


def read_columns(plan: Plan, columns: Mapping[str, Expr]) -> list[ColumnState]:
    """The source's columns in their order, and then the pieces of those that are split."""
    check_columns(plan, columns)
    column_states = []
    queue: list[tuple[str, Expr, ColumnState | None]] = [
        (name, raw, None) for name, raw in columns.items() if name != UNPARSED
    ]
    for source, original, parent in queue:
        with blaming(plan, "columns", source):
            if source not in plan.columns:
                column = ColumnState(
                    source, Column(), original, original, missing=ex.is_null(original), identity=[original]
                )
            else:
                column = prepare(source, original, plan.columns[source], _repairs(plan, source))
                queue += _pieces(column, [name for name, _, _ in queue])
                parse(column)
            if parent and column.hidden and not parent.hidden:
                raise ValueError(f"is hidden, but {parent.source} holds it too; drop or mask that as well")
        column.parent = parent
        column_states.append(column)
    _name(plan, column_states)
    return column_states


def _repairs(plan: Plan, source: str) -> list[Suggestion]:
    return [one for one in plan.suggestions if one.accept and one.column == source and one.kind in ("spelling", "unit")]


def _pieces(column: ColumnState, taken: list[str]) -> list[tuple[str, Expr, ColumnState | None]]:
    if not (split := column.spec.split):
        return []
    for position, name in enumerate(split.into):
        if names.unused(name, [*taken, *split.into[:position]]) != name:
            raise ValueError(f"splits into {name}, which is already a column")
    text, count = ex.to_text(column.value), len(split.into)
    return [(name, blanks.tidy(ex.piece(text, split.by, i, count)), column) for i, name in enumerate(split.into)]


def pieces_of(plan: Plan) -> set[str]:
    return {name for spec in plan.columns.values() if spec.split for name in spec.split.into}


def new_columns(plan: Plan, columns: Mapping[str, Expr]) -> list[str]:
    return [name for name in columns if name not in plan.columns and name not in (UNPARSED, SOURCE_FILE, ROW)]


def check_columns(plan: Plan, columns: Mapping[str, Expr]) -> None:
    new = new_columns(plan, columns)
    gone = [name for name in plan.columns if name not in columns and name not in pieces_of(plan)]
    problems = [f"The column {name} is in the plan but not in the source." + _renamed(name, new) for name in gone]
    if any(plan.columns[name].hidden for name in gone):  # The new names may be its values, if the header was lost.
        problems = [f"The column {name} is in the plan but not in the source." for name in gone]
    elif plan.stop_if.drift:
        problems += [f"The column {name} is new: it is in the source but not in the plan." for name in new]
    if problems:
        advice = " `lakewash plan SOURCE --update PLAN` takes in new columns." * bool(new)
        raise DataError("\n".join([*problems, f"Nothing was written.{advice}"]))


def _renamed(name: str, new: list[str]) -> str:
    hint = nearest(name, new)
    return f" {hint}" if hint.startswith("Did") else ""


def _name(plan: Plan, columns: list[ColumnState]) -> None:
    """Names that the plan gives come first, then those that need no change; any other clash is numbered."""

    def wanted(column: ColumnState) -> str:
        own = column.source in (SOURCE_FILE, ROW) or column.parent
        return column.spec.name or (column.source if own else names.column_name(column.source, plan.naming))

    taken: dict[str, ColumnState] = {}
    for column in sorted(columns, key=lambda one: (one.spec.drop, not one.spec.name, wanted(one) != one.source)):
        column.name = names.unused(wanted(column), taken)
        other = next((one for name, one in taken.items() if name.lower() == wanted(column).lower()), None)
        if other and other.spec.name and not column.spec.drop and (column.spec.name or wanted(column) == column.source):
            address: Address = ("columns", other.source, "name")
            raise plan.error(address, f"is {other.name}, which is also the name of the column {column.source}.")
        taken[column.name] = column


def find(plan: Plan, columns: list[ColumnState], name: str, *address: str) -> ColumnState:
    """The column that the plan refers to, by its cleaned name or its source's."""
    known = {column.source: column for column in columns} | {column.name: column for column in columns}
    if name not in known:
        raise plan.error(address, f"names {name}, which is not a column. {nearest(name, [*known])}")
    return known[name]


def scope(columns: list[ColumnState]) -> dict[str, Expr]:
    """What SQL expressions can refer to: the values as they now stand."""
    values = {column.name: column.value for column in columns}
    return values | {column.source: column.value for column in columns if column.source not in values}
