"""The duplicates step."""

from lakewash import expr as ex
from lakewash.compiler.column_state import ColumnState
from lakewash.compiler.columns import find
from lakewash.compiler.metrics import example_of, metric
from lakewash.compiler.program import Program
from lakewash.engines.table import ROW_NUMBER
from lakewash.expr import Expr
from lakewash.findings import Level, Topic
from lakewash.messages import Message, with_advice
from lakewash.plan import Duplicates, Plan
from lakewash.rules.duplicates import Repeats, group_of, outranked, repeats, sorts_wrongly, too_many_repeats
from lakewash.rules.kind import RowCheck


def find_repeats(program: Program, spec: Duplicates) -> Repeats:
    """Where repeats are only counted and there is no key, rows are compared as they came, which needs no parsing."""
    key = _columns_named(program, spec, "key")
    originals = [column.original for column in program.compared]
    return repeats(
        key=[part for column in key for part in column.identity],
        identity=[part for column in program.compared for part in column.identity]
        if key or spec.keep != "all"
        else originals,
        originals=[
            *originals,
            *(column.original for column in program.column_states if column not in program.compared),
        ],
        order=_order(program, spec),
        latest=spec.keep == "last",
        eligible=program.surviving & ex.all_of(*(~column.missing for column in key)),
        number=ROW_NUMBER,
    )


def _columns_named(program: Program, spec: Duplicates, part: str) -> list[ColumnState]:
    return [find(program.plan, program.column_states, name, "duplicates", part) for name in getattr(spec, part)]


def merged_rows(program: Program) -> list[Expr]:
    """What is equal in the rows that this step will reduce to one. It is empty if the plan removes none."""
    spec = program.plan.duplicates
    if not spec or spec.keep == "all":
        return []
    key = _columns_named(program, spec, "key")
    columns = key if spec.keeps_one_per_key else program.compared
    has_key = ex.all_of(*(~column.missing for column in key))
    return group_of([part for column in columns for part in column.identity], has_key, ROW_NUMBER)


def filter_can_remove_a_winner(plan: Plan) -> bool:
    """Whether rows that the filter leaves out still have a say in which row a key keeps."""
    spec = plan.duplicates
    return bool(plan.filter and spec and spec.keeps_one_per_key and spec.order_by and spec.filter != "before")


def treat_duplicates(program: Program, filtered: Expr = ex.FALSE) -> None:
    """Report repeated rows, and reject those that the plan removes. The filter left out the `filtered` rows."""
    if not (spec := program.plan.duplicates):
        return
    found, program.key = find_repeats(program, spec), _columns_named(program, spec, "key")
    program.repeated = found.exact
    example = example_of(program.key[0]) if program.key else None
    still_there = []

    def report(rule: str, topic: Topic, rows: Expr, message: Message, level: Level = "warning") -> None:
        program.metrics.append(metric(None, RowCheck(rule, rows, message, level, topic=topic), example=example))

    for column in _columns_named(program, spec, "order_by"):
        if column.value.type == ex.TEXT and not column.spec.type:
            message = Message("sorted_as_text")
            program.report(RowCheck("order_by", sorts_wrongly(column.value), message, "stop"), column.name)
    if spec.keep == "all":
        message = with_advice(Message("repeats_kept"), Message("remove_repeats"))
        report("duplicate", "exact_repeats", found.exact, message, "decide")
        still_there.append(found.exact)
    else:
        report("duplicate", "exact_repeats", found.exact, Message("repeats_rejected"))
        program.reject(found.exact, "duplicate")
    if spec.keep in ("all", "distinct"):
        report("duplicate_key", "shared_key", found.same_key, Message("shared_key_kept"), "decide")
        still_there.append(found.same_key)
    else:
        report("duplicate_key", "shared_key", found.same_key, Message("shared_key_rejected", kept=_kept_row(spec)))
        report("duplicate_tie", "shared_key", found.tied, Message("ties_in_order"))
        program.reject(found.same_key, "duplicate_key")
    if filter_can_remove_a_winner(program.plan):
        _treat_filtered_winners(program, spec, filtered)
    if program.key and all(map(_can_label, program.key)):
        altered = (ex.is_null(column.value) | ex.differs(column.value, column.identity[0]) for column in program.key)
        program.key_is_unique = ex.eq(ex.count(ex.any_of(*still_there, *altered) & program.surviving), 0)


def check_assumed_key(program: Program, repeated: Expr) -> None:
    """Stop where a key that lakewash chose no longer tells nearly all rows apart, so that repeats may be real."""
    spec = program.plan.duplicates
    if spec and spec.assumed and spec.keep == "distinct":
        message = Message("too_many_repeats")
        program.metrics.append(
            metric(None, RowCheck("assumed_key", repeated, message, "stop", too_many_repeats(repeated)))
        )


def _treat_filtered_winners(program: Program, spec: Duplicates, filtered: Expr) -> None:
    """Deal with the rows that their key keeps only because the filter left out the row that was ahead of them."""
    has_key = ex.all_of(*(~column.missing for column in program.key))
    stand_ins = outranked(
        key=[part for column in program.key for part in column.identity],
        order=_order(program, spec),
        latest=spec.keep == "last",
        rows=program.surviving & has_key,
        rivals=filtered & has_key,
        number=ROW_NUMBER,
    )
    if spec.filter == "after":
        message = Message("winner_filtered", kept=_kept_row(spec))
        program.report(RowCheck("duplicate_key_filtered", stand_ins, message, "warning", topic="shared_key"))
        program.reject(stand_ins, "duplicate_key")
    else:
        message = Message("choose_filter_order", kept=_kept_row(spec))
        program.report(RowCheck("filter_order", stand_ins, message, "stop"))


def _kept_row(spec: Duplicates) -> Message:
    """The word for the row that a key keeps."""
    return Message("last_row") if spec.keep == "last" else Message("first_row")


def _order(program: Program, spec: Duplicates) -> list[Expr]:
    return [ex.when(~column.placeholder, column.value) for column in _columns_named(program, spec, "order_by")]


def _can_label(column: ColumnState) -> bool:
    capped = column.spec.outliers and column.spec.outliers.action == "cap"
    return not (column.hidden or capped or column.value.type.opaque)
