"""Find a column that identifies the rows, and so shows exact repeats to be mistakes and not real events."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from lakewash import expr as ex
from lakewash.engines.table import Table
from lakewash.pipeline.deduplicating import find_repeats
from lakewash.pipeline.lane import Lane
from lakewash.pipeline.program import Program
from lakewash.plan import Duplicates
from lakewash.rules.hints import names_identifier, names_label, names_measure

NEARLY_UNIQUE = 0.9


@dataclass(frozen=True)
class KeyEvidence:
    duplicates: Duplicates
    exact: int
    """Rows that will be rejected as exact repeats."""
    note: str


def find_key(table: Table[Any], program: Program, samples: Mapping[str, list[str]], given: list[str]) -> KeyEvidence:
    key = given or _identifier(table, program, samples)
    if not key:
        return KeyEvidence(Duplicates(keep="all"), 0, "no column identifies the rows, so repeats may be real")
    found = find_repeats(program, Duplicates(key=key, keep="distinct"))
    exact, differing = table.measure({"exact": ex.count(found.exact), "differing": ex.count(found.same_key)}).values()
    note = f"{exact:,} exact repeats" + (f"; {differing:,} rows share a key but differ" if differing else "")
    if given or not differing:
        return KeyEvidence(Duplicates(key=key, keep="distinct"), exact, note)
    return KeyEvidence(Duplicates(key=key, keep="all"), 0, note)


def _identifier(table: Table[Any], program: Program, samples: Mapping[str, list[str]]) -> list[str]:
    """The column with the most values, if it has nearly one for each different row. Named identifiers come first."""
    lanes = [
        lane for lane in program.compared if lane.value.type.family in ("text", "integer") and samples.get(lane.source)
    ]
    if len(program.compared) < 2:  # A lone column is always unique without its repeats, which proves nothing.
        return []
    named = [lane for lane in lanes if names_identifier(lane.source)]
    leading = [lane for lane in lanes[:1] if lane is program.lanes[0] and _is_serial(lane, samples[lane.source])]
    personal = [lane for lane in lanes if lane.kind and lane.kind.personal and lane.spec.type != "phone"]
    for tier in (named, leading, personal):
        tier = [lane for lane in tier if len(set(samples[lane.source])) > 1]
        if not tier:
            continue
        counts = table.measure({lane.source: ex.distinct(lane.value) for lane in tier})
        best = max(counts, key=counts.__getitem__)
        rows = table.measure({"all": ex.count(program.surviving)})["all"]
        if tier == leading != named and 2 * counts[best] < rows:  # A rating or a category, whose rows are real events.
            continue
        if counts[best] < NEARLY_UNIQUE * rows:
            rows -= table.measure({"repeats": ex.count(find_repeats(program, Duplicates(keep="all")).exact)})["repeats"]
        if counts[best] >= NEARLY_UNIQUE * rows or rows - counts[best] == 1 < counts[best] - 1:
            return [best]
    return []


def _is_serial(lane: Lane, values: list[str]) -> bool:
    """References such as `F-0012`, or whole numbers with few gaps, under a name that suggests nothing else."""
    if names_measure(lane.source) or names_label(lane.source):
        return False
    if lane.value.type == ex.TEXT:
        return all(re.fullmatch(r"(?=.*[0-9])[\w/.-]+", value) for value in values)
    numbers = {int(value) for value in values if value.isdecimal()}
    return len(numbers) > 3 and (len(values) > 200 or max(numbers) - min(numbers) < 2 * len(numbers))
