"""Passes over a table: running some work on each of its batches, one batch to a core.

A run asks a table several questions in turn, such as which keys repeat, what the quartiles are, and what the cleaned
rows are. Each question is one pass, made by `Passes.each`:

1. It finds the columns that the expressions use, and leaves out those that the batches still hold.
2. It scans those columns, and cuts the rows at the same places as in every other pass. Rows that are made `InParts`
   come cut already, and say which of their columns repeat.
3. It hands each `Batch` its rows, and calls the work on it in a thread. See `batch` for how that evaluates expressions.
4. It tells the batch how much of its cache to keep, and yields the results in the order of the rows.

The `Batch` objects last from one pass to the next, which is what makes later passes cheap. How much they keep depends
on the size of the table:

- A small table, of up to `CACHED_CELLS` values, is read whole by the first pass and stays in memory.
- A larger one streams. Each pass reads only the columns that it needs, a few batches at a time, and all the batches
  together keep at most `KEPT_BYTES` of dictionaries, conditions, parsed values and columns.
"""

import math
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from functools import partial
from itertools import accumulate, starmap
from typing import NamedTuple, TypeVar

import polars as pl

from lakewash import expr as ex
from lakewash import progress
from lakewash.engines import stacks
from lakewash.engines.batch import Batch, Shared
from lakewash.engines.origins import Column, InParts, Part, Repeated, origin_of
from lakewash.engines.series import copy_texts
from lakewash.engines.table import NUMBER
from lakewash.expr import Expr
from lakewash.expr.leaves import polars_column
from lakewash.expr.stages import walk
from lakewash.parallel import in_order

CACHED_CELLS = 16_000_000
"""A table of up to this many values is decoded once and held in memory."""
KEPT_BYTES = 300_000_000
"""What the batches of a larger table may keep, between them, from one pass to the next."""
BATCH_ROWS = 900_000
"""The most rows in a batch of a streamed table with one column. It is divided by the square root of the columns."""
BATCH_CELLS = 6_000_000
"""The most values in a batch of a streamed table."""
FEWEST_ROWS = 50_000
"""A small table gets a batch for every so many rows. With fewer, the time goes in Python, which each batch repeats."""
WORKERS = min(pl.thread_pool_size(), 8)
Result = TypeVar("Result")


class _Task(NamedTuple):
    """One batch's share of a pass."""

    start: int
    """The position of the batch's first row in the table."""
    batch: Batch
    part: Part
    """Gives the batch's rows, in the columns that this pass reads."""


