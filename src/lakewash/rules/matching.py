"""Comparing a row with the others of its group, for the suggestions that need it.

`agreed` finds the value that a group's rows vote for, and `match` finds a record that was probably entered twice.
Both take `eligible` and `number` as `duplicates.repeats` does.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.rules.duplicates import group_of

THRESHOLD = 0.8
"""The share of a group's votes that a value needs, unless the plan gives another."""
FEWEST_VOTES = 2
"""One row alone agrees with nothing."""

_SHORTEST_SIMILAR = 8
"""Shorter names that are one letter apart are usually different names."""
_FIELD_SEPARATOR = "\x1f"
"""Joins a record's fields into one text. Tidied text never holds it."""
_WITHOUT_ACCENT = {char: unicodedata.normalize("NFD", char)[0] for char in "áàâãäéèêëíìîïóòôõöúùûüçñ"}
_PUNCTUATION = r"[^\p{L}\p{N}]+"
_DISTINGUISHING = r"[ao](?: |\z)|[0-9 ]|(?:^| )[a-z](?: |\z)"
"""One letter here makes another person or place: Mario and María, Tienda 1 and Tienda 2, Bloque A and Bloque B."""


def agreed(key: Sequence[Expr], ballot: Expr, threshold: float, eligible: Expr, number: Expr) -> Expr:
    """Give the text that the rows with this row's key agree on, or null if they do not.

    Args:
        key: What the rows of a group share. A row that lacks any part of it is in no group.
        ballot: The text that each row votes for. A null is no vote.
        threshold: The share of the votes that wins. It is over a half, so only one text can win.
        eligible: The rows that take part.
        number: A value that differs in every row.
    """
    group = group_of(key, eligible & ex.all_of(*map(ex.present, key)), number)
    votes = ex.group_size(group, [ballot]).named("votes")
    voters = ex.group_size(group, [ex.is_null(ballot)]).named("voters")
    wins = ex.ge(votes, FEWEST_VOTES) & ex.ge(votes, ex.multiply(voters, Decimal(str(threshold))))
    return ex.greatest_in_group(group, ex.when(wins, ballot)).named("agreed")


@dataclass(frozen=True)
class Match:
    """How a record compares with the one that it probably repeats."""

    same: Expr
    """The two have the same folded name."""
    similar: Expr
    """Their names differ by what looks like a typo."""
    label: Expr
    """The other record's label."""


def folded(text: Expr) -> Expr:
    """Put a name in lower case, without accents or punctuation, so that it can be compared."""
    unaccented = ex.translate(ex.lower(text), _WITHOUT_ACCENT)
    return ex.or_null(ex.trim(ex.substitute(unaccented, _PUNCTUATION, " ")))


def match(block: Expr, name: Expr, ids: Sequence[Expr], label: Expr, eligible: Expr, number: Expr) -> Match:
    """Find, for each record, another that is probably the same one.

    A record is compared only with its two neighbours in the order of their names, so the work grows as a sort does.

    Args:
        block: What two records must share to be compared at all, such as a phone.
        name: The record's name, already `folded`.
        ids: Identifiers such as a DNI. Records that differ in one never match.
        label: What to call a record when it is another's match.
        eligible: The rows that take part.
        number: A value that differs in every row.
    """
    group = group_of([block], eligible & ex.present(block), number)
    fields = [name, *ids, label]
    # One text carries all the fields, so that each neighbour takes one window.
    record = ex.join(_FIELD_SEPARATOR, *(ex.coalesce(field, "") for field in fields)).named("card")
    same_branches = []
    similar_branches = []
    for side in ("previous", "next"):
        neighbour = ex.neighbour(group, record, side == "previous").named(side)
        their_name, *their_ids, their_label = _split_record(neighbour, len(fields))
        may_match = ex.present(neighbour) & ~ex.holds(ex.any_of(*map(ex.ne, ids, their_ids)))
        same_branches.append((ex.holds(may_match & ex.eq(name, their_name)), their_label))
        similar_branches.append((ex.holds(may_match & _are_similar(name, their_name)), their_label))
    same = ex.any_of(*(condition for condition, _ in same_branches))
    similar = ex.any_of(*(condition for condition, _ in similar_branches))
    return Match(same=same, similar=similar & ~same, label=ex.case([*same_branches, *similar_branches]))


def _split_record(record: Expr, field_count: int) -> list[Expr]:
    return [ex.or_null(ex.piece(record, _FIELD_SEPARATOR, index, field_count)) for index in range(field_count)]


def _are_similar(name: Expr, other: Expr) -> Expr:
    """Whether two names differ only in their spaces, by one letter, or in the order of their letters or words."""

    def equal_without(pattern: str) -> Expr:
        return ex.eq(ex.substitute(name, pattern, ""), ex.substitute(other, pattern, ""))

    same_digits = equal_without("[^0-9]")
    respaced = ex.eq(ex.replace(name, " ", ""), ex.replace(other, " ", ""))
    long_enough = ex.ge(ex.length(name), _SHORTEST_SIMILAR) & ex.ge(ex.length(other), _SHORTEST_SIMILAR)
    typo = ex.eq(ex.sorted_letters(name), ex.sorted_letters(other)) | ex.one_edit_apart(name, other)
    return same_digits & (respaced | (long_enough & ~equal_without(_DISTINGUISHING) & typo))
