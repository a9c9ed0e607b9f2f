"""What a commit says about the run that made it. Delta's history of these is the run log."""

import datetime as dt
import json
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Self

KEY = "userMetadata"
"""The one commit field that both Spark and delta-rs can write."""
FORMAT = 1
UNKNOWN = {"*": "whole"}
"""What another program's versions of a table may hold."""
_EXPOSURE = (None, "nothing", "last4", "whole")
_UPKEEP = ("OPTIMIZE", "VACUUM", "SET TBLPROPERTIES", "UNSET TBLPROPERTIES", "CHANGE COLUMN", "COMPUTE STATS")


@dataclass(frozen=True)
class Record:
    run: str
    action: str = "written"
    """Or `appended`, `updated` if only some partitions were replaced, or `checked` if no row changed."""
    plan_hash: str = ""
    source: str = ""
    source_version: int | None = None
    counts: dict[str, int] = field(default_factory=dict)
    versions: dict[str, int] = field(default_factory=dict)
    """Of the side tables that belong with this commit."""
    sources: list[str] = field(default_factory=list)
    """The source of each load in the table."""
    files: dict[str, str] = field(default_factory=dict)
    """Every file of those loads, by the fingerprint of its content."""
    statistics: dict[str, dict[str, str]] = field(default_factory=dict)
    key: list[str] = field(default_factory=list)
    """The columns that `_row` is made of, if it is not a row number."""
    exposed: dict[str, str] = field(default_factory=dict)
    """How much of each source column any version of these tables holds: `whole`, `last4` or `nothing`."""
    steps: list[str] = field(default_factory=list)
    """The step notebooks that made the table, if no plan did."""
    loads: list[str] = field(default_factory=list)
    """The run that began the table, and for a cleaned one each that has added to it since."""
    definition: str = ""
    """A digest of what a build was told to make."""
    bronze: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each file that a build has loaded: its `fingerprint`, its `stamp`, and the `run` that loaded it."""
    inputs: dict[str, str] = field(default_factory=dict)
    """For each table that a gold one is made from, how far that had got."""
    restored: dict[str, int] = field(default_factory=dict)
    """If this commit brought back an earlier `version`, that and the `latest` version that a run wrote."""

    def after(self, earlier: Self | None) -> Self:
        """With the loads that came before it, if any."""
        if earlier is None:
            return replace(self, loads=[self.run])
        return replace(
            self,
            action="appended",
            loads=[*earlier.loads, self.run],
            sources=[*earlier.sources, *self.sources],
            files=earlier.files | self.files,
            bronze=earlier.bronze | self.bronze,
        )

    def is_made_from(self, source: str, fingerprints: Iterable[str]) -> bool:
        return self.sources == [source] or set(self.files) == set(fingerprints)

    def loaded(self, fingerprints: Mapping[str, str]) -> list[str]:
        """The names of those of the files that the table already has."""
        return [name for name, one in fingerprints.items() if one in self.files]

    def to_json(self) -> str:
        return json.dumps({"lakewash": FORMAT} | {name: one for name, one in asdict(self).items() if one or one == 0})

    @classmethod
    def of(cls, commit: Mapping[str, Any]) -> Self | None:
        try:
            stored = json.loads(commit[KEY])
            return (
                cls(**{one.name: stored[one.name] for one in fields(cls) if one.name in stored})
                if stored["lakewash"]
                else None
            )
        except (KeyError, TypeError, ValueError):
            return None


@dataclass(frozen=True)
class State:
    """A table's last version, and the run that it holds; no `record` if another program has changed its rows."""

    version: int
    record: Record | None


def last_record(history: Iterable[Mapping[str, Any]]) -> Record | None:
    """From commits, latest first. Upkeep that leaves the rows alone is passed over."""
    writes = (commit for commit in history if not (commit.get("operation") or "").startswith(_UPKEEP))
    return Record.of(next(writes, {}))


def run_id() -> str:
    return f"{dt.datetime.now(dt.UTC):%Y%m%dT%H%M%SZ}-{secrets.token_hex(2)}"


def widest(*exposures: Mapping[str, str]) -> dict[str, str]:
    pairs = (pair for one in exposures for pair in one.items())
    return dict(sorted(pairs, key=lambda pair: _EXPOSURE.index(pair[1])))


def exposed_by(states: Iterable[State]) -> dict[str, str]:
    return widest(*(state.record.exposed if state.record else UNKNOWN for state in states))


def lingering(columns: Sequence[str], before: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """The columns of which earlier versions hold more than this run will.

    A column with a new name may be any of those that have gone.
    """
    held = widest(*({name.lower(): how} for name, how in before.items()))
    gone = [how for name, how in held.items() if name not in {one.lower() for one in columns}]
    unknown = held.get("*") or max(gone, key=_EXPOSURE.index, default=None)
    exposure = {one: held.get("*") or held.get(one.lower(), unknown) for one in columns}
    return [one for one in columns if _EXPOSURE.index(exposure[one]) > _EXPOSURE.index(now.get(one))]
