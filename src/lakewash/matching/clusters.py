"""Join linked records into entities, the strongest links first, without ever joining two that must stay apart.

A record that fits two such entities about equally well joins neither. This runs in Python, on the links alone.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

Pair = tuple[int, int]
CLEAR_LEAD = 500
"""By how much weight a record must fit one entity better than another that it cannot also be: five bits."""


class Link(NamedTuple):
    """Two records that are the same, unless something keeps them apart."""

    weight: int
    left: int
    right: int
    is_solid: bool


class ContradictionError(Exception):
    """Two records are said to be different, and also to be the same through other answers."""

    def __init__(self, pair: Pair) -> None:
        self.pair = pair


@dataclass(frozen=True)
class Constraints:
    """What is known of the records besides their links."""

    same: Sequence[Pair] = ()
    """The pairs that a person has merged. Nothing overrules them."""
    different: Sequence[Pair] = ()
    """Those that a person has kept apart."""
    households: Sequence[Pair] = ()
    """Those that look like two people, unless both have a solid link to one record."""
    national_ids: Mapping[int, Mapping[str, str]] = field(default_factory=dict)
    """Each record's valid IDs, by their field."""


@dataclass(slots=True)
class _Entity:
    members: set[int]
    apart_from: set[int]
    ids: dict[str, dict[str, int]]
    """For each field, its IDs, each with a record that has it. Only a person's answer can give it more than one."""

    def clash_with(self, other: "_Entity", apart: Mapping[int, set[int]]) -> Pair | None:
        """A record of this entity and one of the other that must stay apart, if there are any."""
        theirs = self.apart_from & other.members
        if theirs:
            record = min(theirs)
            return min(apart[record] & self.members), record
        for name, own_ids in self.ids.items():
            other_ids = other.ids.get(name)
            if other_ids and not (own_ids.keys() <= other_ids.keys() or other_ids.keys() <= own_ids.keys()):
                return min(own_ids.values()), min(other_ids.values())
        return None


class _Entities:
    """The entities so far. A record that nothing has joined is an entity of its own."""

    def __init__(self, apart: Mapping[int, set[int]], constraints: Constraints) -> None:
        self.apart = apart
        self.national_ids = constraints.national_ids
        self.by_record: dict[int, _Entity] = {}
        for left, right in constraints.same:
            self.join(left, right)

    def of(self, record: int) -> _Entity:
        if record not in self.by_record:
            ids = {name: {value: record} for name, value in self.national_ids.get(record, {}).items()}
            self.by_record[record] = _Entity({record}, set(self.apart.get(record, ())), ids)
        return self.by_record[record]

    def join(self, left: int, right: int) -> None:
        larger, smaller = self.of(left), self.of(right)
        if larger is smaller:
            return
        if len(larger.members) < len(smaller.members):
            larger, smaller = smaller, larger
        larger.members |= smaller.members
        larger.apart_from |= smaller.apart_from
        for name, ids in smaller.ids.items():
            larger.ids[name] = ids | larger.ids.get(name, {})
        for record in smaller.members:
            self.by_record[record] = larger


def cluster(links: Iterable[Link], constraints: Constraints) -> dict[int, int]:
    """For each record that is merged with another, the lowest record of its entity."""
    _check_answers(constraints)
    links = list(links)
    groups = _connected([*((link.left, link.right) for link in links), *constraints.same])
    disputed = _disputed(groups, constraints)
    lowest = {record: group for record, group in groups.items() if group not in disputed}
    return lowest | _cluster_with_care([link for link in links if groups[link.left] in disputed], constraints)


def _connected(pairs: Iterable[Pair]) -> dict[int, int]:
    """For each record of some pairs, the lowest record that a chain of them leads to."""
    lower: dict[int, int] = {}

    def lowest(record: int) -> int:
        while lower.setdefault(record, record) != record:
            lower[record] = lower[lower[record]]  # This shortens the chain for the next search.
            record = lower[record]
        return record

    for left, right in pairs:
        left, right = lowest(left), lowest(right)
        lower[max(left, right)] = min(left, right)
    return {record: lowest(record) for record in lower}


