"""The reader of CSV and other delimited text.

The text is cut into blocks. Polars parses a block that is tidy, and any other is split record by record.
"""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import polars as pl

from lakewash.errors import DataError, UsageError
from lakewash.findings import Finding
from lakewash.messages import Message
from lakewash.parallel import in_order
from lakewash.plan.sections import Read
from lakewash.readers import limits
from lakewash.readers.dialect import SEP_LINE, SPACES, Dialect
from lakewash.readers.encoding import Text
from lakewash.readers.errors import EmptyError
from lakewash.readers.layout.body import cut_table
from lakewash.readers.layout.grid import LINE, Grid
from lakewash.readers.layout.header import SAMPLE, TableTop, find_top
from lakewash.readers.layout.records import Record, line_breaks
from lakewash.readers.rare_separators import seems_to_have_columns
from lakewash.readers.row_widths import add_unnamed_columns, join_title_words, trimmed_widths
from lakewash.readers.scratch import Scratch
from lakewash.readers.separators import find_dialect
from lakewash.readers.source import FileTable, SkippedLine
from lakewash.readers.stray_quotes import check_quotes

_LINE_END = re.compile(r"[\r\n]")
_WHOLE_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_LONE_RETURN = re.compile(r"\r(?!\n)")
_UNIT_SEPARATOR = "\x1f"
_WIDEST_QUOTED = 1000
"""With more columns than this, the pattern that proves a block with quotes tidy is too large."""
_MOST_LINES_BACK = 1000
"""How far back the end of a block is moved to get out of a quoted field."""


class _RecordStart(NamedTuple):
    line: int
    offset: int


class _Batch(NamedTuple):
    """The records of one block, whose lines are counted from its start, and how many lines they take."""

    records: pl.DataFrame
    lines: int


@dataclass(frozen=True)
class Layout:
    """What the start of a delimited file shows about the whole."""

    text: Text
    head: str
    """The start of the text."""
    sample: list[Record]
    """The first records that are not blank."""
    starts: list[_RecordStart]
    """Where each record starts, blank or not, up to the one after the sample."""
    dialect: Dialect
    top: TableTop
    grid: Grid
    read: Read
    """The settings that were given, with those that were detected."""
    is_separator_doubtful: bool

    @property
    def is_whole(self) -> bool:
        """Whether the sample is the whole file."""
        return self.starts[-1].offset == len(self.head) < limits.MIB

    @property
    def may_span_lines(self) -> bool:
        """Whether a field may hold a line break."""
        if self.is_whole:
            return any("\n" in cell for record in self.sample for cell in record.cells if cell)
        return len(self.head) >= limits.MIB or (self.dialect.quote or '"') in self.head

    def whole_body(self) -> list[Record] | None:
        """Return the records under the header, if the sample has them all, each on one line and none blank."""
        if not self.is_whole or self.dialect.mark == " " or self.may_span_lines:
            return None
        body = [record for record in self.sample if record.line >= self.top.first_line]
        last_line = line_breaks(self.head) + (not self.head.endswith(("\r", "\n")))
        return body if len(body) == last_line + 1 - self.top.first_line else None

    def complete(self, table: FileTable, quote_findings: Sequence[Finding] = ()) -> FileTable:
        """Add to the table that was cut from the file's grid what only its text shows."""
        findings = [*self.text.findings, *quote_findings]
        if self.is_separator_doubtful:
            findings.append(Finding(None, "ambiguous_separator", 1, Message("one_column_of_fields"), "decide"))
        skipped = _restore_text(table.skipped, self.text)
        if SEP_LINE.match(self.head):
            first_line = _LINE_END.split(self.head, maxsplit=1)[0]
            skipped.insert(0, SkippedLine(1, "title_skipped", first_line, is_title=True))
        return replace(table, findings=findings + table.findings, skipped=skipped)


