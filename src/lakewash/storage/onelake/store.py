"""A run's three tables and its files, in a lakehouse on OneLake."""

import io
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from deltalake import DeltaTable
from deltalake.exceptions import TableNotFoundError

from lakewash.engines.staging import scan
from lakewash.errors import UsageError
from lakewash.storage.delta import DeltaStore
from lakewash.storage.lakehouse import DEFAULT_SCHEMA, OUTPUTS, Target, overlapping
from lakewash.storage.onelake.address import HOST, Address, is_guid
from lakewash.storage.onelake.client import OneLake
from lakewash.storage.onelake.tables import using
from lakewash.storage.sources import Source
from lakewash.storage.sources.locating import is_url


@dataclass
class OneLakeStore(DeltaStore):
    """The target's paths are relative to `home`."""

    lake: OneLake
    home: Address

    def folder(self, output: str) -> Address:
        return self.home / self.target.table(output)

    def where(self, output: str) -> str:
        return str(self.folder(output))

    def delta(self, output: str) -> DeltaTable | None:
        try:
            return self.lake.table(self.folder(output)) if self.lake.has_log(self.folder(output)) else None
        except TableNotFoundError:
            return None

    def _using(self, output: str) -> AbstractContextManager[None]:
        return using(self.folder(output))

    def _entries(self, folder: Path) -> dict[str, bool]:
        return self.lake.entries(self.home / folder) or {}

    def _location(self, output: str) -> tuple[str, dict[str, str] | None]:
        return self.lake.table_uri(self.folder(output)), self.lake.storage_options()

    def _scan(self, output: str, table: DeltaTable) -> pl.LazyFrame | None:
        return None

    def _place(self, file: Path, output: str, name: str) -> pl.LazyFrame:
        placed = self.folder(output) / name
        with file.open("rb") as content:
            self.lake.upload(content, placed)

        def fetch() -> pl.DataFrame:
            self.lake.download(placed, copy := io.BytesIO())
            return pl.read_parquet(copy.getvalue())

        return pl.defer(fetch, schema=scan(file).collect_schema())

    def read_text(self, run: str, name: str) -> str | None:
        content = self.lake.read(self.home / self.target.runs / run / name)
        return None if content is None else content.decode()

    def write_text(self, run: str, name: str, text: str) -> str:
        self.lake.upload(io.BytesIO(text.encode()), file := self.home / self.target.runs / run / name)
        return str(file)

    def _move(self, old: Path, new: Path) -> None:
        self.lake.move(self.home / old, self.home / new)

    def _remove(self, folder: Path) -> None:
        self.lake.remove(self.home / folder)

    def _lock(self) -> AbstractContextManager[None]:
        """There is none. Of two runs that commit on the same version, the second is refused."""
        return nullcontext()


def onelake_store(source: Source, out: str | None, name: str, scratch: Path) -> OneLakeStore | None:
    """None if the target is local: a folder given as `out`, or the default for a source that is not in `Tables/`."""
    origin = Address.parse(source.identity) if is_url(source.identity) else None
    in_tables = origin is not None and origin.parts[0] == "Tables"
    if out and is_url(out):
        home = Address.parse(out).checked()
    elif origin and in_tables and not out:
        home = origin.lakehouse
    else:
        return None
    schema = origin.parts[1] if origin and in_tables and len(origin.parts) == 3 and source.version is not None else None
    store = store_in(OneLake(), home, schema, name, scratch)
    refuse_the_source(store, OUTPUTS, origin, source.parts.values() if source.version is not None else ())
    return store


def store_in(lake: OneLake, home: Address, schema: str | None, name: str, scratch: Path) -> OneLakeStore:
    if home.parts or (tables := lake.entries(home / "Tables")) is None:
        raise UsageError(f"{home} is not a lakehouse that you can see. --out takes abfss://WORKSPACE@{HOST}/LAKEHOUSE.")
    has_schemas = DEFAULT_SCHEMA in tables and not lake.has_log(home / "Tables" / DEFAULT_SCHEMA)
    return OneLakeStore(Target(Path(), (schema or DEFAULT_SCHEMA) if has_schemas else None, name), scratch, lake, home)


def refuse_the_source(
    store: OneLakeStore, outputs: Sequence[str], origin: Address | None, fingerprints: Iterable[str]
) -> None:
    """A source table is also known by the id in its fingerprint, since a shortcut or a mount gives it a second path."""
    ids = {part.partition("@")[0] for part in fingerprints}
    clashes = [
        place for place in (store.home / store.target.runs, *map(store.folder, outputs)) if _overlap(origin, place)
    ]
    for output in outputs if ids else ():
        with using(store.folder(output)):
            if (table := store.delta(output)) and str(table.metadata().id) in ids:
                clashes.append(store.folder(output))
    if clashes:
        raise overlapping(clashes[0])


def _overlap(source: Address | None, target: Address) -> bool:
    """A lakehouse that is named in one URL may be the one whose id is in the other."""
    if source is None:
        return False
    same = (
        is_guid(source.item) != is_guid(target.item) or str(source.lakehouse).lower() == str(target.lakehouse).lower()
    )
    return same and all(one == other for one, other in zip(source.parts, target.parts, strict=False))
