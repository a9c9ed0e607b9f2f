"""Cut the table out of a grid, and account for every record that is left out."""

import polars as pl

from lakewash import reserved
from lakewash.findings import Finding, Level
from lakewash.plan.read import Read
from lakewash.storage.sources.footer import find_footer
from lakewash.storage.sources.grid import FIT, TEXT, Fit, Grid, is_blank
from lakewash.storage.sources.header import Top
from lakewash.storage.sources.names import trim, unique_names
from lakewash.storage.sources.source import Table, examples
from lakewash.storage.sources.totals import totals_among_rows

_CAUSES = {
    Fit.SHORT: "have too few fields. If the missing ones are always the last, set `read.short_rows: pad`",
    Fit.LONG: "have too many fields",
    Fit.OVERHANG: "end in extra separators, and may have been pushed out of their columns",
    Fit.BROKEN: "have quotes that do not pair up. If quotes are ordinary text in this file, set `read.quote: none`",
    Fit.HEADER: "repeat the header",
}


def cut_table(cells: pl.LazyFrame, grid: Grid, top: Top, read: Read, joiner: str) -> Table:
    """`read` is passed through, with the place of the header added."""
    verdicts = cells.select(FIT).collect().to_series()
    footer = find_footer(cells, verdicts, read.footer_rows, joiner)
    if footer.start < len(verdicts):
        cells = cells.head(footer.start)
    counts = {fit: count for fit in Fit if (count := int((verdicts.head(footer.start) == fit).sum()))}
    counts[Fit.BLANK] = int((verdicts == Fit.BLANK).sum())
    findings = [*_about_top(top, read), *footer.findings]
    if blank := counts.pop(Fit.BLANK, 0):
        cells = cells.filter(pl.col(FIT) != Fit.BLANK)
        findings.append(Finding(None, "blank_rows", blank, "Lines with no values are not rows, and were skipped."))
    if Fit.OVERHANG in counts and not _any(cells, (pl.col(FIT) == Fit.EXACT) & is_blank(pl.col(str(grid.named - 1)))):
        cells = cells.with_columns(pl.col(FIT).replace(int(Fit.OVERHANG), int(Fit.EXACT)))
        del counts[Fit.OVERHANG]
    if repeats := _mark_repeated_header(cells, top):
        cells, counts[Fit.HEADER] = repeats

    fits = pl.col(FIT) == Fit.EXACT
    if read.footer_rows is None and not any(finding.rule == "ambiguous_total" for finding in findings):
        findings += totals_among_rows(cells.filter(fits))
    findings += _swallowed_rows(cells.filter(fits), grid.columns, joiner)
    written = (top.names + [None] * grid.columns)[: grid.columns]
    while len(written) > 1 and not trim(written[-1]) and not _any(cells, fits & ~is_blank(pl.nth(len(written) - 1))):
        written.pop()
    names, renamed = unique_names(written)
    findings += renamed if top.header else []
    columns = [pl.nth(position).alias(name) for position, name in enumerate(names)]
    if misfits := {fit: count for fit, count in counts.items() if fit != Fit.EXACT}:
        findings += [_about_misfits(cells, fit, count) for fit, count in sorted(misfits.items())]
        columns = [pl.when(fits).then(column).alias(name) for column, name in zip(columns, names, strict=True)]
        columns.append(pl.when(~fits).then(TEXT).alias(reserved.UNPARSED))
    place = {
        "header_row": top.header[0].line if top.header else 0,
        "header_rows": len(top.header) if len(top.header) > 1 else read.header_rows,
    }
    return Table(cells.select(columns), read.model_copy(update=place), findings)


def _any(cells: pl.LazyFrame, condition: pl.Expr) -> bool:
    return bool(cells.select(condition.any()).collect().item())


def _swallowed_rows(cells: pl.LazyFrame, width: int, separator: str) -> list[Finding]:
    """Two stray quotes on different lines make valid CSV, with the rows between them inside one field."""
    if len(separator) != 1 or width < 2:
        return []
    broken = cells.filter(pl.any_horizontal(pl.nth(range(width)).str.contains("\n", literal=True))).select(
        pl.nth(range(width))
    )
    field = pl.col("value")
    breaks, separators = (field.str.count_matches(mark, literal=True) for mark in ("\n", separator))
    found = broken.unpivot().filter(breaks > 0, separators == breaks * (width - 1)).collect()["value"].sort()
    message = (
        "These quoted fields hold what look like whole rows. If quotes are ordinary text here, set `read.quote: none`."
    )
    return [Finding(None, "ambiguous_quotes", len(found), message, "decide", examples(found))] if len(found) else []


def _mark_repeated_header(cells: pl.LazyFrame, top: Top) -> tuple[pl.LazyFrame, int] | None:
    """Files that were joined end to end bring their headers along."""
    if not top.header or len(top.header[-1].filled) < 2:
        return None
    header = top.header[-1]
    same = [pl.nth(at).str.strip_prefix("\ufeff").eq_missing(header.cells[at]) for at in header.filled]
    if not _any(cells, same[0]):
        return None
    repeats = pl.all_horizontal(same) & (pl.col(FIT) == Fit.EXACT)
    count = cells.select(repeats.sum()).collect().item()
    marked = cells.with_columns(
        pl.when(repeats).then(int(Fit.HEADER)).otherwise(FIT).alias(FIT),
        pl.when(repeats).then(pl.lit(header.text)).otherwise(TEXT).alias(TEXT),
    )
    return (marked, count) if count else None


def _about_top(top: Top, read: Read) -> list[Finding]:
    findings = []
    if top.titles:
        message = "Lines above the table were skipped. If the header is among them, set `read.header_row`."
        shown = examples(record.text for record in top.titles)
        level: Level = "warning" if len(top.titles) > 3 else "info"
        findings.append(Finding(None, "title_skipped", len(top.titles), message, level, shown))
    if len(top.header) > 1 and read.header_rows is None:
        message = "The header takes two rows, joined into one name for each column. If not, set `read.header_rows: 1`."
        findings.append(Finding(None, "header_rows", 2, message, "warning", examples(r.text for r in top.header)))
    if top.assumed:
        message = "The first row was taken as the header. If it is data, set `read.header_row: 0`."
        findings.append(Finding(None, "header_assumed", 1, message))
    if not top.header and read.header_row is None:
        message = "The first row reads as data, so columns are named by position. If not, set `read.header_row`."
        findings.append(Finding(None, "no_header", 1, message, "warning"))
    return findings


def _about_misfits(cells: pl.LazyFrame, fit: Fit, count: int) -> Finding:
    texts = cells.filter(pl.col(FIT) == fit).select(TEXT).head(5).collect().to_series()
    return Finding(None, "malformed_row", count, f"These rows {_CAUSES[fit]}.", "warning", examples(texts))
