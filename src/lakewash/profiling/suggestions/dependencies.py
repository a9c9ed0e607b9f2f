"""Suggest repairs where a key nearly always determines a column, as a postcode does a province.

The rows that share a value of the key form a group, and vote on the column. The suggestion corrects the outvoted
cells and fills the blank ones.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property

from rapidfuzz.distance import OSA

from lakewash.messages import Message
from lakewash.plan import Suggestion
from lakewash.profiling.suggestions.columns import Candidate
from lakewash.profiling.suggestions.links import Link
from lakewash.profiling.suggestions.relation import Key, Relation
from lakewash.profiling.suggestions.words import bare, quoted
from lakewash.rules.hints import names_label
from lakewash.rules.matching import FEWEST_VOTES, THRESHOLD

MOST_DISSENT = 0.2
"""The largest share of the rows that may differ from their group, typos included."""
MOST_EXCEPTIONS = 0.06
"""The largest share that may differ by more than a typo."""
MOST_BLANKS = 0.3
"""If a larger share of a column is blank, a blank may well be meant."""
MOST_WITNESSES = 2
"""The most columns that are added to a key."""
STRICTER_THRESHOLDS = (0.95, 0.9)


@dataclass(frozen=True)
class Poll:
    """The vote on a column within each group of rows that share a key, as `rules.matching.agreed` will take it."""

    relation: Relation
    key: Key
    column: str

    @cached_property
    def groups(self) -> dict[Key, Counter[str]]:
        """The votes of each group that has more than one row."""
        groups = self.relation.groups(self.key, self.column)
        return {group: votes for group, votes in groups.items() if votes.total() > 1}

    @cached_property
    def leaders(self) -> dict[Key, str]:
        """The commonest value of each group."""
        return {group: max(votes, key=votes.__getitem__) for group, votes in self.groups.items()}

    def leading_share(self, group: Key) -> float:
        """The share of a group's rows that have its commonest value."""
        return self.groups[group][self.leaders[group]] / self.groups[group].total()

    @cached_property
    def winners(self) -> dict[Key, str]:
        """The leaders that have enough votes to correct the rest of their group."""
        return {
            group: value
            for group, value in self.leaders.items()
            if self.groups[group][value] >= FEWEST_VOTES and self.leading_share(group) >= THRESHOLD
        }

    @cached_property
    def winning_values(self) -> set[str]:
        """The values that win in some group, and so are surely real."""
        return set(self.winners.values())

    def is_typo(self, group: Key, value: str) -> bool:
        """Whether a value looks like its group's leader, wins nowhere, and is not simply another number."""
        typed, meant = bare(value), bare(self.leaders[group])
        renumbered = _shape(typed) == _shape(meant) and re.findall("[0-9]+", typed) != re.findall("[0-9]+", meant)
        return value not in self.winning_values and not renumbered and OSA.normalized_distance(typed, meant) <= 0.5

    @cached_property
    def dissent(self) -> int:
        """How many rows differ from their group's leader."""
        return sum(votes.total() - votes[self.leaders[group]] for group, votes in self.groups.items())

    @cached_property
    def exceptions(self) -> dict[tuple[Key, str], int]:
        """The dissent that is no typo, and so could be real: the rows for each group and value."""
        return {
            (group, value): rows for group, value, rows in self._dissenting_votes() if not self.is_typo(group, value)
        }

    @cached_property
    def holds(self) -> bool:
        """Whether the key nearly always determines the column, and not just because most rows have one value."""
        tested_by_leader = Counter[str]()
        for group, value in self.leaders.items():
            tested_by_leader[value] += self.groups[group].total() - 1  # A group's first row has none to agree with.
        tested = tested_by_leader.total()
        beyond_commonest = tested - max(tested_by_leader.values(), default=0)
        exceptions = sum(self.exceptions.values())
        return (
            len(self.winning_values) > 1
            and beyond_commonest >= max(5, 7 * exceptions)
            and self.dissent <= MOST_DISSENT * tested
            and exceptions <= max(1, MOST_EXCEPTIONS * tested)
        )

    @cached_property
    def errs_at_random(self) -> bool:
        """Whether the dissent is scattered, as errors are.

        Real exceptions gather in a few groups, or on a value that wins nowhere.
        """
        group_rows = {group: votes.total() for group, votes in self.groups.items()}
        all_rows = sum(group_rows.values())
        exceptions = sum(self.exceptions.values())
        in_undecided_groups = 0
        never_winning = Counter[str]()
        for group, value, rows in self._dissenting_votes():
            is_exception = (group, value) in self.exceptions
            dissent_of_its_kind = exceptions if is_exception else self.dissent
            rate_elsewhere = (dissent_of_its_kind - rows) / all_rows
            if group in self.winners and rows > 2 + max(0.02, 3 * rate_elsewhere) * group_rows[group]:
                return False
            if is_exception and group not in self.winners and rows > 1:
                in_undecided_groups += rows
            if is_exception and value not in self.winning_values:
                never_winning[value] += rows
        return in_undecided_groups <= 0.2 * exceptions and max(never_winning.values(), default=0) < 3

    @cached_property
    def may_be_finer(self) -> bool:
        """Whether the outvoted values may be rare but real: a province's villages, or a town's other postcodes."""
        values = self.relation.columns[self.column]
        never_winning = [
            position for position in self.outvoted_exceptions() if values[position] not in self.winning_values
        ]
        if self.count_rows(never_winning) <= 0.25 * self.count_rows(self.outvoted):
            return False
        main_key = self.key[0]
        is_coarser_than_key = len(self.winning_values) <= 0.7 * len(self.winners) or names_label(main_key)
        return names_label(self.column) or not is_coarser_than_key

    @cached_property
    def outvoted(self) -> dict[int, Key]:
        """The positions in the relation whose value the vote would change, each with its group."""
        return {position: group for position, group, value in self._decided() if value and value != self.winners[group]}

    def outvoted_exceptions(self) -> list[int]:
        """The outvoted positions whose value is no typo."""
        values = self.relation.columns[self.column]
        return [position for position, group in self.outvoted.items() if (group, values[position]) in self.exceptions]

    @cached_property
    def blanks(self) -> list[int]:
        """The positions in the relation that the vote would fill."""
        rows, values = self.relation.rows, self.relation.columns[self.column]
        blank_rows = sum(count for count, value in zip(rows, values, strict=True) if not value)
        if not 0 < blank_rows <= MOST_BLANKS * sum(rows):
            return []
        return [position for position, _, value in self._decided() if not value]

    def count_rows(self, positions: Iterable[int]) -> int:
        """How many of the table's rows those positions in the relation stand for."""
        return sum(self.relation.rows[position] for position in positions)

    def _dissenting_votes(self) -> Iterator[tuple[Key, str, int]]:
        """The group, value and rows of each vote that is not for its group's leader."""
        for group, votes in self.groups.items():
            for value, rows in votes.items():
                if value != self.leaders[group]:
                    yield group, value, rows

    def _decided(self) -> Iterator[tuple[int, Key, str]]:
        """The position, group and value of each combination whose group has a winner."""
        pairs = zip(self.relation.keys(self.key), self.relation.columns[self.column], strict=True)
        return ((position, group, value) for position, (group, value) in enumerate(pairs) if group in self.winners)


