"""The build file."""

import datetime as dt
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr, ValidationError, model_validator

from lakewash.errors import PlanError
from lakewash.plan import Plan, document
from lakewash.plan.errors import explain
from lakewash.plan.fields import LocaleName, Names, OutputName, Scalar, Section, TableName, nearest
from lakewash.readers.locations import is_url
from lakewash.rules.names import column_name
from lakewash.runtime.tables import OUTPUTS

MOST_YEARS = 300


class SilverSpec(Section):
    source: Scalar
    plan: Scalar | None = None
    load: Literal["overwrite", "incremental"] = "overwrite"
    key: Names = []
    path: Scalar | None = None


class CalendarSpec(Section):
    first: dt.date = Field(alias="from")
    last: dt.date = Field(alias="to")

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.first > self.last or self.last.year - self.first.year > MOST_YEARS:
            raise ValueError(f"must run from a day to a later one, over at most {MOST_YEARS} years")
        return self


class DimensionSpec(Section):
    source: Scalar | None = Field(default=None, alias="from")
    key: Names = []
    attributes: Names = []
    order_by: Scalar | None = None
    calendar: CalendarSpec | None = None
    surrogate: OutputName | None = None
    path: Scalar | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.calendar and (self.source or self.key or self.attributes or self.order_by):
            raise ValueError("is a calendar, so it takes only surrogate and path besides")
        if not self.calendar and not (self.source and self.key):
            raise ValueError("needs from and key, or else calendar")
        return self


def _roles(value: object) -> object:
    return value if isinstance(value, dict) else {None: value}


class FactSpec(Section):
    source: Scalar = Field(alias="from")
    dimensions: dict[Scalar, Annotated[dict[OutputName | None, Names], BeforeValidator(_roles)]] = {}
    columns: Names = []
    partition_by: Names = []
    path: Scalar | None = None


def _masked_columns(plan: Plan | None) -> set[str]:
    """The names, in snake case, of the cleaned columns that the plan masks."""
    if plan is None:
        return set()
    masked = set()
    for source, column in plan.columns.items():
        if column.mask:
            for written in (source, *(column.split.into if column.split else ())):
                renamed = plan.columns[written].name if written in plan.columns else None
                name = column_name(renamed or column_name(written, plan.naming), "snake")
                masked |= {name, f"{name}_original"}
    return masked


class Lakehouses(Section):
    silver: Scalar = "lakehouse"
    gold: Scalar | None = None


