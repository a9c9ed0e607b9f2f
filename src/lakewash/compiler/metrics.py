"""What a run counts. Each metric whose count is not zero becomes a finding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

from lakewash import expr as ex
from lakewash.compiler.column_state import ColumnState
from lakewash.expr import Expr
from lakewash.findings import Level, Topic
from lakewash.messages import Message
from lakewash.plan import Limits, Plan
from lakewash.rules.kind import RowCheck

ROWS = ex.count(ex.TRUE)
"""How many rows the table has."""
OFTEN_MISSING = "5%"
"""A column with more missing values than this is reported."""
BECOMES = "\x1f"
"""Stands between the value before a change and the value after, so that one aggregate picks both."""

Scope = Literal["rows", "file", "files", "load"]
"""What a metric judges, when a load has several files.

- `rows`: each row by itself, so that the load's count is the sum of the files'.
- `file`: each file by itself, as with a share. It is measured for each file.
- `files`: likewise, but against the other files, so it blames one only while the others are good.
- `load`: the whole load, so that no one file is to blame.
"""


@dataclass(frozen=True)
class Metric:
    """A finding that is still to be measured. `count`, `examples` and `changes` are aggregates over the whole table."""

    column: str | None
    rule: str
    level: Level
    message: Message
    count: Expr
    examples: Sequence[Expr] = ()
    changes: Sequence[Expr] = ()
    """Each is a value before, `BECOMES`, and the value after. A missing value is empty."""
    topic: Topic | None = None
    scope: Scope = "rows"
    only_if: Expr | None = None
    """A count that is quicker to take. If it is zero then so is `count`, which otherwise takes a further pass."""


def metric(
    column: str | None, check: RowCheck, among: Expr = ex.TRUE, example: Expr | None = None, scope: Scope = "rows"
) -> Metric:
    """The metric that counts a check's rows `among` some rows.

    Its examples are the smallest and largest `example` of those rows, which are the same in any order of the input.
    """
    rows = ex.holds(check.rows) & among
    examples = []
    if example is not None and rows is not ex.FALSE:
        examples = [ex.minimum(ex.when(rows, example)), ex.maximum(ex.when(rows, example))]
    count = ex.when(check.shown, ex.count(rows), 0)
    return Metric(column, check.rule, check.level, check.message, count, examples, topic=check.topic, scope=scope)


def example_of(column: ColumnState, value: Expr | None = None) -> Expr | None:
    """The text to take a column's examples from: its original, or that `value`.

    A hidden column gives none. `Disclosure` decides how much of any other example is sent.
    """
    if column.hidden or column.original.type.opaque:
        return None
    return ex.to_text(column.original if value is None else value)


def limit_metrics(
    plan: Plan, name: Literal["invalid", "missing", "rejected"], column: str | None, count: Expr, what: Message
) -> Iterator[Metric]:
    """The metrics that hold a `count` to the limit of that `name`, under `stop_if` and under `warn_if`."""
    sections: list[tuple[str, Level, Limits]] = [
        ("stop_if", "stop", plan.stop_if),
        ("warn_if", "warning", plan.warn_if),
    ]
    for section, level, limits in sections:
        limit = getattr(limits, name)
        if limit:
            message = Message("over_limit", what=what, section=section, name=name, limit=limit)
            over = _count_if_over(count, limit)
            yield Metric(column, f"{section}_{name}", level, message, over, topic="limit", scope="file")


def column_metrics(plan: Plan, column: ColumnState, considered: Expr, kept: Expr, watched: bool) -> Iterator[Metric]:
    """The metrics for all that the steps noted about a column.

    What stops the run or rejects a row is counted among the `considered` rows, and the rest among those that are
    `kept`. A `watched` column stops the run on drift even if the plan does not say so.
    """
    name = column.name
    yield from _drift_metrics(plan, column, watched)
    yield from limit_metrics(plan, "invalid", name, ex.count(column.invalid & considered), Message("invalid_values"))
    missing = ex.count(column.missing & considered)
    yield from limit_metrics(plan, "missing", name, missing, Message("missing_values"))
    if column.spec.drop and not column.rejections:  # It can affect the output only by stopping the run.
        yield from (metric(name, check, considered) for check in column.violations if check.level == "stop")
        return

    rejecting = {check.rule for check in column.rejections}
    for check in column.violations:
        among = considered if check.level == "stop" or check.rule in rejecting else kept
        yield _metric_with_examples(column, check, among)
    for check in [*column.checks, *(rewrite for rewrite in column.rewrites if rewrite.reported)]:
        yield _metric_with_examples(column, check, kept)
    message = Message("often_missing", share=OFTEN_MISSING)
    yield Metric(name, "missing", "warning", message, _count_if_over(missing, OFTEN_MISSING), topic="missing")
    for check in column.tidyings:
        yield metric(name, check, kept)
    if name != column.source and not column.spec.name and plan.naming == "keep":
        yield Metric(name, "renamed", "info", Message("renamed_for_delta", name=column.source), ex.lit(1))


def has_a_say_on_drift(plan: Plan) -> bool:
    """Whether the plan says what to do about drift, or how many invalid values it will take."""
    return any(limits.drift or limits.invalid for limits in (plan.stop_if, plan.warn_if))


def _drift_metrics(plan: Plan, column: ColumnState, watched: bool) -> Iterator[Metric]:
    """Certain drift stops any run. Likely drift stops it, warns or is ignored, as the plan says."""
    example = example_of(column)
    for drift in column.drift_checks:
        topic: Topic | None = "unreadable_drift" if drift.unreadable else None
        if drift.by_default and has_a_say_on_drift(plan):
            continue
        stops_if_likely = plan.stop_if.drift or drift.by_default or (watched and not drift.unreadable)
        stops = drift.certain | drift.likely if stops_if_likely else drift.certain
        if stops is not ex.FALSE:
            check = RowCheck("drift", drift.rows, drift.cause, "stop", stops, topic)
            stop = metric(column.name, check, example=example, scope="rows" if stops is ex.TRUE else "file")
            is_put_off = drift.is_rare and stops is not ex.TRUE
            yield replace(stop, only_if=ex.count(ex.holds(drift.rows))) if is_put_off else stop
        if plan.warn_if.drift and not stops_if_likely:
            check = RowCheck("drift", drift.rows, drift.cause, "warning", drift.likely, topic)
            yield metric(column.name, check, example=example, scope="rows" if drift.likely is ex.TRUE else "file")


def _metric_with_examples(column: ColumnState, check: RowCheck, among: Expr) -> Metric:
    """The metric for a check on a column. If the check rewrites values, it also shows some before and after."""
    before, after = example_of(column), example_of(column, column.value)
    counted = metric(column.name, check, among, None if check.topic == "fill" else before)
    if before is None or after is None or not any(rewrite.rule == check.rule for rewrite in column.rewrites):
        return counted
    clears_invalid = check in column.violations and column.spec.on_invalid not in ("replace", "cap")
    if clears_invalid or check.topic == "missing_markers":  # Nothing is left after, so no more aggregates are needed.
        return replace(counted, changes=[ex.concat(example, BECOMES) for example in counted.examples])
    change = ex.concat(ex.coalesce(before, ""), BECOMES, ex.coalesce(after, ""))
    return replace(counted, changes=metric(column.name, check, among, change).examples)


def _count_if_over(count: Expr, limit: str) -> Expr:
    """The count if it exceeds a limit such as `10` or `5%`, and otherwise zero."""
    if count is ex.lit(0):
        return count
    if limit.endswith("%"):
        is_over = ex.gt(ex.multiply(count, 100), ex.multiply(ROWS, Decimal(limit.removesuffix("%"))))
    else:
        is_over = ex.gt(count, int(limit))
    return ex.when(is_over, count, 0)
