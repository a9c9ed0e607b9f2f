"""SQL that says how alike each field of two profiles is, and how rare the value is that they share.

A pair's columns are those of its two profiles, with `l_` and `r_` before their names. Every test gives the same
answer whichever profile is on the left.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from lakewash.matching.features import Features, Field, house_number_of, select_list
from lakewash.matching.vocabulary import JUNIOR

# How one word of a name agrees with one of the other name. Loose is as an initial, a short form or a garbled word.
NONE, LOOSE, TYPO, SAME = range(4)
_SIDES = ("l_", "r_")
_INITIAL_BITS = 3
_LONGEST_FOR_TYPOS = 80
_GENERATION_YEARS = 15
_EXACT_LEVELS = ("same", "another")
"""Those that pseudonyms can be at, besides `different`."""


@dataclass
class Tests:
    """How a field's level is found."""

    levels: dict[str, str]
    """The condition for each level. The first that holds counts, and if none does, the level is `different`."""
    rarity: str
    steps: Sequence[dict[str, str]] = field(default_factory=list)
    """Working columns. Each step can use those of the steps before it."""
    says_nothing: str | None = None
    """Where the values cannot be compared, though neither is missing."""


def compare(features: Features, pairs: Any) -> Any:
    """Give each pair `l`, `r` its levels, in `FIELD_level`, and its `FIELD_rarity`. A missing value has no level."""
    tests = {field: _TESTS[field.spec.kind](field) for field in features.fields}
    columns = [column for field in features.fields for column in field.features]
    both = ", ".join(f"a.{column} AS l_{column}, b.{column} AS r_{column}" for column in columns)
    query = f"SELECT l, r, {both} FROM pairs JOIN t AS a ON l = a.profile JOIN t AS b ON r = b.profile"
    for depth in range(max(len(test.steps) for test in tests.values())):
        step = {name: sql for test in tests.values() for part in test.steps[depth:][:1] for name, sql in part.items()}
        query = f"SELECT {select_list(step, '*')} FROM ({query}) AS step{depth}"
    results = {}
    for compared, test in tests.items():
        results[f"{compared.text}_level"] = _level(compared, test)
        results[f"{compared.text}_rarity"] = f"CAST(coalesce({test.rarity}, 0) AS INT)"
    query = f"SELECT l, r, {select_list(results)} FROM ({query}) AS worked"
    return features.sql.materialize(features.sql.query(query, pairs=pairs, t=features.rows))


def _level(compared: Field, tests: Tests) -> str:
    levels = tests.levels
    if compared.spec.exact and compared.spec.kind != "name":
        levels = {level: test for level, test in levels.items() if level in _EXACT_LEVELS}
    values = [compared.text] if compared.kind.has_words else compared.words
    is_missing = " OR ".join(f"coalesce({', '.join(side + value for value in values)}) IS NULL" for side in _SIDES)
    if tests.says_nothing:
        is_missing += f" OR {tests.says_nothing}"
    branches = " ".join(f"WHEN {test} THEN '{level}'" for level, test in levels.items())
    return f"CASE WHEN {is_missing} THEN NULL {branches} ELSE 'different' END"


def _sides(column: str) -> tuple[str, str]:
    return f"l_{column}", f"r_{column}"


def _any(conditions: Iterable[str]) -> str:
    return f"({' OR '.join(conditions)})"


def _sum(terms: Iterable[str]) -> str:
    return f"({' + '.join(terms)})"


def _greatest(values: Sequence[str]) -> str:
    return values[0] if len(values) == 1 else f"greatest({', '.join(values)})"


def _shorter(left: str, right: str) -> str:
    return f"least(length({left}), length({right}))"


def _is_slip(left: str, right: str, two_from: int | None = None) -> str:
    """SQL for whether two texts are one keystroke or one swap apart, or two keystrokes if they are that long."""
    distance = f"levenshtein({left}, {right})"
    left_letters, right_letters = (f"sort_array(regexp_extract_all({text}, '.', 0))" for text in (left, right))
    is_long = f"WHEN {_shorter(left, right)} >= {two_from} THEN true" if two_from else ""
    return (
        f"CASE WHEN abs(length({left}) - length({right})) > 2 THEN false WHEN {distance} > 2 THEN false "
        f"WHEN {distance} < 2 THEN true {is_long} ELSE {left_letters} = {right_letters} END"
    )


def _starts_alike(left: str, right: str) -> str:
    return f"(startswith({left}, {right}) OR startswith({right}, {left}))"


