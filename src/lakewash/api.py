"""The Python interface. The command line calls nothing else."""

import os
from collections.abc import Sequence
from pathlib import Path

from lakewash.errors import UsageError
from lakewash.plan import Plan
from lakewash.profiling.describing import Profile
from lakewash.report import run_report
from lakewash.runs import cleaning, looking
from lakewash.runs.cleaning import Destination, Result
from lakewash.runs.guards import Mode
from lakewash.runs.planning import Options, PlanSource, given_plan
from lakewash.runs.summary import Summary

Key = str | Sequence[str]
Folder = str | os.PathLike[str] | None


def profile(
    source: object,
    plan: PlanSource = None,
    *,
    key: Key = (),
    locale: str | None = None,
    sample: int | str | None = None,
) -> Profile:
    """Describe a source and what a clean would find. `sample` is a number of rows, or a share such as `"10%"`."""
    return looking.profile(source, given_plan(plan), _options(None, key, locale), sample)


def propose(source: object, *, table: str | None = None, key: Key = (), locale: str | None = None) -> Plan:
    """The plan that `clean` would use if given none."""
    return looking.propose(source, _options(table, key, locale))


def update(source: object, plan: Plan | str | os.PathLike[str]) -> tuple[Plan, list[str]]:
    """The plan with the source's new columns and formats taken in, and a line for each thing done or left."""
    return looking.update(source, plan if isinstance(plan, Plan) else Plan.load(plan))


def clean(
    source: object,
    plan: PlanSource = None,
    *,
    out: Folder = None,
    table: str | None = None,
    key: Key = (),
    locale: str | None = None,
    replace: bool = False,
    append: bool = False,
    purge: bool = False,
) -> Result:
    """Clean a path or a frame. Nothing is written unless `out` names a lakehouse."""
    if out is None:
        return cleaning.clean_in_memory(source, given_plan(plan), _options(table, key, locale))
    return write(source, plan, destination(out, replace, append, purge), table=table, key=key, locale=locale)


def check(
    source: object, plan: PlanSource = None, *, out: Folder = None, table: str | None = None, append: bool = False
) -> Summary:
    """Raise whatever `clean` would, and write nothing."""
    return write(source, plan, destination(out, False, append, False, write=False), table=table).summary


def write(
    source: object,
    plan: PlanSource,
    to: Destination,
    *,
    table: str | None = None,
    key: Key = (),
    locale: str | None = None,
) -> Result:
    return cleaning.clean(source, given_plan(plan), _options(table, key, locale), to, run_report)


def destination(out: Folder, replace: bool, append: bool, purge: bool, write: bool = True) -> Destination:
    if replace and append:
        raise UsageError("Choose either --replace or --append.")
    mode: Mode | None = "overwrite" if replace else "append" if append else None
    return Destination(None if out is None else Path(out).expanduser(), mode, purge, write)


def _options(table: str | None, key: Key, locale: str | None) -> Options:
    return Options(
        table, [name.strip() for name in key.split(",") if name.strip()] if isinstance(key, str) else key, locale
    )


__all__ = ["Plan", "Profile", "Result", "check", "clean", "destination", "profile", "propose", "update", "write"]
