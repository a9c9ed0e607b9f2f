"""Find the rows whose numbers add up the rows above them, and weigh how unlikely that is to be chance."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

SCALE = 10_000
"""Amounts are whole numbers of ten-thousandths, so that they add up exactly."""
WINDOW = 30
"""How many of the rows above a possible total are looked at one by one."""

_CENT = SCALE // 100
_DEEPEST_LEVEL = 5
"""How many levels of subtotals are followed."""
_FREE_START_PENALTY = 1000
"""Divides the odds of a group that could start on any row, since one of many starts may fit by chance."""
_REPEAT_ODDS = 0.5
"""For a row that only repeats a number, as the subtotal of one row does. No label alone makes that a total."""


class Label(IntEnum):
    """How plainly a row calls itself a total."""

    NONE = 0
    MENTIONS = 1
    """`Total North`, but also `Total Energies`."""
    EXACT = 2


class Row(NamedTuple):
    """A row of the table. `amounts` and `sums_above` have one item for each column of numbers."""

    position: int
    """Its place among the table's rows, from 0."""
    line: int
    label: int
    """A `Label`."""
    cells: Sequence[str | None]
    amounts: Sequence[float | None]
    sums_above: Sequence[float]


@dataclass(frozen=True)
class Match:
    """A row that adds up the rows from `start` to itself in at least one column."""

    row: Row
    start: int
    odds: float
    """Roughly one in how many ordinary rows would add up as well. It is 0 for a sum of zeros."""
    independent_columns: int
    """How many columns add up. Those in proportion, such as an amount and its tax, count as one."""
    other_numbers: int
    """How many of its numbers do not add up."""


@dataclass(frozen=True)
class _GroupStart:
    """The first row of a group, with the sums and the number of the detail rows before it."""

    position: int
    detail_rows: int
    sums: Sequence[float]
    unlabelled_sums: Sequence[float]
    """The same, less the rows that are labelled as totals and do not add up."""


class _Group(NamedTuple):
    """A match and its level: 0 for a subtotal of detail rows, 1 for a total of such groups, and so on."""

    level: int
    match: Match


def find_matches(rows: Mapping[int, Row], candidates: Iterable[int]) -> list[Match]:
    """Return the candidates that add up a group of rows, leaving out the earlier matches.

    `rows` has each candidate by its position, with the `WINDOW` rows above it and the one below.
    """
    matcher = _Matcher(rows)
    for position in sorted(candidates):
        matcher.try_row(rows[position])
    return list(matcher.matches.values())


def turn_upside_down(first_rows: Sequence[Row], height: int, column_sums: Sequence[float]) -> dict[int, Row]:
    """Return a table's first rows with the positions and sums above that they would have if it were reversed."""
    rows = {}
    for index, row in enumerate(first_rows):
        position = height - 1 - index
        column_sums = _minus(column_sums, [amount or 0 for amount in row.amounts])
        rows[position] = row._replace(position=position, sums_above=column_sums)
    return rows


