"""Nominate, from the sample, the columns that seem to depend on others."""

import itertools
import operator
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from lakewash import expr as ex
from lakewash.profiling.suggestions.columns import Candidate
from lakewash.profiling.suggestions.words import bare
from lakewash.rules.hints import names_label

FEWEST_PAIRS = 8
GLANCE, MOST_PAIRS = 40, 1_000
MOST_KEYS = 40
AGREEMENT = 0.7
BEYOND_CHANCE = 0.25
KEYS_FOR_A_COLUMN = 3


@dataclass(frozen=True)
class Link:
    key: tuple[str, ...]
    column: str


def nominate(columns: Mapping[str, Candidate]) -> list[Link]:
    """Rows that share a key are taken in pairs, and must agree in the column far more often than any two rows do."""
    repeating = {
        name: one
        for name, one in columns.items()
        if 1 < one.distinct <= len(one.values) - FEWEST_PAIRS and one.lane.value.type != ex.DATE
    }
    amounts = [name for name, column in repeating.items() if column.is_text and column.is_quantity]
    possible = [name for name in repeating if name not in amounts]
    likeliest = sorted(possible, key=lambda name: (not names_label(name), -repeating[name].distinct))[:MOST_KEYS]
    pairs = {name: _pairs(repeating[name].sample) for name in likeliest}
    links = []
    for name, one in repeating.items():
        spelled = {value: bare(value) for value in set(one.values)}
        values = [value and spelled[value] for value in one.sample]
        chance = sum(n * n for n in Counter(filter(None, values)).values()) / len(one.values) ** 2
        scores = {
            key: _agreement(values, _some(found, MOST_PAIRS))
            for key, found in pairs.items()
            if key != name and _agreement(values, _some(found, GLANCE), 1) >= AGREEMENT - 0.2
        }
        keys = [key for key, score in scores.items() if score >= max(AGREEMENT, chance + BEYOND_CHANCE * (1 - chance))]
        keys.sort(key=lambda key: (-round(scores[key] * 20), not names_label(key), -len(pairs[key])))
        links += [Link((key, *_explaining(key, name, repeating)), name) for key in keys[:KEYS_FOR_A_COLUMN]]
    return links


def _pairs(sample: list[str | None]) -> list[tuple[int, int]]:
    rows = defaultdict(list)
    for position, value in enumerate(sample):
        if value is not None:
            rows[value].append(position)
    return [pair for group in rows.values() for pair in itertools.pairwise(group[::2] + group[1::2])]


def _some(pairs: list[tuple[int, int]], most: int) -> list[tuple[int, int]]:
    return pairs[:: len(pairs) // most + 1]


def _agreement(values: list[str | None], pairs: list[tuple[int, int]], fewest: int = FEWEST_PAIRS) -> float:
    same = [values[i] == values[j] for i, j in pairs if values[i] and values[j]]
    return sum(same) / len(same) if len(same) >= fewest else 0


def _explaining(key: str, name: str, columns: Mapping[str, Candidate]) -> Iterator[str]:
    """A column whose value singles out exceptions: they are then no errors, and it belongs in the key."""
    rows = [*zip(columns[key].sample, columns[name].sample, strict=True)]
    usual = {k: value for (k, value), _ in reversed(Counter(rows).most_common()) if k and value}
    exceptions = [i for i, (k, value) in enumerate(rows) if k and value and usual[k] != value]
    explained = {}
    for other in columns.keys() - {key, name}:
        sample = columns[other].sample
        suspects = Counter(sample[i] for i in exceptions).most_common(5)
        explained[other] = sum(
            n for value, n in suspects if value and n >= 3 and 2 * n >= operator.countOf(sample, value)
        )
    if any(explained.values()):
        most = max(explained.values())
        yield min(
            (one for one, n in explained.items() if n >= 0.8 * most), key=lambda one: (columns[one].distinct, one)
        )
