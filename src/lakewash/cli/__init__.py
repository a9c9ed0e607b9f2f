"""The command line. Each command imports what it needs when it runs, so that help is instant."""

import atexit
import copy
import gc
import io
import os
import signal
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from lakewash.cli import discovery, fabric, lakehouse, matching, notebooks, powerbi, tables
from lakewash.cli.output import print_json, say
from lakewash.cli.progress import showing_progress
from lakewash.errors import DataError, LakewashError, StorageError
from lakewash.version import VERSION

# The exit codes that a shell gives for SIGINT and SIGPIPE.
INTERRUPTED = 130
CLOSED_PIPE = 141

app = typer.Typer(
    help="Profile, plan and clean lakehouse tables, with every row accounted for.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    tables.clean,
    tables.profile,
    tables.plan,
    tables.check,
    tables.review,
    notebooks.notebooks,
    notebooks.validate,
    notebooks.land,
    matching.match,
    discovery.init,
    lakehouse.build,
    powerbi.powerbi,
    lakehouse.rejects,
    lakehouse.correct,
    lakehouse.sql,
    lakehouse.history,
    lakehouse.restore,
    lakehouse.maintain,
):
    app.command()(command)
app.add_typer(fabric.app, name="fabric")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"lakewash {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Declare the options that come before a command."""


def main() -> None:
    """Run the command line, and exit with the code for how it ended."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    _tune_memory()
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # To find any, it reads every package's metadata.
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # As Ctrl-C, so that temporary files are deleted.
    try:
        try:
            _run()
        finally:
            sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Or Python would try what is left again, and complain.
        if isinstance(error, BrokenPipeError):
            sys.exit(CLOSED_PIPE)
        say(f"Cannot write to standard output: {error.strerror}.")
        sys.exit(StorageError.exit_code)


def _tune_memory() -> None:
    """Set up the allocator and the garbage collector for one short run. It must come before Polars is imported."""
    # With four arenas to a core and a wait of half a second, Polars' allocator returns memory that it soon needs again.
    arenas = (os.cpu_count() or 1) // 4 + 1
    os.environ.setdefault("_RJEM_MALLOC_CONF", f"narenas:{arenas},dirty_decay_ms:3000,muzzy_decay_ms:0")
    # Where Linux gives huge pages only on request, asking spares most page faults: up to a tenth of a large run.
    with suppress(OSError):
        if "[madvise]" in Path("/sys/kernel/mm/transparent_hugepage/enabled").read_text():
            os.environ.setdefault("POLARS_THP", "1")
    # A run makes few reference cycles. Looking for them takes a tenth of a second, and as long again at exit.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)


def _run() -> None:
    """Run the chosen command, and turn its errors into messages and exit codes."""
    try:
        with showing_progress():
            _app_for(sys.argv[1:])()
    except SystemExit as stop:
        if isinstance(stop.__context__, BrokenPipeError):  # Typer gives 1, which here means that the data is at fault.
            raise stop.__context__ from None
        if stop.code == INTERRUPTED:
            say("Interrupted.")
        raise
    except OSError as error:
        sys.stdout.flush()  # If that is what failed, it fails again and is named.
        place = f" {error.filename}" if error.filename else ""
        _fail(StorageError(f"Reading or writing{place} failed: {error.strerror or error}."))
    except LakewashError as error:
        _fail(error)


def _app_for(arguments: list[str]) -> typer.Typer:
    """The command line with only the command that the arguments name, or else whole.

    Typer prepares the options of every command that it has, which is a fifteenth of a small run.
    """
    named = [info for info in app.registered_commands if info.callback and [info.callback.__name__] == arguments[:1]]
    if not named:
        return app
    only = copy.copy(app)
    only.registered_commands, only.registered_groups = named, []
    return only


def _fail(error: LakewashError) -> None:
    """Print an error, also as JSON if that was asked for, and exit with its code."""
    from lakewash.commands.strict import StrictError

    say(str(error))
    if "--json" in sys.argv and not isinstance(error, StrictError):  # That run has finished, and printed its summary.
        findings = [asdict(finding) for finding in error.findings] if isinstance(error, DataError) else []
        report = error.report if isinstance(error, DataError) else None
        document = {"status": error.status, "message": str(error), "findings": findings, "report": report}
        print_json(getattr(error, "summary", document))  # A build's also says what was done with each table.
    sys.exit(error.exit_code)
