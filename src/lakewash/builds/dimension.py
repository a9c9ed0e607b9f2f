"""Keep a dimension up to date. A surrogate key, once given, stays with its member and is never given again.

A member is a distinct value of the dimension's key, with one value for each attribute. In the SQL here, `t` and `u`
are the frames that are passed to `query` under those names.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lakewash.builds.file import Dimension
from lakewash.builds.gold import Built, GoldTable, InputTable, counted
from lakewash.errors import UsageError
from lakewash.expr.leaves import quoted
from lakewash.findings import Finding
from lakewash.messages import Message
from lakewash.rules.names import column_name
from lakewash.runtime.relations import Relations
from lakewash.runtime.state import Record
from lakewash.runtime.tables import Layout

UNKNOWN_KEY = -1
"""The surrogate key of the member that a fact gets when it matches no other."""
UNKNOWN_NAME = "Not Known"
MOST_EXAMPLES = 5


@dataclass(frozen=True)
class Schema:
    """A dimension's columns, named as its source spells them."""

    surrogate: str
    key: list[str]
    attributes: list[str]
    order_by: str | None
    types: dict[str, str]
    """Of the surrogate, the key and the attributes, in that order."""


@dataclass(frozen=True)
class Members:
    """The members that some source rows make."""

    rows: Any
    conflicts: dict[str, Any]
    """For each attribute, the keys that had several values."""
    keyless: int
    """How many source rows make no member, since a part of their key is null."""


@dataclass(frozen=True)
class Numbering:
    """The members that already have surrogate keys."""

    rows: Any
    highest: int
    """The highest key ever given."""
    first_run: str
    """The run that gave the first key. Facts know the numbering by it."""


@dataclass(frozen=True)
class Comparison:
    """The source's members, beside those that the dimension has."""

    members: Members
    changed: int
    """How many known members now have other attributes."""
    is_partial: bool
    """Only the rows appended since the last build were read."""


def build_dimension(table: GoldTable, dimension: Dimension, source: InputTable) -> Built:
    """Bring a dimension up to date. New members are appended, and the table is rewritten only if one has changed."""
    sql = table.sql
    schema = _resolve_schema(table, dimension, source)
    previous = table.define(
        [source.name, schema.key, schema.types, [schema.order_by] if schema.order_by else []],
        inputs={source.name: source.watermark},
        exposed=source.record.exposed,
    )
    if previous and previous.restored:  # An older version was brought back, so it may lack members.
        previous = None
    if previous and previous.inputs == table.record.inputs:
        return table.unchanged()

    numbering = _load_numbering(table, schema)
    comparison = _compare_with_source(sql, source, schema, numbering, previous)
    members, same_key = comparison.members, _same_key(schema.key)
    added = _number_new_members(sql, members, numbering, schema)
    staying = sql.query(
        f"SELECT t.{quoted(schema.surrogate)}, u.* FROM t JOIN u ON {same_key}", t=numbering.rows, u=members.rows
    )
    absent = sql.query(f"SELECT * FROM t LEFT ANTI JOIN u ON {same_key}", t=numbering.rows, u=members.rows)
    if table.purge:  # Members that the source no longer has may hold what the plan now hides.
        absent = absent.limit(0)

    added_count = sql.count(added)
    if previous and not comparison.changed:
        rows, layout = added, Layout(append=True)
        total = previous.counts["rows"] + added_count
    else:
        rows, layout = sql.materialize(sql.union(unknown_member(sql, schema.types), staying, absent, added)), Layout()
        total = sql.count(rows)

    absent_count = 0 if comparison.is_partial else sql.count(absent)
    findings = [
        *_conflict_findings(sql, members, sql.union(staying, added), schema),
        Finding(None, "null_key", members.keyless, Message("rows_without_key", table=source.name), "warning"),
        Finding(None, "absent_member", absent_count, Message("absent_members", table=source.name)),
    ]
    detail = counted(added_count, "new member")
    if comparison.changed:
        detail += f", {comparison.changed:,} changed"
    counts = {
        "rows": total,
        "added": added_count,
        "changed": comparison.changed,
        "highest": numbering.highest + added_count,
    }
    return table.write(
        rows, layout, counts=counts, detail=detail, findings=findings, key=schema.key, numbering=numbering.first_run
    )


def unknown_member(sql: Relations[Any], types: Mapping[str, str]) -> Any:
    """The row for facts that match no member. `types` begins with the surrogate key."""
    _, *other_types = types.values()
    values = [UNKNOWN_NAME if column_type == "string" else None for column_type in other_types]
    return sql.from_rows([(UNKNOWN_KEY, *values)], types)


def column_list(names: Sequence[str]) -> str:
    """SQL that lists those columns."""
    return ", ".join(map(quoted, names))


def none_is_null(names: Sequence[str]) -> str:
    """SQL that is true where all those columns have a value."""
    return " AND ".join(f"{quoted(name)} IS NOT NULL" for name in names)


