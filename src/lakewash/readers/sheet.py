"""Rows of typed cells held in memory, as a worksheet gives them, made into a table of text."""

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
_WIDEST_GAP = 20
"""More empty columns in a row than this are left out, so that one distant cell does not make hundreds of columns."""


def read_cells(rows: Rows, read: Read, scratch: Scratch) -> FileTable:
    """The table in a sheet. Empty rows and wide empty gaps cost nothing."""
    marks: dict[int, typed_values.Marks] = defaultdict(typed_values.Marks)
    for row in rows.values():
        for position, value in row.items():
            marks[position].see(value)
    if not marks:
        raise EmptyError
    positions = _table_columns(marks)
    limits.check_columns(len(positions))
    styles = {position: marks[position].style for position in positions}

    def records(first_line: int) -> Iterator[Record]:
        for line, row in rows.items():
            if line >= first_line:
                cells = [typed_values.text(row[at], styles[at]) if at in row else None for at in positions]
                yield Record(line, cells, " | ".join(cell for cell in cells if cell))

    sample = list(islice((record for record in records(1) if record.filled), SAMPLE + (read.header_row or 0)))
    if not sample:
        raise EmptyError
    top = find_top(sample, read)
    grid = Grid(len(positions), len(positions), len(positions), pad=False)
    gaps = _gaps(rows, top.first_line)
    body = merge(records(top.first_line), (Record(gap.start, [], "") for gap in gaps), key=lambda record: record.line)
    size = max(1, _BATCH_CELLS // len(positions))
    batches = (grid.of_records(islice(body, size)) for _ in range((len(rows) + len(gaps)) // size + 1))
    table = cut_table(scratch.keep(batches), grid, top, read, " | ")

    uncounted = sum(len(gap) - 1 for gap in gaps)  # One blank record stood for each gap.
    findings = [
        replace(finding, count=finding.count + uncounted) if finding.topic == "blank_lines" else finding
        for finding in table.findings
    ]
    names = table.rows.collect_schema().names()
    by_name = {name: marks[position] for position, name in zip(positions, names, strict=False)}
    findings += [finding for name, column in by_name.items() for finding in column.findings(name)]
    for position, name in zip(positions, names, strict=False):
        if marks[position].dates:
            findings += _about_swapped_dates(name, [row[position] for row in rows.values() if position in row])
    table = replace(table, findings=findings, native=typed_values.written(by_name))
    return _without_margin(table, names[: min((min(record.filled) for record in top.header), default=0)])


def _about_swapped_dates(column: str, values: list[object]) -> list[Finding]:
    true_dates = [value for value in values if isinstance(value, date)]
    if any(value.day > 12 for value in true_dates) or not may_be_swapped(Counter(map(str, values))):
        return []
    message = Message("swapped_dates")
    return [Finding(column, "ambiguous_swapped_dates", len(true_dates), message, "decide", topic="ambiguous")]


def _table_columns(filled: Iterable[int]) -> list[int]:
    """The positions of the columns that hold something, and of the narrow gaps between them."""
    ordered = sorted(filled)
    positions = ordered[:1]
    for left, right in pairwise(ordered):
        positions += range(left + 1, right + 1) if right - left - 1 <= _WIDEST_GAP else [right]
    return positions


def _gaps(rows: Rows, first_line: int) -> list[range]:
    """Each run of empty rows from `first_line` to the last row."""
    lines = [first_line - 1, *(line for line in rows if line >= first_line)]
    return [range(above + 1, below) for above, below in pairwise(lines) if below > above + 1]


def _without_margin(table: FileTable, unnamed: list[str]) -> FileTable:
    """Drop the columns left of the header that held only titles or notes."""
    margin = list(takewhile(lambda name: not table.rows.select(pl.col(name).count()).collect().item(), unnamed))
    findings = [finding for finding in table.findings if finding.column not in margin]
    return replace(table, rows=table.rows.drop(margin), findings=findings)
