"""The client for Fabric's REST API."""

from collections.abc import Callable, Iterator
from typing import Any

from lakewash.errors import StorageError
from lakewash.storage.onelake.address import is_guid
from lakewash.storage.onelake.clock import Deadline
from lakewash.storage.onelake.credentials import FABRIC
from lakewash.storage.onelake.service import Reply, Service, ServiceError, failure

Json = dict[str, Any]
Tell = Callable[[str], None]
"""A function that shows the user a line of progress."""
OPERATION_SECONDS = 900
"""How long to wait for a long-running operation."""
POLL_SECONDS = 10
"""The time between two questions about an operation or a job, unless Fabric asks for another."""


class Fabric(Service):
    """A signed-in client that follows paged lists and long-running operations."""

    def __init__(self) -> None:
        super().__init__(FABRIC)

    def get(self, path: str) -> Json:
        """The JSON at a path of the API."""
        return self.call("GET", path).body

    def each(self, path: str) -> Iterator[Json]:
        """Yield the entries of a list, from every one of its pages."""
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
        """Wait for the operation that a 202 reply began, and return its `result` if that is wanted.

        The reply's `Location` is on another host, so the operation is found by its id.
        """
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
