"""Lay expressions out as named columns, so that a program grows with the plan and not with its nesting."""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from lakewash.expr.node import Expr, Reference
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
    """Names a column for each expression that is shared or is in `keep`. `sql` then refers to those columns."""

    def __init__(self, roots: Iterable[Expr], known: Known, keep: Iterable[Expr] = (), taken: Iterable[str] = ()):
        self.known = known
        self.names: dict[Expr, str] = {}
        """Each comes after those that it uses."""
        self._taken = {name.lower() for name in taken}
        kept = dict.fromkeys(keep)
        roots = [*roots, *kept]
        nodes = [node for node in walk(roots, known) if node.args]
        uses = Counter(roots)
        for node in nodes:
            for position, arg in enumerate(node.args):
                uses[arg] += node.uses(position)
        topics: dict[Expr, str] = {}
        for node in nodes:
            topics[node] = _topic(node, topics)
            if node in kept or (uses[node] > 1 and not self._trivial(node)):
                self.names[node] = self._fresh_name(node, topics[node])

    def _trivial(self, node: Expr) -> bool:
        """Short enough to repeat."""
        simple = all(not arg.args or arg in self.names or arg in self.known for arg in node.args)
        return simple and len(node.template) <= 20 and (node.type == BOOLEAN or node.template.startswith("CAST("))

    def _fresh_name(self, node: Expr, column: str) -> str:
        """After its column, and what it is or does."""
        what = node.label or (re.split(r"\W", node.template)[0] if node.scope == "aggregate" else "step")
        spelled = unicodedata.normalize("NFKD", what if what.startswith(column) else f"{column}_{what}")
        base = name = "__" + "_".join(re.findall("[a-z0-9]+", spelled.encode("ascii", "ignore").decode().lower()))
        for number in itertools.count(2):
            if name not in self._taken:
                break
            name = f"{base}_{number}"
        self._taken.add(name)
        return name

    def sql(self, node: Expr) -> str:
        node = self.known.get(node, node)
        return self.names.get(node) or self.definition(node)

    def definition(self, node: Expr) -> str:
        return node.sql(*map(self.sql, node.args))

    def definitions(self) -> dict[str, str]:
        return {name: self.definition(node) for node, name in self.names.items()}

    def all_sql(self, columns: Mapping[str, Expr]) -> dict[str, str]:
        return {name: self.sql(node) for name, node in columns.items()}


def _topic(node: Expr, topics: Mapping[Expr, str]) -> str:
    """The column that an expression is about, if it is about just one. A row filter does not count."""
    if node.source is not None and isinstance(node.source.detail, Reference):
        return node.source.detail.name
    about = {topics.get(arg) or _topic(arg, {}) if not arg.args else topics.get(arg, "") for arg in node.args} - {""}
    return about.pop() if len(about) == 1 and node.scope != "window" else ""
