"""Delta tables in a lakehouse folder. The engine's Parquet files are moved in and committed, never encoded twice."""

import json
import shutil
import time
import uuid
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import polars as pl
from deltalake import CommitProperties, DeltaTable, Schema
from deltalake.transaction import AddAction, create_table_with_add_actions

from lakewash.engines.staging import scan, sink, staged_file
from lakewash.storage.folder import FolderStore, storing
from lakewash.storage.record import KEY, Record, State, last_record
from lakewash.storage.sources.delta import is_delta, scan_in_place, streamed


@dataclass
class DeltaStore(FolderStore[pl.LazyFrame]):
    """`scratch` is the folder where the engine staged its answers."""

    scratch: Path

    def delta(self, output: str, version: int | None = None) -> DeltaTable | None:
        path = self.target.table(output)
        return DeltaTable(path, version) if is_delta(path) and DeltaTable.is_deltatable(str(path)) else None

    def state(self, output: str) -> State | None:
        with self._using(output):
            if not (table := self.delta(output)):
                return None
            return State(table.version(), last_record(table.history(1)) or last_record(table.history()))

    def rows(self, output: str, version: int | None = None) -> pl.LazyFrame:
        def at(version: int | None) -> DeltaTable:
            uri, options = self._location(output)
            return DeltaTable(uri, version, options)

        with self._using(output):
            rows = self._scan(output, table := at(version))
            return streamed(lambda: at(table.version())) if rows is None else rows

    def fits(self, output: str, rows: pl.LazyFrame) -> bool:
        with self._using(output):
            table = self.delta(output)
        return table is not None and table.schema().to_json() == Schema.from_arrow(rows.collect_schema()).to_json()

    def write(
        self,
        output: str,
        rows: pl.LazyFrame,
        record: Record,
        *,
        append: bool = False,
        after: pl.LazyFrame | None = None,
    ) -> pl.LazyFrame:
        with self._using(output):
            files = [staged_file(self.scratch, output)]
            if after is not None:
                both = pl.concat([after.head(0), rows.head(0)], how="diagonal_relaxed").collect_schema()
                files = [self.scratch / f"{output}-{part}.parquet" for part in ("earlier", "now")]
                for part, file in zip((after, rows), files, strict=True):
                    sink(pl.concat([pl.LazyFrame(schema=both), part], how="diagonal_relaxed"), file)
            schema, added = Schema.from_arrow(scan(files[-1]).collect_schema()), [_added(file) for file in files]
            placed = [self._place(file, output, one.path) for file, one in zip(files, added, strict=True)]
            properties = CommitProperties({KEY: record.to_json()}, max_commit_retries=0)
            table = self.delta(output)
            if table and (
                append or not (table.metadata().partition_columns or table.protocol().min_reader_version > 1)
            ):
                table.create_write_transaction(
                    [*added], "append" if append else "overwrite", schema, commit_properties=properties
                )
            else:
                uri, options = self._location(output)
                mode: Literal["overwrite", "error"] = "overwrite" if table else "error"
                create_table_with_add_actions(
                    uri, schema, added, mode, storage_options=options, commit_properties=properties
                )
        return placed[-1]

    # What a store that is not a local folder does in its own way.

    def _using(self, output: str) -> AbstractContextManager[None]:
        return storing(self.target.table(output))

    def _location(self, output: str) -> tuple[str, dict[str, str] | None]:
        """The table's URI and storage options."""
        return str(self.target.table(output).resolve()), None

    def _scan(self, output: str, table: DeltaTable) -> pl.LazyFrame | None:
        return scan_in_place(self.target.table(output), table)

    def _place(self, file: Path, output: str, name: str) -> pl.LazyFrame:
        """Put a data file into the table's folder, and give its rows as they can be read from there."""
        self.target.table(output).mkdir(parents=True, exist_ok=True)
        return scan(Path(shutil.move(file, self.target.table(output) / name)))


def _added(file: Path) -> AddAction:
    """The statistics hold no values, so that the log never reveals one."""
    rows = scan(file).select(pl.len()).collect().item()
    name = f"part-{uuid.uuid4()}.snappy.parquet"
    return AddAction(name, file.stat().st_size, {}, int(time.time() * 1000), True, json.dumps({"numRecords": rows}))
