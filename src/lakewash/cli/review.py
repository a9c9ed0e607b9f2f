"""The command that edits a plan in the browser."""

import signal
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from threading import Thread
from typing import Annotated

from typer import Option

from lakewash.cli.options import Append, Encoding, Key, Locale, Out, Purge, Replace, Source, TableName
from lakewash.cli.output import say
from lakewash.errors import UsageError


def review(
    source: Source,
    plan: Annotated[
        Path | None, Option("--plan", metavar="FILE", help="The plan to edit. If it does not exist, one is proposed.")
    ] = None,
    out: Out = None,
    table: TableName = None,
    key: Key = "",
    locale: Locale = None,
    encoding: Encoding = None,
    replace: Replace = False,
    append: Append = False,
    purge: Purge = False,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, show_default=False, help="By default a free one.")] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Edit a plan in the browser, beside a preview of what it does."""
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise UsageError("lakewash review needs its extra: in a clone of lakewash, run pip install '.[review]'.")
    import webbrowser

    from lakewash.review.serving import open_desk, serving
    from lakewash.runs.cleaning import Destination
    from lakewash.runs.planning import Options

    options = Options.of(table, key, locale, None, encoding=encoding)
    to = Destination.of(out, replace, append, purge)
    with open_desk(source, plan, options, to) as desk, serving(desk, port) as served, suppress(KeyboardInterrupt):
        if hasattr(signal, "SIGHUP"):  # So that closing the terminal leaves no copy of the source behind.
            signal.signal(signal.SIGHUP, signal.default_int_handler)
        say(f"Reviewing {source}. Saving writes {desk.file.path}. Press Ctrl+C to stop.")
        print(served.url, flush=True)
        if not no_browser:  # A browser in the terminal would not return.
            Thread(target=webbrowser.open, args=[served.launch_url], daemon=True).start()
        while served.thread.is_alive():
            served.thread.join(0.5)
    if desk.has_unsaved_edits:
        say("These edits were not saved:")
        sys.stdout.buffer.write(desk.draft.yaml.encode())
