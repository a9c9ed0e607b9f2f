"""The embedded engine. Every pass streams, and reads only the columns that it needs."""

import random
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import polars as pl

from lakewash import expr as ex
from lakewash.engines.table import NUMBER, Query, Selection, Table, expressions
from lakewash.expr import Expr
from lakewash.expr.stages import Stages
from lakewash.expr.types import Type
from lakewash.expr.windows import Window

# Without this, Spark 3 refuses dates before 1582 and timestamps before 1900, unsure of which calendar they use.
_PROLEPTIC_CALENDAR = {"org.apache.spark.version": "3.5.0"}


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
        self._source = rows
        self._rows = rows.with_row_index(NUMBER, 1).with_columns(pl.col(NUMBER).cast(pl.Int64))
        self._scratch = scratch

    def holding(self, rows: pl.LazyFrame) -> Self:
        return type(self)(rows, self._scratch)

    def where(self, condition: Expr) -> Self:
        return self.holding(self._source.filter(Stages([], {}).polars(condition)))

    def sample(self, rows: int) -> Self:
        total = self.count()
        chosen = random.Random(0).sample(range(1, total + 1), min(rows, total))
        drawn = self._rows.filter(pl.col(NUMBER).is_in(chosen)).drop(NUMBER)
        return type(self)(drawn.collect(engine="streaming").lazy())

    def rows(self, selection: Selection, limit: int) -> list[dict[str, Any]]:
        frame, stages = self._staged(self._rows, expressions([[selection]]))
        return _select(frame, stages, selection).head(limit).collect().to_dicts()

    def _staged(
        self, frame: pl.LazyFrame, roots: Iterable[Expr], keep: Iterable[Expr] = ()
    ) -> tuple[pl.LazyFrame, Stages]:
        stages = Stages(roots, self._known, keep, self.columns)
        for stage in stages.stages:
            frame = frame.with_columns(stages.polars(node, defining=True).alias(stages.names[node]) for node in stage)
        return frame, stages

    def _constants(self, constants: Sequence[Expr]) -> Sequence[Any]:
        frame, stages = self._staged(pl.LazyFrame({NUMBER: [0]}), constants)
        return _numbered(frame, stages, constants).collect().row(0)

    def _aggregate(self, aggregates: Sequence[Expr]) -> Sequence[Any]:
        return _numbered(*self._staged(self._rows, aggregates), aggregates).collect(engine="streaming").row(0)

    def _tally(self, texts: Sequence[Expr], top: int | None) -> Sequence[Iterable[tuple[str, int]]]:
        def counts(text: Expr) -> pl.LazyFrame:
            frame, stages = self._staged(self._rows, [text])
            counted = frame.with_columns(value=stages.polars(text)).select("value").drop_nulls().group_by("value").len()
            return counted if top is None else counted.top_k(top, by=["len", "value"], reverse=[False, True])

        return [counts(text).collect(engine="streaming").rows() for text in texts]

    def _attach(self, names: Mapping[Expr, str]) -> None:
        by_key: dict[tuple[Expr, ...], list[Expr]] = defaultdict(list)
        for node, name in names.items():
            if isinstance(node.detail, Window):
                by_key[node.detail.key].append(node)
            else:
                frame, stages = self._staged(self._rows, node.args)
                found = node.polars(self.earlier, *map(stages.polars, node.args)).alias(name)
                self._beside(frame.select(found).collect(engine="streaming"))
        for key, windows in by_key.items():
            self._beside(self._windows(key, {names[node]: node for node in windows}))

    def _beside(self, columns: pl.DataFrame) -> None:
        self._rows = pl.concat([self._rows, columns.lazy()], how="horizontal")

    def _windows(self, key: Sequence[Expr], windows: Mapping[str, Expr]) -> pl.DataFrame:
        """Only the rows whose key's hash repeats are compared in full; the rest are alone, and get 1."""
        frame, stages = self._staged(self._rows, key)
        hashed = pl.struct(stages.polars(part).alias(str(i)) for i, part in enumerate(key)).hash()
        hashes = frame.select(hashed).collect(engine="streaming").to_series()
        repeated = hashes.is_duplicated().rename("__lakewash_repeated")
        ones = {name: pl.ones(len(hashes), pl.Int64, eager=True) for name in windows}
        if not repeated.any():
            return pl.DataFrame(ones)
        candidates = pl.concat([self._rows, repeated.to_frame().lazy()], how="horizontal").filter(repeated.name)
        args = [arg for node in windows.values() for arg in node.args]
        frame, stages = self._staged(candidates, [], keep=args)
        places = frame.select(stages.polars(node).alias(name) for name, node in windows.items()).collect()
        return pl.DataFrame({name: ones[name].scatter(repeated.arg_true(), places[name]) for name in windows})

    def _run(
        self, queries: Mapping[str, Query], aggregates: Sequence[Expr]
    ) -> tuple[dict[str, pl.LazyFrame], Sequence[Any]]:
        wanted = [*expressions(queries.values()), *(arg for node in aggregates for arg in node.args)]
        frame, stages = self._staged(self._rows, [], keep=wanted)
        frame = frame.cache()
        answers = {name: _answer(frame, stages, query) for name, query in queries.items()}
        files = {name: staged_file(self._scratch, name) for name in answers} if self._scratch else {}
        jobs = [sink(answer, files[name]) if files else answer for name, answer in answers.items()]
        totals = _numbered(frame, stages, aggregates or [ex.TRUE])
        *frames, figures = pl.collect_all([*jobs, totals], engine="streaming")
        results = [*map(scan, files.values())] or [one.lazy() for one in frames]
        return dict(zip(answers, results, strict=True)), figures.row(0)[: len(aggregates)]


def scan(file: Path) -> pl.LazyFrame:
    return pl.scan_parquet(file.resolve(), glob=False, hive_partitioning=False)


def staged_file(scratch: Path, query: str) -> Path:
    return scratch / f"{query}.parquet"


def sink(rows: pl.LazyFrame, file: Path) -> pl.LazyFrame:
    return rows.sink_parquet(file, compression="snappy", metadata=_PROLEPTIC_CALENDAR, lazy=True)


def _numbered(frame: pl.LazyFrame, stages: Stages, exprs: Sequence[Expr]) -> pl.LazyFrame:
    return frame.select(stages.polars(one).alias(str(i)) for i, one in enumerate(exprs))


def _select(frame: pl.LazyFrame, stages: Stages, selection: Selection) -> pl.LazyFrame:
    columns = [stages.polars(one).alias(name) for name, one in selection.columns.items()]
    return frame.filter(stages.polars(selection.where)).select(NUMBER, *columns).drop(NUMBER)


def _answer(frame: pl.LazyFrame, stages: Stages, query: Query) -> pl.LazyFrame:
    if len(query) == 1:
        return _select(frame, stages, query[0])
    # One branch of the shared scan serves any number of selections: each row becomes a list of its entries.
    entries = [
        pl.when(stages.polars(part.where)).then(pl.struct(stages.polars(v).alias(k) for k, v in part.columns.items()))
        for part in query
    ]
    chosen = frame.filter(pl.any_horizontal(stages.polars(part.where) for part in query))
    listed = chosen.select(entry=pl.concat_list(entries)).explode("entry", empty_as_null=False)
    return listed.drop_nulls().unnest("entry")
