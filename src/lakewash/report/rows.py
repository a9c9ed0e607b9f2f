"""What became of whole rows: duplicates and rejects. And a profile's first rows."""

from collections.abc import Mapping, Sequence

from lakewash.report import charts
from lakewash.report.findings import tallied
from lakewash.report.markup import Facts, Node, Own, tag
from lakewash.report.words import figure, listed, more, named, quoted, say, section, table
from lakewash.rules.masks import HIDDEN

MOST_REASONS = 20
MOST_COLUMNS = 300
_REASONS = {
    "malformed_row": say("did not fit the columns", "no encajan en las columnas"),
    "empty_row": say("empty", "vacías"),
    "filter": say("left out by the filter", "excluidas por el filtro"),
    "duplicate": say("exact repeats", "repeticiones exactas"),
    "duplicate_key": say("lost to another row with their key", "desplazadas por otra fila con su clave"),
}


def duplicates_and_rejects(summary: Facts) -> Node:
    return tag(".pair", _duplicates(summary), _rejects(summary))


def _duplicates(summary: Facts) -> Node:
    topics = ("exact_repeats", "shared_key", "already_loaded", "probable_duplicates")
    found = [finding for finding in summary["findings"] if finding.get("topic") in topics]
    key = listed(map(named, summary["key"]))
    by = say("by the key {key}", "por la clave {key}", key=key) if key else say("by whole rows", "por filas enteras")
    sought = summary["seeks_duplicates"]
    none = say("None.", "Ninguno.") if sought else say("The plan does not look for them.", "El plan no los busca.")
    content = tag(".card.padded", tallied(found) if found else tag("p.note", none))
    return section(say("Duplicates", "Duplicados"), content, by if sought else None)


def _rejects(summary: Facts) -> Node:
    reasons = sorted(summary["rejects"].items(), key=lambda pair: -pair[1])
    rows = [
        ([tag("code", one), [Own(" "), _REASONS[one]] if one in _REASONS else None], count) for one, count in reasons
    ]
    content = [
        charts.bars(rows[:MOST_REASONS], summary["rows_rejected"], lambda count, _: figure(count)),
        tag("p.note", more(len(rows) - MOST_REASONS)),
    ]
    kept = say("kept in {name}", "guardadas en {name}", name=tag("code", f"{summary['table']}_rejects"))
    return section(
        say("Rejected rows", "Filas rechazadas"),
        tag(".card.padded", content if rows else tag("p.note", say("None.", "Ninguna."))),
        kept if rows and summary["run"] else None,
    )


def first_rows(rows: Sequence[Mapping[str, str | None]], summary: Facts) -> Node:
    """Not even the last four characters that a plan's mask leaves are shown."""
    if not rows:
        return None
    names = [*rows[0]][:MOST_COLUMNS]
    masked = {column["source"] for column in summary["columns"] if column["masked"]}
    cells = [[quoted(HIDDEN if name in masked else row[name]) for name in names] for row in rows]
    return section(
        say("First rows", "Primeras filas"),
        tag(".first", table([*map(named, names)], cells)),
        say("as they came", "tal como llegaron"),
    )
