"""Clean one table on Fabric: look at it, deploy its notebook and run it."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from lakewash import notebooks
from lakewash.commands.plans import Options, proposal, with_options
from lakewash.commands.source import Engine, open_on_engine
from lakewash.errors import DataError, LakewashError, StorageError, UsageError
from lakewash.expr import Type
from lakewash.fabric.deployment import Visits
from lakewash.fabric.items import validated
from lakewash.fabric.jobs import Interrupted, Job, Value
from lakewash.fabric.rest import Json
from lakewash.fabric.tables import LakehouseTable
from lakewash.findings import Finding
from lakewash.plan import Plan
from lakewash.rules.names import table_name
from lakewash.runtime.records import run_id
from lakewash.storage.onelake.address import Address
from lakewash.storage.onelake.client import OneLake
from lakewash.storage.onelake.source import sample_table

# What a sample says of a table: its columns' types and roles, and a plan for it.


@dataclass(frozen=True)
class Look:
    """A plan for a table, with the types of its columns."""

    plan: Plan
    types: dict[str, Type]
    roles: dict[str, str]
    """What each column seems to hold. Empty for a plan that was given."""
    sampled: int | None
    """How many rows were seen, if not all."""


def look(lake: OneLake, table: LakehouseTable, size: int, options: Options, given: Plan | None = None) -> Look:
    """Propose a plan from a sample of up to `size` rows. With a plan `given`, only the columns are read."""
    start = with_options(given, options)
    seen = sample_table(lake, table.address, 0 if given else size)
    with open_on_engine(seen.rows, start.read, Engine()) as source:
        types = {name: column.type for name, column in source.table.columns.items()}
        if given:
            return Look(start, types, {}, None)
        start.table = start.table or table_name(table.name)
        proposed = proposal(source, start)
        return Look(proposed.plan, types, proposed.roles, None if seen.whole else seen.rows.height)


# Clean a lakehouse table on Fabric's Spark, with notebooks that are there only for the run.


@dataclass(frozen=True)
class Task:
    """One notebook to run, with its parameters and the file where it will save its summary."""

    name: str
    notebook: Json
    parameters: Mapping[str, Value]
    summary_file: Address


def tasks(table: LakehouseTable, look: Look, *, steps: bool, replace: bool, purge: bool, restart: bool) -> list[Task]:
    """The notebooks that clean a table, in order. All are made and validated before any is deployed."""
    made = notebooks.generate(look.plan, table=str(table), types=look.types, lakehouse=table.lakehouse.name)
    if steps:
        chosen = {step: notebook for step, notebook in made.items() if step != "clean"}
    else:
        chosen = {"clean": made["clean"]}
    if not chosen:
        raise UsageError("The step notebooks cannot mask or drop a column, as this plan does. Leave out --steps.")
    run, planned = run_id(), []
    output_name = table.name if steps else look.plan.table or table.name
    folder = table.runs(output_name.lower())
    switches = {"APPLY_FIX": True, "REPLACE": replace, "PURGE": purge, "RESTART": restart}
    for step, node in chosen.items():
        notebook = validated(notebooks.to_json(node), f"The notebook {step}")
        switched_on = {name: True for name in _parameter_names(notebook) if switches.get(name)}
        if "RESTART" in switched_on:  # Only the first fix begins again; the others build on it.
            switches["RESTART"] = False
        step_run = f"{run}-{step}" if steps else run
        name = f"lakewash_{table_name(table.name)[:40]}_{step}_{run.replace('-', '_')}"
        planned.append(Task(name, notebook, {**switched_on, "RUN_ID": step_run}, folder / step_run / "summary.json"))
    return planned


def _parameter_names(notebook: Json) -> list[str]:
    cells = ("".join(cell["source"]) for cell in notebook["cells"] if "parameters" in cell["metadata"].get("tags", []))
    return re.findall(r"(?m)^(\w+) = ", "\n".join(cells))


def perform(visits: Visits, lake: OneLake, planned: list[Task]) -> Iterator[Json]:
    """Run the notebooks and yield their summaries, up to the first failure. An error says which are left deployed."""
    try:
        for task in planned:
            job, exit_value = visits.run(task.name, task.notebook, task.parameters)
            yield _outcome(job, _parse_summary(exit_value) or _saved_summary(lake, task, visits), task)
    except (LakewashError, KeyboardInterrupt) as error:
        cause = error if isinstance(error, LakewashError) else Interrupted("Interrupted.")
        cause.args = (f"{cause}\n{visits.what_is_left()}",)
        raise cause from None


def _saved_summary(lake: OneLake, task: Task, visits: Visits) -> Json:
    try:
        return _parse_summary(lake.read(task.summary_file))
    except StorageError as error:
        visits.tell(f"Cannot read the notebook's summary. {error}")
        return {}


def _parse_summary(text: str | bytes | None) -> Json:
    try:
        found = json.loads(text or "")
    except ValueError:
        return {}
    return found if isinstance(found, dict) and "status" in found else {}


def _outcome(job: Job, summary: Json, task: Task) -> Json:
    """The summary of a job that succeeded, or else its error. Fabric can lose one, so the notebook's comes first."""
    if summary.get("status") in ("stopped", "failed"):
        message = re.sub(r"(REPLACE|PURGE|RESTART) = True", lambda found: f"--{found[1].lower()}", summary["message"])
        if summary["status"] == "failed":
            raise StorageError(f"The {summary['notebook']} notebook failed: {message}\n{job}")
        error = DataError(f"The {summary['notebook']} notebook stopped, and wrote nothing: {message}")
        error.findings = [
            Finding(found["column"], found["rule"], found["count"], found["message"], found["level"])
            for found in summary["findings"]
        ]
        raise error
    if job.failed:
        raise StorageError(f"{job}\nRun again with --keep to open the notebook and its logs in Fabric.")
    if not summary:
        raise StorageError(f"{job} But it left no summary at {task.summary_file}, so what it wrote is not known.")
    return summary | {"job": job.id}
