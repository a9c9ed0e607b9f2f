"""A workbook and its sheets, in the one form that every format is read into."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple, Protocol, Self

from lakewash.findings import Finding
from lakewash.readers import limits

Cell = tuple[int, int, object, str]
"""A cell that holds something: its row, counted from 1, its column, counted from 0, its value and its number format."""
_CELL_BYTES = 8
"""What Python takes for a cell that is empty."""


class Formula(str):
    """The text of a formula that was saved with no result, which must not pass for a missing value."""


class Merge(NamedTuple):
    """A merged cell: its first column, and the first and last of its rows."""

    position: int
    first_line: int
    last_line: int


@dataclass(frozen=True)
class Sheet:
    """The cells of one sheet, by column. Empty rows and columns may be left out."""

    lines: Sequence[int]
    """The number of each row, in order."""
    columns: dict[int, Sequence[object]]
    """By position, a column's value in each of those rows, or None."""
    formats: dict[int, Sequence[str]] = field(default_factory=dict)
    """Likewise the number formats, for the columns that have any."""
    merges: Sequence[Merge] = ()
    formulas: int = 0
    """How many of the values are a `Formula`."""
    empty_is_null: bool = True
    """Whether the empty text, which a formula gives to look blank, counts as no value."""

    @classmethod
    def from_cells(cls, cells: Sequence[Cell], merges: Sequence[Merge] = ()) -> Self:
        """Make a sheet of cells in any order."""
        lines = sorted({cell[0] for cell in cells})
        positions = {cell[1] for cell in cells}
        limits.check_columns(len(positions))
        limits.check_cells(len(lines) * len(positions), len(cells))
        row_of_line = {line: row for row, line in enumerate(lines)}
        columns: dict[int, list[object]] = {position: [None] * len(lines) for position in positions}
        formats = {position: [""] * len(lines) for position in {cell[1] for cell in cells if cell[3]}}
        for line, position, value, number_format in cells:
            columns[position][row_of_line[line]] = value
            if number_format:
                formats[position][row_of_line[line]] = number_format
        formulas = sum(isinstance(cell[2], Formula) for cell in cells)
        return cls(lines, dict(columns), dict(formats), merges, formulas)

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[object]]) -> Self:
        """Make a sheet of JSON lists. A short one is filled up with nulls."""
        width = max(map(len, rows), default=0)
        limits.check_columns(width)
        limits.check_in_memory(_CELL_BYTES * width * len(rows), "JSON Lines")
        columns: dict[int, Sequence[object]] = dict(enumerate(zip_longest(*rows)))
        return cls(range(1, len(columns.get(0, ())) + 1), columns, empty_is_null=False)


class Workbook(Protocol):
    """An open workbook."""

    @property
    def visible(self) -> Mapping[str, bool]:
        """The name of each sheet, in order, and whether it is shown."""

    def is_empty(self, name: str) -> bool:
        """Return whether a sheet holds nothing, without the cost of reading it."""

    def sheet(self, name: str) -> Sheet:
        """Read a sheet."""


@dataclass
class ParsedWorkbook:
    """A workbook of a format that has to be parsed whole."""

    visible: dict[str, bool] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    """What was noticed in parsing it."""
    _sheets: dict[str, tuple[list[Cell], list[Merge]]] = field(default_factory=dict)

    def add(self, name: str, cells: list[Cell], merges: list[Merge], *, visible: bool = True) -> None:
        """Add a sheet. One that has no name, or that of another, is named by its place."""
        while not name or name in self.visible:
            name = f"{name or 'Sheet'} {len(self.visible) + 1}"
        self.visible[name] = visible
        self._sheets[name] = cells, merges

    def is_empty(self, name: str) -> bool:
        return not self._sheets[name][0]

    def sheet(self, name: str) -> Sheet:
        return Sheet.from_cells(*self._sheets[name])