class Passes:
    """A table cut into batches, ready for any number of passes.

    `rows` must come in the same order on every scan. `known` is the table's record of the aggregates and windows that
    have been computed, which may grow between passes.
    """

    def __init__(
        self, rows: pl.LazyFrame, height: int, columns: Mapping[str, Expr], known: Mapping[Expr, Expr]
    ) -> None:
        self.height = height
        self.shared = Shared(known)
        self.attached: dict[str, pl.Series] = {}
        """Further columns, each with a value for every row of the table, such as the results of windows."""
        self._rows = rows
        self._columns = columns
        self._streams = height * len(columns) > CACHED_CELLS
        origin = origin_of(rows)
        self._in_parts = origin if isinstance(origin, InParts) and height else None
        if self._in_parts:
            heights = self._in_parts.heights
        else:
            heights = cut_heights(height, batch_size(height, len(columns))) or [0]  # An empty table has one batch.
        self._starts = list(accumulate(heights[:-1], initial=0))
        self._batches = [Batch(rows, _refuse_read, self.shared) for rows in heights]
        self._watcher = progress.current()  # Taken now, since Polars runs some passes on threads of its own.

    def each(self, roots: Iterable[Expr], work: Callable[[Batch], Result], last: bool = False) -> Iterator[Result]:
        """Make one pass: call `work` on each batch, and yield the results in the order of the rows.

        `roots` are all the expressions that `work` will evaluate. If this is likely to be the `last` pass, the batches
        keep nothing.
        """
        roots = list(roots)
        nodes = list(walk(roots, self.shared.known))
        uses = Counter(arg for node in nodes for arg in node.args)
        uses.update(roots * 2)  # `work` may ask for a root more than once.
        self.shared.single_use = {
            node for node in nodes if node.args and uses[node] == 1 and not node.label and node.type != ex.BOOLEAN
        }
        if self.height <= stacks.MOST_ROWS and len(self._columns) >= stacks.FEWEST_COLUMNS and len(self._batches) == 1:
            self._batches[0].places = stacks.find_places(nodes, set(self._columns.values()), self.shared.known)
        parts = self._parts(self._columns_to_read(uses))
        tasks = starmap(_Task, zip(self._starts, self._batches, parts, strict=True))
        for task, result in in_order(lambda task: self._work_on(task, work, last), tasks, WORKERS):
            if self._watcher:
                self._watcher.advance(task.start + task.batch.height, self.height)
            yield result

    def repack(self, mask: pl.Series, roots: Iterable[Expr]) -> "Passes | None":
        """Pack the rows of a mask into as few batches as they need, with only the columns that `roots` use.

        Every batch has a cost, however few of its rows are wanted. Returns None if the table is in memory, where
        reading it again would cost more.
        """
        if not self._streams:
            return None
        nodes = set(walk(roots, self.shared.known))
        columns = {name: column for name, column in self._columns.items() if column in nodes}
        rows = filter_by_mask(self._rows, mask).with_columns(copy_texts(pl.col(pl.String)))
        packed = Passes(rows, int(mask.sum()), columns, self.shared.known)
        packed.attached = {name: values.filter(mask) for name, values in self.attached.items()}
        packed.attached[NUMBER] = mask.arg_true() + 1  # The rows keep the numbers that they have in the whole table.
        return packed

    def _columns_to_read(self, used: Container[Expr]) -> list[str]:
        """The columns that some batch lacks: of a streamed table those that are `used`, and of a small one all."""
        return [
            name
            for name, column in self._columns.items()
            if (column in used or not self._streams) and not all(batch.holds(column) for batch in self._batches)
        ]

    def _parts(self, names: list[str]) -> Iterable[Part]:
        """Scan those columns, and give a part for each batch."""
        if not names:
            return [dict] * len(self._batches)
        if self._in_parts:
            return self._in_parts.parts(names)
        rows = self._rows.select(map(polars_column, names))
        if len(self._batches) == 1:
            return [rows.collect().to_dict]
        return (frame.to_dict for frame in cut_evenly(rows.collect_batches(), self._batches[0].height))

    def _work_on(self, task: _Task, work: Callable[[Batch], Result], last: bool) -> Result:
        batch, columns = task.batch, task.part()
        batch.read = partial(self._read_column, task, columns)
        for name, column in columns.items():
            if isinstance(column, Repeated):
                batch.offer_dictionary(self._columns[name], *column)
        result = work(batch)
        if not self._streams and not last:
            for name in columns:  # Cache the columns that this pass did not use, for those that will.
                batch.value(self._columns[name])
        batch.read = _refuse_read
        batch.release(0 if last else self._budget(batch))
        return result

    def _budget(self, batch: Batch) -> float:
        """The bytes that a batch may keep for the next pass."""
        return KEPT_BYTES * batch.height / self.height if self._streams else math.inf

    def _read_column(self, task: _Task, columns: Mapping[str, Column], name: str) -> pl.Series:
        """A batch's part of an attached column, of the row numbers or of a source column."""
        if name in self.attached:
            values = self.attached[name].slice(task.start, task.batch.height)
            return values.cast(pl.Int64) if values.dtype.is_integer() else values  # They are stored in 32 bits.
        if name == NUMBER:
            return pl.int_range(task.start + 1, task.start + task.batch.height + 1, eager=True)
        column = columns[name]
        if isinstance(column, Repeated):
            return column.expand()
        return column.rechunk().rename("")  # Polars takes some names for patterns.


def filter_by_mask(rows: pl.LazyFrame, mask: pl.Series) -> pl.LazyFrame:
    """Keep the rows of a mask that has a value for every row, without reading them yet."""
    return pl.concat([rows, mask.to_frame(NUMBER).lazy()], how="horizontal").filter(NUMBER).drop(NUMBER)


def cut_evenly(frames: Iterable[pl.DataFrame], size: int) -> Iterator[pl.DataFrame]:
    """Regroup frames into ones of `size` rows, since Polars does not promise the size of those that it scans."""
    rest = pl.DataFrame()
    for frame in frames:
        rest = rest.vstack(frame) if rest.height else frame
        while rest.height >= size:
            yield rest.head(size)
            rest = rest.slice(size)
    if rest.height:
        yield rest


def cut_heights(height: int, size: int) -> list[int]:
    """The heights of the frames that `cut_evenly` makes of that many rows."""
    return [min(size, height - start) for start in range(0, height, size)]


def _refuse_read(name: str) -> pl.Series:
    """Stand in for a batch's `read` between passes, when it has no rows to read from."""
    raise AssertionError(f"{name} is wanted outside a pass.")


def batch_size(height: int, columns: int) -> int:
    """Choose the rows in a batch, so that the cores get equal shares.

    Each batch has a fixed cost for every column, which favours large ones, but its working values take memory.
    """
    if height * columns <= CACHED_CELLS:
        batches = min(WORKERS, height // FEWEST_ROWS + 1)
        return max(math.ceil(height / batches), 1)
    max_rows = max(min(int(BATCH_ROWS / math.sqrt(columns)), BATCH_CELLS // columns), 1)
    batches_per_worker = math.ceil(height / WORKERS / max_rows)
    return math.ceil(height / (WORKERS * batches_per_worker))
