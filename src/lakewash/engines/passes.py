"""Go through a table in batches, one batch to a core, reading only the columns that they do not still hold."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import TypeVar

import polars as pl

from lakewash import expr as ex
from lakewash import progress
from lakewash.engines.batch import Batch, Shared
from lakewash.engines.series import detached
from lakewash.engines.table import NUMBER
from lakewash.expr import Expr
from lakewash.expr.leaves import polars_column
from lakewash.expr.stages import walk
from lakewash.parallel import in_order

BATCH_ROWS, BATCH_CELLS = 900_000, 6_000_000
FEWEST_ROWS = 50_000
"""Up to here a batch's time goes in Python, which another batch would only repeat."""
CACHED_CELLS = 16_000_000
"""A table of up to this many values is decoded once and held in memory."""
KEPT_BYTES = 300_000_000
"""What the batches of a larger one may keep from one pass to the next."""
WORKERS = min(pl.thread_pool_size(), 8)
Result = TypeVar("Result")


class Passes:
    """`rows` must come in the same order on every scan. `attached` are further columns, each of the whole table."""

    def __init__(
        self, rows: pl.LazyFrame, height: int, columns: Mapping[str, Expr], known: Mapping[Expr, Expr]
    ) -> None:
        self._rows, self.height, self._columns, self.shared = rows, height, columns, Shared(known)
        self.attached: dict[str, pl.Series] = {}
        self._streams = self.height * len(columns) > CACHED_CELLS
        self._size = _batch_size(self.height, len(columns))
        starts = range(0, max(self.height, 1), self._size)
        self._batches = {start: Batch(min(self._size, self.height - start), _unread, self.shared) for start in starts}
        self._watcher = progress.current()  # Taken now, since Polars runs some passes on threads of its own.

    def narrowed(self, mask: pl.Series, roots: Iterable[Expr]) -> "Passes | None":
        """The rows of the mask packed into few batches, since each has a cost. None if all rows are in memory."""
        if not self._streams:
            return None
        nodes = {*walk(roots, self.shared.known)}
        columns = {name: one for name, one in self._columns.items() if one in nodes}
        rows = masked(self._rows, mask).with_columns(detached(pl.col(pl.String)))
        packed = Passes(rows, int(mask.sum()), columns, self.shared.known)
        packed.attached = {name: whole.filter(mask) for name, whole in self.attached.items()}
        packed.attached[NUMBER] = mask.arg_true() + 1
        return packed

    def each(self, roots: Iterable[Expr], work: Callable[[Batch], Result], last: bool = False) -> Iterator[Result]:
        """One pass. The results come in the order of the rows. If it is likely to be the `last`, nothing is kept."""
        nodes = [*walk(roots := [*roots], self.shared.known)]
        uses = Counter([*roots, *roots, *(arg for node in nodes for arg in node.args)])
        self.shared.fleeting = {
            one for one in nodes if one.args and uses[one] == 1 and not one.label and one.type != ex.BOOLEAN
        }
        wanted = {name: one for name, one in self._columns.items() if one in uses or not self._streams}
        names = [name for name, one in wanted.items() if not all(batch.holds(one) for batch in self._batches.values())]
        parts = ((*one, frame) for one, frame in zip(self._batches.items(), self._frames(names), strict=True))
        for (start, batch, _), result in in_order(lambda part: self._work_on(*part, work, last), parts, WORKERS):
            if self._watcher:
                self._watcher.advance(start + batch.height, self.height)
            yield result

    def _frames(self, names: list[str]) -> Iterable[pl.DataFrame]:
        if not names:
            return [pl.DataFrame()] * len(self._batches)
        rows = self._rows.select(map(polars_column, names))
        return _cut(rows.collect_batches(), self._size) if len(self._batches) > 1 else [rows.collect()]

    def _work_on(
        self, start: int, batch: Batch, frame: pl.DataFrame, work: Callable[[Batch], Result], last: bool
    ) -> Result:
        batch.read = partial(self._column, frame, start, batch.height)
        result = work(batch)
        for name in () if self._streams or last else frame.columns:
            batch.value(self._columns[name])
        batch.read = _unread
        batch.release(0 if last else KEPT_BYTES * batch.height / self.height if self._streams else math.inf)
        return result

    def _column(self, frame: pl.DataFrame, start: int, height: int, name: str) -> pl.Series:
        if (whole := self.attached.get(name)) is not None:
            part = whole.slice(start, height)
            return part.cast(pl.Int64) if part.dtype.is_integer() else part
        if name == NUMBER:
            return pl.int_range(start + 1, start + height + 1, eager=True)
        return frame.get_column(name).rechunk().rename("")  # Polars takes some names for patterns.


def masked(rows: pl.LazyFrame, mask: pl.Series) -> pl.LazyFrame:
    return pl.concat([rows, mask.to_frame(NUMBER).lazy()], how="horizontal").filter(NUMBER).drop(NUMBER)


def _cut(frames: Iterable[pl.DataFrame], size: int) -> Iterator[pl.DataFrame]:
    """Every pass must cut the rows at the same places, and Polars does not promise the size of a chunk."""
    rest = pl.DataFrame()
    for frame in frames:
        rest = rest.vstack(frame) if rest.height else frame
        while rest.height >= size:
            yield rest.head(size)
            rest = rest.slice(size)
    yield from [rest] if rest.height else []


def _unread(name: str) -> pl.Series:
    raise AssertionError(f"{name} is wanted outside a pass.")


def _batch_size(height: int, columns: int) -> int:
    """Each batch has a cost for every column, but its working values take memory. The cores get equal shares."""
    if height * columns <= CACHED_CELLS:
        return max(math.ceil(height / min(WORKERS, height // FEWEST_ROWS + 1)), 1)
    most = max(min(int(BATCH_ROWS / math.sqrt(columns)), BATCH_CELLS // columns), 1)
    return math.ceil(height / (WORKERS * math.ceil(height / WORKERS / most)))
