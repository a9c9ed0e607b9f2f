"""Keep the answers of a pass: in memory, or in Parquet files that can be committed as they are."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import polars as pl
from polars.io.plugins import register_io_source

# Without this, Spark 3 refuses dates before 1582 and timestamps before 1900, unsure of which calendar they use.
PROLEPTIC_CALENDAR = {"org.apache.spark.version": "3.5.0"}


def staged_file(scratch: Path, query: str) -> Path:
    return scratch / f"{query}.parquet"


def sink(rows: pl.LazyFrame, file: Path) -> pl.LazyFrame:
    rows.sink_parquet(file, compression="snappy", metadata=PROLEPTIC_CALENDAR)
    return scan(file)


def restage(rows: pl.LazyFrame, scratch: Path, query: str) -> pl.LazyFrame:
    """Replace a query's staged file with `rows`, which may be read from that file."""
    replacement = staged_file(scratch, f"{query}-replacement")
    sink(rows, replacement)
    return scan(replacement.replace(staged_file(scratch, query)))


def scan(file: Path) -> pl.LazyFrame:
    return pl.scan_parquet(file.resolve(), glob=False, hive_partitioning=False)


@dataclass(frozen=True)
class Answers:
    names: list[str]
    scratch: Path | None

    def gather(self, batches: Iterator[list[pl.DataFrame]]) -> dict[str, pl.LazyFrame]:
        """Each batch has a frame for each name. The first name's are encoded as they come; the rest wait on disk."""
        if not self.scratch or not self.names:
            return {
                name: pl.concat(frames).lazy()
                for name, frames in zip(self.names, zip(*batches, strict=True), strict=True)
            }
        scratch, first = self.scratch, next(batches)
        waiting: dict[str, list[Path]] = {name: [] for name in self.names[1:]}
        failures: list[BaseException] = []

        def leading(*_: object) -> Iterator[pl.DataFrame]:
            try:
                for frames in chain([first], batches):
                    for (name, files), frame in zip(waiting.items(), frames[1:], strict=True):
                        files.append(scratch / f"{name}-{len(files)}.arrow")
                        frame.write_ipc(files[-1])
                    yield from frames[0].iter_slices(50_000)  # Polars queues frames by number, whatever their size.
            except Exception as error:  # Polars would wrap it in an error of its own.
                failures.append(error)

        answers = {
            self.names[0]: sink(
                register_io_source(leading, schema=first[0].schema), staged_file(scratch, self.names[0])
            )
        }
        if failures:
            raise failures[0]
        return answers | {
            name: sink(pl.scan_ipc(files, glob=False, hive_partitioning=False), staged_file(scratch, name))
            for name, files in waiting.items()
        }
