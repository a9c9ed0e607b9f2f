"""Variants of one value in a category."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping

from rapidfuzz import process
from rapidfuzz.distance import OSA

from lakewash.messages import Message
from lakewash.plan import Suggestion
from lakewash.profiling.suggestions.words import LOST, Slip, abbreviates, accents, bare, fold, most_edits, quoted, slip
from lakewash.rules.hints import names_person

MOST_VARIANTS = 500
MOST_TARGETS = 1_000
MOST_COMPARISONS = 2_000_000
"""Rare values are compared with as many of the commonest as these two allow."""
MANY_TYPOS = 5
SHORT_CODE = 3

Variants = dict[str, str]
Apart = Callable[[str, str], bool]
"""Whether the other columns show two values to be different things."""


def spelling(name: str, counts: Counter[str], apart: Apart) -> Suggestion | None:
    """Each search works on the values that those before it leave, with their variants' rows added to them."""
    if not counts:
        return None
    category, people = 2 * len(counts) <= counts.total() + 1, names_person(name)
    # Each search is keyed by the id of the message that counts its variants.
    searches: dict[str, Callable[[Counter[str]], Variants]] = {
        "style_variants": lambda left: _styles(left, people),
        "lost_letter_variants": _lost_letters,
        "abbreviated_variants": lambda left: _abbreviations(left, initials=not people),
        "mistyped_variants": lambda left: _typos(left, people),
    }
    left, found, causes = counts.copy(), Variants(), dict[str, str]()
    for cause, search in searches.items():
        if not category and search is not _lost_letters:
            continue
        variants = {old: new for old, new in search(left).items() if search is _lost_letters or not apart(old, new)}
        variants = {old: new for old, new in variants.items() if new not in variants}
        found = {old: variants.get(new, new) for old, new in found.items()} | variants
        causes |= dict.fromkeys(variants, cause)
        for old, new in variants.items():
            left[new] += left.pop(old)
    if not found:
        return None
    kept = sorted(found, key=lambda old: (-counts[old], old))[:MOST_VARIANTS]
    evidence = [Message(cause, count=count) for cause, count in Counter(causes[old] for old in kept).most_common()]
    old = min(kept[:20], key=lambda one: len(one) > 30)
    usual = found[old]
    evidence.append(
        Message(
            "variant_example",
            variant=quoted(old),
            variant_rows=counts[old],
            usual=quoted(usual),
            usual_rows=counts[usual],
        )
    )
    by_target = {old: found[old] for old in sorted(kept, key=lambda old: (found[old], old))}
    return Suggestion.spelling(name, by_target, counts).with_evidence(evidence)


def _styles(counts: Counter[str], people: bool) -> Variants:
    """In a short code case can be the meaning, as in mA and MA; and Martin and Martín may both be names."""
    groups = defaultdict(list)
    for value in counts:
        groups[fold(value)].append(value)
    found = Variants()
    for folded, values in groups.items():
        if len(values) > 1 and sum(counts[value] for value in values) > 2:
            best = _best_written(values, counts)
            found |= {
                one: best
                for one in values
                if one != best
                and (len(folded) > SHORT_CODE or 5 * counts[one] <= counts[best])
                and not (people and accents(one) > accents(best))
                and not (people and accents(one) < accents(best) and 5 * counts[one] > counts[best])
            }
    return found


def _best_written(values: list[str], counts: Counter[str]) -> str:
    """The commonest; but accents are lost far more often than added, so a fair share with them is enough."""
    most = max(counts[value] for value in values)

    def merit(value: str) -> tuple[bool, int, bool, str]:
        return accents(value) > 0 and 3 * counts[value] >= most, counts[value], value.istitle(), value

    return max(values, key=merit)


def _lost_letters(counts: Counter[str]) -> Variants:
    """U+FFFD stands for a letter that is not ASCII, and one intact value must fit."""
    intact = defaultdict(list)
    for value in counts:
        if LOST not in value and not value.isascii():
            intact[_outline(value)].append(value)
    found = {}
    for value in counts:
        if LOST in value:
            pattern = re.compile(".{1,2}".join(map(re.escape, re.split(f"{LOST}+", value))), re.IGNORECASE)
            if len(fitting := [one for one in intact[_outline(value)] if pattern.fullmatch(one)]) == 1:
                found[value] = fitting[0]
    return found


def _outline(value: str) -> str:
    return re.sub(r"[^\x00-\x7f]+", LOST, value).lower()


def _abbreviations(counts: Counter[str], initials: bool) -> Variants:
    shortened = [value for value in counts if re.search(r"[^\W\d][./]", value)]
    by_initials = defaultdict(list)
    for value in counts if shortened else ():
        by_initials[_initials(value)].append(value)
    found = {}
    for value in shortened[:MOST_TARGETS]:
        longer = (one for one in by_initials[_initials(value)][:MOST_TARGETS] if len(one) > len(value))
        fitting = [one for one in longer if fold(one) != fold(value) and abbreviates(value, one, initials)]
        if len(fitting) == 1 and counts[fitting[0]] >= max(counts[value], 3):
            found[value] = fitting[0]
    return found


def _initials(value: str) -> str:
    return "".join(re.findall(r"(?<![^\W_])[^\W_]", bare(value)))


def _typos(counts: Counter[str], people: bool) -> Variants:
    """Where most rare values are near no common one, rare values are real, and so a near one may be too."""
    near, slips = _near_common(counts)
    if not near:
        return {}
    rare = max([2, *(counts[old] for old in near if slips[old])])
    closed = 3 * len(near) >= sum(n <= rare for n in counts.values())
    careless = sum(one >= Slip.SHORT for one in slips.values()) >= MANY_TYPOS
    if people:
        least = Slip.MEDIUM if closed else Slip.SWAP
    else:
        least = (Slip.FAINT if careless else Slip.SHORT) if closed else Slip.LONG
    words = {word for value in counts if value not in near for word in bare(value).split()}

    def is_typo(old: str, new: str) -> bool:
        real_word = set(bare(old).split()) <= words
        return slips[old] >= least and not real_word and (closed or 15 * counts[old] <= counts[new])

    return {old: new for old, new in near.items() if is_typo(old, new)}


def _near_common(counts: Counter[str]) -> tuple[Variants, dict[str, Slip]]:
    """Each value that is nearest to just one other, which is far commoner and no typo itself."""
    near, slips = Variants(), dict[str, Slip]()
    ranked = sorted(counts, key=lambda value: (-counts[value], value))
    common = [value for value in ranked[: min(MOST_TARGETS, MOST_COMPARISONS // len(ranked))] if counts[value] > 1]
    spelled = [*map(bare, common)]
    for value in ranked:
        if common and _outnumbers(counts, common[0], value):
            text = bare(value)
            close = process.extract(text, spelled, scorer=OSA.distance, score_cutoff=most_edits(text), limit=None)
            others = ((edits, common[i]) for _, edits, i in close)
            rivals = [(edits, one) for edits, one in others if counts[one] > 3 * counts[value] and not slips.get(one)]
            nearest = [one for edits, one in rivals if edits == rivals[0][0]]
            if len(nearest) == 1 and _outnumbers(counts, nearest[0], value):
                near[value], slips[value] = nearest[0], slip(value, nearest[0])
    return near, slips


def _outnumbers(counts: Mapping[str, int], common: str, rare: str) -> bool:
    """The more often a spelling recurs, the likelier it is meant."""
    return counts[common] >= counts[rare] * {1: 6, 2: 10}.get(counts[rare], 15)
