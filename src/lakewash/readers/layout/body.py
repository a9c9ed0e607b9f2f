"""Cut the table out of a grid, and account for every record that is left out."""

from collections.abc import Collection

import polars as pl

from lakewash import reserved
from lakewash.findings import Finding, Level
from lakewash.messages import Message
from lakewash.plan.sections import Read
from lakewash.readers.layout.footer import TAIL, find_notes, may_end_notes
from lakewash.readers.layout.grid import FIT, LINE, TEXT, Fit, Grid, is_blank
from lakewash.readers.layout.header import TableTop
from lakewash.readers.layout.records import COMMENT, Record, is_comment
from lakewash.readers.layout.totals import Totals, find_totals
from lakewash.readers.names import trim, unique_names
from lakewash.readers.source import FileTable, SkippedLine, examples

_MALFORMED_MESSAGES = {
    Fit.SHORT: Message("too_few_fields"),
    Fit.LONG: Message("too_many_fields"),
    Fit.OVERHANG: Message("extra_separators"),
    Fit.BROKEN: Message("unpaired_quotes"),
    Fit.HEADER: Message("repeated_header"),
}
_FITS = pl.col(FIT) == Fit.EXACT
_MOST_EXAMPLES = 20
_DECIMAL_COMMA = r"(^|,)[-+]?[\d.]+,\d+(,|$)"


def cut_table(cells: pl.LazyFrame, grid: Grid, top: TableTop, read: Read, separator: str) -> FileTable:
    """Make the table from a grid's cells: name its columns, and take out blank lines, totals and notes.

    `read` is passed through, with the place of the header added. `separator` joins cells where a row is shown as text.
    """
    # The index is small enough to hold in memory, and answers most questions without a scan of the cells.
    index = cells.select(FIT, LINE).collect()
    findings = _report_top(top, grid, read)
    blank_lines = int((index[FIT] == Fit.BLANK).sum())
    if blank_lines:
        findings.append(Finding(None, "blank_rows", blank_lines, Message("empty_lines_skipped"), topic="blank_lines"))
    rejudged = _accept_overhang(cells, grid) if Fit.OVERHANG in index[FIT] else cells
    rejudged = _mark_repeated_header(rejudged, top)
    if rejudged is not cells:
        cells = rejudged
        index = cells.select(FIT, LINE).collect()

    skipped, skipped_findings = _find_skipped(cells, index, grid, top, read, separator)
    findings += skipped_findings
    is_row = (pl.col(FIT) != Fit.BLANK) & ~pl.col(LINE).is_in([line.position for line in skipped])
    cells = _filter(cells, index, is_row)

    names, renamed = unique_names(_written_names(cells, grid, top))
    if top.header:
        findings += renamed
    columns = [pl.nth(position).alias(name) for position, name in enumerate(names)]
    malformed_counts = index.filter(is_row & ~_FITS)[FIT].value_counts().sort(FIT).rows()
    if malformed_counts:
        findings += [_report_malformed(cells, Fit(fit), count, grid, separator) for fit, count in malformed_counts]
        columns = [pl.when(_FITS).then(column).alias(name) for column, name in zip(columns, names, strict=True)]
        columns.append(pl.when(~_FITS).then(TEXT).alias(reserved.UNPARSED))
    return _with_top(cells.select(columns), top, read, findings, skipped)


def is_plain(records: list[Record], grid: Grid, top: TableTop, read: Read) -> bool:
    """Return whether `cut_table` would take all these records for rows, as they are, unless one of them is a total.

    They must be all that stands under the header, each on one line and none blank.
    """
    if read.footer_rows or grid.width != grid.usual_width:
        return False
    if any(record.broken or len(record.cells) != grid.width for record in records):
        return False
    if not trim(grid.names_from(top)[-1]) and not any(grid.width - 1 in record.filled for record in records):
        return False
    if top.header:
        position, name = next(iter(top.header[-1].filled.items()))
        if any(record.filled.get(position) == name for record in records):  # It may repeat the header.
            return False
    return grid.width == 1 or not find_notes(records[-TAIL:], top.names, malformed=(), totals=())


def plain_table(rows: pl.LazyFrame, renamed: list[Finding], grid: Grid, top: TableTop, read: Read) -> FileTable:
    """Make the table of plain records. `rows` has their cells, and `renamed` the findings about its names."""
    return _with_top(rows, top, read, _report_top(top, grid, read) + (renamed if top.header else []), [])


def _with_top(
    rows: pl.LazyFrame, top: TableTop, read: Read, findings: list[Finding], skipped: list[SkippedLine]
) -> FileTable:
    """Make a table, with the place of its header and the lines that stand above its rows."""
    header_place = {
        "header_row": top.header[0].line if top.header else 0,
        "header_rows": len(top.header) if len(top.header) > 1 else read.header_rows,
    }
    titles = [
        SkippedLine(record.line, rule, record.text, is_title=True, cells=tuple(record.cells))
        for rule, records in (("title_skipped", top.titles), ("metadata_skipped", top.metadata))
        for record in records
    ]
    return FileTable(rows, read.model_copy(update=header_place), findings, skipped=titles + skipped)


