"""Temporary files that last as long as a source is open."""

from collections.abc import Iterable
from itertools import count
from pathlib import Path

import polars as pl

from lakewash.storage.sources.limits import MIB


class Scratch:
    """Holds rows in memory up to a budget, and in a folder beyond it."""

    def __init__(self, folder: Path, memory: int = 64 * MIB) -> None:
        self._folder = folder
        self._memory = memory
        self._numbers = count()

    def new_file(self) -> Path:
        return self._folder / str(next(self._numbers))

    def land(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        """Run a query once, streaming, and give its result for scanning."""
        path = self.new_file()
        rows.sink_ipc(path)
        return pl.scan_ipc(path, glob=False)

    def keep(self, batches: Iterable[pl.DataFrame]) -> pl.LazyFrame:
        """Stack one or more batches, matching their columns by name."""
        return pl.concat([self._hold(batch) for batch in batches], how="diagonal")

    def _hold(self, batch: pl.DataFrame) -> pl.LazyFrame:
        self._memory -= int(batch.estimated_size()) + 16 * batch.height * batch.width
        return batch.lazy() if self._memory >= 0 else self.land(batch.lazy())