class _Matcher:
    """A walk down a table that remembers where each open group of rows began.

    A subtotal closes its group, and a total of a higher level closes the groups under it too.
    """

    def __init__(self, rows: Mapping[int, Row]) -> None:
        self.rows = rows
        self.matches: dict[int, Match] = {}
        zeros = [0.0] * len(next(iter(rows.values())).amounts)
        self._matched_sums = zeros
        self._unmatched_label_sums = zeros
        self._starts = [_GroupStart(0, 0, zeros, zeros)] * (_DEEPEST_LEVEL + 1)
        self._after_unmatched_label: _GroupStart | None = None

    def try_row(self, row: Row) -> None:
        """Record a match if the row adds up a group above it. Rows must be tried from the top down."""
        is_one_group = not (row.label or self.matches or self._after_unmatched_label)
        if is_one_group and not _agreeing_columns(row, row.sums_above, rounding_of(row.position)):
            return  # The usual row, which could only add up all those above it, and does not.
        group = self._best_open_group(row) or self._any_group(row) or self._whole_column(row)
        if group:
            self.matches[row.position] = group.match
            self._matched_sums = _plus(self._matched_sums, row.amounts)
            closed_levels = min(group.level + 1, _DEEPEST_LEVEL)
            self._starts[:closed_levels] = [self._start_after(row)] * closed_levels
            self._after_unmatched_label = None
        elif row.label:
            self._unmatched_label_sums = _plus(self._unmatched_label_sums, row.amounts)
            self._after_unmatched_label = self._start_after(row)

    def _start_after(self, row: Row) -> _GroupStart:
        return self._start_at(row.position + 1, _plus(row.sums_above, row.amounts))

    def _start_at(self, position: int, sums_above: Sequence[float]) -> _GroupStart:
        sums = _minus(sums_above, self._matched_sums)
        return _GroupStart(position, position - len(self.matches), sums, _minus(sums, self._unmatched_label_sums))

    def _open_groups(self, here: _GroupStart) -> Iterator[tuple[int, _GroupStart]]:
        """Yield each start from which a total could add up, with the level that it would have."""
        for level, start in enumerate(self._starts):
            if start.detail_rows < here.detail_rows and (level == 0 or start is not self._starts[level - 1]):
                yield level, start
        if self._after_unmatched_label and self._after_unmatched_label.detail_rows < here.detail_rows:
            yield 0, self._after_unmatched_label

    def _best_open_group(self, row: Row) -> _Group | None:
        """Return the open group that a row adds up in the most columns, if any."""
        here = self._start_at(row.position, row.sums_above)
        groups = []
        for level, start in self._open_groups(here):
            possible_sums = [_minus(here.sums, start.sums)]
            if any(self._unmatched_label_sums):
                possible_sums.append(_minus(here.unlabelled_sums, start.unlabelled_sums))
            for sums in possible_sums:
                match = self._match(row, start.position, here.detail_rows - start.detail_rows, sums)
                if match:
                    groups.append(_Group(level, match))
        return min(groups, key=lambda group: group.match.other_numbers, default=None)

    def _any_group(self, row: Row) -> _Group | None:
        """Try every start near a labelled row, since a subtotal may follow rows that have none."""
        if not row.label:
            return None
        for start in range(row.position - 2, max(self._starts[0].position, row.position - WINDOW), -1):
            sums = _minus(row.sums_above, self.rows[start].sums_above)
            match = self._match(row, start, row.position - start, sums, _FREE_START_PENALTY)
            if match:
                return _Group(0, match)
        return None

    def _whole_column(self, row: Row) -> _Group | None:
        """Try a labelled row as the sum of everything above it, since a careless formula adds the subtotals too."""
        if not (row.label and self.matches):
            return None
        match = self._match(row, 0, row.position, row.sums_above)
        return _Group(_DEEPEST_LEVEL, match) if match and not match.other_numbers else None

    def _match(self, row: Row, start: int, size: int, sums: Sequence[float], penalty: int = 1) -> Match | None:
        """Compare a row with the sums of a group of `size` detail rows that begins at `start`."""
        rounding = rounding_of(size)
        agreeing = _agreeing_columns(row, sums, rounding)
        other_numbers = sum(
            amount is not None and column not in agreeing and amount != sums[column]
            for column, amount in enumerate(row.amounts)
        )
        if not agreeing:
            is_sum_of_zeros = row.label and not other_numbers
            return Match(row, start, odds=0, independent_columns=0, other_numbers=0) if is_sum_of_zeros else None

        window = range(max(start, row.position - WINDOW), row.position)
        group = [position for position in window if position not in self.matches]
        # Columns in proportion divide their totals into the same shares, and count once.
        odds_by_shares: dict[tuple[float, ...], float] = {}
        for column in agreeing:
            total = row.amounts[column] or 0.0
            parts = [self._amount(position, column) for position in group]
            odds = 1.0
            if row.label or not self._is_series(row.position, column, size):
                odds = _digit_odds(total, parts, tolerance=0 if total == sums[column] else 2 * rounding)
            shares = tuple(round(part / total, 2) for part in parts)
            odds_by_shares[shares] = min(odds, odds_by_shares.get(shares, odds))
        independent = [odds for odds in odds_by_shares.values() if odds > 1]
        if independent:
            odds = math.prod(independent) * _size_odds(row, agreeing, [self.rows[position] for position in group])
        elif other_numbers and not row.label:
            return None
        else:
            odds = _REPEAT_ODDS
        return Match(row, start, odds / penalty, len(independent), other_numbers)

    def _amount(self, position: int, column: int) -> float:
        row = self.rows.get(position)
        return (row.amounts[column] or 0.0) if row else 0.0

    def _is_series(self, position: int, column: int, size: int) -> bool:
        """Return whether a column counts or doubles, or its next rows add up in the same way, as in 1, 2, 3, 5, 8."""
        amount = self._amount(position, column)
        above = self._amount(position - 1, column)
        two_above = self._amount(position - 2, column)
        counts_on = amount - above == above - two_above and abs(amount - above) == SCALE
        if counts_on or amount == 2 * above == 4 * two_above:
            return True
        return any(
            self._is_sum_of_last(count, position, column) and self._is_sum_of_last(count, neighbour, column)
            for count in (2, 3, min(size, WINDOW - 1))
            for neighbour in (position - 1, position + 1)
        )

    def _is_sum_of_last(self, count: int, position: int, column: int) -> bool:
        above = sum(self._amount(earlier, column) for earlier in range(position - count, position))
        return position >= count and above == self._amount(position, column)


def rounding_of(size: int) -> float:
    """Return how far a total may be from the sum of so many rounded numbers."""
    return _CENT * max(1.0, math.sqrt(size) / 2)


def _agreeing_columns(row: Row, sums: Sequence[float], rounding: float) -> list[int]:
    return [column for column, amount in enumerate(row.amounts) if amount and abs(amount - sums[column]) <= rounding]


def _digit_odds(total: float, parts: Collection[float], tolerance: float) -> float:
    """Return how many values the total could have had, going by the steps in which its parts move.

    30 after 10 and 20 is one of three. A total that repeats one of its parts shows nothing.
    """
    if total in parts:
        return 1.0
    step = max(math.gcd(int(total), *map(int, parts)), tolerance)
    return max(1.0, abs(total) / step)


def _size_odds(row: Row, columns: Sequence[int], group: Sequence[Row]) -> float:
    """Return how rare it is for an ordinary row to be as large as all those of a group together.

    For n rows of even sizes it is one in n factorial. Skewed columns make it likelier, so the figure is capped.
    """
    most_parts = 0
    for column in columns:
        parts = [abs(member.amounts[column] or 0) for member in group if member.amounts[column]]
        if parts and abs(row.amounts[column] or 0) > max(parts):
            most_parts = max(most_parts, len(parts))
    return max(1, min(math.factorial(most_parts), 2 * most_parts**2))


def _plus(sums: Sequence[float], amounts: Sequence[float | None]) -> list[float]:
    return [total + (amount or 0) for total, amount in zip(sums, amounts, strict=True)]


def _minus(left: Sequence[float], right: Sequence[float]) -> list[float]:
    return [first - second for first, second in zip(left, right, strict=True)]
