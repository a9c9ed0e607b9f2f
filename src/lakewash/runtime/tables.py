"""What a load needs of its tables, wherever they are kept."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol, Self

from lakewash.errors import StorageError
from lakewash.runtime.relations import Frame, Relations
from lakewash.runtime.state import Record, State

OUTPUTS = ("rejects", "changes", "cleaned")
"""The three tables of a load, in the order of their commits."""


@dataclass(frozen=True)
class Layout:
    """How rows join a table: added to it, or in place of the partitions that are `replaced`, or of all of it."""

    partition_by: Sequence[str] = ()
    append: bool = False
    replaced: Collection[tuple[Any, ...]] | None = None

    @property
    def replaces_all(self) -> bool:
        return not self.append and self.replaced is None


def overtaken(table: str) -> StorageError:
    """The error of a run that another one beat to its commit."""
    return StorageError(f"Another run changed {table} meanwhile, so this one did not commit. Run it again.")


class DeltaWriter(Protocol[Frame]):
    """Reads and commits the Delta tables of one name.

    An `output` says which of them: `cleaned`, `rejects`, `changes`, or empty for the table that has the name itself.
    """

    @property
    def sql(self) -> Relations[Frame]:
        """The engine that works on these tables' rows."""

    def where(self, output: str) -> str:
        """The table's path, URL or name, for people to read."""

    def state(self, output: str) -> State | None:
        """The table's last version and record, or None if there is no such table."""

    def rows(self, output: str, version: int | None = None) -> Frame:
        """The rows of that version, by default the latest. A later commit does not change them."""

    def write(self, output: str, rows: Frame, record: Record, layout: Layout, staged: bool = False) -> Frame:
        """Commit the rows, and return them as they can be read from now on.

        Rows are `staged` if the engine has already computed them as that output.
        """


class Tables(DeltaWriter[Frame], Protocol[Frame]):
    """The tables of one name, as a build's dimensions and facts use them. `Store` is the implementation."""

    def locked(self) -> AbstractContextManager[None]:
        """Keep other runs out while commits are made."""

    def recreate(self, outputs: Sequence[str]) -> AbstractContextManager[Self]:
        """Give empty tables that, once written, take the place of these and of all their history."""


class LoadTables(Protocol):
    """The three tables of one name and the files of their runs, as the load cycle uses them.

    The command has a `Store`, and clean.ipynb has `CatalogTables`.
    """

    def where(self, output: str) -> str:
        """The table's path, URL or name, for people to read."""

    def state(self, output: str) -> State | None:
        """The table's last version and record, or None if there is no such table."""

    def states(self) -> dict[str, State]:
        """The state of each of the three outputs that exists."""

    def rows(self, output: str, version: int) -> Any:
        """The rows of that version."""

    def count_rows(self, output: str) -> int:
        """How many rows the table has."""

    def overwrite_rows(self, output: str, rows: Any, record: Record, staged: bool = True) -> Any:
        """Commit the rows in place of the table's, and return them. For `staged`, see `DeltaWriter.write`."""

    def append_rows(self, output: str, rows: Any, record: Record) -> Any:
        """Commit the rows as an addition to the table, and return them."""

    def read_text(self, run: str, name: str) -> str | None:
        """The text of a file in a run's folder, or None if there is no such file."""

    def write_text(self, run: str, name: str, text: str) -> object:
        """Write a file in a run's folder."""

    def locked(self) -> AbstractContextManager[None]:
        """Keep other runs out while commits are made, where the storage allows it."""

    def recreate(self, outputs: Sequence[str]) -> AbstractContextManager[Self]:
        """Give empty tables that, once written, take the place of these, of their history and of their runs' files."""


def output_states(writer: DeltaWriter[Any] | LoadTables) -> dict[str, State]:
    """The state of each of the three outputs that exists, `cleaned` first."""
    states = {output: writer.state(output) for output in reversed(OUTPUTS)}
    return {output: state for output, state in states.items() if state}
