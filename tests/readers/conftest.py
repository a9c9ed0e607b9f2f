from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pytest

from lakewash.findings import Finding
from lakewash.plan.sections import Read
from lakewash.readers import Source, open_source


@dataclass
class Loaded:
    source: Source
    frame: pl.DataFrame

    @property
    def table(self) -> list[tuple]:
        """The column names, then the rows."""
        return [tuple(self.frame.columns), *self.frame.rows()]

    @property
    def skipped(self) -> list[tuple]:
        return [(line.place, line.rule, line.text) for line in self.source.skipped]

    @property
    def read(self) -> dict:
        return self.source.read.model_dump(exclude_none=True)

    @property
    def found(self) -> dict[str, Finding]:
        return {finding.rule: finding for finding in self.source.findings}


@pytest.fixture(scope="session")
def load():
    """Read a location, and check that what was detected reads it the same way again."""

    def load(location: str | Path, **read) -> Loaded:
        with open_source(location, Read(**read)) as source:
            frame = source.rows.collect()
        with open_source(location, source.read) as again:
            assert again.rows.collect_schema() == frame.schema
            assert source.version is not None or again.rows.collect().equals(frame)
        return Loaded(source, frame)

    return load


@pytest.fixture
def file(tmp_path, load):
    """Save text or bytes and read them back."""

    def file(content: str | bytes, name: str = "data.csv", **read) -> Loaded:
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load(tmp_path / name, **read)

    return file
