"""Keep a dimension up to date. A surrogate key, once given, stays with its member and is never given again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lakewash.builds.gold import Built, Gold, Input, counted
from lakewash.engines.relations import Relations
from lakewash.errors import UsageError
from lakewash.expr.leaves import quoted
from lakewash.findings import Finding
from lakewash.messages import Message
from lakewash.rules.names import column_name
from lakewash.runtime.tables import Layout

# The members of a dimension: the distinct values of its key, each with one value for each attribute.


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
    return sql.from_rows(
        [(UNKNOWN_KEY, *(UNKNOWN_NAME if of == "string" else None for of in [*types.values()][1:]))], types
    )


def members_of(sql: Relations[Any], rows: Any, key: list[str], attributes: list[str], order: list[str]) -> Members:
    """Of an attribute's values the commonest wins or, with an `order`, the latest. Ties go to the smallest.

    Null loses to any value. So more rows that agree with a member never change it, which later loads rely on.
    """
    weight = f"max({listed(order)})" if order else "count(*)"
    names, keys = listed([*key, *attributes]), listed(key)
    forms = sql.materialize(
        sql.query(f"SELECT {names}, {weight} AS __weight, count(*) AS __rows FROM t GROUP BY {names}", t=rows)
    )
    whole = complete(key)
    keyless = sql.collect(sql.query(f"SELECT sum(__rows) AS n FROM t WHERE NOT ({whole})", t=forms))[0][0] or 0
    forms = sql.query(f"SELECT * FROM t WHERE {whole}", t=forms)
    disputed = sql.materialize(sql.query(f"SELECT {keys} FROM t GROUP BY {keys} HAVING count(*) > 1", t=forms))
    if not sql.count(disputed):
        return Members(sql.query(f"SELECT {names} FROM t", t=forms), {}, keyless)

    agreed = sql.query(f"SELECT {names} FROM t LEFT ANTI JOIN u ON {matching(key)}", t=forms, u=disputed)
    forms = sql.materialize(sql.query(f"SELECT * FROM t LEFT SEMI JOIN u ON {matching(key)}", t=forms, u=disputed))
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
    return Members(sql.materialize(sql.union(agreed, settled)), conflicts, keyless)


# Keep a dimension up to date. A surrogate key, once given, stays with its member and is never given again.


MOST_EXAMPLES = 5


@dataclass(frozen=True)
class Numbering:
    """The members that have keys, the highest key ever given, and the run that gave the first."""

    rows: Any
    highest: int
    since: str


def dimension(
    gold: Gold, source: Input, *, key: Sequence[str], attributes: Sequence[str], surrogate: str, order_by: Sequence[str]
) -> Built:
    sql = gold.sql
    key, attributes, order = (source.columns(names, gold.name) for names in (key, attributes, order_by))
    types = {surrogate: "bigint"} | {name: source.types[name] for name in (*key, *attributes)}
    gold.check_names([surrogate, *key, *attributes])
    _check_types(gold.name, key, types)
    earlier = gold.define([source.name, key, types, order], {source.name: source.watermark}, source.record.exposed)
    earlier = None if earlier and earlier.restored else earlier
    if earlier and earlier.inputs == gold.record.inputs:
        return gold.unchanged()

    known, on = _numbering(gold, key, types), matching(key)
    differs = " OR ".join(f"NOT (t.{name} <=> u.{name})" for name in map(quoted, attributes)) or "false"

    def compared(rows: Any) -> tuple[Members, int]:
        found = members_of(sql, rows, key, attributes, order)
        changes = f"SELECT t.{quoted(surrogate)} FROM t JOIN u ON {on} WHERE {differs}"
        return found, sql.count(sql.query(changes, t=known.rows, u=found.rows)) if earlier else 0

    recent = source.added_since(earlier.inputs[source.name]) if earlier else None
    found, changed = compared(source.rows if recent is None else recent)
    if changed and recent is not None:  # The earlier rows have a say too.
        (found, changed), recent = compared(source.rows), None

    new = sql.query(f"SELECT * FROM t LEFT ANTI JOIN u ON {on}", t=found.rows, u=known.rows)
    added = sql.materialize(
        sql.query(f"SELECT {listed([*types])} FROM t", t=sql.numbered(new, key, surrogate, known.highest))
    )
    staying = sql.query(f"SELECT t.{quoted(surrogate)}, u.* FROM t JOIN u ON {on}", t=known.rows, u=found.rows)
    gone = sql.query(f"SELECT * FROM t LEFT ANTI JOIN u ON {on}", t=known.rows, u=found.rows)
    gone = gone.limit(0) if gold.purge else gone  # They may hold what the plan now hides.
    rows, count = added, sql.count(added)
    if appending := bool(earlier and not changed):
        total = count + (earlier.counts["rows"] if earlier else 0)
    else:
        total = sql.count(rows := sql.materialize(sql.union(unknown_member(sql, types), staying, gone, added)))

    absent = sql.count(gone) if recent is None else 0
    findings = [
        *_conflicts(gold, found, sql.union(staying, added), key, surrogate, order),
        Finding(None, "null_key", found.keyless, Message("rows_without_key", table=source.name), "warning"),
        Finding(None, "absent_member", absent, Message("absent_members", table=source.name)),
    ]
    return gold.write(
        rows,
        Layout(append=appending),
        counted(count, "new member") + f", {changed:,} changed" * bool(changed),
        findings,
        key=key,
        loads=[known.since],
        counts={"rows": total, "added": count, "changed": changed, "highest": known.highest + count},
    )


def _check_types(table: str, key: list[str], types: dict[str, str]) -> None:
    for name, of in types.items():
        if "<" in of or (name in key and of in ("double", "float", "binary")):
            role = "key" if name in key else "attribute"
            raise UsageError(f"{table} cannot have {name} as its {role}, since it is {of}. Give it a type in the plan.")


def _numbering(gold: Gold, key: list[str], types: dict[str, str]) -> Numbering:
    """From the last version that a build wrote, since one that was restored may lack keys that facts now hold."""
    sql, record = gold.sql, gold.earlier
    afresh = Numbering(sql.from_rows([], types), 0, gold.record.run)
    if not record:
        return afresh
    rows = gold.tables.rows("", record.restored["latest"]) if record.restored else gold.rows()
    old, was = sql.types(rows), {column_name(name, "snake"): name for name in record.key}
    surrogate, *_ = map(quoted, old)
    rows = sql.query(f"SELECT * FROM t WHERE {surrogate} <> {UNKNOWN_KEY}", t=rows)
    if sorted(was) == sorted(column_name(name, "snake") for name in key):
        before = {name: was[column_name(name, "snake")] for name in key}
        casts = {name: _cast(quoted(one), old[one], types[name]) for name, one in before.items()}
        unfit = [
            f"NOT ({_cast(casts[name], types[name], old[one])} <=> {quoted(one)})"
            for name, one in before.items()
            if old[one] != types[name]
        ]
        if not unfit or not sql.count(rows, " OR ".join(unfit)):
            kept = {name: quoted(name) for name, of in types.items() if old.get(name) == of}
            columns = kept | {next(iter(types)): surrogate} | casts
            selected = ", ".join(f"{value} AS {quoted(name)}" for name, value in columns.items())
            return Numbering(sql.query(f"SELECT {selected} FROM t", t=rows), record.counts["highest"], record.loads[0])
    if gold.may_replace:
        return afresh
    raise UsageError(
        f"{gold.name} gave its surrogate keys by {', '.join(f'{name} ({old[name]})' for name in record.key)}, which "
        f"cannot be matched with {', '.join(f'{name} ({types[name]})' for name in key)}. "
        "Use --replace to number it afresh, or give this table another name."
    )


def _cast(value: str, old: str, new: str) -> str:
    if old == new:
        return value
    return f"TRY_CAST({value} AS {new})" if "timestamp" not in (old, new) else "NULL"


def _conflicts(
    gold: Gold, found: Members, rows: Any, key: list[str], surrogate: str, order: list[str]
) -> list[Finding]:
    """Examples are surrogate keys, which reveal nothing."""
    sql, findings = gold.sql, []
    message = Message("latest_value_taken", column=order[0]) if order else Message("commonest_value_taken")
    for attribute, keys in found.conflicts.items():
        members = sql.query(
            f"SELECT {quoted(surrogate)} AS s FROM t LEFT SEMI JOIN u ON {matching(key)}", t=rows, u=keys
        )
        first = sql.collect(sql.query(f"SELECT s FROM t ORDER BY s LIMIT {MOST_EXAMPLES}", t=members))
        count = len(first) if len(first) < MOST_EXAMPLES else sql.count(keys)
        examples = tuple(f"{surrogate} {one}" for (one,) in first)
        findings.append(Finding(attribute, "conflicting_attribute", count, message, "warning", examples))
    return findings
