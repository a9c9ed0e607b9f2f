"""The small charts of a page: stacked bars, lists of bars, and histograms."""

import datetime as dt
from collections.abc import Callable, Iterable, Sequence

from lakewash.compiler.column_stats import Histogram
from lakewash.report.markup import Node, OwnText, tag
from lakewash.report.words import figure, listed, say

# A histogram is drawn one unit wide for each bin, and 100 units high.
_TALLEST_BAR = 96
_SHORTEST_BAR = 3
_FAR_BAR_ROOM = 2
"""The width, with its gap, of the bar at either end that counts the values far from all bins."""


def stacked_bar(parts: dict[str, int]) -> Node:
    """Draw one bar, with a part for each style whose count is not zero."""
    return tag("span.stack", [tag(f"i.{style}", style=f"flex:{count}") for style, count in parts.items() if count > 0])


def bar_list(rows: Iterable[tuple[Node, int]], whole: int, amount: Callable[[int, int], Node]) -> Node:
    """Draw a line for each label and count: the label, a bar of its share of `whole`, and `amount(count, whole)`."""

    def line(label: Node, count: int) -> Node:
        bar = tag("i", style=f"--share:{count / max(whole, 1):.1%}")
        return tag("li", tag("span", label), bar, tag("span", amount(count, whole)))

    return tag("ul.bars", [line(label, count) for label, count in rows])


def histogram(bins: Histogram, column_type: str, bounds: Sequence[float]) -> Node:
    """Draw a histogram. Bins beyond the outlier `bounds` stand out, as do the values far from all bins."""
    start, step, counts = bins["start"], bins["step"], bins["counts"]
    left = _FAR_BAR_ROOM if bins["below"] else 0
    right = left + len(counts)
    width = right + (_FAR_BAR_ROOM if bins["above"] else 0)

    # Where each bin is a single value, that value stands at the middle of its bar and not at the edge.
    is_value_per_bin = step == 1 and column_type in ("integer", "date")
    shift = 0.5 if is_value_per_bin else 0
    bound_xs = [left + (bound - start) / step + shift for bound in bounds]
    paths = _bar_paths(bins, range(left, right), width, bound_xs)
    paths["bound"] = "".join(f"M{x:.2f} 0V100" for x in bound_xs if left <= x <= right)
    drawing = [tag(f"path.{style}", d=path) for style, path in paths.items() if path]

    last_bin = len(counts) - 1 if is_value_per_bin else len(counts)
    labels = [tag("span", _axis_label(value, column_type, step)) for value in (start, start + step * last_bin)]
    return [
        tag("svg", drawing, viewBox=f"0 0 {width} 100", preserveAspectRatio="none", **{"aria-hidden": "true"}),
        tag("p.axis", labels, style=f"margin:0 {1 - right / width:.1%} 0 {left / width:.1%}"),
        _far_values(bins),
    ]


def _bar_paths(bins: Histogram, bin_xs: range, width: int, bound_xs: Sequence[float]) -> dict[str, str]:
    """Return two SVG paths: of the bars `inside` the outlier bounds, and of those `outside`."""
    bars = [(0, bins["below"]), *zip(bin_xs, bins["counts"], strict=True), (width - 1, bins["above"])]
    tallest = max(count for _, count in bars)
    low, high = bound_xs or (0, width)
    paths = {"inside": "", "outside": ""}
    for x, count in bars:
        if count:
            is_inside = x in bin_xs and low <= x + 0.5 <= high
            height = max(round(_TALLEST_BAR * count / tallest), _SHORTEST_BAR)
            paths["inside" if is_inside else "outside"] += f"M{x}.07 100v-{height}h.86V100"
    return paths


def _far_values(bins: Histogram) -> Node:
    counts = []
    if bins["below"]:
        counts.append(say("{n} far below", "{n} muy por debajo", n=figure(bins["below"])))
    if bins["above"]:
        counts.append(say("{n} far above", "{n} muy por encima", n=figure(bins["above"])))
    return tag("p.note", tag("i.dot.warning"), listed(counts)) if counts else None


def _axis_label(value: float, column_type: str, step: float) -> Node:
    """Label a point on the axis. Dates count in days from 1970, and are only as precise as a bin is wide."""
    if column_type not in ("date", "timestamp"):
        return figure(value, step)
    epoch = dt.datetime(1970, 1, 1)
    days = min(max(value, (dt.datetime.min - epoch).days), (dt.datetime.max - epoch).days)
    moment = epoch + dt.timedelta(seconds=round(days * 86_400))
    if step < 1:
        return OwnText(moment.isoformat(" ", "minutes"))
    if step < 30:
        return OwnText(moment.date().isoformat())
    return OwnText(f"{moment.year:04}-{moment.month:02}")
