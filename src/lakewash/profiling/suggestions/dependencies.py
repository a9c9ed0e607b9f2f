"""Columns whose value others nearly always settle, the cells that break that, and the blanks that it can fill."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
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
MOST_EXCEPTIONS = 0.06
MOST_BLANKS = 0.3
MOST_WITNESSES = 2
STRICTER = (0.95, 0.9)


@dataclass(frozen=True)
class Poll:
    """The vote on a column among the rows that share a key, as `rules.votes` will take it."""

    relation: Relation
    key: Key
    column: str

    @cached_property
    def groups(self) -> dict[Key, Counter[str]]:
        return {key: votes for key, votes in self.relation.groups(self.key, self.column).items() if votes.total() > 1}

    @cached_property
    def leaders(self) -> dict[Key, str]:
        return {key: max(votes, key=votes.__getitem__) for key, votes in self.groups.items()}

    def share(self, key: Key) -> float:
        return self.groups[key][self.leaders[key]] / self.groups[key].total()

    @cached_property
    def winners(self) -> dict[Key, str]:
        return {
            key: value
            for key, value in self.leaders.items()
            if self.groups[key][value] >= FEWEST_VOTES and self.share(key) >= THRESHOLD
        }

    @cached_property
    def established(self) -> set[str]:
        return set(self.winners.values())

    def is_slip(self, key: Key, value: str) -> bool:
        """It looks like the group's value, is no group's own, and is not simply another number."""
        ours, theirs = bare(value), bare(self.leaders[key])
        renumbered = _shape(ours) == _shape(theirs) and re.findall("[0-9]+", ours) != re.findall("[0-9]+", theirs)
        return value not in self.established and not renumbered and OSA.normalized_distance(ours, theirs) <= 0.5

    @cached_property
    def dissent(self) -> int:
        return sum(votes.total() - votes[self.leaders[key]] for key, votes in self.groups.items())

    @cached_property
    def exceptions(self) -> dict[tuple[Key, str], int]:
        """The dissent that could be real."""
        return {
            (key, value): rows
            for key, votes in self.groups.items()
            for value, rows in votes.items()
            if value != self.leaders[key] and not self.is_slip(key, value)
        }

    @cached_property
    def holds(self) -> bool:
        """Nearly always, and not merely because nearly all the rows have one value."""
        led = Counter[str]()
        for key, value in self.leaders.items():
            led[value] += self.groups[key].total() - 1
        tested, exceptions = led.total(), sum(self.exceptions.values())
        by_chance = tested - max(led.values(), default=0)
        return (
            len(self.established) > 1
            and by_chance >= max(5, 7 * exceptions)
            and self.dissent <= MOST_DISSENT * tested
            and exceptions <= max(1, MOST_EXCEPTIONS * tested)
        )

    @cached_property
    def errs_at_random(self) -> bool:
        """Errors are scattered. Real exceptions gather in a few groups, or on a value that is no group's own."""
        voters = {key: votes.total() for key, votes in self.groups.items()}
        exceptions, rows_in_all = sum(self.exceptions.values()), sum(voters.values())
        strangers, contested = Counter[str](), 0
        for key, votes in self.groups.items():
            for value, rows in votes.items():
                if value == self.leaders[key]:
                    continue
                real = (key, value) in self.exceptions
                elsewhere = ((exceptions if real else self.dissent) - rows) / rows_in_all
                if rows > 2 + max(0.02, 3 * elsewhere) * voters[key] and key in self.winners:
                    return False
                contested += rows * (real and key not in self.winners and rows > 1)
                strangers[value] += rows * (real and value not in self.established)
        return contested <= 0.2 * exceptions and max(strangers.values(), default=0) < 3

    @cached_property
    def may_be_finer(self) -> bool:
        """Whether the outvoted values may be rare but real: a province's villages, or a town's other postcodes."""
        values = self.relation.columns[self.column]
        strangers = [
            i
            for i, key in self.outvoted.items()
            if (key, values[i]) in self.exceptions and values[i] not in self.established
        ]
        coarser = len(self.established) <= 0.7 * len(self.winners) or names_label(self.key[0])
        return self.rows(strangers) > 0.25 * self.rows(self.outvoted) and (names_label(self.column) or not coarser)

    @cached_property
    def outvoted(self) -> dict[int, Key]:
        """Positions in the relation, each with its group."""
        return {i: key for i, key, value in self._decided() if value and value != self.winners[key]}

    @cached_property
    def blanks(self) -> list[int]:
        """Where many are blank, a blank may well be meant."""
        rows, values = self.relation.rows, self.relation.columns[self.column]
        missing = sum(n for n, value in zip(rows, values, strict=True) if not value)
        return [i for i, _, value in self._decided() if not value] if 0 < missing <= MOST_BLANKS * sum(rows) else []

    def _decided(self) -> Iterator[tuple[int, Key, str]]:
        pairs = zip(self.relation.keys(self.key), self.relation.columns[self.column], strict=True)
        return ((i, key, value) for i, (key, value) in enumerate(pairs) if key in self.winners)

    def rows(self, positions: Sequence[int] | Mapping[int, Key]) -> int:
        return sum(self.relation.rows[i] for i in positions)


