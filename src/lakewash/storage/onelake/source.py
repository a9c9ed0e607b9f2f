"""A source on OneLake: files, which are downloaded and read as local ones are, or a Delta table, whole or sampled."""

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from lakewash.errors import UsageError
from lakewash.plan.read import Read
from lakewash.storage.onelake.address import FORM, Address
from lakewash.storage.onelake.client import OneLake
from lakewash.storage.onelake.file_system import reporting_table_errors
from lakewash.storage.sources import Source, open_source, reading
from lakewash.storage.sources.conform import conform
from lakewash.storage.sources.delta import files_of, fingerprint_of_table, query
from lakewash.storage.sources.locating import WILDCARD, Files, locate
from lakewash.storage.sources.scratch import Scratch
from lakewash.storage.temporary import temporary_folder


@contextmanager
def open_onelake(url: str, read: Read) -> Iterator[Source]:
    with temporary_folder() as temporary:
        remote = RemoteSource(url, temporary)
        if remote.files is None:
            yield read_table(remote.lake, remote.address, Scratch(remote.root))
            return
        with open_source(remote.download(remote.files.paths), read) as source:
            yield replace(source, paths=[])


class RemoteSource:
    """The `files` that a URL stands for, or None for a Delta table. Each is empty until it has been `fetched`."""

    def __init__(self, url: str, root: Path) -> None:
        self.address = address = Address.parse(url).checked()
        if not address.parts:
            raise UsageError(f"{address} is a whole lakehouse. Name a table or file in it: {FORM}.")
        self.lake, self.root, self.files, self._fetched = OneLake(), root.resolve(), None, set[str]()
        is_folder = (self.lake.entries(address.parent) or {}).get(address.name)
        if not (is_folder and self.lake.has_log(address)):
            with reading(str(address)):
                _outline(self.lake, address, self.root, is_folder)
                self.files = replace(locate(self.root.joinpath(*address.parts)), identity=str(address))

    def download(self, names: Collection[str]) -> Files:
        assert self.files
        for name in (name for name in names if name not in self._fetched):
            with reading(str(self.address)), self.files.paths[name].open("wb") as copy:
                self.lake.download(self._address(self.files.paths[name]), copy)
            self._fetched.add(name)
        return self.files.only(names)

    def file_signatures(self) -> dict[str, str]:
        """Each file's ETag."""
        places = {name: self._address(path) for name, path in (self.files.paths if self.files else {}).items()}
        listed = {folder: self.lake.listing(folder) or {} for folder in {place.parent for place in places.values()}}
        return {name: listed[place.parent].get(place.name, {}).get("etag", "") for name, place in places.items()}

    def _address(self, copy: Path) -> Address:
        return self.address.lakehouse / copy.relative_to(self.root)


def _outline(lake: OneLake, address: Address, root: Path, is_folder: bool | None) -> None:
    """Copy the names alone, as empty files, so that the local rules can say which of them make the source."""

    def copy(folder: Address, pattern: tuple[str, ...]) -> None:
        for name, nested in (lake.entries(folder) or {}).items():
            path = _place(root, folder / name, nested)
            if not nested or name == "_delta_log":
                continue
            if pattern[:1] == ("**",) or (not pattern and "=" in name):
                copy(folder / name, pattern)
            elif len(pattern) > 1 and path.match(pattern[0]):
                copy(folder / name, pattern[1:])

    if is_folder is not None:
        _place(root, address, is_folder)
        if is_folder:
            copy(address, ())
    elif wild := [i for i, part in enumerate(address.parts) if WILDCARD.search(part)]:
        copy(replace(address, parts=address.parts[: wild[0]]), address.parts[wild[0] :])


def _place(root: Path, address: Address, is_folder: bool) -> Path:
    path = root.joinpath(*address.parts)
    if not path.is_relative_to(root):  # On Windows, a name such as `C:` would start another path.
        raise UsageError(f"the name {address.name} cannot be used on this system.")
    (path if is_folder else path.parent).mkdir(parents=True, exist_ok=True)
    if not is_folder:
        path.touch()
    return path


SPREAD = 20
"""A sample is spread over this many times its own rows, which bounds the download from a table of any size."""


def read_table(lake: OneLake, folder: Address, scratch: Scratch) -> Source:
    with reporting_table_errors(folder):
        delta = lake.table(folder)
        table = conform(scratch.land(query(delta)))
    parts = {folder.name: fingerprint_of_table(delta)}
    return Source(table.rows, table.read, table.findings, folder.name, str(folder), parts, delta.version(), [])


@dataclass(frozen=True)
class Sample:
    rows: pl.DataFrame
    whole: bool


def sample(lake: OneLake, folder: Address, size: int) -> Sample:
    """The whole table if it has at most `size` rows, and otherwise up to that many, at even steps."""
    with reporting_table_errors(folder):
        delta, most = lake.table(folder), size * SPREAD
        counts = files_of(delta)["num_records"]
        # Without statistics the size is unknown, so the first rows have to do.
        step = 1 if counts.has_nulls() else math.ceil(min(int(counts.sum()), most) / max(size, 1)) or 1
        rows = query(delta, limit=(size + 1) * step).gather_every(step).collect()
        return Sample(rows.head(size), whole=step == 1 and rows.height <= size)