def _disputed(groups: Mapping[int, int], constraints: Constraints) -> set[int]:
    """The groups of connected records in which two must perhaps stay apart, or which a person's yes touches.

    Any other group is simply one entity, and nearly all are.
    """
    disputed = {groups[left] for left, _ in constraints.same}
    for left, right in (*constraints.different, *constraints.households):
        if left in groups and groups[left] == groups.get(right):
            disputed.add(groups[left])
    first_ids: dict[tuple[int, str], str] = {}
    for record, ids in constraints.national_ids.items():
        for name, value in ids.items():
            if record in groups and first_ids.setdefault((groups[record], name), value) != value:
                disputed.add(groups[record])
    return disputed


def _cluster_with_care(links: Iterable[Link], constraints: Constraints) -> dict[int, int]:
    ordered = sorted(links, key=lambda link: (-link.weight, link.left, link.right))
    apart: dict[int, set[int]] = defaultdict(set)
    _keep_apart(apart, [*constraints.different, *_unexplained(_unanswered(ordered, constraints), ordered)])
    while True:
        entities, torn = _join_in_order(ordered, apart, constraints)
        if not torn:
            break
        _keep_apart(apart, torn)
    lowest = {}
    for record, entity in entities.by_record.items():
        if len(entity.members) > 1 and record not in lowest:
            lowest.update(dict.fromkeys(entity.members, min(entity.members)))
    return lowest


def _check_answers(constraints: Constraints) -> None:
    merged = _connected(constraints.same)
    for left, right in constraints.different:
        if merged.get(left, left) == merged.get(right, right):
            raise ContradictionError((left, right))


def _keep_apart(apart: dict[int, set[int]], pairs: Iterable[Pair]) -> None:
    for left, right in pairs:
        apart[left].add(right)
        apart[right].add(left)


def _unanswered(links: Sequence[Link], constraints: Constraints) -> Sequence[Pair]:
    """The households that no yes has overruled. A yes for two records also speaks for the rest of their entities."""
    if not (constraints.same and constraints.households):
        return constraints.households
    unaided = cluster(links, replace(constraints, same=()))

    def entities(pair: Pair) -> Pair:
        left, right = pair
        return unaided.get(left, left), unaided.get(right, right)

    merged = _connected(map(entities, constraints.same))

    def is_overruled(pair: Pair) -> bool:
        left, right = entities(pair)
        return left != right and merged.get(left, left) == merged.get(right, right)

    return [pair for pair in constraints.households if not is_overruled(pair)]


def _unexplained(households: Sequence[Pair], links: Sequence[Link]) -> list[Pair]:
    """The pairs that still look like two people. Two different typos of one name do not, once that name is seen."""
    involved = {record for pair in households for record in pair}
    solid: dict[int, set[int]] = defaultdict(set)
    for link in links:
        if link.is_solid and (link.left in involved or link.right in involved):
            solid[link.left].add(link.right)
            solid[link.right].add(link.left)
    return [(left, right) for left, right in households if solid[left].isdisjoint(solid[right])]


def _join_in_order(
    links: Sequence[Link], apart: Mapping[int, set[int]], constraints: Constraints
) -> tuple[_Entities, set[Pair]]:
    """Join all that can be joined. Also returns each record that was torn between two, paired with both of them."""
    entities = _Entities(apart, constraints)
    joined: list[Link] = []
    refused: list[tuple[Link, Pair]] = []
    for link in links:
        left, right = entities.of(link.left), entities.of(link.right)
        if left is right:
            continue
        clash = left.clash_with(right, apart)
        if clash:
            refused.append((link, clash))
        else:
            entities.join(link.left, link.right)
            joined.append(link)

    # The joins are made again, but each time only those that were clearly stronger than a refused link.
    settled = _Entities(apart, constraints)
    joined.reverse()
    torn = set()
    for link, clash in refused:
        while joined and joined[-1].weight >= link.weight + CLEAR_LEAD:
            stronger = joined.pop()
            settled.join(stronger.left, stronger.right)
        for record, rival in ((link.left, link.right), (link.right, link.left)):
            if not settled.of(record).clash_with(entities.of(rival), apart):
                torn |= {(record, other) for other in clash if other not in settled.of(record).members}
    return entities, {(record, other) for record, other in torn if other not in apart.get(record, ())}
