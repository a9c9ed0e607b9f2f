"""Delta tables through Spark, for the Spark engine and the notebooks.

A `table` is given as SQL names it: what `table_sql` returns for one in the catalog, or delta.`PATH`.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from lakewash.expr.quoting import quoted
from lakewash.rules.names import safe_name, unused


def table_sql(name: str) -> str:
    """A catalog table's name, with its schema if it has one, quoted for SQL."""
    return ".".join(quoted(part) for part in name.split("."))


def table_history(spark: SparkSession, table: str) -> list[dict[str, Any]]:
    """A table's latest commits, newest first. One that is not Delta has none."""
    try:
        commits = spark.sql(f"DESCRIBE HISTORY {table} LIMIT 100")
    except AnalysisException:
        return []
    return [commit.asDict() for commit in commits.select("version", "operation", "userMetadata").collect()]


def table_identity(spark: SparkSession, table: str) -> tuple[str, str]:
    """A Delta table's location and its id."""
    location, table_id = spark.sql(f"DESCRIBE DETAIL {table}").select("location", "id").collect()[0]
    return unquote(location).removeprefix("file:"), table_id


def read_version(spark: SparkSession, table: str, version: int) -> DataFrame:
    """One version of a catalog table. Version -1 stands for a table that is not Delta."""
    return spark.read.option("versionAsOf", version).table(table) if version >= 0 else spark.read.table(table)


def drop_table(spark: SparkSession, table: str) -> None:
    """Delete a catalog's table, if it exists."""
    with suppress(Exception):  # A catalog may refuse PURGE, with any error. Fabric's deletes the files without it.
        spark.sql(f"DROP TABLE IF EXISTS {table} PURGE")
    if spark.catalog.tableExists(table):
        spark.sql(f"DROP TABLE {table}")


def commit_settings(record: str) -> dict[str, str]:
    """The Spark settings under which a write carries its record, and all of Fabric can read the table."""
    return {
        "spark.databricks.delta.commitInfo.userMetadata": record,
        "spark.databricks.delta.properties.defaults.enableDeletionVectors": "false",
        "spark.databricks.delta.properties.defaults.dataSkippingNumIndexedCols": "0",  # Keeps text out of the log.
        "spark.databricks.delta.skipRecordingEmptyCommits": "false",
        "spark.sql.sources.partitionOverwriteMode": "STATIC",
    }


def conformed(rows: DataFrame) -> DataFrame:
    """The rows with only types that all of Fabric can read. A time without a zone keeps its clock reading, as UTC."""
    for column in rows.schema:
        if portable_type(column.dataType) != column.dataType:
            rows = rows.withColumn(column.name, F.col(quoted(column.name)).cast(portable_type(column.dataType)))
    return rows


def portable_type(dtype: T.DataType) -> T.DataType:
    """The nearest type that all of Fabric can read."""
    if isinstance(dtype, T.StructType):
        struct = T.StructType()
        for part in dtype.fields:
            name = unused(safe_name(part.name), struct.names)
            struct.add(name, portable_type(part.dataType), part.nullable, part.metadata)
        return struct
    if isinstance(dtype, T.ArrayType):
        return T.ArrayType(portable_type(dtype.elementType), dtype.containsNull)
    if isinstance(dtype, T.MapType):
        return T.MapType(portable_type(dtype.keyType), portable_type(dtype.valueType), dtype.valueContainsNull)
    if isinstance(dtype, T.TimestampNTZType):
        return T.TimestampType()
    is_portable = isinstance(dtype, T.NumericType | T.BooleanType | T.BinaryType | T.DateType | T.TimestampType)
    return dtype if is_portable else T.StringType()


def files_root() -> Path:
    """The `Files` folder of the default lakehouse on Fabric, and elsewhere a folder of that name."""
    return Path("/lakehouse/default/Files" if Path("/lakehouse/default").is_dir() else "Files")