def _value_tests(compared: Field, **others: Callable[[str, str], str]) -> Tests:
    """The tests of a field that is compared whole. Any of one profile's values may agree with any of the other's."""
    pairs = [(f"l_{left}", f"r_{right}") for left, right in product(compared.words, repeat=2)]
    levels = {"same": _any(f"{left} = {right}" for left, right in pairs)}
    levels |= {level: _any(test(left, right) for left, right in pairs) for level, test in others.items()}
    return Tests(levels, _greatest([f"CASE WHEN {left} = {right} THEN {left}_rarity END" for left, right in pairs]))


def _is_mistyped_number(left: str, right: str) -> str:
    """Numbers that differ only in their last digit are more often neighbours, such as the IDs of twins."""
    stems = [f"left({text}, length({text}) - 1)" for text in (left, right)]
    return f"({_shorter(left, right)} >= 4 AND {' <> '.join(stems)} AND {_is_slip(left, right)})"


def _code_tests(compared: Field) -> Tests:
    return _value_tests(compared, typo=_is_mistyped_number)


def _national_id_tests(compared: Field) -> Tests:
    both_valid = f"l_{compared.note} = 1 AND r_{compared.note} = 1"
    return _value_tests(compared, another=lambda *_: both_valid, typo=_is_slip)


def _email_tests(compared: Field) -> Tests:
    def is_typo(left: str, right: str) -> str:
        # ana1@ and ana2@ are two people, and so are mario@ and maria@.
        stems = [f"regexp_replace({text}, '[0-9]+|[ao]@', '')" for text in (left, right)]
        # Two keystrokes leave one of any three pieces whole, which is far quicker to test.
        shares_a_piece = _any(f"contains({right}, substr({left}, {start}, 3))" for start in (1, 4, 7))
        return (
            f"CASE WHEN NOT {shares_a_piece} THEN false "
            f"WHEN {_is_slip(left, right, two_from=18)} THEN {' <> '.join(stems)} ELSE false END"
        )

    def has_same_user(left: str, right: str) -> str:
        return f"substring_index({left}, '@', 1) = substring_index({right}, '@', 1)"

    return _value_tests(compared, typo=is_typo, same_user=has_same_user)


def _is_mistyped_day(left: str, right: str) -> str:
    month_and_day_swapped = f"concat(left({left}, 4), substr({left}, 7, 2), substr({left}, 5, 2)) = {right}"
    is_swap = f"length({left}) = 8 AND {month_and_day_swapped}"
    return f"({is_swap} OR {_shorter(left, right)} >= 6 AND {_is_slip(left, right)})"


def _date_tests(compared: Field) -> Tests:
    return _value_tests(compared, typo=_is_mistyped_day)


def _birth_date_tests(compared: Field) -> Tests:
    def years_apart(left: str, right: str) -> str:
        left_year, right_year = (f"try_cast(left({text}, 4) AS INT)" for text in (left, right))
        return f"abs({left_year} - {right_year})"

    return _value_tests(
        compared,
        typo=_is_mistyped_day,
        close=lambda left, right: f"{years_apart(left, right)} <= 1",
        other_generation=lambda left, right: f"{years_apart(left, right)} >= {_GENERATION_YEARS}",
    )


def _category_tests(compared: Field) -> Tests:
    def is_typo(left: str, right: str) -> str:
        is_words = f"{_shorter(left, right)} >= 4 AND concat({left}, {right}) RLIKE '[^0-9]'"
        return f"CASE WHEN {is_words} THEN {_is_slip(left, right, two_from=8)} ELSE false END"

    def is_within(left: str, right: str) -> str:
        return f"({_shorter(left, right)} >= 4 AND {_starts_alike(left, right)})"

    return _value_tests(compared, typo=is_typo, within=is_within)