def read_delimited(text: Text, read: Read, scratch: Scratch) -> FileTable:
    """Read the table in a delimited file. Settings that `read` leaves open are detected from its start."""
    chunks = text.chunks()
    layout = find_layout(text, chunks, read)
    dialect, top, grid = layout.dialect, layout.top, layout.grid
    first_row = next(start for start in layout.starts if start.line >= top.first_line)
    body = chain([layout.head[first_row.offset :]], chunks)
    cells = scratch.stack(read_batches(body, first_row.line, dialect, grid))
    quote_findings = check_quotes(cells, grid, dialect, read) if layout.may_span_lines else []
    return layout.complete(cut_table(cells, grid, top, layout.read, dialect.mark), quote_findings)


def find_layout(text: Text, chunks: Iterator[str], read: Read) -> Layout:
    """Work out a file's layout from the first of its `chunks`, and leave the rest of them unread."""
    head, head_lines = _read_head(chunks)
    dialect = find_dialect(head_lines, read)
    sample, starts = _sample_records(head_lines, dialect, read)
    sample = join_title_words(sample, dialect)
    top = find_top(sample, read)
    for record in top.header:
        if record.broken and dialect.widths:
            raise DataError(f"its header, on line {record.line}, does not keep to the plan's `read.widths`.")
        if record.broken:
            raise UsageError(
                f"the quotes in its header, on line {record.line}, do not pair up. Try `read.quote: none`."
            )
    top, unnamed_columns = add_unnamed_columns(top, sample, dialect, read)
    grid = replace(Grid.from_sample(top, sample, read), is_fixed_width=bool(dialect.widths))
    if read.short_rows is None and not grid.short_width and dialect.mark != " ":
        grid = replace(grid, trimmed_widths=trimmed_widths(top, sample))
    detected = {
        "encoding": text.encoding_for_plan,
        "separator": dialect.separator or read.separator,
        "widths": list(dialect.widths) or None,
        "quote": "'" if dialect.quote == "'" else read.quote,
        "escape": "backslash" if dialect.backslash else read.escape,
        "unnamed_columns": unnamed_columns,
    }
    is_doubtful = not dialect.mark and read.separator is None and seems_to_have_columns(sample)
    return Layout(text, head, sample, starts, dialect, top, grid, read.model_copy(update=detected), is_doubtful)


def _read_head(chunks: Iterator[str]) -> tuple[str, str]:
    """Take the start of the text from its chunks. Return it, and the part of it that is whole lines."""
    head = ""
    for chunk in chunks:
        head += chunk
        end = _last_line_end(head)
        if len(head) >= limits.MIB and end:
            following = next(chunks, "")
            return head + following, head[:end] if following else head
        limits.check_line(len(head))
    return head, head


def _sample_records(head: str, dialect: Dialect, read: Read) -> tuple[list[Record], list[_RecordStart]]:
    """Return the first records that are not blank, and where each record starts, up to the one after them."""
    sample: list[Record] = []
    starts = []
    offset = 0
    for record, end in dialect.split_head(head):
        starts.append(_RecordStart(record.line, offset))
        offset = end
        if not record.is_blank and not (record.line == 1 and SEP_LINE.match(head)):
            if not sample:
                limits.check_columns(max(record.filled) + 1)
            sample.append(record)
        if len(sample) >= SAMPLE + (read.header_row or 0):
            break
    if not sample:
        raise EmptyError
    starts.append(_RecordStart(starts[-1].line + 1, offset))
    return sample, starts


def read_batches(chunks: Iterator[str], first_line: int, dialect: Dialect, grid: Grid) -> Iterator[pl.DataFrame]:
    """Yield the grid's frame for each block of the text.

    Blocks are parsed ahead in parallel, on the chance that each starts with a record. Where the block before ended
    inside a quoted field, that work is dropped and the two are split together.
    """
    unfinished = ""
    lines_before = first_line - 1
    for block, batch in in_order(partial(_read_tidy, dialect=dialect, grid=grid), _cut_blocks(chunks, dialect.quote)):
        if batch is None or unfinished:
            batch, unfinished = _read_untidy(unfinished + block, dialect, grid)
        yield batch.records.with_columns(pl.col(LINE) + lines_before)
        lines_before += batch.lines
    if unfinished or lines_before < first_line:  # A table with no rows needs a frame too.
        last_records = grid.frame_records(record for record, _ in dialect.split(unfinished))
        yield last_records.with_columns(pl.col(LINE) + lines_before)


