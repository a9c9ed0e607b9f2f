"""Compare a load with the table that it is added to."""

from collections.abc import Mapping
from dataclasses import dataclass

from lakewash import expr as ex
from lakewash.compiler.column_state import ColumnState
from lakewash.compiler.duplicates import filter_can_remove_a_winner
from lakewash.compiler.metrics import metric
from lakewash.compiler.program import Program
from lakewash.expr import Expr
from lakewash.messages import Message, with_advice
from lakewash.rules.kind import RowCheck

Statistics = Mapping[str, Mapping[str, str]]
"""By column, then by name, as text."""
LOSING_RULES = "unreadable|required|min|max|allowed|pattern|min_length|max_length|unique|invalid_[a-z_]+|fill|outlier"
"""The rewrites with `loses_value`, as a pattern for the `rule` column of a stored `_changes` table."""
NEEDS_ALL_FILES = "needs_all_files"


@dataclass(frozen=True)
class AppendContext:
    """What an append must know about the loads before it. A notebook learns some of it only when it runs."""

    statistics: Statistics
    loads: int
    keyed: Expr
    """Their `_row` is the key."""
    same_source: Expr = ex.FALSE
    """One of them came from this path, when it held something else."""
    exact: bool = False
    """Stop wherever cleaning all the loads together might give other rows."""
    appending: Expr = ex.TRUE
    """False where there turn out to be no earlier loads."""


def lost_column(name: str) -> str:
    """Where the earlier rows say what a value was before such a change."""
    return f"__lost_{name}"


def compare_with_earlier(program: Program, earlier: AppendContext, filtered: Expr) -> None:
    """Reject or report the rows that the table already has. `filtered` are those that the filter left out."""
    spec, key = program.plan.duplicates, program.key
    keyed = bool(key) and not any(column.hidden for column in key)
    same_key = _loaded(_values(key)) & ex.all_of(*(~column.missing for column in key)) if keyed else ex.FALSE
    columns = [column for column in program.compared if not column.spec.drop]
    alike = _loaded(_values(columns)) & (same_key if keyed else ex.TRUE)
    # What is hidden or nested is not compared, so without a visible key it leaves no way to tell a repeat.
    blind = any(column.hidden or column.value.type.opaque for column in program.compared)

    def needs_all(rows: Expr, why: Message) -> None:
        program.report(RowCheck(NEEDS_ALL_FILES, rows, why, "stop", topic="needs_all_files"))

    if earlier.exact and _judges_across_loads(program):
        needs_all(earlier.appending, Message("judged_across_files"))
    if spec and spec.keep != "all" and (not blind or (keyed and not earlier.exact)):
        same = alike & _loaded(_values(columns) | _lost(columns))
        program.report(RowCheck("duplicate", same, Message("rows_already_loaded"), "warning", topic="exact_repeats"))
        program.reject(same, "duplicate")
    else:
        message = Message("source_already_loaded")
        program.report(RowCheck("already_loaded", alike & earlier.same_source, message, "stop", topic="already_loaded"))
        message = Message("rows_like_loaded")
        program.report(
            RowCheck("already_loaded", alike & ~earlier.same_source, message, "warning", topic="already_loaded")
        )
    if earlier.exact and spec and spec.keep != "all":
        needs_all(alike, Message("repeats_need_files"))
    message = Message("source_changed")
    program.report(RowCheck("source_changed", earlier.same_source, message, "decide"))
    if spec and spec.keep in ("first", "last") and earlier.exact:
        needs_all(same_key, Message("keys_need_files"))
    elif spec and spec.keep in ("first", "last"):
        message = with_advice(Message("keys_with_other_values"), Message("clean_all_together"))
        program.report(RowCheck("duplicate_key", same_key, message, "stop", topic="shared_key"))
    else:
        program.report(
            RowCheck("duplicate_key", same_key, Message("keys_already_loaded"), "warning", topic="shared_key")
        )
    if not earlier.exact:
        _stop_where_unsure(program, earlier, filtered, alike)
    program.key_is_unique &= earlier.keyed & ex.eq(ex.count(same_key & program.surviving), 0)


def _stop_where_unsure(program: Program, earlier: AppendContext, filtered: Expr, alike: Expr) -> None:
    """Stop an append where the loaded rows cannot show which row a key should keep."""
    spec, key = program.plan.duplicates, program.key
    if not spec or not key or spec.keep == "all":
        return
    shown = _values([column for column in key if not column.spec.drop])
    may_be_loaded = _loaded(shown) if shown else earlier.appending
    may_be_loaded &= ex.all_of(*(~column.missing for column in key))
    advice = Message("clean_all_together")

    if any(column.hidden for column in key):
        rows = may_be_loaded if spec.keeps_one_per_key else alike
        message = with_advice(Message("masked_key"), advice)
        program.report(RowCheck("masked_key", rows, message, "stop"))
    if filter_can_remove_a_winner(program.plan):
        if spec.filter == "after":  # The table has no trace of a key whose winner an earlier load filtered out.
            rows = earlier.appending
            message = with_advice(Message("outranked_by_filtered"), advice)
        else:
            rows = filtered & may_be_loaded
            message = with_advice(Message("filtered_with_loaded_keys"), advice)
        program.metrics.append(metric(None, RowCheck("filter_order", rows, message, "stop")))


def _judges_across_loads(program: Program) -> bool:
    """In a way that the cleaned rows cannot replay: a key's winner may be hidden, or have gone as an outlier."""
    plan, specs = program.plan, [column.spec for column in program.column_states]
    votes = any(one.accept and one.kind in ("dependency", "duplicates") for one in plan.suggestions)
    unseen = any(column.hidden for column in program.key) or any(
        one.outliers and one.outliers.action == "reject" for one in specs
    )
    chooses = bool(program.key and plan.duplicates and plan.duplicates.keep in ("first", "last"))
    return votes or any(one.unique for one in specs) or (chooses and unseen) or filter_can_remove_a_winner(plan)


def _values(columns: list[ColumnState]) -> dict[str, Expr]:
    return {column.name: column.shown(column.value) for column in columns if not column.value.type.opaque}


def _lost(columns: list[ColumnState]) -> dict[str, Expr]:
    """Cleared values compare by their original text, as they do within one load."""
    losses = {column: [one.rows for one in column.rewrites if one.loses_value] for column in columns}
    return {
        lost_column(column.name): ex.when(ex.any_of(*rows), ex.coalesce(ex.to_text(column.original), ""))
        for column, rows in losses.items()
        if ex.any_of(*rows) is not ex.FALSE and not column.hidden
    }


def _loaded(values: Mapping[str, Expr]) -> Expr:
    return ex.loaded_before(values) if values else ex.FALSE
