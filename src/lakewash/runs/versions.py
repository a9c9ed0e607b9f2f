"""The runs that a table has seen, and going back to one."""

import datetime as dt
from dataclasses import dataclass, field, replace

from lakewash.errors import UsageError
from lakewash.storage.delta import DeltaStore
from lakewash.storage.lakehouse import OUTPUTS
from lakewash.storage.record import Record, exposed_by, last_record, widest


@dataclass(frozen=True)
class Version:
    """`action` is `written`, `appended`, `updated` or `restored`, or Delta's name for what another program did."""

    version: int
    time: str
    action: str
    run: str | None = None
    source: str | None = None
    counts: dict[str, int] = field(default_factory=dict)
    side_tables: dict[str, int] = field(default_factory=dict)
    restored_version: int | None = None


def history(store: DeltaStore, output: str) -> list[Version]:
    """The latest first."""
    versions = []
    for commit in store.history(output):
        time = dt.datetime.fromtimestamp(commit["timestamp"] / 1000, dt.UTC).isoformat(timespec="seconds")
        if record := Record.of(commit):
            action, back = "restored" if record.restored else record.action, record.restored.get("version")
            one = Version(
                commit["version"], time, action, record.run, record.source or None, record.counts, record.versions, back
            )
        else:
            one = Version(commit["version"], time, commit.get("operation") or "unknown")
        versions.append(one)
    return versions


def restore(store: DeltaStore, output: str, version: int) -> dict[str, int]:
    """As new commits, so that it can itself be undone. Returns the version that each table has gone back to."""
    if output in OUTPUTS[:-1]:
        raise UsageError(f"A side table goes back with its cleaned one. Restore {store.where('cleaned')}.")
    with store.locked():
        commits = {commit["version"]: commit for commit in store.history(output)}
        if version not in commits:
            raise UsageError(
                f"{store.where(output)} has no version {version}. It has {min(commits)} to {max(commits)}."
            )
        record = last_record(commits[one] for one in commits if one <= version)
        if record is None:
            raise UsageError(f"Version {version} of {store.where(output)} is not one that lakewash wrote.")
        wanted = record.versions | {output: version}
        states = {one: state for one in wanted if (state := store.state(one))}
        for one, number in wanted.items():
            store.check_whole(one, number)
        runs = ((number, Record.of(commit)) for number, commit in commits.items())
        latest, last = next((number, one) for number, one in runs if one and not one.restored)
        if last.definition.startswith("dimension"):  # Its numbering never goes back.
            record = replace(
                record, key=last.key, loads=last.loads, counts=record.counts | {"highest": last.counts["highest"]}
            )
        exposed, versions = widest(exposed_by(states.values()), record.exposed), dict[str, int]()
        for one, number in wanted.items():
            told = replace(record, versions=dict(versions)) if one == output else Record(record.run)
            told = replace(told, exposed=exposed, restored={"version": number, "latest": latest})
            versions[one] = number if number == states[one].version else store.restore(one, number, told)
    return wanted
