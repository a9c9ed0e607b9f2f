"""The command line. Each command imports what it needs when it runs, so that help is instant."""

import atexit
import gc
import io
import os
import signal
import sys
from dataclasses import asdict
from typing import Annotated

import typer

from lakewash.cli import fabric, lakehouse, notebooks
from lakewash.cli import tables as cleaning
from lakewash.cli import tables as looking
from lakewash.cli import tables as review
from lakewash.cli.output import print_json, say
from lakewash.cli.progress import showing_progress
from lakewash.errors import DataError, LakewashError, StorageError

INTERRUPTED, CLOSED_PIPE = 130, 141

app = typer.Typer(
    help="Profile, plan and clean lakehouse tables, with every row accounted for.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    cleaning.clean,
    looking.profile,
    looking.plan,
    cleaning.check,
    review.review,
    notebooks.notebooks,
    notebooks.validate,
    notebooks.land,
    lakehouse.build,
    lakehouse.sql,
    lakehouse.history,
    lakehouse.restore,
):
    app.command()(command)
app.add_typer(fabric.app, name="fabric")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"lakewash {version('lakewash')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # With its usual four arenas to a core, Polars' allocator returns memory that another thread then asks for anew.
    os.environ.setdefault("_RJEM_MALLOC_CONF", f"narenas:{(os.cpu_count() or 1) // 4 + 1},muzzy_decay_ms:0")
    gc.set_threshold(100_000)  # A run makes few cycles, and looking for them takes a tenth of a second,
    atexit.register(gc.freeze)  # and as long again on the way out.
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


def _run() -> None:
    try:
        with showing_progress():
            app()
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


def _fail(error: LakewashError) -> None:
    say(str(error))
    if "--json" in sys.argv:
        findings = [asdict(one) for one in error.findings] if isinstance(error, DataError) else []
        print_json({"status": error.status, "message": str(error), "findings": findings})
    sys.exit(error.exit_code)
