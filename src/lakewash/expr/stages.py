"""Lay expressions out as stages of named columns, so that a program grows with the plan and not with its nesting."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from lakewash.expr.leaves import quote_name
from lakewash.expr.node import Expr
from lakewash.expr.types import BOOLEAN

Known = Mapping[Expr, Expr]
"""Aggregates and windows that have been worked out, each with the literal or column that now stands for it."""


def walk(roots: Iterable[Expr], known: Known) -> Iterator[Expr]:
    """Each expression once, after its arguments."""
    seen: set[Expr] = set()
    stack = [(root, False) for root in reversed(list(roots))]
    while stack:
        node, opened = stack.pop()
        if opened:
            yield node
        elif node not in seen and node not in known:
            seen.add(node)
            stack += [(node, True), *((arg, False) for arg in reversed(node.args))]


def pending(roots: Iterable[Expr], known: Known) -> list[Expr]:
    """The aggregates, windows and lookups that can be worked out next, since they wait for no other."""
    waiting: set[Expr] = set()
    ready = []
    for node in walk(roots, known):
        if not waiting.isdisjoint(node.args):
            waiting.add(node)
        elif node.scope != "row":
            waiting.add(node)
            ready.append(node)
    return ready


class Stages:
    """`stages` compute what is shared, and what is named in `keep`; `sql` then refers to those columns."""

    def __init__(self, roots: Iterable[Expr], known: Known, keep: Iterable[Expr] = (), taken: Iterable[str] = ()):
        self.known = known
        self.names: dict[Expr, str] = {}
        self.stages: list[list[Expr]] = []
        kept = dict.fromkeys(keep)
        roots = [*roots, *kept]
        nodes = [node for node in walk(roots, known) if node.args]
        uses = Counter(roots)
        for node in nodes:
            for position, arg in enumerate(node.args):
                uses[arg] += node.uses(position)
        used = {name.lower() for name in taken}
        depth: dict[Expr, int] = {}
        for node in nodes:
            depth[node] = max(depth.get(arg, 0) for arg in node.args)
            if node in kept or (uses[node] > 1 and not self._trivial(node)):
                self.names[node] = _fresh_name(node, used)
                if depth[node] == len(self.stages):
                    self.stages.append([])
                self.stages[depth[node]].append(node)
                depth[node] += 1

    def _trivial(self, node: Expr) -> bool:
        simple = all(not arg.args or arg in self.names or arg in self.known for arg in node.args)
        return simple and node.type == BOOLEAN and len(node.template) <= 20

    def sql(self, node: Expr, defining: bool = False) -> str:
        node = self.known.get(node, node)
        if node in self.names and not defining:
            return quote_name(self.names[node])
        return node.sql(*map(self.sql, node.args))


def _fresh_name(node: Expr, used: set[str]) -> str:
    base = "__" + re.sub(r"\W+", "_", node.label or "step")
    name = base if node.label and base.lower() not in used else f"{base}_{len(used)}"
    while name.lower() in used:
        name += "_"
    used.add(name.lower())
    return name
