"""Where requests go. A token is sent nowhere else."""

import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from lakewash.errors import UsageError


@dataclass(frozen=True)
class Endpoint:
    name: str
    default: str
    scope: str

    def variable(self, what: str) -> str:
        return f"LAKEWASH_{self.name.upper()}_{what}"

    @property
    def url(self) -> str:
        url = (os.environ.get(self.variable("URL")) or self.default).rstrip("/")
        if not _is_safe(url):
            raise UsageError(f"{self.variable('URL')} must be an https URL such as {self.default}.")
        return url

    @property
    def is_plain_http(self) -> bool:
        return urlsplit(self.url).scheme == "http"


def _is_safe(url: str) -> bool:
    """Plain HTTP is for a stand-in on this machine."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    local = parts.scheme == "http" and parts.hostname in ("127.0.0.1", "::1", "localhost")
    return bool(parts.hostname) and (parts.scheme == "https" or local) and not set(url) & set("@?#\\")


FABRIC = Endpoint("Fabric", "https://api.fabric.microsoft.com/v1", "https://api.fabric.microsoft.com/.default")
ONELAKE = Endpoint("OneLake", "https://onelake.dfs.fabric.microsoft.com", "https://storage.azure.com/.default")
