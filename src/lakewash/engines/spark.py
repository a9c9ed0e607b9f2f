"""The distributed engine. It runs each operation's SQL form, and no Python per row."""

import datetime as dt
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from lakewash import expr as ex
from lakewash.engines import spark_kit as kit
from lakewash.engines.spark_relations import SparkRelations
from lakewash.engines.table import NUMBER, NUMBERING_SQL, Query, Selection, Table, expressions
from lakewash.expr import Expr
from lakewash.expr.aggregates import Mode, Quantile
from lakewash.expr.lookups import EARLIER
from lakewash.expr.stages import Stages
from lakewash.expr.types import Type
from lakewash.expr.windows import by_key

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
        self._rows = kit.add_columns(rows, {NUMBER: NUMBERING_SQL})

    def holding(self, rows: DataFrame) -> Self:
        return type(self)(rows)

    def append_rows(self, name: str, answer: DataFrame, rows: Sequence[Sequence[str | None]]) -> DataFrame:
        added = SparkRelations(answer.sparkSession).from_rows([tuple(row) for row in rows], dict(answer.dtypes))
        return answer.unionByName(added)

    def where(self, condition: Expr) -> Self:
        return self.holding(self._source.where(repr(condition)))

    def sample(self, rows: int) -> Self:
        roughly = self._source.sample(min(1.0, (1.2 * rows + 100) / max(self.count(), 1)), seed=0)
        return self.holding(kit.materialised(roughly.orderBy(F.rand(0)).limit(rows)))

    def rows(self, selection: Selection, limit: int) -> list[dict[str, Any]]:
        frame, stages = self._staged(self._rows, expressions([[selection]]))
        columns = {name: _travelling(stages, one) for name, one in selection.columns.items()}
        found = kit.select(frame.where(stages.sql(selection.where)), columns).limit(limit).collect()
        return [{name: _arrived(one, row[name]) for name, one in selection.columns.items()} for row in found]

    def _staged(self, frame: DataFrame, roots: Iterable[Expr], keep: Iterable[Expr] = ()) -> tuple[DataFrame, Stages]:
        stages = Stages(roots, self._known, keep, self.columns)
        return kit.add_columns(frame, stages.definitions()), stages

    def _constants(self, constants: Sequence[Expr]) -> Sequence[Any]:
        return _figures(*self._staged(self._rows.sparkSession.range(1), constants), constants)

    def _aggregate(self, aggregates: Sequence[Expr]) -> Sequence[Any]:
        return _figures(*self._staged(self._rows, [], keep=(node.args[0] for node in aggregates)), aggregates)

    def _attach(self, names: Mapping[Expr, str]) -> None:
        if self.earlier is not None:
            self.earlier.createOrReplaceTempView(EARLIER)
        frame, stages = self._staged(self._rows, [], keep=[arg for node in names for arg in node.args])
        lookups = {name: stages.sql(node) for node, name in names.items() if node.scope == "lookup"}
        needed = {stages.sql(arg) for node in names for arg in node.args}
        frame = kit.add_columns(frame, lookups).drop(*(name for name in stages.names.values() if name not in needed))
        frame = kit.checkpoint(frame)
        for key, windows in by_key(names).items():
            frame = kit.with_windows(
                frame, [*map(stages.sql, key)], {names[node]: stages.sql(node) for node in windows}
            )
        self._rows = frame.drop(*needed & set(stages.names.values()))

    def _tally(self, texts: Sequence[Expr], top: int | None) -> Sequence[Iterable[tuple[str, int]]]:
        frame, stages = self._staged(self._rows, texts)
        return [counts.items() for counts in kit.tallies(frame, dict(enumerate(map(stages.sql, texts))), top).values()]

    def _run(
        self, queries: Mapping[str, Query], aggregates: Sequence[Expr]
    ) -> tuple[dict[str, DataFrame], Sequence[Any]]:
        if not queries:
            return {}, self._aggregate(aggregates)
        keep = [*expressions(one for one in queries.values() if len(one) == 1), *(node.args[0] for node in aggregates)]
        frame, stages = self._staged(self._rows, expressions(queries.values()), keep)
        frame = kit.checkpoint(frame)
        return {name: _answer(frame, stages, query) for name, query in queries.items()}, _figures(
            frame, stages, aggregates
        )


def _figures(frame: DataFrame, stages: Stages, exprs: Sequence[Expr]) -> list[Any]:
    unknown = [one for one in exprs if one not in stages.known]
    ranked = {one: (stages.sql(one.args[0]), *one.detail) for one in unknown if isinstance(one.detail, Quantile)}
    counted = {one: stages.sql(one.args[0]) for one in unknown if isinstance(one.detail, Mode)}
    plain = {one: _travelling(stages, one) for one in exprs if one not in ranked and one not in counted}
    found = kit.quantiles(frame, ranked, also=plain) | kit.modes(frame, counted)
    return [_arrived(one, found[one]) for one in exprs]


def _travelling(stages: Stages, value: Expr) -> str:
    """Timestamps travel as numbers, since PySpark would move them to the machine's zone."""
    return f"unix_micros({stages.sql(value)})" if value.type == ex.TIMESTAMP else stages.sql(value)


def _arrived(value: Expr, found: Any) -> Any:
    return _EPOCH + dt.timedelta(microseconds=found) if value.type == ex.TIMESTAMP and found is not None else found


def _answer(frame: DataFrame, stages: Stages, query: Query) -> DataFrame:
    parts = [(stages.sql(part.where), stages.all_sql(part.columns)) for part in query]
    return kit.stacked(frame, parts) if len(parts) > 1 else kit.select(frame.where(parts[0][0]), parts[0][1])
