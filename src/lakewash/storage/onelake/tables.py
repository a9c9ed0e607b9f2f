"""Read a Delta table on OneLake, whole or in part."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import polars as pl
from deltalake.exceptions import DeltaError, DeltaProtocolError

from lakewash.errors import StorageError, UsageError
from lakewash.storage.onelake.address import Address
from lakewash.storage.onelake.client import OneLake
from lakewash.storage.sources.conform import conform
from lakewash.storage.sources.delta import files_of, fingerprint_of_table, query
from lakewash.storage.sources.scratch import Scratch
from lakewash.storage.sources.source import Source

SPREAD = 20
"""A sample is spread over this many times its own rows, which bounds the download from a table of any size."""


@contextmanager
def reporting_table_errors(table: object) -> Iterator[None]:
    try:
        yield
    except DeltaProtocolError as error:
        raise UsageError(f"Cannot use {table}: it has a Delta feature that only Spark supports. {error}") from error
    except (OSError, DeltaError, pl.exceptions.PolarsError) as error:
        cause = " ".join(str(error).split())  # A chain of errors, of which the last says most.
        raise StorageError(f"Cannot use {table}: {cause if len(cause) < 400 else '…' + cause[-400:]}") from error


def read_table(lake: OneLake, folder: Address, scratch: Scratch) -> Source:
    with reporting_table_errors(folder):
        delta = lake.table(folder)
        table = conform(scratch.land(query(delta)))
    parts = {folder.name: fingerprint_of_table(delta)}
    return Source(table.rows, table.read, table.findings, folder.name, str(folder), parts, delta.version(), [])


@dataclass(frozen=True)
class Sample:
    rows: pl.DataFrame
    whole: bool


def sample(lake: OneLake, folder: Address, size: int) -> Sample:
    """The whole table if it has at most `size` rows, and otherwise up to that many, at even steps."""
    with reporting_table_errors(folder):
        delta, most = lake.table(folder), size * SPREAD
        counts = files_of(delta)["num_records"]
        # Without statistics the size is unknown, so the first rows have to do.
        step = 1 if counts.has_nulls() else math.ceil(min(int(counts.sum()), most) / max(size, 1)) or 1
        rows = query(delta, limit=(size + 1) * step).gather_every(step).collect()
        return Sample(rows.head(size), whole=step == 1 and rows.height <= size)
