"""Decide which rows are totals or subtotals: those that add up other rows beyond what chance would give.

The evidence is kept as odds against chance. The arithmetic gives some (see `sums`), and a row's label and empty cells
multiply them. A row is set aside when they reach `_PROOF`.

A total usually stands under its rows. One that starts the table is found by the same search, upside down.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from lakewash.readers.layout.amounts import POSITION, TABLE, Columns, has_label
from lakewash.readers.layout.grid import LINE, is_blank
from lakewash.readers.layout.records import Record, is_label, is_value, value_kind
from lakewash.readers.layout.sums import Label, Match, Row, find_matches, turn_upside_down

_PROOF = 10_000
"""The odds at which a row is skipped as a total."""
_WORTH_ASKING = 200
"""The odds at which a last row that is kept is reported as a possible total."""
_LABEL_ODDS = {Label.NONE: 1, Label.MENTIONS: 100, Label.EXACT: _PROOF}
_GAP_ODDS = 100
"""For a row that is empty where others are filled."""
_NO_TEXT_ODDS = 1000
"""For such a row if it has no words at all."""
_OWN_VALUE_PENALTY = 100
"""For a date, an ID or another value that a row of data would have and a total would not."""

_SMALL_TABLE = 500
"""Up to this many rows, every row is tried. In a larger table, only those that give a sign."""
_MEDIUM_TABLE = 50_000
"""Up to this many rows, every row is also tried if a last row is large and nothing else explains it."""
_SAMPLE = 60
"""How many rows at each end show what the columns hold."""
_LAST_ROWS = 3
"""How many rows at the end of a large table may be totals with no label."""
_PROBE = 100
"""Where more rows than this give a sign, this many are tried before the rest."""


@dataclass(frozen=True)
class Totals:
    """The rows that are or may be totals, by the line on which they start."""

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
        """How much these signs multiply the odds that the arithmetic gives."""
        if not self.gaps:
            return _LABEL_ODDS[self.label]
        return _LABEL_ODDS[self.label] * (_GAP_ODDS if self.has_text else _NO_TEXT_ODDS)


_NO_SIGNS = _Signs()


@dataclass
class _Body:
    """All the rows of a table, which may be too many to add up without good cause."""

    rows: pl.LazyFrame
    height: int
    columns: Columns

    def may_add_up_to(self, row: Row) -> bool:
        """Return whether all the other rows may add up to one at an end of the table.

        In a very large table they do not, if some drawn from all over it already come to twice as much in each column.
        That shows nothing where gains and losses may cancel out, and a row with a label or no words is always checked.
        """
        if self.height <= _MEDIUM_TABLE or row.label or not _Search(self.columns, {}, ()).signs(row).has_text:
            return True
        others = self._drawn_rows.lazy().filter(pl.col(LINE) != row.line)
        net_sums, gross_sums = self.columns.sum_amounts(others), self.columns.sum_amounts(others, ignore_signs=True)
        return any(
            amount and (abs(net) < 2 * abs(amount) or abs(net) < gross / 2)
            for amount, net, gross in zip(row.amounts, net_sums, gross_sums, strict=True)
        )

    @cached_property
    def _drawn_rows(self) -> pl.DataFrame:
        is_drawn = pl.col(LINE).hash() % (self.height // _MEDIUM_TABLE) == 0
        return self.rows.filter(is_drawn).select(LINE, *map(str, self.columns.amounts)).collect()


def find_totals(rows: pl.LazyFrame, height: int, width: int, malformed: int) -> Totals:
    """Find the totals in a grid. `rows` are the `height` records that fit it, and `malformed` counts the others."""
    if height < 2:
        return Totals()
    head_size, tail_size = _sample_sizes(height)
    head, tail = rows.head(_SMALL_TABLE).collect(), rows.tail(tail_size).collect()
    columns = Columns.from_sample(pl.concat([head.head(head_size), tail]), width)
    if not columns.amounts:
        return Totals()
    body = _Body(rows, height, columns)
    if height <= _SMALL_TABLE:
        head_rows = columns.read_rows(head.lazy())
        search = _Search(columns, head_rows, range(height))
        totals = search.totals()
    else:
        head_rows, end = _read_both_ends(columns, head, tail)
        search, labelled = _search_large_table(body, head_rows, end)
        totals = search.totals()
        totals.labelled.update(labelled - totals.proven)

    last = search.last_row
    if last and last.line in totals.labelled and _covers_unread_rows(last, search, rows, malformed):
        totals.labelled.remove(last.line)
        totals.proven.add(last.line)

    above = _find_totals_above(body, head_rows, totals.proven)
    proven = totals.proven | above.proven
    return Totals(proven, totals.labelled - proven, (totals.possible | above.possible) - proven - totals.labelled)


def may_have_totals(rows: pl.DataFrame, width: int) -> bool:
    """Return whether a piece of a large table has any of the signs that make `find_totals` add that table up."""
    tail = rows.tail(_SAMPLE)
    columns = Columns.from_sample(pl.concat([rows.head(_SAMPLE), tail]), width)
    if not columns.amounts:
        return False
    head_rows, end = _read_both_ends(columns, rows.head(_SMALL_TABLE), tail)
    return bool(
        rows.select(columns.mentions_total(columns.labels).any()).item()
        or _Search(columns, head_rows, head_rows.keys(), complete=False).proven
        or _suspects_at_end(end)
        or _first_row_stands_out(columns, list(head_rows.values())[:_SAMPLE])
    )


def _sample_sizes(height: int) -> tuple[int, int]:
    """Return how many rows at the start of a table, and how many at its end, show what its columns hold."""
    head_size = min(_SAMPLE, height // 2)
    return head_size, min(_SAMPLE, height - head_size)


def rule_out_totals(tables: Sequence[list[Record]]) -> list[bool]:
    """Return for each small table whether `find_totals` is sure to find nothing in it. All its records must be rows.

    The search is the same. The numbers of all the tables that have the same columns of them are read in one query.
    """
    is_clear = [False] * len(tables)
    alike: dict[object, dict[int, Columns]] = defaultdict(dict)
    for number, records in enumerate(tables):
        if len(records) <= _SMALL_TABLE:
            head_size, tail_size = _sample_sizes(len(records))
            width = len(records[0].cells)
            columns = Columns.from_records(records[:head_size] + records[-tail_size:], width)
            alike[width, *columns.amounts.items()][number] = columns
    for group in alike.values():
        number, first = next(iter(group.items()))
        width = len(tables[number][0].cells)
        schema = {**{str(column): pl.String for column in range(width)}, LINE: pl.UInt32, TABLE: pl.UInt32}
        cells = [[*record.cells, record.line, number] for number in group for record in tables[number]]
        rows = pl.DataFrame(cells, schema, orient="row").lazy()
        labelled = set(rows.filter(has_label(width)).select(TABLE).collect().to_series())
        read_tables = first.read_tables(rows) if first.amounts else [{}] * len(group)
        for (number, columns), table in zip(group.items(), read_tables, strict=True):
            is_clear[number] = number not in labelled and not _gives_totals(rows, columns, table)
    return is_clear


def _gives_totals(rows: pl.LazyFrame, columns: Columns, table: Mapping[int, Row]) -> bool:
    """Return whether a search of a whole table, downwards or upwards, finds a row that is or may be a total."""
    if len(table) < 2:
        return False
    below = _Search(columns, table, range(len(table))).totals()
    return below != Totals() or _find_totals_above(_Body(rows, len(table), columns), table, set()) != Totals()


def _find_totals_above(body: _Body, head_rows: Mapping[int, Row], known_totals: set[int]) -> Totals:
    """Find a first row that adds up the rows below it and, in a small table, the subtotals that head their groups.

    `head_rows` are all the rows of a small table, or the first ones of a large table.
    """
    head = [row for row in head_rows.values() if row.line not in known_totals]
    if len(head) < 3:
        return Totals()
    columns, height = body.columns, body.height - len(known_totals)
    if len(head) == height:
        sums = [sum(row.amounts[column] or 0 for row in head) for column in range(len(columns.amounts))]
        candidates = range(height)
    elif _first_row_stands_out(columns, head[:_SAMPLE]) and body.may_add_up_to(head[0]):
        sums = columns.sum_amounts(body.rows.filter(~pl.col(LINE).is_in(list(known_totals))))
        candidates = range(height - 1, height)
    else:
        return Totals()
    totals = _Search(columns, turn_upside_down(head, height, sums), candidates).totals()
    first_line = next((row.line for row in head if _has_numbers(row)), None)
    return totals if first_line in totals.proven else Totals(possible=totals.possible)


def _first_row_stands_out(columns: Columns, sample: Sequence[Row]) -> bool:
    """Return whether the first of some rows is far larger than the rest, or has signs that they lack."""
    rows = turn_upside_down(sample, len(sample), [0.0] * len(columns.amounts))
    search = _Search(columns, rows, rows.keys())
    first = rows[len(sample) - 1]
    others = [row for row in rows.values() if row is not first]
    return _is_large(first, search) or (any(first.amounts) and search.has_own_signs(first, others))


class _Search:
    """A search for totals among some rows of a table. Unless it is `complete`, the table goes on below them."""

    def __init__(
        self, columns: Columns, rows: Mapping[int, Row], candidates: Collection[int], *, complete: bool = True
    ) -> None:
        self.columns = columns
        self.rows = rows
        self.complete = complete
        self.examined = [rows[position] for position in sorted(candidates)]
        self.candidates = {row.position for row in self.examined if _has_numbers(row)}
        self.last_row = rows[max(self.candidates)] if self.candidates else None
        self._signs: dict[int, _Signs] = {}
        self._possible: set[int] = set()

    def totals(self) -> Totals:
        """Sort the rows that were tried into proven, labelled and possible totals."""
        proven = {match.row.line for match in self.proven}
        labelled = {
            row.line
            for row in self.examined
            if row.label == Label.EXACT or (row.label and row.position in self.candidates and self._stands_out(row))
        }
        return Totals(proven, labelled - proven, self._possible - proven - labelled)

    def signs(self, row: Row) -> _Signs:
        """Return what sets a row apart from the others."""
        if row.position not in self._signs:
            cells = self._cells(row)
            words = {column for column, cell in cells.items() if is_label(cell)}
            gaps = (self.columns.usually_filled - cells.keys()) | (words & self.columns.typed)
            may_be_lone_id = cells.keys() == {0}
            lacks_text = not words and bool(gaps - self.columns.typed) and not may_be_lone_id
            self._signs[row.position] = _Signs(Label(row.label), frozenset(gaps), has_text=not lacks_text)
        return self._signs[row.position]

    def has_own_signs(self, row: Row, others: Iterable[Row]) -> bool:
        """Return whether none of the other rows has the same signs as this one."""
        return self.signs(row) not in map(self.signs, others)

    @cached_property
    def proven(self) -> list[Match]:
        """The matches that are beyond chance.

        A match by chance spoils the sums below it, so the search is repeated without those that fail.
        """
        candidates = set(self.candidates)
        while candidates:
            matches = find_matches(self.rows, candidates)
            failed = self._unproven(matches)
            if not failed:
                return matches
            failed_above_last = [match.row for match in failed if match.row is not self.last_row]
            if not failed_above_last:
                return [match for match in matches if match.row is not self.last_row]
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
        """Return the matches that could be chance. Those that share their signs are weighed together.

        A sign counts for nothing if most rows that have it do not add up.
        """
        matched = Counter(self.signs(match.row) for match in matches)
        groups: dict[_Signs, list[Match]] = defaultdict(list)
        for match in matches:
            signs = self.signs(match.row)
            is_grand_total = match.row is self.last_row and match.start == 0 and signs.label == Label.EXACT
            holds = signs != _NO_SIGNS and (is_grand_total or matched[signs] * 2 >= self._rows_with_signs[signs])
            groups[signs if holds else _NO_SIGNS].append(match)

        closing = self._closing_positions(matches)
        row_count = max(self.rows) + 1
        failed = []
        for signs, group in groups.items():
            reaches_end = group[-1].row.position in closing or (not self.complete and len(group) > 1)
            if signs == _NO_SIGNS and not reaches_end:
                # An unmarked row in the middle of a table must prove itself alone, and by a wide margin.
                failed += [match for match in group if not self._is_proof(signs, [match], tries=100 * row_count)]
            elif not self._is_proof(signs, group, tries=1 if reaches_end or signs.label else row_count):
                failed += group
        return failed

    def _is_proof(self, signs: _Signs, group: Sequence[Match], tries: int) -> bool:
        """Return whether matches prove each other, given that any of `tries` rows could have matched in their place."""
        # The same numbers again, as in 1, 2, 3, 1, 2, 3, are no further evidence.
        distinct = {tuple(match.row.amounts): match for match in group}
        best, *others = sorted(distinct.values(), key=lambda match: self._odds(match, signs), reverse=True)
        if not best.odds:
            return False
        log_odds = math.log(signs.odds * self._odds(best, signs) / tries)
        log_odds += sum(math.log(self._further_odds(match, signs)) for match in others)
        if log_odds >= math.log(_WORTH_ASKING):
            # A row that only repeats the number above it, or goes on with a series, is not worth a question.
            self._possible.update(
                match.row.line for match in group if match.row is self.last_row and match.independent_columns
            )
        # A payment can equal the invoices above it, however many digits they have.
        could_be_data = signs == _NO_SIGNS and any(
            self._own_values(match) and match.independent_columns < 2 for match in group
        )
        return log_odds >= math.log(_PROOF) and not could_be_data

    def _odds(self, match: Match, signs: _Signs) -> float:
        """Return a match's odds, lowered for each cell that makes it look like data."""
        own_values = min(self._own_values(match), 1 if signs.label else 3)
        return float(match.odds / _OWN_VALUE_PENALTY**own_values)

    def _further_odds(self, match: Match, signs: _Signs) -> float:
        """Return the factor by which one more match strengthens the evidence of another with the same signs."""
        if not match.independent_columns:
            is_plainly_marked = signs.label == Label.EXACT or (signs.label and signs.gaps)
            return 3 if is_plainly_marked else 1
        odds = self._odds(match, signs)
        if signs.label:
            return max(1, 10 * odds)
        odds = max(1, odds)
        return odds if signs.gaps else odds / 10

    def _own_values(self, match: Match) -> int:
        """Count the cells of a row that are neither a sum nor its label."""
        texts = [cell for column, cell in self._cells(match.row).items() if column not in self.columns.amounts]
        values = sum(map(is_value, texts))
        has_more_words = not match.row.label and len(texts) - values > 1
        return match.other_numbers + values + int(has_more_words)

    def _closing_positions(self, matches: Sequence[Match]) -> set[int]:
        """Return the positions of the matches under which there are only other matches and rows with no numbers."""
        matched = {match.row.position for match in matches}
        closing = set()
        position = max(self.rows)
        while self.complete and position in self.rows:
            if position not in matched and _has_numbers(self.rows[position]):
                break
            closing.add(position)
            position -= 1
        return closing

    def _stands_out(self, row: Row) -> bool:
        """Return whether a row that mentions a total has empty cells, or a sum's size, that no name would explain."""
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
        return {self.columns.used[index]: cell for index, cell in known.items()}


