"""What the Spark engine and the notebooks both do with a DataFrame."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

SETTINGS = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.variable.substitute": "false",
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.decimalOperations.allowPrecisionLoss": "true",
    "spark.native.enabled": "false",  # Fabric's native engine can round, cast and match patterns differently.
    "spark.sql.codegen.hugeMethodLimit": "8000",  # The JIT compiler leaves a larger method to be interpreted.
    "spark.sql.constraintPropagation.enabled": "false",  # A checkpoint's can name lost columns, and break a union.
} | {f"spark.sql.parquet.{of}RebaseModeIn{on}": "CORRECTED" for of in ("datetime", "int96") for on in ("Read", "Write")}
"""The Spark settings that lakewash's SQL is written for."""
BROADCAST_ROWS = 3_000_000
"""The most rows of numbers that are sent to every executor for a join. A text counts as ten numbers."""


@contextmanager
def settings(spark: SparkSession, wanted: Mapping[str, str] = SETTINGS) -> Iterator[None]:
    """Apply Spark settings inside the block, and then put back what was there."""
    with ExitStack() as restore:
        for key, value in wanted.items():
            old = spark.conf.get(key, None)
            if old != value and (old or not key.endswith("escapedStringLiterals")):  # Deprecated, and off if unset.
                restore.callback(partial(spark.conf.unset, key) if old is None else partial(spark.conf.set, key, old))
                spark.conf.set(key, value)
        yield


def add_columns(rows: DataFrame, columns: Mapping[str, str]) -> DataFrame:
    """Add SQL expressions that may use those before them: in few projections, and each as late as it can be."""
    heights: dict[str, int] = {}  # How many projections must come after each column's own.
    stages: dict[int, dict[str, Any]] = {}
    for name, sql in reversed(list(columns.items())):
        height = heights.get(name, 0)
        stages.setdefault(height, {})[name] = F.expr(sql)
        heights |= {word: max(heights.get(word, 0), height + 1) for word in re.findall(r"\w+", sql)}
    for height in sorted(stages, reverse=True):
        rows = rows.withColumns(stages[height])
    return rows


def select(rows: DataFrame, columns: Mapping[str, str]) -> DataFrame:
    """The columns that those SQL expressions give."""
    return rows.select([F.expr(sql).alias(name) for name, sql in columns.items()])


def materialised(rows: DataFrame) -> DataFrame:
    """Compute the rows once, so that all that is taken from them agrees. Spark Connect's checkpoints can hang."""
    return rows.persist() if "connect" in type(rows).__module__ else rows.localCheckpoint()


def checkpoint(rows: DataFrame) -> DataFrame:
    """Compute rows that have too many expressions for Spark to compile as one method."""
    with settings(rows.sparkSession, {"spark.sql.codegen.wholeStage": "false"}):
        return materialised(rows)


def with_windows(rows: DataFrame, key: Sequence[str], windows: Mapping[str, str]) -> DataFrame:
    """Add window columns that are 1, or null if they are text, for a row alone in its key.

    Only the rows whose key repeats are shuffled. The rows must be materialised, and have their `__lakewash_number`.
    """

    def broadcast_if_small(lookup: DataFrame) -> DataFrame:
        lookup = materialised(lookup)
        texts = sum(dtype == "string" for _, dtype in lookup.dtypes)
        return F.broadcast(lookup) if lookup.count() * (1 + 10 * texts) <= BROADCAST_ROWS else lookup

    number, key_hash = "__lakewash_number", F.expr(f"xxhash64({', '.join(key)})")
    repeated = broadcast_if_small(rows.groupBy(key_hash.alias("__hash")).count().where("count > 1").select("__hash"))
    repeating = rows.join(repeated, key_hash == repeated["__hash"], "left_semi")
    places = broadcast_if_small(select(repeating, {number: number, **windows}))
    ones = {name: F.coalesce(name, F.lit(1)) for name, dtype in places.dtypes if name in windows and dtype != "string"}
    joined = rows.join(places, number, "left")
    return joined.withColumns(ones) if ones else joined


def figures(rows: DataFrame, aggregates: Mapping[Any, str]) -> dict[Any, Any]:
    """Any number of aggregates, in one pass."""
    columns = {f"c{number}": sql for number, sql in enumerate(aggregates.values())}
    return dict(zip(aggregates, select(rows, columns).collect()[0], strict=True)) if aggregates else {}


