"""What the rest of lakewash may ask of a table, whichever engine holds it."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.expr.stages import pending

Frame = TypeVar("Frame")
Key = TypeVar("Key")
NUMBER = "__lakewash_number"
NUMBERING_SQL = "monotonically_increasing_id() + 1"
HELD_VALUES = 20_000_000
"""How many values one pass should gather, if it has to gather whole columns."""
ROW_NUMBER = ex.column(NUMBER, ex.INTEGER)
"""A number that no other row has."""


def columns_at_once(rows: int) -> int:
    return max(HELD_VALUES // max(rows, 1), 1)


@dataclass(frozen=True)
class Selection:
    """Some columns of the rows where a condition is true."""

    columns: Mapping[str, Expr]
    where: Expr = ex.TRUE


Query = Sequence[Selection]
"""Selections with the same columns, one under another."""


def expressions(queries: Iterable[Query]) -> list[Expr]:
    return [one for query in queries for part in query for one in (part.where, *part.columns.values())]


class Table(ABC, Generic[Frame]):
    """A table remembers each aggregate and window that it has worked out, so asking twice costs one pass."""

    def __init__(self, types: Mapping[str, ex.Type]) -> None:
        self.columns = {name: ex.column(name, of) for name, of in types.items()}
        self.earlier: Frame | None = None
        """The table being appended to."""
        self._known: dict[Expr, Expr] = {}

    def measure(self, figures: Mapping[Key, Expr]) -> dict[Key, Any]:
        """The values of expressions made of aggregates and literals."""
        self._settle(figures.values())
        return dict(zip(figures, self._constants(list(figures.values())), strict=True)) if figures else {}

    def count(self) -> int:
        return int(self.measure({"rows": ex.count(ex.TRUE)})["rows"])

    def tally(self, texts: Mapping[Key, Expr], top: int | None = None) -> dict[Key, Counter[str]]:
        """How many rows have each value, null aside: of all values, or of the `top` commonest."""
        self._settle(texts.values())
        counts = self._tally(list(texts.values()), top) if texts else []
        ordered = (Counter(dict(sorted(pairs, key=lambda pair: (-pair[1], pair[0])))) for pairs in counts)
        return dict(zip(texts, ordered, strict=True))

    def run(self, queries: Mapping[str, Query], figures: Iterable[Expr] = ()) -> dict[str, Frame]:
        """Answer every query, and work out the aggregates in `figures` for `measure`, in one pass."""
        figures = list(figures)
        self._settle(expressions(queries.values()))
        while len(ready := pending(figures, self._known)) and any(node.scope != "aggregate" for node in ready):
            self._settle(node for node in ready if node.scope != "aggregate")
        frames, values = self._run(queries, ready)
        self._remember(ready, values)
        return frames

    def _settle(self, roots: Iterable[Expr]) -> None:
        roots = list(roots)
        while ready := pending(roots, self._known):
            if across_rows := [node for node in ready if node.scope != "aggregate"]:
                names = {node: f"__lakewash_{len(self._known) + i}" for i, node in enumerate(across_rows)}
                self._attach(names)
                self._known |= {node: ex.column(name, node.type) for node, name in names.items()}
            else:
                self._remember(ready, self._aggregate(ready))

    def _remember(self, aggregates: Sequence[Expr], values: Sequence[Any]) -> None:
        self._known |= {node: ex.lit(value, node.type) for node, value in zip(aggregates, values, strict=True)}

    @abstractmethod
    def holding(self, rows: Frame) -> Self:
        """Another table on the same engine."""

    @abstractmethod
    def append_rows(self, name: str, answer: Frame, rows: Sequence[Sequence[str | None]]) -> Frame:
        """Add rows to what `run` gave for the query `name`, whose columns must all be text."""

    @abstractmethod
    def where(self, condition: Expr) -> Self: ...

    @abstractmethod
    def sample(self, rows: int) -> Self:
        """About that many rows, drawn at random from the whole table, and the same on every run."""

    @abstractmethod
    def rows(self, selection: Selection, limit: int) -> list[dict[str, Any]]:
        """The first rows of a selection that needs no aggregate or window, as Python values."""

    @abstractmethod
    def _constants(self, constants: Sequence[Expr]) -> Sequence[Any]: ...

    @abstractmethod
    def _aggregate(self, aggregates: Sequence[Expr]) -> Sequence[Any]: ...

    @abstractmethod
    def _attach(self, names: Mapping[Expr, str]) -> None:
        """Add windows and lookups to the table as columns."""

    @abstractmethod
    def _tally(self, texts: Sequence[Expr], top: int | None) -> Sequence[Iterable[tuple[str, int]]]: ...

    @abstractmethod
    def _run(
        self, queries: Mapping[str, Query], aggregates: Sequence[Expr]
    ) -> tuple[dict[str, Frame], Sequence[Any]]: ...