def _has_numbers(row: Row) -> bool:
    return row.amounts.count(None) < len(row.amounts)


def _read_both_ends(columns: Columns, head: pl.DataFrame, tail: pl.DataFrame) -> tuple[dict[int, Row], _Search]:
    """Return a large table's first rows, and a search of its last ones that leaves out all those between.

    If no row of `head` can be a total of those above it, as is usual, only a sample of them is returned.
    """
    frame = columns.read_frame(pl.concat([head, tail]).lazy())
    first, tail_rows = frame.head(head.height), columns.to_rows(frame.slice(head.height))
    head_rows = columns.to_rows(first if columns.may_hold_sums(first) else first.head(_SAMPLE))
    return head_rows, _Search(columns, tail_rows, tail_rows.keys())


def _search_large_table(body: _Body, head_rows: Mapping[int, Row], end: _Search) -> tuple[_Search, set[int]]:
    """Return a search of the rows that give a sign, and the lines of all those that are labelled as totals.

    Where none does, which is usual, this costs one look at the columns of labels and adds up nothing.
    """
    rows, height, columns = body.rows, body.height, body.columns
    head = _Search(columns, head_rows, head_rows.keys(), complete=False)
    suspects = _suspects_at_end(end)
    has_plain_subtotals = sum(head.signs(match.row) == _NO_SIGNS for match in head.proven) > 1
    if has_plain_subtotals:
        return _Search(columns, columns.read_rows(rows), range(height)), set()

    signs = {head.signs(match.row) for match in head.proven} | {end.signs(row) for row in suspects}
    marked = _rows_that_give_a_sign(rows, columns, signs)
    positions = marked[POSITION].to_list()
    if len(positions) > _PROBE:  # A category that is called Total can be on millions of rows.
        probed = positions[:_PROBE]
        probe = _Search(columns, columns.read_rows(rows.head(max(probed) + 2), probed), probed, complete=False)
        if not probe.proven:
            positions = []
    if not positions:
        suspects = list(filter(body.may_add_up_to, suspects))
    rows_left_out = height - 1 - max(end.rows)
    candidates = {*positions, *(row.position + rows_left_out for row in suspects)}
    # The last row is read too, to tell whether a total closes the table.
    nearby_rows = columns.read_rows(rows, candidates | {height - 1}) if candidates else {}
    search = _Search(columns, nearby_rows, candidates)
    proven = {match.row.line for match in search.proven}
    if height <= _MEDIUM_TABLE and any(_is_large(row, end) and row.line not in proven for row in suspects):
        # It may add up a long group whose start nothing marks.
        return _Search(columns, columns.read_rows(rows), range(height)), set()
    return search, set(marked.filter(label=int(Label.EXACT))[LINE])


