"""Run a build file: its silver tables, then its dimensions, then its facts."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from os import PathLike, fspath
from typing import Any

from lakewash import progress
from lakewash.builds.bronze import list_bronze
from lakewash.builds.calendar import calendar
from lakewash.builds.dimension import dimension
from lakewash.builds.fact import fact
from lakewash.builds.file import BuildFile
from lakewash.builds.gold import Built, Gold, Input
from lakewash.builds.silver import BuildContext, build_silver, saved_plan
from lakewash.commands.artifacts import Reporter
from lakewash.commands.source import Engine, uses_spark
from lakewash.errors import LakewashError
from lakewash.files import temporary_folder
from lakewash.runtime.tables import OUTPUTS, Tables
from lakewash.storage.factory import Destination, is_catalog, open_store
from lakewash.storage.store import Store

# The tables of one build, each made after those that it needs.


@dataclass
class Star:
    replace: bool = False
    purge: bool = False
    built: list[Built] = field(default_factory=list)
    inputs: dict[str, Input] = field(default_factory=dict)

    def silver(self, tables: Tables[Any], built: Built) -> None:
        self.built.append(built)
        self.inputs[built.table] = Input(built.table, tables, "cleaned")

    def dimension(self, name: str, tables: Tables[Any], *, source: str, **spec: Any) -> None:
        self.built.append(dimension(self._gold(name, "dimension", tables), self.inputs[source], **spec))
        self.inputs[name] = Input(name, tables)

    def calendar(self, name: str, tables: Tables[Any], **spec: str) -> None:
        self.built.append(calendar(self._gold(name, "calendar", tables), **spec))
        self.inputs[name] = Input(name, tables)

    def fact(
        self, name: str, tables: Tables[Any], *, source: str, lookups: Sequence[Mapping[str, Any]], **spec: Any
    ) -> None:
        keys = [(self.inputs[one["dimension"]], one["columns"], one.get("name")) for one in lookups]
        self.built.append(fact(self._gold(name, "fact", tables), self.inputs[source], keys, **spec))

    def summary(self) -> dict[str, Any]:
        changed = any(one.status != "unchanged" for one in self.built)
        return {"status": "done" if changed else "unchanged", "tables": [asdict(one) for one in self.built]}

    def _gold(self, name: str, kind: str, tables: Tables[Any]) -> Gold:
        return Gold(name, kind, tables, self.replace, self.purge)


# Run a build file. Each table records what it was made from, so a build that is cut short is completed by the next.


def build(
    path: str | PathLike[str],
    out: str | PathLike[str] | None,
    engine: Engine,
    replace: bool,
    purge: bool,
    report: Reporter,
    unmask: bool = False,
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
            from lakewash.commands.spark_source import using_spark
            from lakewash.engines.spark_session import session

            stack.enter_context(using_spark(engine.master))
            spark = session(engine.master)
        context = BuildContext(file, engine, scratch, replace, purge, report, unmask)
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
