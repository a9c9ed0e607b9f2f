"""The files of a build's source, listed without being read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

from deltalake import DeltaTable

from lakewash.readers import reading
from lakewash.readers.delta import fingerprint_of_table, is_delta, open_table
from lakewash.readers.locations import Files, file_signature, fingerprint_of, is_url, locate
from lakewash.storage.factory import SourcePlace


@dataclass(frozen=True)
class Bronze:
    """The source of a silver table. A Delta table counts as one file."""

    place: SourcePlace
    file_signatures: dict[str, str]
    """For each file, a cheap text that changes whenever its content does, or is empty if there is none."""
    fingerprint: Callable[[str], str]
    """Gives a digest of a file's content, for which the file must be read."""
    subset: Callable[[Sequence[str]], object]
    """Gives a location that has only those files."""


def list_bronze(location: str, scratch: Path) -> Bronze:
    """List the source at a path, glob or URL. Files on OneLake are downloaded into `scratch` when they are needed."""
    if is_url(location):
        return _on_onelake(location, scratch)
    path = Path(location)
    with reading(location):
        if is_delta(path):
            return _table(location, path.resolve().name, open_table(path), [path.resolve()])
        files = locate(path)
        signatures = {name: file_signature(file) for name, file in files.paths.items()}
    return _files(SourcePlace(location, list(files.paths.values())), signatures, files.only)


def _on_onelake(url: str, scratch: Path) -> Bronze:
    from lakewash.storage.onelake.file_system import reporting_table_errors
    from lakewash.storage.onelake.source import RemoteSource

    remote = RemoteSource(url, Path(mkdtemp(dir=scratch)))
    if remote.files:
        return _files(SourcePlace(url, []), remote.file_signatures(), remote.download)
    with reporting_table_errors(remote.address):
        return _table(url, remote.address.name, remote.lake.table(remote.address), [])


def _files(place: SourcePlace, signatures: dict[str, str], subset: Callable[[Sequence[str]], Files]) -> Bronze:
    def fingerprint(name: str) -> str:
        with reading(name):
            return fingerprint_of(subset([name]).paths[name])

    return Bronze(place, signatures, cache(fingerprint), subset)


def _table(location: str, name: str, table: DeltaTable, paths: list[Path]) -> Bronze:
    fingerprint = fingerprint_of_table(table)
    return Bronze(SourcePlace(location, paths, [fingerprint]), {name: ""}, lambda _: fingerprint, lambda _: location)
