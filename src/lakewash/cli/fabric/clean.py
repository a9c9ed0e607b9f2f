"""The command that cleans a table on Fabric, from proposing its plan to removing its notebook."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from lakewash.cli.fabric.shared import DEFAULT_TIMEOUT_MINUTES, Lakehouse, Timeout, Workspace, print_fields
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
    timeout: Timeout = DEFAULT_TIMEOUT_MINUTES,
    as_json: Json = False,
) -> None:
    """Propose a plan, ask, and clean the table on Fabric's Spark."""
    from lakewash.commands.plans import Options, given_plan
    from lakewash.fabric import items
    from lakewash.fabric.clean import make_tasks, plan_table, run_tasks
    from lakewash.fabric.deployment import TemporaryDeployments
    from lakewash.fabric.rest import Fabric
    from lakewash.fabric.tables import find_table
    from lakewash.storage.onelake.client import OneLake

    if (steps and (replace or purge)) or (restart and not steps):
        raise UsageError("--restart goes with --steps; --replace and --purge go without it.")
    if save_plan and save_plan.exists():
        raise UsageError(f"{save_plan} exists, and may hold your edits. Choose another file.")
    given = given_plan(plan)
    fabric, lake = Fabric(), OneLake()
    source = find_table(lake, items.lakehouse(fabric, workspace, lakehouse), table)
    planned = plan_table(lake, source, sample, Options.of(None, key, locale, None), given)
    say(planned.plan.to_yaml())
    if planned.sampled:
        checked = "Each step looks at all rows." if steps else "The notebook checks it on all rows before it writes."
        say(f"This plan comes from a sample of {planned.sampled:,} rows. {checked}")
    if save_plan:
        planned.plan.save(save_plan)
        say(f"Saved {save_plan}. To apply it, run this again with --plan {save_plan} in place of --save-plan.")
        if as_json:
            print_json({"status": "planned", "plan": str(save_plan), "sampled": planned.sampled})
        return
    tasks = make_tasks(source, planned, steps=steps, replace=replace, purge=purge, restart=restart)
    if not yes:
        what = f"{len(tasks)} step notebooks, which take only their columns from this plan," if steps else "this plan"
        _confirm(f"Run {what} on {source} in {source.lakehouse.name}, using Spark capacity?")

    deployments = TemporaryDeployments(fabric, source.lakehouse, timeout, keep, say)
    summaries = []
    for summary in run_tasks(deployments, lake, tasks):
        summaries.append(summary)
        if not as_json:
            _print_summary(summary)
    say(deployments.what_is_left())
    if as_json:
        overall = _combine_summaries(summaries) if steps else summaries[0]
        print_json(overall | {"left": deployments.left})


def _confirm(question: str) -> None:
    """Ask a question on the terminal, and raise unless the answer is yes."""
    say(f"{question} [y/N]")
    answer = sys.stdin.readline() if sys.stdin else ""
    if answer.strip().lower() not in ("y", "yes"):
        raise UsageError("Nothing was deployed." + (" With nobody to ask, add --yes." if not answer else ""))


def _print_summary(summary: dict[str, Any]) -> None:
    balance = "{rows_in:,} rows in = {rows_out:,} cleaned + {rows_rejected:,} rejected".format(**summary)
    print_fields(f"{summary['notebook']}: {balance if summary['status'] == 'done' else 'nothing written'}")
    for finding in summary["findings"]:
        print_fields("", finding["column"] or "rows", f"{finding['count']:,}", finding["message"])
    written = summary.get("tables")
    if written:
        print_fields(f"Wrote {', '.join(reversed(written.values()))}.")


def _combine_summaries(steps: list[dict[str, Any]]) -> dict[str, Any]:
    """One summary for all the step notebooks. Its counts run from the first step that wrote to the last."""
    fixes = [step for step in steps if step["status"] == "done"] or steps
    return {
        "status": fixes[-1]["status"],
        "rows_in": fixes[0]["rows_in"],
        "rows_out": fixes[-1]["rows_out"],
        "rows_rejected": sum(step["rows_rejected"] for step in fixes),
        "findings": [finding for step in steps for finding in step["findings"]],
        "steps": steps,
    }
