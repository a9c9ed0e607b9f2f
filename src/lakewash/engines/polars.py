"""The embedded engine. Every pass streams batches of only the columns that it needs, one batch to a core."""

import math
import random
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self, TypeVar

import polars as pl

from lakewash import expr as ex
from lakewash import progress
from lakewash.engines.batch import Batch
from lakewash.engines.staging import Answers
from lakewash.engines.table import NUMBER, Query, Selection, Table, expressions
from lakewash.expr import Expr
from lakewash.expr.aggregates import Merge
from lakewash.expr.leaves import polars_column
from lakewash.expr.node import Reference
from lakewash.expr.stages import walk
from lakewash.expr.types import Type
from lakewash.expr.windows import by_key

BATCH_ROWS, BATCH_CELLS = 260_000, 6_000_000
CACHED_CELLS = 16_000_000
"""A table of up to this many values is decoded once and held in memory."""
WORKERS = min(pl.thread_pool_size(), 8)
Result = TypeVar("Result")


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
        self._streams = self._height * len(self.columns) > CACHED_CELLS
        self._held: list[Batch] = []
        self._fleeting: set[Expr] = set()
        self._attached: dict[str, pl.Series] = {}
        self._watcher = progress.current()  # Taken now, since Polars runs some passes on threads of its own.

    def count(self) -> int:
        return self._height

    def holding(self, rows: pl.LazyFrame) -> Self:
        return type(self)(rows, self._scratch)

    def where(self, condition: Expr) -> Self:
        return self._kept(pl.concat(self._each([condition], lambda batch: batch.series(condition))))

    def sample(self, rows: int) -> Self:
        chosen = random.Random(0).sample(range(self._height), min(rows, self._height))
        return self._kept(pl.repeat(False, self._height, eager=True).scatter(sorted(chosen), True))

    def _kept(self, mask: pl.Series) -> Self:
        beside = pl.concat([self._rows, mask.to_frame(NUMBER).lazy()], how="horizontal")
        return self.holding(beside.filter(NUMBER).drop(NUMBER))

    def rows(self, selection: Selection, limit: int) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = []
        for part in self._each(expressions([[selection]]), lambda batch: _select(batch, selection).head(limit)):
            if len(found := found + part.to_dicts()) >= limit:
                break
        return found[:limit]

    def _batches(self, read: set[str]) -> Iterable[Batch]:
        if self._streams:
            names = [name for name in self.columns if name in read] or [*self.columns][:1]
            size = min(BATCH_ROWS, BATCH_CELLS // len(names))
            return self._numbered(self._rows.select(map(polars_column, names)).collect_batches(chunk_size=size))
        if not self._held:
            small = self._height * len(self.columns) < BATCH_CELLS / 20
            pieces = WORKERS * math.ceil(self._height / WORKERS / min(BATCH_ROWS, BATCH_CELLS // len(self.columns)))
            stream = (
                self._rows.collect_batches(chunk_size=math.ceil(self._height / pieces))
                if not small
                else [self._rows.collect()]
            )
            self._held = [*self._numbered(frame.rechunk() for frame in stream)]
        return self._held

    def _numbered(self, frames: Iterable[pl.DataFrame]) -> Iterator[Batch]:
        start = 0
        for frame in frames:
            yield self._batch(frame, start)
            start += frame.height

    def _each(self, roots: Iterable[Expr], work: Callable[[Batch], Result]) -> Iterator[Result]:
        """One pass. The results come in the order of the rows."""
        nodes = [*walk(roots := [*roots], self._known)]
        read = {node.detail.name for node in nodes if isinstance(node.detail, Reference)}
        uses = Counter([*roots, *roots, *(arg for node in nodes for arg in node.args)])
        self._fleeting.clear()
        self._fleeting |= {one for one in nodes if one.args and uses[one] == 1 and (self._streams or not one.label)}
        running: deque[tuple[Future[Result], int]] = deque()
        submitted = 0

        def next_result() -> Result:
            future, rows = running.popleft()
            result = future.result()
            if self._watcher:
                self._watcher.advance(rows, self._height)
            return result

        with ThreadPoolExecutor(WORKERS) as pool:
            for batch in self._batches(read):
                running.append((pool.submit(_released, work, batch), submitted := submitted + batch.height))
                if len(running) > WORKERS:
                    yield next_result()
            while running:
                yield next_result()

    def _batch(self, frame: pl.DataFrame, start: int) -> Batch:
        def column(name: str) -> pl.Series:
            if name == NUMBER:
                return pl.int_range(start + 1, start + frame.height + 1, eager=True)
            if name in self._attached:
                part = self._attached[name].slice(start, frame.height)
                return part.cast(pl.Int64) if part.dtype.is_integer() else part
            return frame.get_column(name).rechunk().rename("")  # Polars takes some names for patterns.

        return Batch(frame.height, column, self._known, self._fleeting)

    def _constants(self, constants: Sequence[Expr]) -> Sequence[Any]:
        batch = self._batch(pl.DataFrame(height=1), 0)
        return [batch.value(one)[0] for one in constants]

    def _aggregate(self, aggregates: Sequence[Expr]) -> Sequence[Any]:
        return self._run({}, aggregates)[1]

    def _tally(self, texts: Sequence[Expr], top: int | None) -> Sequence[Iterable[tuple[str, int]]]:
        def count(batch: Batch) -> list[pl.DataFrame]:
            return [batch.tally(text) for text in texts]

        def merged(parts: Sequence[pl.DataFrame]) -> list[tuple[str, int]]:
            counts = pl.concat(parts).group_by("value").agg(pl.sum("rows"))
            return (counts if top is None else counts.top_k(top, by=["rows", "value"], reverse=[False, True])).rows()

        return [merged(parts) for parts in zip(*self._each(texts, count), strict=True)]

    def _attach(self, names: Mapping[Expr, str]) -> None:
        for node, name in names.items():
            if node.scope == "lookup":
                self._attached[name] = self._across(node, self._collected(node.args), self.earlier)
        for key, windows in by_key(names).items():
            self._attached |= zip((names[node] for node in windows), self._windows(key, windows), strict=True)

    def _collected(self, nodes: Sequence[Expr], where: Expr = ex.TRUE) -> dict[Expr, pl.Series]:
        selection = Selection({str(i): node for i, node in enumerate(dict.fromkeys(nodes))}, where)
        frame = pl.concat(self._each(expressions([[selection]]), lambda batch: _select(batch, selection)), rechunk=True)
        return dict(zip(selection.columns.values(), frame, strict=True))

    def _across(self, node: Expr, values: Mapping[Expr, pl.Series], *context: object) -> pl.Series:
        frame = pl.DataFrame({str(i): values[arg] for i, arg in enumerate(node.args)})
        return frame.select(node.polars(*context, *map(pl.col, frame.columns))).to_series()

    def _windows(self, key: Sequence[Expr], windows: Sequence[Expr]) -> list[pl.Series]:
        """Only the rows whose key's hash repeats are compared in full; the rest are alone, and get 1 or null."""
        keys = Selection({str(i): part for i, part in enumerate(key)})
        repeated = pl.concat(self._each(key, lambda batch: _select(batch, keys).hash_rows())).is_duplicated()
        alone = [
            pl.repeat(None, self._height, dtype=pl.String, eager=True)
            if node.type == ex.TEXT
            else pl.ones(self._height, pl.UInt32, eager=True)
            for node in windows
        ]
        if not repeated.any():
            return alone
        name = f"__lakewash_repeated_{len(self._attached)}"
        self._attached[name] = repeated
        candidates = self._collected([arg for node in windows for arg in node.args], ex.column(name, ex.BOOLEAN))
        return [
            one.scatter(repeated.arg_true(), self._across(node, candidates))
            for one, node in zip(alone, windows, strict=True)
        ]

    def _run(
        self, queries: Mapping[str, Query], aggregates: Sequence[Expr]
    ) -> tuple[dict[str, pl.LazyFrame], Sequence[Any]]:
        partials: list[list[pl.Series]] = []

        def work(batch: Batch) -> tuple[list[pl.DataFrame], list[pl.Series]]:
            answers = [pl.concat([_select(batch, part) for part in query]) for query in queries.values()]
            return answers, [_partial(batch, node) for node in aggregates]

        def answers() -> Iterator[list[pl.DataFrame]]:
            for frames, partial in self._each([*expressions(queries.values()), *aggregates], work):
                partials.append(partial)
                yield frames

        frames = Answers([*queries], self._scratch).gather(answers())
        return frames, [
            _whole(node, parts) for node, parts in zip(aggregates, zip(*partials, strict=True), strict=True)
        ]


def _released(work: Callable[[Batch], Result], batch: Batch) -> Result:
    result = work(batch)
    batch.release()
    return result


def _select(batch: Batch, selection: Selection) -> pl.DataFrame:
    """When most rows are wanted, they share the work done for the whole batch."""
    wanted = batch.series(selection.where)
    if wanted.sum() > batch.height / 2:
        return pl.DataFrame({name: batch.series(node) for name, node in selection.columns.items()}).filter(wanted)
    chosen = batch.where(selection.where)
    return pl.DataFrame({name: chosen.series(node) for name, node in selection.columns.items()})


def _partial(batch: Batch, node: Expr) -> pl.Series:
    """An aggregate's result for one batch if such results can be merged, and otherwise the values that it needs."""
    if not isinstance(node.detail, Merge):
        return batch.present(node.args[0])
    values = batch.series(node.args[0]) if node.args[0].type == ex.BOOLEAN else batch.present(node.args[0])
    return pl.select(node.polars(pl.lit(values))).to_series()


def _whole(node: Expr, parts: Sequence[pl.Series]) -> Any:
    finish = node.detail.polars if isinstance(node.detail, Merge) else node.polars
    return pl.concat(parts, rechunk=True).to_frame("all").select(finish(pl.col("all"))).item()
