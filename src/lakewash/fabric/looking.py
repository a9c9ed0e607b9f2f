"""What a sample says of a table: its columns' types and roles, and a plan for it."""

from dataclasses import dataclass

from lakewash.expr import Type
from lakewash.fabric.tables import Table
from lakewash.plan import Plan
from lakewash.rules.names import table_name
from lakewash.runs.opening import Engine, opened
from lakewash.runs.planning import Options, proposal, with_options
from lakewash.storage.onelake.client import OneLake
from lakewash.storage.onelake.source import sample


@dataclass(frozen=True)
class Look:
    plan: Plan
    types: dict[str, Type]
    roles: dict[str, str]
    """Empty for a plan that was given."""
    sampled: int | None
    """How many rows were seen, if not all."""


def look(lake: OneLake, table: Table, size: int, options: Options, given: Plan | None = None) -> Look:
    """With a plan `given`, no row is read."""
    start = with_options(given, options)
    seen = sample(lake, table.address, 0 if given else size)
    with opened(seen.rows, start.read, Engine()) as source:
        types = {name: column.type for name, column in source.table.columns.items()}
        if given:
            return Look(start, types, {}, None)
        start.table = start.table or table_name(table.name)
        proposed = proposal(source, start)
        return Look(proposed.plan, types, proposed.roles, None if seen.whole else seen.rows.height)
