"""Match a plan's columns to a table's, read each one, and give each its cleaned name."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from typing import NamedTuple

from lakewash import expr as ex
from lakewash.compiler.column_state import ColumnState
from lakewash.compiler.parser import parse, prepare
from lakewash.errors import DataError
from lakewash.expr import Expr
from lakewash.plan import Column, Plan, Suggestion
from lakewash.plan.fields import nearest
from lakewash.reserved import ROW, SOURCE_FILE, UNPARSED
from lakewash.rules import blanks, names


class RawColumn(NamedTuple):
    """A column that is still to be read: one of the source's, or a piece split from `parent`."""

    source: str
    original: Expr
    parent: ColumnState | None = None


@contextmanager
def blaming(plan: Plan, *address: str | int) -> Iterator[None]:
    """Turn a step's MismatchError or ValueError into a PlanError that points at the plan's line.

    `address` is the keys that lead to that line, such as `"columns", "importe"`.
    """
    try:
        yield
    except ex.MismatchError as error:
        raise plan.error(address, f"cannot be applied: {error}.") from None
    except ValueError as error:
        raise plan.error(address, f"{error}.".replace("?.", "?")) from None


def read_columns(plan: Plan, columns: Mapping[str, Expr]) -> list[ColumnState]:
    """Tidy, parse and name the source's columns in their order, and then the pieces of those that are split."""
    _check_columns_match(plan, columns)
    states = []
    queue = [RawColumn(source, original) for source, original in columns.items() if source != UNPARSED]
    for source, original, parent in queue:  # A split adds its pieces to the queue.
        with blaming(plan, "columns", source):
            if source in plan.columns:
                column = prepare(source, original, plan.columns[source], _accepted_repairs(plan, source))
                queue += _split(column, taken=[raw.source for raw in queue])
                parse(column)
            else:
                column = ColumnState.from_source(source, Column(), original)
            if parent and column.hidden and not parent.hidden:
                raise ValueError(f"is hidden, but {parent.source} holds it too; drop or mask that as well")
        column.parent = parent
        states.append(column)
    _assign_names(plan, states)
    return states


def pieces_of(plan: Plan) -> set[str]:
    """The names of the columns that the plan makes by splitting others."""
    return {name for spec in plan.columns.values() if spec.split for name in spec.split.into}


def new_columns(plan: Plan, columns: Mapping[str, Expr]) -> list[str]:
    """The source's columns that the plan does not list. They pass through unchanged."""
    return [name for name in columns if name not in plan.columns and name not in (UNPARSED, SOURCE_FILE, ROW)]


def find_column(plan: Plan, columns: list[ColumnState], name: str, *address: str) -> ColumnState:
    """Find the column that the plan refers to at `address`, by its cleaned name or its name in the source."""
    known = {column.source: column for column in columns} | {column.name: column for column in columns}
    if name not in known:
        raise plan.error(address, f"names {name}, which is not a column. {nearest(name, list(known))}")
    return known[name]


def _check_columns_match(plan: Plan, columns: Mapping[str, Expr]) -> None:
    """Stop if the source lacks a column of the plan, or has a new one where the plan stops on drift."""
    new = new_columns(plan, columns)
    gone = [name for name in plan.columns if name not in columns and name not in pieces_of(plan)]
    # If the header was lost, the new names are values, and may be those of a hidden column.
    may_quote_new = not any(plan.columns[name].hidden for name in gone)
    problems = []
    for name in gone:
        problem = f"The column {name} is in the plan but not in the source."
        if may_quote_new and get_close_matches(name.lower(), [other.lower() for other in new]):
            problem += f" {nearest(name, new)}"
        problems.append(problem)
    if plan.stop_if.drift and may_quote_new:
        problems += [f"The column {name} is new: it is in the source but not in the plan." for name in new]
    if problems:
        ending = "Nothing was written."
        if new:
            ending += " `lakewash plan SOURCE --update PLAN` takes in new columns."
        raise DataError("\n".join([*problems, ending]))


def _accepted_repairs(plan: Plan, source: str) -> list[Suggestion]:
    return [
        suggestion
        for suggestion in plan.suggestions
        if suggestion.accept and suggestion.column == source and suggestion.kind in ("spelling", "unit")
    ]


def _split(column: ColumnState, taken: Sequence[str]) -> list[RawColumn]:
    """The pieces that the plan splits a column into, if any."""
    split = column.spec.split
    if not split:
        return []
    text = ex.to_text(column.value)
    pieces = []
    for position, name in enumerate(split.into):
        if names.unused(name, [*taken, *split.into[:position]]) != name:
            raise ValueError(f"splits into {name}, which is already a column")
        pieces.append(RawColumn(name, blanks.tidy(ex.piece(text, split.by, position, len(split.into))), column))
    return pieces


def _assign_names(plan: Plan, columns: list[ColumnState]) -> None:
    """Give each column a name that no other has.

    Names that the plan gives are handed out first, then those that need no change. Any other clash is numbered.
    """
    wanted = {column: _wanted_name(plan, column) for column in columns}

    def priority(column: ColumnState) -> tuple[bool, bool, bool]:
        return column.spec.drop, not column.spec.name, wanted[column] != column.source

    taken: dict[str, ColumnState] = {}
    for column in sorted(columns, key=priority):
        column.name = names.unused(wanted[column], taken)
        holder = next((other for name, other in taken.items() if name.lower() == wanted[column].lower()), None)
        has_a_claim = not column.spec.drop and (column.spec.name or wanted[column] == column.source)
        if holder and holder.spec.name and has_a_claim:
            problem = f"is {holder.name}, which is also the name of the column {column.source}."
            raise plan.error(("columns", holder.source, "name"), problem)
        taken[column.name] = column


def _wanted_name(plan: Plan, column: ColumnState) -> str:
    if column.spec.name:
        return column.spec.name
    if column.source in (SOURCE_FILE, ROW) or column.parent:  # lakewash or the plan has already named it.
        return column.source
    return names.column_name(column.source, plan.naming)
