"""Propose a plan from a table's evidence."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from lakewash import expr as ex
from lakewash.compiler.compile import compile_plan
from lakewash.compiler.duplicates import treat_duplicates
from lakewash.compiler.metrics import ROWS
from lakewash.engines.table import Table
from lakewash.errors import UsageError
from lakewash.plan import Column, Limits, Outliers, Plan
from lakewash.plan.fields import nearest
from lakewash.plan.suggestions import WAITING
from lakewash.profiling.detection import detect
from lakewash.profiling.keys import find_key
from lakewash.profiling.survey import FEW, survey
from lakewash.reserved import ROW, SOURCE_FILE, UNPARSED
from lakewash.rules import names
from lakewash.rules.hints import names_label
from lakewash.rules.kinds import kind_of
from lakewash.rules.locales import LOCALES
from lakewash.rules.verdicts import Verdict, unsettled


@dataclass(frozen=True)
class Proposal:
    plan: Plan
    roles: dict[str, str]


def propose(
    table: Table[Any], start: Plan, key: Sequence[str] = (), doubted: Collection[str] = (), native: Collection[str] = ()
) -> Proposal:
    """`start` gives what is already known: the table's name, the locale and how the source was read.

    In the `doubted` columns the reader met text that the numbers beside it cannot settle. In the `native` ones it
    wrote the decimal marks itself.
    """
    from lakewash.profiling.suggestions import suggest

    plan = start.model_copy(deep=True)
    columns = {name: one for name, one in table.columns.items() if name not in (UNPARSED, SOURCE_FILE, ROW)}
    seen = survey(table)
    samples, texts = seen.samples, [name for name, one in columns.items() if one.type == ex.TEXT]
    detected = detect(table, seen, texts, LOCALES.get(plan.locale or ""), native)
    detected |= {name: unsettled("decimal", "the numbers beside these were written another way") for name in doubted}
    verdicts = {
        name: detected.get(name) or _typed(name, one.type, [*seen.oddities.get(name, ())])
        for name, one in columns.items()
    }
    for name, verdict in verdicts.items():
        plan.columns[name] = Column(**verdict.settings)
        if verdict.note:
            plan.note(("columns", name), verdict.note)

    program = compile_plan(plan, table.columns)
    found = find_key(table, program, samples, [_column_named(name, plan) for name in key])
    plan.duplicates = found.duplicates
    plan.note(("duplicates",), found.note)
    roles = {name: verdict.role for name, verdict in verdicts.items()}
    roles |= {name: "identifier" for name in found.duplicates.key if roles[name] in ("text", "code", "number")}
    for name in columns:
        _add_flags(plan, name, roles, samples.get(name, []))

    malformed = ex.count(ex.present(table.columns[UNPARSED])) if UNPARSED in table.columns else ex.lit(0)
    rows, rejected = table.measure({"rows": ROWS, "malformed": malformed}).values()
    invalid = max((verdict.invalid for verdict in verdicts.values()), default=0)
    plan.stop_if = Limits(rejected=_limit(rejected + found.exact, rows), invalid=_limit(invalid, rows), drift=True)
    treat_duplicates(program)  # So that exact repeats are no evidence.
    plan.suggestions = suggest(table, program, roles)
    plan.note(("suggestions",), WAITING)
    return Proposal(plan, roles)


def _typed(name: str, of: ex.Type, markers: list[str]) -> Verdict:
    number = "code" if of.family == "integer" and names_label(name) else "number"
    role = number if of.numeric else "date" if of.temporal else of.family
    return Verdict(role, {"type": None if of.opaque or of.narrow else str(of), "missing": markers})


def _column_named(name: str, plan: Plan) -> str:
    for source in plan.columns:
        if name.strip().lower() in (source.lower(), names.column_name(source).lower()):
            return source
    raise UsageError(f"The key names {name}, which is not a column. {nearest(name, [*plan.columns])}")


def _add_flags(plan: Plan, name: str, roles: dict[str, str], values: list[str]) -> None:
    """A table that already has a column's flag does not get a second."""
    booleans = {other for other, role in roles.items() if role == "boolean"}
    spec, prefix = plan.columns[name], names.column_name(name)
    indicator = len(values) >= FEW and set(values) <= {"0", "1"}
    if roles[name] == "number" and not indicator and f"{prefix}_outlier_flag" not in booleans:
        spec.outliers = Outliers(k=1.5)
    if (kind := kind_of(spec.type)) and kind.personal and f"{prefix}_{kind.flag}" in booleans:
        spec.flag = False


def _limit(count: int, rows: int) -> str | None:
    """Today's share, plus five points, plus the swing that chance gives a table of this size."""
    share = 100 * count / max(rows, 1)
    limit = 5 * math.ceil(min(share + 5 + 150 / math.sqrt(max(rows, 1)), (share + 100) / 2) / 5)
    return f"{limit}%" if limit < 100 else None
