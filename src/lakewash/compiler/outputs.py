"""The three tables of a run, as queries."""

from lakewash import expr as ex
from lakewash.compiler.column_state import Lane
from lakewash.compiler.program import Program
from lakewash.engines.table import ROW_NUMBER, Query, Selection
from lakewash.expr import Expr
from lakewash.reserved import REASON, ROW, UNPARSED
from lakewash.rules import names
from lakewash.rules.masks import mask

CHANGES_COLUMNS = (ROW, "column", "rule", "before", "after")


def carried_row(program: Program) -> Lane | None:
    """The `_row` of a source that lakewash wrote."""
    return next((lane for lane in program.visible if lane.name == ROW and lane.value.type == ex.TEXT), None)


def labelled(program: Program) -> Expr:
    """Whether the table has its own unique `_row`: the one that it carries, or else its key."""
    if not (lane := carried_row(program)):
        return program.key_is_unique
    return (
        ex.eq(ex.count(ex.gt(ex.group_size([lane.value]), 1) | ex.is_null(lane.value)), 0)
        if not lane.hidden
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
        parts = [lane.value for lane in ([carried] if carried else program.key)]
        label = ex.case(
            [(~unique, number), (ex.all_of(*map(ex.present, parts)), key_label(parts))], ex.concat("row ", number)
        )
    label = label.named("row")

    taken = [lane.name for lane in program.visible]
    name = {
        lane.source: names.unused(lane.name, taken)
        if lane.name.lower() == ROW and not (keyed and carried)
        else lane.name
        for lane in program.visible
    }
    kept = program.surviving
    cleaned = {name[lane.source]: lane.shown(lane.value) for lane in program.visible} | program.flags | program.added
    changes = [one for lane in program.visible for one in _changes(program, lane, name[lane.source], label)]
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
    for lane in program.visible:
        if not lane.parent and name[lane.source] != ROW:
            clashes = lane.name.lower() in (REASON, UNPARSED)
            columns[names.unused(lane.name, name.values()) if clashes else name[lane.source]] = lane.shown(
                lane.original
            )
    if (line := program.columns.get(UNPARSED)) is not None:  # Hidden values cannot be told apart in a line of text.
        columns[UNPARSED] = mask(line, "redact") if any(lane.hidden for lane in program.lanes) else line
    reason = ex.case(program.reasons) if program.reasons else ex.null(ex.TEXT)
    return columns | {REASON: reason.named("reason"), ROW: label}


def _changes(program: Program, lane: Lane, name: str, label: Expr) -> list[Selection]:
    """One entry for a cell, from its original to its final value. `rule` joins the steps that changed it by `+`."""
    steps = [
        one
        for one in [*(lane.tidyings if program.plan.audit == "all" else []), *lane.rewrites]
        if one.rows is not ex.FALSE
    ]
    if not steps:
        return []
    before, after = (ex.to_text(lane.shown(value)) for value in (lane.original, lane.value))
    changed = ex.holds(ex.any_of(*(one.rows for one in steps)))
    if program.plan.audit == "all":
        changed &= ex.differs(ex.to_text(lane.original), ex.to_text(lane.value))
    listed = (changed & program.surviving).named(f"{lane.source}_changed")
    rule = ex.lit(steps[0].rule) if len(steps) == 1 else ex.join("+", *(ex.when(one.rows, one.rule) for one in steps))
    return [Selection({ROW: label, "column": ex.lit(name), "rule": rule, "before": before, "after": after}, listed)]
