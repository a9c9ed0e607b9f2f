"""The versions of a table: listing them, and going back to one."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from lakewash.errors import UsageError
from lakewash.runtime.state import Record, exposed_by, last_record, widest
from lakewash.storage.delta_rs import DeltaRsWriter
from lakewash.storage.store import Store


@dataclass(frozen=True)
class Version:
    """One version of a table.

    `action` is `written`, `appended`, `updated` or `restored`, or Delta's name for what another program did.
    """

    version: int
    time: str
    action: str
    run: str | None = None
    source: str | None = None
    counts: dict[str, int] = field(default_factory=dict)
    side_tables: dict[str, int] = field(default_factory=dict)
    restored_version: int | None = None


def history(store: Store[DeltaRsWriter], output: str) -> list[Version]:
    """The versions of a table, the latest first."""
    return [_version(commit) for commit in store.writer.history(output)]


def _version(commit: Mapping[str, Any]) -> Version:
    time = dt.datetime.fromtimestamp(commit["timestamp"] / 1000, dt.UTC).isoformat(timespec="seconds")
    record = last_record([commit])
    if record is None:
        return Version(commit["version"], time, commit.get("operation") or "unknown")
    return Version(
        commit["version"],
        time,
        action="restored" if record.restored else record.action,
        run=record.run,
        source=record.source or None,
        counts=record.counts,
        side_tables=record.versions,
        restored_version=record.restored.get("version"),
    )


def restore(store: Store[DeltaRsWriter], output: str, version: int) -> dict[str, int]:
    """Bring back a version and its side tables, and return the version that each has gone back to.

    It is done with new commits, so that it can itself be undone.
    """
    if output in ("rejects", "changes"):
        raise UsageError(f"A side table goes back with its cleaned one. Restore {store.where('cleaned')}.")
    with store.locked():
        commits = {commit["version"]: commit for commit in store.writer.history(output)}
        if version not in commits:
            raise UsageError(
                f"{store.where(output)} has no version {version}. It has {min(commits)} to {max(commits)}."
            )
        record = last_record(commit for number, commit in commits.items() if number <= version)
        if record is None:
            raise UsageError(f"Version {version} of {store.where(output)} is not one that lakewash wrote.")
        wanted = record.versions | {output: version}
        current = {table: store.state(table) for table in wanted}
        states = {table: state for table, state in current.items() if state}
        for table, number in wanted.items():
            store.writer.check_restorable(table, number)

        records = ((number, last_record([commit])) for number, commit in commits.items())
        latest_version, latest = next((number, run) for number, run in records if run and not run.restored)
        if latest.definition.startswith("dimension"):  # Its numbering never goes back.
            counts = record.counts | {"highest": latest.counts["highest"]}
            record = replace(record, key=latest.key, loads=latest.loads, counts=counts)
        exposed = widest(exposed_by(states.values()), record.exposed)
        new_versions: dict[str, int] = {}
        for table, number in wanted.items():
            if number == states[table].version:
                new_versions[table] = number
                continue
            new_record = replace(record, versions=dict(new_versions)) if table == output else Record(record.run)
            new_record = replace(new_record, exposed=exposed, restored={"version": number, "latest": latest_version})
            new_versions[table] = store.writer.restore(table, number, new_record)
    return wanted