def _written_names(cells: pl.LazyFrame, grid: Grid, top: TableTop) -> list[str | None]:
    """Return the header's name for each column, leaving out the last columns if they have neither name nor data."""
    names = grid.names_from(top)
    while len(names) > 1 and not trim(names[-1]) and not _any_record(cells, _FITS & ~is_blank(pl.nth(len(names) - 1))):
        names.pop()
    return names


def _any_record(cells: pl.LazyFrame, condition: pl.Expr) -> bool:
    return bool(cells.select(condition.any()).collect().item())


def _filter(cells: pl.LazyFrame, index: pl.DataFrame, condition: pl.Expr) -> pl.LazyFrame:
    """Keep the records that meet a condition on the index. If they come first, no filter slows each later scan."""
    is_kept = index.select(condition).to_series()
    count = int(is_kept.sum())
    if count == index.height:
        return cells
    return cells.head(count) if is_kept.head(count).all() else cells.filter(condition)


def _to_records(cells: pl.DataFrame, separator: str) -> list[Record]:
    """Turn rows of the grid back into records. The text of one that fits is its cells joined again."""
    records = []
    for values, text, line in zip(cells.drop(FIT, TEXT, LINE).iter_rows(), cells[TEXT], cells[LINE], strict=True):
        last = max((position for position, value in enumerate(values) if value), default=0)
        records.append(Record(line, list(values), text or separator.join(value or "" for value in values[: last + 1])))
    return records


def _records_on_lines(cells: pl.LazyFrame, lines: Collection[int], separator: str) -> list[Record]:
    return _to_records(cells.filter(pl.col(LINE).is_in(list(lines))).collect(), separator) if lines else []


def _find_skipped(
    cells: pl.LazyFrame, index: pl.DataFrame, grid: Grid, top: TableTop, read: Read, separator: str
) -> tuple[list[SkippedLine], list[Finding]]:
    """Return the totals and notes in the order of their lines, and the findings about them."""
    last_filled = (index[FIT] != Fit.BLANK).arg_true().tail(read.footer_rows or TAIL)
    if read.footer_rows == 0 or last_filled.is_empty():
        return [], []
    first, last = last_filled[0], last_filled[-1]
    tail = cells.slice(first, last + 1 - first).filter(pl.col(FIT) != Fit.BLANK).collect()
    if read.footer_rows:
        totals = _find_totals(cells.head(first), index.head(first), grid)
        notes = _to_records(tail, separator)
    else:
        totals = _find_totals(cells, index, grid)
        malformed = set(tail.filter(pl.col(FIT).is_in([Fit.SHORT, Fit.LONG, Fit.BROKEN]))[LINE])
        [last_record] = _to_records(tail.tail(1), separator)
        notes = []
        if grid.width > 1 and may_end_notes(last_record, malformed, totals.proven):
            notes = find_notes(_to_records(tail, separator), top.names, malformed, totals.proven)

    comments = _find_comments(cells, index, top, {record.line for record in notes}, separator)

    skipped = []
    findings = []
    for rule, message, records in (
        ("total_skipped", Message("totals_skipped"), _records_on_lines(cells, totals.proven, separator)),
        ("footer_skipped", Message("footer_skipped"), notes),
        ("comment_skipped", Message("comments_skipped"), comments),
    ):
        if records:
            skipped += [SkippedLine(record.line, rule, record.text) for record in records]
            shown = examples(record.text for record in records)
            findings.append(Finding(None, rule, len(records), message, "warning", shown))
    findings += _report_doubtful_totals(cells, totals, {record.line for record in notes}, separator)
    return sorted(skipped, key=lambda line: int(line.position)), findings


def _find_comments(
    cells: pl.LazyFrame, index: pl.DataFrame, top: TableTop, notes: set[int], separator: str
) -> list[Record]:
    """Return the comments among the rows that do not fit the columns, if the file starts with comments too."""
    misfits = pl.col(FIT).is_in([Fit.SHORT, Fit.LONG, Fit.OVERHANG, Fit.BROKEN])
    if not any(map(is_comment, top.titles + top.metadata)) or index.filter(misfits).is_empty():
        return []
    comments = cells.filter(misfits, pl.col(TEXT).str.contains(COMMENT.pattern), ~pl.col(LINE).is_in(list(notes)))
    return _to_records(comments.collect(), separator)