def _overlap_steps(compared: Field) -> list[dict[str, str]]:
    """The steps to `FIELD_most` and `FIELD_least`: the shares of the two texts' words that the other text has.

    A word counts by its rarity. It is found despite a lost space, and a long one despite a typo at either end.
    """
    text = compared.text
    forms, shares = {}, {}
    for side, other in (_SIDES, _SIDES[::-1]):
        forms[f"{side}{text}_padded"] = f"concat(' ', {side}{text}, ' ')"
        forms[f"{side}{text}_solid"] = f"replace({side}{text}, ' ', '')"
        padded, solid = f"{other}{text}_padded", f"{other}{text}_solid"
        found = []
        for word in (side + word for word in compared.words):
            is_found = (
                f"CASE WHEN {word} IS NULL THEN false "
                f"WHEN length({word}) < 4 THEN contains({padded}, concat(' ', {word}, ' ')) "
                f"WHEN contains({solid}, {word}) THEN true WHEN length({word}) < 6 THEN false "
                f"ELSE contains({padded}, concat(' ', left({word}, 4))) "
                f"OR contains({padded}, concat(substr({word}, 3), ' ')) END"
            )
            found.append(f"CASE WHEN {is_found} THEN {word}_rarity ELSE 0 END")
        total = _sum(f"coalesce({side}{word}_rarity, 0)" for word in compared.words)
        shares[f"{side}{text}_share"] = f"100 * {_sum(found)} div greatest({total}, 1)"
    both = ", ".join(shares)
    return [forms, shares, {f"{text}_most": f"greatest({both})", f"{text}_least": f"least({both})"}]


def _is_mistyped_text(left: str, right: str) -> str:
    """SQL for whether two texts differ in at most one letter in eight."""
    allowed = f"({_shorter(left, right)} + 2) div 8"
    is_comparable = f"{_shorter(left, right)} <= {_LONGEST_FOR_TYPOS}"
    is_comparable += f" AND abs(length({left}) - length({right})) <= {allowed}"
    return f"CASE WHEN {is_comparable} THEN levenshtein({left}, {right}) <= {allowed} ELSE false END"


def _text_tests(compared: Field) -> Tests:
    text = compared.text
    left, right = _sides(f"{text}_solid")
    left_digits, right_digits = (f"regexp_replace({side}, '[^0-9]+', '')" for side in (left, right))
    other_digits = f"NOT (contains({left_digits}, {right_digits}) OR contains({right_digits}, {left_digits}))"
    is_mistyped = _is_mistyped_text(left, right)
    levels = {
        "same": f"{left} = {right}",
        "other_number": f"CASE WHEN {text}_least >= 40 THEN {other_digits} ELSE false END",
        "typo": is_mistyped,
        "similar": f"{text}_least >= 70",
        "within": f"{text}_most >= 90",
        "partly": f"{text}_most >= 55",
        "slightly": f"{text}_most >= 25",
    }
    return Tests(levels, f"least({', '.join(_sides(f'{text}_rarity'))})", _overlap_steps(compared))


def _address_tests(compared: Field) -> Tests:
    text = compared.text
    left, right = _sides(f"{text}_solid")
    left_number, right_number = map(house_number_of, _sides(text))
    is_alike = f"CASE WHEN {text}_most >= 50 THEN true ELSE {_is_mistyped_text(left, right)} END"
    steps = [*_overlap_steps(compared), {f"{text}_alike": is_alike}]
    levels = {
        "same": f"{left} = {right}",
        "similar": f"CASE WHEN {text}_alike THEN {left_number} <=> {right_number} ELSE false END",
        "no_number": f"CASE WHEN {text}_alike THEN concat({left_number}, {right_number}) IS NULL ELSE false END",
        "same_street": f"{text}_alike",
    }
    return Tests(levels, f"least({', '.join(_sides(f'{text}_rarity'))})", steps)


def _word_agreement(left: str, right: str, may_be_initial: bool, is_first: bool) -> str:
    """SQL for how two words of a name agree. Two known names are different names, and so are Mario and Maria."""
    stems = [f"replace(replace(concat({word}, '.'), 'a.', '.'), 'o.', '.')" for word in (left, right)]
    initial = f"CAST({_starts_alike(left, right)} AS INT)" if may_be_initial else NONE
    allowed = f"({left}_length + {right}_length + 1) div 5"
    return f"""CASE WHEN {left} IS NULL OR {right} IS NULL THEN {NONE}
        WHEN {left} = {right} THEN {SAME}
        WHEN {left}_fixed AND {right}_fixed THEN {NONE}
        WHEN {left}_length = 1 OR {right}_length = 1 THEN {initial}
        WHEN {left}_last <> {right}_last
            AND NOT (contains({left}, {right}_first) AND contains({right}, {left}_first)) THEN {NONE}
        WHEN NOT {_starts_alike(left, right)} AND levenshtein({left}, {right}) > greatest({allowed}, 2) THEN {NONE}
        WHEN {"true" if is_first else f"({left}_fixed OR {right}_fixed)"} AND {" = ".join(stems)} THEN {NONE}
        WHEN {_is_slip(left, right, two_from=6)} THEN {TYPO}
        WHEN {_starts_alike(left, right)} THEN {LOOSE}
        WHEN levenshtein({left}, {right}) <= {allowed} THEN {LOOSE}
        ELSE {NONE} END"""


