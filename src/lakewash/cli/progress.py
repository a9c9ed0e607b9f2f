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
DELAY_IN_A_TERMINAL = 1.0
DELAY_IN_A_LOG = 5.0
"""Those seconds by default."""
REDRAW_SECONDS = 0.1
LOG_LINE_SECONDS = 15.0
"""The time between two lines about the same stage in a log."""
BAR_WIDTH = 24
MARKER_WIDTH = 4
"""The length of the piece that runs along the bar when rows are not counted."""


@dataclass
class Stage:
    """A stage of a run. `done` and `total` are the rows of its current pass over the table."""

    name: str
    passes: int = 0
    done: int = 0
    total: int = 0
    logged_at: float | None = None


class Display:
    """A watcher of progress that shows the current stage each time `draw` is called.

    A stage lasts until the next one begins, or until anything is printed.
    """

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._lock = threading.RLock()
        self.live = stream.isatty() and os.environ.get("TERM") != "dumb"
        self._stage: Stage | None = None
        self._drawn_width = 0

    def stage(self, name: str) -> None:
        """Begin a new stage."""
        with self._lock:
            self._stage = Stage(visible(name))

    def advance(self, done: int, total: int) -> None:
        """Record how many rows are done. A count that does not rise means that another pass has begun."""
        with self._lock:
            stage = self._stage
            if stage is None:
                return
            if stage.passes == 0 or done <= stage.done:
                stage.passes += 1
            stage.done, stage.total = done, total

    def end(self) -> None:
        """End the stage, and erase its bar."""
        with self._lock:
            if self._drawn_width:
                self._write(f"\r{' ' * self._drawn_width}\r")
            self._stage, self._drawn_width = None, 0

    def draw(self, seconds: float) -> None:
        """Redraw the bar, or write a line to the log if one is due. `seconds` is the time since the command began."""
        clock = "{}:{:02}".format(*divmod(int(seconds), 60))
        with self._lock:
            stage = self._stage
            if stage is None:
                return
            rows = f"pass {stage.passes}, {stage.done:,} of {stage.total:,} rows" if stage.total else ""
            if self.live:
                line = f"{clock} {stage.name}  {self._bar(stage, seconds)}  {rows}"[: self._columns() - 1]
                self._write(f"\r{line:{self._drawn_width}}")
                self._drawn_width = len(line)
            elif stage.logged_at is None or seconds - stage.logged_at >= LOG_LINE_SECONDS:
                stage.logged_at = seconds
                self._write(f"{clock} {stage.name}: {rows}\n" if rows else f"{clock} {stage.name}\n")

    def _bar(self, stage: Stage, seconds: float) -> str:
        """The bar, filled as far as the rows are done. Where they are not counted, a short piece runs along it."""
        full, empty = ("━", "─") if self._stream.encoding.lower().startswith("utf") else ("#", "-")
        if stage.total:
            filled = range(BAR_WIDTH * stage.done // stage.total)
        else:
            end = int(seconds / REDRAW_SECONDS) % (BAR_WIDTH + MARKER_WIDTH)
            filled = range(end - MARKER_WIDTH, end)
        return "".join(full if position in filled else empty for position in range(BAR_WIDTH))

    def _columns(self) -> int:
        with suppress(OSError, ValueError):
            return os.get_terminal_size(self._stream.fileno()).columns or 80
        return 80

    def _write(self, text: str) -> None:
        with suppress(OSError, ValueError):  # A closed log is no reason to fail a run.
            self._stream.write(text)
            self._stream.flush()


class _WatchedStream:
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
    """Show the progress of the block from a background thread, if the block takes long enough."""
    setting = os.environ.get(SETTING, "")
    if setting == "off" or None in (sys.stdout, sys.stderr):
        yield
        return
    display = Display(sys.stderr)
    finished = threading.Event()
    start = time.monotonic()

    def keep_drawing() -> None:
        wait = _delay(setting, display.live)
        while not finished.wait(wait):
            display.draw(time.monotonic() - start)
            wait = REDRAW_SECONDS

    stdout = cast(TextIO, _WatchedStream(sys.stdout, display.end))
    stderr = cast(TextIO, _WatchedStream(sys.stderr, display.end))
    threading.Thread(target=keep_drawing, daemon=True).start()
    try:
        with progress.watched_by(display), redirect_stdout(stdout), redirect_stderr(stderr):
            yield
    finally:
        finished.set()
        display.end()


def _delay(setting: str, in_a_terminal: bool) -> float:
    """The seconds to wait before any progress is shown."""
    if re.fullmatch(r"[0-9]{1,6}(\.[0-9]+)?", setting):
        return float(setting)
    return DELAY_IN_A_TERMINAL if in_a_terminal else DELAY_IN_A_LOG
