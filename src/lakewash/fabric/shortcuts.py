"""A lakehouse's shortcuts: creating, listing and deleting them, and reading the URLs that they lead to."""

import re
import unicodedata
from dataclasses import dataclass
from urllib.parse import unquote

from lakewash.errors import UsageError
from lakewash.fabric import items
from lakewash.fabric.items import Lakehouse
from lakewash.fabric.rest import Fabric, Json, Tell
from lakewash.storage.onelake.address import Address, segments
from lakewash.storage.onelake.service import ServiceError

_CLOUDS = {"amazonS3": "AWS", "googleCloudStorage": "Google Cloud"}
_PATH = r"(?:/(?P<path>.*))?"
_ACCOUNT = r"(?P<name>[a-z0-9]+)\.(?P<service>dfs|blob)\.core\.windows\.net"
_BUCKET = r"(?P<name>[a-z0-9][a-z0-9._-]*?)"
_REGION = r"(?:[.-](?P<region>[a-z]+(?:-[a-z]+)+-[0-9]+))?"
_FORMS = {
    rf"https://{_ACCOUNT}(?:/(?P<container>[^/]+))?{_PATH}": "adlsGen2",
    rf"(?:abfss?|wasbs?)://(?P<container>[^@/]+)@{_ACCOUNT}{_PATH}": "adlsGen2",
    rf"https://{_BUCKET}\.s3{_REGION}\.amazonaws\.com{_PATH}": "amazonS3",
    rf"s3://{_BUCKET}{_PATH}": "amazonS3",
    rf"https://{_BUCKET}\.storage\.googleapis\.com{_PATH}": "googleCloudStorage",
    rf"(?:gs://|https://storage\.googleapis\.com/){_BUCKET}{_PATH}": "googleCloudStorage",
}
"""Each way to write the URL of outside storage, and the kind of shortcut that it stands for."""


@dataclass(frozen=True)
class ExternalTarget:
    """Storage outside Fabric that a shortcut leads to."""

    kind: str
    """Its key in Fabric's `target`."""
    location: str
    subpath: str
    region: str | None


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
    """Make a shortcut at `path` that leads to `url`, and warn if reading through it costs egress."""
    *folder, name = _parts(path)
    letters = (character for character in path if character.isalpha())
    if set(path) & set("%+") or not all(unicodedata.name(letter, "").startswith("LATIN") for letter in letters):
        raise UsageError("A shortcut's path cannot hold `%`, `+` or letters that are not Latin.")
    if re.match(r"(?i)\w+://[^/]*onelake\.(dfs|blob)\.fabric\.", url):
        kind = "oneLake"
        target, region = _onelake_target(fabric, Address.parse(url))
    else:
        source = _external_target(url, region)
        if not connection:
            raise UsageError("Give --connection: the name or id of the Fabric connection that holds its credentials.")
        kind, region = source.kind, source.region
        connection_id = items.find_id(fabric, "connection", connection, "connections")
        target = {"location": source.location, "subpath": source.subpath, "connectionId": connection_id}
    warning = _egress_warning(kind, region, _region_of(fabric, lakehouse.workspace))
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


def list_shortcuts(fabric: Fabric, lakehouse: Lakehouse) -> list[Json]:
    """The path, type and URL of each of a lakehouse's shortcuts."""
    return [_described(shortcut) for shortcut in fabric.each(_path(lakehouse))]


def delete(fabric: Fabric, lakehouse: Lakehouse, path: str) -> str:
    """Delete a shortcut, and return its path. The data that it leads to is left alone."""
    path = "/".join(_parts(path))
    fabric.call("DELETE", f"{_path(lakehouse)}/{path}")
    return path


def _path(lakehouse: Lakehouse) -> str:
    return f"workspaces/{lakehouse.workspace}/items/{lakehouse.id}/shortcuts"


def _parts(path: str) -> tuple[str, ...]:
    parts = segments(path)
    if len(parts) < 2 or parts[0] not in ("Files", "Tables"):
        raise UsageError("A shortcut's path starts with Files/ or Tables/ and ends with its name: Files/landing.")
    return parts


