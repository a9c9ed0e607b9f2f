"""What each column looks like in a sample of the rows: its spread, its commonest values and how they are written."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypedDict

from lakewash import expr as ex
from lakewash.engines.table import Selection, Table
from lakewash.expr import Expr
from lakewash.pipeline import sampling
from lakewash.pipeline.histograms import Histogram, histogram
from lakewash.pipeline.lane import Lane
from lakewash.pipeline.program import Program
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
        read, written = f"read {i}", f"written {i}" if _is_parsed(lane) else f"read {i}"
        values = {row[written]: row[read] for row in found if row[read] is not None}
        texts = sorted(row[written] for row in found if row[read] is not None)
        bounds = [statistics.get(lane.name, {}).get(name) for name in ("low", "high")]
        of_parent = lane.parent is not None and (
            portraits[lane.parent.name]["personal"] if lane.parent.name in portraits else _sounds_personal(lane.parent)
        )
        portraits[lane.name] = _portrait(lane, texts, values, [float(one) for one in bounds if one], of_parent)
    return Sample(rows=len(found), columns=portraits)


def _shown(program: Program) -> dict[int, Lane]:
    return {i: lane for i, lane in enumerate(program.lanes) if not lane.hidden and not lane.value.type.opaque}


def _is_parsed(lane: Lane) -> bool:
    return lane.kind is not None and lane.original.type == ex.TEXT


def _travelling(value: Expr) -> Expr:
    """Short, and in no time zone."""
    if value.type.temporal:
        return ex.epoch_days(value) if value.type == ex.DATE else ex.epoch_micros(value)
    return ex.substring(ex.to_text(value), 0, LONGEST)


def _portrait(lane: Lane, written: list[Any], read: Mapping[Any, Any], bounds: list[float], personal: bool) -> Portrait:
    of, values = lane.identity[0].type, [read[one] for one in written]
    portrait = Portrait(personal=False, values=len(values), histogram=None, commonest=[], formats=[])
    if of.temporal:
        portrait["histogram"] = histogram([one / (1 if of == ex.DATE else ex.DAY) for one in values])
        if _is_parsed(lane):
            portrait["formats"] = _formats(written, lambda shape: _date_format(shape, lane.spec.formats or ()), {})
    elif personal or _is_personal(lane, values):
        portrait["personal"] = True
        portrait["formats"] = [] if lane.spec.type == "email" else _formats(written, _code_shape, None)
    else:
        counts = Counter(values)
        portrait["commonest"] = [{"value": text, "count": n} for text, n in counts.most_common(MOST) if n > 1]
        if of.numeric and len(counts) > MOST:
            portrait["histogram"] = histogram([*map(float, values)], bounds)
        if _is_parsed(lane):
            portrait["formats"] = _formats(written, _number_shape, read)
        elif of == ex.TEXT and sum("1" in text.translate(_ONES) for text in values[::20]) > len(values) / 40:
            portrait["formats"] = _formats(written, _code_shape, None)
    return portrait


def _is_personal(lane: Lane, values: Sequence[str]) -> bool:
    """By its type; by its name, unless the values are plainly words; or by the values alone."""
    if lane.kind and lane.kind.personal:
        return True
    some = values[:: len(values) // 50 + 1]
    if lane.identity[0].type.numeric:
        wholes = [re.sub(r"\.0+$", "", text) for text in some]
        if names_measure(lane.source) or not all(text.lstrip("-").isdigit() for text in wholes):
            return False
        lengths = Counter(len(text) for text in wholes if len(text) >= 8)
        by_values = max(lengths.values(), default=0) > len(some) / 2
    else:
        by_values = sum(scrubbed(text) != text for text in some) > len(some) / 3
    return by_values or (_sounds_personal(lane) and any(re.search(r"@|(\d\D?){5}", text) for text in values))


def _sounds_personal(lane: Lane) -> bool:
    return bool(lane.kind and lane.kind.personal) or hints(f"{lane.source} {lane.name}", _PERSONAL_NAMES)


def _formats(
    written: Sequence[str], label: Callable[[str], str | None], read: Mapping[str, str] | None
) -> list[dict[str, Any]]:
    """Group the texts by the `label` of their shapes. Without `read` no example is given; with values, no label."""
    shapes = "\0".join(text.replace("\0", "") for text in written).translate(_ONES).split("\0") if written else []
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
