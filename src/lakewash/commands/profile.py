"""The runs that only look at a source: profile, propose and update."""

import math
import re
from dataclasses import replace
from pathlib import Path

from lakewash import progress
from lakewash.commands.plans import Options, plan_to_use, proposal, with_options
from lakewash.commands.source import Engine, open_on_engine
from lakewash.commands.summary import all_findings, summarise
from lakewash.compiler.execution import run
from lakewash.errors import DataError, PlanError, UsageError
from lakewash.expr import Type
from lakewash.plan import Limits, Plan, Read
from lakewash.profiling import plan_update
from lakewash.profiling.completion import complete
from lakewash.profiling.profile import Profile, describe, disclosed, sample_rows
from lakewash.rules.names import table_name
from lakewash.storage.lakehouse import DEFAULT_SCHEMA


def propose(location: object, options: Options) -> Plan:
    start = with_options(None, options)
    with open_on_engine(location, start.read, options.engine) as source:
        return proposal(source, start).plan


def update(location: object, plan: Plan, encoding: str | None = None) -> tuple[Plan, list[str]]:
    """The file is read as the plan says or, if that no longer fits, as it is now saved."""
    if encoding:
        plan = with_options(plan, Options(encoding=encoding))
    try:
        return _updated(location, plan, plan.read)
    except DataError:
        return _updated(location, plan, Read(encoding=encoding))


def _updated(location: object, plan: Plan, read: Read) -> tuple[Plan, list[str]]:
    with open_on_engine(location, read, Engine()) as source:
        fresh = proposal(source, Plan(version=1, locale=plan.locale)).plan
        updated, told = plan_update.update(plan, fresh, misread=read != plan.read)
        try:
            used = plan_to_use(source, updated.checked_copy(), True)
            run(source.table, used, counts_only=True, unmask=True).stop_if_broken()
        except (DataError, PlanError) as error:
            told += [f"still stops: {line}" for line in str(error).splitlines() if not line.startswith("Nothing was")]
    return updated, told


def profile(location: object, plan: Plan | None, options: Options, sample: int | str | None) -> Profile:
    start = with_options(plan, options)
    with open_on_engine(location, start.read, options.engine) as source:
        total = source.table.count()
        if (size := _sample_size(sample, total)) < total:
            source = replace(source, table=source.table.sample(size))
        proposed = proposal(source, start if plan is None else Plan(version=1, locale=start.locale))
        used = complete(source.table, start) if plan else proposed.plan
        used.stop_if = used.stop_if if plan else Limits()
        outcome = run(source.table, used, counts_only=True, sampled=True)
        name = used.table or source.source.name
        progress.stage("Describing")
        found = Profile(
            name=name,
            rows=outcome.counts["rows_in"],
            sampled_from=total if size < total else None,
            columns=describe(source.table, outcome, proposed.roles),
            sample=sample_rows(source.table, outcome),
            findings=all_findings(source.source, outcome),
            outlook=summarise("checked", name, source.source, replace(outcome, unmask=True)),
        )
        summary = summarise("checked", name, source.source, outcome)
        return replace(found, masked=disclosed(found, outcome.disclosure, summary))


def _sample_size(sample: int | str | None, total: int) -> int:
    if sample is None:
        return total
    if not re.fullmatch(r"[0-9]+|[0-9]*\.?[0-9]+%", text := str(sample)) or not float(text.rstrip("%")):
        raise UsageError("--sample takes a number of rows, such as 10000, or a share, such as 5%.")
    return math.ceil(total * float(text[:-1]) / 100) if text.endswith("%") else int(text)


def plan_for_notebooks(
    location: str | None, plan: Plan | None, options: Options, table: str | None
) -> tuple[Plan, dict[str, Type] | None, str]:
    """The plan, the types of the source's columns if there is a source, and the table that the notebooks read."""
    start = with_options(plan, options)
    if table and not re.fullmatch(r"(\w+\.)?\w+", table, re.ASCII):
        raise UsageError("--table takes NAME or SCHEMA.NAME, in ASCII letters, digits and underscores.")
    if location is None:
        if not (plan and (name := table or start.table)):
            raise UsageError("Give a SOURCE, or --plan FILE with a table in it or in --table.")
        return start, None, name
    with open_on_engine(location, start.read, options.engine) as source:
        used = plan_to_use(source, start, plan is not None)
        types = {name: column.type for name, column in source.table.columns.items()}
    name = table_name(source.source.name)
    folder = Path(location).resolve().parent
    schema = folder.name if folder.parent.name == "Tables" and folder.name != DEFAULT_SCHEMA else None
    if table and not plan:
        used.table = table.rpartition(".")[2].lower()
    return used, types, table or (f"{schema}.{name}" if schema else name)
