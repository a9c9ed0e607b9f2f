"""One piece of work on the whole table at a time, which gives way to the next."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from lakewash import progress


class OvertakenError(Exception):
    """Nobody waits for this answer any longer."""


class Scheduler:
    """As the watcher of a table's passes, it ends them between batches."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._current = self._latest = object()

    def interrupt(self) -> object:
        self._latest = turn = object()
        return turn

    @contextmanager
    def take(self) -> Iterator[None]:
        turn = self.interrupt()
        with self._lock, progress.watched_by(self):
            self._current = turn
            self._give_way()
            yield

    def _give_way(self) -> None:
        if self._current is not self._latest:
            raise OvertakenError

    def stage(self, name: str) -> None:
        self._give_way()

    def advance(self, done: int, total: int) -> None:
        self._give_way()
