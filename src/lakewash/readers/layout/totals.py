"""Decide which rows are totals or subtotals: those that add up the rows above them beyond what chance would give.

The evidence is kept as odds against chance. The arithmetic gives some (see `sums`), and a row's label and empty cells
multiply them. A row is set aside when they reach `_PROOF`.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from lakewash.readers.layout.amounts import POSITION, Columns
from lakewash.readers.layout.grid import LINE, is_blank
from lakewash.readers.layout.records import Record, is_label, is_value, kind
from lakewash.readers.layout.sums import Label, Match, Row, find_matches

_PROOF = 10_000
_WORTH_ASKING = 200
_LABEL_ODDS = {Label.NONE: 1, Label.MENTIONS: 100, Label.EXACT: _PROOF}
_GAP_ODDS = 100
_NO_TEXT_ODDS = 1000
_OWN_VALUE_PENALTY = 100
"""For a date, an ID or another value that a row of data would have and a total would not."""

_SMALL_TABLE = 500
"""Up to this many rows, every row is tried. In a larger table, only those that give a sign."""
_MEDIUM_TABLE = 50_000
_SAMPLE = 60
_LAST_ROWS = 3
_PROBE = 100


@dataclass(frozen=True)
class Totals:
    """Rows by the line on which they start."""

    proven: set[int] = field(default_factory=set)
    labelled: set[int] = field(default_factory=set)
    """Labelled as totals, and not proven."""
    possible: set[int] = field(default_factory=set)
    """They add up with no label, but could be data."""


@dataclass(frozen=True)
class _Signs:
    """What sets a row apart from the others, its arithmetic aside. A table's subtotals share their signs."""

    label: Label = Label.NONE
    gaps: frozenset[int] = frozenset()
    """The columns that are usually filled, and in which it has nothing or a word in place of a value."""
    has_text: bool = True

    @property
    def odds(self) -> int:
        if not self.gaps:
            return _LABEL_ODDS[self.label]
        return _LABEL_ODDS[self.label] * (_GAP_ODDS if self.has_text else _NO_TEXT_ODDS)


_NO_SIGNS = _Signs()


