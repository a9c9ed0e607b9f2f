"""Golden records: one row for each entity, with the best of its records' values and where each came from."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from lakewash.expr.quoting import quote_text, quoted
from lakewash.matching import standard_forms, vocabulary
from lakewash.matching.config import GoldenRule, MatchConfig
from lakewash.matching.features import select_list
from lakewash.matching.kinds import KINDS
from lakewash.matching.records import Column, Records, common_type, find_column
from lakewash.plan.fields import nearest
from lakewash.rules.names import unused

_FIRST_COLUMNS = {"entity": "bigint", "records": "bigint"}
_KNOWN = f" (?:{'|'.join(sorted(vocabulary.GIVEN_NAMES | vocabulary.SURNAMES))}) "
"""A pattern for a name that is in common use, and so is neither a typo nor a nickname."""


@dataclass(frozen=True)
class GoldenColumn:
    """A column of the golden records."""

    name: str
    origin: str
    """The name of the column that says which record its value came from."""
    columns: Sequence[Column]
    """The records' column, and its aliases."""
    rule: GoldenRule

    @property
    def type(self) -> str:
        return common_type([column.type for column in self.columns])

    @property
    def sql(self) -> str:
        return self.columns[0].sql

    @property
    def value(self) -> str:
        """SQL for a record's value."""
        return f"coalesce({', '.join(f'CAST({column.sql} AS {self.type})' for column in self.columns)})"


def golden_columns(columns: Iterable[Column], config: MatchConfig | None) -> list[GoldenColumn]:
    """All the records' columns, but for the keys that mean nothing outside their source."""
    columns = list(columns)
    rules: dict[str, GoldenRule] = {}
    aliases: dict[str, list[Column]] = {}
    compared = {column.name for column in columns}
    if config:
        named = [name for field in config.compare.values() for name in (*field.columns, *field.otherwise)]
        compared = {column.name for name in named if (column := find_column(columns, name))}
        for name, rule in config.golden.items():
            column = find_column(columns, name)
            if column:
                rules[column.name] = rule
                aliases[column.name] = [alias for other in rule.aliases if (alias := find_column(columns, other))]
    absorbed = {alias.name for listed in aliases.values() for alias in listed} - rules.keys()
    kept = [c for c in columns if c.name not in absorbed and (not c.is_key or c.name in compared or c.name in rules)]

    taken = [*_FIRST_COLUMNS, *(column.name for column in kept)]
    golden = []
    for column in kept:
        name = unused(column.name, taken) if column.name.lower() in _FIRST_COLUMNS else column.name
        origin = unused(f"{name}_from", taken)
        taken += [name, origin]
        rule = rules.get(column.name, GoldenRule())
        golden.append(GoldenColumn(name, origin, [column, *aliases.get(column.name, [])], rule))
    return golden


def golden_types(columns: Sequence[GoldenColumn]) -> dict[str, str]:
    """The columns of the golden table, with their types."""
    values = {column.name: column.type for column in columns}
    return _FIRST_COLUMNS | values | {column.origin: "string" for column in columns}


def check_rules(records: Records, config: MatchConfig) -> None:
    """Refuse a rule that names a column or a source which is not there, since it would be passed over in silence."""
    columns, sources = list(records.columns), list(records.counts)
    if config.order_by and not any(map(records.find, config.order_by)):
        raise config.error(f"names no column of the sources. {nearest(config.order_by[0], columns)}", "order_by")
    for name, rule in config.golden.items():
        for column in filter(None, (name, rule.follows)):
            if not records.find(column):
                raise config.error(f"names {column}, which no source has. {nearest(column, columns)}", "golden", name)
        for source in rule.prefer:
            if source not in sources:
                raise config.error(f"prefers {source}, which is no source. {nearest(source, sources)}", "golden", name)


