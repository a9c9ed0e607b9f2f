"""What is compared of each record: its fields in their standard forms, cut into words, with each word's rarity.

Records whose fields are all the same make one *profile*, which is numbered as the first of them is. Only profiles are
counted and compared, so a customer who is listed a thousand times costs no more than one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from lakewash.matching import vocabulary
from lakewash.matching.config import Comparison, MatchConfig
from lakewash.matching.kinds import KINDS, Kind
from lakewash.matching.records import Column, Records

LONGEST_TEXT = 400
"""How many characters of a value are compared."""
PLACEHOLDER_INITIALS = 5
"""A phone, an email or an ID is a placeholder if the names that have it begin with this many different letters."""
PLACEHOLDER_RECORDS = 25
"""Where there are no names, it is one if this many different records have it."""
_WITH_COPIES = "t LEFT JOIN copies USING (record)"
_IS_PROFILE = "coalesce(profile, record) = record"
"""Of the records `_WITH_COPIES`, those that stand for their profiles."""
_COMMON = 50
"""A word that this many profiles have keeps its share of a growing table. A rarer one keeps its count."""


@dataclass(frozen=True, eq=False)
class Field:
    """One entry under `compare`, and the names of its columns among the features."""

    name: str
    spec: Comparison
    text: str
    """The column of its standard form. All its other columns begin with this name."""

    @property
    def kind(self) -> Kind:
        return KINDS[self.spec.kind]

    @property
    def words(self) -> list[str]:
        """The columns of its words. Each has a `_rarity` column, and in a name also `_fixed`."""
        if self.kind.has_words:
            count = self.spec.words
        elif self.kind.columns == "any" and len(self.spec.columns) > 1:
            count = len(self.spec.columns)
        else:
            return [self.text]
        return [f"{self.text}_w{position}" for position in range(count)]

    @property
    def whole(self) -> str:
        """For a field of words, the column by which it is counted as a whole. A name's has its words in one order."""
        return f"{self.text}_sorted" if self.spec.kind == "name" else self.text

    @property
    def house_number(self) -> str:
        """For an address, the column of its first number."""
        return f"{self.text}_number"

    @property
    def weighed(self) -> list[str]:
        """The columns whose `_rarity` is evidence. That of a whole name is the sum of its words'."""
        return [*self.words, self.text] if self.kind.has_words and self.spec.kind != "name" else self.words

    @property
    def note(self) -> str | None:
        """The column that says how many of a name's words are given names, or whether a national ID is valid."""
        return f"{self.text}_note" if self.spec.kind in ("name", "national_id") else None

    @property
    def features(self) -> list[str]:
        """All the columns by which it is compared."""
        columns = [*dict.fromkeys([self.text, *self.words]), *(f"{value}_rarity" for value in self.weighed)]
        if self.spec.kind == "name":
            columns += [f"{word}_fixed" for word in self.words]
        return [*columns, self.note] if self.note else columns


def fields_of(config: MatchConfig) -> list[Field]:
    """The fields that a configuration compares."""
    return [Field(name, spec, f"f{number}") for number, (name, spec) in enumerate(config.compare.items())]


def main_name(fields: Sequence[Field]) -> Field | None:
    """The field that says who or what a record is."""
    return next((field for field in fields if field.spec.kind in ("name", "title")), None)


