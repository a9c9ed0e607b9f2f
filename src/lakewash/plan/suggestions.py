"""Repairs that the table's own evidence suggests."""

from typing import Literal

from lakewash.plan.base import Section
from lakewash.plan.fields import Names, Scalar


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
    map: dict[Scalar, Scalar] = {}
    """Whole values, and what each becomes."""
    using: Names = []
    """The columns that the value depends on, or that records are matched by."""
