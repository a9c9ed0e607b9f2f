"""A place in a lakehouse on OneLake."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Self
from urllib.parse import unquote, urlsplit

from lakewash.errors import UsageError
from lakewash.storage.onelake.credentials import ONELAKE

HOST = "onelake.dfs.fabric.microsoft.com"
FORM = f"abfss://WORKSPACE@{HOST}/LAKEHOUSE/Tables/NAME"
_ABFSS = re.compile(r"(?is)abfss://(?P<workspace>[^@/]+)@(?P<host>[^/]+)/(?P<rest>.+)")
_HTTPS = re.compile(r"(?is)https://(?P<host>[^/]+)/(?P<workspace>[^/]+)/(?P<rest>[^?#]+)")


def is_guid(text: str) -> bool:
    """Whether a workspace or an item is given by its id, and not by its name."""
    return bool(re.fullmatch(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", text))


def _lower_if_guid(text: str) -> str:
    return text.lower() if is_guid(text) else text


def segments(path: str) -> tuple[str, ...]:
    """The names in a path. One that could lead out of its folder is refused."""
    parts = tuple(filter(None, path.split("/")))
    if any(part in (".", "..") or "\\" in part or not part.isprintable() for part in parts):
        raise UsageError(f"The path {path} cannot have `.`, `..`, backslashes or control characters in it.")
    return parts


@dataclass(frozen=True)
class Address:
    """A lakehouse (`item`) in a workspace, and the `parts` of a path inside it."""

    workspace: str
    item: str
    parts: tuple[str, ...] = ()

    @classmethod
    def parse(cls, url: str) -> Self:
        """Read a URL in either form that Fabric's portal copies. Only the `https` form is percent-encoded."""
        found = _ABFSS.fullmatch(url) or _HTTPS.fullmatch(url)
        if not found or "onelake" not in found["host"].lower():
            raise UsageError(f"Only OneLake URLs can be used: {FORM}. Reach other storage through a shortcut.")
        if found["host"].lower().replace(".blob.", ".dfs.") not in (HOST, urlsplit(ONELAKE.url).hostname):
            raise UsageError(f"Tokens go only to {ONELAKE.url}. For a regional host, set {ONELAKE.variable('URL')}.")
        path = f"{found['workspace']}/{found['rest']}"
        names = segments(unquote(path) if found.re is _HTTPS else path)
        if len(names) < 2:
            raise UsageError(f"The URL names no lakehouse. Its form is {FORM}.")
        workspace, item, *parts = names
        return cls(_lower_if_guid(workspace), _lower_if_guid(item), tuple(parts))

    def checked(self) -> Self:
        """This address, if OneLake takes it: the workspace and the lakehouse must both be ids, or both be names."""
        if is_guid(self.workspace):
            valid = is_guid(self.item)
        else:
            valid = bool(re.fullmatch(r"[\w.-]+", self.workspace, re.ASCII)) and "." in self.item
        if not valid:
            raise UsageError(
                "A OneLake URL takes the ids of both the workspace and the lakehouse, or both their names, as in "
                f"abfss://Sales@{HOST}/Bronze.Lakehouse. A name with spaces or accents does not work; "
                "`lakewash fabric lakehouses WORKSPACE` prints URLs that do."
            )
        return self

    def may_overlap(self, other: Self) -> bool:
        """Whether either may be inside the other. A lakehouse given by name may be the one that is given by id."""
        comparable = is_guid(self.item) == is_guid(other.item)
        if comparable and str(self.lakehouse).lower() != str(other.lakehouse).lower():
            return False
        return all(mine == theirs for mine, theirs in zip(self.parts, other.parts, strict=False))

    def __truediv__(self, path: str | PurePath) -> Self:
        return replace(self, parts=self.parts + segments(path if isinstance(path, str) else path.as_posix()))

    def __str__(self) -> str:
        return f"abfss://{self.workspace}@{HOST}/{self.inside}"

    @property
    def inside(self) -> str:
        """Its path in the workspace."""
        return "/".join((self.item, *self.parts))

    @property
    def name(self) -> str:
        return self.parts[-1] if self.parts else self.item

    @property
    def parent(self) -> Self:
        return replace(self, parts=self.parts[:-1])

    @property
    def lakehouse(self) -> Self:
        return replace(self, parts=())
