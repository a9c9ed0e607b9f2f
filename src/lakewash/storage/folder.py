"""What any store in a lakehouse folder does with plain files: keep a run's papers, lock, and purge."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import polars as pl
from deltalake.exceptions import DeltaError
from filelock import FileLock

from lakewash.engines.relations import Frame
from lakewash.errors import StorageError
from lakewash.saving import save_whole
from lakewash.storage.lakehouse import OUTPUTS, Target
from lakewash.storage.record import State
from lakewash.storage.sources.failures import system_cause
from lakewash.storage.store import Store

LOCK_SECONDS = 600
_PURGE, _READY = "purge", "ready"


@contextmanager
def storing(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, DeltaError, pl.exceptions.ComputeError) as error:
        cause = system_cause(error) or str(error).strip().splitlines()[0].rstrip(".")
        raise StorageError(f"Cannot use {path}: {cause}.") from error


@dataclass
class FolderStore(Store[Frame]):
    target: Target

    def where(self, output: str) -> str:
        return str(self.target.table(output))

    def read_text(self, run: str, name: str) -> str | None:
        path = self.target.runs / run / name
        return path.read_text(encoding="utf-8") if path.is_file() else None

    def write_text(self, run: str, name: str, text: str) -> str:
        path = self.target.runs / run / name
        with storing(path):
            save_whole(path, text)
        return str(path)

    def states(self) -> dict[str, State]:
        self.settle()
        return super().states()

    def settle(self) -> None:
        """Finish a purge that was cut short, or wait for the run that is finishing it."""
        if self._purge_is_ready():
            with self.locked():
                pass

    @contextmanager
    def locked(self) -> Iterator[None]:
        with self._lock():
            if self._purge_is_ready():
                self._finish_purge()
            yield

    @contextmanager
    def afresh(self, outputs: Sequence[str]) -> Iterator[Self]:
        """The new tables are built aside. Once they are marked ready, any run can finish putting them in place."""
        fresh = replace(self, target=self._aside)
        self._remove(fresh.target.lakehouse)
        yield fresh
        state = fresh.state(outputs[-1])
        self.write_text(_PURGE, _READY, state.record.run if state and state.record else "")
        self._finish_purge()

    def forget_runs(self, *kept: str | None) -> None:
        for name, is_folder in self._entries(self.target.runs).items():
            if is_folder and name not in kept:
                self._remove(self.target.runs / name)

    @property
    def _aside(self) -> Target:
        return replace(self.target, lakehouse=self.target.runs / _PURGE, path=None)

    def _purge_is_ready(self) -> bool:
        return _READY in self._entries(self._aside.lakehouse)

    def _finish_purge(self) -> None:
        """It can be cut short at any step and begun again, since the mark outlasts all that is old."""
        old = self._aside.lakehouse / "old"
        for output in (*OUTPUTS, ""):
            if self._entries(new := self._aside.table(output)):
                if self._entries(table := self.target.table(output)):
                    self._move(table, old / table.name)
                self._move(new, table)
        self.forget_runs(_PURGE, self.read_text(_PURGE, _READY))
        self._remove(old)
        self._remove(self._aside.lakehouse)

    # What a store that is not a local folder does in its own way.

    def _lock(self) -> AbstractContextManager[object]:
        with storing(self.target.runs):
            self.target.runs.mkdir(parents=True, exist_ok=True)
            return FileLock(self.target.runs / ".lock").acquire(LOCK_SECONDS)

    def _entries(self, folder: Path) -> dict[str, bool]:
        """Whether each name in it is a folder."""
        with storing(folder):
            return {one.name: one.is_dir() for one in folder.iterdir()} if folder.is_dir() else {}

    def _move(self, old: Path, new: Path) -> None:
        with storing(old):
            new.parent.mkdir(parents=True, exist_ok=True)
            old.rename(new)

    def _remove(self, folder: Path) -> None:
        with storing(folder):
            if folder.exists():
                shutil.rmtree(folder)
