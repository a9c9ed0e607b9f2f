"""The Spark engine. It runs each operation's SQL form, and no Python per row."""

import datetime as dt
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from lakewash import expr as ex
from lakewash.engines.batch import is_worth_keeping
from lakewash.engines.groups import ByGroup, Grouping
from lakewash.engines.table import NUMBER, NUMBERING_SQL, Query, Selection, Table, expressions
from lakewash.expr import Expr
from lakewash.expr.aggregates import Mode, Quantile
from lakewash.expr.lookups import compared_by_all
from lakewash.expr.stages import Stages
from lakewash.expr.types import Type
from lakewash.expr.windows import by_key
from lakewash.runtime import spark as kit
from lakewash.runtime.lookups import look_up
from lakewash.runtime.spark_relations import SparkRelations

_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
_TYPES: dict[type[T.DataType], Type] = {
    T.StringType: ex.TEXT,
    T.LongType: ex.INTEGER,
    **dict.fromkeys((T.IntegerType, T.ShortType, T.ByteType), Type("integer", ex.INTEGER.precision, narrow=True)),
    T.DoubleType: ex.DOUBLE,
    T.FloatType: Type("double", narrow=True),
    T.DateType: ex.DATE,
    T.TimestampType: ex.TIMESTAMP,
    T.BooleanType: ex.BOOLEAN,
    T.BinaryType: Type("binary"),
}


def type_of(dtype: T.DataType) -> Type:
    """The type of a Spark column. Any that expressions cannot work on counts as nested."""
    if isinstance(dtype, T.DecimalType):
        return ex.decimal(dtype.precision, dtype.scale)
    return _TYPES.get(type(dtype), Type("nested"))


class SparkTable(Table[DataFrame]):
    """A table on Spark.

    Expressions that are used more than once become working columns, so that a query grows with the plan and not with
    how deeply its expressions nest.
    """

    def __init__(self, rows: DataFrame) -> None:
        super().__init__({field.name: type_of(field.dataType) for field in rows.schema})
        self._source = rows
        self._rows = kit.add_columns(rows, {NUMBER: NUMBERING_SQL})

    def holding(self, rows: DataFrame, height: int | None = None) -> Self:
        return type(self)(rows)

    def append_rows(self, name: str, answer: DataFrame, rows: Sequence[Sequence[str | None]]) -> DataFrame:
        added = SparkRelations(answer.sparkSession).from_rows([tuple(row) for row in rows], dict(answer.dtypes))
        return answer.unionByName(added)

    def append_frame(self, name: str, answer: DataFrame, rows: DataFrame) -> DataFrame:
        return answer.unionByName(kit.materialised(rows))

    def where(self, condition: Expr) -> Self:
        return self.holding(self._source.where(repr(condition)))

    def sample(self, rows: int) -> Self:
        share = min(1.0, (1.2 * rows + 100) / max(self.count(), 1))  # With some to spare, since Spark's is not exact.
        roughly = self._source.sample(share, seed=0)
        return self.holding(kit.materialised(roughly.orderBy(F.rand(0)).limit(rows)))

    def rows(self, selection: Selection, limit: int) -> list[dict[str, Any]]:
        frame, stages = self._with_working_columns(self._rows, expressions([[selection]]))
        columns = {name: _sql_to_collect(stages, node) for name, node in selection.columns.items()}
        rows = kit.select(frame.where(stages.sql(selection.where)), columns).limit(limit).collect()
        return [{name: _python_value(node, row[name]) for name, node in selection.columns.items()} for row in rows]

    def _with_working_columns(
        self, frame: DataFrame, roots: Iterable[Expr], keep: Iterable[Expr] = ()
    ) -> tuple[DataFrame, Stages]:
        """Add the working columns that `roots` need, and one for each of `keep`. The `Stages` give SQL over them."""
        stages = Stages(roots, self._known, keep, self.columns)
        return kit.add_columns(frame, stages.definitions()), stages

    def _constants(self, constants: Sequence[Expr]) -> Sequence[Any]:
        frame, stages = self._with_working_columns(self._rows.sparkSession.range(1), constants)
        return _compute_figures(frame, stages, constants)

    def _aggregate(self, aggregates: Sequence[Expr]) -> Sequence[Any]:
        frame, stages = self._with_working_columns(self._rows, [], keep=_arguments(aggregates))
        return _compute_figures(frame, stages, aggregates)

    def _attach(self, names: Mapping[Expr, str]) -> None:
        arguments = _arguments(names)
        frame, stages = self._with_working_columns(self._rows, [], keep=arguments)
        # The checkpoint also keeps the parsed values and their conditions, which later passes would work out again.
        wanted = set(arguments)
        kept = {node: name for node, name in stages.names.items() if node in wanted or is_worth_keeping(node)}
        frame = kit.checkpoint(frame.drop(*(name for node, name in stages.names.items() if node not in kept)))
        lookups = {node: name for node, name in names.items() if node.scope == "lookup"}
        if lookups:
            definitions = {name: stages.sql(node) for node, name in lookups.items()}
            frame = look_up(frame, self.earlier, definitions, stages.all_sql(compared_by_all(lookups)))
        for key, windows in by_key(names).items():
            key_sql = [stages.sql(part) for part in key]
            frame = kit.with_windows(frame, key_sql, {names[window]: stages.sql(window) for window in windows})
        lasting = {node: f"__lakewash_kept_{len(self._known) + number}" for number, node in enumerate(kept)}
        renamed = {kept[node]: name for node, name in lasting.items()}
        self._rows = frame.toDF(*(renamed.get(name, name) for name in frame.columns))
        self._known |= {node: ex.column(name, node.type) for node, name in lasting.items()}

    def _tally(self, texts: Sequence[Expr], top: int | None) -> Sequence[Iterable[tuple[str, int]]]:
        frame, stages = self._with_working_columns(self._rows, texts)
        tallies = kit.tallies(frame, {position: stages.sql(text) for position, text in enumerate(texts)}, top)
        return [counts.items() for counts in tallies.values()]

    def _run(
        self, queries: Mapping[str, Query], aggregates: Sequence[Expr], grouping: Grouping | None = None
    ) -> tuple[dict[str, DataFrame], Sequence[Any], ByGroup]:
        # What is needed more than once goes into a checkpoint. Every query copies its rows, so it holds little else.
        plain_queries = [query for query in queries.values() if len(query) == 1]
        read_twice = [node for node in aggregates if isinstance(node.detail, Quantile | Mode)]
        keep = [*expressions(plain_queries), *_arguments(read_twice), *(grouping.arguments if grouping else ())]
        roots = [*expressions(queries.values()), *dict.fromkeys(_arguments(aggregates))]
        frame, stages = self._with_working_columns(self._rows, roots, keep)
        if queries or (aggregates and grouping):
            frame = kit.checkpoint(frame)
        results = {name: _query_rows(frame, stages, query) for name, query in queries.items()}
        by_group = _compute_by_group(frame, stages, grouping) if grouping else {}
        return results, _compute_figures(frame, stages, aggregates), by_group


