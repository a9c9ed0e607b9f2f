"""The plans of a build's silver tables."""

from lakewash.building.model import BuildFile
from lakewash.expr import Type
from lakewash.plan import Plan, Read
from lakewash.runs.opened import Opened
from lakewash.runs.opening import Engine, opened
from lakewash.runs.planning import Options, plan_to_use, proposal, with_options
from lakewash.storage.sources.failures import MissingError


def saved_plan(file: BuildFile, name: str) -> Plan | None:
    return Plan.load(path) if (path := file.plan_file(name)).exists() else None


def propose_plan(file: BuildFile, name: str, source: Opened) -> Plan:
    """It is saved before anything is written, so that a table never lacks its plan."""
    start = with_options(None, Options(name, file.silver[name].key, file.locale))
    proposal(source, start).plan.save(path := file.plan_file(name))
    return Plan.load(path)


def plan_for_notebook(file: BuildFile, name: str) -> tuple[Plan, Plan, dict[str, Type] | None]:
    """As it is saved, as it is used, and the types of the source's columns. A saved plan can do without the source."""
    saved = saved_plan(file, name)
    try:
        with opened(file.place(file.silver[name].source), saved.read if saved else Read(), Engine("polars")) as source:
            saved = saved or propose_plan(file, name, source)
            types = {column: one.type for column, one in source.table.columns.items()}
            return saved, plan_to_use(source, saved.checked_copy(), True), types
    except MissingError:
        if saved is None:
            raise
        return saved, saved, None