def _find_totals(cells: pl.LazyFrame, index: pl.DataFrame, grid: Grid) -> Totals:
    row_lines = index.filter(_FITS)[LINE]
    is_malformed = ~pl.col(FIT).is_in([Fit.EXACT, Fit.BLANK, Fit.HEADER])
    malformed_above_last_row = index.filter(is_malformed, pl.col(LINE) < (row_lines.max() or 0)).height
    return find_totals(_filter(cells, index, _FITS), len(row_lines), grid.width, malformed_above_last_row)


def _report_doubtful_totals(cells: pl.LazyFrame, totals: Totals, notes: set[int], separator: str) -> list[Finding]:
    findings = []
    for message, lines in (
        (Message("labelled_totals_kept"), totals.labelled - notes),
        (Message("possible_totals_kept"), totals.possible - notes),
    ):
        if lines:
            records = _records_on_lines(cells, sorted(lines)[:_MOST_EXAMPLES], separator)
            shown = examples(record.text for record in records)
            findings.append(Finding(None, "ambiguous_total", len(lines), message, "decide", shown))
    return findings


def _accept_overhang(cells: pl.LazyFrame, grid: Grid) -> pl.LazyFrame:
    """Take extra separators at the end of a row for strays, unless the row may have been pushed to the right.

    A row that is pushed ends in a separator only if its last value is missing. What then stands in the last column is
    often the rest of a text that was cut at a comma, and starts with a space.
    """
    last = pl.col(str(grid.named_width - 1))
    if _any_record(cells, _FITS & is_blank(last)):
        return cells
    is_stray = pl.col(FIT) == Fit.OVERHANG
    if not _any_record(cells, _FITS & last.str.starts_with(" ")):
        is_stray &= ~last.str.starts_with(" ").fill_null(False)
    return cells.with_columns(pl.when(is_stray).then(int(Fit.EXACT)).otherwise(FIT).cast(pl.UInt8).alias(FIT))


def _mark_repeated_header(cells: pl.LazyFrame, top: TableTop) -> pl.LazyFrame:
    """Mark the rows that repeat the header, as files that were joined end to end leave them."""
    if not top.header or len(top.header[-1].filled) < 2:
        return cells
    header = top.header[-1]
    cell_repeats = [
        pl.nth(position).str.strip_prefix("\ufeff").eq_missing(header.cells[position]) for position in header.filled
    ]
    if not _any_record(cells, cell_repeats[0]):  # One column is usually enough to rule it out.
        return cells
    repeats = pl.all_horizontal(cell_repeats) & _FITS
    return cells.with_columns(
        pl.when(repeats).then(int(Fit.HEADER)).otherwise(FIT).alias(FIT),
        pl.when(repeats).then(pl.lit(header.text)).otherwise(TEXT).alias(TEXT),
    )


def _report_top(top: TableTop, grid: Grid, read: Read) -> list[Finding]:
    findings = []
    if top.titles:
        message = Message("titles_skipped")
        shown = examples(record.text for record in top.titles)
        level: Level = "warning" if len(top.titles) > 3 else "info"
        findings.append(Finding(None, "title_skipped", len(top.titles), message, level, shown))
    if len(top.header) > 1 and read.header_rows is None:
        message = Message("two_header_rows") if len(top.header) == 2 else Message("several_header_rows")
        shown = examples(record.text for record in top.header)
        findings.append(Finding(None, "header_rows", len(top.header), message, "warning", shown))
    if top.metadata:
        message = Message("metadata_skipped")
        shown = examples(record.text for record in top.metadata)
        findings.append(Finding(None, "metadata_skipped", len(top.metadata), message, "warning", shown))
    if top.assumed:
        message = Message("header_assumed")
        findings.append(Finding(None, "header_assumed", 1, message))
    if not top.header and read.header_row is None:
        message = Message("no_header")
        findings.append(Finding(None, "no_header", 1, message, "warning"))
    if grid.short_width:
        message = Message("all_rows_short")
        findings.append(Finding(None, "short_rows", grid.named_width - grid.short_width, message, "warning"))
    if grid.trimmed_widths:
        message = Message("rows_trimmed")
        findings.append(Finding(None, "short_rows", grid.named_width - min(grid.trimmed_widths), message, "warning"))
    return findings


def _report_malformed(cells: pl.LazyFrame, fit: Fit, count: int, grid: Grid, separator: str) -> Finding:
    texts = cells.filter(pl.col(FIT) == fit).select(TEXT).head(5).collect().to_series()
    message = _MALFORMED_MESSAGES[fit]
    if fit == Fit.LONG and separator == "," and texts.str.contains(_DECIMAL_COMMA).all():
        message = Message("unquoted_decimal_commas")
    if fit == Fit.BROKEN and grid.is_fixed_width:
        message = Message("across_columns")
    return Finding(
        None, "malformed_row", count, message, "warning", examples(texts), topic="malformed_rows", example_kind="rows"
    )
