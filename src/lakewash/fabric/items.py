"""Find Fabric's workspaces and items, and create or update a notebook among them."""

import base64
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Self

from lakewash.errors import UsageError
from lakewash.fabric.rest import Fabric, Json
from lakewash.notebooks import problems
from lakewash.storage.onelake.address import Address, is_guid
from lakewash.storage.onelake.clock import Deadline
from lakewash.storage.onelake.service import ServiceError

# Find workspaces, lakehouses and notebooks by their id or their display name.


@dataclass(frozen=True)
class Lakehouse:
    """A lakehouse in Fabric. `default_schema` is None if it has no schemas."""

    workspace: str
    id: str
    name: str
    default_schema: str | None

    @classmethod
    def of(cls, workspace: str, item: Json) -> Self:
        return cls(workspace, item["id"], item["displayName"], (item.get("properties") or {}).get("defaultSchema"))

    @property
    def address(self) -> Address:
        return Address(self.workspace, self.id)


def named(kind: str, name: str, among: Iterable[Json], key: str = "displayName") -> Json:
    """The only item whose `key` is that name. The exact name wins over one that differs in case."""
    items = [item for item in among if item.get(key)]
    exact = [item for item in items if item[key] == name]
    found = exact or [item for item in items if item[key].lower() == name.lower()]
    if len(found) > 1:
        choices = ", ".join(str(item.get("id", item[key])) for item in found)
        raise UsageError(f"More than one {kind} is called {name}. Give one of these: {choices}.")
    if found:
        return found[0]
    names = [item[key] for item in items]
    close = get_close_matches(name, names, 1)
    hint = f"Did you mean {close[0]}?" if close else f"You can see {', '.join(names[:20]) or 'none'}."
    raise UsageError(f"There is no {kind} called {name}. {hint}")


def id_of(fabric: Fabric, kind: str, given: str, path: str) -> str:
    """The id that was given, or that of the item with the given name in the list at `path`."""
    return given.lower() if is_guid(given) else str(named(kind, given, fabric.each(path))["id"])


def workspace_id(fabric: Fabric, given: str) -> str:
    return id_of(fabric, "workspace", given, "workspaces")


def notebook_id(fabric: Fabric, workspace: str, given: str) -> str:
    return id_of(fabric, "notebook", given, f"workspaces/{workspace}/notebooks")


def lakehouse(fabric: Fabric, workspace: str, given: str) -> Lakehouse:
    """Find a lakehouse. Both it and its workspace can be given by name or by id."""
    workspace = workspace_id(fabric, workspace)
    path = f"workspaces/{workspace}/lakehouses"
    return Lakehouse.of(workspace, fabric.get(f"{path}/{id_of(fabric, 'lakehouse', given, path)}"))


# A notebook's definition: the form in which Fabric takes it.


MARK = "Deployed by lakewash"
DESCRIPTION = f"{MARK}. While this description says so, deploying again overwrites the notebook."
MOST_BYTES = 32 * 2**20
MOST_CODE_CELLS = 256
_PLATFORM = "https://developer.microsoft.com/json-schemas/fabric/gitIntegration/platformProperties/2.0.0/schema.json"
_PYSPARK = {
    "kernel_info": {"name": "synapse_pyspark"},
    "kernelspec": {"name": "synapse_pyspark", "display_name": "Synapse PySpark"},
    "language_info": {"name": "python"},
    "microsoft": {"language": "python", "language_group": "synapse_pyspark"},
}


def read_notebook(file: Path) -> Json:
    """Read and validate an .ipynb file."""
    try:
        return validated(file.read_text(encoding="utf-8-sig"), str(file))
    except (OSError, UnicodeError) as error:
        raise UsageError(f"Cannot read {file}: {getattr(error, 'strerror', None) or 'it is not UTF-8'}.") from None


def validated(text: str, name: str) -> Json:
    """The notebook in that text, if it is sound and within Fabric's limits. `name` is for the error."""
    wrong = problems(text)
    notebook: Json = {"cells": []} if wrong else json.loads(text)
    if len(text.encode()) > MOST_BYTES:
        wrong.append("it is larger than the 32 MB that Fabric takes; clear its outputs")
    if sum(cell["cell_type"] == "code" for cell in notebook["cells"]) > MOST_CODE_CELLS:
        wrong.append(f"it has more than the {MOST_CODE_CELLS} code cells that Fabric takes")
    if wrong:
        raise UsageError("\n  ".join([f"{name} was not deployed:", *wrong]))
    return notebook


def definition(notebook: Json, name: str, lakehouse: Lakehouse) -> Json:
    """The definition that deploys a notebook under that name, with that default lakehouse."""
    platform = {
        "$schema": _PLATFORM,
        "metadata": {"type": "Notebook", "displayName": name, "description": DESCRIPTION},
        "config": {"version": "2.0", "logicalId": "00000000-0000-0000-0000-000000000000"},
    }
    parts = {"notebook-content.ipynb": _bound(notebook, lakehouse), ".platform": platform}
    return {"format": "ipynb", "parts": [_part(path, content) for path, content in parts.items()]}


def _bound(notebook: Json, lakehouse: Lakehouse) -> Json:
    """The notebook with the PySpark kernel and that default lakehouse. Its other metadata is kept."""
    binding = {
        "default_lakehouse": lakehouse.id,
        "default_lakehouse_name": lakehouse.name,
        "default_lakehouse_workspace_id": lakehouse.workspace,
    }
    metadata = _merged(notebook["metadata"], {**_PYSPARK, "dependencies": {"lakehouse": binding}})
    metadata["kernel_info"].pop("jupyter_kernel_name", None)  # It names a pure Python kernel.
    cells = [cell | {"source": "".join(cell["source"]).splitlines(keepends=True)} for cell in notebook["cells"]]
    return notebook | {"metadata": metadata, "cells": cells}


def _merged(old: object, new: Json) -> Json:
    """`new` laid over `old`, at every depth."""
    merged = dict(old) if isinstance(old, dict) else {}
    for key, value in new.items():
        merged[key] = _merged(merged.get(key), value) if isinstance(value, dict) else value
    return merged


def _part(path: str, content: Json) -> Json:
    payload = base64.b64encode(json.dumps(content).encode()).decode()
    return {"path": path, "payload": payload, "payloadType": "InlineBase64"}


# Create, update and delete a notebook.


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