def quantiles(
    rows: DataFrame, wanted: Mapping[Any, tuple[str, float, bool]], also: Mapping[Any, str] | None = None
) -> dict[Any, Any]:
    """Exact nearest-rank quantiles, and `also` some plain aggregates.

    Each entry of `wanted` is a column, a share, and whether to take the upper of two values.
    A sketch brackets each one, and only the values inside the bracket are sorted.
    """
    shares: dict[str, list[str]] = {}
    for column, share, _ in wanted.values():
        shares.setdefault(column, []).append(f"{share - 0.002}, {share + 0.002}")
    sketches = {column: f"percentile_approx({column}, array({', '.join(shares[column])}), 1000)" for column in shares}
    brackets = {column: iter(edges or []) for column, edges in figures(rows, sketches).items()}
    bounds: dict[str, Any] = {}
    exact = dict(also or {})
    for number, (name, (value, share, upper)) in enumerate(wanted.items()):
        low, high = f"__low_{number}", f"__high_{number}"
        bounds |= {low: F.lit(next(brackets[value], None)), high: F.lit(next(brackets[value], None))}
        rank = f"floor(count({value}) * {share}) + 1" if upper else f"ceil(count({value}) * {share})"
        inside = f"sort_array(collect_list(IF({value} > {low} AND {value} < {high}, {value}, NULL)))"
        exact[name] = f"""CASE WHEN {rank} <= count_if({value} <= {low}) THEN max(IF({value} <= {low}, {value}, NULL))
            WHEN {rank} > count_if({value} < {high}) THEN min(IF({value} >= {high}, {value}, NULL))
            ELSE try_element_at({inside}, CAST({rank} - count_if({value} <= {low}) AS INT)) END"""
    return figures(rows.withColumns(bounds) if bounds else rows, exact)


def tallies(rows: DataFrame, texts: Mapping[Any, str], top: int | None = None) -> dict[Any, dict[str, int]]:
    """How many rows have each value of each text, commonest first, in one pass."""
    tallied: list[dict[str, int]] = [{} for _ in texts]
    if texts:
        pairs = rows.selectExpr(f"posexplode(array({', '.join(texts.values())})) AS (position, value)")
        counts = pairs.where("value IS NOT NULL").groupBy("position", "value").count()
        if top is not None:
            place = "row_number() OVER (PARTITION BY position ORDER BY count DESC, value)"
            counts = counts.withColumn("place", F.expr(place)).where(f"place <= {top}")
        for row in sorted(counts.collect(), key=lambda row: (-row["count"], row["value"])):
            tallied[row["position"]][row["value"]] = row["count"]
    return dict(zip(texts, tallied, strict=True))


def modes(rows: DataFrame, texts: Mapping[Any, str]) -> dict[Any, str | None]:
    """The commonest value of each text, in one pass."""
    return {name: next(iter(counts), None) for name, counts in tallies(rows, texts, top=1).items()}


def stacked(rows: DataFrame, parts: Sequence[tuple[str, Mapping[str, str]]]) -> DataFrame:
    """For each (condition, columns), those columns of the rows that meet it; all in one pass."""
    entries = []
    for condition, columns in parts:
        entries.append(F.when(F.expr(condition), F.struct(*(F.expr(sql).alias(name) for name, sql in columns.items()))))
    return rows.select(F.explode(F.array(*entries)).alias("entry")).where("entry IS NOT NULL").select("entry.*")


def with_constants(rows: DataFrame, values: Mapping[str, Any], types: Mapping[str, str]) -> DataFrame:
    """Add a column for each value, with the same value in every row. One that `types` lacks is a whole number."""
    return rows.withColumns({name: F.lit(value).cast(types.get(name, "BIGINT")) for name, value in values.items()})


def content_digest(rows: DataFrame) -> str:
    """A text that differs if the rows do, whatever their order."""
    numbered = rows.toDF(*(f"c{number}" for number in range(len(rows.columns))))
    digest = "concat(count(*), '-', sum(CAST(xxhash64(to_json(struct(*))) AS DECIMAL(38,0))))"
    return str(figures(numbered, {"digest": digest})["digest"])
