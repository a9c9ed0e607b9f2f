"""What the finders of untidy layouts read, and what they give back."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

import polars as pl

from lakewash.messages import Message
from lakewash.rules.blanks import is_marker
from lakewash.rules.hints import names_identifier, words
from lakewash.rules.subjects import is_known_heading, vocabulary
from lakewash.runtime.headers import header_form, is_summary
from lakewash.runtime.reshape import free_names

LIKELY = 0.5
"""The least strength at which a sign is reason enough to call a table untidy."""
_LONGEST_SHORT = 30
"""A longer text is no number and no date."""
_NUMBER = re.compile(r"[-+−(€$£¥# ]*[.,]?\d[\d., ']*(?:[eE][-+]?\d+)?[)€$£% ]*(?:[kKM]|\s[a-z]|\*+|\[\w+\])?")
_DATE = re.compile(r"(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d\d(?:\d\d)?)(?:[ T][\d:.+Z -]+(?:[AP]M)?)?")
_TIME = re.compile(r"\d+:\d\d(?::\d\d)?(?:\.\d+)? ?(?:[ap]m)?", re.IGNORECASE)
_SPANISH_WORDS = (
    "ano anio mes fecha nombre cuenta grupo cliente producto importe ventas provincia zona codigo concepto cantidad "
    "precio pais tienda ene enero febrero abr abril ago dic gastos empleado departamento articulo partida pedido"
)
_FIELD_WORDS = vocabulary(
    "debe haber saldo debit credit balance ingresos gastos compras beneficio revenue income expenses profit liquido "
    "retencion retenciones irpf comision commission fee entradas salidas inicial final opening closing open close high "
    "low origen destino origin destination start end inicio fin count points puntos rank rate ratio tasa percent "
    "percentage porcentaje average mean media capacity population area latitude longitude lat lon duration"
)
"""Usual names of fields, besides those that `is_known_heading` knows."""
_IN_SPANISH = {
    "name": "nombre",
    "value": "valor",
    "year": "año",
    "month": "mes",
    "period": "periodo",
    "group": "grupo",
    "section": "seccion",
}


@dataclass(frozen=True)
class Sign:
    """One step that the table seems to need. `strength` runs from 0 to 1, and only serves to rank and to filter."""

    step: Mapping[str, Any]
    """As a plan writes it."""
    evidence: Message
    strength: float
    header_row: int | None = None
    """The `read.header_row` that the step needs, if the file was read with another."""
    of_unlike_fields: Sequence[str] = ()
    """For repeating groups whose fields hold plainly different values, all their columns."""


@lru_cache(maxsize=4096)
def kind_of_cell(text: str) -> str:
    """What a cell plainly holds: `number`, `date`, `time`, `text`, or `missing` for a marker or a lone sign."""
    if len(text) > _LONGEST_SHORT:
        return "text"
    if text.isdecimal():
        return "number"
    if _DATE.fullmatch(text):
        return "date"
    if _NUMBER.fullmatch(text):
        return "number"
    if _TIME.fullmatch(text):
        return "time"
    if is_marker(text) or not any(char.isalnum() for char in text):
        return "missing"
    has_digit = any(char.isdigit() for char in text)
    return "date" if has_digit and header_form(text) == "#" else "text"


@lru_cache(maxsize=4096)
def outline(text: str) -> str:
    """The start of a text with each run of digits, capitals or small letters as one sign: `AB-123` gives `A-9`."""
    runs = re.sub(r"[^\W\d_A-Z]+", "a", re.sub(r"[A-Z]+", "A", text[:_LONGEST_SHORT]))
    return re.sub(r"\d+", "9", runs).replace("Aa", "a")[:6]


@lru_cache(maxsize=4096)
def is_field_name(name: str) -> bool:
    """Whether a text reads as the name of a field, and not as a value or a code."""
    name_words = words(name)
    if len(name_words) > 4 or (name.isupper() and len(name) < 4):
        return False
    return is_known_heading(name) or names_identifier(name) or not _FIELD_WORDS.isdisjoint(name_words)


def as_number(text: str) -> float | None:
    """Roughly the number that a cell holds. A last comma or point is its decimal mark, unless it comes twice."""
    digits = re.sub(r"[^\d.,eE+-]", "", text).rstrip("eE.,")
    mark = max(".", ",", key=digits.rfind)
    if digits.count(mark) > 1:
        digits = digits.replace(mark, "")
    try:
        return float(digits.replace("," if mark == "." else ".", "").replace(",", "."))
    except ValueError:
        return None


def commonest_share(items: Iterable[object]) -> float:
    """The share of the items that equal the commonest one, or 0 if there are none."""
    counts = Counter(items)
    return max(counts.values()) / counts.total() if counts else 0


@dataclass(eq=False)
class SampleColumn:
    """The first cells of a column, trimmed. A blank one is the empty text."""

    name: str
    cells: Sequence[str]

    @cached_property
    def values(self) -> list[str]:
        """The cells that are neither blank nor missing markers."""
        return [cell for cell in self.cells if cell and kind_of_cell(cell) != "missing"]

    @cached_property
    def distinct(self) -> set[str]:
        return set(self.values)

    @cached_property
    def kind(self) -> str | None:
        """The commonest kind of its values, or None if it has none."""
        kinds = Counter(map(kind_of_cell, self.values))
        return max(kinds, key=lambda kind: (kinds[kind], kind)) if kinds else None

    @cached_property
    def is_named_as_summary(self) -> bool:
        """Whether it has the name of a total, an average or a note."""
        return is_summary(self.name)

    @cached_property
    def text_share(self) -> float:
        """The share of its values that are text."""
        return sum(kind_of_cell(value) == "text" for value in self.values) / max(len(self.values), 1)

    @cached_property
    def numbers(self) -> list[float]:
        """Its numbers, from the least to the greatest."""
        numbers = (as_number(value) for value in self.values if kind_of_cell(value) == "number")
        return sorted(number for number in numbers if number is not None)

    @cached_property
    def is_counter(self) -> bool:
        """Whether it numbers rows or groups: each value that is new is one more than the last that was."""
        if len(self.distinct) < 3 or self.kind != "number":
            return False
        firsts = [value.removesuffix(".0") for value in dict.fromkeys(self.values)][:20]
        if not all(value.isdecimal() for value in firsts):
            return False
        return all(int(value) == int(firsts[0]) + position for position, value in enumerate(firsts))

    @cached_property
    def is_sorted(self) -> bool:
        """Whether the digits in its values nearly always rise, or nearly always fall."""
        keys = [[int(digits) for digits in re.findall(r"[0-9]{1,18}", value)] for value in self.values]
        steps = Counter(above < below for above, below in pairwise(keys) if above != below)
        return not steps or max(steps.values()) >= 0.85 * steps.total()


@dataclass
class Sample:
    """The first rows of a table, as text."""

    columns: list[SampleColumn]
    is_whole: bool = True
    """Whether they are all of its rows."""
    is_spanish: bool = field(init=False)

    def __post_init__(self) -> None:
        header_words = {word for name in self.names[:30] for word in words(name)}
        self.is_spanish = not header_words.isdisjoint(_SPANISH_WORDS.split())

    @classmethod
    def of(cls, texts: Iterable[pl.Series], is_whole: bool) -> "Sample":
        """The sample that columns of text make."""
        columns = [SampleColumn(cells.name, [(cell or "").strip() for cell in cells.to_list()]) for cells in texts]
        return cls(columns, is_whole)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def width(self) -> int:
        return len(self.columns)

    @property
    def height(self) -> int:
        return len(self.columns[0].cells)

    @cached_property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))

    def new_name(self, english: str, taken: Iterable[str] = ()) -> str:
        """A name for a new column, in the language of the headers, that no other column has."""
        return free_names([_IN_SPANISH[english] if self.is_spanish else english], [*self.names, *taken])[0]
