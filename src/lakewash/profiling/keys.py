"""Find a column that identifies the rows, and so shows exact repeats to be mistakes and not real events."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from lakewash import expr as ex
from lakewash.compiler.column_state import ColumnState
from lakewash.compiler.duplicates import find_repeats
from lakewash.compiler.program import Program
from lakewash.engines.table import Table
from lakewash.plan import Duplicates
from lakewash.rules.duplicates import NEARLY_UNIQUE
from lakewash.rules.hints import (
    NUMBER_WORDS,
    hints,
    names_document,
    names_identifier,
    names_label,
    names_measure,
    words,
)

_ID_WORDS = "id uuid guid"
_PRODUCT_OR_EMPLOYEE = (
    "sku ean upc gtin isbn asin barcode barras product producto produto prod item articulo artigo art material part "
    "employee empleado empregado funcionario emp staff worker trabajador trabalhador operario"
)
"""A product is sold many times and an employee is paid many times, so equal rows with their codes can be real."""
_REFERENCE = r"(?=.*[0-9])[\w/.-]+"
"""A code with a digit and no spaces, such as F-0012."""
_SHORTEST_CODE = 5
"""Numbers that all have one length, of at least this many digits, are no counts."""
_FEWEST_SERIALS = 4
"""Fewer different numbers than this are no series."""
_LARGEST_WHOLE_SAMPLE = 200
"""A larger sample may have skipped rows, so the gaps between its numbers prove nothing."""


@dataclass(frozen=True)
class KeyEvidence:
    """What a proposed plan says about duplicates, and why."""

    duplicates: Duplicates
    exact: int
    """Rows that will be rejected as exact repeats."""
    note: str


def find_key(table: Table[Any], program: Program, samples: Mapping[str, list[str]], given: list[str]) -> KeyEvidence:
    """Decide whether exact repeats are removed. `given` is the user's key, which is trusted as it is."""
    key = given or _find_identifier(table, program, samples)
    if not key:
        return KeyEvidence(Duplicates(keep="all"), 0, "no column identifies the rows, so repeats may be real")

    repeats = find_repeats(program, Duplicates(key=key, keep="distinct"))
    counts = table.measure({"exact": ex.count(repeats.exact), "differing": ex.count(repeats.same_key)})
    note = f"{counts['exact']:,} exact repeats"
    if counts["differing"]:
        note += f"; {counts['differing']:,} rows share a key but differ"

    if given:
        return KeyEvidence(Duplicates(key=key, keep="distinct"), counts["exact"], note)
    if counts["differing"]:
        return KeyEvidence(Duplicates(key=key, keep="all"), 0, note)
    if hints(key[0], _PRODUCT_OR_EMPLOYEE):
        note = f"{note}; a product or an employee can have equal rows that are real"
        return KeyEvidence(Duplicates(key=key, keep="all"), 0, note)
    duplicates = Duplicates(key=key, keep="distinct", assumed=not _names_the_row(key[0]))
    return KeyEvidence(duplicates, counts["exact"], note)


def _find_identifier(table: Table[Any], program: Program, samples: Mapping[str, list[str]]) -> list[str]:
    """The column that tells nearly all rows apart as they are, with their repeats. Named identifiers come first."""
    if len(program.compared) < 2:  # With one column, nothing else shows that two equal rows are the same record.
        return []
    columns = [
        column
        for column in program.compared
        if column.value.type.family in ("text", "integer") and len(set(samples.get(column.source, ()))) > 1
    ]
    named = [column for column in columns if _is_named_identifier(column, samples[column.source])]
    first_column = program.column_states[0]
    leading = [column for column in columns if column is first_column and _is_serial(column, samples[column.source])]
    personal = [column for column in columns if column.kind and column.kind.personal and column.spec.type != "phone"]

    for candidates in (named, leading, personal):
        if not candidates:
            continue
        distinct = table.measure({column.source: ex.distinct(column.value) for column in candidates})
        best = max(distinct, key=distinct.__getitem__)
        rows = table.measure({"rows": ex.count(program.surviving)})["rows"]
        # A table of under ten rows cannot repeat one and still reach the share.
        has_single_repeat = rows > 2 and distinct[best] == rows - 1
        is_named_id = hints(best, _ID_WORDS) or _names_the_row(best)
        if distinct[best] >= NEARLY_UNIQUE * rows or (has_single_repeat and is_named_id):
            return [best]
    return []


def _names_the_row(name: str) -> bool:
    """Whether the name is that of the row's own identifier or of its document: `id`, `id_pedido`, `Invoice No`."""
    return "_".join(words(name)) in _ID_WORDS.split() or names_document(name)


def _is_named_identifier(column: ColumnState, values: list[str]) -> bool:
    """Whether the name is an identifier's. "Number" also names counts, so with only that the values must agree."""
    if not names_identifier(column.source):
        return False
    other_words = [word for word in words(column.source) if word not in NUMBER_WORDS.split()]
    if names_identifier(" ".join(other_words)) or names_document(column.source):
        return True
    lengths = {len(value) for value in values}
    are_codes = len(lengths) == 1 and min(lengths) >= _SHORTEST_CODE
    return are_codes or _looks_serial(column, values)


def _is_serial(column: ColumnState, values: list[str]) -> bool:
    """Whether the values are serial numbers, under a name that suggests nothing else."""
    return not names_measure(column.source) and not names_label(column.source) and _looks_serial(column, values)


def _looks_serial(column: ColumnState, values: list[str]) -> bool:
    """Whether the values are references such as `F-0012`, or whole numbers that fill over half of their range."""
    if column.value.type == ex.TEXT:
        return all(re.fullmatch(_REFERENCE, value) for value in values)
    numbers = {int(value) for value in values if value.isdecimal()}
    if len(numbers) < _FEWEST_SERIALS:
        return False
    return len(values) > _LARGEST_WHOLE_SAMPLE or max(numbers) - min(numbers) < 2 * len(numbers)
