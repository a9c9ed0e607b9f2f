"""Detect the separator and the quotes of a text file. `rare_separators` is asked where no usual one fits."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice

from lakewash.errors import DataError, PlanError
from lakewash.plan.sections import Read
from lakewash.readers.dialect import SEP_LINE, SPACES, Dialect
from lakewash.readers.layout.records import NUMBER, Record, line_breaks, usual_width
from lakewash.readers.rare_separators import TRIAL_RECORDS, Candidate, find_rare, holds_separator

SEPARATORS = "\x1f\x01\t;|,"
"""The separators that are tried, best first: the earlier one stands, the less likely it is to be part of a value."""

_DIGITS_OF_ONE_NUMBER = re.compile(r"[\d,]*|\d{1,3}(\.\d{3})+(,\d+)?|(\d{1,3}(,\d{2,3})*)?\.\d+|\d+\.\d+")
_DECIMAL_COMMAS_APART = re.compile(r"\d,\d+ +-?\d+,\d")


@dataclass(frozen=True)
class _Trial:
    """A file's first records, split with one possible dialect. `width` is their usual number of cells."""

    dialect: Dialect
    records: list[Record]
    width: int

    @property
    def fitting(self) -> list[Record]:
        """The records of the usual width."""
        return [record for record in self.records if len(record.cells) == self.width]

    @property
    def split_lines(self) -> set[int]:
        """The number of every line in the records that have several cells."""
        records = (record for record in self.records if len(record.cells) > 1)
        return {record.line + below for record in records for below in range(line_breaks(record.text) + 1)}

    @property
    def clean_count(self) -> int:
        """How many records fit with no other separator left in a cell."""
        return sum(not holds_separator(record) for record in self.fitting)

    @property
    def broken_count(self) -> int:
        return sum(record.broken for record in self.records)


def find_dialect(head: str, read: Read) -> Dialect:
    """Detect the dialect from the start of a file. Raise if the plan's separator plainly does not fit."""
    quote = None if read.quote == "none" else read.quote or '"'
    if quote is not None and quote == read.separator:
        raise PlanError("`read.quote` and `read.separator` must differ.")
    if read.widths:
        return _planned_widths(head, read)
    if read.separator == "none":
        return _try_dialect(head, Dialect(None, quote), read).dialect
    declared = SEP_LINE.match(head)
    if declared:
        trials = [_try_dialect(head, Dialect(declared[1], quote), read)]
    else:
        marks = dict.fromkeys([*SEPARATORS, read.separator or ","])
        present = [mark for mark in marks if mark in head or mark == SPACES]
        trials = _shortlist([_try_dialect(head, Dialect(mark, quote), read) for mark in present])
    if read.separator is None:
        return trials[0].dialect if declared else _detect(head, trials, quote, read)

    planned = _try_dialect(head, Dialect(read.separator, quote), read)
    _check_quote(head, planned, read)
    if any(trial.dialect == planned.dialect for trial in trials) or _splits_header(planned, read):
        return planned.dialect
    detected = _detect(head, trials, quote, read)
    if detected.separator not in (None, read.separator):
        separator = _as_yaml(detected.separator)
        raise DataError(
            f"its separator is {separator}, but the plan says {_as_yaml(read.separator)}. "
            f"Set `read.separator: {separator}`, or remove that setting if the files differ."
        )
    return planned.dialect


def _detect(head: str, trials: list[_Trial], quote: str | None, read: Read) -> Dialect:
    """Choose among the trials that make a table, a rare separator, and one column."""
    usual = _best_trial(trials) if trials else None
    if usual and not _is_doubtful(usual):
        return usual.dialect
    rare = find_rare(head, quote)
    if rare and (usual is None or _is_better(rare, usual)):
        return rare.dialect if rare.dialect.widths else _try_dialect(head, rare.dialect, read).dialect
    return (usual or _try_dialect(head, Dialect(None, quote), read)).dialect


def _best_trial(trials: list[_Trial]) -> _Trial:
    if len(trials) == 1:  # This spares the usual file a search of every cell.
        return trials[0]
    return max(trials, key=lambda trial: trial.clean_count)


def _is_doubtful(trial: _Trial) -> bool:
    """Return whether a usual separator may be only a part of the values, or of a longer separator."""
    first = trial.records[0]
    if len(first.cells) != trial.width or len(trial.fitting) < 0.9 * len(trial.records):
        return True
    return trial.dialect.separator == "|" or _splits_decimals(trial) or f"~{trial.dialect.separator}" in first.text


