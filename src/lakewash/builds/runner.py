"""Run a build file: its silver tables, then its dimensions, then its facts.

Each table records what it was made from, so a build that is cut short is completed by the next.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

from lakewash import progress
from lakewash.builds.bronze import list_bronze
from lakewash.builds.calendar import build_calendar
from lakewash.builds.dimension import build_dimension
from lakewash.builds.fact import build_fact
from lakewash.builds.file import BuildFile, Calendar, Dimension, Fact, GoldDefinition
from lakewash.builds.gold import ONLY_OUTPUT, Built, GoldTable, InputTable
from lakewash.builds.silver import BuildContext, build_silver, saved_plan
from lakewash.commands.artifacts import Reporter
from lakewash.commands.source import Engine, uses_spark
from lakewash.errors import LakewashError
from lakewash.files import temporary_folder
from lakewash.plan import Plan
from lakewash.runtime.tables import OUTPUTS
from lakewash.storage.factory import Destination, is_catalog, open_store
from lakewash.storage.store import Store

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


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
    file = BuildFile.load(path)
    plans = {name: saved_plan(file, name) for name in file.silver}
    file.check_keys_are_unmasked(plans)
    silver_lakehouse = _lakehouse(file, file.lakehouse.silver, out)
    gold_lakehouse = _lakehouse(file, file.lakehouse.gold or file.lakehouse.silver, out)
    with temporary_folder() as scratch, _spark_session(engine) as spark:
        star = Star(BuildContext(file, engine, scratch, replace, purge, report, unmask), spark)
        star.build_silver_tables(plans, silver_lakehouse)
        star.build_gold_tables(file.gold(plans.values()), gold_lakehouse)
    return star.summary()


class Star:
    """The tables of one build. Each is made after those that it needs, and is then an input for the rest."""

    def __init__(self, context: BuildContext, spark: "SparkSession | None") -> None:
        self.context = context
        self.file = context.file
        self.spark = spark
        self.sources = {
            name: list_bronze(self.file.place(spec.source), context.scratch) for name, spec in self.file.silver.items()
        }
        self.built: list[Built] = []
        self.inputs: dict[str, InputTable] = {}

    def build_silver_tables(self, plans: Mapping[str, Plan | None], lakehouse: str) -> None:
        """Clean each source into its silver table. One that has no plan yet gets a proposed one."""
        for name, spec in self.file.silver.items():
            with self._naming_errors(name):
                store = self._open_store(lakehouse, name, spec.path, OUTPUTS)
                self.built.append(build_silver(self.context, name, plans[name], self.sources[name], store))
                self.inputs[name] = InputTable(name, store, "cleaned")

    def build_gold_tables(self, definitions: Sequence[GoldDefinition], lakehouse: str) -> None:
        """Build the calendars, dimensions and facts, in the order given."""
        for definition in definitions:
            name = definition.name
            with self._naming_errors(name):
                progress.stage(f"Building {name}")
                store = self._open_store(lakehouse, name, definition.path, [ONLY_OUTPUT])
                table = GoldTable(name, definition.kind, store, self.context.replace, self.context.purge)
                self.built.append(self._build_gold_table(table, definition))
                if not isinstance(definition, Fact):
                    self.inputs[name] = InputTable(name, store)

    def summary(self) -> dict[str, Any]:
        """What the build did with each table, as `--json` prints it."""
        status = "done" if self._written() else "unchanged"
        return {"status": status, "tables": [asdict(built) for built in self.built]}

    def _build_gold_table(self, table: GoldTable, definition: GoldDefinition) -> Built:
        match definition:
            case Calendar():
                return build_calendar(table, definition)
            case Dimension():
                return build_dimension(table, definition, self.inputs[definition.source])
            case Fact():
                return build_fact(table, definition, self.inputs)

    def _open_store(self, lakehouse: str, name: str, own_path: str | None, outputs: Sequence[str]) -> Store[Any]:
        """Open a table for writing. The store is told of every source, so that it can refuse to overwrite one."""
        destination = Destination(lakehouse, name, path=own_path and self.file.place(own_path), outputs=outputs)
        places = [source.place for source in self.sources.values()]
        return open_store(destination, self.spark or self.context.scratch, places)

    def _written(self) -> list[str]:
        return [built.table for built in self.built if built.status != "unchanged"]

    @contextmanager
    def _naming_errors(self, name: str) -> Iterator[None]:
        """Make an error say which table it is about, and which tables were written before it."""
        try:
            yield
        except LakewashError as error:
            message = f"Cannot build {name}. {error}"
            if self._written():
                message += f"\nBefore that, this build wrote {', '.join(self._written())}."
            error.args = (message,)
            raise


def _lakehouse(file: BuildFile, written: str, out: str | PathLike[str] | None) -> str:
    """The lakehouse to use for one that is written in the build file."""
    if out:
        return fspath(out)
    return written if is_catalog(written) else file.place(written)


@contextmanager
def _spark_session(engine: Engine) -> Iterator["SparkSession | None"]:
    """The session for a build on Spark. Any other build gets None, and does not import pyspark."""
    if not uses_spark(engine):
        yield None
        return
    from lakewash.commands.spark_source import using_spark
    from lakewash.engines.spark_session import session

    with using_spark(engine.master):
        yield session(engine.master)
