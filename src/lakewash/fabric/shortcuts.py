"""Create, list and delete a lakehouse's shortcuts."""

import re
import unicodedata

from lakewash.errors import UsageError
from lakewash.fabric import finding
from lakewash.fabric.deploying import Tell
from lakewash.fabric.finding import Lakehouse
from lakewash.fabric.rest import Fabric, Json
from lakewash.fabric.shortcut_targets import outside
from lakewash.storage.onelake.address import Address, segments
from lakewash.storage.onelake.failures import ServiceError

_CLOUDS = {"amazonS3": "AWS", "googleCloudStorage": "Google Cloud"}


def create(
    fabric: Fabric,
    lakehouse: Lakehouse,
    path: str,
    url: str,
    *,
    connection: str | None,
    region: str | None,
    replace: bool,
    tell: Tell,
) -> Json:
    *folder, name = _parts(path)
    if set(path) & set("%+") or any(c.isalpha() and not unicodedata.name(c, "").startswith("LATIN") for c in path):
        raise UsageError("A shortcut's path cannot hold `%`, `+` or letters that are not Latin.")
    if re.match(r"(?i)\w+://[^/]*onelake\.(dfs|blob)\.fabric\.", url):
        kind, (target, region) = "oneLake", _in_onelake(fabric, Address.parse(url))
    else:
        source = outside(url, region)
        if not connection:
            raise UsageError("Give --connection: the name or id of the Fabric connection that holds its credentials.")
        kind, region = source.kind, source.region
        held_by = finding.id_of(fabric, "connection", connection, "connections")
        target = {"location": source.location, "subpath": source.subpath, "connectionId": held_by}
    warning = _egress(kind, region, _region_of(fabric, lakehouse.workspace))
    if warning:
        tell(f"Warning: {warning}")
    body = {"path": "/".join(folder), "name": name, "target": {kind: target}}
    policy = {"shortcutConflictPolicy": "CreateOrOverwrite" if replace else "Abort"}
    try:
        return _described(fabric.call("POST", _path(lakehouse), policy, json=body).body) | {"warning": warning}
    except ServiceError as error:
        if error.http == 409:
            raise UsageError(f"{error}\nIf {path} is a shortcut, --replace overwrites it.") from None
        raise


def every(fabric: Fabric, lakehouse: Lakehouse) -> list[Json]:
    return [_described(one) for one in fabric.each(_path(lakehouse))]


def delete(fabric: Fabric, lakehouse: Lakehouse, path: str) -> str:
    """The data that it leads to is left alone."""
    path = "/".join(_parts(path))
    fabric.call("DELETE", f"{_path(lakehouse)}/{path}")
    return path


def _path(lakehouse: Lakehouse) -> str:
    return f"workspaces/{lakehouse.workspace}/items/{lakehouse.id}/shortcuts"


def _parts(path: str) -> tuple[str, ...]:
    if len(parts := segments(path)) < 2 or parts[0] not in ("Files", "Tables"):
        raise UsageError("A shortcut's path starts with Files/ or Tables/ and ends with its name: Files/landing.")
    return parts


def _in_onelake(fabric: Fabric, address: Address) -> tuple[Json, str | None]:
    if not address.parts:
        raise UsageError("A OneLake shortcut leads to a folder or table, not to a whole lakehouse.")
    workspace = finding.workspace_id(fabric, address.workspace)
    name, _, kind = address.item.rpartition(".")
    listing = f"workspaces/{workspace}/items"
    if name:
        alike = (one for one in fabric.each(listing) if one["type"].lower() == kind.lower())
        item = finding.named(kind.lower(), name, alike)["id"]
    else:
        item = finding.id_of(fabric, "item", address.item, listing)
    return {"workspaceId": workspace, "itemId": item, "path": "/".join(address.parts)}, _region_of(fabric, workspace)


def _region_of(fabric: Fabric, workspace: str) -> str | None:
    """An item can be shared with someone who cannot see its workspace."""
    try:
        return fabric.get(f"workspaces/{workspace}").get("capacityRegion")
    except ServiceError as error:
        if error.http not in (403, 404):
            raise
        return None


def _egress(kind: str, source: str | None, capacity: str | None) -> str | None:
    if kind in _CLOUDS:
        return f"{_CLOUDS[kind]} charges egress for data that Fabric reads from it. A shortcut cache lessens that."
    if not source or not capacity:
        hint = " Give the source's with --region." if not source and kind != "oneLake" else ""
        return f"egress is charged if the source and the capacity are in different regions, which is not known.{hint}"
    if source.lower().replace(" ", "") != capacity.lower().replace(" ", ""):
        return f"the source is in {source} and the capacity in {capacity}, so reading it incurs egress charges."
    return None


def _described(shortcut: Json) -> Json:
    kind, to = next(((key, one) for key, one in shortcut["target"].items() if isinstance(one, dict)), ("", {}))
    if kind == "oneLake":
        url = f"{Address(to['workspaceId'], to['itemId'])}/{to['path'].strip('/')}"
    else:
        url = "/".join(to[key].strip("/") for key in ("location", "bucket", "subpath") if to.get(key)).rstrip("/")
    path = f"{shortcut['path'].strip('/')}/{shortcut['name']}"
    return {"path": path, "type": shortcut["target"].get("type", kind), "url": url}
