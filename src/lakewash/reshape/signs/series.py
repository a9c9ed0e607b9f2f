"""Signs that the headers are a series, such as months, and what the other finders of wide tables share with them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import isclose
from statistics import mean
from typing import Any

from lakewash.messages import Message
from lakewash.reshape.signs.sample import (
    Sample,
    SampleColumn,
    Sign,
    as_number,
    commonest_share,
    kind_of_cell,
)
from lakewash.rules.hints import hints
from lakewash.runtime.headers import header_form, unlike_the_rest
from lakewash.runtime.reshape import free_names

YEAR = re.compile(r"(?<!\d)(?:1[89]|20)\d\d(?!\d)")
_PERIOD_WORDS = "q t h s w m y fy qtr quarter trim trimestre semestre week wk semana sem mes month day dia year ano"
_WEEKDAY = re.compile(
    r"mon(day)?|tue(s|sday)?|wed(nesday)?|thu(r|rs|rsday)?|fri(day)?|sat(urday)?|sun(day)?"
    r"|lun(es)?|martes|mie(rcoles)?|jue(ves)?|vie(rnes)?|sab(ado)?|dom(ingo)?"
)
_PARTS_OF_ONE = (
    "telefono tel tlf tfno phone telephone movil mobile fax email mail correo direccion domicilio address addr line "
    "linea street apellido surname nombre name contacto contact nivel level column col unnamed field campo "
    "dto descuento discount categoria category familia"
)
"""Numbered columns with these names are parts of one record, as `telefono1` and `telefono2` are."""
_BELOW = re.compile(r"[<≤]|\b(?:menos|menor(?:es)?|antes|hasta|under|below|less|fewer|up to|before|earlier|pre)\b")
_ABOVE = re.compile(r"[>≥+]|\b(?:m[aá]s|mais|mayor(?:es)?|despu[eé]s|over|above|more|plus|after|later|older)\b")
"""What marks the first of some bands, and the last."""
_MOST_LISTED = 60
_MOST_RUNS = 13
"""How many of the last runs of columns a total is tried against. A year has twelve months."""
MOST_COMPARED = 60
"""How many rows or columns are compared with each other."""


def find_series(sample: Sample) -> Iterator[Sign]:
    """Columns whose headers are of one series: months, years, dates, or a word with a number."""
    by_form = defaultdict(list)
    for column in sample.columns:
        by_form[series_of(column.name)].append(column)
    by_form.pop(None, None)
    for form, columns in sorted(by_form.items(), key=lambda entry: -len(entry[1]))[:2]:
        assert form is not None
        if len(columns) < 2:
            return
        period = _period_of(form, columns)
        if period:
            columns = _with_marked_periods(sample, columns, form)
        bands = _with_open_bands(sample, columns, form)
        is_series, columns = len(bands) == len(columns), bands
        share = len(columns) / sample.width
        if period:
            strength = 0.9 if len(columns) > 2 else 0.3 + 0.6 * share
        elif are_parts_of_one(form, len(columns), share):
            continue
        else:
            strength = 0.2 + 0.6 * share + 0.03 * min(len(columns), 6) if len(columns) > 2 else 0.1 + 0.6 * share
        if commonest_share(column.kind for column in columns if column.kind) < 0.7:
            strength -= 0.4
        step = unpivot_settings(sample, columns, period or "name", is_series)
        numbered = numbering([column.name for column in columns])
        if numbered:
            step["pattern"], stem = numbered
            is_year = all(YEAR.search(column.name) for column in columns)
            step["names_to"] = sample.new_name("year") if is_year else free_names([stem], step["keep"])[0]
            if is_year and len(stem) > 3 and not hints(stem, _PERIOD_WORDS):
                step["values_to"] = free_names([stem], step["keep"])[0]
        elif is_series and (labelled := _words_around_months([column.name for column in columns])):
            step["pattern"], stem = labelled
            step["values_to"] = free_names([stem], [*step["keep"], step["names_to"]])[0]
        message_id = "untidy_periods" if period else "untidy_numbered"
        evidence = Message(message_id, columns=len(columns), first=columns[0].name, last=columns[-1].name)
        yield Sign({"unpivot": step}, evidence, min(strength, 0.9))


def are_parts_of_one(name: str, columns: int, share: float) -> bool:
    """Whether numbered columns of that name are parts of one record. Many, that fill the table, are not."""
    return hints(name, _PARTS_OF_ONE) and (columns < 5 or share < 0.7 or hints(name, "column unnamed"))


def _with_marked_periods(sample: Sample, series: Sequence[SampleColumn], form: str) -> list[SampleColumn]:
    """A series with the columns whose header is one of its periods and a short mark, as `2024 (p)` is."""
    members = set(series)
    marked = re.compile(rf"{re.escape(form)}(?: (?:9|[a-z]|est|prov|prev|rev))+")
    return [column for column in sample.columns if column in members or marked.fullmatch(header_form(column.name))]


def _with_open_bands(sample: Sample, series: Sequence[SampleColumn], form: str) -> list[SampleColumn]:
    """A series with the bands that open and close it, as `1 bed` does `2 beds`, and `65 and over` does `45-64`."""

    def is_band(column: SampleColumn, bound: re.Pattern[str]) -> bool:
        own_form = header_form(column.name)
        is_singular = form in (f"{own_form}s", f"{own_form}es")
        has_bound = "9" in own_form and bool(bound.search(column.name.lower())) and not column.is_named_as_summary
        return column.kind == series[0].kind and (is_singular or has_bound)

    first, last = sample.columns.index(series[0]), sample.columns.index(series[-1])
    opening = [column for column in sample.columns[:first][-1:] if is_band(column, _BELOW)]
    closing = [column for column in sample.columns[last + 1 :][:1] if is_band(column, _ABOVE)]
    return [*opening, *series, *closing]


def numbering(labels: Sequence[str]) -> tuple[str, str] | None:
    """For labels that are the same words around a number, a pattern that takes the number, and those words."""
    around = {tuple(re.split("[0-9]+", label)) for label in labels}
    if len(around) > 1 or len(next(iter(around))) != 2:
        return None
    before, after = around.pop()
    stem = _stem(before, after)
    return (f"{literal(before)}([0-9]+){literal(after)}", stem) if stem and header_form(stem) != "#" else None


def _words_around_months(labels: Sequence[str]) -> tuple[str, str] | None:
    """For labels such as `ene-24 Real`, a pattern that takes the month or date, and the words that they all have."""
    parts = [re.split("([ _]+)", label) for label in labels]
    for size in range(2, min(map(len, parts)), 2):  # Each word comes with a gap.
        for before, after in (("".join(parts[0][:size]), ""), ("", "".join(parts[0][-size:]))):
            pattern = f"{literal(before)}(.+){literal(after)}"
            matches = [re.fullmatch(pattern, label) for label in labels]
            stem = _stem(before, after)
            is_words = stem and not re.search("[#9]", header_form(stem))
            if is_words and all(match and header_form(match[1]) == "#" for match in matches):
                return pattern, stem
    return None


def _stem(before: str, after: str) -> str:
    """The words that stand before and after the part of a label that changes."""
    return " ".join(re.findall(r"[^\W_]+", f"{before} {after}"))


def literal(text: str) -> str:
    """A pattern for just that text, which leaves its spaces readable."""
    return re.sub(r"([.^$*+?()[\]{}|\\])", r"\\\1", text)


def series_of(header: str) -> str | None:
    """What a header has in common with the others of its series, or None if it can be of none."""
    form = header_form(header)
    if _WEEKDAY.fullmatch(form):
        return "weekday"
    form = re.sub(r"\b9 (?:st|nd|rd|th)\b", "9", form)
    return form if re.search("[#9]", form) else None


def _period_of(form: str, columns: Sequence[SampleColumn]) -> str | None:
    """What to call the headers, if they are periods."""
    names = [column.name for column in columns]
    if all(YEAR.fullmatch(name.strip()) for name in names):
        return "year"
    if form == "#":
        return "period" if any(len(re.findall(r"\d+", name)) > 1 for name in names) else "month"
    has_years = all(YEAR.search(name) for name in names)
    is_dates = all(kind_of_cell(name) in ("date", "time") for name in names)
    is_period = form == "weekday" or form.startswith("#") or hints(form, _PERIOD_WORDS)
    return "period" if has_years or is_dates or is_period else None


def unpivot_settings(sample: Sample, wide: Sequence[SampleColumn], names_to: str, is_series: bool) -> dict[str, Any]:
    """The settings for those columns. A series is what `keep` leaves, so that its next member is picked up."""
    names = [column.name for column in wide]
    members = set(wide)
    others = [column for column in sample.columns if column not in members]
    totals = _find_totals(sample, wide)
    step: dict[str, Any] = {"columns": names}
    if is_series or len(names) > _MOST_LISTED:
        step = {"keep": [column.name for column in others if column.name not in totals]}
        step["columns"] = unlike_the_rest(names)
    return step | {"leave_out": totals, "names_to": sample.new_name(names_to), "values_to": sample.new_name("value")}


def _find_totals(sample: Sample, wide: Sequence[SampleColumn]) -> list[str]:
    """The columns that add up all the wide ones, or the last runs of them, as a quarter's and a year's totals do."""
    members = set(wide)
    totals = []
    passed: list[SampleColumn] = []
    run_starts = [0]
    for column in sample.columns:
        if column in members:
            passed.append(column)
            continue
        runs = (passed[start:] for start in run_starts[-_MOST_RUNS:] if len(passed) - start > 1)
        if any(_is_total_of(column, parts) for parts in (wide, *runs)):
            totals.append(column.name)
        if len(passed) > run_starts[-1]:
            run_starts.append(len(passed))
    return totals


def _is_total_of(column: SampleColumn, parts: Sequence[SampleColumn]) -> bool:
    """Whether a column is the sum of those, and is named as a total or a period. Each new row would count it again."""
    is_named_as_period = YEAR.search(column.name) and len(column.distinct) > 2
    if column.kind != "number" or not (column.is_named_as_summary or is_named_as_period):
        return False
    adds_up = []
    for row, cell in enumerate(column.cells[:MOST_COMPARED]):
        cells = [cell, *(part.cells[row] for part in parts)]
        if not column.is_named_as_summary and not any(map(as_number, cells)):  # A row of zeros shows nothing.
            continue
        readings = ([as_number(cell) or 0 for cell in cells], [_without_grouping(cell) for cell in cells])
        adds_up.append(any(isclose(total, sum(rest), rel_tol=0.005) for total, *rest in readings))
    return bool(adds_up) and mean(adds_up) >= 0.8


def _without_grouping(text: str) -> float:
    """A number, if a mark that stands before three digits groups thousands."""
    return as_number(re.sub(r"[.,](?=\d{3}(?!\d))", "", text)) or 0
