"""What a run needs of the place where its three tables and its files are kept."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Generic, Self, TypeVar

from lakewash.storage.lakehouse import OUTPUTS
from lakewash.storage.record import Record, State

Frame = TypeVar("Frame")


class Store(ABC, Generic[Frame]):
    """An `output` is `cleaned`, `rejects` or `changes`."""

    def states(self) -> dict[str, State]:
        return {output: state for output in reversed(OUTPUTS) if (state := self.state(output))}

    @abstractmethod
    def where(self, output: str) -> str: ...

    @abstractmethod
    def state(self, output: str) -> State | None: ...

    @abstractmethod
    def rows(self, output: str, version: int | None = None) -> Frame: ...

    @abstractmethod
    def write(
        self, output: str, rows: Frame, record: Record, *, append: bool = False, after: Frame | None = None
    ) -> Frame:
        """Commit the rows: appended, or in place of the table, there `after` others that may lack some columns.

        Returns the rows as they can be read from now on.
        """

    @abstractmethod
    def fits(self, output: str, rows: Frame) -> bool:
        """Whether the rows have exactly the table's columns and types."""

    @abstractmethod
    def read_text(self, run: str, name: str) -> str | None: ...

    @abstractmethod
    def write_text(self, run: str, name: str, text: str) -> str:
        """Returns where it went."""

    @abstractmethod
    def afresh(self) -> AbstractContextManager[Self]:
        """An empty store that, once written, takes the place of this one and of all its history."""

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs out while the three commits are made, where the storage allows it."""
        yield
