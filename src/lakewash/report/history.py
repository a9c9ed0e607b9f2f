"""What moved since the previous run."""

from typing import Any

from lakewash.report.listing import Link
from lakewash.report.markup import Facts, Node, Own, tag
from lakewash.report.overview import moment
from lakewash.report.words import figure, listed, more, percent, say, section, table

MOST_MOVES = 60
_COUNTS = {
    "rows_in": say("Rows in", "Filas leídas"),
    "rows_out": say("Rows cleaned", "Filas limpias"),
    "rows_rejected": say("Rows rejected", "Filas rechazadas"),
    "values_changed": say("Values changed", "Valores cambiados"),
}
_TRAITS = {
    "type": say("type", "tipo"),
    "missing": say("missing in the source", "vacíos en el origen"),
    "invalid": say("invalid in the source", "no válidos en el origen"),
    "bounds": say("outlier bounds", "límites de atípicos"),
}


def history(summary: Facts, link: Link) -> Node:
    if not (previous := summary["previous"]):
        return None
    moves = previous["moves"] or []
    rows = [
        [word, figure(before), figure(summary[name]), _difference(summary[name] - before)]
        for name, word in _COUNTS.items()
        if (before := previous["counts"].get(name)) not in (None, summary[name])
    ]
    rows += [_move(one, link) for one in moves[:MOST_MOVES]]
    heads = [None, say("Then", "Antes"), say("Now", "Ahora"), say("Change", "Cambio")]
    plan = say("same plan", "mismo plan") if previous["same_plan"] else say("another plan", "otro plan")
    unknown = say("That run left no figures for its columns.", "Esa ejecución no dejó cifras de sus columnas.")
    content = [
        table(heads, rows, numbers=range(1, 4))
        if rows
        else tag(".card.padded", tag("p.note", say("Nothing moved.", "Nada ha cambiado."))),
        tag("p.note", unknown if previous["moves"] is None else more(len(moves) - MOST_MOVES)),
    ]
    return section(
        say("Since the previous run", "Desde la ejecución anterior"),
        content,
        [moment(previous["run"]), Own(" · "), plan],
    )


def _move(move: Facts, link: Link) -> list[Node]:
    what, before, after = move["what"], move["before"], move["after"]
    difference: Node = None
    if before is None or after is None:
        difference = say("new column", "columna nueva") if after else say("column gone", "columna desaparecida")
    elif what in ("missing", "invalid"):
        difference = say("{n} points", "{n} puntos", n=_difference(round(100 * (after - before))))
    return [[link(move["column"]), Own(" "), _TRAITS[what]], _trait(before), _trait(after), difference]


def _trait(value: Any) -> Node:
    if isinstance(value, list):
        return listed(map(figure, value), " … ")
    return percent(value, 1) if isinstance(value, float) else value


def _difference(amount: int) -> Node:
    return [Own("+" if amount > 0 else "−"), figure(abs(amount))]
