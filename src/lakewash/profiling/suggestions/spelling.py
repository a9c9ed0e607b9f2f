"""Suggest one spelling for the variants of a value in a category, such as MADRID and Madird for Madrid."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from lakewash.messages import Message
from lakewash.plan import Suggestion
from lakewash.profiling.suggestions.words import (
    LOST_LETTER,
    TypoGrade,
    abbreviates,
    bare,
    count_accents,
    fold,
    grade_typo,
    most_edits,
    quoted,
)
from lakewash.rules.hints import names_person

MOST_VARIANTS = 500
"""The most variants that one suggestion lists."""
MOST_TARGETS = 1_000
MOST_COMPARISONS = 2_000_000
"""A rare value is compared with as many of the commonest as this and `MOST_TARGETS` allow."""
MANY_TYPOS = 5
"""A column with this many clear typos was typed carelessly, so fainter ones are believed too."""
SHORT_CODE = 3
"""The longest value in which case may be the meaning."""

Variants = dict[str, str]
"""The right spelling for each variant."""


class Search(NamedTuple):
    """One way of finding variants."""

    cause: str
    """The id of the message that counts its variants."""
    find: Callable[[Counter[str]], Variants]
    is_certain: bool = False
    """Its variants are damaged values, so they count in any column and other columns cannot overrule them."""


def suggest_spelling(name: str, counts: Counter[str], are_different: Callable[[str, str], bool]) -> Suggestion | None:
    """Suggest spellings for a column whose values have those `counts`.

    `are_different` says whether other columns show a rare value and a common one to be different things. Each search
    works on the values that those before it leave, with their variants' rows added to them.
    """
    if not counts:
        return None
    values_recur = 2 * len(counts) <= counts.total() + 1
    searches = [search for search in _searches(people=names_person(name)) if values_recur or search.is_certain]
    remaining = counts.copy()
    spellings: Variants = {}
    causes: dict[str, str] = {}
    for search in searches:
        variants = search.find(remaining)
        if not search.is_certain:
            variants = {old: new for old, new in variants.items() if not are_different(old, new)}
        variants = {old: new for old, new in variants.items() if new not in variants}
        spellings = {old: variants.get(new, new) for old, new in spellings.items()} | variants
        for old, new in variants.items():
            causes[old] = search.cause
            remaining[new] += remaining.pop(old)
    if not spellings:
        return None
    return _make_suggestion(name, spellings, causes, counts)


def _searches(people: bool) -> list[Search]:
    """The searches in the order in which they run. They are stricter with the names of `people`."""
    return [
        Search("style_variants", lambda counts: _find_styles(counts, people)),
        Search("lost_letter_variants", _find_lost_letters, is_certain=True),
        Search("abbreviated_variants", lambda counts: _find_abbreviations(counts, allow_initials=not people)),
        Search("mistyped_variants", lambda counts: _find_typos(counts, people)),
    ]


def _make_suggestion(name: str, spellings: Variants, causes: Mapping[str, str], counts: Counter[str]) -> Suggestion:
    """List the commonest variants. The evidence counts them by cause, and gives a short one as an example."""
    listed = sorted(spellings, key=lambda old: (-counts[old], old))[:MOST_VARIANTS]
    evidence = [Message(cause, count=count) for cause, count in Counter(causes[old] for old in listed).most_common()]
    example = next((old for old in listed[:20] if len(old) <= 30), listed[0])
    target = spellings[example]
    evidence.append(
        Message(
            "variant_example",
            variant=quoted(example),
            variant_rows=counts[example],
            usual=quoted(target),
            usual_rows=counts[target],
        )
    )
    by_target = {old: spellings[old] for old in sorted(listed, key=lambda old: (spellings[old], old))}
    return Suggestion.spelling(name, by_target, counts).with_evidence(evidence)


def _find_styles(counts: Counter[str], people: bool) -> Variants:
    """Find the values that differ from another only in case, accents or spacing."""
    groups = defaultdict(list)
    for value in counts:
        groups[fold(value)].append(value)
    variants: Variants = {}
    for folded, values in groups.items():
        if len(values) == 1 or sum(counts[value] for value in values) <= 2:
            continue
        best = _best_written(values, counts)
        for value in values:
            is_rare = 5 * counts[value] <= counts[best]
            if value == best:
                continue
            if len(folded) <= SHORT_CODE and not is_rare:  # mA is not MA.
                continue
            if people and _may_be_another_name(value, best, is_rare):
                continue
            variants[value] = best
    return variants


def _may_be_another_name(value: str, best: str, is_rare: bool) -> bool:
    """Martin and Martín may both be names. So an accent is never removed, and is added only to a rare spelling."""
    extra_accents = count_accents(value) - count_accents(best)
    return extra_accents > 0 or (extra_accents < 0 and not is_rare)


def _best_written(values: list[str], counts: Counter[str]) -> str:
    """The commonest spelling. Accents are lost far more often than added, so a fair share with them wins."""
    most = max(counts[value] for value in values)

    def merit(value: str) -> tuple[bool, int, bool, str]:
        often_accented = count_accents(value) > 0 and 3 * counts[value] >= most
        return often_accented, counts[value], value.istitle(), value

    return max(values, key=merit)


def _find_lost_letters(counts: Counter[str]) -> Variants:
    """Find the values where U+FFFD stands for a letter that is not ASCII, and which just one intact value fits."""
    intact = defaultdict(list)
    for value in counts:
        if LOST_LETTER not in value and not value.isascii():
            intact[_ascii_outline(value)].append(value)
    variants = {}
    for value in counts:
        if LOST_LETTER not in value:
            continue
        readable_parts = re.split(f"{LOST_LETTER}+", value)
        pattern = re.compile(".{1,2}".join(map(re.escape, readable_parts)), re.IGNORECASE)
        fitting = [other for other in intact[_ascii_outline(value)] if pattern.fullmatch(other)]
        if len(fitting) == 1:
            variants[value] = fitting[0]
    return variants


def _ascii_outline(value: str) -> str:
    """The value as it would be after losing every letter that is not ASCII."""
    return re.sub(r"[^\x00-\x7f]+", LOST_LETTER, value).lower()


def _find_abbreviations(counts: Counter[str], allow_initials: bool) -> Variants:
    """Find the values that abbreviate just one other value, which is at least as common."""
    shortened = [value for value in counts if re.search(r"[^\W\d][./]", value)]
    if not shortened:
        return {}
    by_initials = defaultdict(list)
    for value in counts:
        by_initials[_initials(value)].append(value)
    variants = {}
    for value in shortened[:MOST_TARGETS]:
        fitting = [
            full
            for full in by_initials[_initials(value)][:MOST_TARGETS]
            if len(full) > len(value) and fold(full) != fold(value) and abbreviates(value, full, allow_initials)
        ]
        if len(fitting) == 1 and counts[fitting[0]] >= max(counts[value], 3):
            variants[value] = fitting[0]
    return variants


def _initials(value: str) -> str:
    return "".join(re.findall(r"(?<![^\W_])[^\W_]", bare(value)))


def _find_typos(counts: Counter[str], people: bool) -> Variants:
    """Find the rare values that are a slip of the keyboard away from a common one.

    If most rare values are near no common one, the column is no closed list. Rare values are then real, a near one
    may be real too, and it takes more to call it a typo.
    """
    near, grades = _find_near_common(counts)
    if not near:
        return {}
    rare_rows = max([2, *(counts[old] for old in near if grades[old] > TypoGrade.DOUBTFUL)])
    is_closed_list = 3 * len(near) >= sum(rows <= rare_rows for rows in counts.values())
    is_careless = sum(grade >= TypoGrade.SHORT for grade in grades.values()) >= MANY_TYPOS
    lowest_grade = _lowest_grade_believed(people, is_closed_list, is_careless)
    real_words = {word for value in counts if value not in near for word in bare(value).split()}

    def is_typo(old: str, new: str) -> bool:
        if grades[old] < lowest_grade or set(bare(old).split()) <= real_words:
            return False
        return is_closed_list or 15 * counts[old] <= counts[new]

    return {old: new for old, new in near.items() if is_typo(old, new)}


def _lowest_grade_believed(people: bool, is_closed_list: bool, is_careless: bool) -> TypoGrade:
    if people:
        return TypoGrade.MEDIUM if is_closed_list else TypoGrade.SWAP
    if not is_closed_list:
        return TypoGrade.LONG
    return TypoGrade.FAINT if is_careless else TypoGrade.SHORT


def _find_near_common(counts: Counter[str]) -> tuple[Variants, dict[str, TypoGrade]]:
    """Find and grade each value that is nearest to just one other, which is far commoner and no typo itself."""
    ranked = sorted(counts, key=lambda value: (-counts[value], value))
    most_targets = min(MOST_TARGETS, MOST_COMPARISONS // len(ranked))
    targets = [value for value in ranked[:most_targets] if counts[value] > 1]
    if not targets:
        return {}, {}
    commonest = targets[0]
    bare_targets = [bare(target) for target in targets]
    near: Variants = {}
    grades: dict[str, TypoGrade] = {}
    for value in ranked:
        if not _outnumbers(counts, commonest, value):
            continue
        text = bare(value)
        close = process.extract(text, bare_targets, scorer=OSA.distance, score_cutoff=most_edits(text), limit=None)
        edits_to = {}
        for _, edits, position in close:
            target = targets[position]
            if counts[target] > 3 * counts[value] and grades.get(target, TypoGrade.DOUBTFUL) is TypoGrade.DOUBTFUL:
                edits_to[target] = edits
        fewest_edits = min(edits_to.values(), default=0)
        nearest = [target for target, edits in edits_to.items() if edits == fewest_edits]
        if len(nearest) == 1 and _outnumbers(counts, nearest[0], value):
            near[value] = nearest[0]
            grades[value] = grade_typo(value, nearest[0])
    return near, grades


def _outnumbers(counts: Mapping[str, int], common: str, rare: str) -> bool:
    """Whether one value is common enough for the other to be its typo. A spelling that recurs is likelier meant."""
    times_commoner = {1: 6, 2: 10}.get(counts[rare], 15)
    return counts[common] >= counts[rare] * times_commoner
