"""Choose the pairs of profiles that are worth comparing: those that share the key of some blocking rule.

A key that too many profiles share is not used. So the pairs grow in step with the records, whatever their values.
"""

import math
from functools import cached_property
from itertools import product
from typing import Any

from lakewash.matching.config import WORD, MatchConfig
from lakewash.matching.features import Features, Field, select_list

_LARGE_TABLE = 100_000
"""From this many records on, a field gives two of its words to the keys, and not three."""
_IDS = 2**32
"""Every word's id is below this."""
_HOUSE_NUMBERS = 2**30
_SLOTS_IN_A_NUMBER = 62


def block_limit(population: int) -> int:
    """How many profiles may share a key, if the configuration does not say. A small table can afford more."""
    return min(max(round(12_000 / math.sqrt(population)), 15), 100)


class Blocks:
    """The blocking keys of some profiles.

    A key is a rule's number and the ids of some values. A rule can give a profile several keys, each in its own `slot`.
    """

    def __init__(self, features: Features, config: MatchConfig) -> None:
        self.sql = sql = features.sql
        self.features = features
        self.limit = config.largest_block or block_limit(features.population)
        atoms, keys = self._atoms_and_keys(config)
        self._slots = len(keys)
        width = max(len(parts) for _, parts in keys)
        key_columns = ["rule", *(f"k{place}" for place in range(width))]
        selects = []
        for slot, (rule, parts) in enumerate(keys):
            columns = dict(zip(key_columns, [str(rule), *parts, *["CAST(0 AS BIGINT)"] * width], strict=False))
            is_whole = " AND ".join(f"{part} IS NOT NULL" for part in parts)
            selects.append(f"SELECT profile, {slot} AS slot, {select_list(columns)} FROM t WHERE {is_whole}")
        key = ", ".join(key_columns)
        self._shared = sql.materialize(
            sql.query(
                f"""WITH keys AS ({" UNION ALL ".join(selects)}),
                    blocks AS (SELECT {key}, count(*) AS size, min(profile * {len(keys)} + slot) AS block FROM keys
                               GROUP BY {key} HAVING count(*) > 1)
                    SELECT profile, slot, CASE WHEN size <= {self.limit} THEN block END AS block
                    FROM keys JOIN blocks USING ({key})""",
                t=sql.materialize(atoms),
            )
        )
        """Each `profile` and `slot` whose key is shared. `block` stands for the key, or is null if too many have it."""

    @cached_property
    def unused_keys(self) -> Any:
        """Each `profile` that shares any key. `unused` lists as one text the slots of those that too many share.

        It `is_crowded` if that is all of them.
        """
        sums = []
        for start in range(0, self._slots, _SLOTS_IN_A_NUMBER):
            slots = range(start, min(start + _SLOTS_IN_A_NUMBER, self._slots))
            bits = " ".join(f"WHEN {slot} THEN CAST({2 ** (slot - start)} AS BIGINT)" for slot in slots)
            sums.append(
                f"concat('{start}:', CAST(sum(CASE WHEN block IS NULL THEN CASE slot {bits} END END) AS STRING))"
            )
        columns = f"profile, concat_ws(' ', {', '.join(sums)}) AS unused, count(block) = 0 AS is_crowded"
        return self.sql.materialize(self.sql.query(f"SELECT {columns} FROM t GROUP BY profile", t=self._shared))

    def pairs(self, changed: Any | None) -> Any:
        """The pairs, as `l` and `r`, with one of the `changed` profiles if those are given.

        A profile that stands for several records is also paired with itself, which says whether they are the same.
        """
        frames = {"t": self._shared, "features": self.features.counted}
        if changed is None:
            among, order = "", "a.profile < b.profile"
        else:
            frames["changed"] = changed
            among, order = "LEFT SEMI JOIN changed USING (profile)", "a.profile <> b.profile"
        return self.sql.query(
            f"""SELECT DISTINCT least(a.profile, b.profile) AS l, greatest(a.profile, b.profile) AS r
                FROM (SELECT profile, block FROM t {among}) AS a JOIN t AS b ON a.block = b.block WHERE {order}
                UNION ALL SELECT profile AS l, profile AS r FROM features {among} WHERE has_copies""",
            **frames,
        )

    def _atoms_and_keys(self, config: MatchConfig) -> tuple[Any, list[tuple[int, list[str]]]]:
        """Each profile's ids that the rules use, and for each slot its rule and the columns of its key.

        A value that no other profile has has no id, and so makes no key.
        """
        fields = {field.name: field for field in self.features.fields}
        ranked = {f"{field.text}_ranked": _ranked_words(field) for field in fields.values() if field.kind.has_words}
        values: dict[str, str] = {}
        atoms: dict[str, list[str]] = {}
        for atom in dict.fromkeys(atom for rule in config.block_on for atom in rule):
            choices = _whole(fields[atom]) if atom in fields else self._rare_words(fields[atom.removesuffix(WORD)])
            atoms[atom] = [f"v{len(values) + number}" for number in range(len(choices))]
            values |= dict(zip(atoms[atom], choices, strict=True))
        keys = [
            (number, list(parts))
            for number, rule in enumerate(config.block_on)
            for parts in product(*(atoms[atom] for atom in rule))
        ]
        query = f"SELECT {select_list(values, 'profile')} FROM (SELECT {select_list(ranked, '*')} FROM t) AS ranked"
        return self.sql.query(query, t=self.features.counted), keys

    def _rare_words(self, field: Field) -> list[str]:
        """SQL for the ids of the words that stand for a field. Those of an address come with its house number."""
        count = 2 if self.features.population >= _LARGE_TABLE or field.spec.kind == "address" else 3
        words = [f"get({field.text}_ranked, {place}) % {_IDS}" for place in range(min(count, len(field.words)))]
        if field.spec.kind == "address":
            return [f"{word} + {_IDS} * pmod({field.house_number}, {_HOUSE_NUMBERS})" for word in words]
        return words


def _whole(field: Field) -> list[str]:
    return [f"{value}_id" for value in ([field.whole] if field.kind.has_words else field.words)]


def _ranked_words(field: Field) -> str:
    """SQL for the ids of a field's shared words, the rarest first, each with its rank added above it."""
    ranked = [f"(99 - {word}_rarity) * {_IDS} + {word}_id" for word in field.words]
    return f"array_sort(array({', '.join(ranked)}))"
