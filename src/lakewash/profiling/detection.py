"""Work out what each text column holds, and how it is written."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

from lakewash import expr as ex
from lakewash.compiler.parser import prepare
from lakewash.engines.table import Table
from lakewash.plan import Column
from lakewash.profiling.survey import Survey, has_foreign_rows, looks_american, nominees
from lakewash.rules import blanks, mojibake
from lakewash.rules.hints import names_label, names_region
from lakewash.rules.kind import Kind
from lakewash.rules.locales import Locale
from lakewash.rules.verdicts import MOST_SHAPES, Context, Verdict, settled_together


def detect(
    table: Table[Any], found: Survey, names: Iterable[str], locale: Locale | None, native: Collection[str]
) -> dict[str, Verdict]:
    """The verdicts' settings include missing markers and repairs."""
    raws, samples = table.columns, {name: found.samples[name] for name in names}
    specs = {name: _preparation(found.oddities[name]) for name in samples}
    contexts = {name: Context(name, locale, markers=specs[name].missing, native=name in native) for name in samples}
    candidates = {name: kinds for name in samples if (kinds := nominees(samples[name], contexts[name]))}
    nominated = {kind.types[0] for kinds in candidates.values() for kind in kinds}
    american = "date" in nominated and looks_american(found.samples)
    foreign_rows = "phone" in nominated and has_foreign_rows(table, found.samples, locale)
    contexts = {name: replace(contexts[name], american=american, foreign_rows=foreign_rows) for name in samples}
    texts = {  # As the run will most likely prepare them, so that it can use this work again.
        name: prepare(name, raws[name], specs[name].model_copy(update={"type": kinds[0].types[0]})).value
        for name, kinds in candidates.items()
    }
    verdicts = judge(table, texts, candidates, contexts)
    typed = [name for name, verdict in verdicts.items() if verdict.settings["type"] != "text"]
    proven = {marker for name in typed for marker in specs[name].missing}
    return {name: _with_markers(name, verdicts.get(name), specs[name], samples[name], proven) for name in samples}


def _with_markers(name: str, verdict: Verdict | None, found: Column, sample: list[str], proven: set[str]) -> Verdict:
    """The verdict with its repairs, and with those of the markers `found` that cannot be real values of the column.

    The `proven` markers are those that the table's typed columns hold.
    """
    if verdict is None:
        verdict = Verdict("code" if names_label(name) and any(map(str.isdigit, sample)) else "text", {"type": "text"})
    settings = verdict.settings | {"repair": found.repair}
    if settings["type"] != "text" or settings.get("ambiguous") not in (None, "code"):
        zeros = [marker for step in verdict.settings.get("replace", []) for marker in step["map"]]
        settings["missing"] = [marker for marker in found.missing if marker not in zeros]
        return replace(verdict, settings=settings)
    if verdict.role == "code":  # Among digits, letters are no abbreviation.
        proven = set(found.missing)
    settings["missing"] = blanks.text_markers(found.missing, sample, () if names_region(name) else proven)
    if any(marker in found.missing and marker not in settings["missing"] for marker in blanks.ABBREVIATED_MARKERS):
        settings.setdefault("ambiguous", "marker")
    return replace(verdict, settings=settings)


def _preparation(oddities: Counter[str]) -> Column:
    markers = {value.strip() for value in oddities if blanks.is_marker(value.strip())}
    suspects = [value for value in oddities if value.strip() not in markers]
    return Column(missing=sorted(markers), repair=mojibake.repairs_for(suspects) if suspects else {})


def judge(
    table: Table[Any],
    texts: Mapping[str, ex.Expr],
    candidates: Mapping[str, list[Kind]],
    contexts: Mapping[str, Context],
) -> dict[str, Verdict]:
    """A column's candidates are tried in turn. Columns are then judged again with what the others agree on."""
    found: dict[str, tuple[Kind, Counter[str], Verdict]] = {}
    for turn in itertools.count():
        trying = {name: kinds[turn] for name, kinds in candidates.items() if name not in found and turn < len(kinds)}
        if not trying:
            break
        evidence = table.tally({name: kind.evidence(texts[name]) for name, kind in trying.items()}, MOST_SHAPES)
        for name, counts in evidence.items():
            if 0 < len(counts) < MOST_SHAPES and (verdict := trying[name].decide(counts, contexts[name])):
                found[name] = trying[name], counts, verdict

    def again(name: str, agreed: Mapping[str, str]) -> Verdict | None:
        kind, counts, _ = found[name]
        return kind.decide(counts, replace(contexts[name], table={**agreed, **contexts[name].table}))

    return settled_together({name: verdict for name, (_, _, verdict) in found.items()}, again)
