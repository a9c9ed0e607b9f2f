"""What the notebook of a build does around its SQL."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from lakewash.building.increments import Silver
from lakewash.gold.star import Star
from lakewash.notebooks.runtime.bronze import land_files, list_files
from lakewash.notebooks.runtime.planned import PlannedRun
from lakewash.notebooks.runtime.run import Run
from lakewash.runs.guards import Existing
from lakewash.storage.record import Record
from lakewash.storage.sources.fingerprints import fingerprint_of, stamp_of
from lakewash.storage.spark_delta import files_root
from lakewash.storage.spark_tables import SparkTables


class SilverRun(PlannedRun):
    silver: Silver
    fingerprints: dict[str, str]

    def noted(self, record: Record) -> Record:
        return replace(
            record, definition=self.silver.definition, **self.silver.noted(self.fingerprints, record, self.onto)
        )


class BuildRun(Run):
    """`folder` is where the build file's paths start, in the default lakehouse."""

    def __init__(self, spark: SparkSession, folder: str, run: str, replace: bool, purge: bool) -> None:
        super().__init__(spark, "build", "build", run)
        self.folder, self.star = folder, Star(replace, purge)
        self.summary = {"status": "unchanged", "notebook": "build", "run": self.id, "findings": []}

    def at(self, prefix: str, name: str, path: str | None = None) -> SparkTables:
        """`prefix` is empty, a schema, or the URL of a folder of tables."""
        if path:
            return SparkTables(self.spark, path if "://" in path else for_spark(self.local(path)))
        return SparkTables(self.spark, f"{prefix.rstrip('/')}{'/' if '/' in prefix else '.'}{name}" if prefix else name)

    def local(self, path: str) -> Path:
        return (files_root().parent / self.folder / path).resolve()

    def silver(
        self,
        name: str,
        tables: SparkTables,
        clean: Callable[[PlannedRun, DataFrame], None],
        *,
        definition: str,
        incremental: bool,
        table: str = "",
        files: str = "",
        read: Mapping[str, Any] | None = None,
    ) -> None:
        """From a `table` of the catalog, or from `files`."""
        paths = list_files(self.local(files)) if files else {}
        bronze = Run(self.spark, "build", table) if table else None
        version = bronze.source_version() if bronze else None
        origin = bronze.provenance(version or 0) if bronze else {"source": str(self.local(files)), "files": {}}
        stamps = {one: stamp_of(path) for one, path in paths.items()} or {table.rpartition(".")[2]: ""}

        def fingerprint(file: str) -> str:
            return fingerprint_of(paths[file]) if paths else next(iter(origin["files"]))

        silver = Silver(name, Existing(tables, tables.states()), stamps, fingerprint, definition, incremental)

        def load(names: Sequence[str], onto: Record | None) -> Mapping[str, Any]:
            run = SilverRun(self.spark, "build", name, self.id)
            run.tables, run.existing, run.silver, run.onto, run.purge = (
                tables,
                silver.existing,
                silver,
                onto,
                self.star.purge,
            )
            run.fingerprints = {file: fingerprint(file) for file in names}
            parts = {one: f"{origin['source']} {file}" for file, one in run.fingerprints.items()}
            run.origin = origin | {"sources": [origin["source"]], "files": parts}
            if bronze:
                clean(run, bronze.source.read(version))
            else:
                with self._landed({file: paths[file] for file in names}, read or {}) as rows:
                    clean(run, rows.drop("_source_file") if self.local(files).is_file() else rows)
            run.finish()
            return run.summary

        self.star.silver(tables, silver.load(load, self.star.replace, self.star.purge))

    @contextmanager
    def _landed(self, files: Mapping[str, Path], read: Mapping[str, Any]) -> Iterator[DataFrame]:
        (self.runs / self.id).mkdir(parents=True, exist_ok=True)
        landed = (self.runs / self.id / "landed.json").resolve()
        try:
            label, *names = land_files(files, read, landed)
            schema = ", ".join(f"`{i}` STRING" for i in (*range(1, len(names) + 1), 0))
            yield self.spark.read.json(for_spark(landed), schema, mode="FAILFAST").toDF(*names, label)
        finally:
            landed.unlink(missing_ok=True)

    def overview(self) -> DataFrame:
        shown = ("table", "status", "rows", "detail")
        return self.table([{name: getattr(one, name) for name in shown} for one in self.star.built])

    def finish(self) -> str:
        self.summary = json.loads(json.dumps(self.summary | self.star.summary()))
        return super().finish()


def for_spark(path: Path) -> str:
    """Spark knows Fabric's default lakehouse by relative paths, and not by its mount."""
    return path.as_posix().removeprefix("/lakehouse/default/")
