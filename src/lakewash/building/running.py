"""Run a build file. Each table records what it was made from, so a build that is cut short is completed by the next."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from os import PathLike, fspath
from typing import Any

from lakewash import progress
from lakewash.building.bronze import list_bronze
from lakewash.building.model import BuildFile
from lakewash.building.places import Places
from lakewash.building.planning import saved_plan
from lakewash.building.silver import Job, build_silver
from lakewash.errors import LakewashError
from lakewash.gold.star import Star
from lakewash.runs.opening import Engine, uses_spark
from lakewash.runs.papers import Reporter
from lakewash.storage.lakehouse import CATALOG, OUTPUTS
from lakewash.storage.temporary import temporary_folder


def build(
    path: str | PathLike[str],
    out: str | PathLike[str] | None,
    engine: Engine,
    replace: bool,
    purge: bool,
    report: Reporter,
) -> dict[str, Any]:
    """`out` takes the place of both of the file's lakehouses."""
    file, star = BuildFile.load(path), Star(replace, purge)
    plans = {name: saved_plan(file, name) for name in file.silver}
    silver, gold = (
        fspath(out) if out else one if one.partition(":")[0] == CATALOG else file.place(one)
        for one in (file.lakehouse.silver, file.lakehouse.gold or file.lakehouse.silver)
    )
    with ExitStack() as stack:
        scratch = stack.enter_context(temporary_folder())
        if uses_spark(engine):
            from lakewash.runs.on_spark import using_spark

            stack.enter_context(using_spark(engine.master))
        job = Job(file, engine, scratch, replace, purge, report)
        sources = {name: list_bronze(file.place(spec.source), scratch) for name, spec in file.silver.items()}
        places = Places(engine, scratch, [*sources.values()])
        for name, spec in file.silver.items():
            with _making(name, star):
                store = places.store(silver, name, spec.path and file.place(spec.path), OUTPUTS)
                star.silver(store, build_silver(job, name, plans[name], sources[name], store))
        for method, name, own, arguments in file.gold(plans.values()):
            with _making(name, star):
                progress.stage(f"Building {name}")
                getattr(star, method)(name, places.store(gold, name, own and file.place(own), [""]), **arguments)
    return star.summary()


@contextmanager
def _making(name: str, star: Star) -> Iterator[None]:
    """An error says which table it is about, and that it did not undo those before it."""
    try:
        yield
    except LakewashError as error:
        written = ", ".join(one.table for one in star.built if one.status != "unchanged")
        error.args = (f"Cannot build {name}. {error}" + f"\nBefore that, this build wrote {written}." * bool(written),)
        raise
