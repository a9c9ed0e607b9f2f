"""The rules that compare rows for a suggestion: votes within a group, and probable duplicates."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.rules.duplicates import group_of

# The value that the rows with the same key agree on.


THRESHOLD = 0.8
FEWEST_VOTES = 2


def agreed(key: Sequence[Expr], ballot: Expr, threshold: float, eligible: Expr, number: Expr) -> Expr:
    """The text that at least `threshold` of the group's ballots hold, or null. Over a half, only one text can."""
    group = group_of(key, eligible & ex.all_of(*map(ex.present, key)), number)
    votes, voters = ex.group_size(group, [ballot]).named("votes"), ex.group_size(group, [ex.is_null(ballot)])
    wins = ex.ge(votes, FEWEST_VOTES) & ex.ge(votes, ex.multiply(voters.named("voters"), Decimal(str(threshold))))
    return ex.greatest_in_group(group, ex.when(wins, ballot)).named("agreed")


# Records that are probably the same one, entered twice.
#
# Only records that share a blocking value are compared, and each only with its two neighbours in the order of their
# names, so the work grows as a sort does.


SHORTEST_SIMILAR = 8
_BETWEEN = "\x1f"  # Tidied text never holds it.
_ACCENTED = "áàâãäéèêëíìîïóòôõöúùûüçñ"
_TELLING = r"[ao](?: |\z)|[0-9 ]|(?:^| )[a-z](?: |\z)"
"""One letter here makes another person or place: Mario and María, Tienda 1 and Tienda 2, Bloque A and Bloque B."""


@dataclass(frozen=True)
class Match:
    """`same` and `similar` say how a record's name compares with its match's, and `label` is that record's."""

    same: Expr
    similar: Expr
    label: Expr


def folded(text: Expr) -> Expr:
    """In lower case, without accents or punctuation."""
    plain = {char: unicodedata.normalize("NFD", char)[0] for char in _ACCENTED}
    return ex.or_null(ex.trim(ex.substitute(ex.translate(ex.lower(text), plain), r"[^\p{L}\p{N}]+", " ")))


def match(block: Expr, name: Expr, ids: Sequence[Expr], label: Expr, eligible: Expr, number: Expr) -> Match:
    """`name` is folded. Records with different `ids` never match."""
    group = group_of([block], eligible & ex.present(block), number)
    parts = [name, *ids, label]
    card = ex.join(_BETWEEN, *(ex.coalesce(part, "") for part in parts)).named("card")
    same, similar = [], []
    for before in (True, False):
        other = ex.neighbour(group, card, before).named("previous" if before else "next")
        their_name, *their_ids, their_label = (
            ex.or_null(ex.piece(other, _BETWEEN, i, len(parts))) for i in range(len(parts))
        )
        possible = ex.present(other) & ~ex.holds(ex.any_of(*map(ex.ne, ids, their_ids)))
        same.append((ex.holds(possible & ex.eq(name, their_name)), their_label))
        similar.append((ex.holds(possible & _similar(name, their_name)), their_label))
    equal, near = (ex.any_of(*(rows for rows, _ in found)) for found in (same, similar))
    return Match(equal, near & ~equal, ex.case([*same, *similar]))


def _similar(a: Expr, b: Expr) -> Expr:
    """One letter apart, or with letters or words in another order."""
    digits = ex.eq(*(ex.substitute(one, "[^0-9]", "") for one in (a, b)))
    telling = ex.eq(*(ex.substitute(one, _TELLING, "") for one in (a, b)))
    respaced = ex.eq(*(ex.replace(one, " ", "") for one in (a, b)))
    slip = ex.eq(ex.sorted_letters(a), ex.sorted_letters(b)) | ex.one_edit_apart(a, b)
    return digits & (
        respaced | (ex.ge(ex.length(a), SHORTEST_SIMILAR) & ex.ge(ex.length(b), SHORTEST_SIMILAR) & ~telling & slip)
    )