def _same_key(key: Sequence[str]) -> str:
    """SQL that joins `t` to `u` on a key."""
    return " AND ".join(f"t.{name} = u.{name}" for name in map(quoted, key))


def _resolve_schema(table: GoldTable, dimension: Dimension, source: InputTable) -> Schema:
    """Find the dimension's columns in its source, and refuse those that cannot be compared exactly."""
    key = [source.find_column(name, table.name) for name in dimension.key]
    attributes = [source.find_column(name, table.name) for name in dimension.attributes]
    order_by = source.find_column(dimension.order_by, table.name) if dimension.order_by else None
    table.check_names([dimension.surrogate, *key, *attributes])
    types = {dimension.surrogate: "bigint"} | {name: source.types[name] for name in (*key, *attributes)}
    for name, column_type in types.items():
        is_nested = "<" in column_type
        if is_nested or (name in key and column_type in ("double", "float", "binary")):
            role = "key" if name in key else "attribute"
            raise UsageError(
                f"{table.name} cannot have {name} as its {role}, since it is {column_type}. Give it a type in the plan."
            )
    return Schema(dimension.surrogate, key, attributes, order_by, types)


def _load_numbering(table: GoldTable, schema: Schema) -> Numbering:
    """Read the surrogate keys that earlier builds gave.

    They come from the last version that a build wrote, since one that was restored may lack keys that facts now hold.
    """
    sql, record = table.sql, table.last_record
    empty = Numbering(sql.from_rows([], schema.types), highest=0, first_run=table.record.run)
    if not record:
        return empty
    old_rows = table.rows(record.restored["latest"]) if record.restored else table.rows()
    rows = _convert_members(sql, old_rows, record.key, schema)
    if rows is not None:
        return Numbering(rows, record.counts["highest"], first_run=record.loads[0])
    if table.may_replace:
        return empty
    raise UsageError(
        f"{table.name} gave its surrogate keys by {_describe_key(record.key, sql.types(old_rows))}, which "
        f"cannot be matched with {_describe_key(schema.key, schema.types)}. "
        "Use --replace to number it afresh, or give this table another name."
    )


def _describe_key(key: Sequence[str], types: Mapping[str, str]) -> str:
    return ", ".join(f"{name} ({types[name]})" for name in key)


def _convert_members(sql: Relations[Any], rows: Any, old_key: Sequence[str], schema: Schema) -> Any | None:
    """Give an earlier build's members today's names and types, without the attributes whose type has changed.

    Returns None if the key has other columns now, or if one of its values does not survive the change of type.
    """
    old_names = {column_name(name, "snake"): name for name in old_key}
    if sorted(old_names) != sorted(column_name(name, "snake") for name in schema.key):
        return None
    old_types = sql.types(rows)
    old_surrogate = quoted(next(iter(old_types)))
    rows = sql.query(f"SELECT * FROM t WHERE {old_surrogate} <> {UNKNOWN_KEY}", t=rows)

    columns = {name: quoted(name) for name, new_type in schema.types.items() if old_types.get(name) == new_type}
    columns[schema.surrogate] = old_surrogate
    damaged = []
    for name in schema.key:
        old_name = old_names[column_name(name, "snake")]
        old_type, new_type = old_types[old_name], schema.types[name]
        columns[name] = _cast(quoted(old_name), old_type, new_type)
        if old_type != new_type:
            damaged.append(f"NOT ({_cast(columns[name], new_type, old_type)} <=> {quoted(old_name)})")
    if damaged and sql.count(rows, " OR ".join(damaged)):
        return None
    selected = ", ".join(f"{value} AS {quoted(name)}" for name, value in columns.items())
    return sql.query(f"SELECT {selected} FROM t", t=rows)


def _cast(value: str, old_type: str, new_type: str) -> str:
    """SQL that converts a value. A timestamp is never converted, since the result would depend on the time zone."""
    if old_type == new_type:
        return value
    return "NULL" if "timestamp" in (old_type, new_type) else f"TRY_CAST({value} AS {new_type})"


def _compare_with_source(
    sql: Relations[Any], source: InputTable, schema: Schema, numbering: Numbering, previous: Record | None
) -> Comparison:
    """Find the source's members. Its new rows are enough, unless they disagree with a member that is known."""
    if previous is None:
        return Comparison(_find_members(sql, source.rows, schema), changed=0, is_partial=False)
    new_rows = source.added_since(previous.inputs[source.name])
    if new_rows is not None:
        members = _find_members(sql, new_rows, schema)
        if not _count_changed(sql, members, numbering, schema):
            return Comparison(members, changed=0, is_partial=True)
    members = _find_members(sql, source.rows, schema)
    return Comparison(members, _count_changed(sql, members, numbering, schema), is_partial=False)


