"""What each column looks like in a sample of the rows: its spread, its commonest values and their formats."""

import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import compress, pairwise
from typing import Any, NamedTuple, TypedDict

from lakewash import expr as ex
from lakewash.compiler.column_state import ColumnState
from lakewash.compiler.disclosure import Disclosure
from lakewash.compiler.program import Program, role
from lakewash.compiler.sample import SampledColumn, is_parsed
from lakewash.rules import date_forms, shapes

# Count numbers into bins that a few wild values cannot squash.


BINS = 24


class Histogram(TypedDict):
    """Bins of one `step` from `start`. `below` and `above` count the values that lie far outside them."""

    start: float
    step: float
    counts: list[int]
    below: int
    above: int


def histogram(
    values: Sequence[float], bounds: Sequence[float] = (), bins: int = BINS, to_the_ends: bool = True
) -> Histogram | None:
    """About that many `bins`. They reach a little past the outlier `bounds`, if there are values that far.

    Where all but the wild values are equal, the bins reach `to_the_ends` of the values, or else there are none.
    """
    if len(ordered := sorted([one for one in values if -1e300 < one < 1e300])) < 2 or ordered[0] == ordered[-1]:
        return None
    low, high = bounds or (ordered[len(ordered) // 20], ordered[-1 - len(ordered) // 20])
    reach = (high - low) / 4
    near = ordered[bisect_left(ordered, low - reach) : bisect_right(ordered, high + reach)]
    is_spread = bool(near) and near[0] < near[-1]
    if not is_spread and not to_the_ends:
        return None
    first, *_, last = near if is_spread else ordered
    step = _round_step(max((last - first) / bins, abs(first) / 1e12, 1e-300))
    if all(map(float.is_integer, ordered)):
        step = float(math.ceil(step))
    lowest, highest = (math.floor(round(one / step, 9)) for one in (first, last))
    places = [bisect_left(ordered, (i - 1e-9) * step) for i in range(lowest, highest + 2)]
    places[-1] = max(places[-1], bisect_right(ordered, last))
    counts = [end - begin for begin, end in pairwise(places)]
    return Histogram(start=lowest * step, step=step, counts=counts, below=places[0], above=len(ordered) - places[-1])


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(multiple * power for multiple in (1, 2, 2.5, 5, 10) if multiple * power >= least * 0.999)


# What each column looks like in a sample of the rows: its spread, its commonest values and how they are written.


MOST = 5
_ONES = str.maketrans("023456789", "1" * 9)


class ColumnStats(TypedDict):
    """Of the values as read, before any is cleared, capped or filled."""

    personal: bool
    """Its type, name or values show that it holds personal data, so only their shapes are told."""
    values: int
    histogram: Histogram | None
    """Dates count in days from 1970."""
    commonest: list[dict[str, Any]]
    """Each has a `value` and a `count`."""
    formats: list[dict[str, Any]]
    """Each has a `count`, and a `format`, or an example as it was `written` and `read`, or both."""


class SampleStats(TypedDict):
    rows: int
    columns: dict[str, ColumnStats]


class Values(NamedTuple):
    """Those of a column's sample that could be read."""

    read: list[Any]
    written: list[str]
    readings: Mapping[str, str]


def describe_sample(
    program: Program,
    sample: Mapping[ColumnState, SampledColumn],
    statistics: Mapping[str, Mapping[str, str]],
    disclosure: Disclosure,
) -> dict[str, ColumnStats]:
    """Each sampled column's portrait, with only what the `disclosure` lets it show."""
    column_stats = {}
    for state, column in sample.items():
        values = Values(
            [value for value in column.read if value is not None],
            sorted(compress(column.written, (value is not None for value in column.read))),
            dict(zip(column.written, column.read, strict=True)),
        )
        personal = disclosure.is_personal(state.name)
        stats = ColumnStats(personal=personal, values=len(values.read), histogram=None, commonest=[], formats=[])
        if not personal:
            bounds = [float(bound) for name, bound in statistics.get(state.name, {}).items() if name in ("low", "high")]
            _add_values(stats, state, values, role(program, state), bounds, disclosure)
        for found in _formats_of(state, values, personal):
            examples = {
                part: disclosure.value(state.name, found[part]) for part in ("written", "read") if part in found
            }
            stats["formats"].append(found | examples)
        column_stats[disclosure.name(state.name)] = stats
    return column_stats


def _add_values(
    stats: ColumnStats, column: ColumnState, values: Values, its_role: str, bounds: list[float], disclosure: Disclosure
) -> None:
    """A histogram of dates or of many numbers, and otherwise the commonest values."""
    of = column.identity[0].type
    counts = Counter(sorted(values.read))
    if disclosure.shows_spread(column.name) and (of.temporal or (its_role == "number" and len(counts) > MOST)):
        unit = ex.DAY if of.temporal and of != ex.DATE else 1
        numbers = [float(value) / unit for value in values.read]
        if disclosure.is_open(column.name):
            stats["histogram"] = histogram(numbers, bounds)
        else:  # Wide bins, whose edges tell little of the smallest and the largest value.
            stats["histogram"] = histogram(
                numbers, bounds, min(BINS, len(numbers) // shapes.SHARED_BY), to_the_ends=False
            )
    if not stats["histogram"] and not of.temporal and its_role != "identifier":
        stats["commonest"] = [
            {"value": disclosure.value(column.name, text), "count": count}
            for text, count in counts.most_common(MOST)
            if count > 1
        ]


def _formats_of(column: ColumnState, values: Values, personal: bool) -> list[dict[str, Any]]:
    of, written = column.identity[0].type, values.written
    if of.temporal:
        if not is_parsed(column):
            return []
        return _formats(written, lambda shape: _date_format(shape, column.spec.formats or ()), {})
    if column.spec.type == "email":
        return []
    if personal or (column.kind and column.kind.personal):
        return _formats(written, shapes.shape, None)
    if is_parsed(column):
        return _formats(written, _number_shape, values.readings)
    has_digits = of == ex.TEXT and sum("1" in text.translate(_ONES) for text in written[::20]) > len(written) / 40
    return _formats(written, shapes.shape, None) if has_digits else []


def _formats(
    written: Sequence[str], label: Callable[[str], str | None], read: Mapping[str, str] | None
) -> list[dict[str, Any]]:
    """Group the texts by the `label` of their shapes. Without `read` no example is given; with values, no label."""
    shapes = "\0".join(written).translate(_ONES).split("\0")  # Several times quicker than one by one.
    shapes = shapes if len(shapes) == len(written) else [text.translate(_ONES) for text in written]
    examples = dict(zip(shapes, written, strict=True))
    groups: dict[str, dict[str, Any]] = {}
    for shape, count in Counter(shapes).most_common(200):
        if (name := label(shape.strip())) is not None:
            example = examples[shape]
            shown = {"written": example.strip()} if read is not None else {}
            shown |= {"read": read[example]} if read else {"format": name}
            groups.setdefault(name, {"count": 0, **shown})["count"] += count
    return sorted(groups.values(), key=lambda one: -one["count"])[:MOST]


def _date_format(shape: str, formats: Sequence[str]) -> str | None:
    def pattern(spelled: str) -> str:
        return date_forms.SERIAL if spelled == date_forms.EXCEL else date_forms.compile_format(spelled)[0]

    return " | ".join(one for one in formats if re.fullmatch(pattern(one), shape.lower())) or None


def _number_shape(shape: str) -> str:
    """Whatever its size: `1.1,1` stands for every number with points between its thousands and a decimal comma."""
    return re.sub(r"(\D1)\1+", r"\1", re.sub("1+", "1", shape))
