"""The small charts."""

import datetime as dt
from collections.abc import Callable, Iterable, Sequence

from lakewash.compiler.column_stats import Histogram
from lakewash.report.markup import Node, Own, tag
from lakewash.report.words import figure, listed, say

_GAP = 2
"""The bins' worth of room that a bar of far values takes at either end."""


def stacked(parts: dict[str, int]) -> Node:
    """One bar, with a part for each style."""
    return tag("span.stack", [tag(f"i.{style}", style=f"flex:{count}") for style, count in parts.items() if count > 0])


def bars(rows: Iterable[tuple[Node, int]], whole: int, amount: Callable[[int, int], Node]) -> Node:
    """A label, a bar and a figure for each row, from its count and the whole."""
    return tag(
        "ul.bars",
        [
            tag(
                "li",
                tag("span", label),
                tag("i", style=f"--share:{count / max(whole, 1):.1%}"),
                tag("span", amount(count, whole)),
            )
            for label, count in rows
        ],
    )


def histogram(found: Histogram, of: str, bounds: Sequence[float]) -> Node:
    """`of` is the column's type. Bins beyond the outlier `bounds` stand out, as do the values far from all bins."""
    start, step, counts = found["start"], found["step"], found["counts"]
    left = _GAP * bool(found["below"])
    width = left + len(counts) + _GAP * bool(found["above"])
    whole = step == 1 and of in ("integer", "date")  # Each bin is then one value, which stands at its middle.
    lines = [left + (bound - start) / step + whole / 2 for bound in bounds]
    tallest = max(*counts, found["below"], found["above"])
    paths = {"inside": "", "outside": ""}
    for x, count in [(0, found["below"]), *enumerate(counts, left), (width - 1, found["above"])]:
        inside = left <= x < left + len(counts) and (not lines or lines[0] <= x + 0.5 <= lines[1])
        if count:
            paths["inside" if inside else "outside"] += f"M{x}.07 100v-{max(round(96 * count / tallest), 3)}h.86V100"
    paths["bound"] = "".join(f"M{x:.2f} 0V100" for x in lines if left <= x <= left + len(counts))
    drawn = [tag(f"path.{style}", d=path) for style, path in paths.items() if path]
    ends = [tag("span", _point(start + step * i, of, step)) for i in (0, len(counts) - whole)]
    margins = f"margin:0 {1 - (left + len(counts)) / width:.1%} 0 {left / width:.1%}"
    far = [
        say("{n} far below", "{n} muy por debajo", n=figure(found["below"])) if found["below"] else None,
        say("{n} far above", "{n} muy por encima", n=figure(found["above"])) if found["above"] else None,
    ]
    return [
        tag("svg", drawn, viewBox=f"0 0 {width} 100", preserveAspectRatio="none", **{"aria-hidden": "true"}),
        tag("p.axis", ends, style=margins),
        tag("p.note", tag("i.dot.warning"), listed(filter(None, far))) if any(far) else None,
    ]


def _point(value: float, of: str, step: float) -> Node:
    if of not in ("date", "timestamp"):
        return figure(value, step)
    epoch = dt.datetime(1970, 1, 1)
    days = min(max(value, (dt.datetime.min - epoch).days), (dt.datetime.max - epoch).days)
    moment = (epoch + dt.timedelta(seconds=round(days * 86_400))).isoformat(" ", "minutes")
    if step < 1:
        return Own(moment)
    return Own(moment[:10] if step < 30 else moment[:7])
