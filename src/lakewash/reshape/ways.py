"""Suggest ways to reshape a table that looks untidy, from its first rows.

The finders in `signs` each propose one step. A way is a chain of them: every step is tried on the rows, and the next
is sought in what it makes. So a way that is suggested is one that runs.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import polars as pl
from pydantic import ValidationError

from lakewash.errors import LakewashError
from lakewash.messages import Message
from lakewash.plan.reshape import Step
from lakewash.reshape.polars_frames import PolarsFrames
from lakewash.reshape.signs import alike, cells, groups, rows, series
from lakewash.reshape.signs.sample import LIKELY, Sample, Sign
from lakewash.reshape.steps import reshape_frame
from lakewash.runtime.reshape import MOST_COLUMNS, free_names

MOST_WAYS = 3
_MOST_ROWS = 300
_FEWEST_ROWS = 40
_MOST_CELLS = 12_000
_MOST_BYTES = 2_000_000
_POSSIBLE = 0.35
"""The least strength of a sign that is offered as another way, in a table that a likely one shows to be untidy."""
_FURTHER = 0.55
"""The least strength of a step that follows others."""
_TURN = 0.6
"""The strength at which a transpose comes before an unpivot."""
_SURE = 0.8
"""Likewise if the headers are periods, and the least strength of an unpivot that follows a transpose."""
_NARROWER = 0.85
"""The share of its columns that a table which was turned may keep after an unpivot, if that is to be suggested."""
_DEEPEST = 4
"""How many levels of lists within lists are followed."""

_Finder = Callable[[Sample], Iterable[Sign]]
_WIDE: list[_Finder] = [series.find_series, groups.find_groups, alike.find_alike_columns]


@dataclass(frozen=True)
class Way:
    """One way to reshape a table, and what it makes of the table's first rows. Both frames hold unmasked text."""

    steps: Sequence[Step]
    evidence: Sequence[Message]
    """Why each step is suggested. It names columns, and quotes no other value."""
    before: pl.DataFrame
    after: pl.DataFrame
    header_row: int | None = None
    """The `read.header_row` that the steps need, if the file was read with another."""


