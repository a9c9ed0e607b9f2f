"""Tell the titles and details above a table from the table itself."""

from itertools import dropwhile

from lakewash.storage.sources.evidence import evidence
from lakewash.storage.sources.records import (
    Record,
    columns_of,
    is_label,
    is_value,
    kind,
    typed_columns,
    usual_width,
)


def may_be_title(record: Record, used: int) -> bool:
    cells = list(record.filled.values())
    if used == 1:
        return False
    if record.broken or len(cells) == 1 or len(cells) * 2 <= used or len(record.cells) < used:
        return True
    if cells[0].startswith("# "):
        return True
    return len(cells) == 2 and 0 in record.filled and (used > 2 or cells[0].endswith(":"))


def after_pairs(sample: list[Record]) -> list[Record]:
    """Lines of key and value may outnumber the rows of the wider table below them, unless they are a table too."""
    wide = list(dropwhile(lambda record: len(record.cells) < 3, sample))
    if len(wide) == len(sample) or _is_table(sample[: len(sample) - len(wide)]):
        return sample
    return wide if len(wide) > 1 and usual_width(wide) == len(wide[0].cells) and evidence(wide, 0) > 0 else sample


def below_wide_titles(sample: list[Record], start: int, width: int) -> int:
    """Pass over titles that hold separators, and so have more fields than the header right under them."""
    index = start
    while index < len(sample) - 2 and (len(sample[index].cells) != width or len(sample[index].filled) == 1):
        index += 1
    if index == start or index - start > 10 or len(sample[index].filled) != width:
        return start
    if _is_table(sample[start:index]) or not all(map(is_label, sample[index].filled.values())):
        return start
    is_prose = all(", " in record.text for record in sample[start:index]) and ", " not in sample[index].text
    strength = evidence(sample, index)
    if strength > 0:
        # Under a header, a first row may have a word in place of a value. Names alone do not make a title.
        is_header = all(is_label(cell) and len(cell.split()) == 1 for cell in sample[start].filled.values())
        return start if is_header and strength == 1 and sample[index].follows(sample[index - 1]) else index
    return index if strength == 0 and is_prose else start


def below_details(sample: list[Record], start: int) -> int:
    """Pass over a short block that is as wide as the table but stands apart from a plain header below it."""
    for index in range(start + 1, min(start + 12, len(sample) - 1)):
        above, record = sample[index - 1], sample[index]
        if len(above.filled) > min(2, len(record.filled)) and index > start + 1:
            break
        if _is_table(sample[start:index]):
            break
        if record.line > above.line + 1 and len(record.filled) >= len(sample[start].filled):
            typed = typed_columns(sample[index + 1 : index + 51])
            rows = [other for other in sample[start + 1 : index] if _may_be_data(other, typed, len(record.cells))]
            named = typed and all(is_label(record.filled.get(position, "0")) for position in typed)
            alone = index == start + 1 and len(record.filled) == 2
            return index if named and not alone and len(rows) * 2 < index - start else start
    return start


def may_be_first_row(record: Record, below: Record, typed: set[int], width: int) -> bool:
    """Over rows with no header, a few words in their own columns are taken for a row that lacks its values."""
    is_sparse = 0 in record.filled and len(record.filled) * 2 <= width == len(record.cells)
    is_row = is_sparse and bool(typed) and not typed & record.filled.keys() and below.line == record.line + 1
    fills_columns = len(record.filled) == width and below.follows(record)
    return is_row or _may_be_data(record, typed, width, may_be_detail=not fills_columns)


def _may_be_data(record: Record, typed: set[int], width: int, *, may_be_detail: bool = True) -> bool:
    cells = record.filled
    if len(record.cells) != width and len(cells) < 2:
        return False
    is_detail = may_be_detail and next(iter(cells.values())).endswith(":")
    if is_detail or any(is_label(cells[at]) for at in typed & cells.keys()):
        return False
    return any(is_value(cells[at]) for at in typed & cells.keys())


def _is_table(records: list[Record]) -> bool:
    """Whether some column holds several values, all of one kind, which a list of details does not."""
    kinds = [set(map(kind, cells)) for cells in columns_of(records[1:]).values() if len(cells) > 1]
    return any(len(found) == 1 and None not in found for found in kinds)
