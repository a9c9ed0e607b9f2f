"""The report of a run or a profile, section by section."""

from collections import defaultdict

from lakewash.profiling.profile import Profile
from lakewash.report import columns, overview, rows
from lakewash.report import findings as listing
from lakewash.report.findings import offers
from lakewash.report.markup import Facts, Node, Own, tag
from lakewash.report.overview import history
from lakewash.report.words import figure, named, quoted, say, section

MOST_OPEN = 24


def report(summary: Facts, profile: Profile | None, most_columns: int, *, alone: bool = True) -> Node:
    """Of more than `most_columns`, those with most trouble are shown. A page that is not `alone` has no anchors."""
    kind = say("profile", "perfil") if profile else say("cleaning report", "informe de limpieza")
    top = [overview.heading(summary, kind, _sampling(profile)), _unmasked(summary), overview.verdict(summary)]
    if summary["status"] == "unchanged":
        return top

    every = _column_facts(summary, profile)
    chosen = sorted(
        sorted(every, key=lambda name: every[name].trouble, reverse=True)[:most_columns], key=[*every].index
    )
    anchors = {name: f"column-{i}" for i, name in enumerate(chosen, 1)} if alone else {}
    names = {one["source"]: one["name"] for one in summary["columns"]} | {name: name for name in every}

    def link(column: str) -> Node:
        name = names.get(column, column)
        return tag("a", named(name), href=f"#{anchors[name]}") if name in anchors else named(name)

    opened = alone and len(chosen) <= MOST_OPEN
    listed = [columns.column(every[name], summary, anchors.get(name), opened) for name in chosen]
    card = ".card.long" if len(chosen) > MOST_OPEN else ".card"
    search = tag("label.search.note", say("Find ", "Buscar "), tag("input", type="search"), hidden=True)
    return [
        top,
        listing.findings(summary, "stop", link),
        listing.findings(summary, "decide", link),
        offers(summary, link),
        listing.findings(summary, "warning", link),
        section(
            say("Columns", "Columnas"),
            [_caveats(summary, len(every) - len(chosen)), tag(card, columns.titles(), listed)],
            [columns.legend(), search if alone and len(chosen) > MOST_OPEN // 2 else None],
        ),
        rows.duplicates_and_rejects(summary),
        history(summary, link),
        listing.findings(summary, "info", link),
        rows.first_rows(profile.sample, summary) if profile else None,
        _footer(summary),
    ]


def _column_facts(summary: Facts, profile: Profile | None) -> dict[str, columns.ColumnFacts]:
    findings = defaultdict(list)
    for one in summary["findings"]:
        findings[one["column"]].append(one)
    sample = summary["sample"] or {"rows": 0, "columns": {}}
    profiles = {one.name: one for one in profile.columns} if profile else {}
    return {
        name: columns.ColumnFacts(
            counts,
            findings[name],
            summary["statistics"].get(name, {}),
            sample["columns"].get(name),
            profiles.get(name),
            summary["rows_in"],
            sample["rows"],
        )
        for counts in summary["columns"]
        for name in [counts["name"]]
    }


def _sampling(profile: Profile | None) -> Node:
    if not profile or not profile.sampled_from:
        return None
    told = say(
        "every figure is of a random sample of {n} of its {rows} rows",
        "todas las cifras son de una muestra aleatoria de {n} de sus {rows} filas",
        n=figure(profile.rows),
        rows=figure(profile.sampled_from),
    )
    return tag("b", told)


def _caveats(summary: Facts, left_out: int) -> Node:
    sampled = say(
        "Charts marked “sample” come from {n} rows, taken evenly from all {rows}. Every other figure counts every row.",
        "Los gráficos con la marca «muestra» salen de {n} filas, repartidas entre las {rows}. Las demás cifras son de "
        "todas las filas.",
        n=figure((summary["sample"] or {}).get("rows", 0)),
        rows=figure(summary["rows_in"]),
    )
    short = say(
        "The {n} columns with least trouble are left out, to keep the page small. The JSON summary has them all.",
        "Se omiten las {n} columnas con menos problemas, para que la página no pese. El resumen JSON las tiene todas.",
        n=figure(left_out),
    )
    is_sampled = summary["sample"] and summary["sample"]["rows"] < summary["rows_in"]
    return [tag("p.note.caveat", one) for one, applies in ((sampled, is_sampled), (short, left_out)) if applies]


def _unmasked(summary: Facts) -> Node:
    warning = say(
        "This page is unmasked: personal data is shown in full.",
        "Esta página va sin máscara: los datos personales se muestran enteros.",
    )
    return tag("p.note", tag("i.dot.decide"), tag("b", warning)) if summary["unmasked"] else None


def _footer(summary: Facts) -> Node:
    masks = say(
        "A value that could point at a person is given as its shape, such as {shape}: # is a digit, and x a letter. "
        "To see the values, run with {option}.",
        "Un valor que podría señalar a una persona se da por su forma, como {shape}: # es una cifra y x una letra. "
        "Para ver los valores, ejecute con {option}.",
        shape=quoted("Xxxx ##/##"),
        option=tag("code", "--unmask"),
    )
    run = summary["run"] and say(
        "Run {run}. The changed values are in {changes}, with their originals.",
        "Ejecución {run}. Los valores cambiados están en {changes}, con sus originales.",
        run=tag("code", Own(summary["run"])),
        changes=tag("code", f"{summary['table']}_changes"),
    )
    skipped = say(
        "The lines that were skipped (titles, totals and notes) are there too.",
        "Las líneas omitidas (títulos, totales y notas) también están ahí.",
    )
    run = [run, Own(" "), skipped] if run and summary["lines_skipped"] else run
    return tag("footer.note", None if summary["unmasked"] else tag("p", masks), run and tag("p", run))
