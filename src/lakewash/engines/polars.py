"""The embedded engine."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Self

import polars as pl

from lakewash import expr as ex
from lakewash.engines.aggregates import Figures, kept_for, merged, tallies
from lakewash.engines.batch import Batch
from lakewash.engines.passes import Passes, masked
from lakewash.engines.series import repeated
from lakewash.engines.sinks import Answers, restage
from lakewash.engines.table import Query, Selection, Table, columns_at_once, expressions
from lakewash.expr import Expr
from lakewash.expr.types import Type
from lakewash.expr.windows import by_key


def type_of(dtype: pl.DataType) -> Type:
    if isinstance(dtype, pl.Decimal):
        return ex.decimal(dtype.precision or 38, dtype.scale)
    if dtype.is_integer():
        return Type("integer", 19, narrow=dtype != pl.Int64)
    if dtype.is_float():
        return Type("double", narrow=dtype != pl.Float64)
    plain = (ex.TEXT, ex.DATE, ex.TIMESTAMP, ex.BOOLEAN, Type("binary"))
    return next((one for one in plain if one.polars == dtype), Type("nested"))


class PolarsTable(Table[pl.LazyFrame]):
    """`rows` must come in the same order on every scan. With a `scratch` folder, answers go there as Parquet."""

    def __init__(self, rows: pl.LazyFrame, scratch: Path | None = None) -> None:
        super().__init__({name: type_of(dtype) for name, dtype in rows.collect_schema().items()})
        self._rows, self._scratch = rows, scratch
        self._height: int = rows.select(pl.len()).collect().item()
        self._passes = Passes(rows, self._height, self.columns, self._known)
        self._attached, self._each = self._passes.attached, self._passes.each

    def count(self) -> int:
        return self._height

    def holding(self, rows: pl.LazyFrame) -> Self:
        return type(self)(rows, self._scratch)

    def append_rows(self, name: str, answer: pl.LazyFrame, rows: Sequence[Sequence[str | None]]) -> pl.LazyFrame:
        longer = pl.concat([answer, pl.LazyFrame(rows, answer.collect_schema(), orient="row")])
        return restage(longer, self._scratch, name) if self._scratch else longer

    def where(self, condition: Expr) -> Self:
        return self._kept(pl.concat(self._each([condition], lambda batch: batch.series(condition))))

    def sample(self, rows: int) -> Self:
        chosen = random.Random(0).sample(range(self._height), min(rows, self._height))
        return self._kept(pl.repeat(False, self._height, eager=True).scatter(sorted(chosen), True))

    def _kept(self, mask: pl.Series) -> Self:
        return self.holding(masked(self._rows, mask))

    def rows(self, selection: Selection, limit: int) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = []
        for part in self._each(expressions([[selection]]), lambda batch: _select(batch, selection).head(limit)):
            if len(found := found + part.to_dicts()) >= limit:
                break
        return found[:limit]

    def _constants(self, constants: Sequence[Expr]) -> Sequence[Any]:
        batch = Batch(1, pl.DataFrame().get_column, self._passes.shared)
        return [batch.value(one)[0] for one in constants]

    def _aggregate(self, aggregates: Sequence[Expr]) -> Sequence[Any]:
        """Those that need all their values at once take turns, as far as memory requires."""
        whole = dict.fromkeys(kept for node in aggregates if (kept := kept_for(node)) is not node)
        turn_of = {kept: i // columns_at_once(self._height) for i, kept in enumerate(whole)}
        turns: dict[int, list[Expr]] = {}
        for node in aggregates:
            turns.setdefault(turn_of.get(kept_for(node), 0), []).append(node)
        found: dict[Expr, Any] = {}
        for nodes in turns.values():
            found |= zip(nodes, self._run({}, nodes)[1], strict=True)
        return [found[node] for node in aggregates]

    def _tally(self, texts: Sequence[Expr], top: int | None) -> Sequence[Iterable[tuple[str, int]]]:
        counted = self._each(texts, lambda batch: [[*tallies(batch, text)] for text in texts])
        counts, sizes = zip(*(merged([*chain(*parts)], top) for parts in zip(*counted, strict=True)), strict=True)
        self._remember([*map(ex.distinct, texts)], sizes)
        return counts

    def _attach(self, names: Mapping[Expr, str]) -> None:
        for node, name in names.items():
            if node.scope == "lookup":
                (self._attached[name],) = _across([node], self._collected(node.args), self.earlier)
        for key, windows in by_key(names).items():
            self._attached |= zip((names[node] for node in windows), self._windows(key, windows), strict=True)

    def _collected(self, nodes: Sequence[Expr], mask: pl.Series | None = None) -> dict[Expr, pl.Series]:
        where, packed = ex.TRUE, None if mask is None else self._passes.narrowed(mask, nodes)
        if mask is not None and not packed:
            self._attached[name := f"__lakewash_mask_{len(self._attached)}"] = mask
            where = ex.column(name, ex.BOOLEAN)
        selection = Selection({str(i): node for i, node in enumerate(dict.fromkeys(nodes))}, where)
        parts = (packed or self._passes).each(expressions([[selection]]), lambda batch: _select(batch, selection))
        frame = pl.concat(parts, rechunk=True)
        return dict(zip(selection.columns.values(), frame, strict=True))

    def _windows(self, key: Sequence[Expr], windows: Sequence[Expr]) -> list[pl.Series]:
        """Only the rows whose key's hash repeats are compared in full; the rest are alone, and get 1 or null."""
        keys = Selection({str(i): part for i, part in enumerate(key)})
        shared = repeated(pl.concat(self._each(key, lambda batch: _select(batch, keys).hash_rows())))
        alone = [
            pl.repeat(None, self._height, dtype=pl.String, eager=True)
            if node.type == ex.TEXT
            else pl.ones(self._height, pl.UInt32, eager=True)
            for node in windows
        ]
        if not shared.any():
            return alone
        candidates = self._collected([arg for node in windows for arg in node.args], shared)
        rows = shared.arg_true()
        return [one.scatter(rows, found) for one, found in zip(alone, _across(windows, candidates), strict=True)]

    def _run(
        self, queries: Mapping[str, Query], aggregates: Sequence[Expr]
    ) -> tuple[dict[str, pl.LazyFrame], Sequence[Any]]:
        figures, writes = Figures(aggregates), bool(queries and self._scratch)

        def work(batch: Batch) -> tuple[list[pl.DataFrame], dict[Expr, pl.Series]]:
            answers = [pl.concat([_select(batch, part) for part in query]) for query in queries.values()]
            return answers, figures.partials(batch)

        def answers() -> Iterator[list[pl.DataFrame]]:
            for frames, partials in self._each([*expressions(queries.values()), *aggregates], work, writes):
                figures.add(partials)
                yield frames

        return Answers([*queries], self._scratch).gather(answers()), figures.values()


def _across(nodes: Sequence[Expr], values: Mapping[Expr, pl.Series], *context: object) -> list[pl.Series]:
    """Windows or lookups, from the values of their arguments."""
    names = {arg: str(i) for i, arg in enumerate(values)}
    forms = (node.polars(*context, *(pl.col(names[arg]) for arg in node.args)) for node in nodes)
    frame = pl.DataFrame({name: values[arg] for arg, name in names.items()})
    return frame.select(form.alias(str(i)) for i, form in enumerate(forms)).get_columns()


def _select(batch: Batch, selection: Selection) -> pl.DataFrame:
    """When most rows are wanted, they share the work done for the whole batch."""
    wanted = batch.series(selection.where)
    if wanted.sum() > batch.height / 2:
        return pl.DataFrame({name: batch.series(node) for name, node in selection.columns.items()}).filter(wanted)
    chosen = batch.where(selection.where)
    return pl.DataFrame({name: chosen.series(node) for name, node in selection.columns.items()})
