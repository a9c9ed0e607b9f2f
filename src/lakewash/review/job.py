"""Run the clean beside the server, and say how far it has got."""

from threading import Lock, Thread
from typing import Any

from lakewash import progress
from lakewash.errors import LakewashError, UsageError
from lakewash.plan import Plan
from lakewash.report import run_report
from lakewash.review.subject import Subject
from lakewash.runs.cleaning import clean
from lakewash.runs.planning import Options


class Job:
    """`status` has a `stage` and a `share` of its pass while it runs, and then a `summary` or an `error`."""

    def __init__(self, subject: Subject) -> None:
        self._subject, self._running = subject, Lock()
        self.status: dict[str, Any] = {}

    def start(self, plan: Plan) -> None:
        if not self._running.acquire(blocking=False):
            raise UsageError("A clean is already running.")
        self.stage("Reading")
        Thread(target=self._run, args=[plan]).start()

    def wait(self) -> None:
        with self._running:
            return

    def _run(self, plan: Plan) -> None:
        subject = self._subject
        ending: dict[str, Any] = {"error": "The clean failed. The terminal says why."}
        try:
            with progress.watched_by(self):
                subject.check_unchanged()
                ending = {"summary": clean(subject.location, plan, Options(), subject.to, run_report).summary}
        except LakewashError as error:
            ending = {"error": str(error)}
        finally:
            self.status = ending
            self._running.release()

    def stage(self, name: str) -> None:
        self.status = {"stage": name, "share": None}

    def advance(self, done: int, total: int) -> None:
        self.status = self.status | {"share": done / max(total, 1)}
