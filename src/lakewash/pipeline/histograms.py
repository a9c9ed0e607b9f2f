"""Count numbers into bins that a few wild values cannot squash."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import TypedDict

BINS = 24


class Histogram(TypedDict):
    """Bins of one `step` from `start`. `below` and `above` count the values that lie far outside them."""

    start: float
    step: float
    counts: list[int]
    below: int
    above: int


def histogram(
    values: Sequence[float], bounds: Sequence[float] = (), bins: int = BINS, to_the_ends: bool = True
) -> Histogram | None:
    """About that many `bins`. They reach a little past the outlier `bounds`, if there are values that far.

    Where all but the wild values are equal, the bins reach `to_the_ends` of the values, or else there are none.
    """
    if len(ordered := sorted([one for one in values if -1e300 < one < 1e300])) < 2 or ordered[0] == ordered[-1]:
        return None
    low, high = bounds or (ordered[len(ordered) // 20], ordered[-1 - len(ordered) // 20])
    reach = (high - low) / 4
    near = ordered[bisect_left(ordered, low - reach) : bisect_right(ordered, high + reach)]
    is_spread = bool(near) and near[0] < near[-1]
    if not is_spread and not to_the_ends:
        return None
    first, *_, last = near if is_spread else ordered
    step = _round_step(max((last - first) / bins, abs(first) / 1e12, 1e-300))
    if all(map(float.is_integer, ordered)):
        step = float(math.ceil(step))
    lowest, highest = (math.floor(round(one / step, 9)) for one in (first, last))
    places = [bisect_left(ordered, (i - 1e-9) * step) for i in range(lowest, highest + 2)]
    places[-1] = max(places[-1], bisect_right(ordered, last))
    counts = [end - begin for begin, end in pairwise(places)]
    return Histogram(start=lowest * step, step=step, counts=counts, below=places[0], above=len(ordered) - places[-1])


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(multiple * power for multiple in (1, 2, 2.5, 5, 10) if multiple * power >= least * 0.999)
