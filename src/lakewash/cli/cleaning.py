"""The commands that run a plan."""

from typing import TYPE_CHECKING

from lakewash.cli.options import Append, Json, Key, Locale, Out, PlanFile, Purge, Replace, Source, TableName
from lakewash.cli.output import print_json, show

if TYPE_CHECKING:
    from lakewash.runs.summary import Summary


def clean(
    source: Source,
    plan: PlanFile = None,
    out: Out = None,
    table: TableName = None,
    key: Key = "",
    locale: Locale = None,
    replace: Replace = False,
    append: Append = False,
    purge: Purge = False,
    as_json: Json = False,
) -> None:
    """Write NAME_cleaned, NAME_rejects and NAME_changes."""
    from lakewash import api

    to = api.destination(out, replace, append, purge)
    _tell(api.write(source, plan, to, table=table, key=key, locale=locale).summary, as_json)


def check(
    source: Source,
    plan: PlanFile = None,
    out: Out = None,
    table: TableName = None,
    key: Key = "",
    locale: Locale = None,
    replace: Replace = False,
    append: Append = False,
    as_json: Json = False,
) -> None:
    """A clean that writes nothing. Exits with 1 if the clean would stop."""
    from lakewash import api

    to = api.destination(out, replace, append, purge=False, write=False)
    _tell(api.write(source, plan, to, table=table, key=key, locale=locale).summary, as_json)


def _tell(summary: "Summary", as_json: bool) -> None:
    from lakewash.report.screens import summary_screen

    if as_json:
        print_json(summary)
    else:
        show(summary_screen(summary))
