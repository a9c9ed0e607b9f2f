"""Keep a fact table up to date, and write as little of it as that takes."""

import re
from collections.abc import Sequence
from typing import Any

from lakewash.builds.dimension import UNKNOWN_KEY, complete, listed
from lakewash.builds.gold import Built, Gold, Input, counted
from lakewash.engines.relations import INTEGERS
from lakewash.errors import DataError, UsageError
from lakewash.expr.leaves import quoted
from lakewash.findings import Finding
from lakewash.messages import Message, either
from lakewash.runtime.state import Record
from lakewash.runtime.tables import Layout

# Find a fact's surrogate key in a dimension.


class Lookup:
    """A dimension has one row for each key, and no cast here joins two of them, so no fact is ever multiplied."""

    def __init__(self, fact: str, source: Input, dimension: Input, columns: Sequence[str], name: str | None) -> None:
        self.dimension, self.columns = dimension, source.columns(columns, fact)
        self.surrogate = next(iter(dimension.types))
        self.name = name or self.surrogate
        self.ours, self.theirs = list[str](), list[str]()
        for column, part in zip(self.columns, dimension.record.key, strict=True):
            types = source.types[column], dimension.types[part]
            if not (common := common_type(*types)):
                raise UsageError(
                    f"{fact} looks up {column}, which is {types[0]}, in {part} of {dimension.name}, which is "
                    f"{types[1]}. Give them the same type in their plans."
                )
            for side, one, of in ((self.ours, column, types[0]), (self.theirs, part, types[1])):
                side.append(quoted(one) if of == common else f"CAST({quoted(one)} AS {common})")

    def check_days_are_clear(self, source: Input) -> None:
        """Stop before a time is booked on its day in UTC, if the source wrote another day."""
        for column, part in zip(self.columns, self.dimension.record.key, strict=True):
            finds_day = (source.types[column], self.dimension.types[part]) == ("timestamp", "date")
            moved = source.moved_to_another_day(column) if finds_day else 0
            if moved:
                raise DataError(
                    f"{column} has times whose offset puts them on another day in UTC ({moved:,} in all), and with no "
                    f"timezone it is unclear which day of {self.dimension.name} they belong to. In the plan of "
                    f"{source.name}, add a column for the day, and look that up. For the day as written, give "
                    f"{column} split: {{by: T, into: [day, clock]}} and add day: {{type: date}}. For the day in UTC, "
                    f"add derive: {{day: to_date({quoted(column)})}}."
                )

    @property
    def watermark(self) -> str:
        """Which numbering the dimension has, and how far that has got."""
        return f"{self.dimension.record.loads[0]}@{self.dimension.record.counts['highest']}"

    def joined(self, rows: Any, found: str, above: int = UNKNOWN_KEY) -> Any:
        """With the surrogate as the column `found`, which is null unless it is one `above` that key."""
        sql, surrogate = self.dimension.sql, quoted(self.surrogate)
        ours, theirs = (
            ", ".join(f"{value} AS {found}_{side}{i}" for i, value in enumerate(values))
            for side, values in (("t", self.ours), ("u", self.theirs))
        )
        on = " AND ".join(f"t.{found}_t{i} = u.{found}_u{i}" for i in range(len(self.ours)))
        return sql.query(
            f"SELECT t.*, u.{found} FROM t LEFT JOIN u ON {on}",
            t=sql.query(f"SELECT *, {ours} FROM t", t=rows),
            u=sql.query(
                f"SELECT {surrogate} AS {found}, {theirs} FROM t WHERE {surrogate} > {above}", t=self.dimension.rows
            ),
        )


def common_type(fact: str, dimension: str) -> str | None:
    """The type in which they compare by value. A time finds its day, in UTC."""
    both = {fact, dimension}
    if len(both) == 1 or (fact, dimension) == ("timestamp", "date"):
        return dimension
    if both <= {*INTEGERS}:
        return "bigint"
    if both <= {*INTEGERS, "string"}:  # A column with leading zeros is text in both.
        return "string"
    sizes = [re.fullmatch(r"decimal\((\d+),(\d+)\)", "decimal(19,0)" if of in INTEGERS else of) for of in both]
    digits = [(int(size[1]) - int(size[2]), int(size[2])) for size in sizes if size]
    whole, scale = map(max, zip(*digits, (0, 0), strict=True))
    return f"decimal({whole + scale},{scale})" if len(digits) == 2 and whole + scale <= 38 else None


# Keep a fact table up to date, and write as little of it as that takes.


MOST_REPLACED = 300
"""With more partitions to replace than this, the table is written whole."""


