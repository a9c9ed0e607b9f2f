"""Profile, plan and clean lakehouse tables, with every row accounted for."""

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
    """The engine loads on first use, so that `lakewash --help` does not wait for it."""
    if name not in __all__:
        raise AttributeError(f"module 'lakewash' has no attribute {name!r}")
    from lakewash import api

    return getattr(api, name)
