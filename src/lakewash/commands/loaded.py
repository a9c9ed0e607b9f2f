"""The rows that an append is compared with. The notebooks do the same, so this needs only the standard library."""

from typing import Any

from lakewash.commands.commit import Loaded
from lakewash.commands.guards import TargetState
from lakewash.compiler.append import LOSING_RULES, lost_column
from lakewash.expr.quoting import quoted


def loaded_rows(existing: TargetState, earlier: Loaded) -> Any:
    """The cleaned rows, each with what its cleared, filled and capped values were before."""
    store, sql = existing.store, existing.store.sql
    cleaned = earlier.label(existing.cleaned())
    names = [*sql.types(cleaned)]
    changes = store.rows("changes", earlier.record.versions["changes"])
    befores = (
        f"max(CASE WHEN place = {i} THEN coalesce(`before`, '') END) AS {quoted(lost_column(name))}"
        for i, name in enumerate(names)
    )
    lost = sql.query(
        f"""SELECT _row AS __lost_row, {", ".join(befores)}
            FROM changes JOIN places ON changes.`column` = places.name
            WHERE `rule` RLIKE '(^|[+])({LOSING_RULES})([+]|$)' GROUP BY _row""",
        changes=changes,
        places=sql.from_rows([*enumerate(names)], {"place": "bigint", "name": "string"}),
    )
    return sql.query(
        "SELECT * FROM cleaned LEFT JOIN lost ON cleaned._row = lost.__lost_row",
        cleaned=cleaned,
        lost=sql.materialize(lost),
    )
