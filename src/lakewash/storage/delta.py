"""Delta tables in a lakehouse folder. The engine's Parquet files are moved in and committed, never encoded twice."""

import shutil
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal
from urllib.parse import unquote

import polars as pl
from deltalake import CommitProperties, DeltaTable, Schema
from deltalake.exceptions import DeltaError
from deltalake.transaction import AddAction, RemoveAction, create_table_with_add_actions

from lakewash.engines.polars_relations import PolarsRelations
from lakewash.engines.staging import scan, staged_file
from lakewash.errors import StorageError, UsageError
from lakewash.storage.data_files import DataFile, data_files, removals
from lakewash.storage.folder import FolderStore, storing
from lakewash.storage.record import KEY, Record, State, last_record
from lakewash.storage.sources.delta import files_of, open_table, scan_in_place, streamed, whole_files
from lakewash.storage.sources.failures import system_cause
from lakewash.storage.store import PLAIN_FOLDERS, Layout, overtaken


@dataclass
class DeltaStore(FolderStore[pl.LazyFrame]):
    """`scratch` is the folder where the engine staged its answers."""

    scratch: Path
    _seen: dict[str, int | None] = field(default_factory=dict, init=False)
    """The version of each table when its state was last asked for. A write goes on that version or on none."""

    @property
    def sql(self) -> PolarsRelations:
        return PolarsRelations()

    def delta(self, output: str) -> DeltaTable | None:
        path = self.target.table(output)
        if not any((path / "_delta_log").glob("[0-9]*[nt]")):  # A first commit that was cut short ends in "#1".
            return None
        try:
            return open_table(path)
        except (UsageError, DeltaError) as error:
            if system_cause(error):
                raise
            raise StorageError(
                f"Cannot use {path}: its Delta log is damaged. Put the log back from a copy, or move the table away "
                "and clean all its files again."
            ) from error

    def state(self, output: str) -> State | None:
        if not output:
            self.settle()
        with self._using(output):
            table = self.delta(output)
            self._seen[output] = table.version() if table else None
            if not table:
                return None
            return State(table.version(), last_record(table.history(1)) or last_record(table.history()))

    def rows(self, output: str, version: int | None = None) -> pl.LazyFrame:
        def at(version: int | None) -> DeltaTable:
            uri, options = self._location(output)
            return DeltaTable(uri, version, options)

        with self._using(output):
            rows = self._scan(output, table := at(version))
            return streamed(lambda: at(table.version())) if rows is None else rows

    def version(self, output: str, version: int | None) -> DeltaTable:
        with self._using(output):
            if not (table := self.delta(output)):
                raise UsageError(f"{self.where(output)} is not a Delta table.")
            if version is None:
                return table
            if not 0 <= version <= table.version():
                raise UsageError(f"{self.where(output)} has no version {version}. Its latest is {table.version()}.")
            table.load_as_version(version)
            return table

    def history(self, output: str) -> list[dict[str, Any]]:
        with self._using(output):
            return [*self.version(output, None).history()]

    def check_whole(self, output: str, version: int) -> None:
        """A vacuum deletes the files that only earlier versions use."""
        table = self.version(output, version)
        files = [Path(unquote(name)) for name in files_of(table)["path"]]
        present = {
            folder: self._entries(self.target.table(output) / folder) for folder in {one.parent for one in files}
        }
        if any(one.name not in present[one.parent] for one in files):
            raise UsageError(
                f"Version {version} of {self.where(output)} has lost files, as a vacuum does. Nothing was changed."
            )

    def restore(self, output: str, version: int, record: Record) -> int:
        """Returns the new version."""
        with self._using(output):
            table = self.version(output, None)
            self._check_removable(output, table)
            table.restore(version, commit_properties=_properties(record))
            return table.version()

    def folders(self, inside: Path) -> list[str]:
        """The folders in one of the lakehouse's."""
        return sorted(name for name, is_folder in self._entries(self.target.lakehouse / inside).items() if is_folder)

    def write(
        self, output: str, rows: pl.LazyFrame, record: Record, layout: Layout, staged: bool = False
    ) -> pl.LazyFrame:
        with self._using(output):
            files = (
                [DataFile(staged_file(self.scratch, output))]
                if staged
                else data_files(rows, layout.partition_by, self.scratch)
            )
            placed = self._commit(output, files, rows.collect_schema(), record, layout)
        return placed[0] if staged else rows

    def _commit(
        self, output: str, files: list[DataFile], columns: pl.Schema, record: Record, layout: Layout
    ) -> list[pl.LazyFrame]:
        schema, added, by = Schema.from_arrow(columns), [one.action() for one in files], [*layout.partition_by]
        placed = [self._place(one.file, output, add.path) for one, add in zip(files, added, strict=True)]
        properties = _properties(record)
        table, whole = self.delta(output), not layout.append and layout.replaced is None
        if output in self._seen and self._seen.pop(output) != (table.version() if table else None):
            raise overtaken(self.where(output))
        if table and not layout.append:
            self._check_removable(output, table)
        if table and not (
            whole and (table.metadata().partition_columns != by or table.protocol().min_reader_version > 1)
        ):
            actions: list[AddAction | RemoveAction] = [*added, *removals(table, layout)]
            table.create_write_transaction(
                actions, "overwrite" if whole else "append", schema, by, commit_properties=properties
            )
        else:
            uri, options = self._location(output)
            mode: Literal["overwrite", "error"] = "overwrite" if table else "error"
            plain = layout.needs_plain_folders(self.sql.types(pl.LazyFrame(schema=columns)))
            create_table_with_add_actions(
                uri,
                schema,
                added,
                mode,
                by,
                configuration={f"delta.{PLAIN_FOLDERS}": "true"} if plain else None,
                storage_options=options,
                commit_properties=properties,
            )
        return placed

    def _check_removable(self, output: str, table: DeltaTable) -> None:
        """delta-rs would spell such a path another way when it removed it, and the old rows would stay."""
        if table.metadata().partition_columns and not all(map(str.isascii, files_of(table)["path"])):
            raise UsageError(
                f"Spark has put accents in the folders of {self.where(output)}, so only Spark can replace its rows. "
                "Use --engine spark, or delete the table."
            )

    # What a store that is not a local folder does in its own way.

    def _using(self, output: str) -> AbstractContextManager[None]:
        return storing(self.target.table(output))

    def _location(self, output: str) -> tuple[str, dict[str, str] | None]:
        """The table's URI and storage options."""
        return str(self.target.table(output).resolve()), None

    def _scan(self, output: str, table: DeltaTable) -> pl.LazyFrame | None:
        rows = scan_in_place(path := self.target.table(output), table)
        if rows is None and whole_files(path, table) is None:
            raise StorageError(
                f"Cannot use {path}: one of its Parquet files is missing or cut short. Restore an earlier version, "
                "or clean all its files again with --replace."
            )
        return rows

    def _place(self, file: Path, output: str, name: str) -> pl.LazyFrame:
        """Put a data file into the table's folder, and give its rows as they can be read from there."""
        (placed := self.target.table(output) / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            return scan(Path(shutil.move(file, placed)))
        except OSError:
            placed.unlink(missing_ok=True)  # Half a copy would keep a full disk full.
            raise


def _properties(record: Record) -> CommitProperties:
    return CommitProperties({KEY: record.to_json()}, max_commit_retries=0)
