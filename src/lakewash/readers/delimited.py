"""CSV and its kin, read a block at a time: by Polars where a block is tidy, and otherwise record by record."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

import polars as pl

from lakewash.errors import UsageError
from lakewash.parallel import in_order
from lakewash.plan.sections import Read
from lakewash.readers import limits
from lakewash.readers.dialect import SEP_LINE, Dialect, find_dialect
from lakewash.readers.encoding import Text
from lakewash.readers.errors import EmptyError
from lakewash.readers.fields import check_quotes, name_unnamed_columns
from lakewash.readers.layout.body import cut_table
from lakewash.readers.layout.grid import LINE, Grid
from lakewash.readers.layout.header import SAMPLE, find_top
from lakewash.readers.layout.records import Record, line_breaks
from lakewash.readers.scratch import Scratch
from lakewash.readers.source import FileTable, SkippedLine

# The fast way through a block of delimited text in which every record is well formed and of the usual width.


_WIDEST = 1000


def read_tidy(text: str, dialect: Dialect, grid: Grid) -> tuple[pl.DataFrame, int] | None:
    """The block's records and its number of lines, or None unless Polars is sure to agree with `Dialect.split`."""
    separator = dialect.separator or "\x1f"  # Polars needs one even for a single column.
    width = grid.short or grid.usual
    if not text or dialect.backslash or width > _WIDEST or not (separator + (dialect.quote or "")).isascii():
        return None
    if text.startswith("\ufeff") or not _is_tidy(text, separator, dialect.quote, width):
        return None
    cells = _parse(text, separator, dialect.quote, width)
    if any(extra.null_count() < cells.height for extra in cells.get_columns()[grid.columns :]):
        return None
    if len(text) > limits.FIELD_CHARACTERS:
        limits.check_field(cells.select(pl.max_horizontal(pl.all().str.len_chars().max())).item() or 0)
    starts = pl.int_range(1, cells.height + 1, dtype=pl.UInt32, eager=True)
    lines = line_breaks(text) if dialect.quote and dialect.quote in text else cells.height
    if lines > cells.height:
        breaks = cells.select(pl.sum_horizontal(pl.all().str.count_matches(r"\r\n|\r|\n"))).to_series()
        starts += breaks.cum_sum() - breaks
    cells = cells.match_to_schema(grid.schema, missing_columns="insert", extra_columns="ignore")
    return grid.of_cells(cells, starts), lines


def _is_tidy(text: str, separator: str, quote: str | None, width: int) -> bool:
    """Polars pads a short record and forgives some broken quoting without a word, so it cannot be the judge."""
    between, around = (f"\\x{ord(mark):02x}" if mark else "" for mark in (separator, quote))
    field = rf"[^{between}{around}\r\n]*" + (f"|(?:{around}[^{around}]*{around})+" if around else "")
    records = rf"\A(?:(?:{field})(?:{between}(?:{field})){{{width - 1}}}\r?\n)*\z"
    return bool(pl.Series([text]).str.contains(records).item())


def _parse(text: str, separator: str, quote: str | None, width: int) -> pl.DataFrame:
    # A line in front keeps Polars from taking the first bytes for a sign of compression.
    data = b"skipped\n" + text.encode()
    schema = {str(position): pl.String for position in range(width)}
    return pl.read_csv(data, has_header=False, skip_lines=1, schema=schema, separator=separator, quote_char=quote)


# CSV and its kin, read a block at a time: by Polars where a block is tidy, else record by record.


_LINE_END = re.compile(r"[\r\n]")
_WHOLE_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


def read_delimited(text: Text, read: Read, scratch: Scratch) -> FileTable:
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
        skipped.insert(0, SkippedLine(1, "title_skipped", _LINE_END.split(head, maxsplit=1)[0], is_title=True))
    return replace(table, findings=findings + table.findings, skipped=skipped)


def _as_written(skipped: list[SkippedLine], text: Text) -> list[SkippedLine]:
    """Give totals and notes their text from the file. The grid has only their cells, without quotes."""
    pending = deque(line for line in skipped if not line.is_title)
    written = [line for line in skipped if line.is_title]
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
