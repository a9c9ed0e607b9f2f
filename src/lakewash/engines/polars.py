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
from lakewash.engines.figures import Figures
from lakewash.engines.staging import Answers
from lakewash.engines.table import NUMBER, Query, Selection, Table, expressions
from lakewash.expr import Expr
from lakewash.expr.leaves import polars_column
from lakewash.expr.node import Reference
from lakewash.expr.stages import walk
from lakewash.expr.types import Type
from lakewash.expr.windows import by_key

BATCH_ROWS, BATCH_CELLS = 900_000, 6_000_000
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
        return self.holding(_masked(self._rows, mask))

    def rows(self, selection: Selection, limit: int) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = []
        for part in self._each(expressions([[selection]]), lambda batch: _select(batch, selection).head(limit)):
            if len(found := found + part.to_dicts()) >= limit:
                break
        return found[:limit]

    def _batches(self, read: set[str], only: pl.Series | None) -> Iterable[Batch]:
        """Rows outside the mask `only` may be left out. Each batch has a cost, so the rest are packed into few."""
        if not self._streams:
            self._held = self._held or self._decoded()
            return self._held
        names = [name for name in self.columns if name in read] or [*self.columns][:1]
        size = _batch_size(len(names))
        rows = self._rows.select(map(polars_column, names))
        if only is None:
            return self._numbered(rows.collect_batches(chunk_size=size))
        return self._numbered(_masked(rows, only).collect_batches(chunk_size=size), only.arg_true())

    def _decoded(self) -> list[Batch]:
        if self._height * len(self.columns) < BATCH_CELLS / 20:
            return [*self._numbered([self._rows.collect().rechunk()])]
        pieces = WORKERS * math.ceil(self._height / WORKERS / _batch_size(len(self.columns)))
        stream = self._rows.collect_batches(chunk_size=math.ceil(self._height / pieces))
        return [*self._numbered(frame.rechunk() for frame in stream)]

    def _numbered(self, frames: Iterable[pl.DataFrame], positions: pl.Series | None = None) -> Iterator[Batch]:
        start = 0
        for frame in frames:
            yield self._batch(frame, start, positions)
            start += frame.height

    def _each(
        self, roots: Iterable[Expr], work: Callable[[Batch], Result], only: pl.Series | None = None
    ) -> Iterator[Result]:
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
            for batch in self._batches(read, only):
                running.append((pool.submit(_released, work, batch), submitted := submitted + batch.height))
                if len(running) > WORKERS:
                    yield next_result()
            while running:
                yield next_result()

    def _batch(self, frame: pl.DataFrame, start: int, positions: pl.Series | None = None) -> Batch:
        """Its rows are those from `start` on: of the table, or of the `positions` in it."""
        own = None if positions is None else positions.slice(start, frame.height)

        def column(name: str) -> pl.Series:
            if name == NUMBER:
                return (
                    pl.int_range(start, start + frame.height, eager=True) if own is None else own.cast(pl.Int64)
                ) + 1
            if (whole := self._attached.get(name)) is not None:
                part = whole.slice(start, frame.height) if own is None else whole.gather(own)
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

    def _collected(self, nodes: Sequence[Expr], mask: pl.Series | None = None) -> dict[Expr, pl.Series]:
        where = ex.TRUE
        if mask is not None:
            self._attached[name := f"__lakewash_mask_{len(self._attached)}"] = mask
            where = ex.column(name, ex.BOOLEAN)
        selection = Selection({str(i): node for i, node in enumerate(dict.fromkeys(nodes))}, where)
        parts = self._each(expressions([[selection]]), lambda batch: _select(batch, selection), mask)
        frame = pl.concat(parts, rechunk=True)
        return dict(zip(selection.columns.values(), frame, strict=True))

    def _across(self, node: Expr, values: Mapping[Expr, pl.Series], *context: object) -> pl.Series:
        frame = pl.DataFrame({str(i): values[arg] for i, arg in enumerate(node.args)})
        return frame.select(node.polars(*context, *map(pl.col, frame.columns))).to_series()

    def _windows(self, key: Sequence[Expr], windows: Sequence[Expr]) -> list[pl.Series]:
        """Only the rows whose key's hash repeats are compared in full; the rest are alone, and get 1 or null."""
        keys = Selection({str(i): part for i, part in enumerate(key)})
        repeated = _repeated(pl.concat(self._each(key, lambda batch: _select(batch, keys).hash_rows())))
        alone = [
            pl.repeat(None, self._height, dtype=pl.String, eager=True)
            if node.type == ex.TEXT
            else pl.ones(self._height, pl.UInt32, eager=True)
            for node in windows
        ]
        if not repeated.any():
            return alone
        candidates = self._collected([arg for node in windows for arg in node.args], repeated)
        return [
            one.scatter(repeated.arg_true(), self._across(node, candidates))
            for one, node in zip(alone, windows, strict=True)
        ]

    def _run(
        self, queries: Mapping[str, Query], aggregates: Sequence[Expr]
    ) -> tuple[dict[str, pl.LazyFrame], Sequence[Any]]:
        figures = Figures(aggregates)

        def work(batch: Batch) -> tuple[list[pl.DataFrame], list[pl.Series]]:
            answers = [pl.concat([_select(batch, part) for part in query]) for query in queries.values()]
            return answers, figures.partials(batch)

        def answers() -> Iterator[list[pl.DataFrame]]:
            for frames, partials in self._each([*expressions(queries.values()), *aggregates], work):
                figures.add(partials)
                yield frames

        return Answers([*queries], self._scratch).gather(answers()), figures.values()


def _batch_size(columns: int) -> int:
    """Each batch has a cost for every column, but its working values take memory."""
    return max(min(int(BATCH_ROWS / math.sqrt(columns)), BATCH_CELLS // columns), 1)


def _masked(rows: pl.LazyFrame, mask: pl.Series) -> pl.LazyFrame:
    return pl.concat([rows, mask.to_frame(NUMBER).lazy()], how="horizontal").filter(NUMBER).drop(NUMBER)


def _repeated(hashes: pl.Series) -> pl.Series:
    """`is_duplicated`, in a third of the time and memory."""
    ordered = hashes.sort()
    return hashes.is_in(ordered.filter(ordered == ordered.shift()).implode())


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
