"""What each column looks like in a sample of the rows: its spread, its commonest values and how they are written."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple, TypedDict

from lakewash import expr as ex
from lakewash.pipeline.disclosure import Disclosure
from lakewash.pipeline.histograms import BINS, Histogram, histogram
from lakewash.pipeline.lane import Lane
from lakewash.pipeline.program import Program
from lakewash.pipeline.quality import role
from lakewash.pipeline.sampling import SampledColumn, is_parsed
from lakewash.rules import date_forms, shapes

MOST = 5
_ONES = str.maketrans("023456789", "1" * 9)


class Portrait(TypedDict):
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


class Sample(TypedDict):
    rows: int
    columns: dict[str, Portrait]


class Values(NamedTuple):
    """Those of a column's sample that could be read."""

    read: list[Any]
    written: list[str]
    readings: Mapping[str, str]


def portray(
    program: Program,
    sample: Mapping[Lane, SampledColumn],
    statistics: Mapping[str, Mapping[str, str]],
    disclosure: Disclosure,
) -> dict[str, Portrait]:
    """Each sampled column's portrait, with only what the `disclosure` lets it show."""
    portraits = {}
    for lane, column in sample.items():
        values = Values(
            [value for value in column.read if value is not None],
            sorted(compress(column.written, (value is not None for value in column.read))),
            dict(zip(column.written, column.read, strict=True)),
        )
        personal = disclosure.is_personal(lane.name)
        portrait = Portrait(personal=personal, values=len(values.read), histogram=None, commonest=[], formats=[])
        if not personal:
            bounds = [float(bound) for name, bound in statistics.get(lane.name, {}).items() if name in ("low", "high")]
            _add_values(portrait, lane, values, role(program, lane), bounds, disclosure)
        for found in _formats_of(lane, values, personal):
            examples = {part: disclosure.value(lane.name, found[part]) for part in ("written", "read") if part in found}
            portrait["formats"].append(found | examples)
        portraits[disclosure.name(lane.name)] = portrait
    return portraits


def _add_values(
    portrait: Portrait, lane: Lane, values: Values, its_role: str, bounds: list[float], disclosure: Disclosure
) -> None:
    """A histogram of dates or of many numbers, and otherwise the commonest values."""
    of = lane.identity[0].type
    counts = Counter(sorted(values.read))
    if disclosure.shows_spread(lane.name) and (of.temporal or (its_role == "number" and len(counts) > MOST)):
        unit = ex.DAY if of.temporal and of != ex.DATE else 1
        numbers = [float(value) / unit for value in values.read]
        if disclosure.is_open(lane.name):
            portrait["histogram"] = histogram(numbers, bounds)
        else:  # Wide bins, whose edges tell little of the smallest and the largest value.
            portrait["histogram"] = histogram(
                numbers, bounds, min(BINS, len(numbers) // shapes.SHARED_BY), to_the_ends=False
            )
    if not portrait["histogram"] and not of.temporal and its_role != "identifier":
        portrait["commonest"] = [
            {"value": disclosure.value(lane.name, text), "count": count}
            for text, count in counts.most_common(MOST)
            if count > 1
        ]


def _formats_of(lane: Lane, values: Values, personal: bool) -> list[dict[str, Any]]:
    of, written = lane.identity[0].type, values.written
    if of.temporal:
        if not is_parsed(lane):
            return []
        return _formats(written, lambda shape: _date_format(shape, lane.spec.formats or ()), {})
    if lane.spec.type == "email":
        return []
    if personal or (lane.kind and lane.kind.personal):
        return _formats(written, shapes.shape, None)
    if is_parsed(lane):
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
