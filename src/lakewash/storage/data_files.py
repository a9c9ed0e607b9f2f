"""The data files of a Delta table: making them from rows, and what the log says of them."""

import json
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote

import polars as pl
from deltalake import DeltaTable
from deltalake.transaction import AddAction, RemoveAction

from lakewash.engines.relations import Values
from lakewash.engines.staging import PROLEPTIC_CALENDAR, scan, sink
from lakewash.storage.sources.delta import files_of
from lakewash.storage.store import Layout

_LONGEST_FOLDER = 200


@dataclass(frozen=True)
class DataFile:
    """A Parquet file that waits to be moved into a table."""

    file: Path
    partition: dict[str, str | None] = field(default_factory=dict)

    def action(self) -> AddAction:
        """The statistics hold no values, so that the log never reveals one."""
        statistics = json.dumps({"numRecords": scan(self.file).select(pl.len()).collect().item()})
        return AddAction(self._new_name(), self.file.stat().st_size, self.partition, _now(), True, statistics)

    def _new_name(self) -> str:
        """Readers take the values from the log. The folders repeat them for people, as Spark's do."""
        values = {name: "__HIVE_DEFAULT_PARTITION__" if one is None else one for name, one in self.partition.items()}
        folders = (f"{quote(name, '')}={quote(one, '')}"[:_LONGEST_FOLDER] for name, one in values.items())
        return "/".join([*folders, f"part-{uuid.uuid4()}.snappy.parquet"])


def partition(columns: Sequence[str], values: Values) -> dict[str, str | None]:
    """The values as the log spells them."""
    texts = (None if one is None else str(one).lower() if isinstance(one, bool) else str(one) for one in values)
    return dict(zip(columns, texts, strict=True))


def data_files(rows: pl.LazyFrame, partition_by: Sequence[str], scratch: Path) -> list[DataFile]:
    if not partition_by:
        sink(rows, file := scratch / f"{uuid.uuid4()}.parquet")
        return [DataFile(file)]
    files: list[DataFile] = []

    def place(args: pl.FileProviderArgs) -> Path:
        files.append(
            one := DataFile(scratch / f"{uuid.uuid4()}.parquet", partition(partition_by, args.partition_keys.row(0)))
        )
        return one.file

    parts = pl.PartitionBy(scratch, file_path_provider=place, key=partition_by, include_key=False)
    rows.sink_parquet(parts, compression="snappy", metadata=PROLEPTIC_CALENDAR)
    return files


def removals(table: DeltaTable, layout: Layout) -> list[RemoveAction]:
    if not layout.replaced:
        return []
    columns = (f"partition.{name}" for name in layout.partition_by)
    files = files_of(table)[["path", "size_bytes", *columns]]
    return [
        RemoveAction(unquote(path), True, _now(), size, partition(layout.partition_by, tuple(values)))
        for path, size, *values in files.iter_rows()
        if tuple(values) in layout.replaced
    ]


def _now() -> int:
    return int(time.time() * 1000)
