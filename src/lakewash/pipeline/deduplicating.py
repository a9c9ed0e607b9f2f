"""The duplicates step."""

from lakewash import expr as ex
from lakewash.engines.table import ROW_NUMBER
from lakewash.expr import Expr
from lakewash.findings import Level
from lakewash.pipeline.lane import Lane
from lakewash.pipeline.lanes import find
from lakewash.pipeline.notes import example_of, note
from lakewash.pipeline.program import Program
from lakewash.plan import Duplicates
from lakewash.rules.duplicates import Repeats, repeats, sorts_wrongly
from lakewash.rules.kind import Remark


def find_repeats(program: Program, spec: Duplicates) -> Repeats:
    """Where repeats are only counted and there is no key, rows are compared as they came, which needs no parsing."""
    key, order = (_lanes(program, spec, part) for part in ("key", "order_by"))
    originals = [lane.original for lane in program.compared]
    return repeats(
        key=[part for lane in key for part in lane.identity],
        identity=[part for lane in program.compared for part in lane.identity]
        if key or spec.keep != "all"
        else originals,
        originals=[*originals, *(lane.original for lane in program.lanes if lane not in program.compared)],
        order=[ex.when(~lane.placeholder, lane.value) for lane in order],
        latest=spec.keep == "last",
        eligible=program.surviving & ex.all_of(*(~lane.missing for lane in key)),
        number=ROW_NUMBER,
    )


def _lanes(program: Program, spec: Duplicates, part: str) -> list[Lane]:
    return [find(program.plan, program.lanes, name, "duplicates", part) for name in getattr(spec, part)]


def treat_duplicates(program: Program) -> None:
    if not (spec := program.plan.duplicates):
        return
    found, program.key = find_repeats(program, spec), _lanes(program, spec, "key")
    program.repeated = found.exact
    example = example_of(program.key[0], program.personal) if program.key else None
    still_there = []

    def report(rule: str, rows: Expr, message: str, level: Level = "warning") -> None:
        program.notes.append(note(None, Remark(rule, rows, message, level), example=example))

    for lane in _lanes(program, spec, "order_by"):
        if lane.value.type == ex.TEXT and not lane.spec.type:
            message = "numbers or dates that order_by would sort as text; give the column a type"
            program.report(Remark("order_by", sorts_wrongly(lane.value), message, "stop"), lane.name)
    if spec.keep == "all":
        settle = "To remove them, write keep: distinct under duplicates"
        report("duplicate", found.exact, f"exact repeats; kept, as they may be real. {settle}", "decide")
        still_there.append(found.exact)
    else:
        report("duplicate", found.exact, "exact repeats; rejected")
        program.reject(found.exact, "duplicate")
    if spec.keep in ("all", "distinct"):
        settle = "To keep one, write keep: last and order_by under duplicates"
        report("duplicate_key", found.same_key, f"rows that share a key but differ; kept. {settle}", "decide")
        still_there.append(found.same_key)
    else:
        report("duplicate_key", found.same_key, f"rows that share a key with the {spec.keep} one; rejected")
        report("duplicate_tie", found.tied, "ties in the order, settled by the smallest original values")
        program.reject(found.same_key, "duplicate_key")
    if program.key and all(map(_can_label, program.key)):
        altered = (ex.is_null(lane.value) | ex.differs(lane.value, lane.identity[0]) for lane in program.key)
        program.key_is_unique = ex.eq(ex.count(ex.any_of(*still_there, *altered) & program.surviving), 0)


def _can_label(lane: Lane) -> bool:
    capped = lane.spec.outliers and lane.spec.outliers.action == "cap"
    return not (lane.hidden or capped or lane.value.type.opaque)