def golden_rows(records: Records, config: MatchConfig, matches: Any) -> Any:
    """The golden records. `matches` has each record's `source`, `key` and `entity`, and that entity's `records`."""
    sql = records.sql
    columns = golden_columns(records.columns.values(), config)
    leaders = {column.sql: _leader(column, columns, records) for column in columns}
    origin = "concat(source, ':', key)"

    def from_records(selected: str, which: str) -> str:
        return f"SELECT {selected} FROM t JOIN u USING (source, key) WHERE records {which} 1"

    alone = [f"{column.value} AS {quoted(column.name)}" for column in columns]
    alone += [
        f"CASE WHEN {column.value} IS NOT NULL THEN {origin} END AS {quoted(column.origin)}" for column in columns
    ]

    working = {"origin": origin, "changed": _changed(records, config)}
    votes, winners = {}, {}
    for column in columns:
        working[f"{column.sql}_value"] = column.value
        if leaders[column.sql] is column:
            followers = [other for other in columns if leaders[other.sql] is column and other is not column]
            ballot = f"lower({column.sql}_value)" if column.type == "string" else f"{column.sql}_value"
            working[f"{column.sql}_is_valid"] = _is_valid(column, records, config)
            if column.rule.take == "fullest":
                name = standard_forms.person_name(_whole_text([column, *followers], lambda part: part.value))
                working[f"{column.sql}_words"] = f"concat(' ', replace(coalesce({name}, ''), ' ', '  '), ' ')"
            votes[f"{column.sql}_votes"] = f"count(*) OVER (PARTITION BY entity, {ballot})"
            order = ", ".join(f"'k{place}', {key}" for place, key in enumerate(_order(column, followers)))
            winners[f"{column.sql}_winner"] = f"min_by(record, named_struct({order}))"
    chosen = []
    for selected in ("{}_value", "origin"):
        for column in columns:
            wins = f"record = {leaders[column.sql].sql}_winner AND {column.sql}_value IS NOT NULL"
            chosen.append(f"max(CASE WHEN {wins} THEN {selected.format(column.sql)} END)")
    rivals = sql.materialize(
        sql.query(
            from_records(select_list(working, "entity", "records", "record", "source"), ">"), t=records.rows, u=matches
        )
    )
    # Of two records neither can outvote the other, so only larger entities count their votes.
    no_votes = dict.fromkeys(votes, "CAST(1 AS BIGINT)")
    age = "dense_rank() OVER (PARTITION BY entity ORDER BY changed DESC NULLS LAST)"
    return sql.query(
        f"""WITH voted AS (SELECT {select_list(votes, "*")} FROM rivals WHERE records > 2
                           UNION ALL SELECT {select_list(no_votes, "*")} FROM rivals WHERE records = 2),
            winners AS (SELECT {select_list(winners, "entity")}
                        FROM (SELECT *, {age} AS age FROM voted) AS aged GROUP BY entity)
            {from_records(", ".join(["entity", "records", *alone]), "=")}
            UNION ALL SELECT {", ".join(["entity", "count(*)", *chosen])}
            FROM rivals JOIN winners USING (entity) GROUP BY entity""",
        t=records.rows,
        u=matches,
        rivals=rivals,
    )


def _leader(column: GoldenColumn, columns: Sequence[GoldenColumn], records: Records) -> GoldenColumn:
    """The column whose best record gives this one its value: itself, unless it goes with another."""
    followed = records.find(column.rule.follows) if column.rule.follows else None
    return next((other for other in columns if other.columns[0] is followed), column)


def _changed(records: Records, config: MatchConfig) -> str:
    """SQL for when a record was last changed."""
    columns = [column for column in map(records.find, config.order_by) if column]
    if not columns:
        return "0"
    common = common_type([column.type for column in columns])
    return f"coalesce({', '.join(f'CAST({column.sql} AS {common})' for column in columns)})"


def _is_valid(golden: GoldenColumn, records: Records, config: MatchConfig) -> str:
    """SQL for whether a value passed its check in cleaning, and is no dummy such as 600000000 or 1900-01-01."""
    tests = [f"{column.sql}_valid" for column in golden.columns]
    for field in config.compare.values():
        has_dummies = KINDS[field.kind].is_contact or field.kind == "birth_date"
        if has_dummies and not field.exact and any(records.find(name) in golden.columns for name in field.columns):
            tests.append(f"{KINDS[field.kind].standard_form(f'CAST({golden.value} AS STRING)')} IS NOT NULL")
    return f"({' AND '.join(tests)})"


def _whole_text(columns: Sequence[GoldenColumn], value: Callable[[GoldenColumn], str]) -> str:
    """SQL for the values of some columns as one text."""
    return f"concat_ws(' ', {', '.join(f'CAST({value(column)} AS STRING)' for column in columns)})"


def _order(column: GoldenColumn, followers: Sequence[GoldenColumn]) -> list[str]:
    """SQL for the keys by which an entity's records rank. The lowest has the best value."""
    value, rule = f"{column.sql}_value", column.rule
    commonest, latest = f"-{column.sql}_votes", "age"
    order = [f"{value} IS NULL", f"NOT {column.sql}_is_valid"]
    if rule.prefer:
        ranks = " ".join(f"WHEN {quote_text(source)} THEN {rank}" for rank, source in enumerate(rule.prefer))
        order.append(f"CASE source {ranks} ELSE {len(rule.prefer)} END")
    filled = [f"{' + '.join(f'CAST({other.sql}_value IS NULL AS INT)' for other in followers)}"] if followers else []
    if rule.take == "latest":
        order += [latest, commonest, *filled]
    elif rule.take == "commonest":
        order += [commonest, *filled, latest]
    else:
        text = _whole_text([column, *followers], lambda part: f"{part.sql}_value")
        padded = f"{column.sql}_words"
        whole_words, known_words = (f"size(regexp_extract_all({padded}, '{word}', 0))" for word in ("[^ ]{2,}", _KNOWN))
        is_in_one_case = f"({text} = upper({text}) OR {text} = lower({text}))"
        order += [f"-{whole_words}", commonest, f"-{known_words}", is_in_one_case, f"contains({text}, ',')"]
        order += [f"NOT {text} RLIKE '[^ -~]'", latest]
    return [*order, "record"]
