"""The commands that look around, and the one that uploads."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from lakewash.cli.fabric.shared import Lakehouse, Workspace, line, listing
from lakewash.cli.options import Json
from lakewash.cli.output import print_json, say
from lakewash.errors import LakewashError

if TYPE_CHECKING:
    from lakewash.fabric.tables import LakehouseTable
    from lakewash.storage.onelake.client import OneLake

ROWS_FOR_ROLES = 1000


def workspaces(as_json: Json = False) -> None:
    """List the id, name and region of each workspace."""
    from lakewash.fabric.rest import Fabric

    found = Fabric().each("workspaces")
    listing(
        [{"id": one["id"], "name": one["displayName"], "region": one.get("capacityRegion")} for one in found], as_json
    )


def lakehouses(workspace: Workspace, as_json: Json = False) -> None:
    """List the id, name, URL and default schema of each lakehouse."""
    from lakewash.fabric import items
    from lakewash.fabric.rest import Fabric

    fabric = Fabric()
    workspace = items.workspace_id(fabric, workspace)
    found = (items.Lakehouse.of(workspace, one) for one in fabric.each(f"workspaces/{workspace}/lakehouses"))
    listing(
        [
            {"id": one.id, "name": one.name, "url": str(one.address), "default_schema": one.default_schema}
            for one in found
        ],
        as_json,
    )


def tables(
    workspace: Workspace,
    lakehouse: Lakehouse,
    table: Annotated[str | None, Argument(metavar="TABLE", help="Only this table.")] = None,
    columns: Annotated[bool, Option(help="Read a sample of each table, for its columns and their roles.")] = True,
    as_json: Json = False,
) -> None:
    """List each table with its URL, and its columns with their types and roles."""
    from lakewash.fabric import items
    from lakewash.fabric import tables as catalog
    from lakewash.fabric.rest import Fabric
    from lakewash.storage.onelake.client import OneLake

    home, lake = items.lakehouse(Fabric(), workspace, lakehouse), OneLake()
    described = []
    for one in [catalog.table(lake, home, table)] if table else catalog.tables(lake, home):
        entry: dict[str, Any] = {"name": str(one), "url": str(one.address)}
        described.append(entry := entry | (_columns(lake, one, alone=bool(table)) if columns else {}))
        if not as_json:
            line(entry["name"], entry["url"])
            for column in entry.get("columns", []):
                line("", *column.values())
    if as_json:
        print_json(described)


def _columns(lake: "OneLake", table: "LakehouseTable", alone: bool) -> dict[str, Any]:
    """One table that cannot be read does not hide the others."""
    from lakewash.commands.plans import Options
    from lakewash.fabric.clean import look

    try:
        seen = look(lake, table, ROWS_FOR_ROLES, Options())
    except LakewashError as error:
        if alone:
            raise
        say(str(error))
        return {"error": str(error)}
    return {
        "columns": [{"name": name, "type": str(of), "role": seen.roles.get(name)} for name, of in seen.types.items()]
    }


def upload(
    workspace: Workspace,
    lakehouse: Lakehouse,
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Files or folders.")],
    to: Annotated[str, Option(metavar="FOLDER", show_default=False, help="A folder under Files/.")] = "",
    replace: Annotated[bool, Option("--replace", help="Overwrite files that are there.")] = False,
    as_json: Json = False,
) -> None:
    """Put files in the lakehouse's Files/. Prints their URLs."""
    from lakewash.fabric import items
    from lakewash.fabric import upload as uploading
    from lakewash.fabric.rest import Fabric
    from lakewash.storage.onelake.client import OneLake

    home, lake = items.lakehouse(Fabric(), workspace, lakehouse), OneLake()
    files = uploading.destinations(lake, home.address, paths, to, replace)
    for address, file in files.items():
        uploading.upload(lake, file, address, replace)
        if not as_json:
            line(address)
    if as_json:
        print_json([{"file": str(file), "url": str(address)} for address, file in files.items()])
