"""Temporary files that last as long as a source is open."""

from collections.abc import Iterable, Sequence
from itertools import count, groupby
from pathlib import Path

import polars as pl

from lakewash.readers.limits import MIB

_MOST_SCANS = 32
"""Polars starts a thread for each scan in a query, and stalls when there are hundreds."""
_SMALL_SOURCE = 128 * MIB
_BYTES_PER_CELL = 16
"""What Polars uses for a text value besides the text itself."""


class Scratch:
    """Temporary storage for rows: in memory up to a budget of bytes, and in a folder beyond it."""

    def __init__(self, folder: Path, memory: int = 64 * MIB) -> None:
        self._folder = folder
        self._memory = memory
        self._file_numbers = count()

    def expect(self, source_bytes: int) -> None:
        """Raise the budget for a small source, whose table the engine will hold in memory anyway."""
        if source_bytes < _SMALL_SOURCE:
            self._memory *= 6

    def new_file(self) -> Path:
        """Return an unused path in the folder."""
        return self._folder / str(next(self._file_numbers))

    def land(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        """Stream a query's result into a file, and return a scan of that file."""
        path = self.new_file()
        rows.sink_ipc(path)
        return pl.scan_ipc(path, glob=False)

    def stack(self, batches: Iterable[pl.DataFrame]) -> pl.LazyFrame:
        """Store one or more batches and return them as one frame, matching their columns by name."""
        parts: list[pl.LazyFrame] = []
        for (_, in_memory), similar in groupby(batches, lambda batch: (batch.schema, self._has_room(batch))):
            if in_memory:
                parts += [batch.lazy() for batch in similar]
            else:
                files = [self._spill(batch) for batch in similar]
                parts.append(pl.scan_parquet(files, glob=False, hive_partitioning=False))
        return pl.concat(parts, how="diagonal")

    def compact(self, frames: Sequence[pl.LazyFrame]) -> list[pl.LazyFrame]:
        """Return the rows of many small frames in few enough frames for one query."""
        if len(frames) <= _MOST_SCANS:
            return list(frames)
        groups = (frames[start : start + _MOST_SCANS] for start in range(0, len(frames), _MOST_SCANS))
        return [self.stack(pl.concat(group, how="diagonal").collect() for group in groups)]

    def _has_room(self, batch: pl.DataFrame) -> bool:
        """Charge a batch to the budget, and return whether it fitted."""
        self._memory -= int(batch.estimated_size()) + _BYTES_PER_CELL * batch.height * batch.width
        return self._memory >= 0

    def _spill(self, batch: pl.DataFrame) -> Path:
        path = self.new_file()
        batch.write_parquet(path, compression="lz4", statistics=False)
        return path
