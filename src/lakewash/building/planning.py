"""The plans of a build's silver tables."""

from lakewash.building.model import BuildFile
from lakewash.plan import Plan
from lakewash.runs.opened import Opened
from lakewash.runs.planning import Options, proposal, with_options


def saved_plan(file: BuildFile, name: str) -> Plan | None:
    return Plan.load(path) if (path := file.plan_file(name)).exists() else None


def propose_plan(file: BuildFile, name: str, source: Opened) -> Plan:
    """It is saved before anything is written, so that a table never lacks its plan."""
    start = with_options(None, Options(name, file.silver[name].key, file.locale))
    proposal(source, start).plan.save(path := file.plan_file(name))
    return Plan.load(path)
