"""Find which records are one entity. Pairs that are unchanged since an earlier match are not scored again."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from lakewash import progress
from lakewash.errors import UsageError
from lakewash.matching.blocking import Blocks
from lakewash.matching.clusters import Constraints, ContradictionError, Link, Pair, cluster
from lakewash.matching.comparisons import compare
from lakewash.matching.config import MatchConfig
from lakewash.matching.decisions import Decision, RecordId
from lakewash.matching.features import Features
from lakewash.matching.guards import HOUSEHOLD
from lakewash.matching.learning import learn
from lakewash.matching.records import Records
from lakewash.matching.scoring import LINK_TYPES, score, weight_of
from lakewash.plan.fields import nearest
from lakewash.version import VERSION

SCORED_TYPES = {"left_signature": "string", "right_signature": "string", **LINK_TYPES}
"""The columns of the pairs that are kept for the next match. Each profile has a row too, with no right side."""
_LINK_COLUMNS = ", ".join(LINK_TYPES)
_COPY_WEIGHT = 1_000_000
"""Identical records are joined before any others."""


@dataclass(frozen=True)
class Matched:
    """What a match found."""

    clusters: Any
    """Each `record`, with the lowest record of its entity in `cluster`."""
    links: Any
    """The scored pairs of records `l` and `r` that matter."""
    answers: Any
    """The pairs `l` and `r` that a person has said are the `same`, or not."""
    scored: Any
    """What the next match can start from."""
    compared_pairs: int
    unknown_decisions: int
    """How many decisions name a record that the sources do not have."""
    crowded_records: int
    """How many records were compared with no other, because all that they share is too common."""


def match(records: Records, config: MatchConfig, decisions: Sequence[Decision], scored_before: Any | None) -> Matched:
    """Match the records. A configuration that lacks weights gains them."""
    sql = records.sql
    _check_columns(records, config)
    progress.stage("Standardising")
    features = Features(records, config)
    blocks = Blocks(features, config)
    progress.stage("Comparing")
    if config.is_learnt:
        signatures = _signatures(features, blocks, config)
        changed = None if scored_before is None else _changed(records, signatures, scored_before)
        compared = compare(features, sql.materialize(blocks.pairs(changed)))
    else:
        changed = None
        compared = compare(features, sql.materialize(blocks.pairs(changed)))
        progress.stage("Learning weights")
        learn(features, config, compared)
        signatures = _signatures(features, blocks, config)
    profile_links = score(features, config, compared)
    if changed is not None:
        profile_links = _with_unchanged(records, profile_links, signatures, scored_before)
    profile_links = sql.materialize(profile_links)

    progress.stage("Clustering")
    links = _record_links(features, profile_links)
    numbers = _record_numbers(records, decisions)
    known = [decision for decision in decisions if decision.left in numbers and decision.right in numbers]
    answers = [(numbers[decision.left], numbers[decision.right], decision.same) for decision in known]
    try:
        merged = _cluster(features, config, links, answers)
    except ContradictionError as error:
        position = [(left, right) for left, right, _ in answers].index(error.pair)
        raise UsageError(
            f"The decisions contradict each other: number {decisions.index(known[position]) + 1} says that two records "
            "are different, but others say that they are the same. Remove one of them. Nothing was written."
        ) from None
    clusters = "SELECT record, coalesce(lowest, record) AS cluster FROM t LEFT JOIN merged USING (record)"
    return Matched(
        clusters=sql.materialize(sql.query(clusters, t=features.profile_of, merged=merged)),
        links=links,
        answers=sql.from_rows(answers, {"l": "bigint", "r": "bigint", "same": "boolean"}),
        scored=_to_keep(records, profile_links, signatures),
        compared_pairs=sql.count(compared),
        unknown_decisions=len(decisions) - len(known),
        crowded_records=sql.count(blocks.unused_keys, "is_crowded"),
    )


def _check_columns(records: Records, config: MatchConfig) -> None:
    """Refuse a field that no source has, and a source that has no field."""
    compared_sources: set[str] = set()
    for name, field in config.compare.items():
        columns = [column for column in map(records.find, [*field.columns, *field.otherwise]) if column]
        if not columns:
            hint = nearest(field.columns[0], list(records.columns))
            raise config.error(f"names {field.columns[0]}, which no source has. {hint}", "compare", name)
        if not field.exact and any(column.is_pseudonym for column in columns):
            raise config.error("is now a pseudonym, so it needs exact: true.", "compare", name)
        compared_sources.update(*(column.spellings for column in columns))
    for source in records.counts.keys() - compared_sources:
        raise config.error(f"has no column of {source}. Add its columns, or delete this file to start anew.", "compare")


def _signatures(features: Features, blocks: Blocks, config: MatchConfig) -> Any:
    """Each profile's `signature`: a digest of all that decides which pairs it is in, and what they score."""
    rarities = [f"coalesce({value}_rarity + 1, 0)" for field in features.fields for value in field.weighed]
    numbers = []  # Nine rarities make one number, since writing a number as text takes long.
    for start in range(0, len(rarities), 9):
        digits = (f"{rarity} * CAST({100**place} AS BIGINT)" for place, rarity in enumerate(rarities[start:][:9]))
        numbers.append(f"CAST({' + '.join(digits)} AS STRING)")
    settings = sha256(f"{VERSION} {config.pairs_digest} {features.population}".encode()).hexdigest()[:12]
    texts = ", ".join([f"'{settings}'", "digest", "CAST(has_copies AS STRING)", *numbers, "nullif(unused, '')"])
    query = f"SELECT profile, md5(concat_ws('|', {texts})) AS signature FROM t LEFT JOIN u USING (profile)"
    return features.sql.materialize(features.sql.query(query, t=features.counted, u=blocks.unused_keys))


