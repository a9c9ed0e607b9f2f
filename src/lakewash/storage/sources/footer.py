"""Find the totals and notes under a table. Whatever is in doubt stays a row."""

import re
from dataclasses import dataclass, field

import polars as pl

from lakewash.findings import Finding
from lakewash.storage.sources.grid import FIT, TEXT, Fit
from lakewash.storage.sources.records import NUMBER, Record, columns_of, is_label, is_missing, is_value, typed_columns
from lakewash.storage.sources.source import examples

_TAIL = 200
_TOTAL = re.compile(
    r"\W*((grand?|sub)[- ]?)?(total(es|s)?|totais|sum|suma|soma|summe|gesamt)"
    r"( (general|geral|global|nacional|acumulado|anual))?\W*",
    re.IGNORECASE,
)
_NOTE = re.compile(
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


def find_footer(grid: pl.LazyFrame, height: int, planned: int | None, joiner: str) -> Footer:
    offset = max(0, height - _TAIL - 2 * (planned or 0))
    tail = grid.slice(offset).collect()
    records, misfits = [], set()
    for index, (*cells, fit, text) in enumerate(tail.iter_rows(), offset):
        if fit != Fit.BLANK:
            records.append(Record(index, cells, text or joiner.join(cell or "" for cell in cells)))
            misfits |= {index} if fit > Fit.OVERHANG else set()
    if planned is not None:
        return _skip(records[max(0, len(records) - planned) :], [], height)
    if tail.width < 4:
        return Footer(height)

    end = _first_note(records, misfits)
    totals: list[Record] = []
    while end > 1 and (verdict := _is_total(records[end - 1], records[: end - 1], misfits, grid)) is not False:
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


def _first_note(records: list[Record], misfits: set[int]) -> int:
    """Notes run from the first line that reads as one to the end, with nothing like a row among them."""
    rows = [record for record in records if record.line not in misfits and len(record.filled) > 1]
    typed, columns = typed_columns(rows), columns_of(rows)
    first = len(records)
    for index in range(len(records) - 1, 0, -1):
        record = records[index]
        if not record.filled:
            break
        position, lead = next(iter(record.filled.items()))
        misfit, alone = record.line in misfits, len(record.filled) == 1
        values = sum(is_value(cell) for at, cell in record.filled.items() if at in typed)
        clashes = any(is_label(cell) for at, cell in record.filled.items() if at in typed)
        others = [cell for cell in columns.get(position, []) if cell != lead]
        marked = bool(_NOTE.match(lead)) and not any(_NOTE.match(cell) for cell in others)
        apart = record.line > records[index - 1].line + 1
        detail = len(record.filled) == 2 and marked and (lead.endswith(":") or (apart and position in typed))
        if not detail and (values > (marked and clashes) or not (misfit or alone or (marked and clashes))):
            break
        longest = max((len(cell.split()) for cell in others), default=0)
        prose = len(lead.split()) >= max(6, 2 * longest) or (position in typed and len(lead.split()) > 2 and clashes)
        if marked or (prose and (alone or clashes)) or (apart and alone and (misfit or clashes) and is_label(lead)):
            first = index
    return first


def _is_total(record: Record, above: list[Record], misfits: set[int], grid: pl.LazyFrame) -> bool | None:
    """True for a row of totals, False for data, and None for a row that only its label sets apart."""
    numbers = {at: cell for at, cell in record.filled.items() if NUMBER.fullmatch(cell)}
    words = {at: cell for at, cell in record.filled.items() if at not in numbers and not is_missing(cell)}
    rows = [
        other for other in above if other.line not in misfits and not any(map(_TOTAL.fullmatch, other.filled.values()))
    ]
    if not numbers or not rows or len(words) > 1:
        return False
    gaps = any(all(at in row.filled for row in rows) for at in rows[0].filled.keys() - record.filled.keys())
    if not words:
        sums = _matching_sums(numbers, record.line, grid) if gaps and 0 not in record.filled and len(rows) > 2 else 0
        return sums == len(numbers)
    [(position, label)] = words.items()
    plain = bool(_TOTAL.fullmatch(label))
    if not plain and not (_TOTAL.fullmatch(label.split()[0]) and (gaps or len(numbers) > 1) and len(rows) > 1):
        return False
    sums = _matching_sums(numbers, record.line, grid)
    if sums * 2 >= len(numbers) if plain else sums == len(numbers):
        return True
    if not plain or any(other.filled.get(position) == label for other in above):
        return False
    return True if position in typed_columns(rows) else None


def _matching_sums(numbers: dict[int, str], end: int, grid: pl.LazyFrame) -> int:
    """How many of these numbers are the sum of their column, under either decimal mark."""
    checks = []
    for position, cell in numbers.items():
        either = []
        for mark in ".,":
            total, stated = _amount(pl.col(str(position)), mark).sum(), _amount(pl.lit(cell), mark)
            either.append((stated != 0) & ((total - stated).abs() <= 0.011 + stated.abs() * 1e-9))
        checks.append(pl.any_horizontal(either))
    labelled = pl.any_horizontal(pl.exclude(FIT, TEXT).str.contains(f"(?i)^(?:{_TOTAL.pattern})$")).fill_null(False)
    rows = grid.head(end).filter(pl.col(FIT) <= Fit.OVERHANG, ~labelled)
    return int(rows.select(pl.sum_horizontal(checks)).collect().item())


def _amount(cell: pl.Expr, mark: str) -> pl.Expr:
    size = cell.str.replace_all(f"[^0-9{mark}]", "").str.replace(",", ".").cast(pl.Float64, strict=False)
    return pl.when(cell.str.contains("[-−(]")).then(-size).otherwise(size)
