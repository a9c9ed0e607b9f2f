"""The value that the rows with the same key agree on."""

from collections.abc import Sequence
from decimal import Decimal

from lakewash import expr as ex
from lakewash.expr import Expr
from lakewash.rules.duplicates import group_of

THRESHOLD = 0.8
FEWEST_VOTES = 2


def agreed(key: Sequence[Expr], ballot: Expr, threshold: float, eligible: Expr, number: Expr) -> Expr:
    """The text that at least `threshold` of the group's ballots hold, or null. Over a half, only one text can."""
    group = group_of(key, eligible & ex.all_of(*map(ex.present, key)), number)
    votes, voters = ex.group_size(group, [ballot]).named("votes"), ex.group_size(group, [ex.is_null(ballot)])
    wins = ex.ge(votes, FEWEST_VOTES) & ex.ge(votes, ex.multiply(voters.named("voters"), Decimal(str(threshold))))
    return ex.greatest_in_group(group, ex.when(wins, ballot)).named("agreed")
