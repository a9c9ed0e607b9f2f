"""The tables and files of one match, which `lakewash match` and a build's `entities` keep in the same way.

`NAME_matches` is the record of which entity each number belongs to, and its commit is what makes a match count. The
side tables are written before it. The next match writes them again if that commit never came, and `NAME_golden`
follows from the matches as any gold table follows from its inputs.
"""

import datetime as dt
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lakewash import progress
from lakewash.builds.gold import GoldTable, Update
from lakewash.builds.node import Built, counted
from lakewash.engines.polars_relations import PolarsRelations
from lakewash.errors import DataError, UsageError
from lakewash.findings import Finding
from lakewash.matching.config import MatchConfig
from lakewash.matching.decisions import DECISIONS_FILE, Decision, match_folder, parse_decisions
from lakewash.matching.explanations import DOUBTFUL_TYPES, MATCH_TYPES, doubtful_rows, match_rows
from lakewash.matching.golden import check_rules, golden_rows
from lakewash.matching.identities import EVENT_TYPES, Identities, identify
from lakewash.matching.matcher import SCORED_TYPES, Matched, match
from lakewash.matching.proposal import propose
from lakewash.matching.records import Records, Source
from lakewash.messages import Message
from lakewash.places import data_place
from lakewash.readers.locations import is_url
from lakewash.runtime.state import Record
from lakewash.runtime.tables import Write, overtaken
from lakewash.storage.file_system import FileSystem, LocalFileSystem
from lakewash.storage.single import ONLY_OUTPUT
from lakewash.storage.store import Store

if TYPE_CHECKING:
    from lakewash.runtime.relations import Relations

CONFIG_FILE = "match.yaml"
_SIDE_TYPES = {
    "pairs": SCORED_TYPES,
    "events": {"match_number": "bigint", "matched_at": "timestamp", **EVENT_TYPES},
    "doubtful": DOUBTFUL_TYPES,
}
"""The columns of each side table."""
_CHANGES = ("merged", "split", "removed")


@dataclass(frozen=True)
class TextFile:
    """A file of a match, on this machine or on OneLake."""

    files: FileSystem
    path: Path

    @classmethod
    def at(cls, place: str) -> "TextFile":
        """The file at a path or a URL."""
        place = data_place(place)
        if not is_url(place):
            return cls(LocalFileSystem(), Path(place).expanduser())
        from lakewash.storage.onelake.address import Address  # OneLake's modules need an extra.
        from lakewash.storage.onelake.file_system import OneLakeFileSystem

        address = Address.parse(place).checked()
        return cls(OneLakeFileSystem(address.lakehouse), Path(*address.parts))

    @classmethod
    def of_match(cls, matches: Store[Any], name: str) -> "TextFile":
        """A file in the folder of the match whose `NAME_matches` that is."""
        folder = match_folder(matches.target.lakehouse, matches.target.runs.name.removesuffix("_matches"))
        return cls(matches.files, folder / name)

    def __str__(self) -> str:
        return self.files.where(self.path)

    def read(self) -> str | None:
        """Its text, or None if it does not exist."""
        try:
            text = self.files.read_text(self.path)
        except UnicodeError:
            raise UsageError(f"{self} is not UTF-8 text. Save it as UTF-8.") from None
        return text and text.removeprefix("\ufeff")

    def write(self, text: str) -> None:
        self.files.write_text(self.path, text)


@dataclass(frozen=True)
class MatchPlaces:
    """Where a match is kept, and what it may do to what is there."""

    name: str
    stores: Mapping[str, Store[Any]]
    """The store of each of its tables, by the table's name."""
    replace: bool = False
    purge: bool = False
    config: str | None = None
    decisions: str | None = None
    """The places of those files, if they are not in the match's own folder."""

    def store(self, ending: str) -> Store[Any]:
        return self.stores[match_tables(self.name)[ending]]

    @property
    def config_file(self) -> TextFile:
        return TextFile.at(self.config) if self.config else TextFile.of_match(self.store("matches"), CONFIG_FILE)

    @property
    def decisions_file(self) -> TextFile:
        if self.decisions:
            return TextFile.at(self.decisions)
        return TextFile.of_match(self.store("matches"), DECISIONS_FILE)

    def saved_config(self) -> MatchConfig | None:
        """The configuration, if one has been saved."""
        text = self.config_file.read()
        return None if text is None else MatchConfig.parse(text, str(self.config_file))


