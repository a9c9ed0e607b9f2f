"""What a run needs of the place where its tables and its files are kept."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Generic, Self

from lakewash.engines.relations import Frame, Relations, Values
from lakewash.errors import StorageError
from lakewash.storage.lakehouse import OUTPUTS
from lakewash.storage.record import Record, State

PLAIN_FOLDERS = "randomizeFilePrefixes"


@dataclass(frozen=True)
class Layout:
    """How rows join a table: added to it, or in place of the partitions that are `replaced`, or of all of it."""

    partition_by: Sequence[str] = ()
    append: bool = False
    replaced: Collection[Values] | None = None

    def needs_plain_folders(self, types: Mapping[str, str]) -> bool:
        """Spark names a folder by its value, and delta-rs cannot remove a file with an accent in its path."""
        return any(types[name] == "string" or not name.isascii() for name in self.partition_by)


def overtaken(table: str) -> StorageError:
    return StorageError(f"Another run changed {table} meanwhile, so this one did not commit. Run it again.")


class Tables(ABC, Generic[Frame]):
    """The tables of one name. An `output` is `cleaned`, `rejects`, `changes`, or empty for the name itself."""

    def states(self) -> dict[str, State]:
        return {output: state for output in reversed(OUTPUTS) if (state := self.state(output))}

    @property
    @abstractmethod
    def sql(self) -> Relations[Frame]: ...

    @abstractmethod
    def where(self, output: str) -> str: ...

    @abstractmethod
    def state(self, output: str) -> State | None: ...

    @abstractmethod
    def rows(self, output: str, version: int | None = None) -> Frame: ...

    @abstractmethod
    def write(self, output: str, rows: Frame, record: Record, layout: Layout, staged: bool = False) -> Frame:
        """One commit. `staged` rows are an answer of the engine's, and are returned as they can be read from now on."""

    @abstractmethod
    def afresh(self, outputs: Sequence[str]) -> AbstractContextManager[Self]:
        """Empty tables that, once written, take the place of these and of all their history."""

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs out while commits are made, where the storage allows it."""
        yield


class Store(Tables[Frame]):
    """The tables, and a folder for each run's files."""

    @abstractmethod
    def read_text(self, run: str, name: str) -> str | None: ...

    @abstractmethod
    def write_text(self, run: str, name: str, text: str) -> str:
        """Returns where it went."""
