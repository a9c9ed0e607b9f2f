"""Run one piece of work on the whole table at a time, and end it when a newer one is asked for."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from lakewash import progress


class OvertakenError(Exception):
    """Newer work has been asked for, so nobody waits for this answer any longer."""


class Scheduler:
    """A lock whose holder gives way to the newest request.

    It watches the progress of the work, which is reported between batches, and raises there once it is overtaken.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._current = self._latest = object()

    def interrupt(self) -> object:
        """End the work that is under way or waiting. Returns a ticket that is the latest until the next call."""
        ticket = object()
        self._latest = ticket
        return ticket

    @contextmanager
    def take(self) -> Iterator[None]:
        """End any earlier work, and run the block once it has ended."""
        ticket = self.interrupt()
        with self._lock, progress.watched_by(self):
            self._current = ticket
            self._raise_if_overtaken()
            yield

    def _raise_if_overtaken(self) -> None:
        if self._current is not self._latest:
            raise OvertakenError

    def stage(self, name: str) -> None:
        self._raise_if_overtaken()

    def advance(self, done: int, total: int) -> None:
        self._raise_if_overtaken()