def match_tables(name: str) -> dict[str, str]:
    """The names of a match's tables, by what each holds."""
    names = {ending: f"{name}_{ending}" for ending in ("matches", "golden", "doubtful", "events")}
    return names | {"pairs": f"lakewash_pairs_{name}"}


class EntityTables:
    """One match of some sources. Call `why_match` and `write_matches`, and then the same two for the golden records.

    `watermarks` change whenever a source's rows do, and `exposed` says how much of each column the sources hold.
    """

    def __init__(
        self, places: MatchPlaces, sources: Sequence[Source], watermarks: Mapping[str, str], exposed: Mapping[str, str]
    ) -> None:
        self.places = places
        self.sources = sources
        self.watermarks = dict(watermarks)
        self.exposed = exposed
        self.sql: Relations[Any] = places.store("matches").sql
        self.config = places.saved_config()
        self._keys = {source.name: list(source.key) for source in sorted(sources, key=lambda source: source.name)}

    def why_match(self) -> str | None:
        """Why the records must be matched again, or None if `NAME_matches` is up to date. Nothing is written."""
        self._check_sources_are_the_same()
        self._check_sides_are_ours()
        previous = self._define_matches()
        if previous is None:
            return self._matches.why_rebuilt()
        changed = [name for name, mark in self._matches.record.inputs.items() if previous.inputs.get(name) != mark]
        if changed:
            return f"{', '.join(changed)} changed"
        return None if all(self._is_of(previous, side) for side in _SIDE_TYPES) else "a match was cut short"

    def write_matches(self) -> Built:
        """Match the records if they need it, and write `NAME_matches` and its side tables."""
        table, sql = self._matches, self.sql
        if not self.why_match():
            return table.unchanged()
        records = self._records
        if not records.count:
            raise DataError("The sources have no records to match. Nothing was written.")
        config = self.config = self.config or propose(records)
        check_rules(records, config)
        was_learnt = config.is_learnt
        matched = match(records, config, self._decisions, None if self.places.purge else self._side_rows("pairs"))

        progress.stage("Writing")
        before, number, highest = self._last_match()
        identities = identify(records.sql, records.rows, matched.clusters, before, highest)
        rows = sql.materialize(match_rows(records, config, matched, identities.members, number + 1))
        sides = {
            "pairs": sql.materialize(matched.scored),
            "events": sql.materialize(self._all_events(identities, number)),
            "doubtful": sql.materialize(doubtful_rows(records, config, matched, identities.members)),
        }
        counts = self._count(identities, matched) | {side: sql.count(side_rows) for side, side_rows in sides.items()}
        counts |= {"match_number": number + 1, "highest": highest + identities.new}
        detail = f"{counts['entities']:,} entities, {counted(counts['doubtful'], 'doubtful pair')}"
        update = Update(
            Write(rows), counts=counts, detail=detail, findings=_findings(counts), details={"keys": self._keys}
        )
        with self.places.store("events").locked():
            if table.stored.store.states([ONLY_OUTPUT]) != table.stored.states:
                raise overtaken(table.where)
            if not was_learnt:
                self.places.config_file.write(config.to_yaml())
                self._define_matches()
            for side, side_rows in sides.items():
                self._write_side(side, side_rows)
            return table.write(update)

    def why_golden(self) -> str | None:
        """Why the golden records must be chosen again, once the matches are up to date. Nothing is written."""
        matches = self.open("matches").last_record
        inputs = {"matches": matches.run if matches else ""}
        previous = self._golden.define([], inputs, self.exposed)
        if previous is None:
            return self._golden.why_rebuilt()
        return None if previous.inputs == inputs else "the matches have changed"

    def write_golden(self) -> Built:
        """Write `NAME_golden` if it needs it."""
        if not self.why_golden():
            return self._golden.unchanged()
        assert self.config, "The records have been matched."
        progress.stage("Choosing golden records")
        members = self.sql.select(self.open("matches").rows(), ["source", "key", "entity", "records"])
        members = self.sql.materialize(members)
        rows = self.sql.materialize(golden_rows(self._records, self.config, members))
        return self._golden.write(Update(Write(rows), counts={"rows": self.sql.count(rows)}, key=["entity"]))

    def check(self) -> None:
        """Raise what would stop either table, before the first is written."""
        self.why_match()
        self.why_golden()

    def open(self, ending: str) -> GoldTable:
        """`matches` or `golden`, as the table is now."""
        own_columns = MATCH_TYPES.keys() if ending == "matches" else {"entity", "records"}
        name = match_tables(self.places.name)[ending]
        return GoldTable(self.places, name, ending, lambda sql, rows: own_columns <= sql.types(rows).keys())

    @cached_property
    def _matches(self) -> GoldTable:
        return self.open("matches")

    @cached_property
    def _golden(self) -> GoldTable:
        return self.open("golden")

    @cached_property
    def _records(self) -> Records:
        if isinstance(self.sql, PolarsRelations):
            return Records(replace(self.sql, is_for_working_rows=True), self.sources)
        return Records(self.sql, self.sources)

    @cached_property
    def _decisions(self) -> list[Decision]:
        file = self.places.decisions_file
        text = file.read()
        last = self._matches.last_record
        if text is None and last and last.counts.get("decisions") and not self.places.replace:
            raise UsageError(
                f"The last match obeyed {counted(last.counts['decisions'], 'decision')}, but {file} does not exist. "
                "Give their file, or use --replace to match without them."
            )
        return parse_decisions(text or "", str(file))

    def _define_matches(self) -> Record | None:
        answers = sorted((sorted(decision.pair), decision.same) for decision in self._decisions)
        inputs = self.watermarks | {
            "the configuration": self.config.digest if self.config else "",
            "the decisions": hashlib.sha256(repr(answers).encode()).hexdigest()[:16],
        }
        return self._matches.define([], inputs, self.exposed)

    def _check_sources_are_the_same(self) -> None:
        """Refuse to lose a source's records unasked, or to know them by another key: their entities would be lost."""
        last = self._matches.last_record
        if not (last and self._matches.exists) or self.places.replace:
            return
        for source, key in last.details["keys"].items():
            if source not in self._keys:
                raise UsageError(
                    f"{self._matches.where} has the records of {source} too. Give all its sources, or use --replace "
                    "to remove those records from their entities."
                )
            if key != self._keys[source]:
                old, new = (", ".join(columns) or "their values" for columns in (key, self._keys[source]))
                raise UsageError(
                    f"{self._matches.where} knows the records of {source} by {old}, and not by {new}. "
                    "Use --replace to go ahead: they then count as new records."
                )

    def _check_sides_are_ours(self) -> None:
        for side in _SIDE_TYPES:
            store = self.places.store(side)
            if store.state(ONLY_OUTPUT) and self._side_rows(side) is None and not self.places.replace:
                raise UsageError(
                    f"{store.where(ONLY_OUTPUT)} is not a table that a match made. "
                    "Use --replace to overwrite it, or give this match another name."
                )

    def _side_rows(self, side: str) -> Any | None:
        """A side table's rows, if it exists and has its own columns."""
        store = self.places.store(side)
        rows = store.rows(ONLY_OUTPUT) if store.state(ONLY_OUTPUT) else None
        return rows if rows is not None and self.sql.types(rows) == _SIDE_TYPES[side] else None

    def _is_of(self, record: Record, side: str) -> bool:
        """Whether a side table is as that match left it. An expired log names no run, so the rows are counted too."""
        store = self.places.store(side)
        state = store.state(ONLY_OUTPUT)
        is_its_write = bool(state and state.record and state.record.run in ("", record.run))
        return is_its_write and store.count_rows(ONLY_OUTPUT) == record.counts[side]

    def _write_side(self, side: str, rows: Any) -> None:
        store = self.places.store(side)
        if self.places.purge and side != "events":  # Events hold nothing but numbers, and cannot be made again.
            store.drop([ONLY_OUTPUT])
        store.state(ONLY_OUTPUT)
        store.commit(ONLY_OUTPUT, Write(rows), Record(self._matches.record.run))

    def _last_match(self) -> tuple[Any | None, int, int]:
        """Each record's entity, the number of the match that gave it, and the highest entity there has ever been."""
        table, sql = self._matches, self.sql
        known = [record for record in (table.last_record, table.stored.latest) if record]
        highest = max((record.counts.get("highest", 0) for record in known), default=0)
        events = self._side_rows("events")
        number = 0
        if events is not None:
            [(number, retired)] = sql.collect(sql.query("SELECT max(match_number), max(entity) FROM t", t=events))
            highest = max(highest, retired or 0)
        if not (table.exists and MATCH_TYPES.items() <= sql.types(table.rows()).items()):
            return None, number or 0, highest
        [(number, held)] = sql.collect(sql.query("SELECT max(match_number), max(entity) FROM t", t=table.rows()))
        before = sql.select(table.rows(), ["source", "key", "entity"])
        if not table.is_intact:  # Another program may have given a record two rows.
            before = sql.query("SELECT source, key, min(entity) AS entity FROM t GROUP BY source, key", t=before)
        return before, number or 0, max(highest, held or 0)

    def _all_events(self, identities: Identities, last_number: int) -> Any:
        """This match's events after the earlier ones. Those of a match that never committed are left out."""
        earlier = self._side_rows("events")
        now = int(dt.datetime.now(dt.UTC).timestamp())
        return self.sql.query(
            f"""SELECT * FROM earlier WHERE match_number <= {last_number}
                UNION ALL SELECT CAST({last_number + 1} AS BIGINT), timestamp_seconds({now}), t.* FROM t""",
            earlier=self.sql.from_rows([], _SIDE_TYPES["events"]) if earlier is None else earlier,
            t=identities.events,
        )

    def _count(self, identities: Identities, matched: Matched) -> dict[str, int]:
        sql = self.sql
        sizes = "SELECT count(DISTINCT entity), count_if(records > 1), max(records) FROM t"
        [(entities, matched_records, largest)] = sql.collect(sql.query(sizes, t=identities.members))
        by_event = "SELECT event, count(DISTINCT entity) FROM t GROUP BY event"
        changes: dict[str, int] = dict(sql.collect(sql.query(by_event, t=identities.events)))
        return {
            "rows": self._records.count,
            "entities": entities,
            "matched_records": matched_records,
            "largest_entity": largest,
            "new": identities.new,
            **{change: changes.get(change, 0) for change in _CHANGES},
            "compared_pairs": matched.compared_pairs,
            "decisions": len(self._decisions),
            "unknown_decisions": matched.unknown_decisions,
            "crowded_records": matched.crowded_records,
        }


def _findings(counts: Mapping[str, int]) -> list[Finding]:
    return [
        Finding(None, "doubtful_pairs", counts["doubtful"], Message("doubtful_pairs")),
        Finding(None, "unknown_decisions", counts["unknown_decisions"], Message("unknown_decisions"), "warning"),
        Finding(None, "not_compared", counts["crowded_records"], Message("not_compared")),
        Finding(None, "entities_merged", counts["merged"], Message("entities_merged")),
        Finding(None, "entities_split", counts["split"], Message("entities_split")),
    ]
