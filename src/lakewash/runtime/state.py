"""The state of a table: the record that each commit keeps of its run, and what its versions expose."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field, fields, replace
from typing import Any, Self

from lakewash.runtime.records import last_record_fields, record_json

EXPOSURE_LEVELS = (None, "nothing", "last4", "whole")
"""How much of a source column a table can hold, from least to most."""


@dataclass(frozen=True)
class Record:
    """What a commit says about the run that made it. Delta's history of these is the run log."""

    run: str
    _: KW_ONLY
    action: str = "written"
    """Or `appended`, `updated` if only some partitions were replaced, or `checked` if no row changed."""
    plan_hash: str = ""
    source: str = ""
    source_version: int | None = None
    counts: dict[str, int] = field(default_factory=dict)
    versions: dict[str, int] = field(default_factory=dict)
    """The versions of the side tables that belong with this commit."""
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
    """For each file that a build has loaded: its `fingerprint`, its signature (`stamp`), and its `run`."""
    inputs: dict[str, str] = field(default_factory=dict)
    """The watermark of each table that a gold one is made from."""
    restored: dict[str, int] = field(default_factory=dict)
    """If this commit brought back an earlier `version`, that and the `latest` version that a run wrote."""

    def after(self, previous: Self) -> Self:
        """This record with the loads of the run that it appends to."""
        return replace(
            self,
            action="appended",
            loads=[*previous.loads, self.run],
            sources=[*previous.sources, *self.sources],
            files=previous.files | self.files,
            bronze=previous.bronze | self.bronze,
        )

    def is_made_from(self, source: str, fingerprints: Iterable[str]) -> bool:
        """Whether the table holds one load of that source, or exactly those files."""
        return self.sources == [source] or set(self.files) == set(fingerprints)

    def loaded(self, fingerprints: Mapping[str, str]) -> list[str]:
        """The names of those of the files that the table already has."""
        return [name for name, fingerprint in fingerprints.items() if fingerprint in self.files]

    def to_json(self) -> str:
        return record_json({name: value for name, value in asdict(self).items() if value or value == 0})


@dataclass(frozen=True)
class State:
    """A table's last version, and the run that it holds. `record` is None if another program has changed its rows."""

    version: int
    record: Record | None


def last_record(history: Iterable[Mapping[str, Any]]) -> Record | None:
    """The record of the latest commit that changed rows, from commits that are listed latest first."""
    stored = last_record_fields(history)
    if not stored or "run" not in stored:
        return None
    return Record(**{known.name: stored[known.name] for known in fields(Record) if known.name in stored})


def widest(*exposures: Mapping[str, str]) -> dict[str, str]:
    """For each column, the most that any of the exposures holds of it."""
    pairs = (pair for exposure in exposures for pair in exposure.items())
    return dict(sorted(pairs, key=lambda pair: EXPOSURE_LEVELS.index(pair[1])))


def exposed_by(states: Iterable[State]) -> dict[str, str]:
    """What the tables hold of each column. Another program's table may hold any column, written `*`, in full."""
    return widest(*(state.record.exposed if state.record else {"*": "whole"} for state in states))


def lingering(columns: Sequence[str], before: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """The columns of which earlier versions hold more than this run will.

    A column with a new name may be any of those that have gone.
    """
    held = widest(*({name.lower(): level} for name, level in before.items()))
    present = {column.lower() for column in columns}
    gone = max((level for name, level in held.items() if name not in present), key=EXPOSURE_LEVELS.index, default=None)
    levels = {column: held.get("*") or held.get(column.lower(), gone) for column in columns}
    return [name for name in columns if EXPOSURE_LEVELS.index(levels[name]) > EXPOSURE_LEVELS.index(now.get(name))]
