"""Each column: how good it was and is, what it holds, and what changed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from lakewash.compiler.column_stats import ColumnStats
from lakewash.profiling.profile import ColumnProfile
from lakewash.report import charts
from lakewash.report.findings import change, tallied
from lakewash.report.markup import Facts, Node, Own, tag
from lakewash.report.words import figure, listed, named, percent, quoted, roughly, say

_ROLES = {
    "identifier": say("identifier", "identificador"),
    "code": say("code", "código"),
    "number": say("number", "número"),
    "date": say("date", "fecha"),
    "text": say("text", "texto"),
    "boolean": say("yes or no", "sí o no"),
    "email": say("email", "correo"),
    "phone": say("phone", "teléfono"),
    "iban": say("bank account", "cuenta bancaria"),
    "binary": say("binary", "binario"),
    "nested": say("nested", "anidado"),
}
_AN_ID = say("ID number", "documento")
_SHARES = {
    "valid": say("valid", "válidos"),
    "missing": say("missing", "vacíos"),
    "invalid": say("invalid", "no válidos"),
}
_STATISTICS = {
    "min": say("min", "mín."),
    "median": say("median", "mediana"),
    "max": say("max", "máx."),
    "mean": say("mean", "media"),
    "std": say("std", "desv."),
}


@dataclass(frozen=True)
class ColumnFacts:
    """`profile` holds figures of every row, which only a profile takes."""

    counts: Facts
    findings: Sequence[Facts]
    statistics: Mapping[str, str]
    stats: ColumnStats | None
    profile: ColumnProfile | None
    rows: int
    sample_rows: int

    @property
    def role(self) -> str:
        return self.profile.role if self.profile else str(self.counts["role"])

    @property
    def trouble(self) -> tuple[bool, int]:
        levels = {one["level"] for one in self.findings}
        return bool(levels & {"stop", "decide"}), sum(one["count"] for one in self.findings if one["level"] != "info")


def legend() -> Node:
    return tag("span.legend.note", [tag("span", tag(f"i.dot.{style}"), word) for style, word in _SHARES.items()])


def titles() -> Node:
    return tag(
        ".line.titles",
        [tag("span", one) for one in (say("Column", "Columna"), say("Before", "Antes"), say("After", "Después"))],
    )


def column(facts: ColumnFacts, summary: Facts, anchor: str | None, opened: bool) -> Node:
    counts = facts.counts
    worst = next((one["level"] for one in facts.findings if one["level"] != "info"), None)
    kind = [_ROLES.get(facts.role, _AN_ID), [Own(" · "), counts["type"]] if counts["type"] != facts.role else None]
    line = tag(
        "summary.line",
        tag("span", named(counts["name"]), worst and tag(f"i.dot.{worst}"), tag("span.note", kind)),
        _shares(summary["rows_in"], counts["nulls_before"], counts["invalid_before"]),
        _shares(summary["rows_out"], counts["nulls_after"], counts["invalid_after"]),
    )
    sampled = facts.sample_rows < facts.rows
    panes = [_values(facts, sampled), _formats(facts, sampled), _changes(facts)]
    return tag("details.column", line, tag(".panes", [one or tag(".nothing") for one in panes]), id=anchor, open=opened)


def _shares(rows: int, missing: int, invalid: int) -> Node:
    parts = {"valid": rows - missing - invalid, "missing": missing, "invalid": invalid}
    told = [tag("span.whole", percent(count, rows), Own(" "), _SHARES[name]) for name, count in parts.items() if count]
    return tag("span", charts.stacked(parts), tag("span.note", listed(told, " · ")))


def _pane(title: Node, content: Node, sampled: bool = False) -> Node:
    return tag(
        "", tag("h3", title, [Own(" "), tag("span.chip", say("sample", "muestra"))] if sampled else None), content
    )


def _note(en: str, es: str) -> Node:
    return tag("p.note", say(en, es))


def _values(facts: ColumnFacts, sampled: bool) -> Node:
    stats, title = facts.stats, say("Values", "Valores")
    if facts.counts["masked"]:
        return _pane(title, _note("The plan masks this column.", "El plan enmascara esta columna."))
    if stats is None:
        return None
    figures = tag("p.note.message.figures", listed(_figures(facts), " · "))
    if stats["personal"]:
        return _pane(title, [_note("Personal data, not shown.", "Datos personales: no se muestran."), figures])
    if facts.role == "identifier":
        return _pane(title, [_note("They identify the rows.", "Identifican las filas."), figures])
    if stats["histogram"] and facts.role in ("number", "date"):
        bounds = [float(facts.statistics[name]) for name in ("low", "high") if name in facts.statistics]
        return _pane(title, [charts.histogram(stats["histogram"], facts.counts["type"], bounds), figures], sampled)
    return _commonest(facts, stats, figures, sampled)


def _commonest(facts: ColumnFacts, stats: ColumnStats, figures: Node, sampled: bool) -> Node:
    """As shares of all the rows, which a profile has counted."""
    whole, common = facts.sample_rows, [(one["value"], one["count"]) for one in stats["commonest"]]
    if facts.profile:
        whole, sampled = facts.rows, False
        common = [(one.value, one.count) for one in facts.profile.commonest if one.count > 1]
    if facts.role == "date" and not facts.profile and stats["values"]:
        return _pane(say("Values", "Valores"), _note("Too few to chart.", "Demasiado pocos para un gráfico."))
    if common:
        content = charts.bars(
            [(quoted(value), count) for value, count in common], whole, roughly if sampled else percent
        )
    elif stats["values"]:
        content = _note("No value repeats.", "Ningún valor se repite.")
    else:
        content = _note("No values.", "Sin valores.")
    return _pane(say("Commonest values", "Valores más frecuentes"), [content, figures], sampled)


def _figures(facts: ColumnFacts) -> Iterator[Node]:
    """These are of every row."""
    if facts.profile and facts.profile.distinct:
        yield say("{n} different", "{n} distintos", n=figure(facts.profile.distinct))
    measured = facts.profile.statistics if facts.profile else {}
    for name, word in _STATISTICS.items():
        if (value := measured.get(name)) is None or facts.role not in ("number", "date"):
            continue
        if isinstance(value, str) and facts.role == "number":
            yield [word, Own("\xa0"), figure(Decimal(value))]
        else:
            yield [word, Own("\xa0"), value if isinstance(value, str) else figure(value)]
    if "low" in facts.statistics:
        low, high = (figure(Decimal(facts.statistics[name])) for name in ("low", "high"))
        yield say("outlier bounds {low} and {high}", "límites de atípicos {low} y {high}", low=low, high=high)


def _formats(facts: ColumnFacts, sampled: bool) -> Node:
    """A column whose values all read as they are written has none to speak of."""
    formats = facts.stats["formats"] if facts.stats else []
    if not facts.stats or all("read" in one and one["read"] == one["written"] for one in formats):
        return None

    def label(one: Facts) -> Node:
        if "format" in one:
            return tag("code", one["format"])
        written = quoted(one["written"])
        return written if one["written"] == one["read"] else change(written, quoted(one["read"]))

    rows = [(label(one), one["count"]) for one in formats]
    chart = charts.bars(rows, facts.stats["values"], roughly if sampled else percent)
    return _pane(say("Formats found", "Formatos encontrados"), chart, sampled)


def _changes(facts: ColumnFacts) -> Node:
    lines = tallied(facts.findings) if facts.findings else _note("Nothing.", "Nada.")
    return _pane(say("Found and changed", "Hallazgos y cambios"), lines)
