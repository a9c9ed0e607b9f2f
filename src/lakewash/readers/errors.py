"""Turn whatever a library raises into one of lakewash's errors."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import gettempdir

from polars.exceptions import PanicException

from lakewash.errors import LakewashError, StorageError, UsageError

_FULL = [os.strerror(code).lower() for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)]


class MissingError(UsageError):
    """There is nothing at that path."""


class EmptyError(UsageError):
    """A file with nothing in it, which is passed over when there are others."""

    def __init__(self, message: str = "it is empty.") -> None:
        super().__init__(message)


def system_cause(error: BaseException) -> str | None:
    """What the operating system said, if it was what failed. Rust's libraries give its code only inside their text."""
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno).lower()
    code = re.search(r"\(os error (\d+)\)", str(error))
    return os.strerror(int(code[1])).lower() if code else None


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
        cause = system_cause(error)
        if cause and (isinstance(error, OSError) or cause in _FULL):
            where = f", in the temporary folder {gettempdir()}. Make room, or set TMPDIR" * (cause in _FULL)
            raise StorageError(f"{cause}{where}.") from error
        raise UsageError(f"it is damaged, cut short or not {kind}. Export or copy it again.") from error