TakePoll = Callable[[Relation, Key, str], Poll]
"""Makes a `Poll`, or returns the one that it made before, whose counts are then not worked out again."""


def suggest_dependencies(links: Mapping[Link, Relation], columns: Mapping[str, Candidate]) -> list[Suggestion]:
    """Suggest, for each linked column, the key that repairs most of its cells."""
    polls = _best_polls(links, columns)
    # Where a code and its name would each correct the other, trust the code.
    for name in list(polls):
        if names_label(name) and not _undisputed(polls[name], polls) and not polls[name].blanks:
            del polls[name]
    suggestions = [_make_suggestion(poll, _undisputed(poll, polls), columns) for poll in polls.values()]
    return [suggestion for suggestion in suggestions if suggestion.cells]


def _best_polls(links: Mapping[Link, Relation], columns: Mapping[str, Candidate]) -> dict[str, Poll]:
    """For each column, the best of the polls that can be trusted."""
    take_poll = cache(Poll)
    best: dict[str, Poll] = {}
    for link, relation in links.items():
        if not columns[link.column].can_be_voted_on:
            continue
        poll = take_poll(relation, link.key, link.column)
        if not poll.holds:
            continue
        poll = _add_witnesses(poll, take_poll)
        if not poll.holds or not poll.errs_at_random or poll.may_be_finer:
            continue
        if link.column not in best or _merit(poll) > _merit(best[link.column]):
            best[link.column] = poll
    return best


