"""Temporary folders. They hold unmasked rows, so one that a killed run left is deleted by the next run."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from filelock import FileLock

_PREFIX, _LOCK, _CLAIMED = "lakewash-", ".lock", ".claimed"


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """It is locked for as long as it is in use, and the system lifts the lock of a process that dies."""
    _delete_abandoned()
    with (
        TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as name,
        FileLock(Path(name, _LOCK), thread_local=False),
    ):
        Path(name, _CLAIMED).touch()
        yield Path(name)


def _delete_abandoned() -> None:
    for folder in Path(gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):  # It is in use, or another user's.
            if not folder.is_symlink() and (folder / _CLAIMED).exists():
                FileLock(folder / _LOCK, timeout=0).acquire().lock.release()
                shutil.rmtree(folder)
