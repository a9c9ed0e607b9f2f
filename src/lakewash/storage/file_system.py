"""The file system under a store, and the one for this machine. OneLake's is in `onelake/file_system.py`."""

import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Protocol

import polars as pl
from deltalake import DeltaTable
from deltalake.exceptions import DeltaError
from filelock import FileLock

from lakewash.engines.sinks import scan
from lakewash.errors import StorageError, UsageError
from lakewash.files import save_whole
from lakewash.readers.delta import open_table, scan_in_place, whole_files
from lakewash.readers.errors import system_cause

LOCK_SECONDS = 600


class FileSystem(Protocol):
    """The files and folders of a lakehouse, and the way in which delta-rs reaches its tables."""

    def where(self, path: Path) -> str:
        """The path or URL, for people to read."""

    def reporting_errors(self, path: Path) -> AbstractContextManager[None]:
        """Turn a library's failure in the block into an error that names the path."""

    def entries(self, folder: Path) -> dict[str, bool]:
        """Whether each name in a folder is a folder itself. Empty if there is no such folder."""

    def read_text(self, path: Path) -> str | None:
        """A file's text, or None if there is no such file."""

    def write_text(self, path: Path, text: str) -> None:
        """Write a file, and any folders above it."""

    def move(self, old: Path, new: Path) -> None:
        """Rename a folder."""

    def remove(self, folder: Path) -> None:
        """Delete a folder and all that is in it, if it exists."""

    def lock(self, folder: Path) -> AbstractContextManager[object]:
        """Keep out the other runs that lock the same folder, if this file system can."""

    def table_location(self, folder: Path) -> tuple[str, dict[str, str] | None]:
        """The URI and the storage options that delta-rs needs for a table."""

    def open_table(self, folder: Path) -> DeltaTable | None:
        """The Delta table in a folder, or None if it has none."""

    def scan_table(self, folder: Path, table: DeltaTable) -> pl.LazyFrame | None:
        """A table's rows straight from its Parquet files, or None if they must be read through delta-rs."""

    def put_data_file(self, file: Path, path: Path) -> pl.LazyFrame:
        """Put a local Parquet file at a path, and return its rows as they can be read from there."""


class LocalFileSystem:
    """The `FileSystem` of this machine."""

    def where(self, path: Path) -> str:
        return str(path)

    @contextmanager
    def reporting_errors(self, path: Path) -> Iterator[None]:
        try:
            yield
        except (OSError, DeltaError, pl.exceptions.ComputeError) as error:
            cause = system_cause(error) or str(error).strip().splitlines()[0].rstrip(".")
            raise StorageError(f"Cannot use {path}: {cause}.") from error

    def entries(self, folder: Path) -> dict[str, bool]:
        with self.reporting_errors(folder):
            return {path.name: path.is_dir() for path in folder.iterdir()} if folder.is_dir() else {}

    def read_text(self, path: Path) -> str | None:
        return path.read_text(encoding="utf-8") if path.is_file() else None

    def write_text(self, path: Path, text: str) -> None:
        with self.reporting_errors(path):
            save_whole(path, text)

    def move(self, old: Path, new: Path) -> None:
        with self.reporting_errors(old):
            new.parent.mkdir(parents=True, exist_ok=True)
            old.rename(new)

    def remove(self, folder: Path) -> None:
        with self.reporting_errors(folder):
            if folder.exists():
                shutil.rmtree(folder)

    def lock(self, folder: Path) -> AbstractContextManager[object]:
        with self.reporting_errors(folder):
            folder.mkdir(parents=True, exist_ok=True)
            return FileLock(folder / ".lock").acquire(LOCK_SECONDS)

    def table_location(self, folder: Path) -> tuple[str, dict[str, str] | None]:
        return str(folder.resolve()), None

    def open_table(self, folder: Path) -> DeltaTable | None:
        # Commits end in .json and checkpoints in .parquet. A first commit that was cut short ends in "#1".
        if not any((folder / "_delta_log").glob("[0-9]*[nt]")):
            return None
        try:
            return open_table(folder)
        except (UsageError, DeltaError) as error:
            if system_cause(error):
                raise
            raise StorageError(
                f"Cannot use {folder}: its Delta log is damaged. Put the log back from a copy, or move the table away "
                "and clean all its files again."
            ) from error

    def scan_table(self, folder: Path, table: DeltaTable) -> pl.LazyFrame | None:
        rows = scan_in_place(folder, table)
        if rows is None and whole_files(folder, table) is None:
            raise StorageError(
                f"Cannot use {folder}: one of its Parquet files is missing or cut short. Restore an earlier version, "
                "or clean all its files again with --replace."
            )
        return rows

    def put_data_file(self, file: Path, path: Path) -> pl.LazyFrame:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            return scan(Path(shutil.move(file, path)))
        except OSError:
            path.unlink(missing_ok=True)  # Half a copy would keep a full disk full.
            raise
