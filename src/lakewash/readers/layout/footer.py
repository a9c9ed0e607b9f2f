"""Find the notes under a table. A line that could be a row stays a row."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise
from statistics import median

from lakewash.readers.layout.amounts import TOTAL_LABEL
from lakewash.readers.layout.records import Record, cells_by_column, is_label, is_value

TAIL = 200
"""How many of the last records are looked at."""

_NOTE_WORD = r"fuentes?|fontes?|sources?|notas?|notes?|obs|observaci\w+|observaç\w+|elaboraci\w+"
_MADE_WORD = r"generated|exported|printed|generado|exportado|impreso|gerado"
_SURE_NOTE = re.compile(
    rf"({_NOTE_WORD})\s*\d*\s*:|total[^\d:]*:\s*(\W?\d|$)|({_MADE_WORD})(\s*:| .*\d+[-/.:]\d\d)"
    r"|©|copyright (\(c\)|©|\d)|\(\d+ (rows?|records?|filas|registros|linhas)\b|(page|p[aá]gina) \d+ ?(of|de|/) ?\d+$"
    r"|(end of|fin del?|fim d[eo]) (file|report|data|list\w*|informe|fichero|archivo|relat[oó]rio|arquivo)$"
    r"|(?-i:\([a-z\d]\)) ?\w+( \S+){2}|```|[-=_]{3,}$",
    re.IGNORECASE,
)
"""How a note starts, and a name does not: `Source:`, `Printed on 2024-05-31`, `(a) Leaves out the islands`."""
_LIKELY_NOTE = re.compile(
    rf"total[\w ]*:|({_MADE_WORD})( (on|at|by|from|el|por|em)\b| \d)|\d+ (rows?|records?|filas|registros|linhas)\b"
    r"|(page|p[aá]gina) \d+$|(\*+|\(\w\)) ?\w+( \S+){2}",
    re.IGNORECASE,
)
"""How a note starts, and the odd name does too: `Printed on Demand Ltd`."""
_POSSIBLE_NOTE = re.compile(rf"({_MADE_WORD}|end of|fin del?|fim d[eo]|copyright)\b|\*+ ?\w|\(\d\) \w", re.IGNORECASE)
"""How notes and names alike may start: `Printed Circuits Ltd`."""
_HEADING = re.compile(rf"(foot ?notes?|{_NOTE_WORD}) ?:", re.IGNORECASE)
_COMMENT_COLUMN = re.compile(
    r"(?<![a-z])(comm?ent|not[ae]s?\b|obs\b|observa|remark|review|rese[ñn]a|feedback|opini|messag|mensa[jg]|text)",
    re.IGNORECASE,
)
"""The name of a column in which any note could be a value."""
_SENTENCE_WORDS = 6
"""The fewest words that make a sentence."""
_NAME_WORDS = 4
"""The most words in a typical cell of a column of names, as against one of comments."""


def find_notes(
    records: list[Record], names: Sequence[str | None], malformed: Collection[int], totals: Collection[int]
) -> list[Record]:
    """Find the notes among a table's last records that are not blank.

    The notes run from the first line that plainly is one to the end, as long as none of them has a row's values.
    `names` are those of the columns, and `malformed` and `totals` hold line numbers.
    """
    if not may_end_notes(records[-1], malformed, totals):
        return []
    heading = _notes_heading(records, names)
    if heading:
        return find_notes(records[:heading], names, malformed, totals) + records[heading:]
    rows = [record for record in records if record.line not in malformed and len(record.filled) > 1]
    while rows and (rows[-1].line in totals or _starts_as_note(rows[-1])):
        rows.pop()
    if not rows:
        return []
    table = _LastRows([record for record in rows if record.line not in totals], names)
    after_blank = [index for index in range(1, len(records)) if not records[index].follows(records[index - 1])]
    is_double_spaced = len(after_blank) * 2 > len(records) + 1

    first_note = len(records)
    for index in range(len(records) - 1, 0, -1):
        record = records[index]
        if record.line in totals:
            continue
        is_malformed = record.line in malformed
        if not table.could_be_note(record, is_malformed):
            break
        stands_apart = index in after_blank and not is_double_spaced
        is_under_total = records[index - 1].line in totals
        if is_malformed or table.has_word_for_value(record):
            is_note = table.is_unfitting_note(record, is_malformed, stands_apart)
        else:
            is_note = table.is_fitting_note(record, stands_apart, is_above_note=first_note < len(records))
        if is_note or is_under_total:
            first_note = index
    return [record for record in records[first_note:] if record.line not in totals]


def may_end_notes(last: Record, malformed: Collection[int], totals: Collection[int]) -> bool:
    """Return whether a table with this last record may have notes. It has none if that is plainly a row."""
    return last.line in malformed or last.line in totals or len(last.filled) <= 2 or _starts_as_note(last)


def _notes_heading(records: list[Record], names: Sequence[str | None]) -> int:
    """Return the index of a lone `Footnotes:` after a blank line, under which no line has a row's values, or else 0."""
    for index, (above, record) in enumerate(pairwise(records), 1):
        if len(record.filled) == 1 and _HEADING.fullmatch(_first_cell(record)[1]) and not record.follows(above):
            typed = _LastRows(records[:index], names).typed - {0}  # A footnote may have its number in the first column.
            notes = [note.filled for note in records[index:]]
            if typed and all(len(note) < 3 and not any(is_value(note.get(at, "")) for at in typed) for note in notes):
                return index
    return 0


