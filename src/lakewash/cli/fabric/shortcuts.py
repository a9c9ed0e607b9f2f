"""The commands for shortcuts."""

from typing import Annotated

from typer import Argument, Option, Typer

from lakewash.cli.fabric.shared import Lakehouse, Workspace, print_result, print_rows
from lakewash.cli.options import Json
from lakewash.cli.output import say

app = Typer(help="Link a lakehouse to data in ADLS Gen2, OneLake, S3 or GCS.", no_args_is_help=True)
ShortcutPath = Annotated[str, Argument(metavar="PATH", help="In the lakehouse, such as Files/landing.")]


@app.command()
def create(
    workspace: Workspace,
    lakehouse: Lakehouse,
    path: ShortcutPath,
    url: Annotated[str, Argument(metavar="URL", help="Where the data is.")],
    connection: Annotated[
        str | None, Option(metavar="NAME", help="The Fabric connection with the credentials. Not for OneLake.")
    ] = None,
    region: Annotated[str | None, Option(metavar="NAME", help="The source's region, if the URL does not say.")] = None,
    replace: Annotated[bool, Option("--replace", help="Overwrite a shortcut at that path.")] = False,
    as_json: Json = False,
) -> None:
    """Create a shortcut, and warn of egress charges. Prints its path."""
    from lakewash.fabric import items, shortcuts
    from lakewash.fabric.rest import Fabric

    fabric = Fabric()
    home = items.lakehouse(fabric, workspace, lakehouse)
    shortcut = shortcuts.create(
        fabric, home, path, url, connection=connection, region=region, replace=replace, tell=say
    )
    print_result(shortcut, "path", as_json)


@app.command("list")
def list_shortcuts(workspace: Workspace, lakehouse: Lakehouse, as_json: Json = False) -> None:
    """List the path, type and URL of each shortcut."""
    from lakewash.fabric import items, shortcuts
    from lakewash.fabric.rest import Fabric

    fabric = Fabric()
    home = items.lakehouse(fabric, workspace, lakehouse)
    print_rows(shortcuts.list_shortcuts(fabric, home), as_json)


@app.command()
def delete(workspace: Workspace, lakehouse: Lakehouse, path: ShortcutPath, as_json: Json = False) -> None:
    """Delete a shortcut, but not the data that it leads to."""
    from lakewash.fabric import items, shortcuts
    from lakewash.fabric.rest import Fabric

    fabric = Fabric()
    home = items.lakehouse(fabric, workspace, lakehouse)
    print_result({"path": shortcuts.delete(fabric, home, path)}, "path", as_json)
