"""Choose the engine for a source."""

import os
import sys
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from lakewash import progress
from lakewash.errors import UsageError
from lakewash.plan import Read
from lakewash.runs.on_polars import on_polars
from lakewash.runs.opened import Opened


@dataclass(frozen=True)
class Engine:
    """With no `name`, Spark for what is already Spark's, and otherwise Polars."""

    name: str | None = None
    master: str | None = None


def opened(
    location: object, read: Read, engine: Engine, *, staged: bool | Path = False
) -> AbstractContextManager[Opened]:
    progress.stage("Reading")
    if not uses_spark(engine, location):
        return on_polars(location, read, staged)
    from lakewash.runs.on_spark import on_spark

    return on_spark(location, read, engine.master, bool(staged))


def uses_spark(engine: Engine, location: object = None) -> bool:
    if engine.name not in (None, "polars", "spark"):
        raise UsageError(f"The engine cannot be {engine.name}. Choose polars or spark.")
    if engine.name == "polars" or not (engine.name or engine.master or _belongs_to_spark(location)):
        return False
    if not find_spec("pyspark"):
        raise UsageError("The Spark engine needs its extra: in a clone of lakewash, run pip install '.[spark]'.")
    return True


def _belongs_to_spark(location: object) -> bool:
    """A Spark DataFrame, or a name that is no path but that the active session's catalog knows."""
    if not isinstance(location, str | os.PathLike):
        return type(location).__module__.startswith("pyspark")
    if "pyspark.sql" not in sys.modules or Path(location).exists():
        return False
    from lakewash.engines.spark_session import in_active_catalog

    return in_active_catalog(str(location))
