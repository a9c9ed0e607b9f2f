"""The repairs that a plan suggests, with their evidence."""

from lakewash.report.listing import MOST, MOST_EXAMPLES, Link, change, folded, row
from lakewash.report.markup import Facts, Node, Own, Phrase, tag
from lakewash.report.messages import message
from lakewash.report.words import counted, figure, listed, more, named, quoted, say, section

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
        tag("p.note.message", message(one["evidence"])) if one["evidence"] else None,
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
