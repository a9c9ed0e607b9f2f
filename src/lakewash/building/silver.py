"""Bring a silver table up to date with its files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lakewash.building.bronze import Bronze
from lakewash.building.increments import Silver
from lakewash.building.model import BuildFile
from lakewash.building.planning import propose_plan
from lakewash.errors import NeedsAllFiles, PlanError
from lakewash.gold.tables import Built
from lakewash.plan import Plan, Read
from lakewash.runs.guards import Existing
from lakewash.runs.loading import Load, plan_of
from lakewash.runs.opening import Engine, opened
from lakewash.runs.papers import Reporter, file_papers
from lakewash.runs.planning import plan_to_use
from lakewash.runs.summary import summarise
from lakewash.storage.record import Record
from lakewash.storage.sources.failures import EmptyError
from lakewash.storage.store import Store


@dataclass(frozen=True)
class Job:
    """One build."""

    file: BuildFile
    engine: Engine
    scratch: Path
    replace: bool
    purge: bool
    report: Reporter


def build_silver(job: Job, name: str, plan: Plan | None, bronze: Bronze, store: Store[Any]) -> Built:
    existing, spec = Existing(store, store.states()), job.file.silver[name]
    if plan is None and not job.replace:
        if existing.record and existing.record.definition:
            raise PlanError(
                f"The plan {job.file.plan_file(name)} is missing, and a new one might not do the same. Copy plan.yaml "
                f"back from the folder of run {existing.record.run}, or use --replace to have a new one proposed."
            )
        existing.check_nothing_is_unmasked()
    silver = Silver(
        name, existing, bronze.stamps, bronze.fingerprint, plan.hash if plan else "", spec.load == "incremental"
    )

    def clean(names: Sequence[str], onto: Record | None) -> Mapping[str, Any]:
        with opened(bronze.part(names), plan.read if plan else Read(), job.engine, staged=job.scratch) as source:
            given = plan or propose_plan(job.file, name, source)
            used = plan_to_use(source, given.checked_copy(), True, plan_of(onto, store))
            load = Load(source, existing, onto, job.purge, exact=True)
            record = load.record(outcome := load.checked(used))
            record = replace(record, definition=given.hash, **silver.noted(source.source.parts, record, onto))
            load.commit(outcome, record)
            summary = summarise("done", name, source.source, outcome)
            file_papers(store, record, existing.record, summary, used, job.report)
            return summary

    def clean_unless_empty(names: Sequence[str], onto: Record | None) -> Mapping[str, Any]:
        try:
            return clean(names, onto)
        except EmptyError as error:
            raise NeedsAllFiles(str(error)) if onto else error from None

    built = silver.load(clean_unless_empty, job.replace, job.purge)
    return built if plan else replace(built, detail=f"{built.detail}; its plan is now {job.file.plan_file(name)}")
