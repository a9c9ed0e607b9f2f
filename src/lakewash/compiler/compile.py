"""The one order in which a plan's steps run."""

from collections.abc import Collection, Mapping

from lakewash import expr as ex
from lakewash.compiler.append import Earlier, compare_with_earlier
from lakewash.compiler.columns import blaming, new_columns, read_lanes
from lakewash.compiler.duplicates import check_assumed_key, merged_rows, treat_duplicates
from lakewash.compiler.fill import finish
from lakewash.compiler.metrics import ROWS, Note, column_notes, limit_notes, note
from lakewash.compiler.program import Program
from lakewash.compiler.rows import apply_filter, apply_rules, check_rows_remain, derive, reject_empty, reject_malformed
from lakewash.compiler.suggestions import apply_suggestions
from lakewash.compiler.validation import validate
from lakewash.expr import Expr
from lakewash.plan import Plan


def compile_plan(
    plan: Plan,
    columns: Mapping[str, Expr],
    earlier: Earlier | None = None,
    watched: Collection[str] = (),
) -> Program:
    """`watched` columns stop the run on drift even if the plan does not say so."""
    program = Program(plan, columns, read_lanes(plan, columns))
    twins = merged_rows(program)
    for lane in program.lanes:
        if lane.source in plan.columns:
            with blaming(plan, "columns", lane.source):
                validate(lane, twins)

    reject_malformed(program)
    malformed = ~program.surviving
    reject_empty(program)
    unfiltered = program.surviving
    apply_filter(program)
    considered = program.surviving
    filtered = unfiltered & ~considered if plan.filter else ex.FALSE
    for lane in program.lanes:
        for one in lane.rejections:
            program.reject(one.rows, f"{lane.name}: {one.rule}")
    apply_rules(program, considered)
    treat_duplicates(program, filtered)
    apply_suggestions(program)
    surviving = program.surviving
    for lane in program.lanes:
        with blaming(plan, "columns", lane.source):
            finish(program, lane, surviving, earlier.statistics.get(lane.name, {}) if earlier else {})
    derive(program)
    alone = program.surviving
    if earlier:
        compare_with_earlier(program, earlier, filtered)

    kept = program.surviving
    check_assumed_key(program, program.repeated | (alone & ~kept))
    # One load among many may hold nothing that the filter wants.
    check_rows_remain(program, malformed, alone | (filtered & earlier.appending) if earlier else alone)
    program.notes += limit_notes(plan, "rejected", None, ex.count(malformed | (considered & ~alone)), "rejected rows")
    program.notes += (note(None, one, kept) for one in program.remarks)
    for lane in program.lanes:
        program.notes += column_notes(plan, lane, considered, kept, lane.source in watched)
    if plan.warn_if.drift:
        program.notes += (
            Note(name, "drift", "warning", "a new column, passed through", ROWS) for name in new_columns(plan, columns)
        )
    return program
