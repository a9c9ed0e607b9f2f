"""Keep a fact table up to date, and write as little of it as that takes.

In the SQL here, `t` and `u` are the frames that are passed to `query` under those names.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lakewash.builds.dimension import UNKNOWN_KEY, column_list, none_is_null
from lakewash.builds.file import Fact, Reference
from lakewash.builds.gold import Built, GoldTable, InputTable, counted
from lakewash.errors import DataError, UsageError
from lakewash.expr.leaves import quoted
from lakewash.findings import Finding
from lakewash.messages import Message, either
from lakewash.runtime.relations import INTEGERS
from lakewash.runtime.state import Record
from lakewash.runtime.tables import Layout

MOST_REPLACED = 300
"""With more partitions to replace than this, the table is written whole."""
MOST_DIGITS = 38
"""The widest decimal that the engines have."""


class Lookup:
    """How a fact finds its surrogate key in one dimension.

    A dimension has one row for each key, and no cast here makes two keys equal, so the join never multiplies facts.
    """

    def __init__(self, fact: str, source: InputTable, dimension: InputTable, reference: Reference) -> None:
        self.source = source
        self.dimension = dimension
        self.columns = [source.find_column(name, fact) for name in reference.columns]
        self.surrogate = next(iter(dimension.types))
        self.name = reference.role or self.surrogate
        """The fact's column for the surrogate key."""
        self.fact_key: list[str] = []
        """SQL for each part of the key in the fact's source, cast to the type in which it is compared."""
        self.dimension_key: list[str] = []
        for column, part in zip(self.columns, dimension.record.key, strict=True):
            column_type, part_type = source.types[column], dimension.types[part]
            common = _common_type(column_type, part_type)
            if not common:
                raise UsageError(
                    f"{fact} looks up {column}, which is {column_type}, in {part} of {dimension.name}, which is "
                    f"{part_type}. Give them the same type in their plans."
                )
            self.fact_key.append(_cast(column, column_type, common))
            self.dimension_key.append(_cast(part, part_type, common))

    @property
    def numbering(self) -> str:
        """A name for the dimension's surrogate keys, which changes if they are given afresh."""
        return self.dimension.record.loads[0]

    @property
    def highest(self) -> int:
        """The highest surrogate key that the dimension has given."""
        return self.dimension.record.counts["highest"]

    @property
    def watermark(self) -> str:
        """How far the dimension has got, as `NUMBERING@HIGHEST`."""
        return f"{self.numbering}@{self.highest}"

    @property
    def unmatched_count(self) -> str:
        """The name under which the fact's record counts the rows whose key is not in the dimension."""
        return f"unmatched {self.name}"

    @property
    def null_key_count(self) -> str:
        """The name under which the fact's record counts the rows that lack a part of the key."""
        return f"null_key {self.name}"

    def check_days_are_clear(self) -> None:
        """Stop before a time is booked on its day in UTC, if the source wrote another day."""
        source = self.source
        for column, part in zip(self.columns, self.dimension.record.key, strict=True):
            if (source.types[column], self.dimension.types[part]) != ("timestamp", "date"):
                continue
            moved = source.count_moved_to_another_day(column)
            if moved:
                raise DataError(
                    f"{column} has times whose offset puts them on another day in UTC ({moved:,} in all), and with no "
                    f"timezone it is unclear which day of {self.dimension.name} they belong to. In the plan of "
                    f"{source.name}, add a column for the day, and look that up. For the day as written, give "
                    f"{column} split: {{by: T, into: [day, clock]}} and add day: {{type: date}}. For the day in UTC, "
                    f"add derive: {{day: to_date({quoted(column)})}}."
                )

    def join(self, rows: Any, result: str, above: int = UNKNOWN_KEY) -> Any:
        """Add the surrogate key to source rows as the column `result`. Only keys higher than `above` are found."""
        sql, surrogate = self.dimension.sql, quoted(self.surrogate)
        fact_key = ", ".join(f"{value} AS {result}_t{i}" for i, value in enumerate(self.fact_key))
        dimension_key = ", ".join(f"{value} AS {result}_u{i}" for i, value in enumerate(self.dimension_key))
        same_key = " AND ".join(f"t.{result}_t{i} = u.{result}_u{i}" for i in range(len(self.fact_key)))
        facts = sql.query(f"SELECT *, {fact_key} FROM t", t=rows)
        members = sql.query(
            f"SELECT {surrogate} AS {result}, {dimension_key} FROM t WHERE {surrogate} > {above}", t=self.dimension.rows
        )
        return sql.query(f"SELECT t.*, u.{result} FROM t LEFT JOIN u ON {same_key}", t=facts, u=members)

    def keeps_loaded_keys(self, new_rows: Any, previous: Record) -> bool:
        """Whether the facts already loaded keep their surrogate keys. One that had no match may have gained one."""
        numbering_then, _, highest_then = previous.inputs[self.dimension.name].rpartition("@")
        if numbering_then != self.numbering:
            return False
        if int(highest_then) == self.highest or not previous.counts[self.unmatched_count]:
            return True

        def count_matching_new_members(rows: Any) -> int:
            return self.source.sql.count(self.join(rows, "__key", above=int(highest_then)), "__key IS NOT NULL")

        return count_matching_new_members(self.source.rows) == count_matching_new_members(new_rows)


