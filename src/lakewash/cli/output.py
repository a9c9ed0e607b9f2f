"""Results go to standard output, and everything else to standard error."""

import json
import sys
from typing import TYPE_CHECKING

from lakewash.printable import visible

if TYPE_CHECKING:
    from rich.console import RenderableType

WIDTH_IN_A_LOG = 160


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2, ensure_ascii=not sys.stdout.encoding.lower().startswith("utf")))


def show(screen: "RenderableType") -> None:
    from rich.console import Console

    console = Console(width=None if sys.stdout.isatty() else WIDTH_IN_A_LOG)
    with console.capture() as captured:
        console.print(screen)
    print(*(line.rstrip() for line in captured.get().splitlines()), sep="\n")


def say(message: str) -> None:
    print("\n".join(map(visible, message.split("\n"))), file=sys.stderr)
