"""The interface of a table, whichever engine holds it.

An expression may contain aggregates, windows and lookups, which need more than its own row. `Table` resolves those
first, innermost first. An aggregate then stands as a literal, and a window or lookup as an added column, so an engine
is left with expressions on single rows.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

from lakewash import expr as ex
from lakewash.engines.groups import ByGroup, Grouping, evaluate_by_group, outermost_aggregates
from lakewash.expr import Expr
from lakewash.expr.stages import pending
from lakewash.reserved import ORIGIN

Frame = TypeVar("Frame")
"""An engine's own kind of frame: a Polars LazyFrame or a Spark DataFrame."""
Key = TypeVar("Key")
NUMBER = "__lakewash_number"
"""The name of the working column that holds `ROW_NUMBER`."""
NUMBERING_SQL = "monotonically_increasing_id() + 1"
HELD_VALUES = 20_000_000
"""The most values that one pass should gather, if it has to gather whole columns."""
ROW_NUMBER = ex.column(NUMBER, ex.INTEGER)
"""A number that no other row has."""
ROW_ORIGIN = ex.column(ORIGIN, ex.TEXT)
"""In a reshaped table, a label that no other row has and that says which row of the source it came from."""


def columns_at_once(rows: int) -> int:
    """How many whole columns of that many rows one pass may gather. It is at least one."""
    return max(HELD_VALUES // max(rows, 1), 1)


@dataclass(frozen=True)
class Selection:
    """Some columns of the rows where a condition is true."""

    columns: Mapping[str, Expr]
    where: Expr = ex.TRUE


Query = Sequence[Selection]
"""Selections with the same columns, one under another."""


def expressions(queries: Iterable[Query]) -> list[Expr]:
    """List the conditions and columns of some queries."""
    selections = (selection for query in queries for selection in query)
    return [node for selection in selections for node in (selection.where, *selection.columns.values())]


class Table(ABC, Generic[Frame]):
    """A table on which expressions can be evaluated.

    It remembers each aggregate and window that it has computed, so asking twice costs one pass.
    """

    def __init__(self, types: Mapping[str, ex.Type]) -> None:
        self.columns = {name: ex.column(name, dtype) for name, dtype in types.items() if name != ORIGIN}
        """The expression that reads each column."""
        self.origin = {ORIGIN: ROW_ORIGIN} if ORIGIN in types else {}
        """Likewise for the column that a reshaped table has besides its own."""
        self.earlier: Frame | None = None
        """The table being appended to."""
        self._known: dict[Expr, Expr] = {}
        """The literal or column that stands for each aggregate, window and lookup that has been computed."""
        self._by_group: dict[Expr, ByGroup] = {}
        """The aggregates that have been computed for each group, by the text that makes the groups."""

    def measure(self, figures: Mapping[Key, Expr]) -> dict[Key, Any]:
        """Compute expressions that are made of aggregates and literals, and return their Python values."""
        if not figures:
            return {}
        self._resolve(figures.values())
        return dict(zip(figures, self._constants(list(figures.values())), strict=True))

    def measure_by(self, group: Expr, figures: Mapping[Key, Expr]) -> dict[Key, dict[str, Any]]:
        """As `measure`, but for the rows of each value of `group`, a text that is never null. One pass serves all.

        Only the outermost aggregates are of the group. One inside a row's expression is still of the whole table.
        """
        if not figures:
            return {}
        grouping = self._grouping(group, figures.values())
        if grouping:
            _, _, by_group = self._run({}, [], grouping)
            self._by_group[group] |= by_group
        known = self._by_group[group]
        groups = sorted(known[ex.count(ex.TRUE)])
        values = evaluate_by_group(list(figures.values()), groups, known)
        return {key: dict(zip(groups, column, strict=True)) for key, column in zip(figures, values, strict=True)}

    def _grouping(self, group: Expr, figures: Iterable[Expr]) -> Grouping | None:
        """The figures' aggregates that are still to be computed for each group, if any. It resolves their arguments."""
        known = self._by_group.setdefault(group, {})
        wanted = dict.fromkeys([ex.count(ex.TRUE), *outermost_aggregates(figures)])
        grouping = Grouping(group, [node for node in wanted if node not in known])
        self._resolve(grouping.arguments)
        return grouping if grouping.aggregates else None

    def count(self) -> int:
        """Count the rows."""
        return int(self.measure({"rows": ex.count(ex.TRUE)})["rows"])

    def tally(self, texts: Mapping[Key, Expr], top: int | None = None) -> dict[Key, Counter[str]]:
        """Count the rows that have each value of each text, commonest first: all values, or the `top` commonest.

        Null is not counted. Values that tie are in alphabetical order.
        """
        if not texts:
            return {}
        self._resolve(texts.values())
        tallies = self._tally(list(texts.values()), top)
        return {key: _commonest_first(dict(counts)) for key, counts in zip(texts, tallies, strict=True)}

    def run(
        self,
        queries: Mapping[str, Query],
        figures: Iterable[Expr] = (),
        group: Expr | None = None,
        group_figures: Sequence[Expr] = (),
    ) -> dict[str, Frame]:
        """Answer every query in one pass.

        It also computes the aggregates in `figures`, for `measure` to use later, and those in `group_figures` for each
        value of `group`, for `measure_by`.
        """
        figures = list(figures)
        self._resolve(expressions(queries.values()))
        grouping = self._grouping(group, group_figures) if group is not None and group_figures else None
        ready = pending(figures, self._known)
        while any(node.scope != "aggregate" for node in ready):
            self._resolve(node for node in ready if node.scope != "aggregate")
            ready = pending(figures, self._known)
        frames, values, by_group = self._run(queries, ready, grouping)
        if grouping:
            self._by_group[grouping.group] |= by_group
        self._remember(ready, values)
        return frames

    def _resolve(self, roots: Iterable[Expr]) -> None:
        """Compute every aggregate, window and lookup inside the expressions, one layer at a time.

        Windows and lookups go first, so that the aggregates that wait for them can share a pass with the others.
        """
        roots = list(roots)
        while ready := pending(roots, self._known):
            per_row = [node for node in ready if node.scope != "aggregate"]
            if per_row:
                names = {node: f"__lakewash_{len(self._known) + i}" for i, node in enumerate(per_row)}
                self._attach(names)
                self._known |= {node: ex.column(name, node.type) for node, name in names.items()}
            else:
                self._remember(ready, self._aggregate(ready))

    def _remember(self, aggregates: Sequence[Expr], values: Sequence[Any]) -> None:
        self._known |= {node: ex.lit(value, node.type) for node, value in zip(aggregates, values, strict=True)}

    @abstractmethod
    def holding(self, rows: Frame, height: int | None = None) -> Self:
        """Make a table of other rows on the same engine. Giving their `height` may spare a pass to count them."""

    @abstractmethod
    def append_rows(self, name: str, answer: Frame, rows: Sequence[Sequence[str | None]]) -> Frame:
        """Add rows to what `run` gave for the query `name`, whose columns must all be text."""

    @abstractmethod
    def append_frame(self, name: str, answer: Frame, rows: Frame) -> Frame:
        """Like `append_rows`, for rows that are in a frame. They are read now."""

    @abstractmethod
    def where(self, condition: Expr) -> Self:
        """Make a table of the rows where a condition is true. The condition may use only its own row."""

    @abstractmethod
    def sample(self, rows: int) -> Self:
        """Make a table of about that many rows, drawn at random from the whole table, and the same on every run."""

    @abstractmethod
    def rows(self, selection: Selection, limit: int) -> list[dict[str, Any]]:
        """Return the first `limit` rows of a selection as Python values. It must need no aggregate or window."""

    @abstractmethod
    def _constants(self, constants: Sequence[Expr]) -> Sequence[Any]:
        """Evaluate expressions that read no row, since their aggregates are known."""

    @abstractmethod
    def _aggregate(self, aggregates: Sequence[Expr]) -> Sequence[Any]:
        """Compute aggregates whose arguments are resolved."""

    @abstractmethod
    def _attach(self, names: Mapping[Expr, str]) -> None:
        """Add windows and lookups to the table as columns."""

    @abstractmethod
    def _tally(self, texts: Sequence[Expr], top: int | None) -> Sequence[Iterable[tuple[str, int]]]:
        """For each text, give its values with their numbers of rows, in any order."""

    @abstractmethod
    def _run(
        self, queries: Mapping[str, Query], aggregates: Sequence[Expr], grouping: Grouping | None = None
    ) -> tuple[dict[str, Frame], Sequence[Any], ByGroup]:
        """Give the rows of each query, the value of each aggregate and those of the grouping, from one pass."""


def _commonest_first(counts: Mapping[str, int]) -> Counter[str]:
    return Counter({value: counts[value] for value in sorted(counts, key=lambda value: (-counts[value], value))})
