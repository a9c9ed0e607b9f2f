"""The runs that only look at a source: profile, propose and update."""

import math
import re
from dataclasses import replace

from lakewash.errors import DataError, UsageError
from lakewash.pipeline.running import run
from lakewash.plan import Limits, Plan, Read
from lakewash.profiling import updating
from lakewash.profiling.completing import complete
from lakewash.profiling.describing import Profile, describe, sample_rows
from lakewash.runs.opening import Engine, opened
from lakewash.runs.planning import Options, proposal, with_options
from lakewash.runs.summary import all_findings


def propose(location: object, options: Options) -> Plan:
    start = with_options(None, options)
    with opened(location, start.read, options.engine) as source:
        return proposal(source, start).plan


def update(location: object, plan: Plan) -> tuple[Plan, list[str]]:
    """The file is read as the plan says or, if that no longer fits, as it is now saved."""
    start = Plan(version=1, locale=plan.locale)
    try:
        with opened(location, plan.read, Engine()) as source:
            return updating.update(plan, proposal(source, start).plan)
    except DataError:
        with opened(location, Read(), Engine()) as source:
            return updating.update(plan, proposal(source, start).plan)


def profile(location: object, plan: Plan | None, options: Options, sample: int | str | None) -> Profile:
    start = with_options(plan, options)
    with opened(location, start.read, options.engine) as source:
        total = source.table.count()
        if (size := _sample_size(sample, total)) < total:
            source = replace(source, table=source.table.sample(size))
        proposed = proposal(source, start if plan is None else Plan(version=1, locale=start.locale))
        used = complete(source.table, start) if plan else proposed.plan
        used.stop_if = used.stop_if if plan else Limits()
        outcome = run(source.table, used, personal=True, counts_only=True)
        return Profile(
            name=used.table or source.source.name,
            rows=outcome.counts["rows_in"],
            sampled_from=total if size < total else None,
            columns=describe(source.table, outcome, proposed.roles),
            sample=sample_rows(source.table, outcome),
            findings=all_findings(source.source, outcome),
        )


def _sample_size(sample: int | str | None, total: int) -> int:
    if sample is None:
        return total
    if not re.fullmatch(r"[0-9]+|[0-9]*\.?[0-9]+%", text := str(sample)) or not float(text.rstrip("%")):
        raise UsageError("--sample takes a number of rows, such as 10000, or a share, such as 5%.")
    return math.ceil(total * float(text[:-1]) / 100) if text.endswith("%") else int(text)
