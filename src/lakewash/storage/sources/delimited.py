"""CSV and its kin, read a block at a time: by Polars where a block is tidy, else record by record."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

import polars as pl

from lakewash.errors import UsageError
from lakewash.parallel import in_order
from lakewash.plan.read import Read
from lakewash.storage.sources import limits
from lakewash.storage.sources.body import cut_table
from lakewash.storage.sources.decoding import Text
from lakewash.storage.sources.dialect import Dialect
from lakewash.storage.sources.failures import EmptyError
from lakewash.storage.sources.grid import Grid
from lakewash.storage.sources.header import SAMPLE, find_top
from lakewash.storage.sources.records import Record
from lakewash.storage.sources.scratch import Scratch
from lakewash.storage.sources.separator import SEP_LINE, find_dialect
from lakewash.storage.sources.source import Table
from lakewash.storage.sources.tidy import read_tidy


def read_delimited(text: Text, read: Read, scratch: Scratch) -> Table:
    chunks = text.chunks()
    head, whole = _head(chunks)
    dialect = find_dialect(whole, read)
    sample, starts = _sample(whole, dialect, read)
    top = find_top(sample, read)
    if broken := next((record for record in top.header if record.broken), None):
        raise UsageError(f"the quotes in its header, on line {broken.line}, do not pair up. Try `read.quote: none`.")
    grid = Grid.under(top, sample, read)
    start = next(offset for line, offset in starts if line >= top.first_line)
    cells = scratch.keep(_batches(chain([head[start:]], chunks), dialect, grid))
    found = {
        "encoding": text.encoding,
        "separator": dialect.separator or read.separator,
        "escape": "backslash" if dialect.backslash else read.escape,
    }
    table = cut_table(cells, grid, top, read.model_copy(update=found), dialect.separator or "")
    return replace(table, findings=text.findings + table.findings)


def _head(chunks: Iterator[str]) -> tuple[str, str]:
    """The start of the text, and the part of it that is whole lines."""
    head = ""
    for chunk in chunks:
        head += chunk
        if len(head) >= limits.MIB and (end := _last_line_end(head)):
            return head + (following := next(chunks, "")), head[:end] if following else head
        limits.check_line(len(head))
    return head, head


def _sample(head: str, dialect: Dialect, read: Read) -> tuple[list[Record], list[tuple[int, int]]]:
    """The first records that are not blank, and the line and offset at which each record starts."""
    sample: list[Record] = []
    starts, offset = [], 0
    for record, end in dialect.split(head):
        starts.append((record.line, offset))
        offset = end
        if record.filled and not (record.line == 1 and SEP_LINE.match(head)):
            limits.check_columns(max(record.filled) + 1 if not sample else 0)
            sample.append(record)
        if len(sample) >= SAMPLE + (read.header_row or 0):
            break
    if not sample:
        raise EmptyError
    return sample, [*starts, (starts[-1][0] + 1, offset)]


def _last_line_end(text: str) -> int:
    """The offset after the last line end. A final carriage return may be half of one."""
    return (text.rfind("\n") + 1) or (text.rfind("\r", 0, -1) + 1)


def _batches(chunks: Iterator[str], dialect: Dialect, grid: Grid) -> Iterator[pl.DataFrame]:
    """Blocks are read ahead, on the chance that each starts with a record."""
    unfinished = ""
    for block, batch in in_order(partial(read_tidy, dialect=dialect, grid=grid), _blocks(chunks, dialect.quote)):
        if batch is None or unfinished:
            text = unfinished + block
            records = [*dialect.split(text[: _last_line_end(text)], final=False)]
            batch, unfinished = grid.of_records(one for one, _ in records), text[records[-1][1] if records else 0 :]
        yield batch
    yield grid.of_records(record for record, _ in dialect.split(unfinished))


def _blocks(chunks: Iterator[str], quote: str | None) -> Iterator[str]:
    """The whole text, cut at line ends that seem to be outside quotes."""
    rest = ""
    for chunk in chunks:
        text = rest + chunk
        end = _last_line_end(text)
        limits.check_line(len(text) - end)
        end = _outside_quotes(text, end, quote) or end
        yield text[:end]
        rest = text[end:]
    yield from [rest] if rest else []


def _outside_quotes(text: str, end: int, quote: str | None) -> int:
    """Step back from a line end that is inside a quoted field to one that is not, if there is one near."""
    if quote is None or quote not in text:
        return end
    inside = text.count(quote, 0, end) % 2
    for _ in range(1000):
        if not inside or not end:
            break
        end, later = text.rfind("\n", 0, end - 1) + 1, end
        inside ^= text.count(quote, end, later) % 2
    return end
