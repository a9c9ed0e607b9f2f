"""The accepted suggestions that compare rows: dependencies, and then probable duplicates."""

from collections.abc import Sequence
from dataclasses import replace

from lakewash import expr as ex
from lakewash.compiler.column_state import ColumnState
from lakewash.compiler.columns import blaming
from lakewash.compiler.metrics import Metric
from lakewash.compiler.outputs import key_label
from lakewash.compiler.program import Program
from lakewash.engines.table import ROW_NUMBER
from lakewash.expr import Expr
from lakewash.messages import Message
from lakewash.plan import Suggestion
from lakewash.plan.fields import nearest
from lakewash.reserved import ROW
from lakewash.rules import matching, names
from lakewash.rules.hints import names_measure
from lakewash.rules.kind import RowCheck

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
        message = Message("suggestions_waiting")
        program.metrics.append(
            Metric(None, "suggestions", "info", message, ex.lit(waiting), topic="waiting_suggestions")
        )


def _columns_named(program: Program, sources: Sequence[str | None]) -> list[ColumnState]:
    known = {column.source: column for column in program.column_states if column.source in program.plan.columns}
    for source in sources:
        if source not in known:
            raise ValueError(f"names {source}, which is not under columns. {nearest(str(source), [*known])}")
    return [known[str(source)] for source in sources]


def _check(program: Program, one: Suggestion) -> None:
    if any(column.value.type.opaque for column in _columns_named(program, one.columns)):
        raise ValueError("cannot compare nested or binary values")
    if one.kind == "duplicates":
        return
    (column,) = _columns_named(program, [one.column])
    if column.kind and column.kind.personal:
        raise ValueError(f"would change {column.source}, but a value of type {column.spec.type} is never repaired")
    if one.kind == "spelling" and column.hidden:
        raise ValueError(f"holds values of {column.source}, which the plan hides. Remove the suggestion")
    if one.kind != "dependency" and column.original.type != ex.TEXT:
        raise ValueError(f"repairs text, but {column.source} is {column.original.type} in this source")
    if one.kind == "dependency" and (column in program.key or column.source in one.using):
        raise ValueError(f"would change {column.source}, which is part of a key")
    if one.kind == "dependency" and _is_amount(column):
        raise ValueError(f"would change {column.source}, but an amount is never changed by a vote")


def _is_amount(column: ColumnState) -> bool:
    of = column.value.type
    return of.numeric and (of.family != "integer" or bool(column.spec.unit) or names_measure(column.source))


def trusted(column: ColumnState) -> Expr:
    """The value as text, if it is valid."""
    return ex.to_text(ex.when(~column.invalid, column.value))


def _vote(program: Program, dependencies: Sequence[Suggestion]) -> None:
    """All votes are taken at once. Where two columns would each correct the other, neither does."""
    results = []
    for one in dependencies:
        column, *key = _columns_named(program, [one.column, *one.using])
        threshold = one.threshold or matching.THRESHOLD
        agreed = matching.agreed([*map(trusted, key)], trusted(column), threshold, program.surviving, ROW_NUMBER)
        outvoted = ex.holds(ex.ne(agreed, ex.to_text(column.value)))
        results.append((column, key, agreed, outvoted, ex.is_null(column.value) if one.fill else ex.FALSE))
    for column, key, agreed, outvoted, blank in results:
        doubted = ex.any_of(*(rows for other, _, _, rows, _ in results if other in key))
        value = ex.convert(agreed, replace(column.value.type, narrow=False))
        taken = ex.when(ex.present(agreed) & (outvoted | blank) & ~doubted, value, column.value)
        column.rewrite("dependency", taken, Message("given_agreed_value"), "dependency")


def matches(program: Program, one: Suggestion) -> dict[ColumnState, matching.Match]:
    """By the column that the records share."""
    parts = [ex.to_text(column.value) for column in _columns_named(program, one.similar)]
    name = matching.folded(ex.join(" ", *parts)).named("record_name") if parts else ex.lit("any")
    ids = [*map(trusted, _columns_named(program, one.apart_by))]
    label = key_label([column.value for column in program.key]) if _is_labelled(program) else ex.null(ex.TEXT)
    eligible = program.surviving & ~program.repeated

    def block(column: ColumnState) -> Expr:
        return matching.folded(trusted(column)) if column.kind is None else trusted(column)

    return {
        column: matching.match(block(column), name, ids, label, eligible, ROW_NUMBER)
        for column in _columns_named(program, one.using)
    }


def _is_labelled(program: Program) -> bool:
    return bool(program.key) and not any(column.hidden for column in program.key)


def _mark(program: Program, suggestions: Sequence[Suggestion]) -> None:
    """A record that has the very same name as another is marked for that match, and not for a looser one."""
    reasons, labels = [], []
    for one in suggestions:
        found = matches(program, one)
        same = ex.any_of(*(match.same for match in found.values()))
        counted = {column: ex.when(same, match.same, match.similar) for column, match in found.items()}
        shared = ex.or_null(ex.join(", ", *(ex.when(rows, column.name) for column, rows in counted.items())))
        name = ", ".join(column.name for column in _columns_named(program, one.similar))
        reasons.append(ex.concat("same ", shared, ex.when(same, f"; same {name}", f"; similar {name}") if name else ""))
        labels += [ex.when(counted[column], match.label) for column, match in found.items()]
    if not reasons:
        return
    reason = ex.coalesce(*reasons).named(MARK)
    taken = [ROW, *(column.name for column in program.visible), *program.added]
    program.added[names.unused(MARK, taken)] = reason
    if _is_labelled(program):
        program.added[names.unused(f"{MARK}_of", taken)] = ex.coalesce(*labels)
    program.checks.append(
        RowCheck(MARK, ex.present(reason), Message("probable_duplicates"), "warning", topic="probable_duplicates")
    )
