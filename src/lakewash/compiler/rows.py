"""The steps that look at a whole row: malformed and empty rows, the filter, rules and derived columns."""

from typing import TYPE_CHECKING

from lakewash import expr as ex
from lakewash.compiler.columns import blaming, scope
from lakewash.compiler.metrics import ROWS, limit_metrics, metric
from lakewash.compiler.program import Program
from lakewash.expr import Expr
from lakewash.findings import Topic
from lakewash.messages import Message, joined
from lakewash.reserved import ROW, UNPARSED
from lakewash.rules import blanks, names
from lakewash.rules.kind import RowCheck

if TYPE_CHECKING:
    from lakewash.expr.sql import Translation


def reject_malformed(program: Program) -> None:
    if UNPARSED in program.columns:
        _remove(
            program,
            ex.present(program.columns[UNPARSED]),
            "malformed_row",
            Message("malformed_rows"),
            "malformed_rows",
        )


def reject_empty(program: Program) -> None:
    if program.plan.drop_empty_rows:
        blank = (
            column.missing | ex.is_null(blanks.tidy(column.original))
            if column.original.type == ex.TEXT
            else column.missing
            for column in program.compared
        )
        _remove(program, ex.all_of(*blank), "empty_row", Message("empty_rows"))


def apply_filter(program: Program) -> None:
    if program.plan.filter:
        with blaming(program.plan, "filter"):
            left_out = ~ex.holds(_translate(program, program.plan.filter).value & ex.TRUE)
        _remove(program, left_out, "filter", Message("filtered_rows"))


def check_rows_remain(program: Program, malformed: Expr, accepted: Expr) -> None:
    """Stop a run whose rows are mostly `malformed`, or that has rows but has `accepted` none of them."""
    mostly_malformed = ex.FALSE
    if UNPARSED in program.columns:
        mostly_malformed = ex.gt(ex.multiply(ex.count(malformed), 2), ROWS)
        message = Message("mostly_malformed")
        program.metrics.append(
            metric(None, RowCheck("mostly_malformed", malformed, message, "stop", mostly_malformed, "misread_file"))
        )
    if program.reasons:
        none_left = ex.eq(ex.count(accepted), 0) & ~mostly_malformed
        message = Message("no_rows_kept")
        program.metrics.append(metric(None, RowCheck("no_rows_kept", ex.TRUE, message, "stop", none_left)))


def _remove(program: Program, rows: Expr, reason: str, message: Message, topic: Topic | None = None) -> None:
    program.report(RowCheck(reason, rows, message, "warning", topic=topic))
    program.reject(rows, reason)


def apply_rules(program: Program, considered: Expr) -> None:
    for position, rule in enumerate(program.plan.rules):
        with blaming(program.plan, "rules", position, "check"):
            broken = ex.holds(~_translate(program, rule.check).value).named(rule.name)
        what = Message("rule_broken", rule=rule.name)
        program.metrics += limit_metrics(program.plan, "invalid", None, ex.count(broken & considered), what)
        if rule.on_invalid == "reject":
            program.metrics.append(
                metric(None, RowCheck(rule.name, broken, joined(what, Message("rejected")), "warning"), considered)
            )
            program.reject(broken, f"rule: {rule.name}")
        elif rule.on_invalid == "fail":
            program.metrics.append(
                metric(None, RowCheck(rule.name, broken, Message("rule_failed", rule=rule.name), "stop"), considered)
            )
        else:
            program.checks.append(RowCheck(rule.name, broken, joined(what, Message("flagged")), "warning"))
            program.added[names.unused(f"{rule.name}_valid", _taken(program))] = ~broken


def derive(program: Program) -> None:
    flags = program.flags
    for name, sql in program.plan.derive.items():
        with blaming(program.plan, "derive", name):
            if names.unused(name, [*_taken(program), *flags]) != name:
                raise ValueError("is already a column")
            derived = _translate(program, sql, flags)
        program.added[name] = derived.value.named(name)
        message = Message("derive_failed", name=name)
        program.checks.append(RowCheck("derive_failed", derived.failed, message, "warning"))


def _taken(program: Program) -> list[str]:
    return [ROW, *(column.name for column in program.visible), *program.added]


def _translate(program: Program, sql: str, flags: dict[str, Expr] | None = None) -> "Translation":
    from lakewash.expr.sql import Translation

    return Translation(sql, scope(program.column_states) | (program.flags if flags is None else flags) | program.added)
