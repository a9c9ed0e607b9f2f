"""The one order in which a plan's steps run."""

from collections.abc import Collection, Mapping

from lakewash import expr as ex
from lakewash.compiler.append import AppendContext, compare_with_earlier
from lakewash.compiler.columns import blaming, new_columns, read_columns
from lakewash.compiler.duplicates import check_assumed_key, merged_rows, treat_duplicates
from lakewash.compiler.fill import finish
from lakewash.compiler.metrics import ROWS, Metric, column_metrics, limit_metrics, metric
from lakewash.compiler.program import Program
from lakewash.compiler.rows import apply_filter, apply_rules, check_rows_remain, derive, reject_empty, reject_malformed
from lakewash.compiler.suggestions import apply_suggestions
from lakewash.compiler.validation import validate
from lakewash.expr import Expr
from lakewash.messages import Message
from lakewash.plan import Plan


def compile_plan(
    plan: Plan,
    columns: Mapping[str, Expr],
    earlier: AppendContext | None = None,
    watched: Collection[str] = (),
) -> Program:
    """`watched` columns stop the run on drift even if the plan does not say so."""
    program = Program(plan, columns, read_columns(plan, columns))
    twins = merged_rows(program)
    for column in program.column_states:
        if column.source in plan.columns:
            with blaming(plan, "columns", column.source):
                validate(column, twins)

    reject_malformed(program)
    malformed = ~program.surviving
    reject_empty(program)
    unfiltered = program.surviving
    apply_filter(program)
    considered = program.surviving
    filtered = unfiltered & ~considered if plan.filter else ex.FALSE
    for column in program.column_states:
        for one in column.rejections:
            program.reject(one.rows, f"{column.name}: {one.rule}")
    apply_rules(program, considered)
    treat_duplicates(program, filtered)
    apply_suggestions(program)
    surviving = program.surviving
    for column in program.column_states:
        with blaming(plan, "columns", column.source):
            finish(program, column, surviving, earlier.statistics.get(column.name, {}) if earlier else {})
    derive(program)
    alone = program.surviving
    if earlier:
        compare_with_earlier(program, earlier, filtered)

    kept = program.surviving
    check_assumed_key(program, program.repeated | (alone & ~kept))
    # One load among many may hold nothing that the filter wants.
    check_rows_remain(program, malformed, alone | (filtered & earlier.appending) if earlier else alone)
    program.metrics += limit_metrics(
        plan, "rejected", None, ex.count(malformed | (considered & ~alone)), Message("rejected_rows")
    )
    program.metrics += (metric(None, one, kept) for one in program.checks)
    for column in program.column_states:
        program.metrics += column_metrics(plan, column, considered, kept, column.source in watched)
    if plan.warn_if.drift:
        program.metrics += (
            Metric(name, "drift", "warning", Message("new_column"), ROWS) for name in new_columns(plan, columns)
        )
    return program
