"""Profile, plan and clean lakehouse tables, with every row accounted for."""

import importlib
from typing import TYPE_CHECKING

from lakewash.errors import DataError, LakewashError, PlanError, StorageError, UsageError

if TYPE_CHECKING:
    from lakewash.api import Plan, Profile, Result, check, clean, profile, propose, update
    from lakewash.using import build, history, restore, sql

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
    module = "using" if name in ("build", "history", "restore", "sql") else "api"
    return getattr(importlib.import_module(f"lakewash.{module}"), name)
