"""The three tables of a run, as queries."""

from lakewash import expr as ex
from lakewash.compiler.column_state import ColumnState
from lakewash.compiler.program import Program
from lakewash.engines.table import ROW_NUMBER, Query, Selection
from lakewash.expr import Expr
from lakewash.reserved import REASON, ROW, UNPARSED
from lakewash.rules import names
from lakewash.rules.masks import mask

CHANGES_COLUMNS = (ROW, "column", "rule", "before", "after")


def carried_row(program: Program) -> ColumnState | None:
    """The `_row` of a source that lakewash wrote."""
    return next((column for column in program.visible if column.name == ROW and column.value.type == ex.TEXT), None)


def labelled(program: Program) -> Expr:
    """Whether the table has its own unique `_row`: the one that it carries, or else its key."""
    if not (column := carried_row(program)):
        return program.key_is_unique
    return (
        ex.eq(ex.count(ex.gt(ex.group_size([column.value]), 1) | ex.is_null(column.value)), 0)
        if not column.hidden
        else ex.FALSE
    )


def key_label(parts: list[Expr]) -> Expr:
    """The parts of a composite key are joined by `|`."""
    texts = [ex.to_text(part) for part in parts]
    return texts[0] if len(texts) == 1 else ex.join("|", *(ex.substitute(text, r"[\\|]", r"\$0") for text in texts))


def outputs(program: Program, unique: Expr, load: int | Expr = 1) -> dict[str, Query]:
    """`unique` is `labelled`, or its value; unless it is known to be true, `cleaned` ends in a `_row` of its own.

    The row numbers of a later load begin with its number: `2:17`. An expression gives that prefix itself.
    """
    prefix = load if isinstance(load, Expr) else ex.lit(f"{load}:")
    number = ex.to_text(ROW_NUMBER) if load == 1 else ex.concat(prefix, ex.to_text(ROW_NUMBER))
    carried, keyed, label = carried_row(program), unique is ex.TRUE, number
    if unique is not ex.FALSE:
        parts = [column.value for column in ([carried] if carried else program.key)]
        label = ex.case(
            [(~unique, number), (ex.all_of(*map(ex.present, parts)), key_label(parts))], ex.concat("row ", number)
        )
    label = label.named("row")

    taken = [column.name for column in program.visible]
    name = {
        column.source: names.unused(column.name, taken)
        if column.name.lower() == ROW and not (keyed and carried)
        else column.name
        for column in program.visible
    }
    kept = program.surviving
    cleaned = (
        {name[column.source]: column.shown(column.value) for column in program.visible} | program.flags | program.added
    )
    changes = [one for column in program.visible for one in _changes(program, column, name[column.source], label)]
    nothing = Selection(dict.fromkeys(CHANGES_COLUMNS, ex.null(ex.TEXT)), ex.FALSE)
    return {
        "cleaned": [Selection(cleaned if keyed else cleaned | {ROW: label}, kept)],
        "rejects": [Selection(_rejects(program, name, label), ~kept)],
        "changes": changes or [nothing],
    }


def cleaned_types(program: Program) -> dict[str, str]:
    return {name: str(one.type) for name, one in outputs(program, ex.FALSE)["cleaned"][0].columns.items()}


def _rejects(program: Program, name: dict[str, str], label: Expr) -> dict[str, Expr]:
    columns = {}
    for column in program.visible:
        if not column.parent and name[column.source] != ROW:
            clashes = column.name.lower() in (REASON, UNPARSED)
            columns[names.unused(column.name, name.values()) if clashes else name[column.source]] = column.shown(
                column.original
            )
    if (line := program.columns.get(UNPARSED)) is not None:  # Hidden values cannot be told apart in a line of text.
        columns[UNPARSED] = mask(line, "redact") if any(column.hidden for column in program.column_states) else line
    reason = ex.case(program.reasons) if program.reasons else ex.null(ex.TEXT)
    return columns | {REASON: reason.named("reason"), ROW: label}


def _changes(program: Program, column: ColumnState, name: str, label: Expr) -> list[Selection]:
    """One entry for a cell, from its original to its final value. `rule` joins the steps that changed it by `+`."""
    steps = [
        one
        for one in [*(column.tidyings if program.plan.audit == "all" else []), *column.rewrites]
        if one.rows is not ex.FALSE
    ]
    if not steps:
        return []
    before, after = (ex.to_text(column.shown(value)) for value in (column.original, column.value))
    changed = ex.holds(ex.any_of(*(one.rows for one in steps)))
    if program.plan.audit == "all":
        changed &= ex.differs(ex.to_text(column.original), ex.to_text(column.value))
    listed = (changed & program.surviving).named(f"{column.source}_changed")
    rule = ex.lit(steps[0].rule) if len(steps) == 1 else ex.join("+", *(ex.when(one.rows, one.rule) for one in steps))
    return [Selection({ROW: label, "column": ex.lit(name), "rule": rule, "before": before, "after": after}, listed)]
