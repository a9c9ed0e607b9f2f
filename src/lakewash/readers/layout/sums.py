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
_FREE_START_PENALTY = 1000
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
    line: int
    label: int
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
class _Start:
    """The first row of a group, with the sums and the number of the detail rows before it."""

    position: int
    details: int
    sums: Sequence[float]
    unlabelled_sums: Sequence[float]
    """The same, less the rows that are labelled as totals and do not add up."""


def find_matches(rows: Mapping[int, Row], candidates: Iterable[int]) -> list[Match]:
    """The candidates that add up a group of rows, leaving out the earlier matches.

    `rows` has each candidate by its position, with the `WINDOW` rows above it and the one below.
    """
    matcher = _Matcher(rows)
    for position in sorted(candidates):
        matcher.try_row(rows[position])
    return list(matcher.matches.values())


class _Matcher:
    """Goes down a table. A subtotal closes its group, and a total of a higher level closes the groups under it too."""

    def __init__(self, rows: Mapping[int, Row]) -> None:
        self.rows = rows
        self.matches: dict[int, Match] = {}
        zeros = [0.0] * len(next(iter(rows.values())).amounts)
        self._matched_sums, self._unmatched_label_sums = zeros, zeros
        self._starts = [_Start(0, 0, zeros, zeros)] * (_DEEPEST_LEVEL + 1)
        self._after_unmatched_label: _Start | None = None

    def try_row(self, row: Row) -> None:
        here = self._start_at(row.position, row.sums_above)
        found = self._best_group(row, here) or self._any_group(row) or self._whole_column(row)
        if found is None and not row.label:
            return
        if found is None:
            self._unmatched_label_sums = _plus(self._unmatched_label_sums, row.amounts)
            self._after_unmatched_label = self._start_at(row.position + 1, _plus(row.sums_above, row.amounts))
            return
        level, match = found
        self.matches[row.position] = match
        self._matched_sums = _plus(self._matched_sums, row.amounts)
        closed = min(level + 1, _DEEPEST_LEVEL)
        self._starts[:closed] = [self._start_at(row.position + 1, _plus(row.sums_above, row.amounts))] * closed
        self._after_unmatched_label = None

    def _start_at(self, position: int, sums_above: Sequence[float]) -> _Start:
        sums = _minus(sums_above, self._matched_sums)
        return _Start(position, position - len(self.matches), sums, _minus(sums, self._unmatched_label_sums))

    def _open_groups(self, here: _Start) -> Iterator[tuple[int, _Start]]:
        """Each start from which a total could add up, with the level that it would have."""
        for level, start in enumerate(self._starts):
            if start.details < here.details and (level == 0 or start is not self._starts[level - 1]):
                yield level, start
        if self._after_unmatched_label and self._after_unmatched_label.details < here.details:
            yield 0, self._after_unmatched_label

    def _best_group(self, row: Row, here: _Start) -> tuple[int, Match] | None:
        found = []
        for level, start in self._open_groups(here):
            readings = [_minus(here.sums, start.sums)]
            if any(self._unmatched_label_sums):
                readings.append(_minus(here.unlabelled_sums, start.unlabelled_sums))
            for sums in readings:
                match = self._match(row, start.position, here.details - start.details, sums)
                if match:
                    found.append((level, match))
        return min(found, key=lambda pair: pair[1].other_numbers, default=None)

    def _any_group(self, row: Row) -> tuple[int, Match] | None:
        """A labelled subtotal may follow rows that have none, so its group may start anywhere."""
        if not row.label:
            return None
        for start in range(row.position - 2, max(self._starts[0].position, row.position - WINDOW), -1):
            sums = _minus(row.sums_above, self.rows[start].sums_above)
            match = self._match(row, start, row.position - start, sums, _FREE_START_PENALTY)
            if match:
                return 0, match
        return None

    def _whole_column(self, row: Row) -> tuple[int, Match] | None:
        """A careless formula adds up the subtotals too, and its row is a total all the same."""
        match = self._match(row, 0, row.position, row.sums_above) if row.label and self.matches else None
        return (_DEEPEST_LEVEL, match) if match and not match.other_numbers else None

    def _match(self, row: Row, start: int, size: int, sums: Sequence[float], penalty: int = 1) -> Match | None:
        rounding = _CENT * max(1.0, math.sqrt(size) / 2)
        near = [at for at, amount in enumerate(row.amounts) if amount and abs(amount - sums[at]) <= rounding]
        other_numbers = sum(
            amount is not None and at not in near and amount != sums[at] for at, amount in enumerate(row.amounts)
        )
        if not near:
            is_sum_of_zeros = row.label and not other_numbers
            return Match(row, start, 0, 0, 0) if is_sum_of_zeros else None

        group = [at for at in range(max(start, row.position - WINDOW), row.position) if at not in self.matches]
        odds_by_shares: dict[tuple[float, ...], float] = {}
        for column in near:
            total = row.amounts[column] or 0.0
            parts = [self._amount(position, column) for position in group]
            odds = 1.0
            if row.label or not self._is_series(row.position, column, size):
                odds = _odds(total, parts, 0 if total == sums[column] else 2 * rounding)
            shares = tuple(round(part / total, 2) for part in parts)
            odds_by_shares[shares] = min(odds, odds_by_shares.get(shares, odds))
        independent = [odds for odds in odds_by_shares.values() if odds > 1]
        if not independent and other_numbers and not row.label:
            return None
        odds = math.prod(independent) * _size_odds(row, near, [self.rows[position] for position in group])
        return Match(row, start, (odds if independent else _REPEAT_ODDS) / penalty, len(independent), other_numbers)

    def _amount(self, position: int, column: int) -> float:
        row = self.rows.get(position)
        return (row.amounts[column] or 0.0) if row else 0.0

    def _is_series(self, position: int, column: int, size: int) -> bool:
        """Whether the row above or below is a sum in the same way, as in 1, 2, 3, 5, 8 or 1, 1, 2, 4, 8."""
        third, second, first = (self._amount(position - back, column) for back in range(3))
        if third == 2 * second == 4 * first:
            return True
        return any(
            self._is_sum_of_last(count, position, column) and self._is_sum_of_last(count, neighbour, column)
            for count in (2, 3, min(size, WINDOW - 1))
            for neighbour in (position - 1, position + 1)
        )

    def _is_sum_of_last(self, count: int, position: int, column: int) -> bool:
        above = sum(self._amount(at, column) for at in range(position - count, position))
        return position >= count and above == self._amount(position, column)


def _odds(total: float, parts: Collection[float], tolerance: float) -> float:
    """How many values the total could have had, going by the steps in which its parts move.

    30 after 10 and 20 is one of three. A total that repeats one of its parts shows nothing.
    """
    if total in parts:
        return 1.0
    step = max(math.gcd(int(total), *map(int, parts)), tolerance)
    return max(1.0, abs(total) / step)


def _size_odds(row: Row, columns: Sequence[int], group: Sequence[Row]) -> float:
    """The more rows it adds up, the rarer it is for an ordinary row to be so large.

    For n rows of even sizes it is one in n factorial. Skewed columns make it likelier, so the figure is capped.
    """
    most = 0
    for column in columns:
        parts = [abs(member.amounts[column] or 0) for member in group if member.amounts[column]]
        if parts and abs(row.amounts[column] or 0) > max(parts):
            most = max(most, len(parts))
    return max(1, min(math.factorial(most), 2 * most**2))


def _plus(sums: Sequence[float], amounts: Sequence[float | None]) -> list[float]:
    return [total + (amount or 0) for total, amount in zip(sums, amounts, strict=True)]


def _minus(left: Sequence[float], right: Sequence[float]) -> list[float]:
    return [first - second for first, second in zip(left, right, strict=True)]