def _rows_that_give_a_sign(rows: pl.LazyFrame, columns: Columns, known_signs: set[_Signs]) -> pl.DataFrame:
    """Return the position, line and label of the rows that mention a total, or have the same gaps as a known one."""
    gives_sign = columns.mentions_total(columns.labels)
    for gaps in {(signs.gaps - columns.typed) or signs.gaps for signs in known_signs if signs.gaps and not signs.label}:
        gives_sign |= pl.all_horizontal(is_blank(pl.col(str(column))) for column in gaps)
    return rows.with_row_index(POSITION).filter(gives_sign).select(POSITION, LINE, label=columns.label()).collect()


def _suspects_at_end(end: _Search) -> list[Row]:
    """Return those of the last rows with numbers that could add up the many rows above them."""
    rows = [end.rows[position] for position in sorted(end.candidates)]
    suspects = []
    for row in rows[-_LAST_ROWS:]:
        # Gains and losses can add up to anything.
        may_cancel_out = all(min(above) < 0 < max(above) for _, above in _amounts_with_column(row, end))
        is_dated = any(value_kind(cell.strip()) == "date" for cell in row.cells if cell)
        stands_out = end.has_own_signs(row, rows[:-_LAST_ROWS]) or _is_large(row, end)
        if any(row.amounts) and (stands_out or (may_cancel_out and not is_dated)):
            suspects.append(row)
    return suspects