def find_totals(rows: pl.LazyFrame, height: int, width: int, malformed: int) -> Totals:
    """The totals among a grid's rows. `rows` are those that fit its columns, and `malformed` counts the others."""
    if height < 2:
        return Totals()
    if height <= _SMALL_TABLE:
        rows = rows.collect().lazy()
    first = min(_SAMPLE, height // 2)
    tail = rows.tail(min(_SAMPLE, height - first)).collect()
    columns = Columns.of(pl.concat([rows.head(first).collect(), tail]), width)
    if not columns.amounts:
        return Totals()
    if height <= _SMALL_TABLE:
        search = _Search(columns, columns.read_rows(rows), range(height))
        totals = search.totals()
    else:
        search, labelled = _search_large_table(rows, height, columns, tail)
        totals = search.totals()
        totals.labelled.update(labelled - totals.proven)

    last = search.last_row
    if last and last.line in totals.labelled and _covers_unread_rows(last, search, rows, malformed):
        totals.labelled.remove(last.line)
        totals.proven.add(last.line)
    return totals


class _Search:
    """Tries some rows of a table as totals. Unless `complete`, the table goes on below them."""

    def __init__(
        self, columns: Columns, rows: Mapping[int, Row], candidates: Collection[int], *, complete: bool = True
    ) -> None:
        self.columns, self.rows, self.complete = columns, rows, complete
        self.examined = [rows[position] for position in sorted(candidates)]
        self.candidates = {row.position for row in self.examined if any(amount is not None for amount in row.amounts)}
        self.last_row = rows[max(self.candidates)] if self.candidates else None
        self._signs: dict[int, _Signs] = {}
        self._possible: set[int] = set()

    def totals(self) -> Totals:
        proven = {match.row.line for match in self.proven}
        labelled = {
            row.line
            for row in self.examined
            if row.label == Label.EXACT or (row.label and row.position in self.candidates and self._is_odd(row))
        }
        return Totals(proven, labelled - proven, self._possible - proven - labelled)

    def signs(self, row: Row) -> _Signs:
        if row.position not in self._signs:
            cells = self._cells(row)
            words = {at for at, cell in cells.items() if is_label(cell)}
            gaps = (self.columns.usually_filled - cells.keys()) | (words & self.columns.typed)
            lacks_text = not words and bool(gaps - self.columns.typed)
            self._signs[row.position] = _Signs(Label(row.label), frozenset(gaps), not lacks_text)
        return self._signs[row.position]

    @cached_property
    def proven(self) -> list[Match]:
        """A match by chance spoils the sums below it, so the search is repeated without those that fail."""
        candidates = set(self.candidates)
        while candidates:
            matches = find_matches(self.rows, candidates)
            failed = self._unproven(matches)
            if not failed:
                return matches
            failed_above_last = [match.row for match in failed if match.row is not self.last_row]
            if not failed_above_last:
                return matches[:-1]
            # Those with the weakest signs go first, since they may be why the others failed.
            weakest = min(self.signs(row).odds for row in failed_above_last)
            dropped = [row for row in failed_above_last if self.signs(row).odds == weakest]
            failed_signs = {self.signs(row) for row in dropped}
            passed = {match.row.position for match in matches} - {row.position for row in dropped}
            candidates = {
                position
                for position in candidates
                if position in passed
                or self.rows[position] is self.last_row
                or self.signs(self.rows[position]) not in failed_signs
            }
        return []

    def _unproven(self, matches: Sequence[Match]) -> list[Match]:
        """Weigh together the matches that share their signs. A sign is void if most rows that have it do not add up."""
        matched = Counter(self.signs(match.row) for match in matches)
        groups: dict[_Signs, list[Match]] = defaultdict(list)
        for match in matches:
            signs = self.signs(match.row)
            is_grand_total = match.row is self.last_row and match.start == 0 and signs.label == Label.EXACT
            holds = signs != _NO_SIGNS and (is_grand_total or matched[signs] * 2 >= self._rows_with_signs[signs])
            groups[signs if holds else _NO_SIGNS].append(match)

        closing = self._closing_positions(matches)
        failed = []
        for signs, group in groups.items():
            reaches_end = group[-1].row.position in closing or (not self.complete and len(group) > 1)
            if signs == _NO_SIGNS and not reaches_end:
                tries = 100 * (max(self.rows) + 1)
                failed += [match for match in group if not self._is_proof(signs, [match], tries)]
            elif not self._is_proof(signs, group, 1 if reaches_end or signs.label else max(self.rows) + 1):
                failed += group
        return failed

    def _is_proof(self, signs: _Signs, group: Sequence[Match], tries: int) -> bool:
        """Whether matches prove each other, given that any of `tries` rows could have matched in their place."""
        # The same numbers again, as in 1, 2, 3, 1, 2, 3, are no further evidence.
        distinct = {tuple(match.row.amounts): match for match in group}
        best, *others = sorted(distinct.values(), key=lambda match: self._odds(match, signs), reverse=True)
        if not best.odds:
            return False
        log_odds = math.log(signs.odds * self._odds(best, signs) / tries)
        log_odds += sum(math.log(self._further_odds(match, signs)) for match in others)
        if log_odds >= math.log(_WORTH_ASKING):
            self._possible.update(match.row.line for match in group if match.row is self.last_row)
        # A payment can equal the invoices above it, however many digits they have.
        could_be_data = signs == _NO_SIGNS and any(
            self._own_values(match) and match.independent_columns < 2 for match in group
        )
        return log_odds >= math.log(_PROOF) and not could_be_data

    def _odds(self, match: Match, signs: _Signs) -> float:
        own_values = min(self._own_values(match), 1 if signs.label else 3)
        return float(match.odds / _OWN_VALUE_PENALTY**own_values)

    def _further_odds(self, match: Match, signs: _Signs) -> float:
        """What one more match adds to the evidence of another with the same signs."""
        if not match.independent_columns:
            is_plainly_marked = signs.label == Label.EXACT or (signs.label and signs.gaps)
            return 3 if is_plainly_marked else 1
        odds = self._odds(match, signs)
        if signs.label:
            return max(1, 10 * odds)
        odds = max(1, odds)
        return odds if signs.gaps else odds / 10

    def _own_values(self, match: Match) -> int:
        """How many of a row's cells are neither a sum nor its label."""
        texts = [cell for at, cell in self._cells(match.row).items() if at not in self.columns.amounts]
        values = sum(map(is_value, texts))
        has_more_words = not match.row.label and len(texts) - values > 1
        return match.other_numbers + values + int(has_more_words)

    def _closing_positions(self, matches: Sequence[Match]) -> set[int]:
        """The matches under which there are only other matches and rows with no numbers."""
        matched = {match.row.position for match in matches}
        closing = set()
        position = max(self.rows)
        while self.complete and position in self.rows:
            if position not in matched and any(amount is not None for amount in self.rows[position].amounts):
                break
            closing.add(position)
            position -= 1
        return closing

    def _is_odd(self, row: Row) -> bool:
        """Whether a row that mentions a total has empty cells, or a sum's size, that no name would explain."""
        if self.signs(row).gaps and self._rows_with_signs[_Signs(gaps=self.signs(row).gaps)] == 0:
            return True
        if row is not self.last_row or row.position < 2:
            return False
        pairs = [(amount, total) for amount, total in zip(row.amounts, row.sums_above, strict=True) if amount and total]
        return bool(pairs) and all(amount / total > 0.9 for amount, total in pairs)

    @cached_property
    def _rows_with_signs(self) -> Counter[_Signs]:
        return Counter(self.signs(self.rows[position]) for position in self.candidates)

    def _cells(self, row: Row) -> dict[int, str]:
        known = Record(row.line, list(row.cells), "").known
        return {self.columns.used[at]: cell for at, cell in known.items()}


def _search_large_table(
    rows: pl.LazyFrame, height: int, columns: Columns, tail: pl.DataFrame
) -> tuple[_Search, set[int]]:
    """A search of the rows that give a sign, and the lines of all those that are labelled as totals.

    Where none does, which is usual, this costs one look at the columns of labels and adds up nothing.
    """
    head = _Search(columns, columns.read_rows(rows.head(_SMALL_TABLE)), range(_SMALL_TABLE), complete=False)
    end = _Search(columns, columns.read_rows(tail.lazy()), range(tail.height))
    suspects = _suspects_at_end(end)
    signs = {head.signs(match.row) for match in head.proven} | {end.signs(row) for row in suspects}
    has_plain_subtotals = sum(head.signs(match.row) == _NO_SIGNS for match in head.proven) > 1
    if has_plain_subtotals:
        return _Search(columns, columns.read_rows(rows), range(height)), set()

    gives_sign = columns.mentions_total(columns.labels)
    for gaps in {sign.gaps - columns.typed or sign.gaps for sign in signs if sign.gaps and not sign.label}:
        gives_sign |= pl.all_horizontal(is_blank(pl.col(str(at))) for at in gaps)
    marked = rows.with_row_index(POSITION).filter(gives_sign).select(POSITION, LINE, label=columns.label()).collect()
    positions = marked[POSITION].to_list()
    if len(positions) > _PROBE:  # A category that is called Total can be on millions of rows.
        first = positions[:_PROBE]
        probe = _Search(columns, columns.read_rows(rows.head(first[-1] + 2), first), first, complete=False)
        positions = positions if probe.proven else []
    candidates = {*positions, *(height - tail.height + row.position for row in suspects)}
    # The last row is read too, to tell whether a total closes the table.
    found = columns.read_rows(rows, candidates | {height - 1}) if candidates else {}
    search = _Search(columns, found, candidates)
    proven = {match.row.line for match in search.proven}
    if height <= _MEDIUM_TABLE and any(_is_large(row, end) and row.line not in proven for row in suspects):
        # It may add up a long group whose start nothing marks.
        return _Search(columns, columns.read_rows(rows), range(height)), set()
    return search, set(marked.filter(label=int(Label.EXACT))[LINE])


def _suspects_at_end(end: _Search) -> list[Row]:
    """Those of the last rows with numbers that could add up the many rows above them."""
    rows = [end.rows[position] for position in sorted(end.candidates)]
    usual_signs = {end.signs(row) for row in rows[:-_LAST_ROWS]}
    suspects = []
    for row in rows[-_LAST_ROWS:]:
        # Gains and losses can add up to anything.
        may_cancel_out = all(min(above) < 0 < max(above) for _, above in _beside_column(row, end))
        is_dated = any(kind(cell.strip()) == "date" for cell in row.cells if cell)
        stands_out = end.signs(row) not in usual_signs or _is_large(row, end)
        if any(row.amounts) and (stands_out or (may_cancel_out and not is_dated)):
            suspects.append(row)
    return suspects


def _is_large(row: Row, end: _Search) -> bool:
    """Whether one of its numbers is over half the sum of the sampled rows above it."""
    return any(abs(amount) * 2 > sum(map(abs, above)) > 0 for amount, above in _beside_column(row, end))


def _beside_column(row: Row, end: _Search) -> Iterator[tuple[float, list[float]]]:
    """Each of a last row's numbers, with those of its column that are too far from the end to be suspects."""
    ordinary = sorted(end.candidates)[:-_LAST_ROWS]
    for at, amount in enumerate(row.amounts):
        if amount and ordinary:
            yield amount, [end.rows[position].amounts[at] or 0 for position in ordinary]


def _covers_unread_rows(row: Row, search: _Search, rows: pl.LazyFrame, malformed: int) -> bool:
    """Whether a last row that is plainly a total exceeds its sums only where some rows could not be added."""
    signs, columns = search.signs(row), search.columns
    numbers = zip(columns.amounts, row.amounts, row.sums_above, strict=True)
    filled = [(at, amount, total) for at, amount, total in numbers if amount]
    if signs.label != Label.EXACT or not signs.gaps or not filled:
        return False
    if not all(amount >= total > 0 for _, amount, total in filled):
        return False
    unread = (pl.col(str(at)).str.contains(r"\w") & columns.amount(at).is_null() for at, _, _ in filled)
    return malformed > 0 or bool(rows.head(row.position).select(pl.any_horizontal(unread).any()).collect().item())
