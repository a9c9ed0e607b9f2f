"""Show how far a long command has got."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def showing_progress() -> Iterator[None]:
    yield