def dependencies(links: Mapping[Link, Relation], columns: Mapping[str, Candidate]) -> list[Suggestion]:
    """For each column, the key that settles most."""
    poll = cache(Poll)

    def witnessed(first: Poll) -> Poll:
        """The key may be what is wrong. A column that sides with an outvoted value joins the key, and so saves it."""
        relation, found = first.relation, first
        for _ in range(MOST_WITNESSES):
            values = relation.columns[first.column]
            suspects = [i for i, key in found.outvoted.items() if (key, values[i]) in found.exceptions]
            others = [name for name in relation.columns if name not in (*found.key, first.column)] if suspects else []
            backed = {
                name: sum(
                    _backs(poll(relation, first.key, name), poll(relation, (name,), first.column), i) for i in suspects
                )
                for name in others
            }
            if not any(backed.values()):
                return found
            found = poll(relation, (*found.key, max(backed, key=backed.__getitem__)), first.column)
        return found

    best: dict[str, Poll] = {}
    for link, relation in links.items():
        if columns[link.column].can_be_voted_on and (first := poll(relation, link.key, link.column)).holds:
            found = witnessed(first)
            rival = best.get(link.column)
            if (
                found.holds
                and found.errs_at_random
                and not found.may_be_finer
                and (not rival or _merit(found) > _merit(rival))
            ):
                best[link.column] = found
    for name in sorted(best, key=lambda name: not names_label(name)):  # Of a code and its name, trust the code.
        if names_label(name) and not _undisputed(best[name], best) and not best[name].blanks:
            del best[name]
    suggestions = (_suggestion(found, _undisputed(found, best), columns) for found in best.values())
    return [one for one in suggestions if one.cells]


def _shape(text: str) -> str:
    return re.sub("[0-9]+", "9", re.sub("[a-z]+", "a", text))


def _backs(of_witness: Poll, by_witness: Poll, position: int) -> bool:
    """Whether in this row the witness breaks with the key too, or itself points to the outvoted value."""
    columns = of_witness.relation.columns
    witness = columns[of_witness.column][position]
    group = tuple(columns[name][position] for name in of_witness.key)
    return (of_witness.holds and (group, witness) in of_witness.exceptions) or (
        by_witness.holds and by_witness.winners.get((witness,)) == columns[by_witness.column][position]
    )


def _merit(poll: Poll) -> tuple[int, int]:
    return poll.rows(poll.outvoted) + poll.rows(poll.blanks), -len(poll.key)


def _undisputed(poll: Poll, others: Mapping[str, Poll]) -> dict[int, Key]:
    """The outvoted cells whose key is not itself outvoted."""
    rivals = [others[name] for name in poll.key if name in others and others[name].relation is poll.relation]
    return {i: key for i, key in poll.outvoted.items() if not any(i in rival.outvoted for rival in rivals)}


def _suggestion(poll: Poll, outvoted: Mapping[int, Key], columns: Mapping[str, Candidate]) -> Suggestion:
    """The threshold is the strictest that still makes these repairs."""
    keys, wrong, blank = poll.relation.keys(poll.key), poll.rows(outvoted), poll.rows(poll.blanks)
    weakest = min((poll.share(keys[i]) for i in (*outvoted, *poll.blanks)), default=0)
    agreeing = sum(poll.groups[key][value] for key, value in poll.winners.items())
    evidence = [Message("dependency_holds", rows=agreeing)]
    if wrong:
        evidence.append(Message("dependency_broken", rows=wrong))
    if blank:
        evidence.append(Message("dependency_blank", rows=blank))
    if outvoted and not any(columns[name].personal for name in (*poll.key, poll.column)):
        position, key = max(outvoted.items(), key=lambda pair: poll.share(pair[1]))
        votes, right, value = poll.groups[key], poll.winners[key], poll.relation.columns[poll.column][position]
        evidence.append(
            Message(
                "dependency_example",
                key=quoted(key[0]),
                usual=quoted(right),
                usual_rows=votes[right],
                other=quoted(value),
                other_rows=votes[value],
            )
        )
    return Suggestion(
        kind="dependency",
        column=poll.column,
        cells=wrong + blank,
        using=[*poll.key],
        threshold=next((one for one in STRICTER if weakest >= one and wrong), THRESHOLD),
        fill=bool(blank),
    ).with_evidence(evidence)
