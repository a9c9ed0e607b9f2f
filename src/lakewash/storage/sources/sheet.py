"""Rows of typed cells held in memory, as a worksheet gives them, made into a table of text."""

from collections.abc import Iterator, Sequence
from itertools import islice, takewhile

import polars as pl

from lakewash.plan.read import Read
from lakewash.storage.sources import limits, native
from lakewash.storage.sources.body import cut_table
from lakewash.storage.sources.failures import EmptyError
from lakewash.storage.sources.grid import Grid
from lakewash.storage.sources.header import SAMPLE, find_top
from lakewash.storage.sources.records import Record
from lakewash.storage.sources.scratch import Scratch
from lakewash.storage.sources.source import Table

_BATCH_CELLS = 1_000_000


def read_cells(rows: Sequence[Sequence[object]], read: Read, scratch: Scratch) -> Table:
    marks: dict[int, native.Marks] = {}
    for row in rows:
        for position, value in enumerate(row):
            if value is not None:
                (marks.get(position) or marks.setdefault(position, native.Marks())).see(value)
    if not marks:
        raise EmptyError
    limits.check_columns(max(marks) + 1 - min(marks))

    def records(first_line: int, span: range) -> Iterator[Record]:
        styles = {at: marks.get(at, native.Marks()).style for at in span}
        for line, row in enumerate(islice(rows, first_line - 1, None), first_line):
            cells = [native.text(row[at], styles[at]) if at < len(row) else None for at in span]
            yield Record(line, cells, " | ".join(cell for cell in cells if cell))

    span = range(min(marks), max(marks) + 1)
    sample = list(islice((record for record in records(1, span) if record.filled), SAMPLE + (read.header_row or 0)))
    if not sample:
        raise EmptyError
    top = find_top(sample, read)
    grid = Grid(len(span), len(span), len(span), pad=False)
    body = records(top.first_line, span)
    size = max(1, _BATCH_CELLS // len(span))
    batches = (grid.of_records(islice(body, size)) for _ in range(len(rows) // size + 1))
    table = cut_table(scratch.keep(batches), grid, top, read, " | ")
    names = table.rows.collect_schema().names()
    by_name = {name: marks.get(position, native.Marks()) for position, name in zip(span, names, strict=False)}
    table.findings.extend(finding for name, column in by_name.items() for finding in column.findings(name))
    table.native.update(native.written(by_name))
    return _without_margin(table, names[: min((min(record.filled) for record in top.header), default=0)])


def _without_margin(table: Table, unnamed: list[str]) -> Table:
    """Drop the columns left of the header that held only titles or notes."""
    margin = list(takewhile(lambda name: not table.rows.select(pl.col(name).count()).collect().item(), unnamed))
    return Table(
        table.rows.drop(margin), table.read, [f for f in table.findings if f.column not in margin], table.native
    )
