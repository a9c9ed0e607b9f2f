"""Cut the table out of a grid, and account for every record that is left out."""

from collections.abc import Collection

import polars as pl

from lakewash import reserved
from lakewash.findings import Finding, Level
from lakewash.messages import Message
from lakewash.plan.sections import Read
from lakewash.readers.layout.footer import TAIL, find_notes
from lakewash.readers.layout.grid import FIT, LINE, TEXT, Fit, Grid, is_blank
from lakewash.readers.layout.header import Top
from lakewash.readers.layout.records import Record
from lakewash.readers.layout.totals import Totals, find_totals
from lakewash.readers.names import trim, unique_names
from lakewash.readers.source import FileTable, SkippedLine, examples

_CAUSES = {
    Fit.SHORT: Message("too_few_fields"),
    Fit.LONG: Message("too_many_fields"),
    Fit.OVERHANG: Message("extra_separators"),
    Fit.BROKEN: Message("unpaired_quotes"),
    Fit.HEADER: Message("repeated_header"),
}
_FITS = pl.col(FIT) == Fit.EXACT
_SHOWN = 20


def cut_table(cells: pl.LazyFrame, grid: Grid, top: Top, read: Read, joiner: str) -> FileTable:
    """The table in a grid's cells. `read` is passed through, with the place of the header added."""
    index = cells.select(FIT, LINE).collect()
    findings = _about_top(top, grid, read)
    blank_lines = int((index[FIT] == Fit.BLANK).sum())
    if blank_lines:
        message = Message("empty_lines_skipped")
        findings.append(Finding(None, "blank_rows", blank_lines, message, topic="blank_lines"))
    marked = _accept_overhang(cells, grid) if Fit.OVERHANG in index[FIT] else cells
    marked = _mark_repeated_header(marked, top)
    if marked is not cells:
        cells, index = marked, marked.select(FIT, LINE).collect()

    skipped, noticed = _find_skipped(cells, index, grid, read, joiner)
    findings += noticed
    is_row = (pl.col(FIT) != Fit.BLANK) & ~pl.col(LINE).is_in([line.position for line in skipped])
    cells = _keep(cells, index, is_row)
    misfits = index.filter(is_row & ~_FITS)[FIT].value_counts().sort(FIT).rows()

    written = (top.names + [None] * grid.columns)[: grid.columns]
    while len(written) > 1 and not trim(written[-1]) and not _any(cells, _FITS & ~is_blank(pl.nth(len(written) - 1))):
        written.pop()
    names, renamed = unique_names(written)
    findings += renamed if top.header else []
    columns = [pl.nth(position).alias(name) for position, name in enumerate(names)]
    if misfits:
        findings += [_about_misfits(cells, Fit(fit), count, joiner) for fit, count in misfits]
        columns = [pl.when(_FITS).then(column).alias(name) for column, name in zip(columns, names, strict=True)]
        columns.append(pl.when(~_FITS).then(TEXT).alias(reserved.UNPARSED))
    place = {
        "header_row": top.header[0].line if top.header else 0,
        "header_rows": len(top.header) if len(top.header) > 1 else read.header_rows,
    }
    titles = [SkippedLine(record.line, "title_skipped", record.text, is_title=True) for record in top.titles]
    return FileTable(cells.select(columns), read.model_copy(update=place), findings, skipped=titles + skipped)


def _any(cells: pl.LazyFrame, condition: pl.Expr) -> bool:
    return bool(cells.select(condition.any()).collect().item())


def _keep(cells: pl.LazyFrame, index: pl.DataFrame, condition: pl.Expr) -> pl.LazyFrame:
    """The records that meet a condition on `index`. If they come first, no filter slows each later scan."""
    kept = index.select(condition).to_series()
    count = int(kept.sum())
    if count == index.height:
        return cells
    return cells.head(count) if kept.head(count).all() else cells.filter(condition)


def _records(cells: pl.DataFrame, joiner: str) -> list[Record]:
    """Rows of the grid as records. The text of one that fits is its cells joined again."""
    records = []
    texts = zip(cells.drop(FIT, TEXT, LINE).iter_rows(), cells[TEXT], cells[LINE], strict=True)
    for values, text, line in texts:
        last = max((position for position, value in enumerate(values) if value), default=0)
        records.append(Record(line, list(values), text or joiner.join(value or "" for value in values[: last + 1])))
    return records


