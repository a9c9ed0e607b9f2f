"""A lakehouse's tables. Listing `Tables/` works with and without schemas, which Fabric's own list does not."""

from dataclasses import dataclass
from pathlib import Path

from lakewash.fabric.items import Lakehouse, find_by_name
from lakewash.storage.lakehouse import Target
from lakewash.storage.onelake.address import Address
from lakewash.storage.onelake.client import OneLake


@dataclass(frozen=True)
class LakehouseTable:
    """A table of a lakehouse in Fabric."""

    lakehouse: Lakehouse
    schema: str | None
    name: str

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}" if self.schema else self.name

    @property
    def address(self) -> Address:
        return self.lakehouse.address / "Tables" / (self.schema or "") / self.name

    def runs(self, output_name: str) -> Address:
        """The folder where the runs that write tables of that name keep their files."""
        return self.lakehouse.address / Target(Path(), self.schema, output_name).runs


def list_tables(lake: OneLake, lakehouse: Lakehouse) -> list[LakehouseTable]:
    """All the tables of a lakehouse, in order of name."""

    def folders(folder: Address) -> list[str]:
        return sorted(name for name, is_folder in (lake.entries(folder) or {}).items() if is_folder)

    root = lakehouse.address / "Tables"
    if not lakehouse.default_schema:
        return [LakehouseTable(lakehouse, None, name) for name in folders(root)]
    tables = []
    for schema in folders(root):
        names = folders(root / schema)
        if "_delta_log" not in names:  # A table outside any schema has no name in Spark.
            tables += [LakehouseTable(lakehouse, schema, name) for name in names]
    return tables


def find_table(lake: OneLake, lakehouse: Lakehouse, given: str) -> LakehouseTable:
    """Find a table by `NAME` or `SCHEMA.NAME`. A bare name is in the default schema."""
    if lakehouse.default_schema and "." not in given:
        given = f"{lakehouse.default_schema}.{given}"
    choices = ({"name": str(candidate), "table": candidate} for candidate in list_tables(lake, lakehouse))
    table: LakehouseTable = find_by_name(f"table in {lakehouse.name}", given, choices, "name")["table"]
    return table
