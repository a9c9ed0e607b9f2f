"""What every notebook does: name its tables, keep its findings, and save how it ended."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from lakewash.engines.spark_kit import settings
from lakewash.errors import DataError, UsageError
from lakewash.storage.lakehouse import OUTPUTS
from lakewash.storage.record import run_id
from lakewash.storage.spark_delta import SparkDelta, files_root
from lakewash.storage.spark_tables import SparkTables


def as_parameters(message: str) -> str:
    """A notebook has parameters where the command has options."""
    message = message.replace("--append", "load: append in the plan")
    message = re.sub("(?<!build )--(replace|purge)", lambda option: f"{option[1].upper()} = True", message)
    return message.replace("--table", "OUTPUT_NAME")


class Run:
    def __init__(self, spark: SparkSession, notebook: str, table: str, run: str = "", output: str = "") -> None:
        schema, dot, name = table.rpartition(".")
        name = (output or name).lower()
        self.spark, self.id, self.source = spark, run or run_id(), SparkDelta(spark, table)
        self.tables = SparkTables(spark, f"{schema}{dot}{name}")
        self.runs = files_root() / "lakewash" / (name if schema in ("", "dbo") else f"{schema}.{name}")
        self.summary: dict[str, Any] = {"status": "checked", "notebook": notebook, "table": name, "run": self.id}
        self.summary |= {"rows_in": 0, "rows_out": 0, "rows_rejected": 0, "findings": []}

    @contextmanager
    def step(self) -> Iterator[None]:
        """Fabric can lose an error's message, so it is saved before the job fails."""
        try:
            with settings(self.spark):
                yield
        except Exception as error:
            if stopped := isinstance(error, DataError | UsageError):
                error.args = (as_parameters(str(error)),)
            self.summary |= {"status": "stopped" if stopped else "failed", "message": str(error)[:4000]}
            self.save("summary.json", json.dumps(self.summary, indent=2))
            raise

    def source_version(self) -> int:
        if not (state := self.source.state()):
            raise LookupError(
                f"There is no table {self.source.name}. Is its lakehouse attached, and set as the default?"
            )
        return state.version

    def provenance(self, version: int) -> dict[str, Any]:
        location, table_id = self.source.identity() if version >= 0 else (self.source.name, self.source.name)
        return {
            "source": location,
            "source_version": version,
            "sources": [location],
            "files": {f"{table_id}@{version}": location},
        }

    def find(self, column: str | None, rule: str, count: int, message: str, level: str = "warning") -> None:
        if count:
            self.summary["findings"].append(
                {"column": column, "rule": rule, "count": count, "message": message, "level": level}
            )

    def table(self, rows: Sequence[Mapping[str, Any]]) -> DataFrame:
        """A few rows to display."""
        structs = [
            F.struct(*(F.lit(None if v is None else str(v)).cast("string").alias(k) for k, v in row.items()))
            for row in rows
        ]
        return self.spark.range(1).select(F.inline(F.array(*structs)) if structs else F.lit("none").alias("found"))

    def done(self) -> None:
        self.summary |= {"status": "done", "tables": {output: self.tables.where(output) for output in OUTPUTS}}

    def save(self, name: str, text: str) -> None:
        (self.runs / self.id).mkdir(parents=True, exist_ok=True)
        (self.runs / self.id / name).write_text(text, encoding="utf-8")

    def finish(self) -> str:
        self.save("summary.json", json.dumps(self.summary, indent=2))
        return json.dumps(self.summary)