def _count_changed(sql: Relations[Any], members: Members, numbering: Numbering, schema: Schema) -> int:
    differs = " OR ".join(f"NOT (t.{name} <=> u.{name})" for name in map(quoted, schema.attributes)) or "false"
    changed = f"SELECT t.{quoted(schema.surrogate)} FROM t JOIN u ON {_same_key(schema.key)} WHERE {differs}"
    return sql.count(sql.query(changed, t=numbering.rows, u=members.rows))


def _find_members(sql: Relations[Any], rows: Any, schema: Schema) -> Members:
    """Reduce source rows to one for each key. Only the keys whose rows disagree are put to a vote."""
    columns, key = column_list([*schema.key, *schema.attributes]), column_list(schema.key)
    has_key, same_key = none_is_null(schema.key), _same_key(schema.key)
    weight = f"max({quoted(schema.order_by)})" if schema.order_by else "count(*)"
    variants = sql.materialize(
        sql.query(f"SELECT {columns}, {weight} AS __weight, count(*) AS __rows FROM t GROUP BY {columns}", t=rows)
    )
    [(keyless,)] = sql.collect(sql.query(f"SELECT sum(__rows) AS n FROM t WHERE NOT ({has_key})", t=variants))
    variants = sql.query(f"SELECT * FROM t WHERE {has_key}", t=variants)
    disputed = sql.materialize(sql.query(f"SELECT {key} FROM t GROUP BY {key} HAVING count(*) > 1", t=variants))
    if not sql.count(disputed):
        return Members(sql.query(f"SELECT {columns} FROM t", t=variants), {}, keyless or 0)

    agreed = sql.query(f"SELECT {columns} FROM t LEFT ANTI JOIN u ON {same_key}", t=variants, u=disputed)
    rivals = sql.materialize(sql.query(f"SELECT * FROM t LEFT SEMI JOIN u ON {same_key}", t=variants, u=disputed))
    settled = disputed
    conflicts = {}
    for attribute in schema.attributes:
        ranked = _rank_values(sql, rivals, attribute, schema)
        winners = sql.query("SELECT * FROM t WHERE __place = 1", t=ranked)
        settled = sql.query(f"SELECT t.*, u.{quoted(attribute)} FROM t LEFT JOIN u ON {same_key}", t=settled, u=winners)
        conflicts[attribute] = sql.query(f"SELECT {key} FROM t WHERE __place = 2", t=ranked)
    return Members(sql.materialize(sql.union(agreed, settled)), conflicts, keyless or 0)


def _rank_values(sql: Relations[Any], variants: Any, attribute: str, schema: Schema) -> Any:
    """Rank each key's values of an attribute: the commonest first or, with `order_by`, the latest.

    Ties go to the smallest, and null loses to any value. So more rows that agree with a member never change it, which
    later loads rely on.
    """
    key, value = column_list(schema.key), quoted(attribute)
    total = "max(__weight)" if schema.order_by else "sum(__weight)"
    return sql.query(
        f"""SELECT *, row_number() OVER (PARTITION BY {key} ORDER BY __total DESC NULLS LAST, {value}) AS __place
            FROM (SELECT {key}, {value}, {total} AS __total
                  FROM t WHERE {value} IS NOT NULL GROUP BY {key}, {value}) AS votes""",
        t=variants,
    )


def _number_new_members(sql: Relations[Any], members: Members, numbering: Numbering, schema: Schema) -> Any:
    """Give the next surrogate keys to the members that have none, in the order of their keys."""
    new = sql.query(f"SELECT * FROM t LEFT ANTI JOIN u ON {_same_key(schema.key)}", t=members.rows, u=numbering.rows)
    numbered = sql.numbered(new, schema.key, schema.surrogate, numbering.highest)
    return sql.materialize(sql.query(f"SELECT {column_list(list(schema.types))} FROM t", t=numbered))


def _conflict_findings(sql: Relations[Any], members: Members, numbered: Any, schema: Schema) -> list[Finding]:
    """Report each attribute for which some members had several values. Examples are surrogate keys, not data."""
    if schema.order_by:
        message = Message("latest_value_taken", column=schema.order_by)
    else:
        message = Message("commonest_value_taken")
    findings = []
    for attribute, keys in members.conflicts.items():
        surrogates = sql.query(
            f"SELECT {quoted(schema.surrogate)} AS s FROM t LEFT SEMI JOIN u ON {_same_key(schema.key)}",
            t=numbered,
            u=keys,
        )
        first = sql.collect(sql.query(f"SELECT s FROM t ORDER BY s LIMIT {MOST_EXAMPLES}", t=surrogates))
        count = len(first) if len(first) < MOST_EXAMPLES else sql.count(keys)
        examples = tuple(f"{schema.surrogate} {number}" for (number,) in first)
        findings.append(Finding(attribute, "conflicting_attribute", count, message, "warning", examples))
    return findings
