"""The members of a dimension: the distinct values of its key, each with one value for each attribute."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lakewash.engines.relations import Relations
from lakewash.expr.leaves import quoted

UNKNOWN_KEY = -1
UNKNOWN_NAME = "Not Known"


@dataclass(frozen=True)
class Members:
    rows: Any
    conflicts: dict[str, Any]
    """For an attribute, the keys that had several values."""
    keyless: int
    """The source's rows that make no member, since a part of their key is null."""


def listed(names: Sequence[str]) -> str:
    return ", ".join(map(quoted, names))


def complete(key: Sequence[str]) -> str:
    return " AND ".join(f"{quoted(name)} IS NOT NULL" for name in key)


def matching(key: Sequence[str]) -> str:
    """Joins the tables `t` and `u`."""
    return " AND ".join(f"t.{name} = u.{name}" for name in map(quoted, key))


def unknown_member(sql: Relations[Any], types: Mapping[str, str]) -> Any:
    """The first column is the surrogate."""
    return sql.of([(UNKNOWN_KEY, *(UNKNOWN_NAME if of == "string" else None for of in [*types.values()][1:]))], types)


def members_of(sql: Relations[Any], rows: Any, key: list[str], attributes: list[str], order: list[str]) -> Members:
    """Of an attribute's values the commonest wins or, with an `order`, the latest. Ties go to the smallest.

    Null loses to any value. So more rows that agree with a member never change it, which later loads rely on.
    """
    weight = f"max({listed(order)})" if order else "count(*)"
    names, keys = listed([*key, *attributes]), listed(key)
    forms = sql.kept(
        sql.query(f"SELECT {names}, {weight} AS __weight, count(*) AS __rows FROM t GROUP BY {names}", t=rows)
    )
    whole = complete(key)
    keyless = sql.collect(sql.query(f"SELECT sum(__rows) AS n FROM t WHERE NOT ({whole})", t=forms))[0][0] or 0
    forms = sql.query(f"SELECT * FROM t WHERE {whole}", t=forms)
    disputed = sql.kept(sql.query(f"SELECT {keys} FROM t GROUP BY {keys} HAVING count(*) > 1", t=forms))
    if not sql.count(disputed):
        return Members(sql.query(f"SELECT {names} FROM t", t=forms), {}, keyless)

    agreed = sql.query(f"SELECT {names} FROM t LEFT ANTI JOIN u ON {matching(key)}", t=forms, u=disputed)
    forms = sql.kept(sql.query(f"SELECT * FROM t LEFT SEMI JOIN u ON {matching(key)}", t=forms, u=disputed))
    settled, conflicts = disputed, {}
    for attribute, name in zip(attributes, map(quoted, attributes), strict=True):
        ranked = sql.query(
            f"""SELECT *, row_number() OVER (PARTITION BY {keys} ORDER BY __total DESC NULLS LAST, {name}) AS __place
                FROM (SELECT {keys}, {name}, {"max" if order else "sum"}(__weight) AS __total
                      FROM t WHERE {name} IS NOT NULL GROUP BY {keys}, {name}) AS votes""",
            t=forms,
        )
        winners = sql.query("SELECT * FROM t WHERE __place = 1", t=ranked)
        settled = sql.query(f"SELECT t.*, u.{name} FROM t LEFT JOIN u ON {matching(key)}", t=settled, u=winners)
        conflicts[attribute] = sql.query(f"SELECT {keys} FROM t WHERE __place = 2", t=ranked)
    return Members(sql.kept(sql.union(agreed, settled)), conflicts, keyless)
