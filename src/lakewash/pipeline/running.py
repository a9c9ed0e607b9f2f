"""Run a program on a table, and read its books."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic

from lakewash import expr as ex
from lakewash import progress
from lakewash.engines.table import Frame, Table
from lakewash.errors import DataError
from lakewash.expr import Expr
from lakewash.findings import Finding
from lakewash.pipeline import quality
from lakewash.pipeline.appending import Earlier
from lakewash.pipeline.compile import compile_plan
from lakewash.pipeline.notes import BECOMES, ROWS, Note
from lakewash.pipeline.outputs import labelled, outputs
from lakewash.pipeline.portraits import Sample, portray, sitters
from lakewash.pipeline.program import Program
from lakewash.plan import Plan

LONGEST = 80


@dataclass(frozen=True)
class Outcome(Generic[Frame]):
    program: Program
    frames: dict[str, Frame]
    """`cleaned`, `rejects` and `changes`."""
    counts: dict[str, int]
    columns: list[dict[str, Any]]
    findings: list[Finding]
    statistics: dict[str, dict[str, str]]
    keyed: bool
    rejects: dict[str, int]
    sample: Callable[[], Sample | None]
    """Describes the rows that the pass set aside."""

    def stop_if_broken(self) -> None:
        if broken := [one for one in self.findings if one.level == "stop"]:
            error = DataError("\n".join([*map(_sentence, broken), "Nothing was written."]))
            error.findings = self.findings
            raise error


def _sentence(finding: Finding) -> str:
    examples = f", such as {' and '.join(map(repr, finding.examples))}" if finding.examples else ""
    where = f"{finding.column}: " if finding.column else ""
    return f"{where}{finding.message} ({finding.count:,} {'row' if finding.count == 1 else 'rows'}{examples})."


def run(
    table: Table[Frame],
    plan: Plan,
    earlier: Earlier | None = None,
    *,
    unmask: bool = False,
    counts_only: bool = False,
    sampled: bool = False,
) -> Outcome[Frame]:
    """A run that is for `counts_only` sets no sample aside unless it is to be `sampled`."""
    progress.stage("Checking" if counts_only else "Cleaning")
    program = compile_plan(plan, table.columns, earlier, unmask)
    figures = {f"{lane.name} {name}": one for lane in program.lanes for name, one in lane.statistics.items()}
    keyed = bool(table.measure({"keyed": labelled(program), **figures})["keyed"])
    queries = outputs(program, ex.lit(keyed), earlier.loads + 1 if earlier else 1)
    kept, changes = program.surviving, queries["changes"]

    totals = {"rows_in": ROWS, "rows_out": ex.count(kept), "rows_rejected": ex.count(~kept)}
    shares, reasons = {lane: quality.shares(lane, kept) for lane in program.visible}, quality.rejections(program)
    recorded = {
        (lane.name, name): ex.to_text(one)
        for lane in program.lanes
        if not lane.hidden
        for name, one in lane.statistics.items()
    }
    wanted: list[Expr] = [
        *totals.values(),
        *(ex.count(part.where) for part in changes),
        *(figure for figures in shares.values() for figure in figures.values()),
        *reasons.values(),
        *recorded.values(),
        *(figure for one in program.notes for figure in (one.count, *one.examples, *one.changes)),
    ]
    aside = {"sample": [sitters(program)]} if sampled or not counts_only else {}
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
            "source": lane.source,
            "name": lane.name,
            "type": str(lane.spec.type if lane.spec.type and not lane.mask else lane.shown(lane.value).type),
            "role": quality.role(program, lane),
            "masked": lane.hidden,
            **{name: value[figure] for name, figure in shares[lane].items()},
        }
        for lane in program.visible
    ]
    findings = [_finding(one, value) for one in program.notes if value[one.count]]
    rejects = {reason: value[figure] for reason, figure in reasons.items() if value[figure]}

    def sample() -> Sample | None:
        return None if set_aside is None else portray(program, table.holding(set_aside), counts["rows_in"], statistics)

    return Outcome(program, frames, counts, columns, findings, statistics, keyed, rejects, sample)


def _finding(note: Note, value: dict[Expr, Any]) -> Finding:
    examples = dict.fromkeys(value[figure][:LONGEST] for figure in note.examples if value[figure] is not None)
    pairs = (value[figure].rpartition(BECOMES) for figure in note.changes if value[figure] is not None)
    changes = dict.fromkeys((before[:LONGEST] or None, after[:LONGEST] or None) for before, _, after in pairs)
    return Finding(note.column, note.rule, value[note.count], note.message, note.level, (*examples,), (*changes,))
