"""What a run counts. Each note whose count is not zero becomes a finding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from lakewash import expr as ex
from lakewash.compiler.column_state import ColumnState
from lakewash.expr import Expr
from lakewash.findings import Level, Topic
from lakewash.messages import Message
from lakewash.plan import Limits, Plan
from lakewash.rules.kind import RowCheck

ROWS = ex.count(ex.TRUE)
OFTEN_MISSING = "5%"
BECOMES = "\x1f"


@dataclass(frozen=True)
class Metric:
    """`count`, `examples` and `changes` are figures of the whole table."""

    column: str | None
    rule: str
    level: Level
    message: Message
    count: Expr
    examples: Sequence[Expr] = ()
    changes: Sequence[Expr] = ()
    """Each is a value before, `BECOMES`, and the value after. A missing value is empty."""
    topic: Topic | None = None


def metric(column: str | None, check: RowCheck, among: Expr = ex.TRUE, example: Expr | None = None) -> Metric:
    rows = ex.holds(check.rows) & among
    shown = [] if example is None or rows is ex.FALSE else [f(ex.when(rows, example)) for f in (ex.minimum, ex.maximum)]
    return Metric(
        column,
        check.rule,
        check.level,
        check.message,
        ex.when(check.shown, ex.count(rows), 0),
        shown,
        topic=check.topic,
    )


def over(count: Expr, limit: str) -> Expr:
    """The count if it exceeds the limit, and otherwise zero."""
    if count is ex.lit(0):
        return count
    if limit.endswith("%"):
        return ex.when(ex.gt(ex.multiply(count, 100), ex.multiply(ROWS, Decimal(limit[:-1]))), count, 0)
    return ex.when(ex.gt(count, int(limit)), count, 0)


def example_of(column: ColumnState, value: Expr | None = None) -> Expr | None:
    """Nothing of a hidden column. `Disclosure` decides how much of any other example is sent."""
    if column.hidden or column.original.type.opaque:
        return None
    return ex.to_text(column.original if value is None else value)


def _with_changes(told: Metric, column: ColumnState, check: RowCheck, among: Expr) -> Metric:
    """A step that can only clear a value needs no figures beyond its examples."""
    before, after = example_of(column), example_of(column, column.value)
    if before is None or after is None or not any(one.rule == check.rule for one in column.rewrites):
        return told
    if check.topic == "missing_markers" or (
        check in column.violations and column.spec.on_invalid not in ("replace", "cap")
    ):
        return replace(told, changes=[ex.concat(one, BECOMES) for one in told.examples])
    change = ex.concat(ex.coalesce(before, ""), BECOMES, ex.coalesce(after, ""))
    return replace(told, changes=metric(column.name, check, among, change).examples)


def column_metrics(plan: Plan, column: ColumnState, considered: Expr, kept: Expr, strict: bool) -> Iterator[Metric]:
    example = example_of(column)
    for misfit in column.drift_checks:
        topic: Topic | None = "unreadable_drift" if misfit.unreadable else None
        watched = plan.stop_if.drift or (strict and not misfit.unreadable)
        if (stops := misfit.certain | (misfit.likely if watched else ex.FALSE)) is not ex.FALSE:
            yield metric(
                column.name, RowCheck("drift", misfit.rows, misfit.cause, "stop", stops, topic), example=example
            )
        if plan.warn_if.drift and not watched:
            yield metric(
                column.name,
                RowCheck("drift", misfit.rows, misfit.cause, "warning", misfit.likely, topic),
                example=example,
            )
    yield from limit_metrics(
        plan, "invalid", column.name, ex.count(column.invalid & considered), Message("invalid_values")
    )
    missing = ex.count(column.missing & considered)
    yield from limit_metrics(plan, "missing", column.name, missing, Message("missing_values"))
    if column.spec.drop and not column.rejections:
        yield from (metric(column.name, one, considered) for one in column.violations if one.level == "stop")
        return
    rejecting = {one.rule for one in column.rejections}
    for one in column.violations:
        among = considered if one.level == "stop" or one.rule in rejecting else kept
        yield _with_changes(metric(column.name, one, among, example), column, one, among)
    for one in [*column.checks, *(rewrite for rewrite in column.rewrites if rewrite.reported)]:
        told = metric(column.name, one, kept, None if one.topic == "fill" else example)
        yield _with_changes(told, column, one, kept)
    yield Metric(
        column.name,
        "missing",
        "warning",
        Message("often_missing", share=OFTEN_MISSING),
        over(missing, OFTEN_MISSING),
        topic="missing",
    )
    yield from (metric(column.name, one, kept) for one in column.tidyings)
    if column.name != column.source and not column.spec.name and plan.naming == "keep":
        yield Metric(column.name, "renamed", "info", Message("renamed_for_delta", name=column.source), ex.lit(1))


def limit_metrics(plan: Plan, name: str, column: str | None, count: Expr, what: Message) -> Iterator[Metric]:
    sections: list[tuple[str, Level, Limits]] = [
        ("stop_if", "stop", plan.stop_if),
        ("warn_if", "warning", plan.warn_if),
    ]
    for section, level, limits in sections:
        if limit := getattr(limits, name):
            yield Metric(
                column,
                f"{section}_{name}",
                level,
                Message("over_limit", what=what, section=section, name=name, limit=limit),
                over(count, limit),
                topic="limit",
            )
