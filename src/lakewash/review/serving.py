"""Open a source for review, and serve its page on the loopback address."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import Context
from dataclasses import dataclass
from pathlib import Path
from threading import Thread

import uvicorn

from lakewash.errors import UsageError
from lakewash.review.app import application
from lakewash.review.desk import Desk
from lakewash.review.guard import HOST, Guard
from lakewash.review.job import Job
from lakewash.review.plan_file import PlanFile
from lakewash.review.subject import Subject
from lakewash.runs.cleaning import Destination
from lakewash.runs.opening import Engine, opened
from lakewash.runs.planning import Options, proposal, with_options


@dataclass(frozen=True)
class Served:
    url: str
    launch_url: str
    thread: Thread


@contextmanager
def open_desk(location: str, path: Path | None, options: Options, to: Destination) -> Iterator[Desk]:
    """Where `path` holds no plan yet, one is proposed. It is not written until it is saved."""
    if path and path.exists() and Path(location).exists() and path.samefile(location):
        raise UsageError(f"{path} is the source. Choose another file for the plan.")
    file = PlanFile(path) if path else None
    given = file.loaded if file else None
    plan = with_options(given, options)
    with opened(location, plan.read, Engine("polars")) as source:
        subject = Subject(location, source, plan, to)
        if not given and subject.before:
            plan = with_options(subject.before, options)
        elif not given:
            if to.mode != "overwrite":
                subject.existing.check_nothing_is_unmasked()
            plan = proposal(source, plan).plan
        del source  # Its table holds the rows that the proposal read.
        yield Desk(subject, plan, file or PlanFile.unused(subject.name))


@contextmanager
def serving(desk: Desk, port: int = 0) -> Iterator[Served]:
    """Until the block ends, and then until a clean that is under way has ended."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise UsageError(f"Cannot listen on port {port}: {error.strerror}. Leave out --port for a free one.") from None
    job = Job(desk.subject)
    guard = Guard(application(desk, job), listener.getsockname()[1])
    config = uvicorn.Config(
        guard, log_level="error", lifespan="off", ws="none", proxy_headers=False, server_header=False
    )
    server = uvicorn.Server(config)
    thread = Thread(target=Context().run, args=[server.run, [listener]], daemon=True)  # Not watched by the terminal.
    with listener:
        thread.start()
        try:
            yield Served(guard.url, guard.launch_url, thread)
        finally:
            server.should_exit = True
            desk.interrupt()
            thread.join()
            job.wait()
