"""Deploy a notebook, run it once and take it away again, whatever happens in between."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from lakewash.errors import LakewashError, StorageError
from lakewash.fabric.deploying import Tell, delete, deploy, existing
from lakewash.fabric.finding import Lakehouse
from lakewash.fabric.jobs import Job, Jobs
from lakewash.fabric.parameters import Value
from lakewash.fabric.rest import Fabric, Json
from lakewash.fabric.watching import Interrupted, stop, watch
from lakewash.storage.onelake.service import ServiceError


@dataclass
class Visits:
    """Each notebook has a name that was made up for this run, so whatever bears that name is ours to delete."""

    fabric: Fabric
    lakehouse: Lakehouse
    minutes: float
    keep: bool
    tell: Tell
    left: list[dict[str, str]] = field(default_factory=list)
    """The `name` of each notebook that is, or may be, still in the workspace, and its `id` if known."""

    def run(self, name: str, notebook: Json, parameters: Mapping[str, Value]) -> tuple[Job, str | None]:
        """The job as it ended, and its exit value."""
        self.left.append(entry := {"name": name})
        job = None
        try:
            self.tell(f"Deploying {name}.")
            entry["id"] = deploy(self.fabric, self.lakehouse, name, notebook, self.tell).id
            jobs = self._jobs(entry)
            job = jobs.submit(parameters)
            self.tell(f"Running it as job {job.id}.")
            if (job := watch(jobs, job, self.minutes, self.tell)).active:
                raise StorageError(f"The job timed out after {self.minutes:g} minutes. Allow more with --timeout.")
            value = None if job.failed else jobs.exit_value(job)
        except (LakewashError, KeyboardInterrupt) as error:
            cause = error if isinstance(error, LakewashError) else Interrupted("Interrupted.")
            refused = isinstance(error, ServiceError) and not error.in_doubt
            cause.args = ("\n".join([str(cause), *self._tidy(entry, job, certain=refused)]),)
            raise cause from None
        for line in self._tidy(entry, job, certain=True):
            self.tell(line)
        return job, value

    def what_is_left(self) -> str:
        commands = [
            f"  lakewash fabric delete {self.lakehouse.workspace} {one.get('id', one['name'])}  # {one['name']}"
            for one in self.left
        ]
        return "\n".join(["Left in the workspace, to delete with:", *commands]) if commands else "No notebook is left."

    def _jobs(self, entry: dict[str, str]) -> Jobs:
        return Jobs(self.fabric, self.lakehouse.workspace, entry["id"])

    def _tidy(self, entry: dict[str, str], job: Job | None, certain: bool) -> list[str]:
        """Stop its jobs, then delete it. Unless `certain`, Fabric may yet create one that it does not list."""
        said: list[str] = []
        try:
            if "id" not in entry:
                if not (found := existing(self.fabric, self.lakehouse.workspace, entry["name"])):
                    self.left.remove(entry)
                    return [] if certain else [f"Fabric may yet finish creating {entry['name']}. If so, delete it."]
                entry["id"] = found["id"]
            for one in [job] if job else self._jobs(entry).all():
                ended, outcome = stop(self._jobs(entry), one, self.tell) if one.active else (True, "")
                said += filter(None, [outcome])
                if not ended:
                    return said
            if not self.keep:
                delete(self.fabric, self.lakehouse.workspace, entry["id"])
                self.left.remove(entry)
        except StorageError as error:
            said.append(f"Could not remove {entry['name']}. {error}")
        except KeyboardInterrupt:
            raise Interrupted("Interrupted while tidying up. Its job may still be running.") from None
        return said
