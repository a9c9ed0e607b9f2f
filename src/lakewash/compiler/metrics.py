"""What a run counts. Each note whose count is not zero becomes a finding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from lakewash import expr as ex
from lakewash.compiler.column_state import Lane
from lakewash.expr import Expr
from lakewash.findings import Level
from lakewash.plan import Limits, Plan
from lakewash.rules.kind import Remark

ROWS = ex.count(ex.TRUE)
OFTEN_MISSING = "5%"
BECOMES = "\x1f"


@dataclass(frozen=True)
class Note:
    """`count`, `examples` and `changes` are figures of the whole table."""

    column: str | None
    rule: str
    level: Level
    message: str
    count: Expr
    examples: Sequence[Expr] = ()
    changes: Sequence[Expr] = ()
    """Each is a value before, `BECOMES`, and the value after. A missing value is empty."""


def note(column: str | None, remark: Remark, among: Expr = ex.TRUE, example: Expr | None = None) -> Note:
    rows = ex.holds(remark.rows) & among
    shown = [] if example is None or rows is ex.FALSE else [f(ex.when(rows, example)) for f in (ex.minimum, ex.maximum)]
    return Note(column, remark.rule, remark.level, remark.message, ex.when(remark.shown, ex.count(rows), 0), shown)


def over(count: Expr, limit: str) -> Expr:
    """The count if it exceeds the limit, and otherwise zero."""
    if count is ex.lit(0):
        return count
    if limit.endswith("%"):
        return ex.when(ex.gt(ex.multiply(count, 100), ex.multiply(ROWS, Decimal(limit[:-1]))), count, 0)
    return ex.when(ex.gt(count, int(limit)), count, 0)


def example_of(lane: Lane, value: Expr | None = None) -> Expr | None:
    """Nothing of a hidden column. `Disclosure` decides how much of any other example is sent."""
    if lane.hidden or lane.original.type.opaque:
        return None
    return ex.to_text(lane.original if value is None else value)


def _with_changes(told: Note, lane: Lane, remark: Remark, among: Expr) -> Note:
    """A step that can only clear a value needs no figures beyond its examples."""
    before, after = example_of(lane), example_of(lane, lane.value)
    if before is None or after is None or not any(one.rule == remark.rule for one in lane.rewrites):
        return told
    if remark.rule == "missing_marker" or (
        remark in lane.violations and lane.spec.on_invalid not in ("replace", "cap")
    ):
        return replace(told, changes=[ex.concat(one, BECOMES) for one in told.examples])
    change = ex.concat(ex.coalesce(before, ""), BECOMES, ex.coalesce(after, ""))
    return replace(told, changes=note(lane.name, remark, among, change).examples)


def column_notes(plan: Plan, lane: Lane, considered: Expr, kept: Expr, strict: bool) -> Iterator[Note]:
    example = example_of(lane)
    for misfit in lane.misfits:
        watched = plan.stop_if.drift or (strict and not misfit.unreadable)
        if (stops := misfit.certain | (misfit.likely if watched else ex.FALSE)) is not ex.FALSE:
            yield note(lane.name, Remark("drift", misfit.rows, misfit.cause, "stop", stops), example=example)
        if plan.warn_if.drift and not watched:
            yield note(lane.name, Remark("drift", misfit.rows, misfit.cause, "warning", misfit.likely), example=example)
    yield from limit_notes(plan, "invalid", lane.name, ex.count(lane.invalid & considered), "invalid values")
    missing = ex.count(lane.missing & considered)
    yield from limit_notes(plan, "missing", lane.name, missing, "missing values")
    if lane.spec.drop and not lane.rejections:
        yield from (note(lane.name, one, considered) for one in lane.violations if one.level == "stop")
        return
    rejecting = {one.rule for one in lane.rejections}
    for one in lane.violations:
        among = considered if one.level == "stop" or one.rule in rejecting else kept
        yield _with_changes(note(lane.name, one, among, example), lane, one, among)
    for one in [*lane.remarks, *(rewrite for rewrite in lane.rewrites if rewrite.message)]:
        told = note(lane.name, one, kept, None if one.rule == "fill" else example)
        yield _with_changes(told, lane, one, kept)
    yield Note(
        lane.name, "missing", "warning", f"missing, over {OFTEN_MISSING} of the rows", over(missing, OFTEN_MISSING)
    )
    yield from (note(lane.name, one, kept) for one in lane.tidyings)
    if lane.name != lane.source and not lane.spec.name and plan.naming == "keep":
        yield Note(lane.name, "renamed", "info", f"renamed from {lane.source!r}, which Delta refuses", ex.lit(1))


def limit_notes(plan: Plan, name: str, column: str | None, count: Expr, what: str) -> Iterator[Note]:
    sections: list[tuple[str, Level, Limits]] = [
        ("stop_if", "stop", plan.stop_if),
        ("warn_if", "warning", plan.warn_if),
    ]
    for section, level, limits in sections:
        if limit := getattr(limits, name):
            yield Note(
                column,
                f"{section}_{name}",
                level,
                f"{what}, over the limit {section}: {{{name}: {limit}}}",
                over(count, limit),
            )
