"""Make a table of text from typed cells held in memory: a worksheet, or a JSON list of lists."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date
from heapq import merge
from itertools import islice, pairwise, takewhile

import polars as pl

from lakewash.findings import Finding
from lakewash.messages import Message
from lakewash.plan.sections import Read
from lakewash.readers import limits, typed_values
from lakewash.readers.errors import EmptyError
from lakewash.readers.layout.body import cut_table
from lakewash.readers.layout.grid import Grid
from lakewash.readers.layout.header import SAMPLE, find_top
from lakewash.readers.layout.records import Record
from lakewash.readers.scratch import Scratch
from lakewash.readers.source import FileTable
from lakewash.rules.date_signs import may_be_swapped

Rows = Mapping[int, Mapping[int, object]]
"""The cells that hold something: by row, in order and counted from 1, and then by column."""

_BATCH_CELLS = 1_000_000
_SEPARATOR = " | "
"""What stands between cells where a row is shown as text."""
_WIDEST_GAP = 20
"""More empty columns in a row than this are left out, so that one distant cell does not make hundreds of columns."""


def read_cells(rows: Rows, read: Read, scratch: Scratch) -> FileTable:
    """Find the table in a sheet. Empty rows and wide gaps between columns cost no time or memory."""
    tallies = _tally_columns(rows)
    positions = _table_columns(tallies)
    limits.check_columns(len(positions))
    styles = {position: tallies[position].style for position in positions}

    filled_records = (record for record in _records(rows, styles, first_line=1) if record.filled)
    sample = list(islice(filled_records, SAMPLE + (read.header_row or 0)))
    if not sample:
        raise EmptyError
    top = find_top(sample, read)
    width = len(positions)
    grid = Grid(width, named_width=width, usual_width=width, pad=False)

    # One blank record stands for each run of empty rows.
    gaps = _empty_runs(rows, top.first_line)
    blanks = (Record(gap.start, [], "") for gap in gaps)
    body = merge(_records(rows, styles, top.first_line), blanks, key=lambda record: record.line)
    batch_size = max(1, _BATCH_CELLS // width)
    batches = (grid.frame_records(islice(body, batch_size)) for _ in range((len(rows) + len(gaps)) // batch_size + 1))
    table = cut_table(scratch.stack(batches), grid, top, read, _SEPARATOR)
    uncounted = sum(len(gap) - 1 for gap in gaps)
    findings = [
        replace(finding, count=finding.count + uncounted) if finding.topic == "blank_lines" else finding
        for finding in table.findings
    ]

    names = table.rows.collect_schema().names()
    position_by_name = dict(zip(names, positions, strict=False))
    tally_by_name = {name: tallies[position] for name, position in position_by_name.items()}
    findings += [finding for name, tally in tally_by_name.items() for finding in tally.findings(name)]
    for name, position in position_by_name.items():
        if tallies[position].dates:
            findings += _report_swapped_dates(name, [row[position] for row in rows.values() if position in row])
    table = replace(table, findings=findings, native=typed_values.native_columns(tally_by_name))
    first_named = min((min(record.filled) for record in top.header), default=0)
    return _drop_margin(table, names[:first_named])


def _tally_columns(rows: Rows) -> dict[int, typed_values.Tally]:
    """Tally the values of each column. A column that holds nothing gets an empty tally when it is asked for."""
    tallies: dict[int, typed_values.Tally] = defaultdict(typed_values.Tally)
    for row in rows.values():
        for position, value in row.items():
            tallies[position].add(value)
    if not tallies:
        raise EmptyError
    return tallies


def _records(rows: Rows, styles: Mapping[int, typed_values.Style], first_line: int) -> Iterator[Record]:
    """Yield the rows from a line on as records of text, with a cell for each position in `styles`."""
    for line, row in rows.items():
        if line >= first_line:
            cells = [
                typed_values.to_text(row[position], style) if position in row else None
                for position, style in styles.items()
            ]
            yield Record(line, cells, _SEPARATOR.join(cell for cell in cells if cell))


def _report_swapped_dates(column: str, values: list[object]) -> list[Finding]:
    """Report a column in which Excel may have swapped day and month, leaving as text the dates it could not read."""
    true_dates = [value for value in values if isinstance(value, date)]
    if any(value.day > 12 for value in true_dates) or not may_be_swapped(Counter(map(str, values))):
        return []
    message = Message("swapped_dates")
    return [Finding(column, "ambiguous_swapped_dates", len(true_dates), message, "decide", topic="ambiguous")]


def _table_columns(filled: Iterable[int]) -> list[int]:
    """Return the positions of the columns that hold something, and of the narrow gaps between them."""
    ordered = sorted(filled)
    positions = ordered[:1]
    for left, right in pairwise(ordered):
        positions += range(left + 1, right + 1) if right - left - 1 <= _WIDEST_GAP else [right]
    return positions


def _empty_runs(rows: Rows, first_line: int) -> list[range]:
    """Return each run of empty rows from `first_line` to the last row."""
    lines = [first_line - 1, *(line for line in rows if line >= first_line)]
    return [range(above + 1, below) for above, below in pairwise(lines) if below > above + 1]


def _drop_margin(table: FileTable, unnamed: list[str]) -> FileTable:
    """Drop the columns left of the header that held only titles or notes."""
    margin = list(takewhile(lambda name: not table.rows.select(pl.col(name).count()).collect().item(), unnamed))
    findings = [finding for finding in table.findings if finding.column not in margin]
    return replace(table, rows=table.rows.drop(margin), findings=findings)
