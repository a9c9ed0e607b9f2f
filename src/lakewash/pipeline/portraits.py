"""What each column looks like in a sample of the rows: its spread, its commonest values and how they are written."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple, TypedDict

from lakewash import expr as ex
from lakewash.engines.table import Selection, Table
from lakewash.expr import Expr
from lakewash.pipeline import sampling
from lakewash.pipeline.histograms import Histogram, histogram
from lakewash.pipeline.lane import Lane
from lakewash.pipeline.program import Program
from lakewash.pipeline.quality import role
from lakewash.rules import date_forms
from lakewash.rules.hints import hints, names_measure
from lakewash.rules.masks import scrubbed

MOST = 5
LONGEST = 120
_ONES = str.maketrans("023456789", "1" * 9)
_PERSONAL_NAMES = (
    "dni nie nif cif cpf cnpj nss ssn pasaporte passaporte passport documento identidad id_personal email correo mail "
    "phone telephone tel telf tlf tfno movil mobile telefono telefone celular iban ccc cuenta conta account "
    "tarjeta card"
)


class Portrait(TypedDict):
    """Of the values as read, before any is cleared, capped or filled."""

    personal: bool
    """It holds IDs, contacts or accounts, whatever type the plan gives it; so only their shapes are told."""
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


def sitters(program: Program) -> Selection:
    """The rows to set aside. Nothing of a hidden column is among them."""
    columns = {f"read {i}": lane.identity[0] for i, lane in _shown(program).items()}
    columns |= {f"written {i}": lane.original for i, lane in _shown(program).items() if _is_parsed(lane)}
    return sampling.candidates(columns, sampling.sample_size(len(program.lanes)))


def portray(program: Program, set_aside: Table[Any], rows: int, statistics: Mapping[str, Mapping[str, str]]) -> Sample:
    columns = {name: _travelling(one) for name, one in set_aside.columns.items()}
    found = sampling.drawn(set_aside, columns, sampling.sample_size(len(program.lanes)), rows)
    portraits: dict[str, Portrait] = {}
    for i, lane in _shown(program).items():
        read = found[f"read {i}"]
        written, values = found.get(f"written {i}", read), [one for one in read if one is not None]
        present = Values(
            values, sorted(compress(written, (one is not None for one in read))), dict(zip(written, read, strict=True))
        )
        if _is_personal(lane, values) or (lane.parent and _was_personal(lane.parent, portraits)):
            portraits[lane.name] = _shapes_only(lane, present)
        else:
            bounds = [float(one) for name in ("low", "high") if (one := statistics.get(lane.name, {}).get(name))]
            portraits[lane.name] = _portrait(lane, present, role(program, lane), bounds)
    return Sample(rows=len(found["lot"]), columns=portraits)


def _shown(program: Program) -> dict[int, Lane]:
    return {i: lane for i, lane in enumerate(program.lanes) if not lane.hidden and not lane.value.type.opaque}


def _is_parsed(lane: Lane) -> bool:
    return lane.kind is not None and lane.original.type == ex.TEXT


def _travelling(value: Expr) -> Expr:
    """Short, and in no time zone."""
    if value.type.temporal:
        return ex.epoch_days(value) if value.type == ex.DATE else ex.epoch_micros(value)
    return ex.substring(ex.to_text(value), 0, LONGEST)


def _shapes_only(lane: Lane, values: Values) -> Portrait:
    formats = [] if lane.spec.type == "email" else _formats(values.written, _code_shape, None)
    return Portrait(personal=True, values=len(values.read), histogram=None, commonest=[], formats=formats)


def _portrait(lane: Lane, values: Values, its_role: str, bounds: list[float]) -> Portrait:
    of, read, written = lane.identity[0].type, values.read, values.written
    portrait = Portrait(personal=False, values=len(read), histogram=None, commonest=[], formats=[])
    if of.temporal:
        portrait["histogram"] = histogram([*map(float, read)] if of == ex.DATE else [one / ex.DAY for one in read])
        if _is_parsed(lane):
            portrait["formats"] = _formats(written, lambda shape: _date_format(shape, lane.spec.formats or ()), {})
        return portrait
    counts = Counter(sorted(read))
    if its_role == "number" and len(counts) > MOST:
        portrait["histogram"] = histogram([*map(float, read)], bounds)
    if not portrait["histogram"] and its_role != "identifier":
        portrait["commonest"] = [{"value": text, "count": n} for text, n in counts.most_common(MOST) if n > 1]
    if _is_parsed(lane):
        portrait["formats"] = _formats(written, _number_shape, values.readings)
    elif of == ex.TEXT and sum("1" in text.translate(_ONES) for text in written[::20]) > len(written) / 40:
        portrait["formats"] = _formats(written, _code_shape, None)
    return portrait


def _was_personal(parent: Lane, portraits: Mapping[str, Portrait]) -> bool:
    return portraits[parent.name]["personal"] if parent.name in portraits else _sounds_personal(parent)


def _is_personal(lane: Lane, values: Sequence[str]) -> bool:
    """By its type; by its name, unless the values are plainly words; or by the values alone."""
    if lane.kind and lane.kind.personal:
        return True
    if lane.identity[0].type.temporal:
        return False
    some = sorted(values)[:: len(values) // 50 + 1]
    if lane.identity[0].type.numeric:
        wholes = [text.rstrip("0").removesuffix(".") if "." in text else text for text in some]
        if names_measure(lane.source) or not all(text.lstrip("-").isdigit() for text in wholes):
            return False
        lengths = Counter(len(text) for text in wholes if len(text) >= 8)
        by_values = max(lengths.values(), default=0) > len(some) / 2
    else:
        by_values = sum(scrubbed(text) != text for text in some) > len(some) / 3
    if by_values or not _sounds_personal(lane):
        return by_values
    return not values or any(re.search(r"@|(\d\D?){5}", text) for text in values)


def _sounds_personal(lane: Lane) -> bool:
    return bool(lane.kind and lane.kind.personal) or hints(f"{lane.source} {lane.name}", _PERSONAL_NAMES)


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


def _code_shape(shape: str) -> str:
    """Every digit as 9 and every letter as A or a."""
    return "".join("9" if c.isnumeric() else "A" if c.isupper() else "a" if c.isalpha() else c for c in shape[:40])
