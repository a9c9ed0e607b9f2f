"""Records that were probably entered twice."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from lakewash import expr as ex
from lakewash.compiler.program import Program
from lakewash.compiler.suggestions import matches
from lakewash.engines.table import Table
from lakewash.messages import Message
from lakewash.plan import Suggestion
from lakewash.profiling.suggestions.columns import Candidate
from lakewash.rules.hints import hints, names_document, names_person, names_postcode

NEARLY_UNIQUE = 0.6
MOST_BY_CHANCE = 0.2
MOST_MARKED = 0.3
MOST_COLUMNS = 5
"""In each part of a match. Each that records are matched by takes passes of its own."""
_IDENTITIES = ("spanish_id", "portuguese_nif", "cpf", "cnpj")
_NAMES = "nombre nome name fullname firstname lastname apellido apellidos surname sobrenome apelido"
_CIRCUMSTANCES = "nacimiento nascimento nac birth birthdate birthday dob direccion domicilio address endereco morada"


def duplicates(table: Table[Any], program: Program, columns: Mapping[str, Candidate]) -> Suggestion | None:
    """Only for a table of people or firms. In one of orders or invoices, they rightly come again."""
    parts = [one for one in columns.values() if one.is_text and names_person(one.name) and not one.personal]
    parts = [one for one in parts if not one.is_quantity]
    parts = [one for one in parts if hints(one.name, _NAMES)][:MOST_COLUMNS] or parts[:1]
    names = [" ".join(filter(None, row)).lower() for row in zip(*(one.sample for one in parts), strict=True)]
    named = [*filter(None, names)]
    if (
        not named
        or len(set(named)) < NEARLY_UNIQUE * len(named)
        or any(names_document(one.source) for one in program.key)
    ):
        return None
    telling = (one.name for one in columns.values() if not one.is_key and _identifies(one, names, table.count()))
    using = [*islice(telling, MOST_COLUMNS)]
    if not using:
        return None
    ids = [one.name for one in columns.values() if one.lane.spec.type in _IDENTITIES and not one.is_key][:MOST_COLUMNS]
    found = Suggestion(kind="duplicates", using=using, similar=[one.name for one in parts], apart_by=ids)
    marked = {column.source: one.same | one.similar for column, one in matches(program, found).items()}
    counts = table.measure(
        {None: ex.count(ex.any_of(*marked.values()))} | {name: ex.count(rows) for name, rows in marked.items()}
    )
    if not 0 < counts[None] <= max(MOST_MARKED * table.count(), 6):
        return None
    found.using, found.cells = [name for name in using if counts[name]], counts[None]
    shared = [Message("same_in_column", column=name, rows=counts[name]) for name in found.using]
    return found.with_evidence([Message("similar_names"), *shared])


def _identifies(column: Candidate, names: list[str], rows: int) -> bool:
    """An ID or a contact does. A birthday or an address does if two namesakes are unlikely to share one."""
    if column.personal:
        return column.distinct >= NEARLY_UNIQUE * len(column.values) > 0
    if not (hints(column.name, _CIRCUMSTANCES) or names_postcode(column.name)) or len(names) < 2:
        return False
    both = [(name, value) for name, value in zip(names, column.sample, strict=True) if name and value]
    namesakes = _pairs(name for name, _ in both) - _pairs(both) + 1
    sharing = _pairs(value for _, value in both) - _pairs(both) + 1
    possible = len(names) * (len(names) - 1) / 2
    return 3 * namesakes * sharing / possible * (rows / len(names)) ** 2 <= MOST_BY_CHANCE


def _pairs(values: Iterable[object]) -> int:
    return sum(n * (n - 1) // 2 for n in Counter(values).values())