def fact(
    gold: Gold,
    source: Input,
    lookups: Sequence[tuple[Input, Sequence[str], str | None]],
    *,
    columns: Sequence[str],
    partition_by: Sequence[str],
) -> Built:
    """Each lookup is a dimension, the columns that hold its key, and a name for the surrogate if not its own."""
    sql, keys = gold.sql, [Lookup(gold.name, source, *one) for one in lookups]
    columns, named = source.columns(columns, gold.name), {one.name.lower(): one.name for one in keys}
    by = [named.get(name.lower()) or source.columns([name], gold.name)[0] for name in partition_by]
    types = {one.name: "bigint" for one in keys} | {name: source.types[name] for name in columns}
    gold.check_names([*(one.name for one in keys), *columns])
    _check_partitions(gold.name, by, types)
    earlier = gold.define(
        [source.name, [(one.dimension.name, one.ours, one.theirs) for one in keys], types, by],
        {source.name: source.watermark} | {one.dimension.name: one.watermark for one in keys},
        source.record.exposed,
    )
    if earlier and earlier.inputs == gold.record.inputs:
        return gold.unchanged()

    for lookup in keys:
        lookup.check_days_are_clear(source)
    recent = source.added_since(earlier.inputs[source.name]) if earlier else None
    if earlier and recent is not None and not all(_still_right(one, source, recent, earlier) for one in keys):
        recent = None
    rows, counts = _looked_up(gold, source.rows if recent is None else recent, keys, columns, by)
    layout, detail = Layout(by), ""
    if earlier and recent is not None:
        layout, detail = Layout(by, append=True), counted(counts["rows"], "new row")
        counts = {name: count + earlier.counts[name] for name, count in counts.items()}
    elif earlier:
        old, new = (
            sql.digests(sql.query(f"SELECT {listed([*types])} FROM t", t=one), by) for one in (gold.rows(), rows)
        )
        if not (touched := {values for values in old | new if old.get(values) != new.get(values)}):
            rows, layout = rows.limit(0), Layout(by, append=True)
        elif by and len(touched) <= MOST_REPLACED:
            rows, layout = sql.filter_in(rows, by, touched), Layout(by, replaced=touched)
            detail = f"{len(touched):,} of {counted(len(old | new), 'partition')}"

    findings = []
    for key in keys:
        columns, dimension = ", ".join(key.columns), key.dimension.name
        messages = {
            "unmatched": Message("not_in_dimension", columns=columns, dimension=dimension, key=UNKNOWN_KEY),
            "null_key": Message("no_dimension_key", columns=either(*key.columns), key=UNKNOWN_KEY),
        }
        for rule, message in messages.items():
            findings.append(Finding(key.name, rule, counts[f"{rule} {key.name}"], message, "warning"))
    return gold.write(rows, layout, detail, findings, counts=counts)


def _check_partitions(table: str, by: list[str], types: dict[str, str]) -> None:
    for name in by:
        if name not in types:
            raise UsageError(f"{table} is partitioned by {name}, so that must be among its columns.")
        if types[name] not in (*INTEGERS, "string", "date", "boolean"):
            raise UsageError(
                f"{table} cannot be partitioned by {name}, which is {types[name]}. Derive a year or a date."
            )
    if len(by) != len(set(by)) or len(by) == len(types):
        raise UsageError(f"{table} must be partitioned by each column at most once, and not by all of them.")


def _still_right(lookup: Lookup, source: Input, recent: Any, earlier: Record) -> bool:
    """Whether the loaded facts keep their keys. One that had no match may have gained one."""
    numbering, _, highest = earlier.inputs[lookup.dimension.name].rpartition("@")
    if numbering != lookup.watermark.rpartition("@")[0]:
        return False
    if int(highest) == lookup.dimension.record.counts["highest"] or not earlier.counts[f"unmatched {lookup.name}"]:
        return True
    everywhere, lately = (
        source.sql.count(lookup.joined(rows, "__key", above=int(highest)), "__key IS NOT NULL")
        for rows in (source.rows, recent)
    )
    return everywhere == lately


def _looked_up(
    gold: Gold, rows: Any, keys: list[Lookup], columns: list[str], by: list[str]
) -> tuple[Any, dict[str, int]]:
    """The fact's rows, and their counts."""
    sql, found, tests = gold.sql, [], {"rows": "true"}
    for i, one in enumerate(keys):
        rows = one.joined(rows, f"__key{i}")
        found.append(f"coalesce(__key{i}, {UNKNOWN_KEY}) AS {quoted(one.name)}")
        tests |= {
            f"unmatched {one.name}": f"__key{i} IS NULL AND {complete(one.columns)}",
            f"null_key {one.name}": f"NOT ({complete(one.columns)})",
        }
    texts = [name for name in by if name in columns and sql.types(rows)[name] == "string"]
    tests["empty"] = " OR ".join(f"coalesce({quoted(name)} = '', false)" for name in texts) or "false"
    marks = [f"({test}) AS __test{i}" for i, test in enumerate(tests.values())]
    rows = sql.materialize(sql.query(f"SELECT {', '.join([*found, *map(quoted, columns), *marks])} FROM t", t=rows))
    sums = ", ".join(f"sum(CAST(__test{i} AS BIGINT)) AS n{i}" for i in range(len(tests)))
    figures = sql.collect(sql.query(f"SELECT {sums} FROM t", t=rows))[0]
    counts = {name: int(figure or 0) for name, figure in zip(tests, figures, strict=True)}
    if counts.pop("empty"):
        raise DataError(
            f"{gold.name} is partitioned by {', '.join(texts)}, where Delta would turn empty text into null. "
            "List the column in the plan, which makes that change and counts it."
        )
    return sql.query(f"SELECT {listed([*(one.name for one in keys), *columns])} FROM t", t=rows), counts
