"""The plan."""

import hashlib
import importlib
import json
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr, ValidationError

from lakewash.errors import PlanError, StorageError
from lakewash.files import save_whole
from lakewash.plan import document
from lakewash.plan.column import Column
from lakewash.plan.document import Address
from lakewash.plan.errors import explain
from lakewash.plan.fields import LocaleName, OutputName, Scalar, Section, Sql, TableName
from lakewash.plan.sections import Duplicates, Limits, Read, Rule
from lakewash.plan.suggestions import Suggestion, discreet


class Plan(Section):
    """The top level. Only `version` is required."""

    version: Annotated[Literal[1], BeforeValidator(lambda value: 1 if value == "1" else value)]
    """The version of this format: 1."""
    table: TableName | None = None
    """The tables are `NAME_cleaned`, `NAME_rejects` and `NAME_changes`. By default the source's name."""
    load_mode: Literal["overwrite", "append"] | None = Field(default=None, alias="load")
    """What to do when the table came from another source. Without it, the run asks for `--replace` or `--append`."""
    locale: LocaleName | None = None
    """Settles decimal marks and the order of day and month where neither the plan nor the data does."""
    read: Read = Read()
    """How to read a file."""
    naming: Literal["keep", "snake", "alphanumeric"] = "keep"
    """The style of column names. `keep` changes only what Delta would refuse."""
    columns: dict[Scalar, Annotated[Column, BeforeValidator(lambda value: value or {})]] = {}
    """What to do with each column. One that is left out passes through untouched."""
    drop_empty_rows: bool = False
    """Reject rows in which every value is missing."""
    filter: Sql | None = None
    """A SQL condition on the cleaned values. Rows where it is not true are rejected."""
    rules: list[Rule] = []
    """Conditions that every row should meet."""
    duplicates: Duplicates | None = None
    """How to treat repeated rows."""
    derive: dict[OutputName, Sql] = {}
    """New columns, each a SQL expression on the cleaned columns and the derived ones before it."""
    stop_if: Limits = Limits()
    """Limits that stop the run before anything is written."""
    warn_if: Limits = Limits()
    """Limits that are only reported."""
    audit: Literal["changes", "all"] = "changes"
    """`all` also lists in `_changes` those that keep the information, such as trimming."""
    suggestions: list[Suggestion] = []
    """Repairs that the data suggests. Only those with `accept: true` are applied."""

    _origin: str = PrivateAttr("the plan")
    _text: str = PrivateAttr("")
    _notes: dict[Address, str] = PrivateAttr(default_factory=dict)
    _accepting: bool = PrivateAttr(False)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        try:
            return cls.parse(Path(path).read_text(encoding="utf-8-sig"), str(path))
        except OSError as error:
            raise PlanError(f"Cannot read the plan {path}: {error.strerror}.") from None
        except UnicodeError:
            raise PlanError(f"The plan {path} is not UTF-8 text. Save it as UTF-8.") from None

    @classmethod
    def parse(cls, text: str, origin: str = "the plan") -> Self:
        """From YAML. Saving it again keeps its comments and layout."""
        try:
            plan = cls.model_validate(document.values(text, origin), by_name=False)
        except ValidationError as error:
            address, problem = explain(error, cls)
            raise document.error(text, origin, address, problem) from None
        plan._origin, plan._text = origin, text
        return plan

    def save(self, path: str | PathLike[str]) -> None:
        try:
            save_whole(Path(path), self.to_yaml())
        except OSError as error:
            raise StorageError(f"Cannot write the plan {path}: {error.strerror}.") from None

    def to_yaml(self) -> str:
        before = self.parse(self._text)._written() if self._text else {}
        return document.rewritten(self._text, before, self.to_dict(), self._notes)

    def to_dict(self) -> dict[str, Any]:
        return self.model_copy(update={"suggestions": self._discreet()})._written()

    def _discreet(self) -> list[Suggestion]:
        return discreet(self.suggestions, {name for name, spec in self.columns.items() if spec.hidden})

    def _written(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)

    def checked_copy(self) -> Self:
        """Checks what was put into its lists and mappings since it was loaded."""
        copy = self.model_validate(self.model_dump(by_alias=True, exclude_defaults=True, warnings=False))
        copy._origin, copy._text, copy._notes = self._origin, self._text, dict(self._notes)
        copy.suggestions = copy._discreet()
        return copy

    def accept_suggestions(self) -> None:
        """Accept every suggestion that is not refused."""
        self.suggestions, self._accepting = self._discreet(), True
        self._notes.pop(("suggestions",), None)
        for one in self.suggestions:
            one.accept = one.accept is not False

    @property
    def accepting(self) -> bool:
        """Whether `accept_suggestions` was called, so that a plan proposed in this one's place accepts its own."""
        return self._accepting

    def note(self, address: Address, comment: str) -> None:
        """A comment for that line, should the line be new when the plan is saved."""
        self._notes[address] = comment

    def error(self, address: Address, problem: str) -> PlanError:
        """An error that points at a line of this plan."""
        return document.error(self._text, self._origin, address, problem)

    @property
    def hash(self) -> str:
        """Only what is applied counts: not comments, layout, evidence or suggestions that are not accepted."""
        applied = [one.model_copy(update={"cells": 0, "evidence": ""}) for one in self.suggestions if one.accept]
        written = self.model_copy(update={"suggestions": applied})._written()
        return hashlib.sha256(json.dumps(written).encode()).hexdigest()[:16]

    def _repr_html_(self) -> str:
        """The report is a layer above the plan, and is loaded only when a notebook shows one."""
        return str(importlib.import_module("lakewash.report").plan_html(self))

    def __repr__(self) -> str:
        """No values, since a notebook saves this beside what it shows."""
        return f"<Plan for {self.table or 'a table'}: {len(self.columns)} columns, {len(self.suggestions)} suggestions>"

    def __str__(self) -> str:
        return self.to_yaml()
