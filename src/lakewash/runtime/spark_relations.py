"""Relations on Spark, for the engine and the notebooks. Needs only pyspark and the standard library."""

import json
import uuid
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from lakewash.expr.quoting import quoted
from lakewash.runtime.relations import Relations, Values
from lakewash.runtime.spark import materialised


@dataclass(frozen=True)
class SparkRelations(Relations[DataFrame]):
    spark: SparkSession

    def query(self, sql: str, /, **frames: DataFrame) -> DataFrame:
        views = {name: f"lakewash_{uuid.uuid4().hex}" for name in frames}
        for name, view in views.items():
            frames[name].createTempView(view)
        found = self.spark.sql(f"WITH {', '.join(f'{name} AS (TABLE {view})' for name, view in views.items())} {sql}")
        for view in views.values() if "connect" not in type(found).__module__ else ():  # Connect reads them later.
            self.spark.catalog.dropTempView(view)
        return found

    def collect(self, rows: DataFrame) -> list[Values]:
        return [tuple(row) for row in rows.collect()]

    def types(self, rows: DataFrame) -> dict[str, str]:
        return dict(rows.dtypes)

    def from_rows(self, rows: Sequence[Values], types: Mapping[str, str]) -> DataFrame:
        """They travel as one text, so that no Python worker is started for them."""
        texts = F.from_json(F.lit(json.dumps(rows, default=str)), "array<array<string>>")
        columns = (F.col("row")[i].cast(of).alias(name) for i, (name, of) in enumerate(types.items()))
        return self.spark.range(1, numPartitions=1).select(F.explode(texts).alias("row")).select(*columns)

    def materialize(self, rows: DataFrame) -> DataFrame:
        return materialised(rows)

    def union(self, *frames: DataFrame) -> DataFrame:
        return reduce(lambda upper, lower: upper.unionByName(lower, allowMissingColumns=True), frames)

    def computed(self, rows: DataFrame, name: str, value: Any) -> DataFrame:
        return rows.withColumn(name, F.expr(str(value)))

    def filter_in(self, rows: DataFrame, columns: Sequence[str], values: Collection[Values]) -> DataFrame:
        return rows.where(having(dict(rows.dtypes), columns, values))

    def numbered(self, rows: DataFrame, order: Sequence[str], name: str, after: int) -> DataFrame:
        """Each partition of the sorted rows counts on from those before it, so that no one task gets them all."""
        placed = materialised(rows.orderBy(*map(quoted, order)).withColumn(name, F.monotonically_increasing_id()))
        part = F.shiftright(quoted(name), 33)  # The id is the partition's number, and then 33 bits for the row's.
        sizes: dict[int, int] = dict(self.collect(placed.groupBy(part.alias("part")).count()))
        starts = accumulate((sizes.get(i, 0) for i in range(max(sizes, default=0))), initial=after + 1)
        return placed.withColumn(name, F.array(*map(F.lit, starts))[part.cast("int")] + F.col(quoted(name)) % 2**33)

    def digests(self, rows: DataFrame, by: Sequence[str]) -> dict[Values, Any]:
        text = "to_json(struct(*), map('timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS'))"
        groups = [f"{quoted(name)} AS g{i}" for i, name in enumerate(by)]
        hashed = rows.selectExpr(*groups, f"CAST(xxhash64({text}) AS DECIMAL(38,0)) AS hash")
        found = hashed.groupBy(*hashed.columns[:-1]).agg(F.count("*"), F.sum("hash"))
        return {row[:-2]: row[-2:] for row in self.collect(found)}


def having(types: Mapping[str, str], columns: Sequence[str], values: Collection[Values]) -> str:
    """SQL for the rows whose columns have one of those values."""

    def equal(column: str, value: object) -> str:
        return f"{quoted(column)} <=> {as_sql(value, types[column])}"

    return " OR ".join(f"({' AND '.join(map(equal, columns, one))})" for one in values) or "false"


def as_sql(value: object, of: str) -> str:
    """Written in hex, so that any text stays text."""
    text = "NULL" if value is None else f"CAST(X'{str(value).encode().hex()}' AS STRING)"
    return f"CAST({text} AS {of})"