def _changed(records: Records, signatures: Any, scored_before: Any) -> Any:
    query = "SELECT profile FROM t LEFT ANTI JOIN u ON signature = left_signature"
    return records.sql.materialize(records.sql.query(query, t=signatures, u=scored_before))


def _with_unchanged(records: Records, links: Any, signatures: Any, scored_before: Any) -> Any:
    return records.sql.query(
        f"""SELECT l, r, {_LINK_COLUMNS} FROM links UNION ALL
            SELECT least(a.profile, b.profile) AS l, greatest(a.profile, b.profile) AS r, {_LINK_COLUMNS} FROM scored
            JOIN t AS a ON left_signature = a.signature JOIN t AS b ON right_signature = b.signature""",
        links=links,
        t=signatures,
        scored=scored_before,
    )


def _to_keep(records: Records, links: Any, signatures: Any) -> Any:
    nothing = ", ".join(f"CAST(NULL AS {dtype})" for name, dtype in SCORED_TYPES.items() if name != "left_signature")
    return records.sql.query(
        f"""SELECT a.signature AS left_signature, b.signature AS right_signature, {_LINK_COLUMNS} FROM links
            JOIN t AS a ON l = a.profile JOIN t AS b ON r = b.profile
            UNION ALL SELECT signature, {nothing} FROM t""",
        links=links,
        t=signatures,
    )


def _record_links(features: Features, links: Any) -> Any:
    """The links between records. A profile's link with itself joins its first record to each of its copies."""
    query = f"""SELECT l, r, {_LINK_COLUMNS}, false AS is_copy FROM links WHERE l <> r UNION ALL
                SELECT l, record AS r, {_LINK_COLUMNS}, true AS is_copy FROM links JOIN t ON l = profile
                WHERE l = r AND record <> profile"""
    return features.sql.materialize(features.sql.query(query, links=links, t=features.profile_of))


def _record_numbers(records: Records, decisions: Sequence[Decision]) -> dict[RecordId, int]:
    if not decisions:
        return {}
    sql = records.sql
    named = sorted({(record.source, record.key) for decision in decisions for record in decision.pair})
    wanted = sql.from_rows(named, {"source": "string", "key": "string"})
    found = sql.query("SELECT source, key, record FROM t JOIN u USING (source, key)", t=records.rows, u=wanted)
    return {RecordId(source, key): number for source, key, number in sql.collect(found)}


def _cluster(features: Features, config: MatchConfig, links: Any, answers: Sequence[tuple[int, int, bool]]) -> Any:
    """Each `record` that is merged with a lower one, with the `lowest` of its entity.

    Two records that have no other link and no answer are simply one entity, and most links are like that. The others
    are brought to this process, with what is known of their records.
    """
    sql = features.sql
    answered = sql.from_rows([(record,) for *pair, _ in answers for record in pair], {"record": "bigint"})
    judged = sql.materialize(
        sql.query(
            f"""WITH merging AS (
                    SELECT CASE WHEN is_copy THEN {_COPY_WEIGHT} ELSE weight END AS weight, l, r, is_solid FROM t
                    WHERE verdict IS NULL AND weight >= {weight_of(config.merge_at)}
                ),
                ends AS (SELECT l AS record FROM merging UNION ALL SELECT r FROM merging UNION ALL SELECT * FROM u),
                busy AS (SELECT record FROM ends GROUP BY record HAVING count(*) > 1)
                SELECT merging.*, a.record IS NULL AND b.record IS NULL AS is_alone
                FROM merging LEFT JOIN busy AS a ON l = a.record LEFT JOIN busy AS b ON r = b.record""",
            t=links,
            u=answered,
        )
    )
    merging = sql.query("SELECT weight, l, r, is_solid FROM t WHERE NOT is_alone", t=judged)
    ends = "SELECT l AS record FROM t UNION SELECT r FROM t UNION SELECT record FROM u"
    linked = sql.materialize(sql.query(ends, t=merging, u=answered))
    households: list[Pair] = sql.collect(
        sql.query(
            f"""SELECT l, r FROM t LEFT SEMI JOIN u AS a ON l = a.record LEFT SEMI JOIN u AS b ON r = b.record
                WHERE verdict = '{HOUSEHOLD}'""",
            t=links,
            u=linked,
        )
    )
    national_ids: dict[int, dict[str, str]] = defaultdict(dict)
    for field in features.fields:
        if field.spec.kind == "national_id":
            [value] = field.words
            query = f"""SELECT record, {value} FROM linked JOIN profiles USING (record) JOIN t USING (profile)
                        WHERE {field.note} = 1 AND {value} IS NOT NULL"""
            rows = sql.query(query, linked=linked, profiles=features.profile_of, t=features.rows)
            for record, national_id in sql.collect(rows):
                national_ids[record][field.name] = national_id
    constraints = Constraints(
        same=[(left, right) for left, right, is_same in answers if is_same],
        different=[(left, right) for left, right, is_same in answers if not is_same],
        households=households,
        national_ids=national_ids,
    )
    lowest = cluster(map(Link._make, sql.collect(merging)), constraints)
    merged = [(record, first) for record, first in lowest.items() if record != first]
    return sql.query(
        "SELECT record, lowest FROM t UNION ALL SELECT r, l FROM judged WHERE is_alone",
        t=sql.from_rows(merged, {"record": "bigint", "lowest": "bigint"}),
        judged=judged,
    )
