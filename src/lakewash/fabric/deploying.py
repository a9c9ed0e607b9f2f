"""Create, update and delete a notebook."""

from collections.abc import Callable
from dataclasses import dataclass

from lakewash.errors import UsageError
from lakewash.fabric.definition import DESCRIPTION, MARK, definition
from lakewash.fabric.finding import Lakehouse
from lakewash.fabric.rest import Fabric, Json
from lakewash.storage.onelake.address import is_guid
from lakewash.storage.onelake.clock import Deadline
from lakewash.storage.onelake.service import ServiceError

Tell = Callable[[str], None]
"""A function that shows the user a line of progress."""
RESERVED_SECONDS = 360
AGAIN_SECONDS = 20
RETRIES_IN_DOUBT = 2
"""How often to try again after a request that may or may not have been carried out."""


@dataclass(frozen=True)
class Deployed:
    """A deployed notebook, and whether it was created or updated."""

    id: str
    name: str
    created: bool


def find_notebook(fabric: Fabric, workspace: str, name: str) -> Json | None:
    """The notebook with that name or id, if any. Fabric may take names that differ only in case for the same."""
    notebooks = [*fabric.each(f"workspaces/{workspace}/notebooks")]
    exact = (item for item in notebooks if name in (item["displayName"], item["id"]))
    any_case = (item for item in notebooks if item["displayName"].lower() == name.lower())
    return next(exact, None) or next(any_case, None)


def deploy(
    fabric: Fabric, lakehouse: Lakehouse, name: str, notebook: Json, tell: Tell, replace: bool = False
) -> Deployed:
    """Create or update a notebook. Each attempt looks first, so one whose answer was lost is never doubled."""
    if not name.strip() or name != name.strip() or not name.isprintable():
        raise UsageError("A notebook's name cannot be empty, start or end with a space, or hold control characters.")
    deadline = Deadline(RESERVED_SECONDS)
    doubts = 0
    was_absent = False
    while True:
        found = find_notebook(fabric, lakehouse.workspace, name)
        was_absent = was_absent or found is None
        try:
            if found is None:
                return _create(fabric, lakehouse, name, notebook)
            _update(fabric, lakehouse, found, notebook, replace)
            return Deployed(found["id"], found["displayName"], created=was_absent)
        except ServiceError as error:
            if error.in_doubt:
                doubts += 1
            if error.code == "ItemDisplayNameNotAvailableYet":
                tell(f"Fabric still reserves the name {name} for a deleted notebook. Waiting.")
            elif doubts and error.code == "ItemDisplayNameAlreadyInUse":
                tell(f"An earlier try is still creating {name}. Waiting.")
            elif not error.in_doubt or doubts > RETRIES_IN_DOUBT:
                raise
            if not deadline.wait(error.retry_after or AGAIN_SECONDS):
                raise


def _create(fabric: Fabric, lakehouse: Lakehouse, name: str, notebook: Json) -> Deployed:
    if is_guid(name):
        raise UsageError(f"There is no notebook with the id {name}. Give a name to create one.")
    body = {"displayName": name, "description": DESCRIPTION, "definition": definition(notebook, name, lakehouse)}
    item = fabric.finish(fabric.call("POST", f"workspaces/{lakehouse.workspace}/notebooks", json=body), result=True)
    if not item.get("id"):
        raise ServiceError(f"Fabric did not give the id of {name}. Look for it with `lakewash fabric list`.")
    return Deployed(item["id"], name, created=True)


def _update(fabric: Fabric, lakehouse: Lakehouse, item: Json, notebook: Json, replace: bool) -> None:
    if not replace and MARK not in (item.get("description") or ""):
        raise UsageError(
            f"The notebook {item['displayName']} exists, and lakewash did not deploy it. "
            "Choose another name, or use --replace to overwrite it."
        )
    path = f"workspaces/{lakehouse.workspace}/notebooks/{item['id']}/updateDefinition"
    body = {"definition": definition(notebook, item["displayName"], lakehouse)}
    fabric.finish(fabric.call("POST", path, {"updateMetadata": "true"}, json=body))


def delete(fabric: Fabric, workspace: str, notebook: str) -> None:
    """Delete a notebook that is known to exist. If it is not found, a try whose answer was lost has deleted it."""
    try:
        fabric.call("DELETE", f"workspaces/{workspace}/notebooks/{notebook}")
    except ServiceError as error:
        if error.code != "ItemNotFound":
            raise