def rows_to_sample(columns: int) -> int:
    """How many rows of a table so wide `suggest_ways` looks at. Give it one more, to show that there are more."""
    return min(max(_MOST_CELLS // max(columns, 1), _FEWEST_ROWS), _MOST_ROWS)


def suggest_ways(
    table: pl.DataFrame, *, in_order: bool = True, header_row: int | None = None, part: str | None = None
) -> list[Way]:
    """Return up to three ways to reshape a table, the likeliest first, or none if it looks tidy.

    Args:
        table: The table, or its first rows.
        in_order: Whether the order of its rows means anything, as in a file.
        header_row: For a file with nothing above its table, 1 if it was read with a header and 0 if not. A way may
            then need the other.
        part: The column that says which sheet each row is from, if there are several. No step crosses between them.

    Example:
        >>> table = pl.DataFrame({"account": ["rent", "pay"], "2022": [1, 2], "2023": [3, 4], "2024": [5, 6]})
        >>> suggest_ways(table)[0].after.row(0, named=True)
        {'account': 'rent', 'year': '2022', 'value': '1'}
    """
    text = _first_rows_as_text(table)
    if text.is_empty():
        return []
    search = _Search(is_whole=text.height == table.height, in_order=in_order, part=part)
    start = Way([], [], text, text)
    ways = list(search.records(start, header_row)) or list(search.ways(start))
    is_turned = bool(ways and ways[0].steps[0].transpose)
    if header_row == 0 and not part and text.height > 1 and (is_turned or _starts_with_series(text)):
        named = text.slice(1).rename(dict(zip(text.columns, free_names(_first_row(text), []), strict=True)))
        ways = list(search.ways(Way([], [], named, named, header_row=1))) or ways
    different: list[Way] = []
    for way in ways:
        if not any(way.after.rows() == other.after.rows() for other in different):
            different.append(way)
    return different[:MOST_WAYS]


def _first_rows_as_text(table: pl.DataFrame) -> pl.DataFrame:
    """The rows that are looked at, with objects and lists as JSON. Long cells make them fewer."""
    if table.is_empty() or table.width > MOST_COLUMNS:
        return pl.DataFrame()
    text = table.head(rows_to_sample(table.width))
    typed = [name for name, dtype in text.schema.items() if dtype != pl.String]
    if typed:
        text = PolarsFrames().cast(text.lazy(), dict.fromkeys(typed, "string")).collect()
    sizes = text.select(pl.sum_horizontal(pl.all().str.len_bytes()).cum_sum()).to_series()
    return text.filter(sizes <= _MOST_BYTES)


def _first_row(table: pl.DataFrame) -> list[str]:
    return [(cell or "").strip() or name for name, cell in table.row(0, named=True).items()]


def _starts_with_series(table: pl.DataFrame) -> bool:
    """Whether the first row of a file that was read without a header counts its columns, and so is its header."""
    first, *others = _first_row(table)
    numbers = sorted({int(name) for name in others if name.isdecimal() and len(name) < 6})
    if len(numbers) < max(3, len(others) - 2) or first.isdecimal():
        return False
    return len({following - number for number, following in pairwise(numbers)}) == 1


@dataclass(frozen=True)
class _Search:
    """The search for the ways of one table."""

    is_whole: bool
    in_order: bool
    part: str | None

    def records(self, start: Way, header_row: int | None) -> Iterator[Way]:
        """The way for a file of records that are written one under another, if it is one."""
        if not self.in_order or self.part or start.after.width > 2:
            return
        for sign in rows.find_records(self._sample(start), has_header=header_row != 0):
            if sign.header_row is None:
                yield from self._then(start, sign)
            elif header_row is not None:
                lines = pl.concat([pl.DataFrame({name: [name] for name in start.after.columns}), start.after])
                lines.columns = [f"column_{number}" for number in range(1, lines.width + 1)]
                yield from self._then(Way([], [], lines, lines, header_row=0), sign)

    def ways(self, start: Way) -> Iterator[Way]:
        """All the ways, the likeliest first."""
        sample = self._sample(start)
        nested = list(self._unnested(start, sample))
        if nested:
            yield from nested
            return

        on_its_side = _ranked(sample, [rows.find_table_on_its_side]) if self.in_order and not self.part else []
        labelled = start
        for finder in (rows.find_sections, rows.find_labels_written_once) if self.in_order else ():
            for sign in _ranked(sample, [finder], LIKELY):
                labelled = next(self._then(labelled, sign), labelled)
                sample = self._sample(labelled)

        signs = _ranked(sample, [*_WIDE, rows.find_named_values, cells.find_lists])
        signs = [_as_groups(sign, signs) for sign in signs]
        if labelled.steps:  # Enough in itself, unless there is good reason to go on.
            signs = [
                sign if "explode" not in sign.step and sign.strength >= _FURTHER else replace(sign, strength=_POSSIBLE)
                for sign in signs
            ]
        options = [(sign, labelled) for sign in signs]
        for sign in on_its_side:
            # An unpivot would put all its fields in one column, so headers count against it only if they are periods.
            has_periods = any(other.evidence.id == "untidy_periods" for other in signs)
            if sign.strength >= (_SURE if has_periods or labelled.steps else _TURN):
                options.append((replace(sign, strength=float("inf")), start))
            elif not labelled.steps:
                options.append((sign, start))
        options.sort(key=lambda option: -option[0].strength)
        likely = [way for sign, before in options[:5] if sign.strength >= LIKELY for way in self._finish(before, sign)]
        if labelled.steps:
            likely.insert(min(len(likely), 1), labelled)
        yield from likely
        if likely and len(likely) < MOST_WAYS:
            yield from (
                way for sign, before in options[:5] if sign.strength < LIKELY for way in self._then(before, sign)
            )

    def _finish(self, before: Way, sign: Sign) -> Iterator[Way]:
        """The way that ends with a sign's step. A table that was turned may then show a series in its headers."""
        for way in self._then(before, sign):
            if "transpose" in sign.step:
                for wide in _ranked(self._sample(way), [series.find_series, groups.find_groups], _SURE)[:1]:
                    turned_again = self._then(way, wide)
                    # Among many fields, a few have names that differ only by a year.
                    yield from (long for long in turned_again if long.after.width <= _NARROWER * way.after.width)
            yield way

    def _unnested(self, way: Way, sample: Sample, depth: int = 0) -> Iterator[Way]:
        """The ways for JSON. Each follows one list, since a second would multiply its rows."""
        flat = way
        for sign in cells.find_objects(sample):
            flat = next(self._then(way, sign), way)
            sample = self._sample(flat)
        lists = _ranked(sample, [cells.find_json_lists]) if depth < _DEEPEST else []
        if depth:  # Only the lists inside the items that were just made into rows.
            exploded = [name for step in way.steps if step.explode for name in step.explode.columns][-1]
            lists = [sign for sign in lists if sign.step["explode"]["columns"][0].startswith(exploded)][:1]
        deeper = [
            next(self._unnested(long, self._sample(long), depth + 1))
            for sign in lists[:MOST_WAYS]
            for long in self._then(flat, sign)
        ]
        # A list of plain values, such as tags, is not worth more rows if there were objects to flatten.
        is_enough = flat is not way and not any(sign.strength >= cells.OF_OBJECTS for sign in lists)
        yield from deeper[: 0 if is_enough else MOST_WAYS - 1]
        if flat.steps:
            yield flat
        yield from deeper[0 if is_enough else MOST_WAYS - 1 :]

    def _then(self, way: Way, sign: Sign) -> Iterator[Way]:
        """Yield the way with one more step, unless that step fails on the rows or leaves none."""
        table = way.after
        try:
            step = self._within_parts(Step.model_validate(sign.step))
            if step.pivot and step.pivot.every and not self.is_whole:
                table = table.head(table.height - table.height % step.pivot.every)
            after = reshape_frame(table, [step])
        except (LakewashError, ValidationError):
            return
        if not after.is_empty():
            after = after.head(rows_to_sample(after.width))
            yield replace(way, steps=[*way.steps, step], evidence=[*way.evidence, sign.evidence], after=after)

    def _sample(self, way: Way) -> Sample:
        return Sample.of([column for column in way.after if column.name != self.part], self.is_whole)

    def _within_parts(self, step: Step) -> Step:
        """The step with the sheet's column, which the finders do not see, as its group or among what it keeps."""
        by_position = step.fill_down or step.sections
        if self.part and by_position:
            by_position.within = [self.part]
        if self.part and step.unpivot and step.unpivot.keep is not None:
            step.unpivot.keep = [self.part, *step.unpivot.keep]
        return step


def _as_groups(sign: Sign, signs: Sequence[Sign]) -> Sign:
    """Alike columns as repeating groups, if their headers show those. Two measures must not share one column."""
    if sign.evidence.id == "untidy_alike":
        alike = sign.step["unpivot"].get("columns")
        for other in signs:
            if other.of_unlike_fields and list(other.of_unlike_fields) == alike:
                return replace(other, strength=max(sign.strength, other.strength))
    return sign


def _ranked(sample: Sample, finders: Iterable[_Finder], least: float = _POSSIBLE) -> list[Sign]:
    """The signs that those finders see, the strongest first."""
    signs = [sign for finder in finders for sign in finder(sample) if sign.strength >= least]
    return sorted(signs, key=lambda sign: -sign.strength)
