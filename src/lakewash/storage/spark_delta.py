"""Delta tables through Spark, for the engine and the notebooks. Needs only pyspark and the standard library."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from lakewash.engines.spark_kit import settings
from lakewash.engines.spark_relations import having
from lakewash.expr.leaves import quoted
from lakewash.rules.names import column_name, unused
from lakewash.storage.record import Record, State, last_record
from lakewash.storage.store import PLAIN_FOLDERS, Layout


@dataclass(frozen=True)
class SparkDelta:
    """A table of the catalog or, `by_path`, of a folder."""

    spark: SparkSession
    name: str
    by_path: bool = False

    @property
    def sql(self) -> str:
        return f"delta.{quoted(self.name)}" if self.by_path else ".".join(map(quoted, self.name.split(".")))

    def exists(self) -> bool:
        if "://" in self.name:
            return self._history() is not None
        if self.by_path:
            return any(Path(self.name, "_delta_log").glob("*.json"))
        return self.spark.catalog.tableExists(self.sql)

    def state(self) -> State | None:
        """None if there is no such table. One that is not Delta is taken for another program's."""
        if not self.exists():
            return None
        history = self._history()
        return State(history[0]["version"], last_record(history)) if history else State(-1, None)

    def _history(self) -> list[dict[str, Any]] | None:
        try:
            commits = self.spark.sql(f"DESCRIBE HISTORY {self.sql} LIMIT 20")
        except AnalysisException:
            return None
        return [commit.asDict() for commit in commits.select("version", "operation", "userMetadata").collect()]

    def identity(self) -> tuple[str, str]:
        """Where the table is, and its id."""
        detail = self.spark.sql(f"DESCRIBE DETAIL {self.sql}").select("location", "id").collect()[0]
        return unquote(detail["location"]).removeprefix("file:"), detail["id"]

    def read(self, version: int | None = None) -> DataFrame:
        reader = self.spark.read if version is None or version < 0 else self.spark.read.option("versionAsOf", version)
        return conformed(reader.format("delta").load(self.name) if self.by_path else reader.table(self.sql))

    def write(self, rows: DataFrame, record: Record, layout: Layout) -> None:
        by = [*map(quoted, layout.partition_by)]
        rows = rows.repartition(*by) if by else rows
        writer = rows.write.format("delta").mode("append" if layout.append else "overwrite")
        if layout.replaced is not None:
            writer = writer.option("replaceWhere", having(dict(rows.dtypes), layout.partition_by, layout.replaced))
        elif not layout.append:
            writer = writer.option("overwriteSchema", "true")
        writer = writer.partitionBy(*(layout.partition_by if self.by_path else by)) if by else writer
        commit = {
            "spark.databricks.delta.commitInfo.userMetadata": record.to_json(),
            "spark.databricks.delta.properties.defaults.enableDeletionVectors": "false",
            "spark.databricks.delta.skipRecordingEmptyCommits": "false",
            "spark.sql.sources.partitionOverwriteMode": "STATIC",
        }
        if layout.needs_plain_folders(dict(rows.dtypes)):
            commit[f"spark.databricks.delta.properties.defaults.{PLAIN_FOLDERS}"] = "true"
        with settings(self.spark, commit):
            if self.by_path:
                writer.save(self.name)
            else:
                writer.saveAsTable(self.sql)


def conformed(rows: DataFrame) -> DataFrame:
    """With only the types that all of Fabric can read. A time without a zone keeps its clock reading, as UTC."""
    changed = {one.name: _conformed(one.dataType) for one in rows.schema if _conformed(one.dataType) != one.dataType}
    return rows.withColumns({name: F.col(quoted(name)).cast(to) for name, to in changed.items()}) if changed else rows


def _conformed(of: T.DataType) -> T.DataType:
    if isinstance(of, T.StructType):
        fields: list[T.StructField] = []
        for one in of.fields:
            name = unused(column_name(one.name), [field.name for field in fields])
            fields.append(T.StructField(name, _conformed(one.dataType), one.nullable, one.metadata))
        return T.StructType(fields)
    if isinstance(of, T.ArrayType):
        return T.ArrayType(_conformed(of.elementType), of.containsNull)
    if isinstance(of, T.MapType):
        return T.MapType(_conformed(of.keyType), _conformed(of.valueType), of.valueContainsNull)
    if isinstance(of, T.TimestampNTZType):
        return T.TimestampType()
    plain = isinstance(of, T.NumericType | T.BooleanType | T.BinaryType | T.DateType | T.TimestampType)
    return of if plain else T.StringType()


def files_root() -> Path:
    """The `Files` of the default lakehouse on Fabric, and elsewhere a folder of that name."""
    mounted = Path("/lakehouse/default")
    return (mounted if mounted.is_dir() else Path()) / "Files"
