"""Where each table of a build goes, and the engine that writes it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lakewash.building.bronze import Bronze
from lakewash.errors import UsageError
from lakewash.runs.opening import Engine, uses_spark
from lakewash.storage.delta import DeltaStore
from lakewash.storage.lakehouse import CATALOG, Target, target_for
from lakewash.storage.sources.locating import is_url
from lakewash.storage.store import Store


@dataclass(frozen=True)
class Places:
    """No table may overlap any of the `sources`."""

    engine: Engine
    scratch: Path
    sources: Sequence[Bronze]

    def store(self, lakehouse: str, name: str, path: str | None, outputs: Sequence[str]) -> Store[Any]:
        if uses_spark(self.engine):
            return self._on_spark(lakehouse, name, path, outputs)
        if is_url(path or lakehouse):
            return self._on_onelake(lakehouse, name, path, outputs)
        return DeltaStore(self._target(lakehouse, name, path, outputs), self.scratch)

    def _target(self, lakehouse: str, name: str, path: str | None, outputs: Sequence[str]) -> Target:
        if path and is_url(path) != is_url(lakehouse):
            raise UsageError(f"The path of {name} and its lakehouse must both be local, or both be on OneLake.")
        target = replace(target_for([], lakehouse, name), path=Path(path) if path else None)
        target.refuse_overlap(outputs, [path for source in self.sources for path in source.paths])
        return target

    def _on_spark(self, lakehouse: str, name: str, path: str | None, outputs: Sequence[str]) -> Store[Any]:
        from lakewash.engines.spark_session import session
        from lakewash.storage.spark_store import SparkStore, catalog_store

        spark = session(self.engine.master)
        kind, _, schema = lakehouse.partition(":")
        if kind == CATALOG and not path:
            return catalog_store(
                spark, schema or None, name, outputs, [one for source in self.sources for one in source.paths]
            )
        return SparkStore(spark, name, self._target(lakehouse, name, path, outputs))

    def _on_onelake(self, lakehouse: str, name: str, path: str | None, outputs: Sequence[str]) -> Store[Any]:
        from lakewash.storage.onelake.address import Address
        from lakewash.storage.onelake.client import OneLake
        from lakewash.storage.onelake.store import refuse_the_source, store_in

        address = Address.parse(path or lakehouse).checked()
        store = store_in(OneLake(), address.lakehouse if path else address, None, name, self.scratch)
        store.target = replace(store.target, path=Path(*address.parts) if address.parts else None)
        for source in self.sources:
            origin = Address.parse(source.location) if is_url(source.location) else None
            refuse_the_source(store, outputs, origin, map(source.fingerprint, source.stamps) if source.is_table else ())
        return store
