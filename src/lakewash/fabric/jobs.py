"""Run a notebook, follow its job, and cancel it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from lakewash.errors import StorageError, UsageError
from lakewash.fabric.parameters import Value, typed
from lakewash.fabric.rest import POLL_SECONDS, Fabric, Json
from lakewash.storage.onelake import clock
from lakewash.storage.onelake.address import is_guid
from lakewash.storage.onelake.clock import Deadline
from lakewash.storage.onelake.service import ServiceError, describe_error

APPEARING_SECONDS = 60
CANCELLING_SECONDS = 180
OUTAGE_SECONDS = 300
_ACTIVE = ("NotStarted", "InProgress")
_ENDINGS = {
    "Completed": "completed",
    "Failed": "failed",
    "Cancelled": "was cancelled",
    "Deduped": "was skipped, since the notebook was already running",
}


@dataclass(frozen=True)
class Job:
    """One run of a notebook, as Fabric last described it."""

    id: str
    status: str = "NotStarted"
    started: str | None = None
    ended: str | None = None
    reason: str | None = None
    pause: float = field(default=0, compare=False)
    """How long Fabric asks to be left before the next look."""

    @property
    def active(self) -> bool:
        """Whether it has yet to end. A status that lakewash does not know is final once the job has an end time."""
        return self.status in _ACTIVE or (self.status not in _ENDINGS and not self.ended)

    @property
    def failed(self) -> bool:
        return not self.active and self.status != "Completed"

    def __str__(self) -> str:
        state = f"is {self.status}" if self.active else _ENDINGS.get(self.status, f"ended as {self.status}")
        return f"Job {self.id} {state}: {self.reason}" if self.reason else f"Job {self.id} {state}."


@dataclass(frozen=True)
class Jobs:
    """The jobs of one notebook."""

    fabric: Fabric
    workspace: str
    notebook: str

    @property
    def _path(self) -> str:
        return f"workspaces/{self.workspace}/items/{self.notebook}/jobs"

    def all(self) -> list[Job]:
        return [_job(body) for body in self.fabric.each(f"{self._path}/instances")]

    def get(self, job: str) -> Job:
        if not is_guid(job):
            raise UsageError(f"{job} is not a job's id. `lakewash fabric run` prints it.")
        reply = self.fabric.call("GET", f"{self._path}/instances/{job}")
        return _job(reply.body, reply.pause(POLL_SECONDS))

    def submit(self, parameters: Mapping[str, Value]) -> Job:
        """Start a job. Fabric has no idempotency key, so a request in doubt is repeated only if no new job appears."""
        known = {job.id for job in self.all()}
        body = {"executionData": {"parameters": typed(parameters)}} if parameters else None
        for is_last_try in (False, True):
            try:
                reply = self.fabric.call("POST", f"{self._path}/RunNotebook/instances", json=body)
            except ServiceError as error:
                if not error.in_doubt:
                    raise
                job = self._wait_for_new_job(known, error.retry_after)
                if job:
                    return job
                if is_last_try:
                    raise
            else:
                job_id = urlsplit(reply.header("Location")).path.rpartition("/")[2]
                if is_guid(job_id):
                    return Job(job_id, pause=reply.pause(POLL_SECONDS))
                job = self._wait_for_new_job(known, reply.pause(POLL_SECONDS))
                if job:
                    return job
                break
        raise StorageError("Fabric accepted the job, but does not list it. Look in its Monitor before running again.")

    def _wait_for_new_job(self, known: set[str], pause: float | None) -> Job | None:
        """The job that Fabric comes to list besides the `known` ones, or None if none appears in time."""
        clock.sleep(min(pause or 0, clock.LONGEST_WAIT))
        deadline = Deadline(APPEARING_SECONDS)
        while deadline.wait(POLL_SECONDS):
            try:
                new = [job for job in self.all() if job.id not in known]
            except ServiceError as error:
                raise StorageError(f"The job may have started. Look before running it again.\n{error}") from None
            if len(new) > 1:
                ids = ", ".join(job.id for job in new)
                raise StorageError(f"It is not known which of these jobs is this one: {ids}.")
            if new:
                return new[0]
        return None

    def wait(self, job: Job, seconds: float, watch: Callable[[Job], None] = lambda job: None) -> Job:
        """Follow a job, and return it as it ended, or still active if the time ran out. A short outage is ignored."""
        deadline, last_answer = Deadline(seconds), clock.now()
        while job.active and deadline.wait(job.pause):
            try:
                job = self.get(job.id)
                watch(job)
                last_answer = clock.now()
            except ServiceError as error:
                if not error.in_doubt or clock.now() - last_answer > OUTAGE_SECONDS:
                    raise
                job = replace(job, pause=error.retry_after or POLL_SECONDS)
        return job

    def cancel(self, job: Job) -> Job:
        """Ask Fabric to cancel a job, and wait to see how it ends."""
        try:
            reply = self.fabric.call("POST", f"{self._path}/instances/{job.id}/cancel", repeatable=True)
            pause = reply.pause(POLL_SECONDS)
        except ServiceError as error:
            if error.code != "JobAlreadyCompleted":
                raise
            pause = 0
        return self.wait(Job(job.id, "InProgress", pause=pause), CANCELLING_SECONDS)

    def exit_value(self, job: Job) -> str | None:
        """The notebook's exit value, if Fabric gives it. The call is in beta, so its failure is not the job's."""
        path = f"workspaces/{self.workspace}/notebooks/{self.notebook}/jobs/execute/instances/{job.id}"
        try:
            properties = self.fabric.call("GET", path, {"beta": "true"}).body.get("properties") or {}
        except ServiceError:
            return None
        return properties.get("exitValue")

    def command(self, verb: str, job: Job) -> str:
        """The command line with which a user can ask about the job or cancel it."""
        return f"lakewash fabric {verb} {self.workspace} {self.notebook} {job.id}"


def _job(body: Json, pause: float = 0) -> Job:
    if not body.get("id") or not body.get("status"):
        raise StorageError("Fabric's answer about the job has no id or status. Try again.")
    reason = describe_error(body.get("failureReason") or {}) or None
    return Job(body["id"], body["status"], _utc(body.get("startTimeUtc")), _utc(body.get("endTimeUtc")), reason, pause)


def _utc(time: str | None) -> str | None:
    return f"{time[:19]}Z" if time else None
