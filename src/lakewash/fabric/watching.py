"""Wait for a job in view of the user, and leave none running unannounced."""

from collections.abc import Callable

from lakewash.errors import LakewashError, StorageError
from lakewash.fabric.jobs import Job, Jobs
from lakewash.storage.onelake import clock

REMINDER_SECONDS = 60


class Interrupted(LakewashError):
    """The user pressed Ctrl-C."""

    exit_code = 130
    status = "interrupted"


def watch(jobs: Jobs, job: Job, minutes: float, tell: Callable[[str], None]) -> Job:
    """Wait for a job to end, for up to `minutes`. The user is told its status when that changes, and once a minute."""
    start = told_at = clock.now()
    told = ""

    def report(job: Job) -> None:
        nonlocal told, told_at
        if job.status != told or clock.now() - told_at >= REMINDER_SECONDS:
            told, told_at = job.status, clock.now()
            elapsed = int(told_at - start)
            tell(f"  {elapsed // 60}:{elapsed % 60:02} {told}")

    return jobs.wait(job, minutes * 60, report)


def stop(jobs: Jobs, job: Job, tell: Callable[[str], None]) -> tuple[bool, str]:
    """Cancel a job. Returns whether it is known to have ended, and what to say of it."""
    tell(f"Cancelling job {job.id}. Press Ctrl-C to stop waiting.")
    try:
        job = jobs.cancel(job)
        if not job.active:
            return True, str(job)
    except StorageError as error:
        tell(str(error))
    except KeyboardInterrupt:
        pass
    return False, f"Job {job.id} may still be running. To cancel it: {jobs.command('cancel', job)}"