def _onelake_target(fabric: Fabric, address: Address) -> tuple[Json, str | None]:
    """The target of a shortcut to a place on OneLake, and that place's region."""
    if not address.parts:
        raise UsageError("A OneLake shortcut leads to a folder or table, not to a whole lakehouse.")
    workspace = items.workspace_id(fabric, address.workspace)
    name, _, kind = address.item.rpartition(".")
    listing = f"workspaces/{workspace}/items"
    if name:
        alike = (entry for entry in fabric.each(listing) if entry["type"].lower() == kind.lower())
        item = items.find_by_name(kind.lower(), name, alike)["id"]
    else:
        item = items.find_id(fabric, "item", address.item, listing)
    return {"workspaceId": workspace, "itemId": item, "path": "/".join(address.parts)}, _region_of(fabric, workspace)


def _region_of(fabric: Fabric, workspace: str) -> str | None:
    """The region of a workspace's capacity, if known. A user may see an item and not its workspace."""
    try:
        return fabric.get(f"workspaces/{workspace}").get("capacityRegion")
    except ServiceError as error:
        if error.http not in (403, 404):
            raise
        return None


def _egress_warning(kind: str, source: str | None, capacity: str | None) -> str | None:
    if kind in _CLOUDS:
        return f"{_CLOUDS[kind]} charges egress for data that Fabric reads from it. A shortcut cache lessens that."
    if not source or not capacity:
        hint = " Give the source's with --region." if not source and kind != "oneLake" else ""
        return f"egress is charged if the source and the capacity are in different regions, which is not known.{hint}"
    if source.lower().replace(" ", "") != capacity.lower().replace(" ", ""):
        return f"the source is in {source} and the capacity in {capacity}, so reading it incurs egress charges."
    return None


def _described(shortcut: Json) -> Json:
    """A shortcut's path, type and URL."""
    targets = ((kind, target) for kind, target in shortcut["target"].items() if isinstance(target, dict))
    kind, target = next(targets, ("", {}))
    if kind == "oneLake":
        url = f"{Address(target['workspaceId'], target['itemId'])}/{target['path'].strip('/')}"
    else:
        parts = [target[key].strip("/") for key in ("location", "bucket", "subpath") if target.get(key)]
        url = "/".join(parts).rstrip("/")
    path = f"{shortcut['path'].strip('/')}/{shortcut['name']}"
    return {"path": path, "type": shortcut["target"].get("type", kind), "url": url}


def _external_target(url: str, region: str | None) -> ExternalTarget:
    """Read the URL of storage outside Fabric. A region in the URL wins over the one given."""
    if "?" in url:  # Not repeated in the message, since it may hold a signature.
        raise UsageError("Leave the `?` and what follows it out of the URL. The connection holds the credentials.")
    for form, kind in _FORMS.items():
        match = re.fullmatch(form, url, re.IGNORECASE)
        if match:
            parts = match.groupdict()
            path = "/".join(filter(None, [parts.get("container"), (parts["path"] or "").strip("/")]))
            subpath = "/" + (unquote(path) if url.lower().startswith("https") else path)
            region = parts.get("region") or region
            return ExternalTarget(kind, _location(kind, parts, subpath, region), subpath, region)
    raise UsageError(
        "A shortcut leads to https://ACCOUNT.dfs.core.windows.net/CONTAINER/PATH, s3://BUCKET/PATH, "
        "gs://BUCKET/PATH or a OneLake URL."
    )


def _location(kind: str, parts: dict[str, str], subpath: str, region: str | None) -> str:
    """The address of the account or bucket, in the form that Fabric takes."""
    name = parts["name"].lower()
    if kind == "googleCloudStorage":
        return f"https://{name}.storage.googleapis.com"
    if kind == "amazonS3":
        if not re.fullmatch(r"[a-z]+(-[a-z]+)+-[0-9]+", region or ""):
            raise UsageError("An S3 shortcut needs the bucket's region, such as --region eu-west-1.")
        return f"https://{name}.s3.{region}.amazonaws.com"
    location = f"https://{name}.dfs.core.windows.net"
    if parts["service"].lower() == "blob":
        raise UsageError(f"That is a Blob URL, and an ADLS Gen2 shortcut takes the DFS one: {location}{subpath}")
    if not parts["container"]:
        raise UsageError(f"The URL names no container. Its form is {location}/CONTAINER/PATH.")
    return location
