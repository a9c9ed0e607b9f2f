"""Find the notes under a table. A line that could be a row stays a row."""

import re
from collections.abc import Collection
from statistics import median

from lakewash.readers.layout.amounts import TOTAL_LABEL
from lakewash.readers.layout.records import Record, cells_by_column, is_label, is_value

TAIL = 200
"""How many of the last records are looked at."""

_NOTE_WORD = r"fuentes?|fontes?|sources?|notas?|notes?|obs|observaci\w+|observaç\w+|elaboraci\w+|total[\w ]*"
_MADE_WORD = r"generated|exported|printed|generado|exportado|impreso|gerado"
_PLAIN_NOTE = re.compile(
    rf"({_NOTE_WORD})\s*\d*\s*:|({_MADE_WORD})(\s*:| (on|at|by|from|el|por|em)\b| \d)|©|copyright (\(c\)|©|\d)"
    r"|\(?\d+ (rows?|records?|filas|registros|linhas)\b|(page|p[aá]gina) \d+( ?(of|de|/) ?\d+)?$"
    r"|(end of|fin del?|fim d[eo]) (file|report|data|list\w*|informe|fichero|archivo|relat[oó]rio|arquivo)$"
    r"|(\*+|\(\w\)) ?\w+( \S+){2}|```|[-=_]{3,}$",
    re.IGNORECASE,
)
"""How a note starts, and a name or a code does not."""
_POSSIBLE_NOTE = re.compile(
    rf"({_MADE_WORD}|end of|fin del?|fim d[eo]|copyright)\b|\*+ ?\w|\(\d\) \w|# ", re.IGNORECASE
)
"""How a note may start, though so may a name."""
_SENTENCE_WORDS = 6
"""The fewest words that make a sentence."""
_NAME_WORDS = 4
"""The most words in a typical cell of a column of names, as against one of comments."""


def find_notes(records: list[Record], malformed: Collection[int], totals: Collection[int]) -> list[Record]:
    """Find the notes among a table's last records that are not blank. `malformed` and `totals` hold line numbers.

    The notes run from the first line that plainly is one to the end, as long as none of them has a row's values.
    """
    last = records[-1]
    if last.line not in malformed and last.line not in totals and len(last.filled) > 2 and not _starts_as_note(last):
        return []
    rows = [record for record in records if record.line not in malformed and len(record.filled) > 1]
    while rows and (rows[-1].line in totals or _starts_as_note(rows[-1])):
        rows.pop()
    if not rows:
        return []
    table = _LastRows([record for record in rows if record.line not in totals])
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
        is_above_note = first_note < len(records) and not is_malformed and not table.has_word_for_value(record)
        is_under_total = records[index - 1].line in totals
        if is_under_total or table.is_note(record, is_malformed, is_set_off=stands_apart or is_above_note):
            first_note = index
    return [record for record in records[first_note:] if record.line not in totals]


class _LastRows:
    """The last rows of a table, with which a possible note is compared."""

    def __init__(self, records: list[Record]) -> None:
        self.columns = cells_by_column(records)
        self.typed = {column for column, cells in self.columns.items() if sum(map(is_value, cells)) >= 0.8 * len(cells)}

    def could_be_note(self, record: Record, is_malformed: bool) -> bool:
        """Return whether a line lacks what makes a row: several cells, or a value in a column of values."""
        column, text = _first_cell(record)
        is_incomplete = is_malformed or len(record.filled) == 1
        if re.match(TOTAL_LABEL, text):
            return is_incomplete
        values = sum(is_value(cell) for position, cell in record.filled.items() if position in self.typed)
        if self._is_marked_as_note(record):
            is_key_and_value = len(record.filled) == 2 and text.endswith(":")
            if is_key_and_value or (values <= 1 and column in self.typed and is_label(text)):
                return True
        return is_incomplete and not values

    def is_note(self, record: Record, is_malformed: bool, *, is_set_off: bool) -> bool:
        """Return whether a line that could be a note does not fit the columns.

        One that is set off, by a blank line above it or by notes below it, needs less to show it.
        """
        column, text = _first_cell(record)
        words_above = [len(cell.split()) for cell in self.columns.get(column, [])] or [0]
        words = len(text.split())
        has_word_for_value = self.has_word_for_value(record)
        is_sentence = words >= max(_SENTENCE_WORDS, 2 * max(words_above))
        is_marked = self._is_marked_as_note(record)
        if is_malformed or has_word_for_value:
            is_phrase = column in self.typed and words > 2 and has_word_for_value
            is_lone_text = is_set_off and len(record.filled) == 1 and is_label(text)
            is_total_label = is_malformed and bool(re.match(TOTAL_LABEL, text))
            return is_marked or is_sentence or is_phrase or is_lone_text or is_total_label
        if is_set_off:
            return is_marked or is_sentence or text.endswith(":")
        return is_marked and bool(_PLAIN_NOTE.match(text)) and median(words_above) <= _NAME_WORDS

    def has_word_for_value(self, record: Record) -> bool:
        """Return whether a line has a word in a column of values."""
        return any(is_label(cell) for position, cell in record.filled.items() if position in self.typed)

    def _is_marked_as_note(self, record: Record) -> bool:
        """Return whether a line starts as a note does, and the cells above it in its column do not."""
        if not _starts_as_note(record):
            return False
        column, _ = _first_cell(record)
        return not any(_PLAIN_NOTE.match(cell) or cell.endswith(":") for cell in self.columns.get(column, []))


def _first_cell(record: Record) -> tuple[int, str]:
    """Return the position and text of the first cell that holds something."""
    return next(iter(record.filled.items()), (0, record.text))


def _starts_as_note(record: Record) -> bool:
    _, text = _first_cell(record)
    return bool(_PLAIN_NOTE.match(text) or _POSSIBLE_NOTE.match(text))
