"""The lines that read a column as another type, from the evidence of all its rows."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from lakewash import expr as ex
from lakewash.compiler.column_state import ColumnState
from lakewash.compiler.parser import prepare
from lakewash.engines.table import Table
from lakewash.rules import date_forms, number_forms
from lakewash.rules.date_verdict import latest_year
from lakewash.rules.kind import Kind
from lakewash.rules.kinds import date, number
from lakewash.rules.verdicts import MOST_SHAPES

_OF_A_TYPE = (
    "ambiguous",
    "could_be",
    "measure",
    "decimal",
    "unit",
    "formats",
    "assumed",
    "latest_year",
    "country",
    "add_prefix",
)


@dataclass(frozen=True)
class Answer:
    """What the user says where the values do not."""

    decimal: str | None = None
    remove_units: bool = False
    order: str | None = None


class UnsettledError(Exception):
    """The values can be read in more than one way. `what` is as in a column's `ambiguous`."""

    def __init__(self, what: str, question: str) -> None:
        super().__init__(question)
        self.what = what


def read_as(table: Table[Any], column: ColumnState, family: str, answer: Answer) -> dict[str, Any]:
    """A setting that is None is to be removed. `decimal` takes the size that holds every value."""
    settings: dict[str, Any] = dict.fromkeys(_OF_A_TYPE) | {"type": family}
    if column.spec.ambiguous in ("number", "date") and family != "text":  # Or its words would stop the run as drift.
        settings["on_invalid"] = column.spec.on_invalid or "clear"
    if family in number.KIND.types:
        return settings | _number(_numbers_in(table, column), column, family, answer)
    if family in date.KIND.types and not column.original.type.temporal:
        settings |= _date(date_forms.weigh_dates(_shapes(table, column, date.KIND)), column, family, answer)
    return settings | {"outliers": None}


def _numbers_in(table: Table[Any], column: ColumnState) -> number_forms.NumberEvidence:
    return number_forms.weigh_numbers(_shapes(table, column, number.KIND))


def _shapes(table: Table[Any], column: ColumnState, kind: Kind) -> Counter[str]:
    text = (
        ex.to_text(prepare(column.source, column.original, column.spec).value) if column.text is None else column.text
    )
    return table.tally({0: kind.evidence(text)}, MOST_SHAPES)[0]


def _number(found: number_forms.NumberEvidence, column: ColumnState, family: str, answer: Answer) -> dict[str, Any]:
    written = column.original.type == ex.TEXT
    units = number_forms.units_of(found.numbers)
    if len(units) > 1 and not (answer.remove_units or column.spec.unit):
        raise UnsettledError("unit", f"The values of {column.name} have different units, which a number cannot hold.")
    mark = answer.decimal or column.spec.decimal or number_forms.settle_mark(found, None) if written else "."
    if mark is None:
        raise UnsettledError(
            "decimal", f"Values of {column.name} such as 1.234 can be read in two ways. Which is meant?"
        )
    if family == "decimal":
        fitting = number_forms.number_type(found.numbers or ["9"], mark)
        family = fitting if fitting != "integer" else "integer" if column.spec.ambiguous else "decimal(18,2)"
    settings: dict[str, Any] = {
        "type": family,
        "decimal": mark if written and (found.marks or found.twofold) else None,
        "unit": column.spec.unit or min(units, default=None),
        "measure": column.spec.ambiguous == "code" or column.spec.measure or None,
        "assumed": (column.spec.assumed and not answer.decimal) or None,
    }
    if answer.remove_units:
        earlier = [step.model_dump(by_alias=True, exclude_defaults=True) for step in column.spec.replace]
        settings |= {"unit": None, "replace": [*earlier, {"regex": number.UNIT_CHARACTERS}], "keep_original": True}
    return settings


def _date(found: date_forms.DateEvidence, column: ColumnState, family: str, answer: Answer) -> dict[str, Any]:
    spec, proven = column.spec, date_forms.proven_orders(found)
    if spec.formats and not answer.order:
        return {"formats": spec.formats, "assumed": spec.assumed or None, "latest_year": spec.latest_year}
    if found.orders and not answer.order and proven not in (["day"], ["month"]):
        raise UnsettledError("order", f"The values of {column.name} do not settle the order. Which comes first?")
    formats = date_forms.formats_in(found, answer.order or next(iter(proven), "day"))
    short = any("yy" in one and "yyyy" not in one for one in formats)
    return {
        "type": "timestamp" if spec.ambiguous and any("mm" in one for one in formats) else family,
        "formats": formats or None,
        "latest_year": (spec.latest_year or latest_year(column.source)) if short else None,
    }
