"""Numbers that are held as text because each has the same unit after it."""

import re
from collections import Counter
from collections.abc import Iterable

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.messages import Message
from lakewash.plan import Suggestion
from lakewash.rules import blanks, number_verdict, units
from lakewash.rules.hints import plain
from lakewash.rules.kinds import number
from lakewash.rules.number_forms import weigh_numbers
from lakewash.rules.verdicts import Context

MOST_ENDINGS = 20
STRAY_SHARE, MOST_CLEARED = 0.2, 0.05
_BETWEEN = "\x1f"
_SCALES = "mil millon millone mill miles k mm bn thousand million billion milhao milhoe docena dozen"
_CHANGES_THE_UNIT = (
    r"[0-9/²³]|\b(?:por|per|al?|x|cada|each|cuadrad|cubic|squared?|sq|y|and|medi[oa]|half|o|or)(?:[oa]?s)?\b"
)


def has_units(values: Iterable[str]) -> bool:
    """Whether a sample is nearly all numbers, some of them with a word after."""
    shapes = Counter(
        "unit" if re.fullmatch(units.MEASURED, one) else "bare" if re.fullmatch("[0-9 .,+-]+", one) else "other"
        for one in values
        if not blanks.is_marker(one)
    )
    return shapes["unit"] > 0 and shapes["other"] <= 2 * MOST_CLEARED * shapes.total()


def evidence(text: Expr) -> Expr:
    """The shape of the number, and its ending."""
    digits = number.evidence(ex.coalesce(units.number(text), text))
    return ex.concat(digits, _BETWEEN, ex.coalesce(units.ending(text), ""))


def unit(counts: Counter[str], context: Context) -> Suggestion | None:
    """Nothing is suggested that would clear a value with a digit in it."""
    shapes, endings = Counter[str](), Counter[str]()
    for value, rows in counts.items():
        shape, _, ending = value.partition(_BETWEEN)
        if not blanks.is_marker(shape):
            shapes[shape] += rows
        if ending:
            endings[ending] += rows
    if not (symbol := _one_unit(endings, bare=shapes.total() - endings.total())):
        return None
    verdict = number_verdict.decide(shapes, context)
    leftovers = weigh_numbers(shapes).leftovers
    if not verdict or verdict.role != "number" or verdict.settings["unit"] or re.search("[0-9]", "".join(leftovers)):
        return None
    if leftovers.total() > MOST_CLEARED * counts.total():
        return None
    strays = sum(rows for ending, rows in endings.items() if " " in ending)
    cleared = counts.total() - shapes.total() + leftovers.total()
    reasons = [Message("one_unit", count=endings.total(), unit=symbol)]
    if strays:
        reasons.append(Message("stray_text_dropped", count=strays))
    if cleared:
        reasons.append(Message("no_number_cleared", count=cleared))
    return Suggestion(
        kind="unit",
        column=context.name,
        cells=endings.total() + cleared,
        endings=sorted(endings, key=lambda ending: (-endings[ending], ending)),
        type=verdict.settings["type"],
        decimal=verdict.settings["decimal"],
    ).with_evidence(reasons)


def _one_unit(endings: Counter[str], bare: int) -> str | None:
    """A known unit in any of its spellings; or, on every number, one other word that is written in several ways."""
    parts = {ending: plain(ending).lower().partition(" ") for ending in endings}
    strays = {ending: rest for ending, (_, _, rest) in parts.items() if rest}
    if (
        len(endings) > MOST_ENDINGS
        or sum(endings[ending] for ending in strays) > STRAY_SHARE * endings.total()
        or any(re.search(_CHANGES_THE_UNIT, rest) for rest in strays.values())
    ):
        return None
    written = {ending.partition(" ")[0].rstrip(".") for ending in endings}
    words = {word.rstrip(".") for word, _, _ in parts.values()}
    if len(symbols := set(map(units.unit_named, words))) == 1 and None not in symbols:
        mixed_case = {one for one in written if len(one) <= 3 and not (one.islower() or one.isupper())}
        by_case = mixed_case and len(written) > len(words) and symbols & {"mb", "gb", "kb", "tb"}  # Mb is not MB.
        lettered = any(len(one) == 1 and one.isupper() and one != "L" for one in written) and (bare or len(words) == 1)
        return None if by_case or lettered else symbols.pop()
    stems = {re.sub("e?s$", "", word) for word in words}
    if len(stems) == 1 and len(written) > len(words) and not bare and (stem := stems.pop()).isalpha():
        return min(words) if len(stem) > 3 and stem not in _SCALES.split() else None
    return None
