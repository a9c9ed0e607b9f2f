"""Run a program on a table, and read its books."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Generic

from lakewash import expr as ex
from lakewash import progress
from lakewash.compiler import program as quality
from lakewash.compiler.append import AppendContext
from lakewash.compiler.column_state import ColumnState
from lakewash.compiler.column_stats import SampleStats, describe_sample
from lakewash.compiler.compile import compile_plan
from lakewash.compiler.disclosure import Disclosure, disclosure_of_run
from lakewash.compiler.metrics import BECOMES, ROWS, Metric
from lakewash.compiler.outputs import labelled, outputs
from lakewash.compiler.program import Program
from lakewash.compiler.sample import SampledColumn, read_sample, rows_to_set_aside
from lakewash.engines.table import Frame, Table
from lakewash.errors import DataError
from lakewash.expr import Expr
from lakewash.findings import Finding
from lakewash.plan import Plan
from lakewash.rules import shapes

LONGEST = 200


@dataclass(frozen=True)
class Outcome(Generic[Frame]):
    program: Program
    frames: dict[str, Frame]
    """`cleaned`, `rejects` and `changes`."""
    counts: dict[str, int]
    columns: list[dict[str, Any]]
    findings: list[Finding]
    """With their examples as they are. `disclosure` gives them as they may be sent."""
    statistics: dict[str, dict[str, str]]
    keyed: bool
    rejects: dict[str, int]
    read_sample: Callable[[], tuple[int, Mapping[ColumnState, SampledColumn]]]
    """How many rows the pass set aside, and their values."""
    portrayed: bool = True
    """Whether the summary describes each column's values."""
    unmask: bool = False

    @cached_property
    def disclosure(self) -> Disclosure:
        _, columns = self.read_sample()
        return disclosure_of_run(self.program, columns, self.unmask)

    def sample(self) -> SampleStats | None:
        """Describes the rows that the pass set aside."""
        if not self.portrayed:
            return None
        rows, columns = self.read_sample()
        return SampleStats(rows=rows, columns=describe_sample(self.program, columns, self.statistics, self.disclosure))

    def stop_if_broken(self) -> None:
        if not any(finding.level == "stop" for finding in self.findings):
            return
        findings = [self.disclosure.finding(finding) for finding in self.findings]
        broken = [finding for finding in findings if finding.level == "stop"]
        lines = [_sentence(finding) for finding in broken]
        if not self.unmask and any(shapes.is_shape(example) for finding in broken for example in finding.examples):
            lines.append(shapes.HOW_TO_UNMASK)
        error = DataError("\n".join([*lines, "Nothing was written."]))
        error.findings = findings
        raise error


def _sentence(finding: Finding) -> str:
    examples = f", such as {' and '.join(map(repr, finding.examples))}" if finding.examples else ""
    where = f"{finding.column}: " if finding.column else ""
    message = finding.message.removesuffix(".")
    return f"{where}{message} ({finding.count:,} {'row' if finding.count == 1 else 'rows'}{examples})."


def run(
    table: Table[Frame],
    plan: Plan,
    earlier: AppendContext | None = None,
    *,
    unmask: bool = False,
    counts_only: bool = False,
    sampled: bool = False,
) -> Outcome[Frame]:
    """A run that is for `counts_only` does not describe its columns' values unless it is to be `sampled`."""
    progress.stage("Checking" if counts_only else "Cleaning")
    program = compile_plan(plan, table.columns, earlier)
    figures = {f"{state.name} {name}": one for state in program.column_states for name, one in state.statistics.items()}
    keyed = bool(table.measure({"keyed": labelled(program), **figures})["keyed"])
    queries = outputs(program, ex.lit(keyed), earlier.loads + 1 if earlier else 1)
    kept, changes = program.surviving, queries["changes"]

    totals = {"rows_in": ROWS, "rows_out": ex.count(kept), "rows_rejected": ex.count(~kept)}
    shares, reasons = {state: quality.shares(state, kept) for state in program.visible}, quality.rejections(program)
    recorded = {
        (state.name, name): ex.to_text(one)
        for state in program.column_states
        if not state.hidden
        for name, one in state.statistics.items()
    }
    wanted: list[Expr] = [
        *totals.values(),
        *(ex.count(part.where) for part in changes),
        *(figure for figures in shares.values() for figure in figures.values()),
        *reasons.values(),
        *recorded.values(),
        *(figure for one in program.metrics for figure in (one.count, *one.examples, *one.changes)),
    ]
    portrayed = sampled or not counts_only
    aside = {"sample": [rows_to_set_aside(program.column_states)]} if portrayed or not unmask else {}
    frames = table.run(aside if counts_only else {**queries, **aside}, wanted)
    set_aside = frames.pop("sample", None)
    value = table.measure({figure: figure for figure in wanted})

    statistics: dict[str, dict[str, str]] = {}
    for (column, name), figure in recorded.items():
        if value[figure] is not None:
            statistics.setdefault(column, {})[name] = value[figure]
    counts = {name: value[figure] for name, figure in totals.items()}
    counts["values_changed"] = sum(value[ex.count(part.where)] for part in changes)
    columns = [
        {
            "source": state.source,
            "name": state.name,
            "type": str(state.spec.type if state.spec.type and not state.mask else state.shown(state.value).type),
            "role": quality.role(program, state),
            "masked": state.hidden,
            **{name: value[figure] for name, figure in shares[state].items()},
        }
        for state in program.visible
    ]
    findings = [_finding(one, value) for one in program.metrics if value[one.count]]
    rejects = {reason: value[figure] for reason, figure in reasons.items() if value[figure]}

    @cache
    def sample() -> tuple[int, Mapping[ColumnState, SampledColumn]]:
        return (
            (0, {})
            if set_aside is None
            else read_sample(program.column_states, table.holding(set_aside), counts["rows_in"])
        )

    return Outcome(program, frames, counts, columns, findings, statistics, keyed, rejects, sample, portrayed, unmask)


def _finding(note: Metric, value: dict[Expr, Any]) -> Finding:
    examples = dict.fromkeys(value[figure][:LONGEST] for figure in note.examples if value[figure] is not None)
    pairs = (value[figure].rpartition(BECOMES) for figure in note.changes if value[figure] is not None)
    changes = dict.fromkeys((before[:LONGEST] or None, after[:LONGEST] or None) for before, _, after in pairs)
    return Finding(
        note.column, note.rule, value[note.count], note.message, note.level, (*examples,), (*changes,), note.topic
    )
