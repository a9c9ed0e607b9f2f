"""Split rows into the data files of a partitioned Delta table."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

import polars as pl

from lakewash.engines.relations import Values
from lakewash.engines.staging import PROLEPTIC_CALENDAR, sink

_LONGEST_FOLDER = 200


@dataclass(frozen=True)
class DataFile:
    """A Parquet file that waits to be moved into a table."""

    file: Path
    partition: dict[str, str | None] = field(default_factory=dict)

    def new_name(self) -> str:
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
