"""Fill in what a hand-written plan leaves to the data: decimal marks, units and date formats."""

from dataclasses import replace
from typing import Any

from lakewash.compiler.columns import read_columns
from lakewash.engines.table import Table
from lakewash.plan import Column, Plan
from lakewash.profiling.detection import judge
from lakewash.profiling.survey import looks_american, survey
from lakewash.rules.date_forms import swapped
from lakewash.rules.locales import LOCALES
from lakewash.rules.verdicts import Context

_SETTINGS = ("decimal", "unit", "formats", "latest_year", "assumed")
_ADVICE = {
    "decimal": 'Add decimal: "," or decimal: "."',
    "unit": 'Add the one to read, such as unit: "€"',
    "order": "Add the ones to read, such as formats: [dd/MM/yyyy]",
}


def complete(table: Table[Any], plan: Plan, earlier: Plan | None = None) -> Plan:
    """The plan as it will be used. What neither the data nor the `earlier` load's plan settles is an error."""
    if not any(_is_open(plan, spec) for spec in plan.columns.values()):
        return plan
    columns = [
        column
        for column in read_columns(plan, table.columns)
        if column.text is not None and _is_open(plan, column.spec)
    ]
    has_dates = any(column.spec.type in ("date", "timestamp") for column in columns)
    american = has_dates and looks_american(survey(table).samples)
    verdicts = judge(
        table,
        {column.source: column.text for column in columns if column.text is not None},
        {column.source: [column.kind] for column in columns if column.kind},
        {column.source: replace(_context(plan, column.source, earlier), american=american) for column in columns},
    )
    plan = plan.model_copy(deep=True)
    for name, verdict in verdicts.items():
        if unsettled := verdict.settings.get("ambiguous"):
            raise plan.error(("columns", name), f"is ambiguous: {verdict.note}. {_ADVICE[unsettled]}.")
        for setting in _SETTINGS:
            if verdict.settings.get(setting) and not getattr(plan.columns[name], setting):
                setattr(plan.columns[name], setting, verdict.settings[setting])
    return plan


def _context(plan: Plan, name: str, earlier: Plan | None) -> Context:
    before = earlier.columns.get(name, Column()) if earlier else Column()
    orders = ["day" if one[0] == "d" else "month" for one in before.formats or () if swapped(one) != one]
    known = {"decimal": before.decimal if before.decimal != "either" else None, "order": next(iter(orders), None)}
    settled = {} if before.assumed else {subject: answer for subject, answer in known.items() if answer}
    return Context(name, LOCALES.get(plan.locale or ""), settled, stated=plan.columns[name].model_dump())


def _is_open(plan: Plan, spec: Column) -> bool:
    """Under `drift`, an integer with no decimal mark had no separators. Unless a locale settles them, it gets none."""
    family = (spec.type or "").partition("(")[0]
    if family in ("date", "timestamp"):
        return not spec.formats
    grouped = family == "integer" and bool(plan.locale or not plan.stop_if.drift)
    return not spec.decimal and (family in ("decimal", "double") or grouped)
