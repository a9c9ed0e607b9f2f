import io
import os
import subprocess
import sys
import threading

import pytest
from tools import EXAMPLES, lakewash

import lakewash as lw
from lakewash import progress
from lakewash.cli.progress import SETTING, Display, showing_progress


class Stream(io.StringIO):
    encoding = "utf-8"

    def __init__(self, terminal):
        super().__init__()
        self.isatty, self.written = lambda: terminal, threading.Event()

    def write(self, text):
        try:
            return super().write(text)
        finally:
            self.written.set()


def as_seen(text):
    """The lines that a terminal is left with."""
    lines = []
    for line in text.split("\n"):
        lines.append("")
        for piece in line.split("\r"):
            lines[-1] = piece + lines[-1][len(piece) :]
    return [line.rstrip() for line in lines]


@pytest.fixture(autouse=True)
def capable_terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")


def test_a_log_gets_a_plain_line_for_each_stage_and_now_and_then():
    display = Display(log := Stream(terminal=False))
    display.stage("Reading")
    display.draw(5), display.draw(6)
    display.stage("Cleaning")
    for seconds, done in enumerate([1000, 2000, 1000], 7):
        display.advance(done, 2000)
        display.draw(seconds)
    display.draw(75)
    assert log.getvalue().splitlines() == [
        "0:05 Reading",
        "0:07 Cleaning: pass 1, 1,000 of 2,000 rows",
        "1:15 Cleaning: pass 2, 1,000 of 2,000 rows",
    ]


def test_a_terminal_gets_one_bar_that_leaves_no_trace():
    display = Display(terminal := Stream(terminal=True))
    display.stage("Proposing a plan")
    display.draw(1)
    display.stage("Cleaning")
    display.advance(1, 2)
    display.draw(2)
    assert as_seen(terminal.getvalue()) == [f"0:02 Cleaning  {'━' * 12}{'─' * 12}  pass 1, 1 of 2 rows"]
    display.end(), display.advance(2, 2), display.draw(3)
    assert as_seen(terminal.getvalue()) == [""]


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_any_output_or_prompt_starts_on_a_clean_line(monkeypatch, stream):
    monkeypatch.setenv(SETTING, "0")
    terminal = Stream(terminal=True)
    monkeypatch.setattr(sys, "stdout", terminal), monkeypatch.setattr(sys, "stderr", terminal)
    with showing_progress():
        progress.stage("Proposing a plan")
        assert terminal.written.wait(60)
        print("Run it? [y/N]", end="", file=getattr(sys, stream))
        progress.current().draw(9)
    assert "Proposing a plan" in terminal.getvalue() and as_seen(terminal.getvalue()) == ["Run it? [y/N]"]


def test_a_quick_command_is_silent(here, monkeypatch):
    monkeypatch.setenv(SETTING, "3600")
    assert lakewash("check", EXAMPLES / "clientes.csv").err == ""


def test_a_clean_tells_its_stages_and_rows(here):
    class Drawing(Display):
        def advance(self, done, total):
            super().advance(done, total)
            self.draw(0)

    with progress.watched_by(Drawing(log := Stream(terminal=False))):
        lw.clean(EXAMPLES / "clientes.csv")
    assert log.getvalue().splitlines()[-1] == "0:00 Cleaning: pass 1, 309 of 309 rows"


def test_progress_stays_out_of_standard_output(here):
    command = [sys.executable, "-m", "lakewash", "plan", EXAMPLES / "clientes.csv"]
    done = subprocess.run(command, capture_output=True, env=os.environ | {SETTING: "0"}, check=True)
    assert done.stdout.decode() == lw.propose(EXAMPLES / "clientes.csv").to_yaml()
    assert b"\r" not in done.stderr.replace(b"\r\n", b"")
