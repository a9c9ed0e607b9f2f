"""The Delta writer of the Polars engine. Its Parquet files are moved into the table, and then committed to its log."""

import json
import re
import tempfile
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote, unquote

import polars as pl
from arro3.core import Schema as ArrowSchema
from deltalake import CommitProperties, DeltaTable, PostCommitHookProperties
from deltalake.transaction import AddAction, create_table_with_add_actions

from lakewash.engines.extremes import Extremes
from lakewash.engines.origins import Measured, origin_of
from lakewash.engines.polars_relations import PolarsRelations
from lakewash.engines.sinks import parquet_options, scan, sink, staged_file
from lakewash.errors import UsageError
from lakewash.readers.delta import files_of, scan_data_files
from lakewash.runtime.state import Record, State
from lakewash.runtime.tables import Layout, overtaken
from lakewash.storage.compaction import LARGEST_BYTES, only_warning, size_limits
from lakewash.storage.definition import Definition
from lakewash.storage.delta_log import Commit, DataFile, DeltaLog, Partition, Snapshot, now, partition_of
from lakewash.storage.file_system import FileSystem
from lakewash.storage.lakehouse import RANDOM_FOLDERS, Target, needs_random_folders
from lakewash.storage.statistics import file_statistics

_LONGEST_FOLDER = 200
_COMMIT_ATTEMPTS = 3
_SAMPLE_ROWS = 1_000
_PARTITION_GROUP_ROWS = 100_000
_OLD_CALENDAR = {"org.apache.spark.legacyDateTime", "org.apache.spark.legacyINT96"}
"""What Spark notes in a file whose early dates are Julian. Only Spark can rewrite such a file."""
_NO_LOG_UPKEEP = PostCommitHookProperties(create_checkpoint=False, cleanup_expired_logs=False)


@dataclass(frozen=True)
class _LocalFile:
    """A Parquet file that waits to be moved into a table."""

    file: Path
    partition: Partition = ()
    extremes: Extremes | None = None
    """What was measured of its rows while it was written."""

    def new_name(self) -> str:
        """A path for it in the table. Readers take the values from the log; the folders repeat them for people."""
        folders = []
        for column, value in self.partition:
            text = "__HIVE_DEFAULT_PARTITION__" if value is None else value
            folder = f"{quote(column, '')}={quote(text, '')}"[:_LONGEST_FOLDER]
            folders.append(re.sub(r"\.$", "%2E", folder))  # OneLake and Windows mishandle a name that ends in a dot.
        return "/".join([*folders, f"part-{uuid.uuid4()}.snappy.parquet"])


