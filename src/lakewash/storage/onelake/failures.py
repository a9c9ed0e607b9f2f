"""A service's failure, told with its code, its request id and what to try."""

from collections.abc import Mapping
from typing import Any

from lakewash.errors import StorageError

_BY_CODE = {
    "ItemDisplayNameAlreadyInUse": "Choose another name.",
    "ItemDisplayNameNotAvailableYet": "Fabric still reserves the name of a deleted item. Wait, or choose another name.",
    "WorkspaceItemsLimitExceeded": "Delete items from the workspace. Those in its recycle bin count too.",
    "WorkspaceHasNoCapacityAssigned": "Assign the workspace to a capacity in its settings.",
    "TooManyRequestsForJobs": "Wait for other jobs to end, then try again.",
    "CorruptedPayload": "Check that the notebook opens in Fabric or Jupyter.",
}
_BY_STATUS = {
    401: "Sign in again with `az login`, to the tenant that has the workspace.",
    403: "Ask for the Contributor role in the workspace. A service principal also needs the tenant's API access.",
    404: "Check the names and ids with `lakewash fabric workspaces`, `lakehouses` and `list`.",
    409: "Something of that name exists, or is being changed. Choose another name, or try again.",
    429: "Too many calls were made with this identity. Try again in a few minutes.",
    430: "The Spark capacity is full. Wait for other jobs to end, or use a larger capacity.",
}
_OTHERWISE = "Try again later. If it persists, give the request id to Microsoft's support."


class ServiceError(StorageError):
    """`http` is None when no answer came."""

    def __init__(self, message: str, code: str = "", http: int | None = None) -> None:
        super().__init__(message)
        self.code, self.http = code, http
        self.retry_after: float | None = None

    @property
    def in_doubt(self) -> bool:
        """Whether the request may have been carried out all the same."""
        return self.http is None or self.http == 408 or self.http >= 500


def described(error: Mapping[str, Any]) -> str:
    """An error body in one line."""
    parts = [error, *(error.get("moreDetails") or [])]
    told = " ".join(": ".join(str(one[key]) for key in ("errorCode", "message") if one.get(key)) for one in parts)
    return told + (f" (request id {error['requestId']})" if error.get("requestId") else "")


def failure(what: str, error: Mapping[str, Any], http: int) -> ServiceError:
    code = str(error.get("errorCode") or "")
    advice = _BY_CODE.get(code) or _BY_STATUS.get(http, _OTHERWISE)
    return ServiceError(f"{what}: {described(error) or 'no reason was given.'}\n{advice}", code, http)
