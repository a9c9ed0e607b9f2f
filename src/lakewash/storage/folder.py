"""What any store in a lakehouse folder does with plain files: keep a run's papers, lock, and purge."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import polars as pl
from deltalake.exceptions import DeltaError

from lakewash.engines.relations import Frame
from lakewash.errors import StorageError
from lakewash.storage.lakehouse import Target
from lakewash.storage.store import Store

LOCK_SECONDS = 600


@contextmanager
def storing(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, DeltaError, pl.exceptions.ComputeError) as error:
        cause = getattr(error, "strerror", None) or str(error).strip().splitlines()[0].rstrip(".")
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
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        return str(path)

    @contextmanager
    def afresh(self, outputs: Sequence[str]) -> Iterator[Self]:
        """The new tables are built aside, so the old ones stay readable until they are swapped."""
        aside = self.target.runs / "purge"
        fresh = replace(self, target=replace(self.target, lakehouse=aside, path=None))
        shutil.rmtree(aside, ignore_errors=True)
        yield fresh
        with storing(self.target.lakehouse):
            for output in outputs:
                path = self.target.table(output)
                path.parent.mkdir(parents=True, exist_ok=True)
                if path.exists():
                    path.rename(aside / f"old_{output}")
                fresh.target.table(output).rename(path)
            self.forget_runs()

    def forget_runs(self) -> None:
        for folder in filter(Path.is_dir, self.target.runs.iterdir()):
            shutil.rmtree(folder)

    @contextmanager
    def locked(self) -> Iterator[None]:
        from filelock import FileLock

        with storing(self.target.runs):
            self.target.runs.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.target.runs / ".lock").acquire(LOCK_SECONDS)
        with lock:
            yield
