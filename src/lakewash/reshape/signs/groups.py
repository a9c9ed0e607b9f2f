"""Signs that a group of columns repeats, once for each year, order or the like."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, pairwise
from statistics import mean
from typing import Any

from lakewash.messages import Message
from lakewash.reshape.signs.alike import likeness_of
from lakewash.reshape.signs.sample import (
    Sample,
    SampleColumn,
    Sign,
    commonest_share,
    is_field_name,
)
from lakewash.reshape.signs.series import (
    MOST_COMPARED,
    YEAR,
    are_parts_of_one,
    literal,
    numbering,
    series_of,
)
from lakewash.rules.hints import hints
from lakewash.runtime.headers import header_form, is_summary, unlike_the_rest
from lakewash.runtime.reshape import free_names

_ROLES = (
    "billing shipping bill ship facturacion envio entrega start end inicio fin origin destination origen destino from "
    "to first last min max created updated modified old new"
)
"""Groups of fields that start or end with these belong to one record, as a billing and a shipping address do."""
_BOUNDARY = re.compile(r"[\s_.:/|–-]+|(?=\()|(?<=[^\W\d_])(?=\d)|(?<=\d)(?=[^\W\d_]{3})|(?<=[a-z])(?=[A-Z])")
"""Where a header can be cut in two."""
_REPEAT_MARK = re.compile(r"[._]\d+$|\d+(?:st|nd|rd|th|º|ª)?")
_LONGEST_HEADER = 120


def find_groups(sample: Sample) -> Iterator[Sign]:
    """Groups of columns that repeat, as in `sales_2023, cost_2023, sales_2024, cost_2024`."""
    if sample.width < 4:
        return
    cuts: dict[str, dict[str, SampleColumn]] = defaultdict(dict)
    for column in sample.columns:
        for cut in _BOUNDARY.finditer(column.name[:_LONGEST_HEADER]):
            start, end = column.name[: cut.start()], column.name[cut.end() :]
            if start and end:
                cuts[start][end] = column
    grids = [_grid_with(ends, cuts) for ends in _shared_endings(cuts)]
    signs = [sign for grid in grids for sign in _sign_of_grid(sample, grid)]
    yield from sorted(signs, key=lambda sign: -sign.strength)[:1] or _find_groups_by_position(sample)


_Grid = Mapping[str, Mapping[str, SampleColumn]]
"""Columns by the start of their header, and then by its end."""


def _shared_endings(cuts: _Grid) -> list[frozenset[str]]:
    """The sets of endings that two starts have in common, those that cover the most columns first."""
    starts = sorted((start for start in cuts if len(cuts[start]) > 1), key=lambda start: -len(cuts[start]))
    pairs = combinations(starts[:MOST_COMPARED], 2)
    shared = Counter(frozenset(cuts[first]).intersection(cuts[second]) for first, second in pairs)
    endings = [ends for ends in shared if len(ends) > 1]
    return sorted(endings, key=lambda ends: -len(ends) * shared[ends] ** 0.5)[:8]


def _grid_with(ends: frozenset[str], cuts: _Grid) -> _Grid:
    """The starts that have most of those endings."""
    grid = {start: {end: column for end, column in cuts[start].items() if end in ends} for start in cuts}
    return {start: columns for start, columns in grid.items() if len(columns) > len(ends) / 2}


def _sign_of_grid(sample: Sample, grid: _Grid) -> Iterator[Sign]:
    """The unpivot of a grid of headers. One of its sides names the fields, and the other tells the groups apart."""
    turned: dict[str, dict[str, SampleColumn]] = defaultdict(dict)
    for start, by_end in grid.items():
        for end, column in by_end.items():
            turned[end][start] = column
    members = {column for by_end in grid.values() for column in by_end.values()}
    wide = [column for column in sample.columns if column in members]
    if len(wide) != sum(map(len, grid.values())):
        return
    fields_first = _fitness_as_fields(grid, turned) >= _fitness_as_fields(turned, grid)
    fields, groups = (grid, turned) if fields_first else (turned, grid)
    share = len(wide) / sample.width
    totals = [label for label in groups if is_summary(label)]
    if totals and len(groups) - len(totals) > 1:  # As rows, they would be counted twice.
        members -= {column for label in totals for column in groups[label].values()}
        groups = {label: columns for label, columns in groups.items() if label not in totals}
        wide = [column for column in wide if column in members]
    if all(are_parts_of_one(name, len(groups), share) for name in fields):
        return
    if (
        any(all(hints(name, _ROLES) and not series_of(name) for name in side) for side in (fields, groups))
        and len(groups) < 3
    ):
        return

    is_series = all(map(series_of, groups)) or all(map(_ends_in_letter, groups))
    strength = 0.35 + 0.65 * share if is_series else 0.1 + 0.6 * share + 0.02 * min(len(wide) - 4, 8)
    if not is_series and len(wide) == 4:
        strength -= 0.1
    if mean(commonest_share(column.kind for column in of.values() if column.kind) or 1 for of in fields.values()) < 0.7:
        strength -= 0.3
    if _are_a_series(fields) and _are_a_series(groups):  # Such as a month and a year, which are one period.
        return

    field_names = "|".join(map(literal, sorted(fields, key=len, reverse=True)))
    gap = r"[\s_.:/|–-]*"
    is_period = is_series and all(YEAR.search(label) or "#" in header_form(label) for label in groups)
    label_pattern, stem = numbering(list(groups)) or ("(.+?)", None)
    label = sample.new_name("period" if is_period else "group", fields)
    if stem and not is_period:
        [label] = free_names([stem], [*sample.names, *fields])
    step: dict[str, Any] = {"keep": [column.name for column in sample.columns if column not in members]}
    step["columns"] = [column.name for odd in unlike_the_rest(list(groups)) for column in groups[odd].values()]
    step["pattern"] = f"({field_names}){gap}{label_pattern}" if fields_first else f"{label_pattern}{gap}({field_names})"
    step["names_to"] = [".value", label] if fields_first else [label, ".value"]
    step["blanks"] = _blanks_for([list(of_group.values()) for of_group in groups.values()])
    evidence = Message("untidy_groups", columns=len(wide), first=wide[0].name, last=wide[-1].name, groups=len(groups))
    if is_series and strength > 0.5:  # It explains more than a series of any one of its fields does.
        strength += 0.45
    across_fields = [pair for of_group in groups.values() for pair in pairwise(of_group.values())][:MOST_COMPARED]
    are_unlike = all(likeness_of(left, right) < 0.5 for left, right in across_fields)
    unlike = [column.name for column in wide] if are_unlike else []
    yield Sign({"unpivot": step}, evidence, strength, of_unlike_fields=unlike)


def _are_a_series(labels: Iterable[str]) -> bool:
    """Whether labels are months, years or the like, but for their totals."""
    others = [label for label in labels if not is_summary(label)]
    return bool(others) and all(map(series_of, others))


def _ends_in_letter(label: str) -> bool:
    return bool(re.search(r"(?:^|[\s_])[A-Z]$", label))


def _fitness_as_fields(fields: _Grid, groups: _Grid) -> float:
    """How well one side of a grid serves as the fields: each holds one sort of value, and the other is a series."""
    pairs = [pair for columns in fields.values() for pair in pairwise(list(columns.values())[:4])]
    likeness = mean((left.kind == right.kind) + likeness_of(left, right) for left, right in pairs) if pairs else 0
    return likeness + mean(bool(series_of(label)) for label in groups) + 0.3 * mean(map(is_field_name, fields))


def _blanks_for(groups: Sequence[Sequence[SampleColumn]]) -> str:
    """Groups that are either filled or empty are slots, and an empty one is no row. Otherwise it is missing data."""
    cells = (row for group in groups for row in zip(*(column.cells for column in group), strict=True))
    return "keep" if any(any(row) and not all(row) for row in cells) else "drop"


def _find_groups_by_position(sample: Sample) -> Iterator[Sign]:
    """Headers that come round again and again, but for a number."""
    stems = [" ".join(_REPEAT_MARK.sub("", name).split()).strip("_ ") for name in sample.names]
    counts = Counter(stems)
    repeated = [position for position, stem in enumerate(stems) if stem and counts[stem] > 1]
    fields = list(dict.fromkeys(stems[position] for position in repeated))
    times = len(repeated) // max(len(fields), 1)
    if len(fields) < 2 or [stems[position] for position in repeated] != fields * times:
        return
    if all(are_parts_of_one(name, times, len(repeated) / sample.width) for name in fields):
        return
    wide = [sample.columns[position] for position in repeated]
    if _are_a_series(fields) and not set(fields) & set(sample.names):  # Each is a month of some year.
        return
    step = {
        "keep": [name for name, stem in zip(sample.names, stems, strict=True) if not stem or counts[stem] == 1],
        "names_to": sample.new_name("group", fields),
        "values_to": fields,
        "blanks": _blanks_for([wide[start : start + len(fields)] for start in range(0, len(wide), len(fields))]),
    }
    evidence = Message("untidy_groups", columns=len(wide), first=wide[0].name, last=wide[-1].name, groups=times)
    strength = 0.35 + 0.65 * len(wide) / sample.width
    yield Sign({"unpivot": step}, evidence, strength + (0.45 if strength > 0.5 else 0))
