"""The tables of one build, each made after those that it needs."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from lakewash.gold.calendar import calendar
from lakewash.gold.dimension import dimension
from lakewash.gold.fact import fact
from lakewash.gold.tables import Built, Gold, Input
from lakewash.runtime.tables import Tables


@dataclass
class Star:
    replace: bool = False
    purge: bool = False
    built: list[Built] = field(default_factory=list)
    inputs: dict[str, Input] = field(default_factory=dict)

    def silver(self, tables: Tables[Any], built: Built) -> None:
        self.built.append(built)
        self.inputs[built.table] = Input(built.table, tables, "cleaned")

    def dimension(self, name: str, tables: Tables[Any], *, source: str, **spec: Any) -> None:
        self.built.append(dimension(self._gold(name, "dimension", tables), self.inputs[source], **spec))
        self.inputs[name] = Input(name, tables)

    def calendar(self, name: str, tables: Tables[Any], **spec: str) -> None:
        self.built.append(calendar(self._gold(name, "calendar", tables), **spec))
        self.inputs[name] = Input(name, tables)

    def fact(
        self, name: str, tables: Tables[Any], *, source: str, lookups: Sequence[Mapping[str, Any]], **spec: Any
    ) -> None:
        keys = [(self.inputs[one["dimension"]], one["columns"], one.get("name")) for one in lookups]
        self.built.append(fact(self._gold(name, "fact", tables), self.inputs[source], keys, **spec))

    def summary(self) -> dict[str, Any]:
        changed = any(one.status != "unchanged" for one in self.built)
        return {"status": "done" if changed else "unchanged", "tables": [asdict(one) for one in self.built]}

    def _gold(self, name: str, kind: str, tables: Tables[Any]) -> Gold:
        return Gold(name, kind, tables, self.replace, self.purge)
