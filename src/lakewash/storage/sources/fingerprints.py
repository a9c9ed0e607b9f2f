"""Tell whether a file is as it was. The notebooks do the same, so this needs only the standard library."""

import hashlib
import time
from pathlib import Path


def fingerprint_of(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def stamp_of(file: Path) -> str:
    """Changes whenever the content does. Empty for a file so new that it could change again within a clock tick."""
    known = file.stat()
    settled = time.time() - max(known.st_mtime, known.st_ctime) > 2
    return f"{known.st_size} {known.st_mtime_ns} {known.st_ctime_ns}" if settled else ""
