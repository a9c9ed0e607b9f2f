"""Signs that neighbouring columns hold one sort of value, so that their headers are values too."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import mean

from lakewash.messages import Message
from lakewash.reshape.signs.sample import (
    Sample,
    SampleColumn,
    Sign,
    commonest_share,
    is_field_name,
    kind_of_cell,
    outline,
)
from lakewash.reshape.signs.series import (
    MOST_COMPARED,
    YEAR,
    are_parts_of_one,
    unpivot_settings,
)
from lakewash.rules.hints import hints, names_label, words
from lakewash.runtime.headers import header_form, is_summary

_CLASSES = (
    "hombres mujeres varones homens mulheres male female males females men women boys girls norte sur este oeste "
    "north south east west rural urban urbano"
)
"""Headers that are plainly values of one field."""
_UNIT = re.compile(r"[(\[]([^\d()A-Z][^\d()]{0,7}|[A-Z][a-z/][^()]{0,5})[)\]]$")
_UNIT_WORD = re.compile(r"[ _](%|per(?= )|pct|mm|cm|km|kg|kwh|deg[cf]|[°º][cf]|days|hours|dias|horas)(?: |$)", re.I)


def find_alike_columns(sample: Sample) -> Iterator[Sign]:
    """Neighbouring columns that hold the same sort of value, under headers that do not read as names of fields."""
    for run in _runs_of_alike(sample):
        names = [column.name for column in run]
        if len(run) < 2 or not any(column.values for column in run):
            continue
        likeness = mean(likeness_of(left, right) for left, right in pairwise(run[:MOST_COMPARED]))
        share = len(run) / sample.width
        strength = 0.3 * likeness + 0.35 * share + 0.04 * min(len(run) - 3, 5)
        strength += 0.25 * _header_likeness(names) - 0.55 * _share_of_fields(names)
        kind = Counter(column.kind for column in run).most_common(1)[0][0]
        if len(set().union(*(column.distinct for column in run))) <= 2 or kind == "date":  # Usually fields.
            strength -= 0.2
        elif kind == "text":  # Fields seldom share their words.
            strength += 0.15 * likeness
        if len(run) == 2 or (len(run) < 5 and likeness < 0.45):
            strength -= 0.1
        if all(hints(name, _CLASSES) for name in names):
            strength += 0.2
        if all(are_parts_of_one(name, len(run), share) for name in names):
            continue
        step = unpivot_settings(sample, run, "name", is_series=False)
        if step["leave_out"] and len(run) > 2:  # Only like things are added up.
            strength += 0.15
        evidence = Message("untidy_alike", columns=len(run), first=run[0].name, last=run[-1].name)
        yield Sign({"unpivot": step}, evidence, min(strength, 0.85))


def _share_of_fields(names: Sequence[str]) -> float:
    """The share of headers whose own words name a field: `price list` does, and `price Madrid` does not."""
    shared = _shared_words(names)
    own_parts = [" ".join(word for word in words(name) if word not in shared) for name in names] if shared else names
    return mean(map(is_field_name, own_parts))


def _runs_of_alike(sample: Sample) -> Iterator[list[SampleColumn]]:
    """Split the columns wherever one is unlike those before it."""
    run: list[SampleColumn] = []
    counts_few = sum(column.is_counter for column in sample.columns) < sample.width / 2
    for position, column in enumerate(sample.columns):
        if _stands_apart(column, position) or (column.is_counter and counts_few):
            yield _trimmed(run)
            run = []
            continue
        before = [other for other in run[-6:] if other.values]
        if before and column.values and max(likeness_of(other, column) for other in before) < 0.3:
            yield _trimmed(run)
            run = []
        run.append(column)
    yield _trimmed(run)


def _stands_apart(column: SampleColumn, position: int) -> bool:
    """Whether a column identifies or sums up its row, and so is never one of the values."""
    is_key = len(column.distinct) == len(column.cells) if column.kind == "text" else column.is_sorted
    if position == 0 and (is_key or column.kind == "date" or header_form(column.name) in ("unnamed 9", "column 9")):
        return True
    name, _, _ = column.name.partition("[")  # Without a mark such as `[note 2]`.
    return is_summary(name) or (names_label(name) and len(name) > 3) or hints(name, "index")


def _trimmed(run: list[SampleColumn]) -> list[SampleColumn]:
    """A run less the columns at its ends that are empty, are named as fields when the rest are not, or fit poorly."""
    has_fields = sum(is_field_name(column.name) for column in run) > len(run) / 3
    belongs = [bool(column.values) and (has_fields or not is_field_name(column.name)) for column in run]
    if not any(belongs):
        return []
    run = run[belongs.index(True) : len(run) - belongs[::-1].index(True)]
    for _ in range(2):
        while len(run) > 3 and _fits_poorly(run[0], run[1:7]):
            run = run[1:]
        run = run[::-1]
    return run


def _fits_poorly(column: SampleColumn, others: Sequence[SampleColumn]) -> bool:
    """Whether a column is much less like the others than they are like each other, in its values or its header."""
    likeness = max(likeness_of(column, other) for other in others)
    own_words = {word + ending for word in words(column.name) for ending in ("", "s", "es")}
    if len(others) < 6 and likeness < 0.9 and _shared_words([other.name for other in others]) - own_words:
        return True
    return likeness < min(0.55, *(likeness_of(left, right) - 0.2 for left, right in pairwise(others)))


def _shared_words(names: Sequence[str]) -> set[str]:
    return set.intersection(*(set(words(name)) for name in names))


def likeness_of(left: SampleColumn, right: SampleColumn) -> float:
    """How much two columns hold the same sort of value, from 0 to 1."""
    if not (left.values and right.values):
        return 0.5
    if _unit(left) != _unit(right):
        return 0
    if _are_alike_row_by_row(left, right):
        return 0.8
    if left.kind != right.kind:
        return 0
    if left.kind == "number" and left.numbers and right.numbers:
        if _symbols(left) != _symbols(right) or abs(left.text_share - right.text_share) > 0.3:
            return 0
        (low, high), (other_low, other_high) = _usual_range(left), _usual_range(right)
        span = max(high, other_high) - min(low, other_low)
        overlap = (min(high, other_high) - max(low, other_low)) / span if span else 1
        return min(0.5 + overlap, 1) if overlap >= 0 else 0.35
    shared = len(left.distinct & right.distinct) / min(len(left.distinct), len(right.distinct))
    if left.kind != "text":
        return max(shared, 0.5)
    outlines = [{outline(value) for value in column.values[:MOST_COMPARED]} for column in (left, right)]
    is_same_code = outlines[0] == outlines[1] and all("9" in form for form in outlines[0])
    is_named_alike = bool(_shared_words([left.name, right.name]) and outlines[0] & outlines[1])
    return max(min(1.5 * shared, 1), 0.6 if is_same_code else 0, 0.35 if is_named_alike else 0)


def _unit(column: SampleColumn) -> str | None:
    unit = _UNIT.search(column.name) or _UNIT_WORD.search(column.name)
    return unit[1] if unit else None


def _are_alike_row_by_row(left: SampleColumn, right: SampleColumn) -> bool:
    """Whether both mix numbers and text, and have the same kind in the same rows."""
    pairs = zip(left.cells[:MOST_COMPARED], right.cells, strict=False)
    kinds = [(kind_of_cell(cell), kind_of_cell(other)) for cell, other in pairs if cell and other]
    kinds = [pair for pair in kinds if "missing" not in pair]
    return len(kinds) > 3 and commonest_share(kinds) < 0.9 and all(kind == other for kind, other in kinds)


def _symbols(column: SampleColumn) -> set[str]:
    return set("%€$£¥").intersection("".join(column.values[:5]))


def _usual_range(column: SampleColumn) -> tuple[float, float]:
    tenth = len(column.numbers) // 10
    return column.numbers[tenth], column.numbers[-1 - tenth]


def _header_likeness(names: Sequence[str]) -> float:
    """How much headers are written as the values of one column would be, from 0 to 1."""
    tokens = Counter(token for name in names for token in set(words(name)))
    shared_word = max(tokens.values(), default=0) / len(names)
    with_years = mean(bool(YEAR.search(name)) for name in names)
    with_digits = mean(name[:1].isdigit() or name[:1] in "<>" for name in names)
    codes = mean(len(name) <= 5 and not name.islower() for name in names)
    written_for_programs = mean("_" in name or bool(re.search("[a-z][A-Z][a-z]", name)) for name in names)
    return (
        max(shared_word if shared_word > 0.6 else 0, with_years, with_digits, codes, 0.4) - 0.5 * written_for_programs
    )
