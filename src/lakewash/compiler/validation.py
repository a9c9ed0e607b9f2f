"""The validate step for a column: find what is invalid, and do with it what the plan says."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lakewash import expr as ex
from lakewash.compiler.column_state import ColumnState, constant
from lakewash.engines.table import ROW_NUMBER
from lakewash.expr import Expr
from lakewash.messages import Message, joined
from lakewash.rules.duplicates import comparable
from lakewash.rules.kind import RowCheck

_OUTCOMES = {
    "flag": Message("flagged"),
    "clear": Message("cleared"),
    "replace": Message("replaced"),
    "cap": Message("capped"),
    "reject": Message("rejected"),
    "fail": Message("failed"),
}


def validate(column: ColumnState, twins: Sequence[Expr]) -> None:
    """Rows with equal `twins` are exact repeats that will be removed, and so count once for `unique`."""
    spec, value, checked = column.spec, column.value, "reason" in column.added
    constraints = [*column.violations[1:], *_constraints(column, twins)]
    unreadable, action = column.violations[0], spec.on_invalid or "flag"
    if value.type.opaque and action in ("clear", "replace", "cap") and (constraints or action == "replace"):
        raise ex.MismatchError(f"a {value.type} value can be flagged or rejected, but not changed")
    wrong = ex.holds(ex.any_of(*(one.rows for one in constraints)))
    outcomes = [(one, "clear" if action == "cap" and one.bound is None else action) for one in constraints]
    outcomes.insert(0, (unreadable, "clear" if action in ("flag", "cap") else action))
    if spec.required and spec.fill is None:
        otherwise = spec.on_invalid if spec.on_invalid in ("flag", "replace", "fail") else "reject"
        cleared = [one.rows for one, outcome in outcomes if outcome == "clear" and otherwise == "reject"]
        outcomes.append(
            (
                RowCheck(
                    "required", ex.holds(ex.any_of(column.missing, *cleared)), Message("required"), topic="required"
                ),
                otherwise,
            )
        )
    column.violations = [
        replace(one, message=joined(one.message, _OUTCOMES[outcome]), level="stop" if outcome == "fail" else "warning")
        for one, outcome in outcomes
    ]
    column.rejections += [one for one, outcome in outcomes if outcome == "reject"]
    column.invalid = ex.holds(ex.any_of(*(one.rows for one, _ in outcomes))).named(f"{column.source}_invalid")
    column.rewrites += [
        replace(one, reported=False, loses_value=True)
        for one, outcome in outcomes
        if outcome in ("clear", "replace", "cap")
    ]

    if action == "replace":
        column.placeholder = column.invalid
        column.value = ex.when(column.invalid, constant(str(spec.replace_with), value.type), value)
    elif action in ("clear", "cap"):
        capped = constraints if action == "cap" else []
        caps = [(check.rows, constant(check.bound, value.type)) for check in capped if check.bound is not None]
        column.value = ex.case([*caps, (~wrong, value)])

    fine = column.added.pop("reason", None)
    flagged = any(outcome == "flag" for _, outcome in outcomes) or spec.on_invalid == "flag"
    if spec.flag or (spec.flag is None and (checked or flagged)):
        column.added[column.kind.flag if column.kind else "valid"] = (
            ~column.invalid & ~column.missing if checked else ~column.invalid
        )
    if spec.keep_original:
        column.added["original"] = column.shown(column.original)
    if spec.reason:
        broken = [(one.rows, one.rule) for one, _ in outcomes if one.topic not in ("required", "invalid_for_kind")]
        column.added["reason"] = ex.case([(column.missing, "empty"), *broken], "valid" if fine is None else fine)


def _constraints(column: ColumnState, twins: Sequence[Expr]) -> Iterator[RowCheck]:
    spec, value = column.spec, column.value
    if (spec.min, spec.max) != (None, None) and not (value.type.numeric or value.type.temporal):
        raise ex.MismatchError(f"min and max need a number or a date, but its type is {value.type}")
    if spec.min is not None:
        yield RowCheck(
            "min",
            ex.lt(value, constant(spec.min, value.type, exact=False)),
            Message("below_min", limit=spec.min),
            bound=spec.min,
        )
    if spec.max is not None:
        yield RowCheck(
            "max",
            ex.gt(value, constant(spec.max, value.type, exact=False)),
            Message("above_max", limit=spec.max),
            bound=spec.max,
        )
    if spec.allowed is not None:
        listed = ex.is_in(value, [constant(one, value.type) for one in spec.allowed])
        yield RowCheck("allowed", ex.present(value) & ~listed, Message("not_allowed"))
    if spec.pattern:
        yield RowCheck("pattern", ~ex.matches(ex.to_text(value), ex.portable(spec.pattern)), Message("not_of_pattern"))
    if spec.min_length is not None:
        yield RowCheck(
            "min_length",
            ex.lt(ex.length(ex.to_text(value)), spec.min_length),
            Message("too_short", length=spec.min_length),
        )
    if spec.max_length is not None:
        yield RowCheck(
            "max_length",
            ex.gt(ex.length(ex.to_text(value)), spec.max_length),
            Message("too_long", length=spec.max_length),
        )
    if spec.unique:
        key = [comparable(value), ex.when(ex.is_null(value), ROW_NUMBER)]
        alike = ex.group_size(key, [*map(comparable, twins)]) if twins else ex.lit(1)
        yield RowCheck("unique", ex.gt(ex.group_size(key), alike), Message("not_unique"))
