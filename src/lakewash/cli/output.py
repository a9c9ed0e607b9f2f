"""The command line's output. Results go to standard output, and everything else to standard error."""

import json
import sys
from typing import TYPE_CHECKING

from lakewash.printable import visible

if TYPE_CHECKING:
    from rich.console import RenderableType

WIDTH_IN_A_LOG = 160
"""The width of a screen when standard output is not a terminal."""


def print_json(document: object) -> None:
    """Print a JSON document. Characters outside ASCII are escaped unless standard output is Unicode."""
    is_unicode = sys.stdout.encoding.lower().startswith("utf")
    print(json.dumps(document, indent=2, ensure_ascii=not is_unicode))


def show(screen: "RenderableType") -> None:
    """Print a screen from `report.terminal`, without spaces at the ends of its lines."""
    from rich.console import Console

    console = Console(width=None if sys.stdout.isatty() else WIDTH_IN_A_LOG)
    with console.capture() as captured:
        console.print(screen)
    print(*(line.rstrip() for line in captured.get().splitlines()), sep="\n")


def say(message: str) -> None:
    """Print a message on standard error, with any control characters in it made visible."""
    print("\n".join(map(visible, message.split("\n"))), file=sys.stderr)
