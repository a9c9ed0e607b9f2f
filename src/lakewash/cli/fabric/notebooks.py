"""The commands for single notebooks."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from lakewash.cli.fabric.shared import (
    MINUTES,
    JobId,
    Lakehouse,
    Notebook,
    Timeout,
    Workspace,
    line,
    listing,
    result,
)
from lakewash.cli.options import Json
from lakewash.cli.output import print_json, say
from lakewash.errors import StorageError, UsageError

if TYPE_CHECKING:
    from lakewash.fabric.jobs import Job, Jobs


def deploy(
    workspace: Workspace,
    lakehouse: Lakehouse,
    name: Annotated[str, Argument(metavar="NAME", help="The notebook's name in Fabric.")],
    file: Annotated[Path, Argument(metavar="FILE.ipynb")],
    replace: Annotated[bool, Option("--replace", help="Overwrite a notebook that lakewash did not deploy.")] = False,
    as_json: Json = False,
) -> None:
    """Create or update a notebook, bound to the lakehouse. Prints its id."""
    from lakewash.fabric import items as definition
    from lakewash.fabric import items as deploying
    from lakewash.fabric import items as finding
    from lakewash.fabric.rest import Fabric

    notebook, fabric = definition.read_notebook(file), Fabric()
    done = deploying.deploy(fabric, finding.lakehouse(fabric, workspace, lakehouse), name, notebook, say, replace)
    say(f"{'Created' if done.created else 'Updated'} {done.name}.")
    result(asdict(done), "id", as_json)


def run(
    workspace: Workspace,
    notebook: Notebook,
    wait: Annotated[bool, Option("--wait", help="Wait for the job, and fail if it does.")] = False,
    param: Annotated[list[str] | None, Option(metavar="K=V", help="A parameter; K:string=V keeps it text.")] = None,
    timeout: Timeout = MINUTES,
    as_json: Json = False,
) -> None:
    """Start a notebook. Prints the job's id."""
    from lakewash.fabric import jobs as parameters
    from lakewash.fabric import jobs as watching

    values, jobs = parameters.parsed(param or []), _jobs(workspace, notebook)
    job = None
    try:
        job = jobs.submit(values)
        if not as_json:
            line(job.id)
        if wait:
            job = watching.watch(jobs, job, timeout, say)
    except KeyboardInterrupt:
        outcome = watching.stop(jobs, job, say)[1] if job else "The job may have started: see Fabric's Monitor."
        raise watching.Interrupted(f"Interrupted. {outcome}") from None
    except StorageError as error:
        raise StorageError(f"{error}\nTo follow the job: {jobs.command('status', job)}") if job else error from None
    if wait and job.active:
        raise StorageError(
            f"Timed out after {timeout:g} minutes. {job}\n"
            f"To follow it: {jobs.command('status', job)}\nTo cancel it: {jobs.command('cancel', job)}"
        )
    _report(jobs, job, as_json, job.failed)


def status(workspace: Workspace, notebook: Notebook, job: JobId, as_json: Json = False) -> None:
    """Print a job's status. Exits with 3 if it ended in any way but Completed."""
    found = (jobs := _jobs(workspace, notebook)).get(job)
    if not as_json:
        line(found.status)
    _report(jobs, found, as_json, found.failed)


def cancel(workspace: Workspace, notebook: Notebook, job: JobId, as_json: Json = False) -> None:
    """Cancel a job and wait for it to end. Prints its status."""
    found = (jobs := _jobs(workspace, notebook)).get(job)
    found = jobs.cancel(found) if found.active else found
    if not as_json:
        line(found.status)
    _report(jobs, found, as_json, failed=found.active)


def list_notebooks(
    workspace: Workspace,
    name: Annotated[str | None, Argument(metavar="NAME", help="Print only this notebook's id.")] = None,
    as_json: Json = False,
) -> None:
    """List the id and name of each notebook."""
    from lakewash.fabric import items as finding
    from lakewash.fabric.rest import Fabric

    fabric = Fabric()
    items = [*fabric.each(f"workspaces/{finding.workspace_id(fabric, workspace)}/notebooks")]
    if name is not None:
        items = [one for one in items if one["id"] == name.lower()] or [finding.named("notebook", name, items)]
    rows = [{"id": one["id"], "name": one["displayName"]} for one in items]
    if name is None or as_json:
        listing(rows, as_json)
    else:
        line(rows[0]["id"])


def delete(workspace: Workspace, notebook: Notebook, as_json: Json = False) -> None:
    """Delete a notebook. Prints its id."""
    from lakewash.fabric import items as deploying

    jobs = _jobs(workspace, notebook)
    name = jobs.fabric.get(f"workspaces/{jobs.workspace}/notebooks/{jobs.notebook}")["displayName"]
    if notebook not in (name, jobs.notebook, jobs.notebook.upper()):
        raise UsageError(f"There is no notebook called {notebook}. To delete {name}, give its name exactly.")
    deploying.delete(jobs.fabric, jobs.workspace, jobs.notebook)
    say(f"Deleted {name}.")
    result({"id": jobs.notebook, "name": name}, "id", as_json)


def _jobs(workspace: str, notebook: str) -> "Jobs":
    from lakewash.fabric import items as finding
    from lakewash.fabric.jobs import Jobs
    from lakewash.fabric.rest import Fabric

    fabric = Fabric()
    workspace = finding.workspace_id(fabric, workspace)
    return Jobs(fabric, workspace, finding.notebook_id(fabric, workspace, notebook))


def _report(jobs: "Jobs", job: "Job", as_json: bool, failed: bool) -> None:
    value = jobs.exit_value(job) if job.status == "Completed" else None
    say(f"{job}\nExit value: {value}" if value and not as_json else str(job))
    if as_json:
        facts = {name: one for name, one in asdict(job).items() if name != "pause"}
        print_json(facts | {"message": str(job), "exit_value": value})
    if failed:
        raise Exit(StorageError.exit_code)
