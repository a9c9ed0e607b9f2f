"""The top of a page: the verdict, the balance of rows, and what moved since the previous run."""

import re
from typing import Any

from lakewash.report import charts
from lakewash.report.findings import Link
from lakewash.report.markup import Facts, Node, Own, tag
from lakewash.report.words import counted, figure, listed, more, percent, say, section, table

# The top of a page: the verdict, and the balance of rows.


def heading(summary: Facts, kind: Node, extra: Node = None) -> Node:
    """The source is told by its name alone, since its path may name a person or a workspace."""
    source = re.split(r"[/\\]", summary["source"].rstrip("/\\"))[-1]
    facts = [
        None if re.fullmatch(r"frame( [\d\w-]*)?", source) else source,
        counted(len(summary["columns"]), "{n} column|{n} columns", "{n} columna|{n} columnas")
        if summary["columns"]
        else None,
        summary["run"] and moment(summary["run"]),
        extra,
    ]
    return tag(
        "header",
        tag("p.eyebrow", Own("lakewash · "), kind),
        tag("h1", summary["table"]),
        tag("p.note", listed(filter(None, facts), " · ")),
    )


def moment(run: str) -> Node:
    """When a run began, from its name."""
    found = re.match(r"(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)", run)
    return Own("{}-{}-{} {}:{} UTC".format(*found.groups())) if found else run


def verdict(summary: Facts) -> Node:
    if summary["status"] == "unchanged":
        nothing = say(
            "Nothing was added: the table already has this source", "Nada añadido: la tabla ya tiene este origen"
        )
        return tag(".card.overview", tag(".verdict.info", tag("h2", nothing)))
    levels = [one["level"] for one in summary["findings"]]
    worst = next((level for level in ("stop", "decide", "warning") if level in levels), "info")
    offers = sum(one["accept"] is None for one in summary["suggestions"])
    counts = [
        (
            levels.count("stop"),
            "{n} reason to stop|{n} reasons to stop",
            "{n} motivo para parar|{n} motivos para parar",
        ),
        (
            levels.count("decide"),
            "{n} decision to make|{n} decisions to make",
            "{n} decisión pendiente|{n} decisiones pendientes",
        ),
        (levels.count("warning"), "{n} warning|{n} warnings", "{n} aviso|{n} avisos"),
        (offers, "{n} suggestion|{n} suggestions", "{n} sugerencia|{n} sugerencias"),
    ]
    told = [counted(*one) for one in counts if one[0]] or [say("nothing to look at", "nada que revisar")]
    if summary["status"] == "done":
        title, note = say("Cleaned", "Limpieza hecha"), None
    else:
        title = (
            say("A clean would stop", "La limpieza se detendría")
            if worst == "stop"
            else say("Ready to clean", "Lista para limpiar")
        )
        note = say(
            "Nothing was written. This is what a clean would do.",
            "No se ha escrito nada. Esto es lo que haría la limpieza.",
        )
    return tag(
        ".card.overview",
        tag(f".verdict.{worst}", tag("h2", title, Own(": "), listed(told)), note and tag("p.note", note)),
        _balance(summary),
    )


def _balance(summary: Facts) -> Node:
    rows, out, rejected = (summary[name] for name in ("rows_in", "rows_out", "rows_rejected"))

    def moved(name: str) -> Node:
        before, after = (sum(one[f"{name}_{when}"] for one in summary["columns"]) for when in ("before", "after"))
        return [tag("span.was", figure(before), Own(" → ")), figure(after)]

    sum_of_rows = [
        _tile(figure(rows), say("rows in", "filas leídas")),
        tag("span.sign", Own("=")),
        _tile(figure(out), [tag("i.dot.valid"), say("cleaned", "limpias")]),
        tag("span.sign", Own("+")),
        _tile(
            figure(rejected),
            [
                tag("i.dot.invalid"),
                say("rejected", "rechazadas"),
                [Own(" · "), percent(rejected, rows)] if rejected else None,
            ],
        ),
    ]
    values = [
        _tile(figure(summary["values_changed"]), say("values changed", "valores cambiados")),
        _tile(moved("invalid"), say("invalid", "no válidos")),
        _tile(moved("nulls"), say("missing", "vacíos")),
    ]
    if summary["lines_skipped"]:
        values.append(_tile(figure(summary["lines_skipped"]), say("lines skipped", "líneas omitidas")))
    return tag(
        ".balance",
        tag("", tag(".tiles", sum_of_rows), charts.stacked({"valid": out, "invalid": rejected})),
        tag(".tiles.values", values),
    )


def _tile(amount: Node, label: Node) -> Node:
    return tag(".tile", tag("strong", amount), tag("span.note", label))


# What moved since the previous run.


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
