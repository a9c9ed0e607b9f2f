"""CSV and its kin, read a block at a time: by Polars where a block is tidy, else record by record."""

import re
from collections import deque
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
from lakewash.storage.sources.fields import check_quotes, name_unnamed_columns
from lakewash.storage.sources.grid import LINE, Grid
from lakewash.storage.sources.header import SAMPLE, find_top
from lakewash.storage.sources.records import Record, line_breaks
from lakewash.storage.sources.scratch import Scratch
from lakewash.storage.sources.separator import SEP_LINE, find_dialect
from lakewash.storage.sources.source import SkippedLine, Table
from lakewash.storage.sources.tidy import read_tidy

_LINE_END = re.compile(r"[\r\n]")
_WHOLE_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


def read_delimited(text: Text, read: Read, scratch: Scratch) -> Table:
    chunks = text.chunks()
    head, whole = _head(chunks)
    dialect = find_dialect(whole, read)
    sample, starts = _sample(whole, dialect, read)
    top = find_top(sample, read)
    if broken := next((record for record in top.header if record.broken), None):
        raise UsageError(f"the quotes in its header, on line {broken.line}, do not pair up. Try `read.quote: none`.")
    first_line, start = next((line, offset) for line, offset in starts if line >= top.first_line)
    top, unnamed_columns = name_unnamed_columns(top, sample, dialect, read)
    grid = Grid.under(top, sample, read)
    cells = scratch.keep(_batches(chain([head[start:]], chunks), first_line, dialect, grid))
    found = {
        "encoding": text.encoding,
        "separator": dialect.separator or read.separator,
        "escape": "backslash" if dialect.backslash else read.escape,
        "unnamed_columns": unnamed_columns,
    }
    findings = [*text.findings, *check_quotes(cells, grid, dialect, read)]
    table = cut_table(cells, grid, top, read.model_copy(update=found), dialect.separator or "")
    skipped = _as_written(table.skipped, text)
    if SEP_LINE.match(head):
        skipped.insert(0, SkippedLine(1, "title_skipped", _LINE_END.split(head, maxsplit=1)[0]))
    return replace(table, findings=findings + table.findings, skipped=skipped)


def _as_written(skipped: list[SkippedLine], text: Text) -> list[SkippedLine]:
    """Give totals and notes their text from the file. The grid has only their cells, without quotes."""
    pending = deque(line for line in skipped if line.rule != "title_skipped")
    written = [line for line in skipped if line.rule == "title_skipped"]
    lines: list[str] = []  # Those read and still needed, the first of which is `first_line`.
    first_line = 1
    for block in _blocks(text.chunks(), None) if pending else ():
        count = line_breaks(block)
        if not lines and int(pending[0].position) > first_line + count:
            first_line += count
            continue
        lines += _WHOLE_LINE.findall(block)
        while pending:
            start = int(pending[0].position) - first_line
            end = start + line_breaks(pending[0].text) + 1
            if end > len(lines):
                break
            written.append(replace(pending.popleft(), text="".join(lines[start:end]).rstrip("\r\n")))
        if not pending:
            break
        done = min(int(pending[0].position) - first_line, len(lines))
        lines, first_line = lines[done:], first_line + done
    return written + list(pending)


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


def _batches(chunks: Iterator[str], first_line: int, dialect: Dialect, grid: Grid) -> Iterator[pl.DataFrame]:
    """Blocks are read ahead, on the chance that each starts with a record."""
    unfinished, lines_before = "", first_line - 1
    for block, tidy in in_order(partial(read_tidy, dialect=dialect, grid=grid), _blocks(chunks, dialect.quote)):
        if tidy is None or unfinished:
            text = unfinished + block
            records = [*dialect.split(text[: _last_line_end(text)], final=False)]
            end = records[-1][1] if records else 0
            batch, lines = grid.of_records(record for record, _ in records), line_breaks(text[:end])
            unfinished = text[end:]
        else:
            batch, lines = tidy
        yield batch.with_columns(pl.col(LINE) + lines_before)
        lines_before += lines
    yield grid.of_records(record for record, _ in dialect.split(unfinished)).with_columns(pl.col(LINE) + lines_before)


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
