"""Lay a program out as a notebook runs it: SQL columns, then figures of the whole table, then more columns."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from lakewash.expr import BOOLEAN, Expr
from lakewash.expr.stages import Stages, walk
from lakewash.notebooks.printing import Sql


@dataclass
class Phase:
    figures: list[Expr] = field(default_factory=list)
    """Aggregates of the earlier phases' columns."""
    windows: list[Expr] = field(default_factory=list)
    lookups: list[Expr] = field(default_factory=list)
    columns: list[Expr] = field(default_factory=list)


class Script:
    """`outputs` are wanted for each row, and `totals` are figures taken at the very end."""

    def __init__(self, outputs: Iterable[Expr], totals: Iterable[Expr], taken: Iterable[str]) -> None:
        last = [node.args[0] for node in _outermost_aggregates(totals)]
        roots = [*outputs, *last]
        nodes = [*walk(roots, {})]
        across = [node for node in nodes if node.scope != "row"]
        inputs = [arg for node in across for arg in node.args if node.scope != "aggregate" or arg.type != BOOLEAN]
        self.stages = Stages(roots, {}, [*across, *inputs, *(node for node in nodes if node.label)], taken)
        self.printed = Sql(roots)
        self.phases = [Phase()]
        depth: dict[Expr, int] = {}
        for node in nodes:
            depth[node] = max((depth[arg] for arg in node.args), default=0) + (node.scope != "row")
            if node.scope == "aggregate" and any(one.scope == "window" for one in across):
                depth[node] = max(depth[node], 2)  # So that it shares the pass of those that wait for the windows.
            if node in self.stages.names:
                self.phases += [Phase() for _ in range(depth[node] + 1 - len(self.phases))]
                phase = self.phases[depth[node]]
                parts = {
                    "row": phase.columns,
                    "aggregate": phase.figures,
                    "window": phase.windows,
                    "lookup": phase.lookups,
                }
                parts[node.scope].append(node)
        later = [*roots, *(arg for node, level in depth.items() if level for arg in node.args)]
        first = dict.fromkeys(self.phases[0].columns)
        reached = {arg for node in walk(later, dict(zip(first, first, strict=True))) for arg in node.args} | set(later)
        self.spent = [self.stages.names[node] for node in first if node not in reached]
        """Working columns that nothing needs once the first phase is done."""

    def total(self, node: Expr) -> str:
        """SQL for a figure, as one aggregate query takes it."""
        return node.sql(*map(self.stages.sql if node.scope == "aggregate" else self.total, node.args))


def _outermost_aggregates(figures: Iterable[Expr]) -> Iterable[Expr]:
    for node in figures:
        yield from [node] if node.scope == "aggregate" else _outermost_aggregates(node.args)
