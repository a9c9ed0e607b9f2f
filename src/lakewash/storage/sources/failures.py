"""Turn whatever a library raises into one of lakewash's errors."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from polars.exceptions import PanicException

from lakewash.errors import LakewashError, StorageError, UsageError


class MissingError(UsageError):
    """There is nothing at that path."""


class EmptyError(UsageError):
    """A file with nothing in it, which is passed over when there are others."""

    def __init__(self, message: str = "it is empty.") -> None:
        super().__init__(message)


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Name the source in every failure."""
    try:
        with expecting("a table"):
            yield
    except LakewashError as error:
        raise type(error)(f"Cannot read {name}: {error}") from error.__cause__


@contextmanager
def expecting(kind: str) -> Iterator[None]:
    """Blame a library's failure on the input. Its own message is left out, since it may quote values."""
    try:
        yield
    except LakewashError:
        raise
    except MemoryError as error:
        raise StorageError("there is not enough memory.") from error
    except (Exception, PanicException) as error:
        if isinstance(error, OSError) and error.errno:
            raise StorageError(f"{os.strerror(error.errno).lower()}.") from error
        if isinstance(error, OSError) and "(os error" in str(error):
            raise StorageError(f"{error}.") from error
        raise UsageError(f"it is damaged, cut short or not {kind}. Export or copy it again.") from error
