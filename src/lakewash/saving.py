"""Save a text file whole or not at all. Half of a plan would pass for a shorter one."""

import shutil
from pathlib import Path


def save_whole(path: Path, text: str) -> None:
    """A link is followed, and a file that is replaced keeps its permissions."""
    if path.exists() and not path.is_file():  # Such as /dev/stdout.
        path.write_text(text, encoding="utf-8")
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.new")
    try:
        draft.touch()
        if path.exists():
            shutil.copymode(path, draft)
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
