"""Find the totals and notes under a table. Whatever is in doubt stays a row."""

import re
from dataclasses import dataclass, field

import polars as pl

from lakewash.findings import Finding
from lakewash.storage.sources.grid import Fit
from lakewash.storage.sources.records import Record, columns_of, is_label, is_value, typed_columns
from lakewash.storage.sources.source import examples
from lakewash.storage.sources.totals import is_total

_TAIL = 200
FOOTNOTE = re.compile(
    r"(fuentes?|fontes?|sources?|notas?|notes?|obs|observaci\w+|observaç\w+|elaboraci\w+|total[\w ]*)\s*\d*\s*:"
    r"|(generated|exported|printed|generado|exportado|gerado|end of|fin del?|fim d[eo]|copyright)\b"
    r"|\(?\d+ (rows?|records?|filas|registros|linhas)\b|(page|p[aá]gina) \d|\*+ ?\w|\(\d\) \w|# |©|```|[-=_]{3,}$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Footer:
    start: int
    """The index in the grid of the first record that is not data."""
    findings: list[Finding] = field(default_factory=list)


def find_footer(grid: pl.LazyFrame, verdicts: pl.Series, planned: int | None, joiner: str) -> Footer:
    height, last = len(verdicts), (verdicts != Fit.BLANK).arg_true().tail(_TAIL + (planned or 0))
    if last.is_empty():
        return Footer(height)
    offset = last[0]
    tail = grid.slice(offset, last[-1] + 1 - offset).collect()
    records, misfits = [], set()
    for index, (*cells, fit, text) in enumerate(tail.iter_rows(), offset):
        if fit != Fit.BLANK:
            records.append(Record(index, cells, text or joiner.join(cell or "" for cell in cells).rstrip(joiner)))
            misfits |= {index} if fit > Fit.OVERHANG else set()
    if planned is not None:
        return _skip(records[max(0, len(records) - planned) :], [], height)
    if tail.width < 4:
        return Footer(height)

    def total_before(end: int) -> bool | None:
        return end > 1 and is_total(records[end - 1], [r for r in records[: end - 1] if r.line not in misfits], grid)

    loose, end = _notes(records, misfits)
    end = next((after for after in range(loose, end) if total_before(after)), end)
    totals: list[Record] = []
    while (verdict := total_before(end)) is not False:
        if verdict is None:
            message = (
                "The last row is labelled as a total but is not the sum of the others, so it was kept. "
                f"To skip it, set `read.footer_rows: {len(records) - end + 1}`."
            )
            doubt = Finding(None, "ambiguous_total", 1, message, "decide", examples([records[end - 1].text]))
            footer = _skip(records[end + len(totals) :], totals, height)
            return Footer(footer.start, [*footer.findings, doubt])
        end -= 1
        totals.insert(0, records[end])
    return _skip(records[end + len(totals) :], totals, height)


def _skip(notes: list[Record], totals: list[Record], height: int) -> Footer:
    keep = "To read them as data, set `read.footer_rows: 0`."
    findings = [
        Finding(None, rule, len(found), f"{what} were skipped. {keep}", "warning", examples(r.text for r in found))
        for rule, what, found in [
            ("total_skipped", "Totals under the table", totals),
            ("footer_skipped", "Lines under the table", notes),
        ]
        if found
    ]
    return Footer(min((record.line for record in totals + notes), default=height), findings)


def _notes(records: list[Record], misfits: set[int]) -> tuple[int, int]:
    """Where the last lines that are nothing like rows start, and the first of them that reads as a note."""
    last = records[-1]
    if last.line not in misfits and len(last.filled) > 1 and not FOOTNOTE.match(next(iter(last.filled.values()))):
        return len(records), len(records)
    rows = [record for record in records if record.line not in misfits and len(record.filled) > 1]
    typed, columns = typed_columns(rows), columns_of(rows)
    loose = first = len(records)
    for index in range(len(records) - 1, 0, -1):
        record = records[index]
        if not record.filled:
            break
        position, lead = next(iter(record.filled.items()))
        misfit, alone = record.line in misfits, len(record.filled) == 1
        values = sum(is_value(cell) for at, cell in record.filled.items() if at in typed)
        clashes = any(is_label(cell) for at, cell in record.filled.items() if at in typed)
        others = [cell for cell in columns.get(position, []) if cell != lead]
        marked = bool(FOOTNOTE.match(lead)) and not any(FOOTNOTE.match(cell) for cell in others)
        apart = record.line > records[index - 1].line + 1
        detail = len(record.filled) == 2 and marked and (lead.endswith(":") or (apart and position in typed))
        if not detail and (values > (marked and clashes) or not (misfit or alone or (marked and clashes))):
            break
        words, longest = len(lead.split()), max((len(cell.split()) for cell in others), default=0)
        odd = misfit or clashes
        prose = words >= max(6 if odd or apart or lead.endswith(".") else 12, 2 * longest)
        prose |= position in typed and words > 2 and clashes
        loose = index
        marked &= odd or apart or words > 3 or ":" in lead or not lead[-1].isalnum()
        if marked or (prose and (alone or clashes)) or (apart and alone and odd and is_label(lead)):
            first = index
    return loose, first
