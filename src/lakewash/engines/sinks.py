"""Where the Polars engine puts the results of queries: in memory, or in Parquet files ready to be committed."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl
from polars.io.plugins import register_io_source

from lakewash.engines import extremes
from lakewash.engines.origins import Measured, ParquetFiles, Query, origin_of, with_origin

# Without this, Spark 3 refuses dates before 1582 and timestamps before 1900, unsure of which calendar they use.
PROLEPTIC_CALENDAR = {"org.apache.spark.version": "3.5.0"}
_SLICE_CELLS = 3_000_000
"""The values handed to the Parquet writer at a time. Polars queues a number of frames, whatever their size."""
ROW_GROUP_ROWS = 2**20
"""Direct Lake reads fastest from row groups of a million rows or more."""
_ROW_GROUP_BYTES = 400_000_000
"""The most memory that one row group's values may take. Polars holds about two groups while it writes."""
_FEWEST_ROW_GROUP_ROWS = 10_000
_VALUE_BYTES = 16
"""What Polars stores for each text besides its characters, and the most that it stores for a number."""
_GUESSED_TEXT_BYTES = 16


def staged_file(scratch: Path, query: str) -> Path:
    """The Parquet file in a scratch folder that holds a query's rows."""
    return scratch / f"{query}.parquet"


def sink(rows: pl.LazyFrame, file: Path, sample: pl.DataFrame | None = None) -> pl.LazyFrame:
    """Write rows to a Parquet file that Spark can read, and return a scan of that file.

    `sample` is some of the rows, if any are at hand, to show how wide they are.
    """
    origin, options = origin_of(rows), parquet_options(rows.collect_schema(), sample)
    if isinstance(origin, Query):
        from lakewash.engines.duckdb import write_parquet

        write_parquet(origin, file, options)
    elif isinstance(origin, ParquetFiles) and origin.is_staged:
        try:
            file.hardlink_to(origin.paths[0])
        except OSError:  # Not every file system has links.
            shutil.copyfile(origin.paths[0], file)
    else:
        rows.sink_parquet(file, **options)
    return scan(file)


def parquet_options(columns: pl.Schema, sample: pl.DataFrame | None = None) -> dict[str, Any]:
    """How Polars is to write a Delta table's data file. Wide rows get smaller row groups, which bounds the memory."""
    texts = sum(dtype in (pl.String, pl.Binary) or dtype.is_nested() for dtype in columns.dtypes())
    if sample is not None and sample.height:
        row_bytes = sample.estimated_size() / sample.height + texts * _VALUE_BYTES
    else:
        row_bytes = len(columns) * _VALUE_BYTES + texts * _GUESSED_TEXT_BYTES
    fitting = max(int(_ROW_GROUP_BYTES / max(row_bytes, 1)), _FEWEST_ROW_GROUP_ROWS)
    return {"compression": "snappy", "metadata": PROLEPTIC_CALENDAR, "row_group_size": min(fitting, ROW_GROUP_ROWS)}


def restage(rows: pl.LazyFrame, scratch: Path, query: str) -> pl.LazyFrame:
    """Replace a query's staged file with `rows`, which may be read from that file."""
    replacement = staged_file(scratch, f"{query}-replacement")
    sink(rows, replacement)
    return scan(replacement.replace(staged_file(scratch, query)))


def scan(file: Path) -> pl.LazyFrame:
    """Scan one Parquet file, taking its path literally."""
    return pl.scan_parquet(file.resolve(), glob=False, hive_partitioning=False)


def collect_results(batches: Iterable[Mapping[str, pl.DataFrame]]) -> dict[str, pl.LazyFrame]:
    """Put each query's rows together in memory. Each batch has a frame for each query."""
    frames: dict[str, list[pl.DataFrame]] = {}
    for batch in batches:
        for query, frame in batch.items():
            frames.setdefault(query, []).append(frame)
    return {query: pl.concat(parts).lazy() for query, parts in frames.items()}


def stage_results(batches: Iterator[Mapping[str, pl.DataFrame]], scratch: Path) -> dict[str, pl.LazyFrame]:
    """Write each query's rows to its staged file. Each batch has a frame for each query.

    A Polars writer pulls its own input, so only one can drive the pass. The first query's rows are therefore written as
    they come, while those of the others wait in Arrow files.
    """
    first_batch = next(batches)
    streamed, *others = first_batch
    waiting: dict[str, list[Path]] = {query: [] for query in others}
    measured: list[pl.DataFrame] = []
    failures: list[BaseException] = []

    def streamed_rows(*_: object) -> Iterator[pl.DataFrame]:
        try:
            for batch in chain([first_batch], batches):
                for query, files in waiting.items():
                    if batch[query].height:
                        file = scratch / f"{query}-{len(files)}.arrow"
                        batch[query].write_ipc(file)
                        files.append(file)
                rows = batch[streamed]
                measured.append(extremes.measure(rows.lazy()))
                yield from rows.iter_slices(max(_SLICE_CELLS // rows.width, _FEWEST_ROW_GROUP_ROWS))
        except Exception as error:  # It is raised below, since Polars would wrap it in an error of its own.
            failures.append(error)

    source = register_io_source(streamed_rows, schema=first_batch[streamed].schema)
    written = sink(source, staged_file(scratch, streamed), first_batch[streamed])
    if failures:
        raise failures[0]
    results = {streamed: with_origin(written, Measured(extremes.merge(measured)))}
    for query, files in waiting.items():
        rows = pl.scan_ipc(files, glob=False, hive_partitioning=False) if files else first_batch[query].lazy()
        results[query] = sink(rows, staged_file(scratch, query), first_batch[query])
    return results