def _read_untidy(text: str, dialect: Dialect, grid: Grid) -> tuple[_Batch, str]:
    """Split a block record by record. Return its whole records, and the text of one that goes on in the next block."""
    records = []
    end = 0
    for record, record_end in dialect.split(text[: _last_line_end(text)], final=False):
        records.append(record)
        end = record_end
    return _Batch(grid.frame_records(records), line_breaks(text[:end])), text[end:]


def _read_tidy(text: str, dialect: Dialect, grid: Grid) -> _Batch | None:
    """Parse a block with Polars, which is the fast way. Return None unless it is sure to agree with `Dialect.split`."""
    separator = dialect.separator or _UNIT_SEPARATOR  # Polars needs one even for a single column.
    if dialect.widths or len(separator) > 1 or not separator.isascii():
        text, separator = _with_unit_separators(text, dialect), _UNIT_SEPARATOR
    width = grid.short_width or grid.usual_width
    if not text or dialect.backslash or not (separator + (dialect.quote or "")).isascii():
        return None
    if text.startswith("\ufeff"):
        return None
    quote = dialect.quote if dialect.quote and dialect.quote in text else None
    cells = _parse_quoted(text, separator, quote, width) if quote else _parse_unquoted(text, separator, width)
    if cells is None or any(extra.null_count() < cells.height for extra in cells.get_columns()[grid.width :]):
        return None
    if len(text) > limits.FIELD_CHARACTERS:
        limits.check_field(cells.select(pl.max_horizontal(pl.all().str.len_chars().max())).item() or 0)

    first_lines = pl.int_range(1, cells.height + 1, dtype=pl.UInt32, eager=True)
    line_count = line_breaks(text) if quote else cells.height
    if line_count > cells.height:
        breaks = cells.select(pl.sum_horizontal(pl.all().str.count_matches(r"\r\n|\r|\n"))).to_series()
        first_lines += breaks.cum_sum() - breaks
    cells = cells.match_to_schema(grid.schema, missing_columns="insert", extra_columns="ignore")
    return _Batch(grid.frame_cells(cells, first_lines), line_count)


def _with_unit_separators(text: str, dialect: Dialect) -> str:
    """Rewrite a block with a separator of one byte, which Polars needs. Return no text if that is not safe."""
    if _UNIT_SEPARATOR in text or (dialect.quote and dialect.quote in text) or not text.endswith("\n"):
        return ""
    text = text.replace("\r\n", "\n")
    if "\r" in text:
        return ""
    if not dialect.widths and dialect.separator != SPACES:
        return text.replace(dialect.mark, _UNIT_SEPARATOR)
    lines = pl.Series([text[:-1]]).str.split("\n").explode().to_frame()
    line = pl.first()
    if not dialect.widths:
        rewritten = line.str.strip_chars(" \t").str.replace_all(r"[ \t]+", _UNIT_SEPARATOR)
    else:
        cuts_word = [line.str.slice(start - 1, 2).str.contains("[^ ]{2}") for start in dialect.starts[1:]]
        if dialect.separator and cuts_word and lines.select(pl.any_horizontal(cuts_word).any()).item():
            return ""
        spans = zip(dialect.starts, [*dialect.widths[:-1], None], strict=True)
        cells = [line.str.slice(start, width).str.strip_chars(" ") for start, width in spans]
        rewritten = pl.concat_str(cells, separator=_UNIT_SEPARATOR)
    return str(lines.select(rewritten.str.join("\n")).item()) + "\n"


