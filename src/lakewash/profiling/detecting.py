"""Work out what each text column holds, and how it is written."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from lakewash import expr as ex
from lakewash.engines.table import Table
from lakewash.pipeline.reading import prepare
from lakewash.plan import Column
from lakewash.profiling.sampling import nominees
from lakewash.rules import blanks, mojibake
from lakewash.rules.hints import names_label
from lakewash.rules.kind import Context, Kind, Verdict
from lakewash.rules.locales import Locale

MOST_SHAPES = 100_000
"""A column with more shapes than this is free text."""
MOST_ODDITIES = 20_000
SHORT_CODE = 3


def detect(table: Table[Any], samples: Mapping[str, list[str]], locale: Locale | None) -> dict[str, Verdict]:
    """`samples` names the columns. The verdicts' settings include missing markers and repairs."""
    odd = rf"^[{ex.SPACES}]*(?:{blanks.ANY_MARKER})[{ex.SPACES}]*\z|{mojibake.SUSPECT}"
    raws = {name: table.columns[name] for name in samples}
    oddities = table.tally({name: ex.when(ex.contains(raw, odd), raw) for name, raw in raws.items()}, MOST_ODDITIES)
    specs = {name: _preparation(found) for name, found in oddities.items()}
    texts = {name: prepare(name, raws[name], specs[name]).value for name in samples}
    candidates = {name: nominees(name, values) for name, values in samples.items()}
    verdicts = judge(table, texts, candidates, {name: Context(name, locale) for name in samples})

    def completed(name: str) -> Verdict:
        plain = "code" if names_label(name) and any(map(str.isdigit, samples[name])) else "text"
        verdict = verdicts.get(name, Verdict(plain, {"type": "text"}))
        typed = verdict.settings["type"] != "text" or "ambiguous" in verdict.settings
        short = not any(len(value) > SHORT_CODE for value in samples[name]) and verdict.role == "text"
        zeros = [marker for step in verdict.settings.get("replace", []) for marker in step["map"]]
        markers = blanks.markers_for(
            [one for one in specs[name].missing if one not in zeros], typed=typed, short_codes=short
        )
        return replace(verdict, settings=verdict.settings | {"missing": markers, "repair": specs[name].repair})

    return {name: completed(name) for name in samples}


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
    """The first verdict that a column's candidates give. Columns are judged again with what the others agree on."""
    asked = {
        (name, i): kind.evidence(texts[name]) for name, kinds in candidates.items() for i, kind in enumerate(kinds)
    }
    evidence = table.tally(asked, MOST_SHAPES)

    def verdicts(agreed: Mapping[str, str]) -> dict[str, Verdict]:
        found: dict[str, Verdict] = {}
        for (name, i), counts in evidence.items():
            if name not in found and 0 < len(counts) < MOST_SHAPES:
                context = replace(contexts[name], table=agreed)
                if verdict := candidates[name][i].decide(counts, context):
                    found[name] = verdict
        return found

    alone = verdicts({})
    shown = {pair for verdict in alone.values() for pair in verdict.shows.items()}
    subjects = Counter(subject for subject, _ in shown)
    agreed = {subject: answer for subject, answer in shown if subjects[subject] == 1 and answer != "either"}
    return verdicts(agreed) if agreed else alone