def _compute_by_group(frame: DataFrame, stages: Stages, grouping: Grouping) -> ByGroup:
    """Compute a grouping's aggregates, which must each have a SQL form."""
    columns = {f"c{number}": node for number, node in enumerate(grouping.aggregates)}
    figures = [F.expr(_collectable(stages.definition(node), node)).alias(name) for name, node in columns.items()]
    rows = frame.groupBy(F.expr(stages.sql(grouping.group)).alias("group")).agg(*figures).collect()
    return {node: {row["group"]: _python_value(node, row[name]) for row in rows} for name, node in columns.items()}


def _arguments(nodes: Iterable[Expr]) -> list[Expr]:
    return [arg for node in nodes for arg in node.args]


def _compute_figures(frame: DataFrame, stages: Stages, nodes: Sequence[Expr]) -> list[Any]:
    """Compute aggregates or constants. Quantiles and modes have no SQL form that scales, and are computed apart."""
    quantiles: dict[Expr, tuple[str, float, bool]] = {}
    modes: dict[Expr, str] = {}
    plain: dict[Expr, str] = {}
    for node in nodes:
        if isinstance(node.detail, Quantile) and node not in stages.known:
            quantiles[node] = (stages.sql(*node.args), node.detail.share, node.detail.upper)
        elif isinstance(node.detail, Mode) and node not in stages.known:
            modes[node] = stages.sql(*node.args)
        else:
            plain[node] = _sql_to_collect(stages, node)
    values = kit.quantiles(frame, quantiles, also=plain) | kit.modes(frame, modes)
    return [_python_value(node, values[node]) for node in nodes]


def _sql_to_collect(stages: Stages, node: Expr) -> str:
    """SQL for a value that Python will receive. A timestamp goes as a number, or PySpark would shift its time zone."""
    return _collectable(stages.sql(node), node)


def _collectable(sql: str, node: Expr) -> str:
    return f"unix_micros({sql})" if node.type == ex.TIMESTAMP else sql


def _python_value(node: Expr, collected: Any) -> Any:
    """Undo `_sql_to_collect`."""
    if node.type == ex.TIMESTAMP and collected is not None:
        return _EPOCH + dt.timedelta(microseconds=collected)
    return collected


def _query_rows(frame: DataFrame, stages: Stages, query: Query) -> DataFrame:
    """The rows of a query, from a frame that has its working columns."""
    parts = [(stages.sql(selection.where), stages.all_sql(selection.columns)) for selection in query]
    if len(parts) > 1:
        return kit.stacked(frame, parts)
    [(condition, columns)] = parts
    return kit.select(frame.where(condition), columns)
