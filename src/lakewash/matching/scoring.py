"""Add up the evidence on each pair, as Fellegi and Sunter's model of record linkage does.

Weights are whole hundredths of a bit, so that both engines come to exactly the same sums.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from lakewash.expr.quoting import quote_text
from lakewash.matching.config import MatchConfig, Weight
from lakewash.matching.features import Features, Field, main_name, select_list
from lakewash.matching.guards import HOUSEHOLD, UNCERTAIN, Guards

BIT = 100
SUPPORT = 150
"""How much evidence two people's records need besides their names, since namesakes are common."""
LINK_TYPES = {
    "weight": "int",
    "verdict": "string",
    "is_solid": "boolean",
    "is_worth_asking": "boolean",
    "reasons": "string",
}
"""The columns of a scored pair, besides `l` and `r`. `verdict` says why it may not be merged, if it may not."""

Weights = Mapping[Field, Mapping[str, Weight]]


def weight_of(probability: float) -> int:
    """The weight at which a pair is that likely to be a match."""
    return round(BIT * math.log2(probability / (1 - probability)))


def probability_sql(weight: str) -> str:
    """SQL for the probability that a weight gives, to four places."""
    probability = f"1 / (1 + power(2, -least(greatest({weight}, -3000), 3000) / {BIT}))"
    return f"CAST(floor(10000 * {probability} + 0.5) AS DOUBLE) / 10000"  # Several times as fast as `round`.


def prior_weight(matches_per_record: float, population: int) -> int:
    """The weight of two records of which nothing is known."""
    return weight_of(min(matches_per_record / population, 0.5))


def field_weights(weights: Weights) -> dict[str, str]:
    """SQL for each field's weight, in `FIELD_weight`. Polars can read it too."""
    columns = {}
    for field, by_level in weights.items():
        branches = []
        for level, weight in by_level.items():
            rarity = f" + {BIT} * {field.text}_rarity" if weight.adds_rarity else ""
            branches.append(f"WHEN {field.text}_level = '{level}' THEN {round(BIT * weight.bits)}{rarity}")
        columns[f"{field.text}_weight"] = f"CASE {' '.join(branches)} ELSE 0 END"
    return columns


def total_weight(fields: Sequence[Field]) -> str:
    """SQL for the sum of those columns. Of a group, only the best and the worst count."""
    groups = defaultdict(list)
    for field in fields:
        groups[field.spec.group or field].append(f"{field.text}_weight")
    listed = (", ".join(columns) for columns in groups.values())
    return " + ".join(f"greatest({columns}, 0) + least({columns}, 0)" for columns in listed)


def score(features: Features, config: MatchConfig, compared: Any) -> Any:
    """The compared pairs that matter: those that may be matches, and those that say two records are not."""
    assert config.matches_per_record, "The weights have been learnt."
    fields, guards = features.fields, Guards(features.fields)
    weights = {field: {level: Weight.parse(text) for level, text in field.spec.weights.items()} for field in fields}
    verdict = guards.verdict
    if guards.is_about_people:
        support = " + ".join(["0", *(f"greatest({f.text}_weight, 0)" for f in fields if f is not main_name(fields))])
        verdict = f"coalesce({verdict}, CASE WHEN {support} < {SUPPORT} THEN '{UNCERTAIN}' END)"
    reasons = [f"concat({quote_text(f'{field.name}: ')}, replace({field.text}_level, '_', ' '))" for field in fields]
    prior = prior_weight(config.matches_per_record, features.population)
    columns = {"weight": f"CAST({prior} + {total_weight(fields)} AS INT)", "verdict": verdict}
    least = weight_of(min(config.doubt_at, config.merge_at))
    return features.sql.query(
        f"""WITH weighed AS (SELECT {select_list(field_weights(weights), "*")} FROM t),
            scored AS (SELECT {select_list(columns, "*")} FROM weighed)
            SELECT l, r, weight, verdict, {guards.is_solid} AS is_solid, {guards.is_worth_asking} AS is_worth_asking,
                   concat_ws('; ', {", ".join(reasons)}) AS reasons
            FROM scored WHERE weight >= {least} OR verdict = '{HOUSEHOLD}' AND {guards.shares_a_contact}""",
        t=compared,
    )
