"""Run a build file. Each table records what it was made from, so a build that is cut short is completed by the next."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from os import PathLike, fspath
from typing import Any

from lakewash import progress
from lakewash.building.bronze import list_bronze
from lakewash.building.model import BuildFile
from lakewash.building.planning import saved_plan
from lakewash.building.silver import BuildContext, build_silver
from lakewash.errors import LakewashError
from lakewash.gold.star import Star
from lakewash.runs.opening import Engine, uses_spark
from lakewash.runs.papers import Reporter
from lakewash.runtime.tables import OUTPUTS
from lakewash.storage.factory import Destination, is_catalog, open_store
from lakewash.storage.store import Store
from lakewash.storage.temporary import temporary_folder


def build(
    path: str | PathLike[str],
    out: str | PathLike[str] | None,
    engine: Engine,
    replace: bool,
    purge: bool,
    report: Reporter,
) -> dict[str, Any]:
    """Bring every table of a build file up to date, and return the summary. `out` replaces both of its lakehouses."""
    file, star = BuildFile.load(path), Star(replace, purge)
    plans = {name: saved_plan(file, name) for name in file.silver}
    file.check_keys_are_unmasked(plans)
    silver = _lakehouse(file, file.lakehouse.silver, out)
    gold = _lakehouse(file, file.lakehouse.gold or file.lakehouse.silver, out)
    with ExitStack() as stack:
        scratch = stack.enter_context(temporary_folder())
        spark = None
        if uses_spark(engine):
            from lakewash.engines.spark_session import session
            from lakewash.runs.on_spark import using_spark

            stack.enter_context(using_spark(engine.master))
            spark = session(engine.master)
        context = BuildContext(file, engine, scratch, replace, purge, report)
        sources = {name: list_bronze(file.place(spec.source), scratch) for name, spec in file.silver.items()}

        def store_of(lakehouse: str, name: str, own_path: str | None, outputs: Sequence[str]) -> Store[Any]:
            destination = Destination(lakehouse, name, path=own_path and file.place(own_path), outputs=outputs)
            return open_store(destination, spark or scratch, [source.place for source in sources.values()])

        for name, spec in file.silver.items():
            with _naming_errors(name, star):
                store = store_of(silver, name, spec.path, OUTPUTS)
                star.silver(store, build_silver(context, name, plans[name], sources[name], store))
        for method, name, own_path, arguments in file.gold(plans.values()):
            with _naming_errors(name, star):
                progress.stage(f"Building {name}")
                getattr(star, method)(name, store_of(gold, name, own_path, [""]), **arguments)
    return star.summary()


def _lakehouse(file: BuildFile, written: str, out: str | PathLike[str] | None) -> str:
    """The lakehouse to use for one that is written in the build file."""
    if out:
        return fspath(out)
    return written if is_catalog(written) else file.place(written)


@contextmanager
def _naming_errors(name: str, star: Star) -> Iterator[None]:
    """Make an error say which table it is about, and which tables were written before it."""
    try:
        yield
    except LakewashError as error:
        message = f"Cannot build {name}. {error}"
        written = [built.table for built in star.built if built.status != "unchanged"]
        if written:
            message += f"\nBefore that, this build wrote {', '.join(written)}."
        error.args = (message,)
        raise
