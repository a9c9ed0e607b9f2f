"""The files of a source, listed without being read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

from deltalake import DeltaTable

from lakewash.storage.sources import reading
from lakewash.storage.sources.delta import fingerprint_of_table, is_delta, open_table
from lakewash.storage.sources.fingerprints import fingerprint_of, stamp_of
from lakewash.storage.sources.locating import Files, is_url, locate


@dataclass(frozen=True)
class Bronze:
    """A Delta table counts as one file."""

    location: str
    stamps: dict[str, str]
    fingerprint: Callable[[str], str]
    part: Callable[[Sequence[str]], object]
    """A location that has only those files."""
    paths: list[Path]
    is_table: bool = False


def list_bronze(location: str, scratch: Path) -> Bronze:
    if is_url(location):
        return _on_onelake(location, scratch)
    with reading(location):
        if is_delta(path := Path(location)):
            return _table(location, path.resolve().name, open_table(path), [path.resolve()])
        files = locate(path)
        stamps = {name: stamp_of(file) for name, file in files.paths.items()}
    return _files(location, stamps, files.only, [*files.paths.values()])


def _on_onelake(url: str, scratch: Path) -> Bronze:
    from lakewash.storage.onelake.source import Remote
    from lakewash.storage.onelake.tables import using

    remote = Remote(url, Path(mkdtemp(dir=scratch)))
    if remote.files:
        return _files(url, remote.stamps(), remote.fetched, [])
    with using(remote.address):
        return _table(url, remote.address.name, remote.lake.table(remote.address), [])


def _files(location: str, stamps: dict[str, str], part: Callable[[Sequence[str]], Files], paths: list[Path]) -> Bronze:
    def fingerprint(name: str) -> str:
        with reading(name):
            return fingerprint_of(part([name]).paths[name])

    return Bronze(location, stamps, cache(fingerprint), part, paths)


def _table(location: str, name: str, table: DeltaTable, paths: list[Path]) -> Bronze:
    fingerprint = fingerprint_of_table(table)
    return Bronze(location, {name: ""}, lambda _: fingerprint, lambda _: location, paths, is_table=True)
