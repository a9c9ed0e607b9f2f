"""Find, in the sample, the columns that seem to depend on others, as a province does on a postcode.

Rows that share a key are taken in pairs. A column is linked to the key if the two rows of a pair agree in it far more
often than any two rows do. `dependencies.py` then tests each link on all the rows.
"""

import itertools
import operator
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from lakewash import expr as ex
from lakewash.profiling.suggestions.columns import Candidate
from lakewash.profiling.suggestions.words import bare
from lakewash.rules.hints import names_label

FEWEST_PAIRS = 8
"""Fewer pairs of rows than this prove nothing."""
FIRST_PAIRS = 40
"""Most keys are ruled out on this many pairs, which keeps a wide table quick."""
MOST_PAIRS = 1_000
MOST_KEYS = 40
"""How many columns are tried as a key."""
AGREEMENT = 0.7
"""The share of pairs that must agree."""
BEYOND_CHANCE = 0.25
"""Agreement must also be this far along the way from chance to certainty."""
KEYS_FOR_A_COLUMN = 3

Pairs = list[tuple[int, int]]
"""Pairs of positions in the sample."""


@dataclass(frozen=True)
class Link:
    """A column, and the one or two key columns that seem to determine it."""

    key: tuple[str, ...]
    column: str

    @property
    def main_key(self) -> str:
        """The key column that the link was found by. A second one only explains its exceptions."""
        return self.key[0]


def find_links(columns: Mapping[str, Candidate]) -> list[Link]:
    """Link each column whose values repeat to the few keys that determine it best."""
    repeating = {
        name: column
        for name, column in columns.items()
        if 1 < column.distinct <= len(column.values) - FEWEST_PAIRS and column.state.value.type != ex.DATE
    }
    pairs_by_key = {name: _pairs_with_equal_values(repeating[name].sample) for name in _likeliest_keys(repeating)}
    links = []
    for name, column in repeating.items():
        for key in _best_keys(column, pairs_by_key):
            second_key = _column_explaining_exceptions(key, name, repeating)
            links.append(Link((key,) if second_key is None else (key, second_key), name))
    return links


def _likeliest_keys(columns: Mapping[str, Candidate]) -> list[str]:
    """The columns to try as keys: those named as codes first, then those with most values."""
    possible = [name for name, column in columns.items() if not (column.is_text and column.is_quantity)]
    possible.sort(key=lambda name: (not names_label(name), -columns[name].distinct))
    return possible[:MOST_KEYS]


def _best_keys(column: Candidate, pairs_by_key: Mapping[str, Pairs]) -> list[str]:
    """The keys whose pairs of rows agree in the column, best first."""
    bare_forms = {value: bare(value) for value in set(column.values)}
    values = [value and bare_forms[value] for value in column.sample]
    chance = sum(rows * rows for rows in Counter(filter(None, values)).values()) / len(column.values) ** 2
    needed = max(AGREEMENT, chance + BEYOND_CHANCE * (1 - chance))
    scores = {
        key: _agreement(values, _thin_out(pairs, MOST_PAIRS))
        for key, pairs in pairs_by_key.items()
        if key != column.name and _agreement(values, _thin_out(pairs, FIRST_PAIRS), fewest=1) >= AGREEMENT - 0.2
    }
    keys = [key for key, score in scores.items() if score >= needed]
    # Scores are compared in steps of 5%, so that among near equals a code wins.
    keys.sort(key=lambda key: (-round(scores[key] * 20), not names_label(key), -len(pairs_by_key[key])))
    return keys[:KEYS_FOR_A_COLUMN]


def _pairs_with_equal_values(sample: list[str | None]) -> Pairs:
    """Chain the rows of each value into pairs. Every other row is taken, since neighbours are alike anyway."""
    positions = defaultdict(list)
    for position, value in enumerate(sample):
        if value is not None:
            positions[value].append(position)
    return [pair for group in positions.values() for pair in itertools.pairwise(group[::2] + group[1::2])]


def _thin_out(pairs: Pairs, most: int) -> Pairs:
    return pairs[:: len(pairs) // most + 1]


def _agreement(values: list[str | None], pairs: Pairs, fewest: int = FEWEST_PAIRS) -> float:
    """The share of the pairs whose two values are equal, or 0 if fewer than `fewest` have both."""
    agrees = [values[left] == values[right] for left, right in pairs if values[left] and values[right]]
    return sum(agrees) / len(agrees) if len(agrees) >= fewest else 0


def _column_explaining_exceptions(key: str, name: str, columns: Mapping[str, Candidate]) -> str | None:
    """A column whose values single out the rows that break a link. Those are then no errors, and it joins the key."""
    exceptions = _exceptions(columns[key], columns[name])
    explained = {other: _count_explained(columns[other], exceptions) for other in columns.keys() - {key, name}}
    most = max(explained.values(), default=0)
    if not most:
        return None
    best = [other for other, rows in explained.items() if rows >= 0.8 * most]
    return min(best, key=lambda other: (columns[other].distinct, other))


def _exceptions(key: Candidate, column: Candidate) -> list[int]:
    """The positions of the rows whose value is not the commonest for their key."""
    rows = list(zip(key.sample, column.sample, strict=True))
    rarest_first = reversed(Counter(rows).most_common())
    usual = {group: value for (group, value), _ in rarest_first if group and value}
    return [position for position, (group, value) in enumerate(rows) if group and value and usual[group] != value]


def _count_explained(column: Candidate, exceptions: list[int]) -> int:
    """How many exceptions have a value in this column that is found in exceptions at least half the time."""
    commonest = Counter(column.sample[position] for position in exceptions).most_common(5)
    return sum(
        rows for value, rows in commonest if value and rows >= 3 and 2 * rows >= operator.countOf(column.sample, value)
    )
