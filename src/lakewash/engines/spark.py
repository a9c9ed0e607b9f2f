"""The distributed engine. It runs each operation's SQL form, and no Python per row."""

import datetime as dt
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from lakewash import expr as ex
from lakewash.engines.table import NUMBER, Query, Selection, Table, expressions
from lakewash.expr import Expr
from lakewash.expr.leaves import quote_text
from lakewash.expr.stages import Stages
from lakewash.expr.types import Type
from lakewash.expr.windows import EARLIER

_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
_TYPES: dict[type[T.DataType], Type] = {
    T.StringType: ex.TEXT,
    T.LongType: ex.INTEGER,
    **dict.fromkeys((T.IntegerType, T.ShortType, T.ByteType), Type("integer", 19, narrow=True)),
    T.DoubleType: ex.DOUBLE,
    T.FloatType: Type("double", narrow=True),
    T.DateType: ex.DATE,
    T.TimestampType: ex.TIMESTAMP,
    T.BooleanType: ex.BOOLEAN,
    T.BinaryType: Type("binary"),
}


def type_of(dtype: T.DataType) -> Type:
    if isinstance(dtype, T.DecimalType):
        return ex.decimal(dtype.precision, dtype.scale)
    return _TYPES.get(type(dtype), Type("nested"))


class SparkTable(Table[DataFrame]):
    def __init__(self, rows: DataFrame) -> None:
        super().__init__({field.name: type_of(field.dataType) for field in rows.schema})
        self._source = rows
        self._rows = rows.withColumn(NUMBER, F.monotonically_increasing_id() + 1)

    def holding(self, rows: DataFrame) -> Self:
        return type(self)(rows)

    def where(self, condition: Expr) -> Self:
        return self.holding(self._source.where(Stages([], {}).sql(condition)))

    def sample(self, rows: int) -> Self:
        share = min(1.0, rows / max(self.count(), 1))
        return type(self)(self._source.sample(share, seed=0).localCheckpoint())

    def rows(self, selection: Selection, limit: int) -> list[dict[str, Any]]:
        frame, stages = self._staged(self._rows, expressions([[selection]]))
        chosen = frame.where(stages.sql(selection.where)).limit(limit)
        found = _collect(chosen, stages, list(selection.columns.values()))
        return [dict(zip(selection.columns, row, strict=True)) for row in found]

    def _staged(self, frame: DataFrame, roots: Iterable[Expr], keep: Iterable[Expr] = ()) -> tuple[DataFrame, Stages]:
        stages = Stages(roots, self._known, keep, self.columns)
        for stage in stages.stages:
            frame = frame.withColumns({stages.names[node]: F.expr(stages.sql(node, defining=True)) for node in stage})
        return frame, stages

    def _constants(self, constants: Sequence[Expr]) -> Sequence[Any]:
        return _collect(*self._staged(self._rows.sparkSession.range(1), constants), constants)[0]

    def _aggregate(self, aggregates: Sequence[Expr]) -> Sequence[Any]:
        args = [arg for node in aggregates for arg in node.args]
        return _collect(*self._staged(self._rows, [], keep=args), aggregates)[0]

    def _attach(self, names: Mapping[Expr, str]) -> None:
        if self.earlier is not None:
            self.earlier.createOrReplaceTempView(EARLIER)
        frame, stages = self._staged(self._rows, [], keep=[arg for node in names for arg in node.args])
        added = {name: F.expr(stages.sql(node)) for node, name in names.items()}
        self._rows = frame.withColumns(added).drop(*stages.names.values())

    def _tally(self, texts: Sequence[Expr], top: int | None) -> Sequence[Iterable[tuple[str, int]]]:
        frame, stages = self._staged(self._rows, texts)
        pairs = frame.selectExpr(f"posexplode(array({', '.join(map(stages.sql, texts))})) AS (position, value)")
        counts = pairs.where("value IS NOT NULL").groupBy("position", "value").count()
        if top is not None:
            place = "row_number() OVER (PARTITION BY position ORDER BY count DESC, value)"
            counts = counts.withColumn("place", F.expr(place)).where(f"place <= {top}")
        found: list[list[tuple[str, int]]] = [[] for _ in texts]
        for row in counts.collect():
            found[row["position"]].append((row["value"], row["count"]))
        return found

    def _run(
        self, queries: Mapping[str, Query], aggregates: Sequence[Expr]
    ) -> tuple[dict[str, DataFrame], Sequence[Any]]:
        wanted = [*expressions(queries.values()), *(arg for node in aggregates for arg in node.args)]
        frame, stages = self._staged(self._rows, [], keep=wanted)
        frame = frame.localCheckpoint()
        figures = _collect(frame, stages, aggregates)[0] if aggregates else []
        return {name: _answer(frame, stages, query) for name, query in queries.items()}, figures


def _collect(frame: DataFrame, stages: Stages, exprs: Sequence[Expr]) -> list[list[Any]]:
    """Timestamps travel as numbers, since PySpark would move them to the machine's zone."""
    timed = [one.type == ex.TIMESTAMP for one in exprs]
    sqls = [
        f"unix_micros({stages.sql(one)})" if time else stages.sql(one) for one, time in zip(exprs, timed, strict=True)
    ]
    return [
        [
            _EPOCH + dt.timedelta(microseconds=v) if time and v is not None else v
            for v, time in zip(row, timed, strict=True)
        ]
        for row in frame.selectExpr(*(f"{sql} AS c{i}" for i, sql in enumerate(sqls))).collect()
    ]


def _answer(frame: DataFrame, stages: Stages, query: Query) -> DataFrame:
    if len(query) == 1:
        columns = [F.expr(stages.sql(one)).alias(name) for name, one in query[0].columns.items()]
        return frame.where(stages.sql(query[0].where)).select(columns)
    entries = (
        f"IF({stages.sql(part.where)}, named_struct("
        + ", ".join(f"{quote_text(name)}, {stages.sql(one)}" for name, one in part.columns.items())
        + "), NULL)"
        for part in query
    )
    return frame.selectExpr(f"inline(filter(array({', '.join(entries)}), entry -> entry IS NOT NULL))")