def _parse_quoted(text: str, separator: str, quote: str, width: int) -> pl.DataFrame | None:
    """Parse a block, if every record is well formed and has `width` fields.

    Polars cannot be the judge, since it pads a short record and forgives some broken quoting without a word.
    """
    if width > _WIDEST_QUOTED:
        return None
    mark, quote_mark = _hex_escape(separator), _hex_escape(quote)
    field = rf"[^{mark}{quote_mark}\r\n]*|(?:{quote_mark}[^{quote_mark}]*{quote_mark})+"
    records = rf"\A(?:(?:{field})(?:{mark}(?:{field})){{{width - 1}}}\r?\n)*\z"
    is_tidy = pl.Series([text]).str.contains(records).item()
    return _parse_with_polars(text.encode(), separator, quote, width) if is_tidy else None


def _parse_unquoted(text: str, separator: str, width: int) -> pl.DataFrame | None:
    """Parse a block that has no quotes, if every line has `width` fields.

    Polars refuses a line that has more. None has fewer if the block has a separator or line end for each cell.
    """
    returns = text.count("\r") if "\r" in text else 0
    if not text.endswith("\n") or (returns and _LONE_RETURN.search(text)):
        return None
    block = text.encode()
    try:
        cells = _parse_with_polars(block, separator, None, width)
    except (pl.exceptions.ComputeError, pl.exceptions.SchemaError):
        return None
    in_cells = cells.select(pl.sum_horizontal(pl.all().str.len_bytes().sum())).item()
    return cells if len(block) - in_cells - returns == cells.height * width else None


def _hex_escape(character: str) -> str:
    return f"\\x{ord(character):02x}"


def _parse_with_polars(block: bytes, separator: str, quote: str | None, width: int) -> pl.DataFrame:
    # A line in front keeps Polars from taking the first bytes for a sign of compression.
    data = b"skipped\n" + block
    schema = {str(position): pl.String for position in range(width)}
    return pl.read_csv(data, has_header=False, skip_lines=1, schema=schema, separator=separator, quote_char=quote)


def _cut_blocks(chunks: Iterator[str], quote: str | None) -> Iterator[str]:
    """Yield the whole text, cut at line ends that seem to be outside quotes."""
    rest = ""
    for chunk in chunks:
        text = rest + chunk
        end = _last_line_end(text)
        limits.check_line(len(text) - end)
        end = _line_end_outside_quotes(text, end, quote) or end
        yield text[:end]
        rest = text[end:]
    if rest:
        yield rest


def _last_line_end(text: str) -> int:
    """Return the offset after the last line end, or 0. A final carriage return may be only half of one."""
    return (text.rfind("\n") + 1) or (text.rfind("\r", 0, -1) + 1)


def _line_end_outside_quotes(text: str, end: int, quote: str | None) -> int:
    """Step back from a line end that is inside a quoted field to one that is not, if there is one near."""
    if quote is None or quote not in text:
        return end
    quotes_before = text.count(quote, 0, end)
    for _ in range(_MOST_LINES_BACK):
        if quotes_before % 2 == 0:
            break
        earlier_end = text.rfind("\n", 0, end - 1) + 1
        quotes_before -= text.count(quote, earlier_end, end)
        end = earlier_end
    return end


def _restore_text(skipped: list[SkippedLine], text: Text) -> list[SkippedLine]:
    """Give totals and notes their text from the file, since the grid has only their cells, without quotes.

    The file is read again only if there are any, and only the blocks that hold them are split into lines.
    """
    restored = [line for line in skipped if line.is_title]
    pending = deque(line for line in skipped if not line.is_title)
    if not pending:
        return restored
    lines: list[str] = []  # Those read and still needed, the first of which is `first_line`.
    first_line = 1
    for block in _cut_blocks(text.chunks(), None):
        line_count = line_breaks(block)
        if not lines and int(pending[0].position) > first_line + line_count:
            first_line += line_count
            continue
        lines += _WHOLE_LINE.findall(block)
        while pending:
            start = int(pending[0].position) - first_line
            end = start + line_breaks(pending[0].text) + 1
            if end > len(lines):
                break
            restored.append(replace(pending.popleft(), text="".join(lines[start:end]).rstrip("\r\n")))
        if not pending:
            break
        finished = min(int(pending[0].position) - first_line, len(lines))
        lines = lines[finished:]
        first_line += finished
    return restored + list(pending)
