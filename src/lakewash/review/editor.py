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
from lakewash.review.check import Check, check_plan
from lakewash.review.edits import Edit, Retype, apply_edit, reference
from lakewash.review.formats import UnsettledError
from lakewash.review.grid import Grid, charts
from lakewash.review.preview import PreviewRows
from lakewash.review.quick_fixes import QuickFixes, answers, fixes_as_json, quick_fixes
from lakewash.review.scheduler import OvertakenError, Scheduler
from lakewash.review.source import ReviewedSource
from lakewash.review.views import RowChooser, View

CHECKS_PER_TABLE = 5
"""A table remembers the work of every check, so it is replaced after this many."""
_FIXED_KEYS = ("read", "table", "load")
"""The keys of a plan that say what is read or written. The source is opened once, so they cannot change."""


class ConflictError(UsageError):
    """The plan's file is not as it was when the review last read or wrote it."""


class QuestionError(UsageError):
    """An edit needs an answer first. Each of the `choices` is that edit with one of the answers."""

    def __init__(self, question: str, choices: QuickFixes) -> None:
        super().__init__(question)
        self.choices = choices


class OutdatedError(UsageError):
    """The page that asked shows an earlier plan."""


class PlanFile:
    """The one file that a review saves its plan to. It need not exist yet."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._last_bytes = self._read_bytes()
        self.loaded = Plan.load(path) if self._last_bytes else None
        """The plan that the file held when the review began."""
        self.yaml = self.loaded.to_yaml() if self.loaded else None
        """The plan that it holds now."""

    @classmethod
    def unused(cls, name: str) -> "PlanFile":
        """A new file in the working folder: `NAME.yaml`, or if that is taken `NAME-2.yaml`, and so on."""
        paths = (Path(f"{name}.yaml" if number == 1 else f"{name}-{number}.yaml") for number in itertools.count(1))
        return cls(next(path for path in paths if not path.exists() and not path.is_symlink()))

    def save(self, plan: Plan, overwrite: bool = False) -> None:
        """Write the plan. Without `overwrite`, raise if another program has changed the file."""
        if not overwrite and self._read_bytes() not in (self._last_bytes, None):
            raise ConflictError(f"{self.path} has been changed by another program, so it was not saved.")
        plan.save(self.path)
        self._last_bytes = self._read_bytes()
        self.yaml = plan.to_yaml()

    def _read_bytes(self) -> bytes | None:
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise StorageError(f"Cannot read the plan {self.path}: {error.strerror}.") from None


@dataclass(frozen=True, eq=False)
class Draft:
    """One version of the plan in the editor's history, with its text and its compiled program."""

    plan: Plan
    yaml: str
    program: Program


@dataclass(frozen=True)
class CheckedDraft:
    """A draft that has been checked against every row. `figures` is what the page shows of that."""

    draft: Draft
    check: Check
    figures: dict[str, Any]


