"""Read the URL of storage outside Fabric into a shortcut's target."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

from lakewash.errors import UsageError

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


@dataclass(frozen=True)
class Outside:
    kind: str
    """Its key in Fabric's `target`."""
    location: str
    subpath: str
    region: str | None


def outside(url: str, region: str | None) -> Outside:
    if "?" in url:  # Not repeated in the message, since it may hold a signature.
        raise UsageError("Leave the `?` and what follows it out of the URL. The connection holds the credentials.")
    for form, kind in _FORMS.items():
        if found := re.fullmatch(form, url, re.IGNORECASE):
            parts = found.groupdict()
            path = "/".join(filter(None, [parts.get("container"), (parts["path"] or "").strip("/")]))
            subpath = "/" + (unquote(path) if url.lower().startswith("https") else path)
            region = parts.get("region") or region
            return Outside(kind, _location(kind, parts, subpath, region), subpath, region)
    raise UsageError(
        "A shortcut leads to https://ACCOUNT.dfs.core.windows.net/CONTAINER/PATH, s3://BUCKET/PATH, "
        "gs://BUCKET/PATH or a OneLake URL."
    )


def _location(kind: str, parts: dict[str, str], subpath: str, region: str | None) -> str:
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
