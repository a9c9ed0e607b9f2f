"""The figures that say how good each column was, and is."""

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.pipeline.lane import Lane
from lakewash.pipeline.program import Program
from lakewash.rules.hints import names_label


def shares(lane: Lane, kept: Expr) -> dict[str, Expr]:
    """Before, of the rows read; after, of those kept. No value is both missing and invalid."""
    stay = [one.rows for one in lane.violations if one.rule not in ("unreadable", "required")]
    flagged = ex.any_of(*stay) if lane.spec.on_invalid in (None, "flag") else ex.FALSE
    return {
        "nulls_before": ex.count(lane.missing),
        "nulls_after": ex.count(ex.is_null(lane.value) & kept),
        "invalid_before": ex.count(lane.invalid & ~lane.missing if lane.spec.required else lane.invalid),
        "invalid_after": ex.count(ex.holds(flagged) & kept),
    }


def rejections(program: Program) -> dict[str, Expr]:
    """The rows of `_rejects` for each `_reason`."""
    reasons = dict.fromkeys(reason for rows, reason in program.reasons if rows is not ex.FALSE)
    if len(reasons) < 2:
        return dict.fromkeys(reasons, ex.count(~program.surviving))
    return {reason: ex.count(ex.eq(ex.case(program.reasons), reason)) for reason in reasons}


def role(program: Program, lane: Lane) -> str:
    """What the plan takes the column for."""
    of = lane.value.type
    if lane.kind and lane.kind.personal:
        return str(lane.spec.type)
    if not (of.numeric or of == ex.TEXT):
        return "date" if of.temporal else of.family
    if program.key == [lane]:
        return "identifier"
    if of.family in ("text", "integer") and names_label(lane.source) and not lane.spec.outliers:
        return "code"
    return "number" if of.numeric else "text"
