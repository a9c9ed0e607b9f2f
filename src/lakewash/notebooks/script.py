"""Lay a program out as a notebook runs it: SQL columns, then figures of the whole table, then more columns."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from lakewash.expr import BOOLEAN, Expr
from lakewash.expr.stages import Stages, walk
from lakewash.notebooks.printer import SqlPrinter


@dataclass
class Phase:
    """What can be worked out once the earlier phases are done."""

    figures: list[Expr] = field(default_factory=list)
    """Aggregates of the earlier phases' columns."""
    windows: list[Expr] = field(default_factory=list)
    lookups: list[Expr] = field(default_factory=list)
    columns: list[Expr] = field(default_factory=list)

    def add(self, node: Expr) -> None:
        by_scope = {"row": self.columns, "aggregate": self.figures, "window": self.windows, "lookup": self.lookups}
        by_scope[node.scope].append(node)


class Script:
    """A program's working columns, in phases. `outputs` are wanted for each row, and `totals` at the very end."""

    def __init__(self, outputs: Iterable[Expr], totals: Iterable[Expr], taken: Iterable[str]) -> None:
        roots = [*outputs, *(aggregate.args[0] for aggregate in _outermost_aggregates(totals))]
        nodes = list(walk(roots, {}))
        across = [node for node in nodes if node.scope != "row"]
        inputs = [arg for node in across for arg in node.args if node.scope != "aggregate" or arg.type != BOOLEAN]
        self.stages = Stages(roots, {}, [*across, *inputs, *(node for node in nodes if node.label)], taken)
        self.printed = SqlPrinter(roots)

        phase_numbers = _phase_numbers(nodes)
        self.phases = [Phase()]
        for node in self.stages.names:
            while len(self.phases) <= phase_numbers[node]:
                self.phases.append(Phase())
            self.phases[phase_numbers[node]].add(node)

        used_later = [*roots, *(arg for node, number in phase_numbers.items() if number for arg in node.args)]
        first_phase = {node: node for node in self.phases[0].columns}
        needed = {*used_later, *(arg for node in walk(used_later, first_phase) for arg in node.args)}
        self.spent = [self.stages.names[node] for node in first_phase if node not in needed]
        """Working columns that nothing needs once the first phase is done."""


def _phase_numbers(nodes: list[Expr]) -> dict[Expr, int]:
    """The first phase in which each node can be worked out. The nodes come after their arguments."""
    has_windows = any(node.scope == "window" for node in nodes)
    numbers: dict[Expr, int] = {}
    for node in nodes:
        numbers[node] = max((numbers[arg] for arg in node.args), default=0)
        if node.scope != "row":
            numbers[node] += 1
        if node.scope == "aggregate" and has_windows:
            numbers[node] = max(numbers[node], 2)  # So that it shares the pass of those that wait for the windows.
    return numbers


def _outermost_aggregates(figures: Iterable[Expr]) -> Iterable[Expr]:
    for node in figures:
        yield from [node] if node.scope == "aggregate" else _outermost_aggregates(node.args)