def _find_skipped(
    cells: pl.LazyFrame, index: pl.DataFrame, grid: Grid, read: Read, joiner: str
) -> tuple[list[SkippedLine], list[Finding]]:
    """The totals and notes in the order of their lines, and the findings about them."""
    filled = (index[FIT] != Fit.BLANK).arg_true().tail(read.footer_rows or TAIL)
    if read.footer_rows == 0 or filled.is_empty():
        return [], []
    last_cells = cells.slice(filled[0], filled[-1] + 1 - filled[0]).filter(pl.col(FIT) != Fit.BLANK).collect()
    tail = _records(last_cells, joiner)
    if read.footer_rows:
        cells, index = cells.head(filled[0]), index.head(filled[0])

    height = int((index[FIT] == Fit.EXACT).sum())
    last_row = index.filter(_FITS)[LINE].max() or 0
    malformed = index.filter(~pl.col(FIT).is_in([Fit.EXACT, Fit.BLANK, Fit.HEADER]), pl.col(LINE) < last_row).height
    totals = find_totals(_keep(cells, index, _FITS), height, grid.columns, malformed)
    if read.footer_rows:
        notes = tail
    elif grid.columns > 1:
        misfits = set(last_cells.filter(pl.col(FIT).is_in([Fit.SHORT, Fit.LONG, Fit.BROKEN]))[LINE])
        notes = find_notes(tail, misfits, totals.proven)
    else:
        notes = []

    found = {"total_skipped": _on_lines(cells, totals.proven, joiner), "footer_skipped": notes}
    messages = {"total_skipped": Message("totals_skipped"), "footer_skipped": Message("footer_skipped")}
    findings = []
    for rule, records in found.items():
        if records:
            shown = examples(record.text for record in records)
            findings.append(Finding(None, rule, len(records), messages[rule], "warning", shown))
    findings += _about_doubtful_totals(cells, totals, {record.line for record in notes}, joiner)
    in_order = sorted((record.line, rule, record.text) for rule, records in found.items() for record in records)
    return [SkippedLine(line, rule, text) for line, rule, text in in_order], findings


def _on_lines(cells: pl.LazyFrame, lines: Collection[int], joiner: str) -> list[Record]:
    return _records(cells.filter(pl.col(LINE).is_in(list(lines))).collect(), joiner) if lines else []


def _about_doubtful_totals(cells: pl.LazyFrame, totals: Totals, notes: set[int], joiner: str) -> list[Finding]:
    doubts = {
        Message("labelled_totals_kept"): totals.labelled - notes,
        Message("possible_totals_kept"): totals.possible - notes,
    }
    findings = []
    for message, lines in doubts.items():
        if lines:
            shown = examples(record.text for record in _on_lines(cells, sorted(lines)[:_SHOWN], joiner))
            findings.append(Finding(None, "ambiguous_total", len(lines), message, "decide", shown))
    return findings


def _accept_overhang(cells: pl.LazyFrame, grid: Grid) -> pl.LazyFrame:
    """Take extra separators at the end of a row for strays, unless the row may have been pushed to the right.

    A row that is pushed ends in a separator only if its last value is missing. What then stands in the last column is
    often the rest of a text that was cut at a comma, and starts with a space.
    """
    last = pl.col(str(grid.named - 1))
    if _any(cells, _FITS & is_blank(last)):
        return cells
    is_stray = pl.col(FIT) == Fit.OVERHANG
    if not _any(cells, _FITS & last.str.starts_with(" ")):
        is_stray &= ~last.str.starts_with(" ").fill_null(False)
    return cells.with_columns(pl.when(is_stray).then(int(Fit.EXACT)).otherwise(FIT).cast(pl.UInt8).alias(FIT))


def _mark_repeated_header(cells: pl.LazyFrame, top: Top) -> pl.LazyFrame:
    """Files that were joined end to end bring their headers along."""
    if not top.header or len(top.header[-1].filled) < 2:
        return cells
    header = top.header[-1]
    same = [pl.nth(at).str.strip_prefix("\ufeff").eq_missing(header.cells[at]) for at in header.filled]
    if not _any(cells, same[0]):
        return cells
    repeats = pl.all_horizontal(same) & _FITS
    return cells.with_columns(
        pl.when(repeats).then(int(Fit.HEADER)).otherwise(FIT).alias(FIT),
        pl.when(repeats).then(pl.lit(header.text)).otherwise(TEXT).alias(TEXT),
    )


def _about_top(top: Top, grid: Grid, read: Read) -> list[Finding]:
    findings = []
    if top.titles:
        message = Message("titles_skipped")
        shown = examples(record.text for record in top.titles)
        level: Level = "warning" if len(top.titles) > 3 else "info"
        findings.append(Finding(None, "title_skipped", len(top.titles), message, level, shown))
    if len(top.header) > 1 and read.header_rows is None:
        message = Message("two_header_rows")
        findings.append(Finding(None, "header_rows", 2, message, "warning", examples(r.text for r in top.header)))
    if top.assumed:
        message = Message("header_assumed")
        findings.append(Finding(None, "header_assumed", 1, message))
    if not top.header and read.header_row is None:
        message = Message("no_header")
        findings.append(Finding(None, "no_header", 1, message, "warning"))
    if grid.short:
        message = Message("all_rows_short")
        findings.append(Finding(None, "short_rows", grid.named - grid.short, message, "warning"))
    return findings


def _about_misfits(cells: pl.LazyFrame, fit: Fit, count: int, joiner: str) -> Finding:
    texts = cells.filter(pl.col(FIT) == fit).select(TEXT).head(5).collect().to_series()
    cause = _CAUSES[fit]
    if fit == Fit.LONG and joiner == "," and texts.str.contains(r"(^|,)[-+]?[\d.]+,\d+(,|$)").all():
        cause = Message("unquoted_decimal_commas")
    return Finding(
        None, "malformed_row", count, cause, "warning", examples(texts), topic="malformed_rows", example_kind="rows"
    )