@dataclass
class DeltaRsWriter:
    """The Delta writer for tables on any `FileSystem`. `scratch` is the folder where the engine stages its rows."""

    target: Target
    files: FileSystem
    scratch: Path
    column_metadata: dict[str, dict[str, dict[str, str]]] = field(default_factory=dict, init=False)
    """For an output, the metadata that its writes give to some of its columns."""
    _seen: dict[str, Snapshot | None] = field(default_factory=dict, init=False)
    """Each table when its state was last asked for. A write fails if the table's rows have changed since."""
    _replaced: set[str] = field(default_factory=set, init=False)
    """The tables whose last write here was of all their rows, which leaves nothing to compact."""

    @property
    def sql(self) -> PolarsRelations:
        return PolarsRelations(self.scratch)

    def relocated(self, target: Target) -> Self:
        return replace(self, target=target)

    def where(self, output: str) -> str:
        return self.files.where(self.target.table(output))

    def log(self, output: str) -> DeltaLog:
        folder = self.target.table(output)
        log: DeltaLog = self.files.logs.setdefault(folder, DeltaLog(self.files, folder))
        return log

    def state(self, output: str) -> State | None:
        with self._reporting_errors(output):
            log = self.log(output)
            snapshot = self._seen[output] = log.latest()
            return log.state(snapshot.version) if snapshot else None

    def rows(self, output: str, version: int | None = None) -> pl.LazyFrame:
        with self._reporting_errors(output):
            return self.log(output).rows(version)

    def write(
        self, output: str, rows: pl.LazyFrame, record: Record, layout: Layout, staged: bool = False
    ) -> pl.LazyFrame:
        with self._reporting_errors(output):
            before = self.log(output).latest()
            definition = self._definition_after(output, before, rows.collect_schema(), layout)
            if output in self.column_metadata:
                definition = definition.with_column_metadata(self.column_metadata[output])
            if staged and not (definition.partition_by or definition.maps_columns):
                origin = origin_of(rows)
                extremes = origin.extremes if isinstance(origin, Measured) else None
                local_files = [_LocalFile(staged_file(self.scratch, output), extremes=extremes)]
            else:
                local_files = _write_data_files(rows, definition, self.scratch)
                if staged:  # The scratch folder will not last.
                    rows, staged = rows.collect().lazy(), False
            added, placed_rows = [], pl.LazyFrame(schema=rows.collect_schema())
            for local in local_files:
                count, entry = _entry(local, definition)
                if count or not (before and layout.append):
                    placed_rows = self.files.put_data_file(local.file, self.target.table(output) / entry.path)
                    added.append(entry)
                else:
                    local.file.unlink()
            self._commit(output, before, Commit("WRITE", definition, added, user_metadata=record.to_json()), layout)
        if layout.replaces_all:
            self._replaced.add(output)
        else:
            self._replaced.discard(output)
        return placed_rows if staged else rows

    def check_write(self, output: str, rows: pl.LazyFrame, layout: Layout) -> None:
        """Refuse now what `write` would refuse, so that a load can ask before its first commit."""
        with self._reporting_errors(output):
            before = self.log(output).latest()
            if before:
                self._definition_after(output, before, rows.collect_schema(), layout)

    def compact(self, output: str) -> None:
        """Merge the table's small files if they have piled up. A failure is logged, and not raised."""
        if output not in self._replaced:
            with only_warning("compact", self.where(output)):
                self.merge_files(output)

    def merge_files(self, output: str, thorough: bool = False) -> None:
        """Merge the files that `size_limits` picks, in one OPTIMIZE commit. It gives way to any other commit."""
        log = self.log(output)
        with self._reporting_errors(output):
            before = log.latest()
            groups = list(_merge_groups(before.files, thorough)) if before else []
            if not (before and groups):
                return
            before.definition.check_writable(self.where(output), removes_rows=False)
            before.definition.check_columns(self.where(output))
            added: list[DataFile] = []
            removed: list[DataFile] = []
            for group in groups:
                with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
                    copies = [(file, self.files.local_copy(log.folder / file.path, Path(folder))) for file in group]
                    usable = {copy: file for file, copy in copies if not _has_old_calendar(copy)}
                    if len(usable) < 2:
                        continue
                    merged = _LocalFile(Path(folder, "merged.parquet"), group[0].partition)
                    _copy_rows(list(usable), before.definition, merged.file)
                    _, entry = _entry(merged, before.definition)
                    self.files.put_data_file(merged.file, log.folder / entry.path)
                added.append(entry)
                removed += usable.values()
            if added and not log.commit(before, Commit("OPTIMIZE", before.definition, added, removed)):
                for file in added:
                    self.files.remove_file(log.folder / file.path)

    def table(self, output: str, version: int | None = None) -> DeltaTable:
        """The table at that version, by default its latest. It is an error if there is no such table or version."""
        with self._reporting_errors(output):
            table = self.files.open_table(self.target.table(output))
            if not table:
                raise UsageError(f"{self.where(output)} is not a Delta table.")
            if version is None:
                return table
            if not 0 <= version <= table.version():
                raise UsageError(f"{self.where(output)} has no version {version}. Its latest is {table.version()}.")
            table.load_as_version(version)
            return table

    def history(self, output: str) -> list[dict[str, Any]]:
        """The table's commits, latest first."""
        with self._reporting_errors(output):
            return list(self.table(output).history())

    def check_restorable(self, output: str, version: int) -> None:
        """Refuse a version that has lost files. A vacuum deletes those that only earlier versions use."""
        paths = [self.target.table(output) / unquote(name) for name in files_of(self.table(output, version))["path"]]
        present = {folder: self.files.entries(folder) for folder in {path.parent for path in paths}}
        if any(path.name not in present[path.parent] for path in paths):
            raise UsageError(
                f"Version {version} of {self.where(output)} has lost files, as a vacuum does. Nothing was changed."
            )

    def restore(self, output: str, version: int, record: Record) -> int:
        """Bring back a version's rows in a new commit, and return that commit's version."""
        with self._reporting_errors(output):
            table = self.table(output)
            if table.metadata().partition_columns and not all(map(str.isascii, files_of(table)["path"])):
                raise UsageError(  # delta-rs would misspell the paths, and the old rows would stay.
                    f"Spark has put accents in the folders of {self.where(output)}, so only Spark can restore it."
                )
            properties = _commit_properties(record.to_json())
            self.files.check_locks()
            table.restore(version, commit_properties=properties, post_commithook_properties=_NO_LOG_UPKEEP)
            return table.version()

    def _definition_after(self, output: str, before: Snapshot | None, columns: pl.Schema, layout: Layout) -> Definition:
        """What a write makes of the table's definition. It refuses a table that it cannot write to."""
        if before is None:
            types = self.sql.types(pl.LazyFrame(schema=columns))
            properties = {f"delta.{RANDOM_FOLDERS}": "true"} if needs_random_folders(layout.partition_by, types) else {}
            return Definition([], [], properties).holding(columns, layout.partition_by)
        before.definition.check_writable(self.where(output), removes_rows=not layout.append)
        if layout.replaces_all:
            definition = before.definition.holding(columns, layout.partition_by)
        else:
            definition = before.definition.without_text_statistics()
        definition.check_columns(self.where(output))
        return definition

    def _commit(self, output: str, before: Snapshot | None, commit: Commit, layout: Layout) -> None:
        """Commit a write that was prepared on `before`. Only upkeep may have come between."""
        log = self.log(output)
        seen = self._seen.pop(output, before)
        if seen is None or before is None:
            if seen or log.latest():
                raise overtaken(self.where(output))
            self._create(output, commit)
            return
        mode = "Append" if layout.append else "Overwrite"
        commit = replace(commit, parameters={"mode": mode, "partitionBy": json.dumps(commit.definition.partition_by)})
        latest: Snapshot | None = before
        for _ in range(_COMMIT_ATTEMPTS):
            if not (latest and latest.definition == before.definition and log.has_same_rows(seen, latest)):
                break
            if log.commit(latest, replace(commit, removed=_replaced_files(latest, layout))):
                return
            latest = log.latest()
        raise overtaken(self.where(output))

    def _create(self, output: str, commit: Commit) -> None:
        uri, options = self.files.table_location(self.target.table(output))
        added = [
            AddAction(file.path, file.size, dict(file.partition), file.modified, True, file.statistics or "")
            for file in commit.added
        ]
        self.files.check_locks()
        create_table_with_add_actions(
            uri,
            commit.definition.schema,
            added,
            "error",
            commit.definition.partition_by,
            configuration=commit.definition.properties,
            storage_options=options,
            commit_properties=_commit_properties(commit.user_metadata),
            post_commithook_properties=_NO_LOG_UPKEEP,
        )

    def _reporting_errors(self, output: str) -> AbstractContextManager[None]:
        return self.files.reporting_errors(self.target.table(output))