class BuildFile(Section):
    version: Annotated[Literal[1], BeforeValidator(lambda value: 1 if value == "1" else value)]
    locale: LocaleName | None = None
    lakehouse: Annotated[Lakehouses, BeforeValidator(lambda one: {"silver": one} if isinstance(one, str) else one)] = (
        Lakehouses()
    )
    silver: dict[TableName, SilverSpec] = {}
    dimensions: dict[TableName, DimensionSpec] = {}
    facts: dict[TableName, FactSpec] = {}

    _file: Path = PrivateAttr()
    _text: str = PrivateAttr()

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        try:
            text = Path(path).read_text(encoding="utf-8-sig")
            file = cls.model_validate(document.values(text, str(path)), by_name=False)
        except OSError as error:
            raise PlanError(f"Cannot read the build file {path}: {error.strerror}.") from None
        except UnicodeError:
            raise PlanError(f"The build file {path} is not UTF-8 text. Save it as UTF-8.") from None
        except ValidationError as error:
            address, problem = explain(error, cls)
            raise document.error(text, str(path), tuple(one for one in address if one != "None"), problem) from None
        file._file, file._text = Path(path), text
        file._check_names()
        return file

    def error(self, problem: str, *address: str) -> PlanError:
        return document.error(self._text, str(self._file), address, problem)

    def place(self, path: str) -> str:
        """A URL as it is, and a path from this file's folder."""
        return path if is_url(path) else str(self._file.parent / Path(path).expanduser())

    def plan_file(self, name: str) -> Path:
        return Path(self.place(self.silver[name].plan or f"plans/{name}.yaml"))

    def gold(self, plans: Iterable[Plan | None]) -> list[tuple[str, str, str | None, dict[str, Any]]]:
        """For each table in turn: the method of `Star` that makes it, its name, its path and its arguments."""
        locale = self.locale or next((plan.locale for plan in plans if plan and plan.locale), "en")
        steps: list[tuple[str, str, str | None, dict[str, Any]]] = []
        for name, one in self.dimensions.items():
            named = {"surrogate": one.surrogate or f"{name.removeprefix('dim_')}_key"}
            if days := one.calendar:
                span = {"first": str(days.first), "last": str(days.last), "language": locale[:2]}
                steps.append(("calendar", name, one.path, span | named))
            else:
                order = {"order_by": [one.order_by] if one.order_by else []}
                steps.append(
                    (
                        "dimension",
                        name,
                        one.path,
                        one.model_dump(include={"source", "key", "attributes"}) | order | named,
                    )
                )
        for name, fact in self.facts.items():
            lookups = [
                {"dimension": dimension, "columns": columns} | ({"name": role} if role else {})
                for dimension, roles in fact.dimensions.items()
                for role, columns in roles.items()
            ]
            steps.append(
                ("fact", name, fact.path, fact.model_dump(exclude={"dimensions", "path"}) | {"lookups": lookups})
            )
        return steps

    def check_keys_are_unmasked(self, plans: Mapping[str, Plan | None]) -> None:
        """Refuse a masked column as a key or an order, since a mask gives different values the same text."""
        uses: list[tuple[str | None, Sequence[str], tuple[str, ...]]] = []
        for name, dimension in self.dimensions.items():
            uses.append((dimension.source, dimension.key, ("dimensions", name, "key")))
            if dimension.order_by:
                uses.append((dimension.source, [dimension.order_by], ("dimensions", name, "order_by")))
        for name, fact in self.facts.items():
            for looked_up, roles in fact.dimensions.items():
                uses += [(fact.source, columns, ("facts", name, "dimensions", looked_up)) for columns in roles.values()]

        for table, columns, address in uses:
            masked = _masked_columns(plans.get(table or ""))
            for column in columns:
                if column_name(column, "snake") in masked:
                    raise self.error(
                        f"uses {column}, which the plan of {table} masks. A mask gives different values the same "
                        "text, so it cannot tell them apart. Use another column.",
                        *address,
                    )

    def _check_names(self) -> None:
        if not (self.silver or self.dimensions):
            raise self.error("is required, with a table under it.", "silver")
        taken = {name + suffix for name in self.silver for suffix in ("", *(f"_{output}" for output in OUTPUTS))}
        sections: dict[str, dict[str, Any]] = {"dimensions": self.dimensions, "facts": self.facts}
        for section, specs in sections.items():
            for name, spec in specs.items():
                if name in taken:
                    raise self.error("has the name of another table.", section, name)
                if spec.source and spec.source not in self.silver:
                    hint = nearest(spec.source, [*self.silver])
                    raise self.error(f"names {spec.source}, which is not under silver. {hint}", section, name, "from")
                taken.add(name)
        for name, fact in self.facts.items():
            if not (fact.dimensions or fact.columns):
                raise self.error("needs dimensions or columns.", "facts", name)
            for dimension, roles in fact.dimensions.items():
                at = ("facts", name, "dimensions", dimension)
                if dimension not in self.dimensions:
                    raise self.error(f"is not under dimensions. {nearest(dimension, [*self.dimensions])}", *at)
                key = self.dimensions[dimension].key or ["date"]
                if any(len(columns) != len(key) for columns in roles.values()):
                    raise self.error(f"needs a column for each part of that key: {', '.join(key)}.", *at)