def _splits_decimals(trial: _Trial) -> bool:
    """Return whether the commas are all those of numbers with spaces between them, as in `1,5 2,5`."""
    return trial.dialect.separator == "," and all(_DECIMAL_COMMAS_APART.search(row.text) for row in trial.fitting)


def _is_better(rare: Candidate, usual: _Trial) -> bool:
    """Return whether a rare separator explains lines that the usual one does not."""
    mark = rare.dialect.mark
    if len(mark) > 1 and usual.dialect.mark in mark:
        return True
    needs_clean_cells = mark == " " or (len(mark) == 1 and not rare.has_header)
    if needs_clean_cells and sum(map(holds_separator, rare.records)) * 2 > len(rare.records):
        return False
    if mark == " " and usual.dialect.separator == "\t" and rare.width > usual.width:
        return False
    fitting = {record.line for record in usual.fitting}
    shared = sum(record.line in fitting for record in rare.records)
    misses_header = rare.has_header and rare.records[0].line not in fitting
    return misses_header or shared < 0.8 * len(rare.records) or _splits_decimals(usual)


def _planned_widths(head: str, read: Read) -> Dialect:
    """Return the plan's fixed-width columns. Raise if those that the file shows would hold other values."""
    if read.separator not in (None, "none", SPACES):
        raise PlanError("With `read.widths`, `read.separator` must be `spaces` or left out.")
    planned = Dialect(SPACES if read.separator == SPACES else None, quote=None, widths=tuple(read.widths or ()))
    found = find_rare(head, None) if planned.separator else None
    if found and found.dialect.widths and found.dialect != planned:
        cut = {record.line: record for record in _first_records(head, planned)}
        pairs = [(cut[record.line], record) for record in found.records]
        has_same_columns = len(found.dialect.widths) == len(planned.widths)
        if any(ours.cells != theirs.cells and has_same_columns for ours, theirs in pairs) or pairs[0][0].broken:
            raise DataError(
                f"its columns are not where the plan says. Set `read.widths: {list(found.dialect.widths)}`, or remove "
                "that setting and `read.separator` if the files differ."
            )
    return planned


def _check_quote(head: str, planned: _Trial, read: Read) -> None:
    """Refuse a plan's single quotes for a file that has none, and has whole columns in double ones."""
    if read.quote == "'" and not _quoted_counts(planned, "'"):
        plain = _split(head, replace(planned.dialect, quote=None))
        if _fills_a_column(plain, '"'):
            raise DataError("its fields are in double quotes, but the plan says single ones. Remove `read.quote`.")


def _as_yaml(separator: str | None) -> str:
    return '"' + (separator or "").encode("unicode_escape").decode() + '"'


def _splits_header(planned: _Trial, read: Read) -> bool:
    """Return whether the planned separator makes a table from the line that the plan names as the header."""
    header = next((record for record in planned.records if record.line >= (read.header_row or 1)), None)
    if header is None:
        return False
    return len(header.cells) == planned.width > 1 and len(planned.fitting) > 1 and planned.clean_count > 0


def _try_dialect(head: str, dialect: Dialect, read: Read) -> _Trial:
    """Split the first records, with the quotes that suit them unless the plan names some."""
    trial = _try_escapes(head, dialect, read)
    if read.quote is not None or dialect.separator is None:
        return trial
    opening = re.compile(rf"(^|{re.escape(dialect.mark)}) *'")
    if any("'" in record.text and opening.search(record.text) for record in trial.records):
        single = _try_escapes(head, replace(dialect, quote="'"), read)
        if _has_single_quotes(single, trial):
            return single
    if trial.broken_count:
        plain = _split(head, replace(dialect, quote=None))
        if _has_no_quoting(plain, trial):
            return plain
    return trial


def _try_escapes(head: str, dialect: Dialect, read: Read) -> _Trial:
    """Split the first records. Unless the plan says, backslashes escape quotes if that leaves fewer records broken."""
    trial = _split(head, replace(dialect, backslash=read.escape == "backslash"))
    if read.escape is None and f"\\{dialect.quote}" in head:
        escaped = _split(head, replace(dialect, backslash=True))
        if escaped.broken_count < trial.broken_count:
            return escaped
    return trial


def _split(head: str, dialect: Dialect) -> _Trial:
    records = _first_records(head, dialect)
    return _Trial(dialect, records, usual_width(records))


