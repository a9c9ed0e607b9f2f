"""The arguments and output that the Fabric commands share."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from typer import Argument, Option

from lakewash.cli.output import print_json
from lakewash.printable import visible

Workspace = Annotated[str, Argument(metavar="WORKSPACE", help="Its name or id.")]
Lakehouse = Annotated[str, Argument(metavar="LAKEHOUSE", help="Its name or id.")]
Notebook = Annotated[str, Argument(metavar="NOTEBOOK", help="Its name or id.")]
JobId = Annotated[str, Argument(metavar="JOB", help="The id that `run` printed.")]
Timeout = Annotated[float, Option("--timeout", metavar="MINUTES", min=0, help="How long to wait for a job.")]
MINUTES = 120


def line(*fields: object) -> None:
    """Tabs part the fields, so those in a name are made visible, like any control character."""
    texts = ("" if one is None else str(one) for one in fields)
    print("\t".join(map(visible, texts)), flush=True)


def listing(rows: Sequence[Mapping[str, object]], as_json: bool) -> None:
    if as_json:
        print_json(rows)
    else:
        for row in rows:
            line(*row.values())


def result(document: Mapping[str, object], key: str, as_json: bool) -> None:
    if as_json:
        print_json(document)
    else:
        line(document[key])
