"""Where the Polars engine puts the results of queries: in memory, or in Parquet files ready to be committed."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path

import polars as pl
from polars.io.plugins import register_io_source

# Without this, Spark 3 refuses dates before 1582 and timestamps before 1900, unsure of which calendar they use.
PROLEPTIC_CALENDAR = {"org.apache.spark.version": "3.5.0"}
_SLICE_ROWS = 50_000
"""The rows handed to the Parquet writer at a time. Polars queues a number of frames, whatever their size."""


def staged_file(scratch: Path, query: str) -> Path:
    """The Parquet file in a scratch folder that holds a query's rows."""
    return scratch / f"{query}.parquet"


def sink(rows: pl.LazyFrame, file: Path) -> pl.LazyFrame:
    """Write rows to a Parquet file that Spark can read, and return a scan of that file."""
    rows.sink_parquet(file, compression="snappy", metadata=PROLEPTIC_CALENDAR)
    return scan(file)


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
    failures: list[BaseException] = []

    def streamed_rows(*_: object) -> Iterator[pl.DataFrame]:
        try:
            for batch in chain([first_batch], batches):
                for query, files in waiting.items():
                    file = scratch / f"{query}-{len(files)}.arrow"
                    batch[query].write_ipc(file)
                    files.append(file)
                yield from batch[streamed].iter_slices(_SLICE_ROWS)
        except Exception as error:  # It is raised below, since Polars would wrap it in an error of its own.
            failures.append(error)

    source = register_io_source(streamed_rows, schema=first_batch[streamed].schema)
    results = {streamed: sink(source, staged_file(scratch, streamed))}
    if failures:
        raise failures[0]
    for query, files in waiting.items():
        results[query] = sink(pl.scan_ipc(files, glob=False, hive_partitioning=False), staged_file(scratch, query))
    return results
