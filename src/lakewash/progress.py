"""How far a long job has got, for whoever is watching."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol


class Watcher(Protocol):
    def stage(self, name: str) -> None:
        """A stage of the job has begun."""

    def advance(self, done: int, total: int) -> None:
        """The pass that is under way has done this many of its rows."""


_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watched_by(watcher: Watcher | None) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def current() -> Watcher | None:
    return _watcher.get()


def stage(name: str) -> None:
    if watcher := current():
        watcher.stage(name)
