"""A plan being edited over a source: its file, its history, its preview and its check."""

import itertools
from dataclasses import asdict, dataclass
from pathlib import Path
from threading import Lock
from typing import Any

from lakewash.compiler.program import Program
from lakewash.engines.polars import PolarsTable
from lakewash.errors import PlanError, StorageError, UsageError
from lakewash.messages import without_advice
from lakewash.plan import Plan
from lakewash.review.check import Check, check
from lakewash.review.edits import Edit, Retype, edited, reference
from lakewash.review.formats import UnsettledError
from lakewash.review.grid import Grid, charts
from lakewash.review.preview import PreviewRows
from lakewash.review.quick_fixes import Remedies, answers, remedies
from lakewash.review.scheduler import OvertakenError, Scheduler
from lakewash.review.source import Subject
from lakewash.review.views import Chooser, View

# The one file that a review saves its plan to.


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


# A plan being edited over a source: its history, its preview and its check.


CHECKS_PER_TABLE = 5
"""A table remembers the work of every check, so it is replaced after this many."""
_FIXED = ("read", "table", "load")


class QuestionError(UsageError):
    """An edit needs an answer first. Each of the `choices` is that edit with one."""

    def __init__(self, question: str, choices: Remedies) -> None:
        super().__init__(question)
        self.choices = choices


class OutdatedError(UsageError):
    """The page that asked shows an earlier plan."""


@dataclass(frozen=True, eq=False)
class Draft:
    plan: Plan
    yaml: str
    program: Program


@dataclass(frozen=True)
class Checked:
    draft: Draft
    check: Check
    figures: dict[str, Any]


class Editor:
    """An edit is previewed at once, on the rows in sight. `look` then goes through the whole table."""

    def __init__(self, subject: Subject, plan: Plan, file: PlanFile) -> None:
        self.subject, self.file = subject, file
        self._history, self._place, self._revision = [self._draft(plan.to_yaml())], 0, 0
        self._editing, self._turns = Lock(), Scheduler()
        self._chooser = Chooser(subject.tallies.count(), len(subject.tallies.columns))
        self._table: PolarsTable | None = None
        self._checks = 0
        self._checked: Checked | None = None
        self._sample: PreviewRows | None = None

    @property
    def draft(self) -> Draft:
        return self._history[self._place]

    @property
    def has_unsaved_edits(self) -> bool:
        return self._place > 0 and not self._is_saved

    @property
    def _is_saved(self) -> bool:
        return self.file.yaml == self.draft.yaml

    def state(self) -> dict[str, Any]:
        with self._editing:
            return self._state(self._preview(self.draft))

    def edit(self, revision: int, edit: Edit) -> dict[str, Any]:
        """An edit that makes a bad plan raises the plan's error, and changes nothing."""
        with self._editing:
            now = self.current(revision)
            try:
                draft = self._draft(edited(now.yaml, now.plan, now.program, self.subject.tallies, edit))
            except UnsettledError as open_:
                assert isinstance(edit, Retype)
                column = next(column for column in now.program.column_states if column.source == edit.column)
                choices = answers(open_.what, column, edit.type, edit.answer)
                raise QuestionError(str(open_), choices) from None
            before, after = now.plan.to_dict(), draft.plan.to_dict()
            if fixed := next((key for key in _FIXED if before.get(key) != after.get(key)), None):
                raise PlanError(f"{fixed} says what is read or written, so it cannot change during a review.")
            if draft.yaml == now.yaml:
                return self._state(self._preview(now))
            return self._move_to(self._place + 1, [*self._history[: self._place + 1], draft])

    def step(self, revision: int, by: int) -> dict[str, Any]:
        """Undo with -1, and redo with 1."""
        with self._editing:
            self.current(revision)
            return self._move_to(min(max(self._place + by, 0), len(self._history) - 1), self._history)

    def save(self, revision: int, overwrite: bool) -> dict[str, Any]:
        with self._editing:
            self.file.save(self.current(revision).plan, overwrite)
            return self._state(None)

    def interrupt(self) -> None:
        self._turns.interrupt()

    def current(self, revision: int) -> Draft:
        if revision != self._revision:
            raise OutdatedError("The plan was changed in another tab. This one now shows it; try again.")
        return self.draft

    def look(self, view: View) -> dict[str, Any]:
        """The figures of the whole table, and rows with nothing unsure. Any later edit or look ends it."""
        with self._turns.take():
            with self._editing:
                draft, revision = self.draft, self._revision
            table, checked = self._checked_on_all_rows(draft)
            chosen = self._chooser.choose(table, checked.check, view)
            sample = PreviewRows(table, chosen.numbers, checked.check.grid.roots)
            grid = checked.check.grid.of(sample)
            with self._editing:
                if revision != self._revision:
                    raise OvertakenError
                self._sample = sample
        shown = {"view": asdict(chosen.view), "first": chosen.first, "count": chosen.count, "total": chosen.total}
        return {"revision": revision, "grid": grid, **shown, **checked.figures}

    def _draft(self, yaml: str) -> Draft:
        plan = Plan.parse(yaml, self.file.path.name)
        if plan.checked_copy().suggestions != plan.suggestions:
            return self._draft(plan.to_yaml())  # Without the suggestions that quote a column which is now hidden.
        return Draft(plan, yaml, self.subject.compiled(plan))

    def _move_to(self, place: int, history: list[Draft]) -> dict[str, Any]:
        self.interrupt()
        grid = self._preview(history[place])
        self._history, self._place, self._revision = history, place, self._revision + 1
        return self._state(grid)

    def _preview(self, draft: Draft) -> dict[str, Any] | None:
        if not (self._sample and self._checked):
            return None
        return Grid(draft.program, self._checked.check.keyed).of(self._sample)

    def _state(self, grid: dict[str, Any] | None) -> dict[str, Any]:
        program = self.draft.program
        return {
            "revision": self._revision,
            "plan": self.draft.plan.to_dict(),
            "yaml": self.draft.yaml,
            "can_undo": self._place > 0,
            "can_redo": self._place < len(self._history) - 1,
            "saved": self._is_saved,
            "columns": [
                {
                    "source": column.source,
                    "name": column.name,
                    "reference": reference(column, program),
                    "family": column.value.type.family,
                    "parsed": column.text is not None,
                }
                for column in program.column_states
            ],
            "grid": grid,
        }

    def _checked_on_all_rows(self, draft: Draft) -> tuple[PolarsTable, Checked]:
        if self._table and self._checked and self._checked.draft is draft:
            return self._table, self._checked
        if not self._table or self._checks == CHECKS_PER_TABLE:
            self._table, self._checks = self.subject.table(), 0
        self._checks += 1
        found = check(self._table, self.subject.source, draft.program.plan, self.subject.earlier)
        figures = {
            "counts": found.counts,
            "statistics": found.statistics,
            "charted": len(self._chooser.charted),
            "charts": charts(found.grid, PreviewRows(self._table, self._chooser.charted, found.grid.roots)),
            "findings": [
                asdict(one)
                | {
                    "id": name,
                    "problem": without_advice(one.message),
                    "has_rows": name in found.behind,
                    "choices": offered(remedies(one, found)),
                }
                for name, one in found.findings.items()
            ],
        }
        self._checked = Checked(draft, found, figures)
        return self._table, self._checked


def offered(choices: Remedies) -> list[dict[str, Any]]:
    return [{"label": label, "edit": asdict(edit)} for label, edit in choices.items()]
