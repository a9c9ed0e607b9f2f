"""The one file that a review saves its plan to."""

import itertools
from pathlib import Path

from lakewash.errors import StorageError, UsageError
from lakewash.plan import Plan


class ConflictError(UsageError):
    """The file is not as it was when the review last read or wrote it."""


class PlanFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._seen = self._on_disk()
        self.loaded = Plan.load(path) if self._seen else None
        self.yaml = self.loaded.to_yaml() if self.loaded else None
        """What the file holds."""

    @classmethod
    def unused(cls, name: str) -> "PlanFile":
        """In the working folder, under a name that no file has."""
        paths = (Path(f"{name}.yaml" if number == 1 else f"{name}-{number}.yaml") for number in itertools.count(1))
        return cls(next(path for path in paths if not path.exists() and not path.is_symlink()))

    def save(self, plan: Plan, overwrite: bool = False) -> None:
        if not overwrite and self._on_disk() not in (self._seen, None):
            raise ConflictError(f"{self.path} has been changed by another program, so it was not saved.")
        plan.save(self.path)
        self._seen, self.yaml = self._on_disk(), plan.to_yaml()

    def _on_disk(self) -> bytes | None:
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise StorageError(f"Cannot read the plan {self.path}: {error.strerror}.") from None