class _LastRows:
    """The last rows of a table, with which a possible note is compared."""

    def __init__(self, records: list[Record], names: Sequence[str | None]) -> None:
        self.comments = {column for column, name in enumerate(names) if _COMMENT_COLUMN.search(name or "")}
        self.columns = cells_by_column(records)
        self.typed = {column for column, cells in self.columns.items() if sum(map(is_value, cells)) >= 0.8 * len(cells)}

    def could_be_note(self, record: Record, is_malformed: bool) -> bool:
        """Return whether a line lacks what makes a row: several cells, or a value in a column of values."""
        column, text = _first_cell(record)
        is_incomplete = is_malformed or len(record.filled) == 1
        if re.match(TOTAL_LABEL, text):
            return is_incomplete
        words = text.split()
        if is_malformed and "  " in text and sum(map(is_value, words)) * 2 >= len(words):
            return False  # A fixed-width row that does not keep to its columns is all in one cell.
        values = sum(is_value(cell) for position, cell in record.filled.items() if position in self.typed)
        if self._is_marked_as_note(record):
            is_key_and_value = len(record.filled) == 2 and text.endswith(":")
            if is_key_and_value or (values <= 1 and column in self.typed and is_label(text)):
                return True
        return is_incomplete and not values

    def is_unfitting_note(self, record: Record, is_malformed: bool, stands_apart: bool) -> bool:
        """Return whether a line with the wrong number of fields, or a word for a value, is a note and no bad row."""
        column, text = _first_cell(record)
        is_phrase = column in self.typed and len(text.split()) > 2 and self.has_word_for_value(record)
        is_lone_text = stands_apart and len(record.filled) == 1 and is_label(text)
        is_total_label = is_malformed and bool(re.match(TOTAL_LABEL, text))
        return (
            self._is_marked_as_note(record) or self._is_sentence(record) or is_phrase or is_lone_text or is_total_label
        )

    def is_fitting_note(self, record: Record, stands_apart: bool, *, is_above_note: bool) -> bool:
        """Return whether a line that fits the columns is a note all the same.

        It takes least to show this under a blank line, more above another note, and most right under the rows.
        """
        column, text = _first_cell(record)
        is_marked = self._is_marked_as_note(record)
        is_prose = self._is_sentence(record) or text.endswith(":")
        if stands_apart:
            return is_marked or is_prose
        if column in self.comments:
            return False
        is_marked = is_marked and not _may_be_name(text)
        if is_above_note:
            return is_marked or is_prose
        holds_names = median(self._word_counts(column)) <= _NAME_WORDS
        is_leftmost = column <= min(self.columns, default=column)
        return is_marked and _is_likely_note(text) and holds_names and is_leftmost

    def _is_sentence(self, record: Record) -> bool:
        """Return whether a line starts with a text of many words, twice as many as any cell above it has."""
        column, text = _first_cell(record)
        return len(text.split()) >= max(_SENTENCE_WORDS, 2 * max(self._word_counts(column)))

    def _word_counts(self, column: int) -> list[int]:
        return [len(cell.split()) for cell in self.columns.get(column, [])] or [0]

    def has_word_for_value(self, record: Record) -> bool:
        """Return whether a line has a word in a column of values."""
        return any(is_label(cell) for position, cell in record.filled.items() if position in self.typed)

    def _is_marked_as_note(self, record: Record) -> bool:
        """Return whether a line starts as a note does, and the cells above it in its column do not."""
        if not _starts_as_note(record):
            return False
        column, _ = _first_cell(record)
        return not any(_is_likely_note(cell) or cell.endswith(":") for cell in self.columns.get(column, []))


def _first_cell(record: Record) -> tuple[int, str]:
    """Return the position and text of the first cell that holds something."""
    return next(iter(record.filled.items()), (0, record.text))


def _starts_as_note(record: Record) -> bool:
    _, text = _first_cell(record)
    if _is_likely_note(text) or text.startswith("# "):
        return True
    return bool(_POSSIBLE_NOTE.match(text)) and not _may_be_name(text)


def _is_likely_note(text: str) -> bool:
    return bool(_SURE_NOTE.match(text) or _LIKELY_NOTE.match(text))


def _may_be_name(text: str) -> bool:
    """Return whether a text is written as names are, with a capital on every word of four letters or more."""
    if _SURE_NOTE.match(text) or text.startswith("# "):
        return False
    return not any(word[0].islower() for word in re.findall(r"[^\W\d]{4,}", text))
