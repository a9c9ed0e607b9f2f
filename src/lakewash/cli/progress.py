"""Show how far a long command has got, on standard error: a bar in a terminal, and plain lines in a log."""

import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from typing import Any, TextIO, cast

from lakewash import progress
from lakewash.printable import visible

SETTING = "LAKEWASH_PROGRESS"
"""`off`, or the seconds that a command may take before its progress is shown."""
QUIET_IN_A_TERMINAL, QUIET_IN_A_LOG = 1.0, 5.0
TICK, LINES_APART = 0.1, 15.0
BAR = 24


@dataclass
class Stage:
    name: str
    passes: int = 0
    done: int = 0
    total: int = 0
    logged_at: float | None = None


class Display:
    """Shows the stage that is under way, when told to `draw`. A stage lasts until the next, or any output."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._lock = stream, threading.RLock()
        self.live = stream.isatty() and os.environ.get("TERM") != "dumb"
        self._stage: Stage | None = None
        self._width = 0

    def stage(self, name: str) -> None:
        with self._lock:
            self._stage = Stage(visible(name))

    def advance(self, done: int, total: int) -> None:
        with self._lock:
            if stage := self._stage:
                stage.passes += done <= stage.done or not stage.passes
                stage.done, stage.total = done, total

    def end(self) -> None:
        with self._lock:
            if self._width:
                self._write(f"\r{' ' * self._width}\r")
            self._stage, self._width = None, 0

    def draw(self, seconds: float) -> None:
        clock = "{}:{:02}".format(*divmod(int(seconds), 60))
        with self._lock:
            if not (stage := self._stage):
                return
            rows = f"pass {stage.passes}, {stage.done:,} of {stage.total:,} rows" if stage.total else ""
            if self.live:
                line = f"{clock} {stage.name}  {self._bar(stage, seconds)}  {rows}"[: self._columns() - 1]
                self._write(f"\r{line:{self._width}}")
                self._width = len(line)
            elif stage.logged_at is None or seconds - stage.logged_at >= LINES_APART:
                stage.logged_at = seconds
                self._write(f"{clock} {stage.name}{': ' * bool(rows)}{rows}\n")

    def _bar(self, stage: Stage, seconds: float) -> str:
        """Where the rows are not counted, a short piece runs along it."""
        full, empty = "━─" if self._stream.encoding.lower().startswith("utf") else "#-"
        end = BAR * stage.done // stage.total if stage.total else int(seconds / TICK) % (BAR + 4)
        return "".join(full if i < end and (stage.total or i >= end - 4) else empty for i in range(BAR))

    def _columns(self) -> int:
        with suppress(OSError, ValueError):
            return os.get_terminal_size(self._stream.fileno()).columns or 80
        return 80

    def _write(self, text: str) -> None:
        with suppress(OSError, ValueError):  # A closed log is no reason to fail a run.
            self._stream.write(text)
            self._stream.flush()


class _Announced:
    """A stream that calls `before` ahead of any output, so that results and prompts start on a clean line."""

    def __init__(self, stream: TextIO, before: Callable[[], None]) -> None:
        self._stream, self._before = stream, before

    def __getattr__(self, name: str) -> Any:
        if name in ("buffer", "flush"):  # `input` flushes, and then writes its prompt itself.
            self._before()
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._before()
        return self._stream.write(text)


@contextmanager
def showing_progress() -> Iterator[None]:
    if (setting := os.environ.get(SETTING, "")) == "off" or None in (sys.stdout, sys.stderr):
        yield
        return
    display, finished, start = Display(sys.stderr), threading.Event(), time.monotonic()
    usual = QUIET_IN_A_TERMINAL if display.live else QUIET_IN_A_LOG

    def keep_drawing() -> None:
        wait = float(setting) if re.fullmatch(r"[0-9]{1,6}(\.[0-9]+)?", setting) else usual
        while not finished.wait(wait):
            display.draw(time.monotonic() - start)
            wait = TICK

    out, err = (cast(TextIO, _Announced(stream, display.end)) for stream in (sys.stdout, sys.stderr))
    threading.Thread(target=keep_drawing, daemon=True).start()
    try:
        with progress.watched_by(display), redirect_stdout(out), redirect_stderr(err):
            yield
    finally:
        finished.set()
        display.end()
