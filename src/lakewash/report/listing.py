"""Findings and suggestions, worst first."""

from collections.abc import Callable, Sequence

from lakewash.report.markup import Facts, Node, Own, tag
from lakewash.report.messages import message
from lakewash.report.words import figure, listed, more, quoted, say, section

AT_FIRST = 10
MOST = 300
MOST_EXAMPLES = 3
Link = Callable[[str], Node]
"""Gives a column's name, leading to its place on the page if it has one."""

_SECTIONS = {
    "stop": say("Would stop the run", "Detendría la limpieza"),
    "decide": say("Needs a decision", "Requiere una decisión"),
    "warning": say("Warnings", "Avisos"),
    "info": say("How the source was read", "Cómo se leyó el origen"),
}


def findings(summary: Facts, level: str, link: Link) -> Node:
    """What was merely done to a column is told with that column. Wrong values come before missing ones."""
    found = [
        one
        for one in summary["findings"]
        if one["level"] == level and not (level == "info" and one["column"]) and one["rule"] != "suggestions"
    ]
    rows = [
        row(level, one["column"], link, figure(one["count"]), told(one))
        for one in sorted(found, key=lambda one: (one["rule"] == "missing", -one["count"]))[:MOST]
    ]
    return section(_SECTIONS[level], folded(rows, len(found))) if found else None


def told(finding: Facts) -> Node:
    """Its message, and values as they changed or else as they are."""
    shown = [change(quoted(before), quoted(after)) for before, after in finding["changes"]]
    shown = shown or [*map(quoted, finding["examples"][:MOST_EXAMPLES])]
    examples: Node = (
        [Own(" "), tag("span.examples", say("e.g.\xa0", "p.\xa0ej.\xa0"), listed(shown, " "))] if shown else None
    )
    return tag("p.message", message(finding["message"]), examples)


def tallied(found: Sequence[Facts]) -> Node:
    """Findings that are all about one thing."""
    return tag("ul.changes", [tag("li", tag("span.count", figure(one["count"])), told(one)) for one in found])


def change(before: Node, after: Node) -> Node:
    return tag("span.change", before, tag("span.arrow", Own(" → ")), after)


def row(level: str, column: str | None, link: Link, count: Node, what: Node) -> Node:
    where = link(column) if column else tag("span.null", say("table", "tabla"))
    return tag("li", tag("span.where", tag(f"i.dot.{level}"), where), tag("span.count", count), tag("", what))


def folded(rows: Sequence[Node], total: int) -> Node:
    """A few more than usual are not worth a click."""
    cut = len(rows) if len(rows) <= AT_FIRST + 3 else AT_FIRST
    rest = tag(
        "details.rest",
        tag("summary", say("{n} more", "{n} más", n=figure(total - cut))),
        tag("ul.findings", rows[cut:]),
        tag("p.note", Own("…"), more(total - len(rows))) if total > len(rows) else None,
    )
    return tag(".card", tag("ul.findings", rows[:cut]), rest if rows[cut:] else None)
