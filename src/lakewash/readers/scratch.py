"""Temporary files that last as long as a source is open."""

from collections.abc import Iterable, Sequence
from itertools import count, groupby
from pathlib import Path
from typing import Any

import polars as pl

from lakewash.readers.limits import MIB

MOST_SCANS = 32


class Scratch:
    """Holds rows in memory up to a budget, and in a folder beyond it."""

    def __init__(self, folder: Path, memory: int = 64 * MIB) -> None:
        self._folder = folder
        self._memory = memory
        self._numbers = count()

    def expect(self, size: int) -> None:
        """Files of so few bytes make a table that the engine will hold in memory anyway."""
        self._memory *= 6 if size < 128 * MIB else 1

    def new_file(self) -> Path:
        return self._folder / str(next(self._numbers))

    def land(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        """Run a query once, streaming, and give its result for scanning."""
        path = self.new_file()
        rows.sink_ipc(path)
        return pl.scan_ipc(path, glob=False)

    def keep(self, batches: Iterable[pl.DataFrame]) -> pl.LazyFrame:
        """Stack one or more batches, matching their columns by name."""
        parts: list[pl.LazyFrame] = []
        for (_, held), alike in groupby(batches, lambda batch: (batch.schema, self._has_room(batch))):
            placed: list[Any] = [batch.lazy() if held else self._spill(batch) for batch in alike]
            parts += placed if held else [pl.scan_parquet(placed, glob=False, hive_partitioning=False)]
        return pl.concat(parts, how="diagonal")

    def merged(self, small: Sequence[pl.LazyFrame]) -> list[pl.LazyFrame]:
        """The same rows in few frames. Polars starts a thread for each scan in a query, and stalls at hundreds."""
        if len(small) <= MOST_SCANS:
            return [*small]
        groups = (small[start : start + MOST_SCANS] for start in range(0, len(small), MOST_SCANS))
        return [self.keep(pl.concat(group, how="diagonal").collect() for group in groups)]

    def _has_room(self, batch: pl.DataFrame) -> bool:
        self._memory -= int(batch.estimated_size()) + 16 * batch.height * batch.width
        return self._memory >= 0

    def _spill(self, batch: pl.DataFrame) -> Path:
        batch.write_parquet(path := self.new_file(), compression="lz4", statistics=False)
        return path
