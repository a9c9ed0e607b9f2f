"""Repairs that the table's own evidence suggests."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, PrivateAttr, model_validator

from lakewash.messages import Message, joined
from lakewash.plan.fields import Names, Scalar, Section, TypeName

WAITING = "each changes nothing until you give it accept: true"
_KEYS = {
    "spelling": (("column", "map"), ()),
    "dependency": (("column", "using"), ("threshold", "fill")),
    "unit": (("column", "type", "endings"), ("decimal",)),
    "duplicates": (("using",), ("similar", "apart_by")),
}
"""For each kind, the keys that it needs in order to be applied, and those that it may have besides."""


class Suggestion(Section):
    """An entry under `suggestions`. It changes nothing until it is accepted."""

    kind: Literal["spelling", "dependency", "unit", "duplicates"]
    """What it repairs."""
    column: Scalar | None = None
    """The column that it changes, by its name in the source."""
    accept: bool | None = None
    """`true` applies it and `false` refuses it."""
    cells: int = 0
    """How many cells it would change, or rows it would mark, in the table that it was proposed from."""
    evidence: Scalar = ""
    """Why it was suggested."""
    using: Names = []
    """The columns that the value depends on, together; or those that records are matched by, any one of them."""
    threshold: Annotated[float, Field(gt=0.5, le=1)] | None = None
    """The share of the rows with the same `using` that must hold one value for the rest to take it; 0.8 by default."""
    fill: bool = False
    """Missing values take that value too."""
    endings: Names = []
    """The unit as it is written after the numbers, with any stray text. These are removed."""
    type: TypeName | None = None
    """What the numbers are then read as, unless the column has a type other than `text`."""
    decimal: Literal[",", ".", "either"] | None = None
    """Their decimal mark."""
    similar: Names = []
    """The columns that make up a record's name, which must be the same or one slip apart."""
    apart_by: Names = []
    """Records with different valid values in one of these columns never match."""
    map: dict[Scalar, Scalar] = {}
    """Whole values, and what each becomes."""

    _rows: Mapping[str, int] = PrivateAttr(default_factory=dict)
    _evidence_parts: Sequence[Message] = PrivateAttr(default=())

    @classmethod
    def spelling(cls, column: str | None, variants: Mapping[str, str], rows: Mapping[str, int]) -> Self:
        """It remembers the `rows` of each variant, so that a part of it can be counted."""
        cells = sum(rows.get(old, 0) for old in variants)
        made = cls(kind="spelling", column=column, cells=cells, map=dict(variants))
        made._rows = {old: rows.get(old, 0) for old in variants}
        return made

    def with_evidence(self, parts: Sequence[Message]) -> Self:
        """Return a copy whose `evidence` is these messages, joined by semicolons."""
        explained = self.model_copy(update={"evidence": str(joined(*parts))})
        explained._evidence_parts = tuple(parts)
        return explained

    @property
    def evidence_parts(self) -> Sequence[Message]:
        """The messages that `evidence` was made from. There are none if it was read from a plan, or changed since."""
        parts = self._evidence_parts
        return parts if parts and joined(*parts) == self.evidence else ()

    def narrowed(self, variants: Mapping[str, str]) -> Self:
        return self if variants == self.map else self.spelling(self.column, variants, self._rows)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Suggestion) and vars(self) == vars(other)

    @property
    def columns(self) -> list[str]:
        """All that it names."""
        return [*([self.column] if self.column is not None else []), *self.using, *self.similar, *self.apart_by]

    @model_validator(mode="after")
    def _applicable(self) -> Self:
        if not self.accept:
            return self
        needed, optional = _KEYS[self.kind]
        if lacking := [key for key in needed if not getattr(self, key)]:
            raise ValueError(f"has kind: {self.kind}, so it needs {' and '.join(lacking)}")
        foreign = {key for keys in _KEYS.values() for part in keys for key in part} - {*needed, *optional}
        if extra := sorted(key for key in foreign if getattr(self, key)):
            raise ValueError(f"has kind: {self.kind}, which takes no {extra[0]}")
        return self


def discreet(suggestions: Iterable[Suggestion], hidden: Collection[str]) -> list[Suggestion]:
    """Without the values of `hidden` columns. An accepted map of such values is refused when the plan is applied."""
    return [
        one.model_copy(update={"evidence": ""}) if quotes else one
        for one in suggestions
        if not (quotes := one.kind != "duplicates" and any(name in hidden for name in one.columns)) or one.accept
    ]
