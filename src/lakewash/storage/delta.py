"""Delta tables in a lakehouse folder. The engine's Parquet files are moved in and committed, never encoded twice."""

import json
import shutil
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from deltalake import CommitProperties, DeltaTable, Schema
from deltalake.transaction import AddAction, create_table_with_add_actions

from lakewash.engines.staging import scan, sink, staged_file
from lakewash.storage.folder import FolderStore, storing
from lakewash.storage.record import KEY, Record
from lakewash.storage.sources.delta import delta_rows, is_delta
from lakewash.storage.sources.scratch import Scratch
from lakewash.storage.store import State, last_record


@dataclass
class DeltaStore(FolderStore[pl.LazyFrame]):
    """`scratch` is the folder where the engine staged its answers."""

    scratch: Path

    def _open(self, output: str, version: int | None = None) -> DeltaTable | None:
        path = self.target.table(output)
        return DeltaTable(path, version) if is_delta(path) and DeltaTable.is_deltatable(str(path)) else None

    def state(self, output: str) -> State | None:
        with storing(self.target.table(output)):
            if not (table := self._open(output)):
                return None
            return State(table.version(), last_record(table.history(1)) or last_record(table.history()))

    def rows(self, output: str, version: int | None = None) -> pl.LazyFrame:
        path = self.target.table(output)
        with storing(path):
            table, folder = DeltaTable(path, version), self.scratch / uuid.uuid4().hex
            folder.mkdir()
            return delta_rows(path, table, Scratch(folder))

    def fits(self, output: str, rows: pl.LazyFrame) -> bool:
        table = self._open(output)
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
        path = self.target.table(output)
        with storing(path):
            files = [staged_file(self.scratch, output)]
            if after is not None:
                both = pl.concat([after.head(0), rows.head(0)], how="diagonal_relaxed").collect_schema()
                files = [self.scratch / f"{output}-{part}.parquet" for part in ("earlier", "now")]
                for part, file in zip((after, rows), files, strict=True):
                    sink(pl.concat([pl.LazyFrame(schema=both), part], how="diagonal_relaxed"), file)
            path.mkdir(parents=True, exist_ok=True)
            placed = [Path(shutil.move(file, path / f"part-{uuid.uuid4()}.snappy.parquet")) for file in files]
            written = scan(placed[-1])
            schema, added = Schema.from_arrow(written.collect_schema()), [_added(file) for file in placed]
            properties = CommitProperties({KEY: record.to_json()}, max_commit_retries=0)
            table = self._open(output)
            if table and (
                append or not (table.metadata().partition_columns or table.protocol().min_reader_version > 1)
            ):
                table.create_write_transaction(
                    [*added], "append" if append else "overwrite", schema, commit_properties=properties
                )
            else:
                create_table_with_add_actions(
                    str(path), schema, added, "overwrite" if table else "error", commit_properties=properties
                )
        return written


def _added(file: Path) -> AddAction:
    """The statistics hold no values, so that the log never reveals one."""
    rows = scan(file).select(pl.len()).collect().item()
    return AddAction(
        file.name, file.stat().st_size, {}, int(time.time() * 1000), True, json.dumps({"numRecords": rows})
    )
