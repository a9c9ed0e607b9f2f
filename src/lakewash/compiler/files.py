"""Judge a load file by file, so that good files cannot dilute a bad one, and say which files a stop is due to."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from lakewash import expr as ex
from lakewash.compiler.columns import mismatch_findings, missing_columns, new_columns
from lakewash.compiler.compile import compile_plan
from lakewash.compiler.metrics import ROWS, Metric
from lakewash.compiler.program import Program
from lakewash.engines.table import Table
from lakewash.errors import DataError
from lakewash.expr import Expr
from lakewash.messages import Message, with_advice
from lakewash.plan import Plan
from lakewash.rules.file_order import in_order

WHOLE_LOAD = ""
"""Stands for the file's name where a load is judged as a whole."""
_MOST_NAMED = 5
"""How many files a finding names."""


@dataclass
class Counted:
    """A metric that counted some rows."""

    metric: Metric
    count: int
    by_file: dict[str, int] = field(default_factory=dict)
    """The files that it is due to, with the count in each. It is empty if that is not known, or is the whole load."""


def figures_by_file(program: Program) -> list[Expr]:
    """The counts that the pass which cleans the rows must take for each file."""
    return [metric.count for metric in program.metrics if _is_by_file(program, metric) and metric.only_if is None]


def _is_by_file(program: Program, metric: Metric) -> bool:
    return program.file is not None and metric.scope in ("file", "files")


def count_metrics(table: Table[Any], program: Program, measured: Mapping[Expr, Any]) -> list[Counted]:
    """The program's metrics that count any rows. `measured` has the counts of the whole load.

    A count that was put off, finding the files behind a stop, and searching for an overlap each take a further pass.
    """
    metrics = [metric for metric in program.metrics if metric.only_if is None or measured[metric.only_if]]
    counts = _measure(table, program, [metric.count for metric in metrics if _is_by_file(program, metric)])
    put_off = [metric.count for metric in metrics if metric.only_if is not None and not _is_by_file(program, metric)]
    measured = {**measured, **table.measure({count: count for count in put_off})}
    found = []
    for metric in metrics:
        if _is_by_file(program, metric):
            found.append(Counted(metric, sum(counts[metric.count].values()), counts[metric.count]))
        else:
            found.append(Counted(metric, measured[metric.count]))
    found = [counted for counted in found if counted.count]

    stops = [counted for counted in found if counted.metric.level == "stop" and counted.metric.scope != "load"]
    counts = _measure(table, program, [counted.metric.count for counted in stops if not counted.by_file])
    for counted in stops:
        counted.by_file = counted.by_file or counts[counted.metric.count]
    if program.file is not None and any(counted.metric.scope != "files" for counted in stops):
        # A file must not be blamed for repeating a bad one. It is judged when the load is tried without that.
        return [counted for counted in found if counted.metric.scope != "files"]
    return found + _find_overlap(table, program, measured)


def _measure(table: Table[Any], program: Program, counts: Sequence[Expr]) -> dict[Expr, dict[str, int]]:
    """For each count, the files in which it is not zero, in their order."""
    figures = {count: count for count in counts}
    if program.file is None:
        by_file = {count: {WHOLE_LOAD: value} for count, value in table.measure(figures).items()}
    else:
        by_file = table.measure_by(program.file, figures)
    return {
        count: {file: values[file] for file in in_order(name for name in values if values[name])}
        for count, values in by_file.items()
    }


def _find_overlap(table: Table[Any], program: Program, measured: Mapping[Expr, Any]) -> list[Counted]:
    """The files that repeat earlier ones, if the program looks for them and there are any."""
    check = program.overlap_check
    if check is None or not measured[check.shares_rows]:
        return []
    if check.file is not None:
        check = check.ordered(in_order(table.measure_by(check.file, {"rows": ROWS})["rows"]))
    metric = check.metric()
    if metric.level == "decide":
        counts = _measure(table, program, [metric.count, check.is_contained])
        repeating = counts[metric.count]
        if counts[check.is_contained]:
            metric = replace(metric, level="stop")
    else:
        repeating = _measure(table, program, [metric.count])[metric.count]
        if len(repeating) > 1 and check.file is not None:  # One that repeats only another of them is good without it.
            recount = check.metric(left_out=repeating).count
            still_repeating = _measure(table, program, [recount])[recount]
            repeating = {file: rows for file, rows in still_repeating.items() if file in repeating}
    return [Counted(metric, sum(repeating.values()), repeating)] if repeating else []


def naming_files(message: Message, files: Sequence[str]) -> Message:
    """A finding's message, with the files that it is about. Any advice in it stays at the end."""
    problem, advice = message.parameters.get("problem"), message.parameters.get("advice")
    if isinstance(problem, Message) and isinstance(advice, Message):
        return with_advice(naming_files(problem, files), advice)
    named: str = ", ".join(files[:_MOST_NAMED])
    if len(files) > _MOST_NAMED:
        named = Message("files_and_more", files=named, more=len(files) - _MOST_NAMED)
    return Message("in_files", what=message, files=named)


def check_columns_of_files(plan: Plan, columns: Mapping[str, Collection[str]]) -> None:
    """Stop for each file whose own columns would stop it if it were loaded by itself, and name those files.

    `columns` has the names of each file's columns. Read together, a file gets nulls for those that only others have.
    """
    reasons = {}
    findings = []
    for file, names in columns.items():
        gone = missing_columns(plan, names)
        problems = [f"The column {name} is in the plan but not in the file." for name in gone]
        # If the header was lost, the new names are values, and may be those of a hidden column.
        if plan.stop_if.drift and not any(plan.columns[name].hidden for name in gone):
            new = new_columns(plan, names)
            problems += [f"The column {name} is new: it is in the file but not in the plan." for name in new]
        if problems:
            reasons[file] = " ".join(problems)
            findings += mismatch_findings(plan, gone, new_columns(plan, names))
    if reasons:
        lines = [f"{file}: {reason}" for file, reason in reasons.items()]
        error = DataError("\n".join([*lines, "Nothing was written."]))
        error.files, error.findings = reasons, list(dict.fromkeys(findings))
        raise error


def worst_percentages(table: Table[Any], plan: Plan) -> dict[str, int]:
    """The highest percentage, rounded up, that any file has of `rejected` rows, and of a column's `invalid` values."""
    program = compile_plan(plan, table.columns, by_file=True)
    if program.file is None:
        return {"rejected": 0, "invalid": 0}
    invalid = [ex.count(column.invalid & program.considered) for column in program.column_states]
    counted = {"rejected": [ex.count(program.over_limit)], "invalid": invalid}
    by_file = table.measure_by(program.file, {count: count for count in [ROWS, *counted["rejected"], *invalid]})
    return {
        name: max(
            (math.ceil(100 * by_file[count][file] / rows) for count in counts for file, rows in by_file[ROWS].items()),
            default=0,
        )
        for name, counts in counted.items()
    }
