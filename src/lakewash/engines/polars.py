"""The Polars engine, which runs in this process. It answers each question with passes over batches: see `passes`."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import polars as pl

from lakewash import expr as ex
from lakewash.engines.aggregates import Aggregator, collected_for, merge_tallies, partial_tallies
from lakewash.engines.batch import Batch
from lakewash.engines.groups import ByGroup, GroupAggregator, Grouping
from lakewash.engines.passes import Passes, filter_by_mask
from lakewash.engines.series import YES, is_repeated, where_true
from lakewash.engines.sinks import collect_results, restage, stage_results
from lakewash.engines.table import Query, Selection, Table, columns_at_once, expressions
from lakewash.expr import Expr
from lakewash.expr.types import MAX_PRECISION, Type
from lakewash.expr.windows import by_key


def type_of(dtype: pl.DataType) -> Type:
    """The type of a Polars column. Any that expressions cannot work on counts as nested."""
    if isinstance(dtype, pl.Decimal):
        return ex.decimal(dtype.precision or MAX_PRECISION, dtype.scale)
    if dtype.is_integer():
        return Type("integer", ex.INTEGER.precision, narrow=dtype != pl.Int64)
    if dtype.is_float():
        return Type("double", narrow=dtype != pl.Float64)
    for candidate in (ex.TEXT, ex.DATE, ex.TIMESTAMP, ex.BOOLEAN, Type("binary")):
        if candidate.polars == dtype:
            return candidate
    return Type("nested")


class PolarsTable(Table[pl.LazyFrame]):
    """A table on Polars.

    `rows` must come in the same order on every scan. With a `scratch` folder, `run` writes its results there as
    Parquet. Without one it keeps them in memory.
    """

    def __init__(self, rows: pl.LazyFrame, scratch: Path | None = None, height: int | None = None) -> None:
        super().__init__({name: type_of(dtype) for name, dtype in rows.collect_schema().items()})
        self._rows = rows
        self._scratch = scratch
        self._height: int = rows.select(pl.len()).collect().item() if height is None else height
        self._passes = Passes(rows, self._height, self.columns | self.origin, self._known)

    def count(self) -> int:
        return self._height

    def holding(self, rows: pl.LazyFrame, height: int | None = None) -> Self:
        return type(self)(rows, self._scratch, height)

    def append_rows(self, name: str, answer: pl.LazyFrame, rows: Sequence[Sequence[str | None]]) -> pl.LazyFrame:
        return self.append_frame(name, answer, pl.LazyFrame(rows, answer.collect_schema(), orient="row"))

    def append_frame(self, name: str, answer: pl.LazyFrame, rows: pl.LazyFrame) -> pl.LazyFrame:
        if self._scratch:
            return restage(pl.concat([answer, rows]), self._scratch, name)
        return pl.concat([answer, rows.collect().lazy()])

    def where(self, condition: Expr) -> Self:
        return self._filter(pl.concat(self._passes.each([condition], lambda batch: batch.series(condition))))

    def sample(self, rows: int) -> Self:
        chosen = random.Random(0).sample(range(self._height), min(rows, self._height))
        return self._filter(pl.repeat(False, self._height, eager=True).scatter(sorted(chosen), True))

    def _filter(self, mask: pl.Series) -> Self:
        return self.holding(filter_by_mask(self._rows, mask), int(mask.sum()))

    def rows(self, selection: Selection, limit: int) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = []
        for frame in self._passes.each(expressions([[selection]]), lambda batch: _select(batch, selection).head(limit)):
            rows += frame.to_dicts()
            if len(rows) >= limit:
                break
        return rows[:limit]

    def _constants(self, constants: Sequence[Expr]) -> Sequence[Any]:
        batch = Batch(1, pl.DataFrame().get_column, self._passes.shared)
        return [batch.value(constant)[0] for constant in constants]

    def _aggregate(self, aggregates: Sequence[Expr]) -> Sequence[Any]:
        results: dict[Expr, Any] = {}
        for group in _group_by_pass(aggregates, columns_at_once(self._height)):
            _, values, _ = self._run({}, group)
            results |= zip(group, values, strict=True)
        return [results[node] for node in aggregates]

    def _tally(self, texts: Sequence[Expr], top: int | None) -> Sequence[Iterable[tuple[str, int]]]:
        parts: list[list[pl.DataFrame]] = [[] for _ in texts]
        for partials in self._passes.each(texts, lambda batch: [list(partial_tallies(batch, text)) for text in texts]):
            for collected, frames in zip(parts, partials, strict=True):
                collected.extend(frames)
        tallies = [merge_tallies(frames, top) for frames in parts]
        # The number of distinct values comes free with a tally, and would otherwise take a pass.
        self._remember([ex.distinct(text) for text in texts], [tally.distinct for tally in tallies])
        return [tally.counts for tally in tallies]

    def _attach(self, names: Mapping[Expr, str]) -> None:
        for node, name in names.items():
            if node.scope == "lookup":
                (self._passes.attached[name],) = _apply_across_rows([node], self._collect(node.args), self.earlier)
        for key, windows in by_key(names).items():
            for window, values in zip(windows, self._compute_windows(key, windows), strict=True):
                self._passes.attached[names[window]] = values

    def _collect(self, nodes: Sequence[Expr], mask: pl.Series | None = None) -> dict[Expr, pl.Series]:
        """Evaluate expressions into whole columns: for the rows of a mask, or for all."""
        passes = self._passes
        where = ex.TRUE
        if mask is not None:
            packed = passes.repack(mask, nodes)
            if packed:
                passes = packed
            else:
                mask_name = f"__lakewash_mask_{len(self._passes.attached)}"
                self._passes.attached[mask_name] = mask
                where = ex.column(mask_name, ex.BOOLEAN)
        selection = Selection({str(i): node for i, node in enumerate(dict.fromkeys(nodes))}, where)
        parts = passes.each(expressions([[selection]]), lambda batch: _select(batch, selection))
        frame = pl.concat(parts, rechunk=True)
        return dict(zip(selection.columns.values(), frame, strict=True))

    def _compute_windows(self, key: Sequence[Expr], windows: Sequence[Expr]) -> list[pl.Series]:
        """Compute the windows that have one key.

        A first pass hashes each row's key. A row whose hash does not repeat is alone in its key, and gets 1 or null.
        Only the other rows are gathered, by a second pass, and compared in full.
        """
        key_columns = Selection({str(i): part for i, part in enumerate(key)})
        may_repeat = is_repeated(
            pl.concat(self._passes.each(key, lambda batch: _select(batch, key_columns).hash_rows()))
        )
        defaults = [_values_when_alone(window, self._height) for window in windows]
        if not may_repeat.any():
            return defaults
        arguments = self._collect([arg for window in windows for arg in window.args], may_repeat)
        positions = may_repeat.arg_true()
        computed = _apply_across_rows(windows, arguments)
        return [default.scatter(positions, values) for default, values in zip(defaults, computed, strict=True)]

    def _run(
        self, queries: Mapping[str, Query], aggregates: Sequence[Expr], grouping: Grouping | None = None
    ) -> tuple[dict[str, pl.LazyFrame], Sequence[Any], ByGroup]:
        aggregator = Aggregator(aggregates)
        by_group = GroupAggregator(grouping) if grouping else None
        roots = [*expressions(queries.values()), *aggregates, *(grouping.arguments if grouping else ())]
        scratch = self._scratch if queries else None
        is_last_pass = scratch is not None  # A run ends with the pass that writes its tables.

        def work(batch: Batch) -> tuple[dict[str, pl.DataFrame], dict[Expr, pl.Series]]:
            frames = {name: pl.concat([_select(batch, part) for part in query]) for name, query in queries.items()}
            if by_group:
                by_group.add(batch)
            return frames, aggregator.partials(batch)

        def batches() -> Iterator[dict[str, pl.DataFrame]]:
            for frames, partials in self._passes.each(roots, work, is_last_pass):
                aggregator.add(partials)
                yield frames

        results = stage_results(batches(), scratch) if scratch else collect_results(batches())
        return results, aggregator.results(), by_group.results() if by_group else {}


def _group_by_pass(aggregates: Sequence[Expr], columns_per_pass: int) -> list[list[Expr]]:
    """Divide aggregates among passes, so that none gathers too many whole columns. Those that gather none go first."""
    gathered = dict.fromkeys(collected_for(node) for node in aggregates if collected_for(node) is not node)
    pass_numbers = {column: i // columns_per_pass for i, column in enumerate(gathered)}
    groups: dict[int, list[Expr]] = {}
    for node in aggregates:
        groups.setdefault(pass_numbers.get(collected_for(node), 0), []).append(node)
    return list(groups.values())


def _values_when_alone(window: Expr, height: int) -> pl.Series:
    """A window's column if every row were alone in its key."""
    if window.type == ex.TEXT:
        return pl.repeat(None, height, dtype=pl.String, eager=True)
    return pl.ones(height, pl.UInt32, eager=True)


def _apply_across_rows(nodes: Sequence[Expr], arguments: Mapping[Expr, pl.Series], *context: object) -> list[pl.Series]:
    """Compute windows or lookups from whole columns of their arguments. A lookup's `context` is the earlier rows."""
    names = {arg: str(i) for i, arg in enumerate(arguments)}
    forms = (node.polars(*context, *(pl.col(names[arg]) for arg in node.args)) for node in nodes)
    frame = pl.DataFrame({name: arguments[arg] for arg, name in names.items()})
    return frame.select(form.alias(str(i)) for i, form in enumerate(forms)).get_columns()


def _select(batch: Batch, selection: Selection) -> pl.DataFrame:
    """Evaluate a selection on a batch.

    If most rows are wanted, the columns are computed for all and then filtered, which shares the batch's cache.
    """
    wanted = where_true(batch.value(selection.where))
    if batch.count(wanted) > batch.height / 2:
        rows = pl.DataFrame({name: batch.series(node) for name, node in selection.columns.items()})
        return rows if wanted is YES else rows.filter(wanted)
    chosen = batch.subset(wanted)
    return pl.DataFrame({name: chosen.series(node) for name, node in selection.columns.items()})
