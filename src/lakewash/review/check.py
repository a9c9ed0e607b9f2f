"""A plan checked against every row: what a run would find, and the rows behind each finding."""

from collections import Counter
from dataclasses import dataclass

import polars as pl

from lakewash import expr as ex
from lakewash.commands.summary import all_findings
from lakewash.compiler.append import AppendContext
from lakewash.compiler.execution import run
from lakewash.compiler.program import Program
from lakewash.engines.polars import PolarsTable
from lakewash.expr import Expr
from lakewash.expr.node import Choice
from lakewash.findings import Finding
from lakewash.plan import Plan
from lakewash.readers import Source
from lakewash.review.grid import Grid
from lakewash.review.preview import collected


@dataclass(frozen=True)
class Check:
    program: Program
    grid: Grid
    keyed: bool
    counts: dict[str, int]
    statistics: dict[str, dict[str, str]]
    findings: dict[str, Finding]
    """By a name that outlasts an edit."""
    behind: dict[str, pl.Series]
    """For `rejected`, `changed` and each finding that is about rows: whether each row of the table is one of them."""


def check(table: PolarsTable, source: Source, plan: Plan, earlier: AppendContext | None) -> Check:
    outcome = run(table, plan, earlier, unmask=True, counts_only=True)
    program, grid = outcome.program, Grid(outcome.program, outcome.keyed)
    findings = _named(all_findings(source, outcome), program)
    counted = {
        (note.column, note.rule, note.level, str(note.message)): _counted(note.count) for note in program.metrics
    }
    conditions = {"rejected": ~grid.kept, "changed": grid.changed} | {
        name: rows
        for name, one in findings.items()
        if (rows := counted.get((one.column, one.rule, one.level, one.message))) is not None
    }
    masks = collected(table, [*map(ex.holds, conditions.values())])
    behind = dict(zip(conditions, masks, strict=False))
    return Check(program, grid, outcome.keyed, outcome.counts, outcome.statistics, findings, behind)


def _named(findings: list[Finding], program: Program) -> dict[str, Finding]:
    sources = {column.name: column.source for column in program.column_states}
    seen: Counter[str] = Counter()
    named = {}
    for one in findings:
        name = f"{one.rule} {sources.get(one.column or '', '')}"
        seen[name] += 1
        named[f"{seen[name]} {name}"] = one
    return named


def _counted(count: Expr) -> Expr | None:
    """The rows that a note counts, if it counts rows. A note that is shown only in some case has them in its branch."""
    while count.detail is Choice.CASE:
        count = count.args[1]
    return count.args[0] if count.scope == "aggregate" and count.args[0].type == ex.BOOLEAN else None
