"""Where a run's tables and files go."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lakewash.errors import UsageError
from lakewash.storage.sources.delta import is_delta
from lakewash.storage.sources.locating import is_url

OUTPUTS = ("rejects", "changes", "cleaned")
"""In the order of their commits."""
DEFAULT_SCHEMA = "dbo"
CATALOG = "catalog"
"""In place of a lakehouse, Spark's catalog."""


@dataclass(frozen=True)
class Target:
    lakehouse: Path
    schema: str | None
    name: str
    path: Path | None = None
    """Stands in for `Tables/NAME`."""

    def table(self, output: str) -> Path:
        """With an empty `output`, the table that has the name itself."""
        stem = self.path or self.lakehouse / "Tables" / (self.schema or "") / self.name
        return stem.with_name(f"{stem.name}_{output}") if output else stem

    def refuse_overlap(self, outputs: Sequence[str], sources: Sequence[Path]) -> None:
        for written in [self.runs.resolve(), *(self.table(output).resolve() for output in outputs)]:
            if any(path.is_relative_to(written) or written.is_relative_to(path) for path in sources):
                raise overlapping(written)

    @property
    def runs(self) -> Path:
        """Tables of one name in two schemas keep their runs apart."""
        qualified = self.name if self.schema in (None, DEFAULT_SCHEMA) else f"{self.schema}.{self.name}"
        return self.lakehouse / "Files" / "lakewash" / qualified


def target_for(paths: list[Path], out: str | None, name: str) -> Target:
    """`paths` are the source's files or its table. A target that would touch them is refused."""
    if out and is_url(out):
        raise UsageError("Only Polars writes to URLs. Use --engine polars, or `lakewash fabric clean`.")
    home, schema = home_of(paths[0]) if paths else (None, None)
    lakehouse = Path(out).expanduser() if out else home or Path("lakehouse")
    if lakehouse.exists() and not lakehouse.is_dir():
        raise UsageError(f"{lakehouse} is a file. --out takes the folder of a lakehouse.")
    default = lakehouse / "Tables" / DEFAULT_SCHEMA
    has_schemas = (default.is_dir() and not is_delta(default)) or (schema and lakehouse.resolve() == home)
    target = Target(lakehouse, (schema or DEFAULT_SCHEMA) if has_schemas else None, name)
    target.refuse_overlap(OUTPUTS, paths)
    return target


def overlapping(target: object) -> UsageError:
    return UsageError(f"The target {target} is the source, or overlaps it. Choose another --table or --out.")


def home_of(path: Path) -> tuple[Path | None, str | None]:
    """The lakehouse and schema of a source that lies under `Tables/`."""
    if path.parent.name == "Tables":
        return path.parent.parent, None
    if path.parent.parent.name == "Tables":
        return path.parents[2], path.parent.name if is_delta(path) else None
    return None, None
