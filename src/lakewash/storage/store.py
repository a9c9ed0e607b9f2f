"""The store: the tables of one name, and the files of their runs. `factory.py` chooses its parts."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from typing import Any, Generic, Protocol, Self, TypeVar, runtime_checkable

from lakewash.runtime.relations import Relations
from lakewash.runtime.state import Record, State
from lakewash.runtime.tables import OUTPUTS, DeltaWriter, Layout, output_states
from lakewash.storage.file_system import FileSystem
from lakewash.storage.lakehouse import Target

_PURGE_FOLDER = "purge"
"""The folder, among those of the runs, where a purge builds its new tables."""
_READY_FILE = "ready"
"""The file that marks those tables as complete. It holds the id of the run that made them."""


class FolderWriter(DeltaWriter[Any], Protocol):
    """A Delta writer whose tables are folders of the store's file system, so that the store can swap them."""

    def relocated(self, target: Target) -> Self:
        """A writer like this one for another target."""


@runtime_checkable
class CatalogWriter(DeltaWriter[Any], Protocol):
    """A Delta writer whose tables belong to a catalog, so that only it can delete them."""

    def recreate(self, outputs: Sequence[str]) -> AbstractContextManager[Self]:
        """Drop those tables, and give the writer of their successors."""


Writer = TypeVar("Writer", bound=FolderWriter | CatalogWriter)


@dataclass(frozen=True)
class Store(Generic[Writer]):
    """A file system and a Delta writer, both pointed at one target.

    The writer reads and commits tables. The store adds what takes plain files: each run's folder, the lock, and a
    purge that survives a crash. `DeltaWriter` and `LoadTables` describe the methods that have no docstring here.
    """

    target: Target
    files: FileSystem
    writer: Writer

    @property
    def sql(self) -> Relations[Any]:
        return self.writer.sql

    def where(self, output: str) -> str:
        return self.writer.where(output)

    def state(self, output: str) -> State | None:
        if not output:  # The three outputs of a load begin with `states`, which does this for them.
            self._recover()
        return self.writer.state(output)

    def states(self) -> dict[str, State]:
        self._recover()
        return output_states(self.writer)

    def rows(self, output: str, version: int | None = None) -> Any:
        return self.writer.rows(output, version)

    def write(self, output: str, rows: Any, record: Record, layout: Layout, staged: bool = False) -> Any:
        return self.writer.write(output, rows, record, layout, staged)

    def count_rows(self, output: str) -> int:
        return self.sql.count(self.rows(output))

    def overwrite_rows(self, output: str, rows: Any, record: Record, staged: bool = True) -> Any:
        return self.write(output, rows, record, Layout(), staged)

    def append_rows(self, output: str, rows: Any, record: Record) -> Any:
        return self.write(output, rows, record, Layout(append=True), staged=True)

    def read_text(self, run: str, name: str) -> str | None:
        """The text of a file in a run's folder, or None if there is no such file."""
        return self.files.read_text(self.target.runs / run / name)

    def write_text(self, run: str, name: str, text: str) -> str:
        """Write a file in a run's folder, and return its path or URL."""
        path = self.target.runs / run / name
        self.files.write_text(path, text)
        return self.files.where(path)

    @contextmanager
    def locked(self) -> Iterator[None]:
        with self.files.lock(self.target.runs):
            if self._purge_is_ready():
                self._finish_purge()
            yield

    @contextmanager
    def recreate(self, outputs: Sequence[str]) -> Iterator[Self]:
        """Give empty tables that, once written, take the place of these, of their history and of their runs' files.

        In a folder they are built aside. Once they are marked ready, any run can finish putting them in place.
        """
        if isinstance(self.writer, CatalogWriter):
            self._remove_runs()
            with self.writer.recreate(outputs):
                yield self
            return
        self.files.remove(self._purge_target.lakehouse)
        aside = replace(self, target=self._purge_target, writer=self.writer.relocated(self._purge_target))
        yield aside
        state = aside.state(outputs[-1])
        self.write_text(_PURGE_FOLDER, _READY_FILE, state.record.run if state and state.record else "")
        self._finish_purge()

    @property
    def _purge_target(self) -> Target:
        return replace(self.target, lakehouse=self.target.runs / _PURGE_FOLDER, path=None)

    def _purge_is_ready(self) -> bool:
        return _READY_FILE in self.files.entries(self._purge_target.lakehouse)

    def _recover(self) -> None:
        """Finish a purge that was cut short, or wait for the run that is finishing it. Taking the lock does both."""
        if self._purge_is_ready():
            with self.locked():
                pass

    def _finish_purge(self) -> None:
        """Swap the new tables in. This can be cut short at any step and begun again, since the marker goes last."""
        old_tables = self._purge_target.lakehouse / "old"
        for output in (*OUTPUTS, ""):
            new_table, table = self._purge_target.table(output), self.target.table(output)
            if self.files.entries(new_table):
                if self.files.entries(table):
                    self.files.move(table, old_tables / table.name)
                self.files.move(new_table, table)
        self._remove_runs(keep=(_PURGE_FOLDER, self.read_text(_PURGE_FOLDER, _READY_FILE)))
        self.files.remove(old_tables)
        self.files.remove(self._purge_target.lakehouse)

    def _remove_runs(self, keep: Sequence[str | None] = ()) -> None:
        for name, is_folder in self.files.entries(self.target.runs).items():
            if is_folder and name not in keep:
                self.files.remove(self.target.runs / name)
