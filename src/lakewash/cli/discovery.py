"""The command that proposes a build for a folder."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lakewash.cli.options import Json, Locale, Verbose
from lakewash.cli.output import print_json, show


def init(
    folder: Annotated[str, Argument(metavar="FOLDER", help="A folder of files or Delta tables, or its OneLake URL.")],
    file: Annotated[Path, Option("-o", "--output", metavar="FILE", help="The build file to write.")] = Path(
        "lakehouse.yaml"
    ),
    locale: Locale = None,
    timezone: Annotated[
        str | None, Option("--timezone", metavar="Europe/Madrid", help="Says which day a time is on. UTC by default.")
    ] = None,
    reshape: Annotated[
        bool, Option("--reshape", help="Reshape each table that looks untidy, in the first way that is suggested.")
    ] = False,
    verbose: Verbose = False,
    as_json: Json = False,
) -> None:
    """Propose a build file and its plans for a folder."""
    from lakewash.api import discovery
    from lakewash.report.proposal_screen import proposal_screen

    summary = discovery.init(folder, file, locale=locale, timezone=timezone, reshape=reshape)
    if as_json:
        print_json(summary)
    else:
        show(proposal_screen(summary))