def _merit(poll: Poll) -> tuple[int, int]:
    """More repairs are better, and then a shorter key."""
    return poll.count_rows(poll.outvoted) + poll.count_rows(poll.blanks), -len(poll.key)


def _add_witnesses(first: Poll, take_poll: TakePoll) -> Poll:
    """Add to the key the columns that side with outvoted values, so that those values are left alone.

    In such a row it may be the key that is wrong, and not the value.
    """
    relation, poll = first.relation, first
    for _ in range(MOST_WITNESSES):
        suspects = poll.outvoted_exceptions()
        if not suspects:
            break
        support = {}
        for witness in relation.columns:
            if witness not in (*poll.key, poll.column):
                on_witness = take_poll(relation, first.key, witness)
                by_witness = take_poll(relation, (witness,), poll.column)
                support[witness] = sum(_supports(on_witness, by_witness, position) for position in suspects)
        if not any(support.values()):
            break
        poll = take_poll(relation, (*poll.key, max(support, key=support.__getitem__)), poll.column)
    return poll


def _supports(on_witness: Poll, by_witness: Poll, position: int) -> bool:
    """Whether, at this position, the witness breaks with the key too, or itself points to the outvoted value."""
    columns = on_witness.relation.columns
    witness_value = columns[on_witness.column][position]
    group = tuple(columns[name][position] for name in on_witness.key)
    if on_witness.holds and (group, witness_value) in on_witness.exceptions:
        return True
    return by_witness.holds and by_witness.winners.get((witness_value,)) == columns[by_witness.column][position]


def _shape(text: str) -> str:
    """The text with each number as 9 and each word as a."""
    return re.sub("[0-9]+", "9", re.sub("[a-z]+", "a", text))


def _undisputed(poll: Poll, polls: Mapping[str, Poll]) -> dict[int, Key]:
    """The outvoted positions whose key is not itself outvoted in another poll."""
    on_key = [polls[name] for name in poll.key if name in polls and polls[name].relation is poll.relation]
    return {
        position: group
        for position, group in poll.outvoted.items()
        if not any(position in other.outvoted for other in on_key)
    }


def _make_suggestion(poll: Poll, outvoted: Mapping[int, Key], columns: Mapping[str, Candidate]) -> Suggestion:
    wrong, blank = poll.count_rows(outvoted), poll.count_rows(poll.blanks)
    agreeing = sum(poll.groups[group][value] for group, value in poll.winners.items())
    evidence = [Message("dependency_holds", rows=agreeing)]
    if wrong:
        evidence.append(Message("dependency_broken", rows=wrong))
    if blank:
        evidence.append(Message("dependency_blank", rows=blank))
    if outvoted and not any(columns[name].is_personal for name in (*poll.key, poll.column)):
        evidence.append(_clearest_example(poll, outvoted))
    return Suggestion(
        kind="dependency",
        column=poll.column,
        cells=wrong + blank,
        using=list(poll.key),
        threshold=_strictest_threshold(poll, [*outvoted, *poll.blanks]) if wrong else THRESHOLD,
        fill=bool(blank),
    ).with_evidence(evidence)


def _clearest_example(poll: Poll, outvoted: Mapping[int, Key]) -> Message:
    """Describe the outvoted value whose group has the largest majority."""
    position = max(outvoted, key=lambda position: poll.leading_share(outvoted[position]))
    group = outvoted[position]
    votes, winner = poll.groups[group], poll.winners[group]
    loser = poll.relation.columns[poll.column][position]
    return Message(
        "dependency_example",
        key=quoted(group[0]),
        usual=quoted(winner),
        usual_rows=votes[winner],
        other=quoted(loser),
        other_rows=votes[loser],
    )


def _strictest_threshold(poll: Poll, positions: Iterable[int]) -> float:
    """The strictest threshold at which the vote still repairs all those positions."""
    groups = poll.relation.keys(poll.key)
    weakest = min(poll.leading_share(groups[position]) for position in positions)
    return next((threshold for threshold in STRICTER_THRESHOLDS if weakest >= threshold), THRESHOLD)
