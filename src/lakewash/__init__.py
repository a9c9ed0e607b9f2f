"""Profile, plan and clean lakehouse tables, with every row accounted for.

`profile`, `propose`, `update`, `check` and `clean` work on one table. `build`, `sql`, `history` and `restore` work on
a lakehouse. They raise a `LakewashError`: a `DataError` if the data must not be loaded, a `UsageError` or its
subclass `PlanError` if the request is wrong, and a `StorageError` if reading or writing failed.

Example:
    >>> import lakewash as lw
    >>> plan = lw.propose("examples/clientes.csv")
    >>> plan.stop_if.rejected = "1%"
    >>> try:
    ...     lw.clean("examples/clientes.csv", plan, out="lakehouse")
    ... except lw.DataError as error:
    ...     print(error.status, error.exit_code)
    stopped 1
"""

from typing import TYPE_CHECKING

from lakewash.errors import DataError, LakewashError, PlanError, StorageError, UsageError

if TYPE_CHECKING:
    from lakewash.api import Plan, Profile, Result, build, check, clean, history, profile, propose, restore, sql, update

__all__ = [
    "DataError",
    "LakewashError",
    "Plan",
    "PlanError",
    "Profile",
    "Result",
    "StorageError",
    "UsageError",
    "build",
    "check",
    "clean",
    "history",
    "profile",
    "propose",
    "restore",
    "sql",
    "update",
]


def __getattr__(name: str) -> object:
    """Import the interface when it is first used, so that `lakewash --help` does not wait for the engine."""
    if name not in __all__:
        raise AttributeError(f"module 'lakewash' has no attribute {name!r}")
    from lakewash import api

    return getattr(api, name)
