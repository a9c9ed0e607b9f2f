"""The command that does the whole job on Fabric."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from lakewash.cli.fabric.shared import MINUTES, Lakehouse, Timeout, Workspace, line
from lakewash.cli.options import Json, Key, Locale, PlanFile, Purge, Replace
from lakewash.cli.output import print_json, say
from lakewash.errors import UsageError


def clean(
    workspace: Workspace,
    lakehouse: Lakehouse,
    table: Annotated[str, Argument(metavar="TABLE", help="NAME or SCHEMA.NAME.")],
    plan: PlanFile = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask.")] = False,
    keep: Annotated[bool, Option("--keep", help="Leave the notebooks in the workspace.")] = False,
    steps: Annotated[bool, Option("--steps", help="Run the step notebooks in order, with their fixes on.")] = False,
    save_plan: Annotated[
        Path | None, Option(metavar="FILE", help="Only save the proposed plan, to edit and give to --plan.")
    ] = None,
    sample: Annotated[int, Option(metavar="N", min=1, help="Propose from at most this many rows.")] = 100_000,
    key: Key = "",
    locale: Locale = None,
    replace: Replace = False,
    purge: Purge = False,
    restart: Annotated[bool, Option("--restart", help="With --steps, begin again from the original.")] = False,
    timeout: Timeout = MINUTES,
    as_json: Json = False,
) -> None:
    """Propose a plan, ask, and clean the table on Fabric's Spark."""
    from lakewash.commands.plans import Options, given_plan
    from lakewash.fabric import clean as cleaning
    from lakewash.fabric import clean as looking
    from lakewash.fabric import items, tables
    from lakewash.fabric.deployment import Visits
    from lakewash.fabric.rest import Fabric
    from lakewash.storage.onelake.client import OneLake

    if (replace or purge) if steps else restart:
        raise UsageError("--restart goes with --steps; --replace and --purge go without it.")
    if save_plan and save_plan.exists():
        raise UsageError(f"{save_plan} exists, and may hold your edits. Choose another file.")
    given, fabric, lake = given_plan(plan), Fabric(), OneLake()
    source = tables.table(lake, items.lakehouse(fabric, workspace, lakehouse), table)
    look = looking.look(lake, source, sample, Options.of(None, key, locale, None), given)
    say(look.plan.to_yaml())
    if look.sampled:
        checked = "Each step looks at all rows." if steps else "The notebook checks it on all rows before it writes."
        say(f"This plan comes from a sample of {look.sampled:,} rows. {checked}")
    if save_plan:
        look.plan.save(save_plan)
        say(f"Saved {save_plan}. To apply it, run this again with --plan {save_plan} in place of --save-plan.")
        if as_json:
            print_json({"status": "planned", "plan": str(save_plan), "sampled": look.sampled})
        return
    tasks = cleaning.tasks(source, look, steps=steps, replace=replace, purge=purge, restart=restart)
    if not yes:
        what = f"{len(tasks)} step notebooks, which take only their columns from this plan," if steps else "this plan"
        _confirm(f"Run {what} on {source} in {source.lakehouse.name}, using Spark capacity?")

    visits, summaries = Visits(fabric, source.lakehouse, timeout, keep, say), []
    for summary in cleaning.perform(visits, lake, tasks):
        summaries.append(summary)
        if not as_json:
            _show(summary)
    say(visits.what_is_left())
    if as_json:
        print_json((_together(summaries) if steps else summaries[0]) | {"left": visits.left})


def _confirm(question: str) -> None:
    say(f"{question} [y/N]")
    answer = sys.stdin.readline() if sys.stdin else ""
    if answer.strip().lower() not in ("y", "yes"):
        raise UsageError("Nothing was deployed." + (" With nobody to ask, add --yes." if not answer else ""))


def _show(summary: dict[str, Any]) -> None:
    balance = "{rows_in:,} rows in = {rows_out:,} cleaned + {rows_rejected:,} rejected".format(**summary)
    line(f"{summary['notebook']}: {balance if summary['status'] == 'done' else 'nothing written'}")
    for one in summary["findings"]:
        line("", one["column"] or "rows", f"{one['count']:,}", one["message"])
    if written := summary.get("tables"):
        line(f"Wrote {', '.join(reversed(written.values()))}.")


def _together(steps: list[dict[str, Any]]) -> dict[str, Any]:
    fixes = [one for one in steps if one["status"] == "done"] or steps
    return {
        "status": fixes[-1]["status"],
        "rows_in": fixes[0]["rows_in"],
        "rows_out": fixes[-1]["rows_out"],
        "rows_rejected": sum(one["rows_rejected"] for one in fixes),
        "findings": [finding for one in steps for finding in one["findings"]],
        "steps": steps,
    }
