"""Signs in the order of the rows: headings, labels written once, records one under another, and a table on its side."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from math import log10
from statistics import mean
from typing import Any

from lakewash.messages import Message
from lakewash.reshape.signs.sample import (
    Sample,
    SampleColumn,
    Sign,
    as_number,
    commonest_share,
    is_field_name,
    kind_of_cell,
    outline,
)
from lakewash.rules.hints import hints, names_label, names_measure

_OCCASIONAL = "nota notas note notes comment comments comentario comentarios observaciones remarks flag marca baja"
"""A blank under one of these headers means that there is nothing to say."""
_NAME_COLUMNS = (
    "variable attribute atributo campo field key clave measure medida metric metrica property propiedad element "
    "parameter parametro indicator indicador"
)
_LONGEST_RECORD = 30
_MOST_COMPARED = 40
"""How many rows and columns are compared to see whether a table lies on its side."""


def find_sections(sample: Sample) -> Iterator[Sign]:
    """Rows that have only a heading, each over the rows of its section."""
    filled = [[position for position, cell in enumerate(row) if cell] for row in sample.rows]
    filled = [positions for positions in filled if positions]
    alone = Counter(positions[0] for positions in filled if len(positions) == 1)
    for position, headings in alone.most_common(1):
        is_heading = [positions == [position] for positions in filled]
        opened = sum(heading and not below for heading, below in pairwise(is_heading))
        if not opened or opened < 0.4 * headings or headings > 0.6 * len(filled):
            return
        column = sample.columns[position]
        texts = [row[position] for row in sample.rows if row[position] and sum(map(bool, row)) == 1]
        if all(kind_of_cell(text) == "missing" for text in texts):  # A dash names no section.
            return
        others = [row[position] for row in sample.rows if row[position] and sum(map(bool, row)) > 1]
        # A row of data that lacks all its other values looks the same, but its first cell is like those around it.
        looks = Counter(map(_look, others))
        unlike = mean(looks[_look(text)] <= 0.1 * len(others) for text in texts)
        body_width = mean(len(positions) for positions in filled if positions != [position])
        strength = 0.25 * unlike + (0.45 if is_heading[0] else 0.15) + 0.1 * min(opened - 1, 2)
        strength += 0.1 if body_width >= 3 else -0.05
        if not unlike and column.kind != "text":
            strength -= 0.4
        step: dict[str, str] = {"column": column.name} if position else {}
        step["to"] = sample.new_name("section") if others else column.name
        yield Sign({"sections": step}, Message("untidy_sections", column=column.name, rows=headings), strength)


def _look(text: str) -> tuple[str, bool, bool, bool]:
    return kind_of_cell(text), text.isupper(), text.endswith(":"), any(char.isdigit() for char in text)


def find_labels_written_once(sample: Sample) -> Iterator[Sign]:
    """Leading columns that name a group only in its first row."""
    rows = [row for row in sample.rows if any(row)]
    labels: list[int] = []
    for position, column in enumerate(sample.columns[:-1]):
        cells = [row[position] for row in rows]
        if all(cells) and not labels and position < 2:
            continue
        if not _is_written_once(column, cells):
            break
        # A new group starts a new subgroup.
        if labels and mean(bool(row[position]) for row in rows if row[labels[-1]]) < 0.9:
            break
        may_be_amount = column.kind == "number" and not (column.is_counter or names_label(column.name))
        if labels and may_be_amount:  # Filled down, it would be counted twice.
            break
        labels.append(position)
    if not labels:
        return
    first = sample.columns[labels[0]]
    blank_rows = [row for row in rows if not row[labels[0]]]
    if mean(any(row[labels[-1] + 1 :]) for row in blank_rows) < 0.8:
        return
    gaps = sum(bool(above[labels[0]]) and not row[labels[0]] for above, row in pairwise(rows))
    blank_share = len(blank_rows) / len(rows)
    strength = 0.25 + 0.1 * min(gaps, 3) + 0.4 * min(blank_share, 0.5)
    if blank_share < 0.1:
        strength -= 0.2
    is_code = all(any(char.isdigit() for char in value) for value in first.values) and first.kind != "date"
    if is_code and blank_share < 0.6 and not first.is_sorted:  # Groups come in order, and IDs that some lack do not.
        strength -= 0.3
    if labels[0]:  # Further in, a column may well be just sparse.
        before = sample.columns[labels[0] - 1]
        is_after_group = len(before.distinct) <= len(first.values)
        is_plain = first.kind == "text" and blank_share >= 0.5 and (before.is_counter or is_after_group)
        strength -= 0.2 if is_plain and len(first.distinct) == len(first.values) else 0.5
    names = [sample.names[position] for position in labels]
    yield Sign({"fill_down": names}, Message("untidy_labels", column=first.name, rows=len(blank_rows)), strength)


def _is_written_once(column: SampleColumn, cells: Sequence[str]) -> bool:
    """Whether a column starts with a value, has blanks, and hardly ever repeats the value above."""
    if not cells or not cells[0] or all(cells) or hints(column.name, _OCCASIONAL) or names_measure(column.name):
        return False
    values = [cell for cell in cells if cell]
    return sum(above == value for above, value in pairwise(values)) <= 0.1 * len(values)


def find_records(sample: Sample, has_header: bool) -> Iterator[Sign]:
    """Records that are written one under another, in one or two columns. The header is then their first line."""
    if sample.width > 2:
        return
    lines = [row[0] for row in sample.rows if any(row)]
    step: dict[str, Any] = {"names_from": "column_1", "values_from": "column_2", "records": True}
    if has_header:
        lines.insert(0, sample.names[0])
    names = lines
    if sample.width == 1:
        separator = next((sign for sign in ":=" if all(sign in line for line in lines)), None)
        if separator is None or sample.columns[0].kind != "text":
            yield from _find_unnamed_records(lines, has_header)
            return
        names = [line.partition(separator)[0].strip() for line in lines]
        step = {"names_from": "column_1", "separator": separator}

    header_row = 0 if has_header else None
    if (
        has_header and names[0] not in names[1:]
    ):  # The header is a true one, so the lines must show that they are fields.
        is_named = hints(sample.names[0], _NAME_COLUMNS) or mean(map(is_field_name, names)) > 0.5
        if sample.width == 2 and not (is_named or _kind_follows_name(*sample.columns)):
            return
        names, header_row = names[1:], None
        step |= dict(zip(("names_from", "values_from"), sample.names, strict=False))
    starts = [position for position, name in enumerate(names) if name == names[0]]
    records = [names[start:end] for start, end in pairwise([*starts, len(names)])]
    fields = set(names)
    if len(records) < 2 or len(fields) < 2 or any(len(set(record)) < len(record) for record in records):
        return
    if len(names) >= 0.6 * len(records) * len(fields) and all(kind_of_cell(name) == "text" for name in fields):
        yield Sign({"pivot": step}, Message("untidy_records", records=len(records)), 0.95, header_row)


def _find_unnamed_records(lines: Sequence[str], has_header: bool) -> Iterator[Sign]:
    """One column whose kinds of value come round every few lines."""
    for skipped in (0, 1) if has_header else (0,):
        looks = [(kind_of_cell(line), "@" in line, _look(line)[3]) for line in lines[skipped:]]
        for size in range(2, min(len(looks) // 3, _LONGEST_RECORD) + 1):
            places = [looks[place::size] for place in range(size)]
            usual = {Counter(place).most_common(1)[0][0] for place in places}
            # Amounts with and without a unit are no record.
            differ = len(usual) > 1 and any(kind == "date" or not has_digit for kind, _, has_digit in usual)
            if differ and min(map(commonest_share, places)) >= 0.85:
                header_row = 0 if has_header and not skipped else None
                step = {"values_from": lines[0] if skipped else "column_1", "every": size}
                yield Sign({"pivot": step}, Message("untidy_records", records=len(looks) // size), 0.8, header_row)
                break


def find_named_values(sample: Sample) -> Iterator[Sign]:
    """A column of values of several kinds, beside one that says what each value is."""
    for names, values in pairwise(sample.columns):
        is_named_so = hints(names.name, _NAME_COLUMNS) and hints(values.name, "value valor")
        if sample.width < 3 or not (is_named_so or values is sample.columns[-1]):
            continue
        if names.kind != "text" or not 2 <= len(names.distinct) <= sample.height / 2:
            continue
        others = [column.cells for column in sample.columns if column not in (names, values)]
        keys = list(zip(*others, strict=True))
        is_unique = len(set(zip(keys, names.cells, strict=True))) == sample.height
        if is_unique and len(set(keys)) <= sample.height / 2 and _kind_follows_name(names, values):
            step = {"names_from": names.name, "values_from": values.name}
            yield Sign({"pivot": step}, Message("untidy_named_values", names=names.name, values=values.name), 0.8)


def _kind_follows_name(names: SampleColumn, values: SampleColumn) -> bool:
    """Whether the values are of several kinds, and those of each name are of one."""
    kinds = defaultdict(list)
    for name, value in zip(names.cells, values.cells, strict=True):
        if value and kind_of_cell(value) != "missing":
            kinds[name].append(kind_of_cell(value))
    is_mixed = len({of_name[0] for of_name in kinds.values()}) > 1
    return is_mixed and mean(map(commonest_share, kinds.values())) > 0.9


def find_table_on_its_side(sample: Sample) -> Iterator[Sign]:
    """A table whose rows are its fields: cells are like those beside them, and unlike those above and below."""
    labels = sample.columns[0]
    if not sample.is_whole or sample.width < 3 or sample.height < 2:
        return
    if sum(kind_of_cell(label) in ("text", "date") for label in labels.values) < 2:
        return
    if len(labels.distinct) < 0.7 * sample.height:
        return
    grid = [row[1 : _MOST_COMPARED + 1] for row in sample.rows[:_MOST_COMPARED]]
    turned = list(zip(*grid, strict=True))
    gains = [_agreement(grid, trait) - _agreement(turned, trait) for trait in (kind_of_cell, _format, _size, str)]
    by_kind, by_format, by_size, by_value = gains
    # Rows of figures differ in size whichever way a table lies, as large and small countries do.
    strength = 0.25 + 1.5 * by_kind + 0.6 * by_format + 0.3 * by_size + 0.5 * by_value
    strength += 0.4 * (mean(map(is_field_name, labels.values)) - mean(map(is_field_name, sample.names[1:])))
    if sample.width > 4 and _has_rows_of_two_sorts(sample):
        strength += 0.35
    if sample.width > 3 * sample.height and sample.width > 12:
        strength += 0.15
    if sample.width == 3:
        strength -= 0.15
    if max(gains) > 0:
        yield Sign({"transpose": True}, Message("untidy_on_its_side", column=labels.name), strength)


def _has_rows_of_two_sorts(sample: Sample) -> bool:
    """Whether named rows of plain numbers stand among rows of text or of percentages, so that no column has one type.

    A single row of text may be a second header, or a row of units.
    """
    sorts: Counter[str] = Counter()
    for label, *cells in sample.rows[:_MOST_COMPARED]:
        kinds = ["%" if cell.endswith("%") else kind_of_cell(cell) for cell in cells[:_MOST_COMPARED] if cell]
        if label and len(kinds) > 3 and commonest_share(kinds) > 0.9:
            sorts[max(kinds, key=kinds.count)] += 1
    return sorts["number"] > 0 and (sorts["%"] > 0 or sorts["text"] + sorts["date"] > 1)


def _agreement(lines: Sequence[Sequence[str]], trait: Callable[[str], object]) -> float:
    """The chance that two values of one line have the same trait."""
    chances = []
    for line in lines:
        counts = Counter(trait(cell) for cell in line if cell and kind_of_cell(cell) != "missing")
        total = counts.total()
        if total > 1:
            chances.append(sum(count * (count - 1) for count in counts.values()) / (total * (total - 1)))
    return mean(chances) if chances else 0


def _format(text: str) -> str:
    """How a value is written. For a number, that is its symbols and whether it is whole."""
    if kind_of_cell(text) != "number":
        return outline(text)
    symbols = "".join(char for char in text if not char.isdigit() and char not in ".,-+ ")
    return f"{symbols} {(as_number(text) or 0.0).is_integer()}"


def _size(text: str) -> int:
    """How large a number is, or how long a text, to the nearest power."""
    if kind_of_cell(text) != "number":
        return 100 + len(text).bit_length()
    return round(log10(min(abs(as_number(text) or 0), 1e30) + 0.01))