def _name_tests(compared: Field) -> Tests:
    """Each word of one name is looked for among the other's, in any order."""
    text, words = compared.text, compared.words
    places = range(len(words))
    outlines: dict[str, str] = {}
    for word in (side + word for side in _SIDES for word in words):
        outlines |= {f"{word}_length": f"length({word})", f"{word}_first": f"left({word}, 1)"}
        outlines[f"{word}_last"] = f"right({word}, 1)"
    # An initial stands for the word in its own place, or for the first word if the surnames were written before it.
    grid = {
        f"{text}_{i}_{j}": _word_agreement(
            f"l_{words[i]}", f"r_{words[j]}", may_be_initial=i == j or {i, j} == {0, 2}, is_first=0 in (i, j)
        )
        for i, j in product(places, repeat=2)
    }
    best = {f"l_{words[i]}_best": _greatest([f"{text}_{i}_{j}" for j in places]) for i in places}
    best |= {f"r_{words[j]}_best": _greatest([f"{text}_{i}_{j}" for i in places]) for j in places}
    totals = {}
    for side in _SIDES:
        own = [side + word for word in words]
        totals[f"{side}{text}_count"] = _sum(f"CAST({word} IS NOT NULL AS INT)" for word in own)
        totals[f"{side}{text}_found"] = _sum(f"CAST({word}_best > {NONE} AS INT)" for word in own)
        totals[f"{side}{text}_worst"] = f"least({', '.join(_agreement_in_full(word) for word in own)})"
        totals[f"{side}{text}_bits"] = _sum(_shared_bits(word) for word in own)
        totals[f"{side}{text}_junior"] = f"coalesce('{JUNIOR}' IN ({', '.join(own)}), false)"
        given = [f"({place} >= {side}{compared.note} OR {word}_best > {NONE})" for place, word in enumerate(own)]
        totals[f"{side}{text}_given_found"] = " AND ".join(given)

    def least(total: str) -> str:
        return f"least({', '.join(_sides(f'{text}_{total}'))})"

    found, count, worst = least("found"), least("count"), least("worst")
    is_one_generation = " = ".join(_sides(f"{text}_junior"))
    is_whole = f"{' = '.join(_sides(f'{text}_count'))} AND {count} >= {1 if compared.spec.exact else 2}"
    is_respaced = " = ".join(f"replace({name}, ' ', '')" for name in _sides(text))
    has_same_given = f"{least('note')} > 0 AND {_any(_sides(f'{text}_given_found'))}"
    levels = {
        "same": f"{is_whole} AND {worst} = {SAME} OR {_sum(_sides(f'{text}_count'))} > 2 AND {is_respaced}",
        "typo": f"{is_whole} AND {worst} = {TYPO}",
        "part": f"{found} = {count} AND {count} >= 2 AND {is_one_generation}",
        "one_word": f"{found} = {count} AND {is_one_generation}",
        "other_surname": f"{has_same_given} AND {is_one_generation}",
        "other_name": f"{found} > 0",
    }
    # One record may have only the given name, and the other only the surname.
    are_other_parts = f"{_sum(_sides(f'{text}_count'))} = 2 AND {found} = 0 AND {least('note')} = 0"
    return Tests(
        levels, least("bits"), [outlines, grid, best, totals], None if compared.spec.exact else are_other_parts
    )


def _agreement_in_full(word: str) -> str:
    """SQL for how a word agrees, where two equal initials count only as the start of a name."""
    return f"CASE WHEN {word} IS NULL THEN {SAME} WHEN {word}_length = 1 THEN {NONE} ELSE {word}_best END"


def _shared_bits(word: str) -> str:
    """SQL for the evidence in a word that the other name has too."""
    is_initial = f"{word}_best = {LOOSE} OR {word}_length = 1"
    return f"CASE WHEN {word}_best = {NONE} THEN 0 WHEN {is_initial} THEN {_INITIAL_BITS} ELSE {word}_rarity END"


_TESTS: dict[str, Callable[[Field], Tests]] = {
    "name": _name_tests,
    "title": _text_tests,
    "text": _text_tests,
    "address": _address_tests,
    "national_id": _national_id_tests,
    "id": _code_tests,
    "email": _email_tests,
    "phone": _code_tests,
    "birth_date": _birth_date_tests,
    "date": _date_tests,
    "code": _code_tests,
    "category": _category_tests,
}
