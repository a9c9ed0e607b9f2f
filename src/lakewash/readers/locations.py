"""Which files a path, folder or glob stands for, and whether each is as it was."""

import glob
import hashlib
import re
import time
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from lakewash.errors import UsageError
from lakewash.findings import Finding
from lakewash.messages import Message
from lakewash.readers.delta import is_delta
from lakewash.readers.errors import MissingError
from lakewash.readers.formats import EXTENSIONS, extension
from lakewash.readers.source import examples

# Which files a path, folder or glob stands for.


WILDCARD = re.compile(r"[*?]|\[.+\]")


@dataclass(frozen=True)
class Files:
    name: str
    identity: str
    paths: dict[str, Path]
    """Each file by its path from the folder, or from the fixed part of the glob."""
    single: bool = False
    findings: list[Finding] = field(default_factory=list)

    def only(self, names: Collection[str]) -> Self:
        return replace(self, paths={name: self.paths[name] for name in names})


def is_url(location: str) -> bool:
    return bool(re.match(r"(?i)[a-z][a-z0-9+]+://", location))


def locate(path: Path) -> Files:
    if path.is_file():
        return Files(_stem(path), str(path.resolve()), {path.name: path.resolve()}, single=True)
    if path.is_dir():
        return _folder(path.resolve())
    if path.exists():
        raise UsageError("it is a pipe or a device. Save it to a file first.")
    if WILDCARD.search(str(path)):
        return _glob(path.absolute())
    raise MissingError("there is no such file or folder.")


def _stem(path: Path) -> str:
    """The name without `.csv`, `.csv.gz` or `.snappy.parquet`. The dots in `sales.2024.01` are no extensions."""
    return re.sub(r"(?i)(?<=.)(\.(snappy|zstd|gz)(?=\.))?(\.[a-z]\w{0,6})?(\.gz)?$", "", path.name, count=1)


def _hidden(path: Path) -> bool:
    """Markers, checksums and lock files that other programs leave beside the data."""
    return path.name.startswith((".", "~$")) or (path.name.startswith("_") and extension(path) not in EXTENSIONS)


def _folder(folder: Path) -> Files:
    found, skipped, folders = [], [], [folder]
    for current in folders:
        for path in sorted(path for path in current.iterdir() if not _hidden(path)):
            if path.is_dir() and "=" in path.name and not path.is_symlink():
                folders.append(path)
            elif path.is_file() and extension(path) in EXTENSIONS:
                found.append(path)
            else:
                skipped.append(path)
    if not found:
        tables = ", ".join(path.name for path in skipped if is_delta(path))
        hint = f"Name one of its tables: {tables}." if tables else "For files in its subfolders, use a glob with `**`."
        raise UsageError(f"it is not a Delta table and holds no CSV, Excel, JSON or Parquet files. {hint}")
    message = Message("files_skipped")
    shown = examples(path.relative_to(folder).as_posix() for path in skipped)
    findings = (
        [Finding(None, "files_skipped", len(skipped), message, "warning", shown, example_kind="names")]
        if skipped
        else []
    )
    return Files(folder.name, str(folder), _relative(found, folder), findings=findings)


def _glob(pattern: Path) -> Files:
    fixed = next(parent for parent in pattern.parents if parent.is_dir())
    rest, root = pattern.relative_to(fixed), fixed.resolve()
    matches = (root / match for match in glob.iglob(str(rest), root_dir=root, recursive=True))  # noqa: PTH207
    found = [path for path in matches if path.is_file() and not _hidden(path)]
    if not found:
        raise MissingError("no file matches it.")
    name = re.sub(r"\[.+?\]|[*?]", "", _stem(rest).removesuffix(".*")).strip(" ._-")
    name = name if name and f".{name.lower()}" not in EXTENSIONS else root.name
    return Files(name, str(root / rest), _relative(found, root))


def _relative(found: list[Path], root: Path) -> dict[str, Path]:
    for folder in {parent for path in found if extension(path) == ".parquet" for parent in path.parents}:
        if is_delta(folder):
            raise UsageError(f"these files are part of a Delta table and may hold deleted rows. Name {folder} instead.")
    return dict(sorted((path.relative_to(root).as_posix(), path.resolve()) for path in found))


# Tell whether a file is as it was. The notebooks do the same, so this needs only the standard library.


def fingerprint_of(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def file_signature(file: Path) -> str:
    """Changes whenever the content does. Empty for a file so new that it could change again within a clock tick."""
    known = file.stat()
    settled = time.time() - max(known.st_mtime, known.st_ctime) > 2
    return f"{known.st_size} {known.st_mtime_ns} {known.st_ctime_ns}" if settled else ""
