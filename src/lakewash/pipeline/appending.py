"""Compare a load with the table that it is added to."""

from collections.abc import Mapping
from dataclasses import dataclass

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.pipeline.lane import Lane
from lakewash.pipeline.program import Program
from lakewash.rules.kind import Remark

Statistics = Mapping[str, Mapping[str, str]]
"""By column, then by name, as text."""


@dataclass(frozen=True)
class Earlier:
    """What an append must know about the loads before it."""

    statistics: Statistics
    loads: int
    keyed: bool
    """Their `_row` is the key."""
    same_source: bool
    """One of them came from this path, when it held something else."""


def compare_with_earlier(program: Program, earlier: Earlier) -> None:
    """Hidden values are not in the table, so without a visible key they leave no way to tell a repeat."""
    spec, key = program.plan.duplicates, program.key
    keyed = bool(key) and not any(lane.hidden for lane in key)
    same_key = _loaded(key) & ex.all_of(*(~lane.missing for lane in key)) if keyed else ex.FALSE
    same = _loaded([lane for lane in program.compared if not lane.spec.drop]) & (same_key if keyed else ex.TRUE)
    certain = keyed or not any(lane.hidden for lane in program.compared)
    if spec and spec.keep != "all" and certain:
        program.report(Remark("duplicate", same, "rows that an earlier load already brought; rejected", "warning"))
        program.reject(same, "duplicate")
    elif earlier.same_source:
        message = "rows that the table already has from this same source; use --replace, or give the plan a key"
        program.report(Remark("already_loaded", same, message, "stop"))
    else:
        program.report(
            Remark("already_loaded", same, "rows like ones that the table has; kept, as they may be real", "warning")
        )
    if earlier.same_source:
        message = "added from a path that an earlier load came from. If this file corrects that one, use --replace"
        program.report(Remark("source_changed", ex.TRUE, message, "decide"))
    if spec and spec.keep in ("first", "last"):
        message = "keys that the table has with other values. To choose, clean all the files together with --replace"
        program.report(Remark("duplicate_key", same_key, message, "stop"))
    else:
        program.report(Remark("duplicate_key", same_key, "keys that an earlier load already brought; kept", "warning"))
    fresh = ex.eq(ex.count(same_key & program.surviving), 0)
    program.key_is_unique = program.key_is_unique & fresh if earlier.keyed else ex.FALSE


def _loaded(lanes: list[Lane]) -> Expr:
    values = {lane.name: lane.shown(lane.value) for lane in lanes if not lane.value.type.opaque}
    return ex.loaded_before(values) if values else ex.FALSE
