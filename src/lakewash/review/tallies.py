"""The table on which an edit looks for a column's formats, without waiting for a check to end."""

from collections import Counter
from collections.abc import Mapping

import polars as pl

from lakewash.engines.polars import PolarsTable
from lakewash.engines.table import Key
from lakewash.expr import Expr
from lakewash.expr.leaves import polars_column
from lakewash.expr.stages import walk


class Tallies(PolarsTable):
    """Reads only the columns that a tally needs, holds none of them, and never makes the same tally twice."""

    def __init__(self, rows: pl.LazyFrame) -> None:
        super().__init__(rows)
        self._source = rows
        self._made: dict[tuple[Expr, int | None], Counter[str]] = {}

    def tally(self, texts: Mapping[Key, Expr], top: int | None = None) -> dict[Key, Counter[str]]:
        if new := {(text, top): text for text in texts.values() if (text, top) not in self._made}:
            used = set(walk(new.values(), {}))
            read = [name for name, column in self.columns.items() if column in used] or [*self.columns][:1]
            self._made |= PolarsTable(self._source.select(map(polars_column, read))).tally(new, top)
        return {key: self._made[text, top] for key, text in texts.items()}