def _has_single_quotes(single: _Trial, double: _Trial) -> bool:
    """Tell fields in single quotes from the odd apostrophe or nickname, which must stay as it is."""
    if single.broken_count * 10 > len(single.records) or _quoted_counts(single, '"').total() > len(single.records) / 10:
        return False
    if any(line_breaks(record.text) for record in single.records) and not _fills_a_column(double, "'"):
        return len(single.fitting) == len(single.records) and _quoted_counts(double, "'").total() > 1
    misfits = len(single.records) - len(single.fitting)
    mends_rows = misfits < len(double.records) - len(double.fitting) or single.width < double.width
    first = double.records[0].filled.values()
    return mends_rows or _fills_a_column(double, "'") or all(_is_quoted(cell, "'") for cell in first)


def _has_no_quoting(plain: _Trial, quoted: _Trial) -> bool:
    """Return whether quotes are ordinary text: they break several rows, and no field needs them."""
    least_broken = 1 if plain.dialect.separator == "\t" else 3
    fitting = {record.line for record in plain.fitting}
    mended = sum(record.broken and record.line in fitting for record in quoted.records)
    if mended < least_broken or _quoted_counts(plain, '"').total() >= mended:
        return False
    return all(record.line in fitting for record in plain.records if record.line > min(fitting))


def _is_quoted(cell: str, quote: str) -> bool:
    return len(cell) > 1 and cell[0] == cell[-1] == quote


def _quoted_counts(trial: _Trial, quote: str) -> Counter[int]:
    """Count by column the cells that have a quote at each end, or had one before they were split."""
    is_own = quote == trial.dialect.quote
    return Counter(
        position
        for record in trial.fitting
        for position, cell in record.filled.items()
        if (f"{quote}{cell}{quote}" in record.text if is_own else _is_quoted(cell, quote))
    )


def _fills_a_column(trial: _Trial, quote: str) -> bool:
    """Return whether some column has several values, all in these quotes. The first record may be a header."""
    rows = replace(trial, records=trial.fitting[1:])
    known = Counter(position for record in rows.records for position in record.known)
    return any(count == known[position] > 1 for position, count in _quoted_counts(rows, quote).items())


def _first_records(head: str, dialect: Dialect) -> list[Record]:
    return [record for record, _ in islice(dialect.split_head(head), TRIAL_RECORDS) if record.text.strip()]


def _shortlist(trials: list[_Trial]) -> list[_Trial]:
    """Keep the trials that make a table. Where several split the data, keep those that split the line above it too."""
    trials = [trial for trial in trials if _makes_table(trial)]
    most_fitting = max((len(trial.fitting) for trial in trials), default=0)
    trials = [trial for trial in trials if len(trial.fitting) * 2 >= most_fitting]
    if len(trials) < 2:
        return trials
    split_lines = [trial.split_lines for trial in trials]
    first_shared = min(set.intersection(*split_lines), default=0)
    header = max((line for lines in split_lines for line in lines if line < first_shared), default=None)
    return [trial for trial, lines in zip(trials, split_lines, strict=True) if header is None or header in lines]


def _makes_table(trial: _Trial) -> bool:
    """Tell a table, perhaps between titles and notes, from one column whose values hold the odd separator."""
    if trial.width == 1:
        return False
    records = trial.records
    split = [index for index, record in enumerate(records) if len(record.cells) > 1 or record.broken]
    if len(records[0].cells) > 1:
        return len(split) * 5 >= min(len(records), 100) or len(records[0].cells) == trial.width > 2

    # Under a first line that is not split, the split lines must be many and close together.
    first, last = split[0], split[-1]
    if len(split) < 2 or len(split) < 0.75 * (last - first + 1) or len(split) * 10 < len(records):
        return False
    if trial.dialect.separator != ",":
        return True

    # Commas may instead be those of one column of numbers or of prose.
    texts = [records[index].text.strip() for index in split]
    are_numbers = all(map(NUMBER.fullmatch, texts)) and sum(map(_is_one_number, texts)) * 2 >= len(texts)
    if are_numbers and (trial.width == 2 or len(trial.fitting) < len(texts)):
        return False
    is_prose = all(text.count(",") == text.count(", ") for text in texts)
    return not is_prose or (first > 1 and trial.width > 2 and len(trial.fitting) == len(texts))


def _is_one_number(text: str) -> bool:
    """Tell `1.250,50` from `1.25,10.50`."""
    return bool(_DIGITS_OF_ONE_NUMBER.fullmatch(re.sub(r"[^\d.,]", "", text)))