def _is_large(row: Row, end: _Search) -> bool:
    """Return whether one of its numbers is over half the sum of the sampled rows above it."""
    return any(abs(amount) * 2 > sum(map(abs, above)) > 0 for amount, above in _amounts_with_column(row, end))


def _amounts_with_column(row: Row, end: _Search) -> Iterator[tuple[float, list[float]]]:
    """Yield each of a last row's numbers, with those of its column that are too far from the end to be suspects."""
    ordinary = sorted(end.candidates)[:-_LAST_ROWS]
    for column, amount in enumerate(row.amounts):
        if amount and ordinary:
            yield amount, [end.rows[position].amounts[column] or 0 for position in ordinary]


def _covers_unread_rows(row: Row, search: _Search, rows: pl.LazyFrame, malformed: int) -> bool:
    """Return whether a last row that is plainly a total exceeds its sums only where some rows could not be added."""
    signs = search.signs(row)
    columns = search.columns
    numbers = zip(columns.amounts, row.amounts, row.sums_above, strict=True)
    filled = [(column, amount, total) for column, amount, total in numbers if amount]
    if signs.label != Label.EXACT or not signs.gaps or not filled:
        return False
    if not all(amount >= total > 0 for _, amount, total in filled):
        return False
    unread = (pl.col(str(column)).str.contains(r"\w") & columns.amount(column).is_null() for column, _, _ in filled)
    return malformed > 0 or bool(rows.head(row.position).select(pl.any_horizontal(unread).any()).collect().item())