def _write_data_files(rows: pl.LazyFrame, definition: Definition, scratch: Path) -> list[_LocalFile]:
    """Write the rows into the scratch folder, with separate files for each partition."""
    names = definition.physical_names
    if definition.maps_columns:
        rows = rows.rename(names).select(names.values())
    if not definition.partition_by:
        file = scratch / f"{uuid.uuid4()}.parquet"
        if definition.maps_columns:
            rows.sink_parquet(file, **_file_options(definition))
        else:
            sink(rows, file)
        return [_LocalFile(file)]
    local_files: list[_LocalFile] = []

    def new_file(part: pl.FileProviderArgs) -> Path:
        file = scratch / f"{uuid.uuid4()}.parquet"
        local_files.append(_LocalFile(file, partition_of(definition, part.partition_keys.row(0))))
        return file

    key = [names[name] for name in definition.partition_by]
    parts = pl.PartitionBy(scratch, file_path_provider=new_file, key=key, include_key=False)
    # Polars holds a row group of every partition at once. So they begin small, and each file is then regrouped.
    options = _file_options(definition)
    group_rows = min(options["row_group_size"], _PARTITION_GROUP_ROWS)
    options["row_group_size"] = group_rows
    rows.sink_parquet(parts, **options)
    for local in local_files:
        if scan(local.file).select(pl.len()).collect().item() > group_rows:
            _rewrite(local.file, definition)
    return local_files