@dataclass(frozen=True)
class Schema:
    """A fact table's columns: a surrogate key for each lookup, and then columns of its source."""

    lookups: list[Lookup]
    columns: list[str]
    partition_by: list[str]
    types: dict[str, str]
    """Of all its columns, in order."""


@dataclass(frozen=True)
class Write:
    """The rows to write, how they join the table, and what the summary says of that."""

    rows: Any
    layout: Layout
    detail: str = ""


def build_fact(table: GoldTable, fact: Fact, inputs: Mapping[str, InputTable]) -> Built:
    """Bring a fact table up to date. `inputs` has its source and its dimensions, by name."""
    source = inputs[fact.source]
    schema = _resolve_schema(table, fact, inputs)
    joins = [(lookup.dimension.name, lookup.fact_key, lookup.dimension_key) for lookup in schema.lookups]
    previous = table.define(
        [source.name, joins, schema.types, schema.partition_by],
        inputs={source.name: source.watermark} | {lookup.dimension.name: lookup.watermark for lookup in schema.lookups},
        exposed=source.record.exposed,
    )
    if previous and previous.inputs == table.record.inputs:
        return table.unchanged()
    for lookup in schema.lookups:
        lookup.check_days_are_clear()

    new_rows = _rows_to_append(source, schema, previous) if previous else None
    if previous and new_rows is not None:
        rows, new_counts = _look_up_keys(table, new_rows, schema)
        counts = {name: count + previous.counts[name] for name, count in new_counts.items()}
        write = Write(rows, Layout(schema.partition_by, append=True), counted(new_counts["rows"], "new row"))
    else:
        rows, counts = _look_up_keys(table, source.rows, schema)
        write = _write_differences(table, rows, schema) if previous else Write(rows, Layout(schema.partition_by))
    findings = [finding for lookup in schema.lookups for finding in _lookup_findings(lookup, counts)]
    return table.write(write.rows, write.layout, counts=counts, detail=write.detail, findings=findings)


def _resolve_schema(table: GoldTable, fact: Fact, inputs: Mapping[str, InputTable]) -> Schema:
    """Find the fact's columns in its source and its dimensions, and check them."""
    source = inputs[fact.source]
    lookups = [Lookup(table.name, source, inputs[reference.dimension], reference) for reference in fact.references]
    columns = [source.find_column(name, table.name) for name in fact.columns]
    surrogates = {lookup.name.lower(): lookup.name for lookup in lookups}
    partition_by = [surrogates.get(name.lower()) or source.find_column(name, table.name) for name in fact.partition_by]
    types = {lookup.name: "bigint" for lookup in lookups} | {name: source.types[name] for name in columns}
    table.check_names([*(lookup.name for lookup in lookups), *columns])
    _check_partitions(table.name, partition_by, types)
    return Schema(lookups, columns, partition_by, types)


def _check_partitions(table: str, partition_by: Sequence[str], types: Mapping[str, str]) -> None:
    for name in partition_by:
        if name not in types:
            raise UsageError(f"{table} is partitioned by {name}, so that must be among its columns.")
        if types[name] not in (*INTEGERS, "string", "date", "boolean"):
            raise UsageError(
                f"{table} cannot be partitioned by {name}, which is {types[name]}. Derive a year or a date."
            )
    if len(partition_by) != len(set(partition_by)) or len(partition_by) == len(types):
        raise UsageError(f"{table} must be partitioned by each column at most once, and not by all of them.")


