"""The sections of a page that list findings and suggestions, worst first."""

from collections.abc import Callable, Sequence

from lakewash.report.markup import Facts, Node, Own, Phrase, tag
from lakewash.report.words import counted, figure, listed, message, more, named, quoted, say, section

# Findings and suggestions, worst first.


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
        if one["level"] == level
        and not (level == "info" and one["column"])
        and one.get("topic") != "waiting_suggestions"
    ]
    rows = [
        row(level, one["column"], link, figure(one["count"]), finding_text(one))
        for one in sorted(found, key=lambda one: (one.get("topic") == "missing", -one["count"]))[:MOST]
    ]
    return section(_SECTIONS[level], folded(rows, len(found))) if found else None


def finding_text(finding: Facts) -> Node:
    """Its message, and values as they changed or else as they are."""
    shown = [change(quoted(before), quoted(after)) for before, after in finding["changes"]]
    shown = shown or [*map(quoted, finding["examples"][:MOST_EXAMPLES])]
    examples: Node = (
        [Own(" "), tag("span.examples", say("e.g.\xa0", "p.\xa0ej.\xa0"), listed(shown, " "))] if shown else None
    )
    return tag(
        "p.message", message(finding["message"], finding.get("message_id"), finding.get("parameters", {})), examples
    )


def tallied(found: Sequence[Facts]) -> Node:
    """Findings that are all about one thing."""
    return tag("ul.changes", [tag("li", tag("span.count", figure(one["count"])), finding_text(one)) for one in found])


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


# The repairs that a plan suggests, with their evidence.


_PROPOSALS = {
    "spelling": ("respell rare variants as the usual value", "corregir las variantes raras a la grafía habitual"),
    "dependency": (
        "take the value that the rows with the same {using} agree on",
        "tomar el valor en el que coinciden las filas con igual {using}",
    ),
    "unit": ("remove the unit, and read as {type}", "quitar la unidad y leer como {type}"),
    "duplicates": (
        "mark probable duplicates, which share {either}",
        "marcar los probables duplicados, que comparten {either}",
    ),
}
_ANSWERS = {True: say("accepted", "aceptada"), False: say("refused", "descartada")}
_HOW = say(
    "None is applied until you write {line} on it in the plan, or run with {option}.",
    "Ninguna se aplica hasta que escriba {line} en su entrada del plan, o ejecute con {option}.",
    line=tag("code", "accept: true"),
    option=tag("code", "--accept-suggestions"),
)


def offers(summary: Facts, link: Link) -> Node:
    """Those that wait for an answer come first."""
    offered = sorted(summary["suggestions"], key=lambda one: (one["accept"] is not None, -one["cells"]))
    if not offered:
        return None
    rows = folded([_suggestion(one, link) for one in offered[:MOST]], len(offered))
    return section(say("Suggestions", "Sugerencias"), rows, _HOW if offered[0]["accept"] is None else None)


def _suggestion(one: Facts, link: Link) -> Node:
    shown = [change(quoted(old), quoted(new)) for old, new in one["map"].items()] or [*map(quoted, one["endings"])]
    shown, total = shown[:MOST_EXAMPLES], one["mapped"] or len(shown)
    answer: Node = [Own(" "), tag("span.chip", _ANSWERS[one["accept"]])] if one["accept"] in _ANSWERS else None
    what = [
        tag("p.message", _proposal(one), answer),
        tag("p.note.message", message(one["evidence"], one.get("evidence_id"), one.get("evidence_parameters", {})))
        if one["evidence"]
        else None,
        tag("p.examples", listed(shown, " "), tag("span.note", more(total - len(shown)))) if shown else None,
    ]
    units = ("row|rows", "fila|filas") if one["kind"] == "duplicates" else ("cell|cells", "celda|celdas")
    count = [figure(one["cells"]), Own(" "), tag("span.note", counted(one["cells"], *units))]
    return row("offer", one["column"], link, count, what)


def _proposal(one: Facts) -> Phrase:
    using = [*map(named, one["using"])]
    return say(
        *_PROPOSALS[one["kind"]],
        using=listed(using, say(" and ", " y ")),
        either=listed(using, say(" or ", " o ")),
        type=tag("code", one["type"]),
    )
