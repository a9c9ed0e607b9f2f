"""The accepted suggestions that compare rows: dependencies, and then probable duplicates."""

from collections.abc import Sequence
from dataclasses import replace

from lakewash import expr as ex
from lakewash.compiler.column_state import Lane
from lakewash.compiler.columns import blaming
from lakewash.compiler.metrics import Note
from lakewash.compiler.outputs import key_label
from lakewash.compiler.program import Program
from lakewash.engines.table import ROW_NUMBER
from lakewash.expr import Expr
from lakewash.plan import Suggestion
from lakewash.plan.fields import nearest
from lakewash.reserved import ROW
from lakewash.rules import matching, names
from lakewash.rules.hints import names_measure
from lakewash.rules.kind import Remark

MARK = "probable_duplicate"


def apply_suggestions(program: Program) -> None:
    """Spellings and units were applied as the columns were read, and are only checked here."""
    plan = program.plan
    for position, one in enumerate(plan.suggestions):
        if one.accept:
            with blaming(plan, "suggestions", position):
                _check(program, one)
    _vote(program, [one for one in plan.suggestions if one.accept and one.kind == "dependency"])
    _mark(program, [one for one in plan.suggestions if one.accept and one.kind == "duplicates"])
    if waiting := sum(one.accept is None for one in plan.suggestions):
        message = "suggested repairs, not applied. Accept them in the plan, or use --accept-suggestions"
        program.notes.append(Note(None, "suggestions", "info", message, ex.lit(waiting)))


def _lanes(program: Program, sources: Sequence[str | None]) -> list[Lane]:
    known = {lane.source: lane for lane in program.lanes if lane.source in program.plan.columns}
    for source in sources:
        if source not in known:
            raise ValueError(f"names {source}, which is not under columns. {nearest(str(source), [*known])}")
    return [known[str(source)] for source in sources]


def _check(program: Program, one: Suggestion) -> None:
    if any(lane.value.type.opaque for lane in _lanes(program, one.columns)):
        raise ValueError("cannot compare nested or binary values")
    if one.kind == "duplicates":
        return
    (lane,) = _lanes(program, [one.column])
    if lane.kind and lane.kind.personal:
        raise ValueError(f"would change {lane.source}, but a value of type {lane.spec.type} is never repaired")
    if one.kind == "spelling" and lane.hidden:
        raise ValueError(f"holds values of {lane.source}, which the plan hides. Remove the suggestion")
    if one.kind != "dependency" and lane.original.type != ex.TEXT:
        raise ValueError(f"repairs text, but {lane.source} is {lane.original.type} in this source")
    if one.kind == "dependency" and (lane in program.key or lane.source in one.using):
        raise ValueError(f"would change {lane.source}, which is part of a key")
    if one.kind == "dependency" and _is_amount(lane):
        raise ValueError(f"would change {lane.source}, but an amount is never changed by a vote")


def _is_amount(lane: Lane) -> bool:
    of = lane.value.type
    return of.numeric and (of.family != "integer" or bool(lane.spec.unit) or names_measure(lane.source))


def trusted(lane: Lane) -> Expr:
    """The value as text, if it is valid."""
    return ex.to_text(ex.when(~lane.invalid, lane.value))


def _vote(program: Program, dependencies: Sequence[Suggestion]) -> None:
    """All votes are taken at once. Where two columns would each correct the other, neither does."""
    results = []
    for one in dependencies:
        lane, *key = _lanes(program, [one.column, *one.using])
        threshold = one.threshold or matching.THRESHOLD
        agreed = matching.agreed([*map(trusted, key)], trusted(lane), threshold, program.surviving, ROW_NUMBER)
        outvoted = ex.holds(ex.ne(agreed, ex.to_text(lane.value)))
        results.append((lane, key, agreed, outvoted, ex.is_null(lane.value) if one.fill else ex.FALSE))
    for lane, key, agreed, outvoted, blank in results:
        doubted = ex.any_of(*(rows for other, _, _, rows, _ in results if other in key))
        value = ex.convert(agreed, replace(lane.value.type, narrow=False))
        taken = ex.when(ex.present(agreed) & (outvoted | blank) & ~doubted, value, lane.value)
        lane.rewrite("dependency", taken, "given the value that the rows like them agree on")


def matches(program: Program, one: Suggestion) -> dict[Lane, matching.Match]:
    """By the column that the records share."""
    parts = [ex.to_text(lane.value) for lane in _lanes(program, one.similar)]
    name = matching.folded(ex.join(" ", *parts)).named("record_name") if parts else ex.lit("any")
    ids = [*map(trusted, _lanes(program, one.apart_by))]
    label = key_label([lane.value for lane in program.key]) if _is_labelled(program) else ex.null(ex.TEXT)
    eligible = program.surviving & ~program.repeated

    def block(lane: Lane) -> Expr:
        return matching.folded(trusted(lane)) if lane.kind is None else trusted(lane)

    return {
        lane: matching.match(block(lane), name, ids, label, eligible, ROW_NUMBER) for lane in _lanes(program, one.using)
    }


def _is_labelled(program: Program) -> bool:
    return bool(program.key) and not any(lane.hidden for lane in program.key)


def _mark(program: Program, suggestions: Sequence[Suggestion]) -> None:
    """A record that has the very same name as another is marked for that match, and not for a looser one."""
    reasons, labels = [], []
    for one in suggestions:
        found = matches(program, one)
        same = ex.any_of(*(match.same for match in found.values()))
        counted = {lane: ex.when(same, match.same, match.similar) for lane, match in found.items()}
        shared = ex.or_null(ex.join(", ", *(ex.when(rows, lane.name) for lane, rows in counted.items())))
        name = ", ".join(lane.name for lane in _lanes(program, one.similar))
        reasons.append(ex.concat("same ", shared, ex.when(same, f"; same {name}", f"; similar {name}") if name else ""))
        labels += [ex.when(counted[lane], match.label) for lane, match in found.items()]
    if not reasons:
        return
    reason = ex.coalesce(*reasons).named(MARK)
    taken = [ROW, *(lane.name for lane in program.visible), *program.added]
    program.added[names.unused(MARK, taken)] = reason
    if _is_labelled(program):
        program.added[names.unused(f"{MARK}_of", taken)] = ex.coalesce(*labels)
    program.remarks.append(Remark(MARK, ex.present(reason), "probable duplicates; marked and kept", "warning"))
