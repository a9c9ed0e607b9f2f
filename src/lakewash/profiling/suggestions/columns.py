"""What each column may be used for, and a sample of the rows."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lakewash import expr as ex
from lakewash.compiler.column_state import ColumnState
from lakewash.compiler.program import Program
from lakewash.engines.table import ROW_NUMBER, Selection, Table
from lakewash.rules.hints import hints, names_identifier, names_label, names_measure, names_postcode

SAMPLE_ROWS = 2_000
RUN = 2
"""Rows are drawn in runs, so that the small groups of a sorted table show too."""
PRIME = 1_000_003
"""Squares modulo a prime scatter the runs, where even steps would fall in with a table that cycles."""
LOOKED_AT = 200
_CHECKED = "dni nie nif cif cpf cnpj iban ssn nss passport pasaporte documento identidad ean isbn gtin card tarjeta ccc"
_CONTACT = "email correo mail phone tel telefono telefone movil mobile celular fax"


@dataclass(frozen=True)
class Candidate:
    lane: ColumnState
    role: str
    is_key: bool
    sample: list[str | None]

    @property
    def name(self) -> str:
        return self.lane.source

    @cached_property
    def values(self) -> list[str]:
        return [value for value in self.sample if value is not None]

    @cached_property
    def distinct(self) -> int:
        return len(set(self.values))

    @property
    def few(self) -> list[str]:
        return self.values[:: len(self.values) // LOOKED_AT + 1]

    def share(self, pattern: str) -> float:
        return sum(map(bool, map(re.compile(pattern).fullmatch, self.few))) / max(len(self.few), 1)

    @cached_property
    def checked(self) -> bool:
        """It has, or by its name should have, a checksum or a form of its own."""
        return bool(self.lane.kind and self.lane.kind.personal) or hints(self.name, _CHECKED)

    @cached_property
    def personal(self) -> bool:
        """No suggestion may quote it."""
        return self.checked or hints(self.name, _CONTACT) or self.share(r".*(?:\w@\w|[0-9]{8}).*") > 0.1

    @cached_property
    def is_text(self) -> bool:
        return self.lane.value.type == ex.TEXT and not self.checked and not self.is_key

    @cached_property
    def is_quantity(self) -> bool:
        """An amount or a date, even one that is held as text."""
        if self.lane.value.type != ex.TEXT:
            return not (names_identifier(self.name) or names_postcode(self.name))
        numeric = self.share(r"(?!0[0-9])\W{0,3}[0-9][0-9 .,/:-]*(?:\W*\w{0,10}\W*)") > 0.5
        named = names_label(self.name) or self.personal
        return (numeric and not named) or (names_measure(self.name) and self.share(".*[0-9].*") > 0.5)

    @property
    def can_be_voted_on(self) -> bool:
        return not (self.checked or self.is_key or self.is_quantity)


def candidates(table: Table[Any], program: Program, roles: Mapping[str, str]) -> dict[str, Candidate]:
    """The columns of text, codes and days. Amounts take no part."""
    columns = [
        column
        for column in program.column_states
        if column.source in roles
        and (column.value.type in (ex.TEXT, ex.DATE) or roles[column.source] in ("code", "identifier"))
    ]
    if not columns:
        return {}
    stride = table.count() // SAMPLE_ROWS | 1
    run = ex.modulo(ex.quotient(ROW_NUMBER, RUN), PRIME)
    drawn = ex.eq(ex.modulo(ex.modulo(ex.multiply(run, run), PRIME), stride), 0)
    unparsed = {
        str(i): ex.to_text(column.value) if column.text is None else column.text for i, column in enumerate(columns)
    }
    rows = table.rows(Selection(unparsed, drawn), 2 * SAMPLE_ROWS)
    return {
        column.source: Candidate(column, roles[column.source], column in program.key, [row[str(i)] for row in rows])
        for i, column in enumerate(columns)
    }
