"""Find the notes under a table. A line that could be a row stays a row."""

import re
from collections.abc import Collection
from statistics import median

from lakewash.readers.layout.amounts import TOTAL_LABEL
from lakewash.readers.layout.records import Record, columns_of, is_label, is_value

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
_SENTENCE_WORDS = 6
_NAME_WORDS = 4


def find_notes(records: list[Record], misfits: Collection[int], totals: Collection[int]) -> list[Record]:
    """The notes among a table's last records that are not blank. `misfits` and `totals` are known by their lines.

    The notes are the lines from the first that plainly is one, as long as none of them has a row's values.
    """
    last = records[-1]
    if last.line not in misfits and last.line not in totals and len(last.filled) > 2 and not _is_marked(last):
        return []
    rows = [record for record in records if record.line not in misfits and len(record.filled) > 1]
    while rows and (rows[-1].line in totals or _is_marked(rows[-1])):
        rows.pop()
    if not rows:
        return []
    table = _Rows([record for record in rows if record.line not in totals])
    gaps = [index for index in range(1, len(records)) if not records[index].follows(records[index - 1])]
    is_double_spaced = len(gaps) * 2 > len(records) + 1

    first = len(records)
    for index in range(len(records) - 1, 0, -1):
        record, above = records[index], records[index - 1]
        if record.line in totals:
            continue
        misfit, apart = record.line in misfits, index in gaps and not is_double_spaced
        if not table.could_be_note(record, misfit):
            break
        above_note = first < len(records) and not misfit and not table.clashes(record)
        if table.is_note(record, misfit, apart or above_note) or above.line in totals:
            first = index
    return [record for record in records[first:] if record.line not in totals]


class _Rows:
    """What the last rows of a table look like, to compare a line with."""

    def __init__(self, records: list[Record]) -> None:
        self.columns = columns_of(records)
        self.typed = {at for at, cells in self.columns.items() if sum(map(is_value, cells)) >= 0.8 * len(cells)}

    def could_be_note(self, record: Record, misfit: bool) -> bool:
        """Whether a line lacks what makes a row: several cells, or a value in a column of values."""
        position, lead = _lead(record)
        if re.match(TOTAL_LABEL, lead):
            return misfit or len(record.filled) == 1
        values = sum(is_value(cell) for at, cell in record.filled.items() if at in self.typed)
        if _is_marked(record) and self._is_unlike_column(record):
            is_key_and_value = len(record.filled) == 2 and lead.endswith(":")
            if is_key_and_value or (values <= 1 and position in self.typed and is_label(lead)):
                return True
        return not values and (misfit or len(record.filled) == 1)

    def is_note(self, record: Record, misfit: bool, set_off: bool) -> bool:
        """Whether a line that could be a note does not fit the columns.

        One that is `set_off`, by a blank line above it or by notes below it, needs less to show it.
        """
        position, lead = _lead(record)
        lengths = [len(cell.split()) for cell in self.columns.get(position, [])] or [0]
        words = len(lead.split())
        clashes = self.clashes(record)
        is_sentence = words >= max(_SENTENCE_WORDS, 2 * max(lengths))
        is_marked = _is_marked(record) and self._is_unlike_column(record)
        if misfit or clashes:
            is_phrase = position in self.typed and words > 2 and clashes
            is_lone_text = set_off and len(record.filled) == 1 and is_label(lead)
            return is_marked or is_sentence or is_phrase or is_lone_text or bool(misfit and re.match(TOTAL_LABEL, lead))
        if set_off:
            return is_marked or is_sentence or lead.endswith(":")
        return is_marked and bool(_PLAIN_NOTE.match(lead)) and median(lengths) <= _NAME_WORDS

    def clashes(self, record: Record) -> bool:
        """Whether it has a word in a column of values."""
        return any(is_label(cell) for at, cell in record.filled.items() if at in self.typed)

    def _is_unlike_column(self, record: Record) -> bool:
        position, _ = _lead(record)
        return not any(_PLAIN_NOTE.match(cell) or cell.endswith(":") for cell in self.columns.get(position, []))


def _lead(record: Record) -> tuple[int, str]:
    """The first cell that holds something, and its position."""
    return next(iter(record.filled.items()), (0, record.text))


def _is_marked(record: Record) -> bool:
    _, lead = _lead(record)
    return bool(_PLAIN_NOTE.match(lead) or _POSSIBLE_NOTE.match(lead))
