"""The Python interface."""

import os

from lakewash.plan import Plan
from lakewash.profiling.describing import Profile
from lakewash.report import run_report
from lakewash.runs import cleaning, looking
from lakewash.runs.cleaning import Destination
from lakewash.runs.planning import Key, Options, PlanSource, given_plan
from lakewash.runs.result import Result
from lakewash.runs.summary import Summary

__all__ = ["Plan", "Profile", "Result", "check", "clean", "profile", "propose", "update"]

Folder = str | os.PathLike[str] | None


def profile(
    source: object,
    plan: PlanSource = None,
    *,
    key: Key = (),
    locale: str | None = None,
    sample: int | str | None = None,
    engine: str | None = None,
    encoding: str | None = None,
) -> Profile:
    """Describe a source and what a clean would find. `sample` is a number of rows, or a share such as `"10%"`."""
    return looking.profile(source, given_plan(plan), Options.of(None, key, locale, engine, encoding=encoding), sample)


def propose(
    source: object,
    *,
    table: str | None = None,
    key: Key = (),
    locale: str | None = None,
    engine: str | None = None,
    encoding: str | None = None,
) -> Plan:
    """The plan that `clean` would use if given none."""
    return looking.propose(source, Options.of(table, key, locale, engine, encoding=encoding))


def update(
    source: object, plan: Plan | str | os.PathLike[str], *, encoding: str | None = None
) -> tuple[Plan, list[str]]:
    """The plan with the source's new columns and formats taken in, and a line for each thing done or left."""
    return looking.update(source, plan if isinstance(plan, Plan) else Plan.load(plan), encoding)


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
    accept_suggestions: bool = False,
    engine: str | None = None,
    encoding: str | None = None,
    unmask: bool = False,
) -> Result:
    """Clean a path, a frame or a Spark table. Nothing is written unless `out` names a lakehouse."""
    options = Options.of(
        table, key, locale, engine, accept_suggestions=accept_suggestions, encoding=encoding, unmask=unmask
    )
    if out is None:
        return cleaning.clean_in_memory(source, given_plan(plan), options)
    return cleaning.clean(source, given_plan(plan), options, Destination.of(out, replace, append, purge), run_report)


def check(
    source: object,
    plan: PlanSource = None,
    *,
    out: Folder = None,
    table: str | None = None,
    key: Key = (),
    locale: str | None = None,
    replace: bool = False,
    append: bool = False,
    accept_suggestions: bool = False,
    engine: str | None = None,
    encoding: str | None = None,
    unmask: bool = False,
) -> Summary:
    """Raise whatever `clean` would, and write nothing."""
    to = Destination.of(out, replace, append, purge=False, write=False)
    options = Options.of(
        table, key, locale, engine, accept_suggestions=accept_suggestions, encoding=encoding, unmask=unmask
    )
    return cleaning.clean(source, given_plan(plan), options, to, run_report).summary