class Features:
    """The features of some records.

    - `profile_of` has each `record`'s `profile`.
    - `counted` has each `profile`, with its `digest` and `has_copies`. For each counted value it has a `_rarity`, and
      an `_id` if other profiles have that value too. It has none of their texts, so it is quick to read.
    - `rows` has each `profile` with its fields' columns.
    """

    def __init__(self, records: Records, config: MatchConfig) -> None:
        self.sql = sql = records.sql
        self.records = records
        self.fields = fields_of(config)
        learnt_on = config.records or records.count
        self.population = max(round(learnt_on * 2.0 ** round(math.log2(records.count / learnt_on))), 1)
        """The number of records, in steps that double. So a small load changes the rarity of few words."""
        words = sql.materialize(self._cut_into_words(self._standard_forms()))
        copies = sql.materialize(
            sql.query(
                """WITH repeated AS (SELECT digest, min(record) AS profile FROM t GROUP BY digest HAVING count(*) > 1)
                   SELECT record, profile FROM t JOIN repeated USING (digest)""",
                t=words,
            )
        )
        profile_of = f"SELECT record, coalesce(profile, record) AS profile FROM {_WITH_COPIES}"
        self.profile_of = sql.query(profile_of, t=words, copies=copies)
        self.counted = sql.materialize(self._count_values(words, copies))
        self.rows = self._with_texts(words)

    def unique_rarity(self, field: Field) -> int:
        """The rarity of a word that only one profile has. All others are lower."""
        return round(math.log2(2 * max(self.population, field.kind.fewest_values)))

    def _standard_forms(self) -> Any:
        forms: dict[str, str] = {}
        for field in self.fields:
            forms[field.text] = self._standard_form(field)
            if field.note:
                forms[field.note] = self._note(field)
        whole = ", ".join(f"coalesce(CAST({name} AS STRING), '')" for name in forms)
        return self.sql.query(
            f"SELECT *, md5(concat_ws('|', {whole})) AS digest FROM (SELECT record, {select_list(forms)} FROM t) AS f",
            t=self.records.rows,
        )

    def _columns(self, names: Sequence[str]) -> list[Column]:
        return [column for column in map(self.records.find, names) if column and not column.is_masked]

    def _standard_form(self, field: Field) -> str:
        def form(text: str) -> str:
            return f"nullif({text}, '')" if field.spec.exact else field.kind.standard_form(text)

        def together(columns: Sequence[Column]) -> str:
            texts = [f"left({column.text}, {LONGEST_TEXT})" for column in columns]
            if field.kind.columns == "first" or len(texts) == 1:
                return f"coalesce({', '.join(map(form, texts))})"
            if field.kind.columns == "joined":
                return form(f"concat_ws(' ', {', '.join(texts)})")
            return f"nullif(concat_ws(' ', {', '.join(map(form, texts))}), '')"

        choices = [self._columns(field.spec.columns), *([column] for column in self._columns(field.spec.otherwise))]
        forms = [together(columns) for columns in choices if columns]
        return f"coalesce({', '.join(forms)})" if forms else "CAST(NULL AS STRING)"

    def _note(self, field: Field) -> str:
        columns = self._columns(field.spec.columns)
        if field.spec.kind == "national_id":
            columns += self._columns(field.spec.otherwise)
            choices = [f"WHEN {column.sql} IS NOT NULL THEN CAST({column.sql}_valid AS INT)" for column in columns]
            return f"CASE {' '.join(choices)} END" if choices else "0"
        if len(columns) < 2:
            return "CAST(NULL AS INT)"
        given, *others = columns
        has_others = " OR ".join(f"{column.sql} IS NOT NULL" for column in others)
        given_words = f"size(split({field.kind.standard_form(given.text)}, ' '))"
        return f"CASE WHEN {has_others} THEN greatest(coalesce({given_words}, 0), 0) END"

    def _cut_into_words(self, texts: Any) -> Any:
        """Give each record its words. Those of a name are put in their usual forms."""
        lists: dict[str, str] = {}
        words: dict[str, str] = {}
        for field in self.fields:
            if field.words == [field.text]:
                continue
            text = street_of(field.text) if field.spec.kind == "address" and not field.spec.exact else field.text
            lists[f"{field.text}_list"] = f"split({text}, ' ')"
            for position, word in enumerate(field.words):
                words[word] = f"nullif(get({field.text}_list, {position}), '')"
            if field.spec.kind == "name":  # The last word takes all the rest, so that no difference goes unseen.
                rest = f"regexp_extract({field.text}, '^(?:[^ ]+ ){{{len(field.words) - 1}}}(.*)', 1)"
                last = field.words[-1]
                words[last] = f"CASE WHEN {words[last]} IS NOT NULL THEN replace({rest}, ' ', '') END"
        listed = f"SELECT {select_list(lists, '*')} FROM t"
        cut = f"SELECT {select_list(words, '*')} FROM ({listed}) AS listed"

        columns = {"record": "record", "digest": "digest"}
        joins, wholes = [], {}
        for field in self.fields:
            columns |= {name: name for name in (field.text, *field.words, field.note) if name}
            if field.spec.kind == "address":
                columns[field.house_number] = f"coalesce(try_cast({house_number_of(field.text)} AS BIGINT), -1)"
            if field.spec.kind != "name":
                continue
            for word in field.words:
                joins.append(f"LEFT JOIN known AS k_{word} ON {word} = k_{word}.word")
                columns[word] = f"coalesce(k_{word}.usual, {word})"
                columns[f"{word}_fixed"] = f"(k_{word}.word IS NOT NULL OR {word} RLIKE '^[0-9]')"
            first, second = (f"coalesce(k_{word}.is_given, 0)" for word in field.words[:2])
            columns[str(field.note)] = f"coalesce({field.note}, {first} * (1 + {second}))"
            columns[f"{field.whole}_list"] = f"array_sort(array({', '.join(columns[word] for word in field.words)}))"
            in_order = ", ".join(f"get({field.whole}_list, {place})" for place in range(len(field.words)))
            wholes[field.whole] = f"nullif(concat_ws(' ', {in_order}), '')"
        usual = f"SELECT {select_list(columns)} FROM ({cut}) AS cut {' '.join(joins)}"
        kept = [name for name in columns if not name.endswith("_list")]
        query = f"SELECT {select_list(wholes, *kept)} FROM ({usual}) AS usual"
        return self.sql.query(query, t=texts, known=self._known_names())

    def _known_names(self) -> Any:
        usual = {name: name for name in vocabulary.GIVEN_NAMES | vocabulary.SURNAMES} | vocabulary.USUAL_FORMS
        rows = [(word, name, int(name in vocabulary.GIVEN_NAMES)) for word, name in sorted(usual.items())]
        return self.sql.from_rows(rows, {"word": "string", "usual": "string", "is_given": "int"})

    def _count_values(self, words: Any, copies: Any) -> Any:
        """Give each value of each profile its rarity and its id. A placeholder has neither."""
        counts, joins = {}, []
        columns = {"profile": "record", "digest": "digest", "has_copies": "profile IS NOT NULL"}
        for field in self.fields:
            counted = {f"{field.text}_words": field.words}
            if field.kind.has_words:
                counted[f"{field.text}_whole"] = [field.whole]
            if field.spec.kind == "address":
                columns[field.house_number] = field.house_number
            for table, values in counted.items():
                counts[table] = self._count(field, values)
                for value in values:
                    found = f"n_{value}"
                    joins.append(f"LEFT JOIN {table} AS {found} ON t.{value} = {found}.value")
                    is_evidence = f"{value} IS NOT NULL AND NOT coalesce({found}.is_placeholder, false)"
                    columns[f"{value}_id"] = f"CASE WHEN {is_evidence} THEN {found}.id END"
                    if value in field.weighed:
                        rarity = f"coalesce({found}.rarity, {self.unique_rarity(field)})"
                        columns[f"{value}_rarity"] = f"CASE WHEN {is_evidence} THEN {rarity} END"
        tables = ", ".join(f"{name} AS ({query})" for name, query in counts.items())
        query = f"WITH {tables} SELECT {select_list(columns)} FROM {_WITH_COPIES} {' '.join(joins)} WHERE {_IS_PROFILE}"
        return self.sql.query(query, t=words, copies=copies)

    def _with_texts(self, words: Any) -> Any:
        """Each profile's texts beside their rarities, without the placeholders."""
        columns = {name: name for field in self.fields for name in field.features}
        for field in self.fields:
            if field.kind.is_contact:
                columns |= {word: f"CASE WHEN {word}_rarity IS NOT NULL THEN {word} END" for word in field.words}
        query = f"SELECT {select_list(columns, 'profile')} FROM t JOIN counted ON record = profile"
        return self.sql.query(query, t=words, counted=self.counted)

    def _count(self, field: Field, values: Sequence[str]) -> str:
        """SQL for the `rarity` and `id` of each `value` that several profiles have in those columns.

        The ids of words are in alphabetical order, so that a choice between two does not depend on the other records.
        """
        name = main_name(self.fields)
        initial = f"ascii({name.text})" if name and field.kind.is_contact else "0"
        listed = " UNION ALL ".join(
            f"""SELECT {value} AS value, {initial} AS initial, record * {len(values)} + {place} AS cell
                FROM {_WITH_COPIES} WHERE {_IS_PROFILE}"""
            for place, value in enumerate(values)
        )
        are_words = field.kind.has_words and values == field.words
        value_id = "CAST(row_number() OVER (ORDER BY value) AS BIGINT)" if are_words else "min(cell)"
        if not field.kind.is_contact:
            is_placeholder = "false"
        elif name:
            is_placeholder = f"count(DISTINCT initial) >= {PLACEHOLDER_INITIALS}"
        else:
            is_placeholder = f"count(*) >= {PLACEHOLDER_RECORDS}"
        among = max(self.population, field.kind.fewest_values)
        total = f"CASE WHEN count(*) < {_COMMON} THEN {among} ELSE {self.records.count} END"
        rarity = f"greatest(CAST(floor(log2({total} / (CAST(count(*) AS DOUBLE) - 0.5)) + 0.5) AS INT), 0)"
        if are_words:  # An initial makes no key.
            value_id = f"CASE WHEN length(value) > 1 THEN {value_id} END"
        return f"""SELECT value, {value_id} AS id, {rarity} AS rarity, {is_placeholder} AS is_placeholder
                   FROM ({listed}) AS listed WHERE value IS NOT NULL GROUP BY value HAVING count(*) > 1"""


def street_of(address: str) -> str:
    """SQL for an address without its numbers, unless it has nothing else, as `1441 119` for 1441 W. 119th St."""
    words = f"trim(regexp_replace(concat(' ', {address}), ' [0-9]+', ''))"
    return f"CASE WHEN {address} RLIKE '[^0-9 ]' THEN {words} ELSE substring_index({address}, ' ', -1) END"


def house_number_of(address: str) -> str:
    """SQL for the first number in an address."""
    return f"nullif(regexp_extract({address}, '[0-9]+', 0), '')"


def select_list(columns: dict[str, str], *first: str) -> str:
    """SQL that selects each value under its name, after anything that comes `first`."""
    return ", ".join([*first, *(f"{value} AS {name}" for name, value in columns.items())])
