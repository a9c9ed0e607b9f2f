"""The client for Fabric's REST API."""

from collections.abc import Iterator
from typing import Any

from lakewash.errors import StorageError
from lakewash.storage.onelake.address import is_guid
from lakewash.storage.onelake.clock import Deadline
from lakewash.storage.onelake.credentials import FABRIC
from lakewash.storage.onelake.service import Reply, Service, ServiceError, failure

Json = dict[str, Any]
OPERATION_SECONDS = 900
POLL_SECONDS = 10


class Fabric(Service):
    """A signed-in client that follows paged lists and long-running operations."""

    def __init__(self) -> None:
        super().__init__(FABRIC)

    def get(self, path: str) -> Json:
        return self.call("GET", path).body

    def each(self, path: str) -> Iterator[Json]:
        """The entries of every page."""
        page, followed = self.get(path), set()
        while True:
            yield from page.get("value", [])
            link = page.get("continuationUri")
            if not link:
                return
            if link in followed:
                raise StorageError(f"Fabric's list of {path} never ends. Try again later.")
            followed.add(link)
            page = self.follow(link).body

    def finish(self, reply: Reply, *, result: bool = False) -> Json:
        """Wait for what a 202 began. Its `Location` is on another host, so the operation is found by its id."""
        if reply.response.status_code != 202:
            return reply.body
        operation = reply.header("x-ms-operation-id")
        if not is_guid(operation):
            raise ServiceError("Fabric accepted the request, but did not say how to follow it. Try again.")
        deadline = Deadline(OPERATION_SECONDS)
        while deadline.wait(reply.pause(POLL_SECONDS)):
            reply = self.call("GET", f"operations/{operation}")
            if reply.body.get("status") == "Succeeded":
                return self.get(f"operations/{operation}/result") if result else {}
            if reply.body.get("status") == "Failed":
                raise failure(f"Fabric's operation {operation} failed", reply.body.get("error") or {}, 200)
        raise StorageError(
            f"Fabric's operation {operation} did not end in {OPERATION_SECONDS // 60} minutes, and may yet succeed.\n"
            "See what is there with `lakewash fabric list`."
        )
