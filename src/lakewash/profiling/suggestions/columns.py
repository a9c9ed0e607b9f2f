"""The columns that suggestions may be about, each with a sample of its values."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lakewash import expr as ex
from lakewash.compiler.column_state import ColumnState
from lakewash.compiler.program import Program
from lakewash.engines.table import ROW_NUMBER, Selection, Table
from lakewash.expr import Expr
from lakewash.rules.hints import hints, names_identifier, names_label, names_measure, names_postcode

SAMPLE_ROWS = 2_000
RUN_LENGTH = 2
"""Rows are drawn in runs of neighbours, so that the small groups of a sorted table show too."""
PRIME = 1_000_003
"""Squares modulo a prime scatter the runs. Even steps would fall in with a table whose rows cycle."""
SMALL_SAMPLE = 200
"""How many of a column's sampled values are tested against a pattern."""

_ID_NAMES = (
    "dni nie nif cif cpf cnpj iban ssn nss passport pasaporte documento identidad ean isbn gtin card tarjeta ccc"
)
_CONTACT_NAMES = "email correo mail phone tel telefono telefone movil mobile celular fax"
_EMAIL_OR_LONG_NUMBER = r".*(?:\w@\w|[0-9]{8}).*"
_AMOUNT_OR_DATE = r"(?!0[0-9])\W{0,3}[0-9][0-9 .,/:-]*(?:\W*\w{0,10}\W*)"


@dataclass(frozen=True)
class Candidate:
    """A column that a suggestion may change or rely on. `sample` has the same rows for every candidate."""

    state: ColumnState
    role: str
    is_key: bool
    sample: list[str | None]

    @property
    def name(self) -> str:
        """The column's name in the source."""
        return self.state.source

    @cached_property
    def values(self) -> list[str]:
        """The sample without its nulls."""
        return [value for value in self.sample if value is not None]

    @cached_property
    def distinct(self) -> int:
        """How many different values the sample has."""
        return len(set(self.values))

    @property
    def small_sample(self) -> list[str]:
        """At most `SMALL_SAMPLE` of the values, evenly spaced."""
        return self.values[:: len(self.values) // SMALL_SAMPLE + 1]

    def share_matching(self, pattern: str) -> float:
        """The share of the small sample that matches a regular expression in full."""
        values, compiled = self.small_sample, re.compile(pattern)
        return sum(1 for value in values if compiled.fullmatch(value)) / max(len(values), 1)

    @cached_property
    def has_fixed_form(self) -> bool:
        """Whether its values have, or by its name should have, a checksum or a form of their own."""
        return bool(self.state.kind and self.state.kind.personal) or hints(self.name, _ID_NAMES)

    @cached_property
    def is_personal(self) -> bool:
        """Whether it holds IDs or contact details, which no suggestion may quote."""
        return (
            self.has_fixed_form or hints(self.name, _CONTACT_NAMES) or self.share_matching(_EMAIL_OR_LONG_NUMBER) > 0.1
        )

    @cached_property
    def is_text(self) -> bool:
        """Whether it is ordinary text, and neither an ID nor part of the key."""
        return self.state.value.type == ex.TEXT and not self.has_fixed_form and not self.is_key

    @cached_property
    def is_quantity(self) -> bool:
        """Whether it holds amounts or dates, even as text."""
        if self.state.value.type != ex.TEXT:
            return not (names_identifier(self.name) or names_postcode(self.name))
        looks_numeric = self.share_matching(_AMOUNT_OR_DATE) > 0.5
        is_label = names_label(self.name) or self.is_personal
        if looks_numeric and not is_label:
            return True
        return names_measure(self.name) and self.share_matching(".*[0-9].*") > 0.5

    @property
    def can_be_voted_on(self) -> bool:
        """Whether a dependency may change its values."""
        return not (self.has_fixed_form or self.is_key or self.is_quantity)


def sample_candidates(table: Table[Any], program: Program, roles: Mapping[str, str]) -> dict[str, Candidate]:
    """Sample the columns of text, codes and dates, in one pass. Columns of amounts take no part."""
    columns = [
        column
        for column in program.column_states
        if column.source in roles
        and (column.value.type in (ex.TEXT, ex.DATE) or roles[column.source] in ("code", "identifier"))
    ]
    if not columns:
        return {}
    texts = {str(position): _unparsed_text(column) for position, column in enumerate(columns)}
    rows = table.rows(Selection(texts, _is_sampled(table.count())), 2 * SAMPLE_ROWS)
    candidates = {}
    for label, column in zip(texts, columns, strict=True):
        sample = [row[label] for row in rows]
        candidates[column.source] = Candidate(column, roles[column.source], column in program.key, sample)
    return candidates


def _unparsed_text(column: ColumnState) -> Expr:
    """The column as text, taken from before parsing where it can be, since parsing is the costly step."""
    return ex.to_text(column.value) if column.text is None else column.text


def _is_sampled(rows: int) -> Expr:
    """A condition that is true of about `SAMPLE_ROWS` of that many rows."""
    odd_stride = rows // SAMPLE_ROWS | 1
    run = ex.modulo(ex.quotient(ROW_NUMBER, RUN_LENGTH), PRIME)
    scattered = ex.modulo(ex.multiply(run, run), PRIME)
    return ex.eq(ex.modulo(scattered, odd_stride), 0)
