"""Some rows of a table, with what the whole table says about them and what is still pending."""

from collections.abc import Collection, Iterable, Sequence

import polars as pl

from lakewash import expr as ex
from lakewash.engines.batch import Batch, Shared
from lakewash.engines.polars import PolarsTable
from lakewash.engines.table import NUMBER, ROW_NUMBER, Selection
from lakewash.expr import Expr
from lakewash.expr.node import Choice
from lakewash.expr.stages import walk
from lakewash.expr.windows import Window, by_key

# Where a value rests on something that is not yet known.


def doubt_of(node: Expr, doubts: Sequence[Expr]) -> Expr:
    """The rows where an operation's result is unsure, given those where each of its arguments is.

    An argument that a row does not need casts no doubt on it: a fill is unsure only where the value is missing.
    """
    if (anywhere := ex.any_of(*doubts)) is ex.FALSE or not isinstance(node.detail, Choice):
        return anywhere
    args = list(zip(node.args, doubts, strict=True))
    if node.detail in (Choice.ALL, Choice.ANY):
        settling = (~doubt & ex.holds(arg if node.detail is Choice.ANY else ~arg) for arg, doubt in args)
        return anywhere & ~ex.any_of(*settling)
    rest = doubts[-1]
    if node.detail is Choice.FIRST:
        for arg, doubt in reversed(args[:-1]):
            rest = doubt | (ex.is_null(arg) & rest)
        return rest
    for (condition, doubt), (_, if_taken) in reversed(list(zip(args[:-1:2], args[1::2], strict=True))):
        rest = doubt | (ex.holds(condition) & if_taken) | (~ex.holds(condition) & rest)
    return rest


# Some rows of a table, with what the whole table says about them.


Grouping = tuple[Expr, ...]


def grouping_of(key: Grouping) -> Grouping:
    """A window's key, without the part that sets single rows apart."""
    return tuple(part for part in key if ROW_NUMBER not in walk([part], {}))


def collected(table: PolarsTable, nodes: Sequence[Expr], where: Expr = ex.TRUE) -> pl.DataFrame:
    """One pass. The columns are named by position, and the last is the row's number."""
    columns = {str(position): node for position, node in enumerate(nodes)} | {NUMBER: ROW_NUMBER}
    return table.run({"rows": [Selection(columns, where)]})["rows"].collect()


class PreviewRows:
    """Evaluates any expression on the rows with these `numbers`, in that order, and never passes off a guess.

    Every statistic and window in `roots` is taken from the whole table. Any other is unknown, and so is what rests on
    it, except for a window over a group whose rows are all here.
    """

    def __init__(self, table: PolarsTable, numbers: Sequence[int], roots: Iterable[Expr]) -> None:
        facts = [node for node in walk(roots, {}) if node.scope != "row"]
        figures = table.measure({node: node for node in facts if node.scope == "aggregate"})
        self._groupings = {*map(grouping_of, by_key(facts))} - {()}
        sizes = [ex.group_size(grouping) for grouping in self._groupings]
        taken = [*table.columns.values(), *dict.fromkeys([*(node for node in facts if node not in figures), *sizes])]
        found = collected(table, taken, ex.is_in(ROW_NUMBER, numbers))
        rows = pl.DataFrame({NUMBER: numbers}, {NUMBER: pl.Int64}).join(found, NUMBER, maintain_order="left")

        self.numbers = numbers
        self._columns = {name: rows[str(position)] for position, name in enumerate(table.columns)}
        self._columns[NUMBER] = rows[NUMBER]
        self._known = {node: ex.lit(value, node.type) for node, value in figures.items()}
        for position, node in enumerate(taken):
            if node.args:
                self._attach(node, rows[str(position)])
        self._doubts = dict.fromkeys(self._known, ex.FALSE)
        self._batch = Batch(len(numbers), lambda name: self._columns[name].rechunk().rename(""), Shared(self._known))

    def values(self, node: Expr) -> pl.Series:
        """Null in the rows that are `unsure`."""
        doubt = self._doubt(node)
        values = self._batch.series(node)
        return values if doubt is ex.FALSE else values.clone().scatter(self._batch.series(doubt).arg_true(), None)

    def where(self, condition: Expr) -> list[int]:
        """The positions of the rows where it is sure to be true."""
        return [] if condition is ex.FALSE else self.values(condition).arg_true().to_list()

    def unsure(self, node: Expr) -> list[int]:
        return self.where(self._doubt(node))

    def _doubt(self, root: Expr) -> Expr:
        for node in walk([root], self._doubts):
            doubts = [self._doubts[arg] for arg in node.args]
            self._doubts[node] = doubt_of(node, doubts) if node.scope == "row" else self._stand_in(node, doubts)
        return self._doubts[root]

    def _stand_in(self, node: Expr, doubts: Collection[Expr]) -> Expr:
        """Give a value to a fact that was not taken from the table, and return the rows where it may be wrong."""
        key = set(node.detail.key) if isinstance(node.detail, Window) else set()
        grouping = next((one for one in self._groupings if key.issuperset(one)), None)
        if grouping is None or any(self.where(doubt) for doubt in doubts):
            self._known[node] = ex.null(node.type)
            return ex.TRUE
        self._attach(node, self._among_these(node))
        size = ex.group_size(grouping)
        partial = self._among_these(size) != self._batch.series(size)
        return ex.is_in(ROW_NUMBER, self._columns[NUMBER].filter(partial))

    def _among_these(self, window: Expr) -> pl.Series:
        args = pl.DataFrame({str(position): self._batch.series(arg) for position, arg in enumerate(window.args)})
        return args.select(window.polars(*map(pl.col, args.columns))).to_series()

    def _attach(self, node: Expr, values: pl.Series) -> None:
        name = f"__lakewash_fact_{len(self._columns)}"
        self._columns[name], self._known[node] = values, ex.column(name, node.type)
