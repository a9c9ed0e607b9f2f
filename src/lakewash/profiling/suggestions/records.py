"""Suggest marking the records that were probably entered twice: those with a like name and a shared ID or contact."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from lakewash import expr as ex
from lakewash.compiler.program import Program
from lakewash.compiler.suggestions import match_records
from lakewash.engines.table import Table
from lakewash.messages import Message
from lakewash.plan import Suggestion
from lakewash.profiling.suggestions.columns import Candidate
from lakewash.rules.hints import hints, names_document, names_person, names_postcode

NEARLY_UNIQUE = 0.6
"""The share of a column's values that must be distinct for it to tell records apart."""
MOST_BY_CHANCE = 0.2
"""How many false matches a column may be expected to give in the whole table."""
MOST_MARKED = 0.3
"""If a larger share of the rows match, the table repeats people on purpose."""
FEW_ROWS = 6
"""This many rows may match however small the table is."""
MOST_COLUMNS = 5
"""The most columns in each part of a match. Each one that records are matched by takes passes of its own."""

_ID_TYPES = ("spanish_id", "portuguese_nif", "cpf", "cnpj")
_NAME_PARTS = "nombre nome name fullname firstname lastname apellido apellidos surname sobrenome apelido"
_BIRTHDAY_OR_ADDRESS = (
    "nacimiento nascimento nac birth birthdate birthday dob direccion domicilio address endereco morada"
)


def suggest_duplicates(table: Table[Any], program: Program, columns: Mapping[str, Candidate]) -> Suggestion | None:
    """Suggest how to match the records of a table of people or firms. In orders or invoices, they rightly recur."""
    name_columns = _name_columns(columns)
    rows = zip(*(column.sample for column in name_columns), strict=True)
    names = [" ".join(filter(None, parts)).lower() for parts in rows]
    if not _lists_people(program, names):
        return None

    identifying = (
        column.name for column in columns.values() if not column.is_key and _identifies(column, names, table.count())
    )
    using = list(islice(identifying, MOST_COLUMNS))
    if not using:
        return None
    ids = [column.name for column in columns.values() if column.state.spec.type in _ID_TYPES and not column.is_key]
    similar = [column.name for column in name_columns]
    suggestion = Suggestion(kind="duplicates", using=using, similar=similar, apart_by=ids[:MOST_COLUMNS])

    marked, marked_by_column = _count_matches(table, program, suggestion)
    if not 0 < marked <= max(MOST_MARKED * table.count(), FEW_ROWS):
        return None
    suggestion.using = [name for name in using if marked_by_column[name]]
    suggestion.cells = marked
    shared = [Message("same_in_column", column=name, rows=marked_by_column[name]) for name in suggestion.using]
    return suggestion.with_evidence([Message("similar_names"), *shared])


def _name_columns(columns: Mapping[str, Candidate]) -> list[Candidate]:
    """The columns that hold the parts of a name, or else the first one that is named for a person or firm."""
    about_people = [
        column
        for column in columns.values()
        if column.is_text and names_person(column.name) and not column.is_personal and not column.is_quantity
    ]
    name_parts = [column for column in about_people if hints(column.name, _NAME_PARTS)]
    return name_parts[:MOST_COLUMNS] or about_people[:1]


def _lists_people(program: Program, names: Sequence[str]) -> bool:
    """Whether a row seems to be a person or firm: most names differ, and the key is no document's number."""
    present = [name for name in names if name]
    if not present or len(set(present)) < NEARLY_UNIQUE * len(present):
        return False
    return not any(names_document(column.source) for column in program.key)


def _count_matches(table: Table[Any], program: Program, suggestion: Suggestion) -> tuple[int, dict[str, int]]:
    """How many rows the suggestion would mark: in all, and by each column that they share."""
    matches = match_records(program, suggestion)
    marked = {column.source: match.same | match.similar for column, match in matches.items()}
    counts = table.measure(
        {None: ex.count(ex.any_of(*marked.values()))} | {name: ex.count(rows) for name, rows in marked.items()}
    )
    return counts[None], {name: counts[name] for name in marked}


def _identifies(column: Candidate, names: list[str], table_rows: int) -> bool:
    """Whether two records with one name and one value in this column are likely to be the same person.

    That is so for an ID or a contact. It is so for a birthday or an address if namesakes are unlikely to share one.
    """
    if column.is_personal:
        return column.distinct >= NEARLY_UNIQUE * len(column.values) > 0
    if not (hints(column.name, _BIRTHDAY_OR_ADDRESS) or names_postcode(column.name)) or len(names) < 2:
        return False
    records = [(name, value) for name, value in zip(names, column.sample, strict=True) if name and value]
    sharing_both = _count_equal_pairs(records)
    namesakes = _count_equal_pairs(name for name, _ in records) - sharing_both + 1
    sharing_value = _count_equal_pairs(value for _, value in records) - sharing_both + 1
    all_pairs = len(names) * (len(names) - 1) / 2
    # The pairs that would share both by chance, with a margin of three, scaled from the sample to the table.
    by_chance = 3 * namesakes * sharing_value / all_pairs * (table_rows / len(names)) ** 2
    return by_chance <= MOST_BY_CHANCE


def _count_equal_pairs(values: Iterable[object]) -> int:
    return sum(count * (count - 1) // 2 for count in Counter(values).values())
