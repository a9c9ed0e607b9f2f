"""The Python interface."""

import os
from typing import Any

import polars as pl

from lakewash.commands import clean as cleaning
from lakewash.commands import history as versions
from lakewash.commands import profile as looking
from lakewash.commands.clean import Destination, Result
from lakewash.commands.history import Version
from lakewash.commands.lakehouse import find_table
from lakewash.commands.plans import Key, Options, PlanSource, given_plan
from lakewash.commands.summary import Summary
from lakewash.plan import Plan
from lakewash.profiling.profile import Profile
from lakewash.report import run_report

# The Python interface.


__all__ = [
    "Plan",
    "Profile",
    "Result",
    "build",
    "check",
    "clean",
    "history",
    "profile",
    "propose",
    "restore",
    "sql",
    "update",
]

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


# The Python interface to a whole lakehouse: building it, and using the result.


def build(
    file: str | os.PathLike[str],
    *,
    out: Folder = None,
    replace: bool = False,
    purge: bool = False,
    engine: str | None = None,
    master: str | None = None,
) -> dict[str, Any]:
    """Run a build file. Returns its `status`, and what was done with each of its `tables`."""
    from lakewash.builds import runner
    from lakewash.commands.source import Engine
    from lakewash.report import run_report

    return runner.build(file, out, Engine(engine, master), replace, purge, run_report)


def sql(query: str, lakehouse: Folder = None) -> pl.DataFrame:
    """One SELECT over the tables of a lakehouse, by default `./lakehouse`."""
    from lakewash.commands import sql as querying

    return querying.query(query, _text(lakehouse))


def history(table: str | os.PathLike[str], lakehouse: Folder = None) -> list[Version]:
    """The versions of a table, given by name or path, the latest first."""
    return versions.history(*find_table(os.fspath(table), _text(lakehouse)))


def restore(table: str | os.PathLike[str], version: int, lakehouse: Folder = None) -> dict[str, int]:
    """Bring back that version, with its side tables. Returns the version that each has gone back to."""
    store, output = find_table(os.fspath(table), _text(lakehouse))
    return {store.where(one): number for one, number in versions.restore(store, output, version).items()}


def _text(folder: Folder) -> str | None:
    return None if folder is None else os.fspath(folder)
