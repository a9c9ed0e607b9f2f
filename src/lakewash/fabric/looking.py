"""What a sample says of a table: its columns' types and roles, and a plan for it."""

from dataclasses import dataclass

from lakewash.expr import Type
from lakewash.fabric.tables import Table
from lakewash.plan import Plan
from lakewash.rules.names import table_name
from lakewash.runs.opening import Engine, opened
from lakewash.runs.planning import Options, proposal, with_options
from lakewash.storage.onelake.client import OneLake
from lakewash.storage.onelake.source import sample_table


@dataclass(frozen=True)
class Look:
    """A plan for a table, with the types of its columns."""

    plan: Plan
    types: dict[str, Type]
    roles: dict[str, str]
    """What each column seems to hold. Empty for a plan that was given."""
    sampled: int | None
    """How many rows were seen, if not all."""


def look(lake: OneLake, table: Table, size: int, options: Options, given: Plan | None = None) -> Look:
    """Propose a plan from a sample of up to `size` rows. With a plan `given`, only the columns are read."""
    start = with_options(given, options)
    seen = sample_table(lake, table.address, 0 if given else size)
    with opened(seen.rows, start.read, Engine()) as source:
        types = {name: column.type for name, column in source.table.columns.items()}
        if given:
            return Look(start, types, {}, None)
        start.table = start.table or table_name(table.name)
        proposed = proposal(source, start)
        return Look(proposed.plan, types, proposed.roles, None if seen.whole else seen.rows.height)
