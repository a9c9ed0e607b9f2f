"""Evaluate a plan on a few rows of a table, without a pass over the rest.

Some values rest on the whole table: a median to fill with, or whether a row repeats another. Where an edit needs
such a figure that has not been measured yet, the value is *pending*: it is left empty, and never guessed.
"""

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

Grouping = tuple[Expr, ...]
"""The expressions whose values put rows in the same group."""


def grouping_of(key: Grouping) -> Grouping:
    """A window's key, without the part that sets single rows apart."""
    return tuple(part for part in key if ROW_NUMBER not in walk([part], {}))


def collect(table: PolarsTable, nodes: Sequence[Expr], where: Expr = ex.TRUE) -> pl.DataFrame:
    """Evaluate expressions in one pass. The columns are named "0", "1" and so on, and then the row's `NUMBER`."""
    columns = {str(position): node for position, node in enumerate(nodes)} | {NUMBER: ROW_NUMBER}
    return table.run({"rows": [Selection(columns, where)]})["rows"].collect()


class PreviewRows:
    """The rows of a table that have these `numbers`, in that order, on which any expression can be evaluated.

    Every aggregate and window in `roots` is taken from the whole table. Any other is pending, and so is what rests on
    it, except for a window over a group whose rows are all here.
    """

    def __init__(self, table: PolarsTable, numbers: Sequence[int], roots: Iterable[Expr]) -> None:
        across_rows = [node for node in walk(roots, {}) if node.scope != "row"]
        aggregates = table.measure({node: node for node in across_rows if node.scope == "aggregate"})
        windows = [node for node in across_rows if node not in aggregates]
        self._groupings = {grouping_of(key) for key in by_key(across_rows)} - {()}
        group_sizes = [ex.group_size(grouping) for grouping in self._groupings]

        fetched = [*table.columns.values(), *dict.fromkeys(windows + group_sizes)]
        unordered = collect(table, fetched, ex.is_in(ROW_NUMBER, numbers))
        rows = pl.DataFrame({NUMBER: numbers}, {NUMBER: pl.Int64}).join(unordered, NUMBER, maintain_order="left")

        self.numbers = numbers
        self._columns = {name: rows[str(position)] for position, name in enumerate(table.columns)}
        self._columns[NUMBER] = rows[NUMBER]
        self._known = {node: ex.lit(value, node.type) for node, value in aggregates.items()}
        """For each aggregate and window, the constant or stored column that stands for it."""
        for position, node in enumerate(fetched):
            if node.args:  # Not one of the table's own columns.
                self._store(node, rows[str(position)])
        self._pending = dict.fromkeys(self._known, ex.FALSE)
        """For each expression seen so far, the condition that is true in the rows where it is pending."""
        self._batch = Batch(len(numbers), lambda name: self._columns[name].rechunk().rename(""), Shared(self._known))

    def values(self, node: Expr) -> pl.Series:
        """The expression's value in each row, or null where it is pending."""
        pending = self._pending_condition(node)
        values = self._batch.series(node)
        if pending is ex.FALSE:
            return values
        return values.clone().scatter(self._batch.series(pending).arg_true(), None)

    def where(self, condition: Expr) -> list[int]:
        """The positions of the rows where the condition is sure to be true."""
        return [] if condition is ex.FALSE else self.values(condition).arg_true().to_list()

    def pending(self, node: Expr) -> list[int]:
        """The positions of the rows where only the whole table can tell the expression's value."""
        return self.where(self._pending_condition(node))

    def _pending_condition(self, root: Expr) -> Expr:
        for node in walk([root], self._pending):
            pending_args = [self._pending[arg] for arg in node.args]
            if node.scope == "row":
                self._pending[node] = _pending_result(node, pending_args)
            else:
                self._pending[node] = self._stand_in(node, pending_args)
        return self._pending[root]

    def _stand_in(self, node: Expr, pending_args: Collection[Expr]) -> Expr:
        """Give a value to an aggregate or window that was not taken from the table, and return where it is pending.

        A window is worked out among these rows, which is right for each group that has no other rows.
        """
        key = set(node.detail.key) if isinstance(node.detail, Window) else set()
        grouping = next((known for known in self._groupings if key.issuperset(known)), None)
        if grouping is None or any(self.where(pending) for pending in pending_args):
            self._known[node] = ex.null(node.type)
            return ex.TRUE
        self._store(node, self._window_among_these(node))
        size = ex.group_size(grouping)
        in_partial_group = self._window_among_these(size) != self._batch.series(size)
        return ex.is_in(ROW_NUMBER, self._columns[NUMBER].filter(in_partial_group))

    def _window_among_these(self, window: Expr) -> pl.Series:
        """A window's values as if the table had only these rows."""
        args = pl.DataFrame({str(position): self._batch.series(arg) for position, arg in enumerate(window.args)})
        return args.select(window.polars(*map(pl.col, args.columns))).to_series()

    def _store(self, node: Expr, values: pl.Series) -> None:
        """Keep an expression's values as a column, which is read in its place from now on."""
        name = f"__lakewash_fact_{len(self._columns)}"
        self._columns[name] = values
        self._known[node] = ex.column(name, node.type)


def _pending_result(node: Expr, pending_args: Sequence[Expr]) -> Expr:
    """The rows where an operation's result is pending, given the rows where each of its arguments is.

    An argument that a row does not need makes nothing pending there: a fill is pending only where the value is missing.
    """
    any_pending = ex.any_of(*pending_args)
    if any_pending is ex.FALSE or not isinstance(node.detail, Choice):
        return any_pending
    args = list(zip(node.args, pending_args, strict=True))
    if node.detail in (Choice.ALL, Choice.ANY):
        # One argument that is surely true settles an OR, and one that is surely false settles an AND.
        settles = [~pending & ex.holds(arg if node.detail is Choice.ANY else ~arg) for arg, pending in args]
        return any_pending & ~ex.any_of(*settles)
    # A COALESCE or a CASE is worked out backwards from its last argument, which is the fallback.
    rest = pending_args[-1]
    if node.detail is Choice.FIRST:
        for arg, pending in reversed(args[:-1]):
            rest = pending | (ex.is_null(arg) & rest)
        return rest
    conditions, branches = args[:-1:2], args[1::2]
    for (condition, condition_pending), (_, branch_pending) in reversed(list(zip(conditions, branches, strict=True))):
        taken = ex.holds(condition)
        rest = condition_pending | (taken & branch_pending) | (~taken & rest)
    return rest
