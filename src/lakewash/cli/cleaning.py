"""The commands that run a plan."""

from pathlib import Path
from typing import TYPE_CHECKING

from lakewash.cli.options import (
    AcceptSuggestions,
    Append,
    Encoding,
    EngineName,
    Json,
    Key,
    Locale,
    Master,
    Out,
    PlanFile,
    Purge,
    Replace,
    Source,
    TableName,
    Unmask,
)
from lakewash.cli.output import print_json, show

if TYPE_CHECKING:
    from lakewash.runs.cleaning import Destination
    from lakewash.runs.planning import Options


def clean(
    source: Source,
    plan: PlanFile = None,
    out: Out = None,
    table: TableName = None,
    key: Key = "",
    locale: Locale = None,
    encoding: Encoding = None,
    replace: Replace = False,
    append: Append = False,
    purge: Purge = False,
    accept_suggestions: AcceptSuggestions = False,
    engine: EngineName = None,
    master: Master = None,
    unmask: Unmask = False,
    as_json: Json = False,
) -> None:
    """Write NAME_cleaned, NAME_rejects and NAME_changes."""
    from lakewash.runs.cleaning import Destination
    from lakewash.runs.planning import Options

    _run(
        source,
        plan,
        Options.of(table, key, locale, engine, master, accept_suggestions, encoding=encoding, unmask=unmask),
        Destination.of(out, replace, append, purge),
        as_json,
    )


def check(
    source: Source,
    plan: PlanFile = None,
    out: Out = None,
    table: TableName = None,
    key: Key = "",
    locale: Locale = None,
    encoding: Encoding = None,
    replace: Replace = False,
    append: Append = False,
    accept_suggestions: AcceptSuggestions = False,
    engine: EngineName = None,
    master: Master = None,
    unmask: Unmask = False,
    as_json: Json = False,
) -> None:
    """A clean that writes nothing. Exits with 1 if the clean would stop."""
    from lakewash.runs.cleaning import Destination
    from lakewash.runs.planning import Options

    _run(
        source,
        plan,
        Options.of(table, key, locale, engine, master, accept_suggestions, encoding=encoding, unmask=unmask),
        Destination.of(out, replace, append, purge=False, write=False),
        as_json,
    )


def _run(source: str, plan: Path | None, options: "Options", to: "Destination", as_json: bool) -> None:
    from lakewash.report import run_report
    from lakewash.report.screens import summary_screen
    from lakewash.runs import cleaning
    from lakewash.runs.planning import given_plan

    summary = cleaning.clean(source, given_plan(plan), options, to, run_report).summary
    if as_json:
        print_json(summary)
    else:
        show(summary_screen(summary))