def _common_type(fact_type: str, dimension_type: str) -> str | None:
    """The type in which two key columns compare by value, if there is one. A time finds its day, in UTC."""
    if fact_type == dimension_type or (fact_type, dimension_type) == ("timestamp", "date"):
        return dimension_type
    both = {fact_type, dimension_type}
    if both <= set(INTEGERS):
        return "bigint"
    if both <= {*INTEGERS, "string"}:  # A column with leading zeros is text in both.
        return "string"

    whole_digits = scale = 0
    for column_type in both:
        as_decimal = "decimal(19,0)" if column_type in INTEGERS else column_type
        size = re.fullmatch(r"decimal\((?P<precision>\d+),(?P<scale>\d+)\)", as_decimal)
        if not size:
            return None
        whole_digits = max(whole_digits, int(size["precision"]) - int(size["scale"]))
        scale = max(scale, int(size["scale"]))
    return f"decimal({whole_digits + scale},{scale})" if whole_digits + scale <= MOST_DIGITS else None


def _cast(column: str, old_type: str, new_type: str) -> str:
    return quoted(column) if old_type == new_type else f"CAST({quoted(column)} AS {new_type})"


def _rows_to_append(source: InputTable, schema: Schema, previous: Record) -> Any | None:
    """The source's new rows, if appending them is all that the table needs."""
    new_rows = source.added_since(previous.inputs[source.name])
    if new_rows is not None and all(lookup.keeps_loaded_keys(new_rows, previous) for lookup in schema.lookups):
        return new_rows
    return None


def _look_up_keys(table: GoldTable, rows: Any, schema: Schema) -> tuple[Any, dict[str, int]]:
    """Turn source rows into facts. Returns them, with the counts for the table's record."""
    sql = table.sql
    surrogates = []
    conditions = {"rows": "true"}
    for i, lookup in enumerate(schema.lookups):
        rows = lookup.join(rows, f"__key{i}")
        surrogates.append(f"coalesce(__key{i}, {UNKNOWN_KEY}) AS {quoted(lookup.name)}")
        conditions[lookup.unmatched_count] = f"__key{i} IS NULL AND {none_is_null(lookup.columns)}"
        conditions[lookup.null_key_count] = f"NOT ({none_is_null(lookup.columns)})"
    text_partitions = [name for name in schema.partition_by if schema.types[name] == "string"]
    conditions["empty"] = " OR ".join(f"coalesce({quoted(name)} = '', false)" for name in text_partitions) or "false"

    # Each condition becomes a column, so that the joins run once for both the counts and the write.
    tests = [f"({condition}) AS __test{i}" for i, condition in enumerate(conditions.values())]
    selected = ", ".join([*surrogates, *map(quoted, schema.columns), *tests])
    rows = sql.materialize(sql.query(f"SELECT {selected} FROM t", t=rows))
    sums = ", ".join(f"sum(CAST(__test{i} AS BIGINT)) AS n{i}" for i in range(len(conditions)))
    [totals] = sql.collect(sql.query(f"SELECT {sums} FROM t", t=rows))
    counts = {name: int(total or 0) for name, total in zip(conditions, totals, strict=True)}
    if counts.pop("empty"):
        raise DataError(
            f"{table.name} is partitioned by {', '.join(text_partitions)}, where Delta would turn empty text into "
            "null. List the column in the plan, which makes that change and counts it."
        )
    return sql.query(f"SELECT {column_list(list(schema.types))} FROM t", t=rows), counts


def _write_differences(table: GoldTable, rows: Any, schema: Schema) -> Write:
    """Compare all the facts with those in the table, and choose to write none, some partitions, or all."""
    sql, partition_by = table.sql, schema.partition_by
    in_order = f"SELECT {column_list(list(schema.types))} FROM t"
    old = sql.digests(sql.query(in_order, t=table.rows()), partition_by)
    new = sql.digests(sql.query(in_order, t=rows), partition_by)
    partitions = old.keys() | new.keys()
    changed = {partition for partition in partitions if old.get(partition) != new.get(partition)}
    if not changed:
        return Write(rows.limit(0), Layout(partition_by, append=True))
    if partition_by and len(changed) <= MOST_REPLACED:
        detail = f"{len(changed):,} of {counted(len(partitions), 'partition')}"
        return Write(sql.filter_in(rows, partition_by, changed), Layout(partition_by, replaced=changed), detail)
    return Write(rows, Layout(partition_by))


def _lookup_findings(lookup: Lookup, counts: Mapping[str, int]) -> list[Finding]:
    """Report the facts that were given the unknown member."""
    columns = ", ".join(lookup.columns)
    unmatched = Message("not_in_dimension", columns=columns, dimension=lookup.dimension.name, key=UNKNOWN_KEY)
    null_key = Message("no_dimension_key", columns=either(*lookup.columns), key=UNKNOWN_KEY)
    return [
        Finding(lookup.name, "unmatched", counts[lookup.unmatched_count], unmatched, "warning"),
        Finding(lookup.name, "null_key", counts[lookup.null_key_count], null_key, "warning"),
    ]
