"""Find a lakehouse's tables by name."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from lakewash.errors import UsageError
from lakewash.plan.fields import nearest
from lakewash.storage.delta import DeltaStore
from lakewash.storage.lakehouse import DEFAULT_SCHEMA, OUTPUTS, Target, home_of
from lakewash.storage.sources.delta import is_delta
from lakewash.storage.sources.locating import is_url


@dataclass(frozen=True)
class Lakehouse:
    """For reading and restoring, which need no scratch folder."""

    location: str

    @cached_property
    def _store(self) -> DeltaStore:
        if not is_url(self.location):
            return DeltaStore(Target(Path(self.location).expanduser(), None, ""), Path())
        from lakewash.storage.onelake.address import Address
        from lakewash.storage.onelake.client import OneLake
        from lakewash.storage.onelake.store import store_in

        return store_in(OneLake(), Address.parse(self.location).checked(), None, "", Path())

    @cached_property
    def tables(self) -> dict[str, PurePosixPath]:
        """Each by `name` or `schema.name` in lower case, with its folder under `Tables`."""
        found: dict[str, PurePosixPath] = {}
        for folder in map(PurePosixPath, self._store.folders(Path("Tables"))):
            inside = self._store.folders("Tables" / Path(folder))
            found |= {
                ".".join(one.parts).lower(): one
                for one in ([folder] if "_delta_log" in inside else map(folder.joinpath, inside))
            }
        if not found:
            raise UsageError(f"{self.location} has no tables. Name the lakehouse with --lakehouse.")
        return found

    def table(self, name: str) -> tuple[DeltaStore, str]:
        """Its store and output. `NAME` stands for `NAME_cleaned` if there is no table of that very name."""
        spellings = (
            f"{schema}{name.lower()}{suffix}" for suffix in ("", "_cleaned") for schema in ("", f"{DEFAULT_SCHEMA}.")
        )
        if not (folder := next((self.tables[one] for one in spellings if one in self.tables), None)):
            raise UsageError(f"{self.location} has no table {name}. {nearest(name, [*self.tables])}")
        stem, output = _split(folder.name)
        target = replace(self._store.target, schema=folder.parent.name or None, name=stem)
        return replace(self._store, target=target), output


def find_table(table: str, lakehouse: str | None) -> tuple[DeltaStore, str]:
    """`table` is a name in the lakehouse, or a path or URL. A name means the cleaned table, where there is one."""
    url, _, inside = table.rstrip("/").rpartition("/Tables/")
    if is_url(table):
        return Lakehouse(url).table(inside.replace("/", "."))
    if is_delta(path := Path(table).expanduser().resolve()):
        stem, output = _split(path.name)
        home, schema = home_of(path)
        return DeltaStore(Target(home or path.parent, schema, stem, path.with_name(stem)), Path()), output
    found = Lakehouse(lakehouse or "lakehouse")
    cleaned = any(f"{schema}{table.lower()}_cleaned" in found.tables for schema in ("", f"{DEFAULT_SCHEMA}."))
    return found.table(f"{table}_cleaned" if cleaned else table)


def _split(name: str) -> tuple[str, str]:
    stem, _, output = name.rpartition("_")
    return (stem, output) if stem and output in OUTPUTS else (name, "")