def _file_options(definition: Definition, sample: pl.DataFrame | None = None) -> dict[str, Any]:
    """How Polars is to write a data file of that table."""
    columns, ids = definition.file_schema, definition.field_ids
    options = parquet_options(columns, sample)
    if ids:
        fields = ArrowSchema.from_arrow(columns)
        numbered = [fields.field(name).with_metadata({"PARQUET:field_id": str(ids[name])}) for name in columns]
        options["arrow_schema"] = ArrowSchema(numbered)
    return options


def _entry(local: _LocalFile, definition: Definition) -> tuple[int, DataFile]:
    """Make a file ready for the table. Returns its number of rows, and its entry in the log, under a new name."""
    names = definition.physical_names
    measured = [names[name] for name in definition.measured_columns]
    statistics = file_statistics(scan(local.file), measured, local.extremes)
    if statistics.has_nan:  # Parquet's own bounds leave NaN out, and Spark and delta-rs would skip its rows by them.
        _rewrite(local.file, definition, statistics=False)
    uri = quote(local.new_name(), "/=")
    return statistics.rows, DataFile(uri, local.file.stat().st_size, local.partition, now(), statistics.json)


def _replaced_files(snapshot: Snapshot, layout: Layout) -> list[DataFile]:
    """The files that a write with that layout removes."""
    if layout.replaces_all:
        return snapshot.files
    partitions = {partition_of(snapshot.definition, values) for values in layout.replaced or ()}
    return [file for file in snapshot.files if file.partition in partitions] if partitions else []


def _merge_groups(files: Sequence[DataFile], thorough: bool) -> Iterator[list[DataFile]]:
    """The files to merge, in groups that each become one file. Oldest first, which keeps their ranges of keys apart."""
    partitions: dict[Partition, list[DataFile]] = defaultdict(list)
    for file in sorted(files, key=lambda file: file.modified):
        if not file.deletion_vector and "://" not in file.uri:  # A clone's files lie in another table.
            partitions[file.partition].append(file)
    sizes = {partition: [file.size for file in members] for partition, members in partitions.items()}
    for partition, limit in size_limits(sizes, thorough).items():
        group: list[DataFile] = []
        total = 0
        for file in partitions[partition]:
            if file.size > limit:
                continue
            if total + file.size > LARGEST_BYTES:
                yield group
                group, total = [], 0
            group.append(file)
            total += file.size
        yield group


def _has_old_calendar(file: Path) -> bool:
    with file.open("rb") as content:
        return bool(_OLD_CALENDAR & pl.read_parquet_metadata(content).keys())


def _copy_rows(files: Sequence[Path], definition: Definition, to: Path, statistics: bool = True) -> None:
    """Write the rows of some data files to one, in full row groups."""
    rows = scan_data_files(files, definition.file_schema)
    rows.sink_parquet(to, statistics=statistics, **_file_options(definition, rows.head(_SAMPLE_ROWS).collect()))


def _rewrite(file: Path, definition: Definition, statistics: bool = True) -> None:
    copy = file.with_suffix(".rewritten")
    _copy_rows([file], definition, copy, statistics)
    copy.replace(file)


def _commit_properties(record: str | None) -> CommitProperties:
    """The record goes in `userMetadata`, the only field of a commit that both Spark and delta-rs can write."""
    return CommitProperties({"userMetadata": record}, max_commit_retries=0)
