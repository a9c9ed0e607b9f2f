"""The Python interface to a whole lakehouse: building it, and using the result."""

import os
from typing import Any

import polars as pl

from lakewash.runs import versions
from lakewash.runs.naming import find_table
from lakewash.runs.versions import Version

Folder = str | os.PathLike[str] | None


def build(
    file: str | os.PathLike[str],
    *,
    out: Folder = None,
    replace: bool = False,
    purge: bool = False,
    engine: str | None = None,
    master: str | None = None,
) -> dict[str, Any]:
    """Run a build file. Returns its `status`, and what was done with each of its `tables`."""
    from lakewash.building import running
    from lakewash.report import run_report
    from lakewash.runs.opening import Engine

    return running.build(file, out, Engine(engine, master), replace, purge, run_report)


def sql(query: str, lakehouse: Folder = None) -> pl.DataFrame:
    """One SELECT over the tables of a lakehouse, by default `./lakehouse`."""
    from lakewash.runs import querying

    return querying.query(query, _text(lakehouse))


def history(table: str | os.PathLike[str], lakehouse: Folder = None) -> list[Version]:
    """The versions of a table, given by name or path, the latest first."""
    return versions.history(*find_table(os.fspath(table), _text(lakehouse)))


def restore(table: str | os.PathLike[str], version: int, lakehouse: Folder = None) -> dict[str, int]:
    """Bring back that version, with its side tables. Returns the version that each has gone back to."""
    store, output = find_table(os.fspath(table), _text(lakehouse))
    return {store.where(one): number for one, number in versions.restore(store, output, version).items()}


def _text(folder: Folder) -> str | None:
    return None if folder is None else os.fspath(folder)