class Editor:
    """The plan under review, with its undo history.

    An edit is previewed at once, on the rows in sight. The page then calls `look`, which goes through the whole table.
    Each change of the plan has a new revision, and a request about an earlier revision is refused.
    """

    def __init__(self, reviewed: ReviewedSource, plan: Plan, file: PlanFile) -> None:
        self.reviewed = reviewed
        self.file = file
        self._history = [self._make_draft(plan.to_yaml())]
        self._position = 0
        self._revision = 0
        self._lock = Lock()
        self._scheduler = Scheduler()
        self._chooser = RowChooser(reviewed.tallies.count(), len(reviewed.tallies.columns))
        self._table: PolarsTable | None = None
        self._checks_on_table = 0
        self._checked: CheckedDraft | None = None
        self._rows_in_sight: PreviewRows | None = None

    @property
    def draft(self) -> Draft:
        """The plan as it is now."""
        return self._history[self._position]

    @property
    def has_unsaved_edits(self) -> bool:
        return self._position > 0 and not self._is_saved

    @property
    def _is_saved(self) -> bool:
        return self.file.yaml == self.draft.yaml

    def state(self) -> dict[str, Any]:
        """The plan, its columns and its preview, for the page."""
        with self._lock:
            return self._state(self._preview(self.draft))

    def edit(self, revision: int, edit: Edit) -> dict[str, Any]:
        """Make an edit, and return the new state. One that makes a bad plan raises, and changes nothing."""
        with self._lock:
            current = self.current(revision)
            draft = self._edited(current, edit)
            before, after = current.plan.to_dict(), draft.plan.to_dict()
            for key in _FIXED_KEYS:
                if before.get(key) != after.get(key):
                    raise PlanError(f"{key} says what is read or written, so it cannot change during a review.")
            if draft.yaml == current.yaml:
                return self._state(self._preview(current))
            return self._move_to(self._position + 1, [*self._history[: self._position + 1], draft])

    def step(self, revision: int, by: int) -> dict[str, Any]:
        """Undo an edit with -1 or redo one with 1, and return the new state."""
        with self._lock:
            self.current(revision)
            position = min(max(self._position + by, 0), len(self._history) - 1)
            return self._move_to(position, self._history)

    def save(self, revision: int, overwrite: bool) -> dict[str, Any]:
        """Save the plan to its file, and return the state without a preview."""
        with self._lock:
            self.file.save(self.current(revision).plan, overwrite)
            return self._state(None)

    def interrupt(self) -> None:
        """End any `look` that is under way."""
        self._scheduler.interrupt()

    def current(self, revision: int) -> Draft:
        """The current draft. Raises if `revision` is not its revision."""
        if revision != self._revision:
            raise OutdatedError("The plan was changed in another tab. This one now shows it; try again.")
        return self.draft

    def look(self, view: View) -> dict[str, Any]:
        """Check the plan on the whole table, and return its figures and the rows of a view, with nothing pending.

        A later edit or look ends this one with an `OvertakenError`.
        """
        with self._scheduler.take():
            with self._lock:
                draft, revision = self.draft, self._revision
            table, checked = self._check_all_rows(draft)
            chosen = self._chooser.choose(table, checked.check, view)
            rows = PreviewRows(table, chosen.numbers, checked.check.grid.roots)
            grid = checked.check.grid.as_json(rows)
            with self._lock:
                if revision != self._revision:
                    raise OvertakenError
                self._rows_in_sight = rows
        paging = {"view": asdict(chosen.view), "first": chosen.first, "count": chosen.count, "total": chosen.total}
        return {"revision": revision, "grid": grid, **paging, **checked.figures}

    def _edited(self, draft: Draft, edit: Edit) -> Draft:
        """The draft after an edit. A new type that the values leave open raises a question for the user."""
        try:
            return self._make_draft(apply_edit(draft.yaml, draft.plan, draft.program, self.reviewed.tallies, edit))
        except UnsettledError as error:
            assert isinstance(edit, Retype)
            column = next(column for column in draft.program.column_states if column.source == edit.column)
            raise QuestionError(str(error), answers(error.ambiguity, column, edit.type, edit.answer)) from None

    def _make_draft(self, yaml: str) -> Draft:
        plan = Plan.parse(yaml, self.file.path.name)
        if plan.checked_copy().suggestions != plan.suggestions:
            return self._make_draft(plan.to_yaml())  # Without the suggestions that quote a column which is now hidden.
        return Draft(plan, yaml, self.reviewed.compile(plan))

    def _move_to(self, position: int, history: list[Draft]) -> dict[str, Any]:
        """Make that draft the current one. It is previewed first, so that a failure changes nothing."""
        self.interrupt()
        grid = self._preview(history[position])
        self._history = history
        self._position = position
        self._revision += 1
        return self._state(grid)

    def _preview(self, draft: Draft) -> dict[str, Any] | None:
        """The grid of a draft on the rows in sight, or None before the first `look`. It reads no other rows."""
        if not (self._rows_in_sight and self._checked):
            return None
        return Grid(draft.program, self._checked.check.keyed).as_json(self._rows_in_sight)

    def _state(self, grid: dict[str, Any] | None) -> dict[str, Any]:
        program = self.draft.program
        return {
            "revision": self._revision,
            "plan": self.draft.plan.to_dict(),
            "yaml": self.draft.yaml,
            "can_undo": self._position > 0,
            "can_redo": self._position < len(self._history) - 1,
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

    def _check_all_rows(self, draft: Draft) -> tuple[PolarsTable, CheckedDraft]:
        """Check a draft on the whole table, unless it was the last to be checked."""
        if self._table and self._checked and self._checked.draft is draft:
            return self._table, self._checked
        if not self._table or self._checks_on_table == CHECKS_PER_TABLE:
            self._table = self.reviewed.new_table()
            self._checks_on_table = 0
        self._checks_on_table += 1
        check = check_plan(self._table, self.reviewed.source, draft.program.plan, self.reviewed.append_context)
        figures = {
            "counts": check.counts,
            "statistics": check.statistics,
            "charted": len(self._chooser.charted),
            "charts": charts(check.grid, PreviewRows(self._table, self._chooser.charted, check.grid.roots)),
            "findings": [_finding_as_json(name, check) for name in check.findings],
        }
        self._checked = CheckedDraft(draft, check, figures)
        return self._table, self._checked


def _finding_as_json(name: str, check: Check) -> dict[str, Any]:
    finding = check.findings[name]
    return asdict(finding) | {
        "id": name,
        "problem": without_advice(finding.message),
        "has_rows": name in check.row_masks,
        "choices": fixes_as_json(quick_fixes(finding, check)),
    }
