"""Run notebooks as Fabric would, on local Spark with Delta, in a process that cannot import lakewash.

The lakehouse is a folder: its Delta tables under `Tables/` make the catalog, and `Files/` is beside them.
"""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

LOCAL = {
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.memory": "3g",
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.session.timeZone": "America/Sao_Paulo",  # No result may depend on it.
    "spark.databricks.delta.snapshotPartitions": "1",
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": "2",  # Or a VACUUM lists its files in 10,000 tasks.
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
}
QUICK_START = {
    # The quick compiler alone gets a code cache of 48 MB, which Spark soon fills; all that follows is then interpreted.
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=512m "
    "-XX:+UseSerialGC -Xms1500m -Xmn700m -XX:MetaspaceSize=400m "
    "-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote",
    "spark.sql.codegen.cache.maxEntries": "5000",
    "spark.sql.ui.explainMode": "simple",  # Spark describes every query for its web page, even with that turned off.
    "spark.python.sql.dataFrameDebugging.enabled": "false",
}
UNCOMPILED = {
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.adaptive.enabled": "false",
}
"""A load is hundreds of queries. On a few rows, Spark runs them a quarter faster if it does not compile them."""


def local_spark(warehouse, master="local[2]", **more):
    from delta import configure_spark_with_delta_pip
    from pyspark.sql import SparkSession

    os.environ["PYSPARK_PYTHON"] = sys.executable  # Or the workers take whichever Python is on the PATH.
    builder = SparkSession.builder.master(master).config(map=LOCAL | {"spark.sql.warehouse.dir": str(warehouse)} | more)
    session = configure_spark_with_delta_pip(builder).getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    return session


@dataclass
class Ran:
    exit_value: str | None
    error: str | None
    displayed: list[list[dict]]

    @property
    def summary(self):
        assert self.error is None, self.error
        return json.loads(self.exit_value)


class Host:
    """One Spark session serves every notebook that is run. Use it as a context manager."""

    def __init__(self, lakehouse, quick=True):
        self.lakehouse = Path(lakehouse).resolve()
        (self.lakehouse / "Tables").mkdir(parents=True, exist_ok=True)
        command = [sys.executable, __file__, json.dumps(QUICK_START | UNCOMPILED if quick else {})]
        self.process = subprocess.Popen(
            command, cwd=self.lakehouse, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def run(self, notebook, **parameters):
        """`notebook` is a path, or the text of an .ipynb file."""
        text = notebook.read_text(encoding="utf-8") if isinstance(notebook, Path) else notebook
        print(json.dumps({"notebook": json.loads(text), "parameters": parameters}), file=self.process.stdin, flush=True)
        return Ran(**json.loads(self.process.stdout.readline()))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate()


class Exit(BaseException):
    pass


def leave(value):
    raise Exit(value)


def execute(spark, notebook, parameters):
    for log in [*Path("Tables").glob("*/_delta_log"), *Path("Tables").glob("*/*/_delta_log")]:
        *schema, name = log.parts[1:-1]
        for one in schema:
            spark.sql(f"CREATE SCHEMA IF NOT EXISTS {one} LOCATION '{Path('Tables', one).resolve()}'")
        if not spark.catalog.tableExists(table := ".".join([*schema, name])):
            spark.sql(f"CREATE TABLE {table} USING delta LOCATION '{log.parent.resolve()}'")
    displayed = []
    scope = {
        "__name__": "__main__",
        "spark": spark,
        "display": lambda frame: displayed.append(
            [json.loads(row[0]) for row in frame.selectExpr("to_json(struct(*))").collect()]
        ),
        "notebookutils": SimpleNamespace(notebook=SimpleNamespace(exit=leave)),
    }
    try:
        for cell in notebook["cells"]:
            source = "".join(cell["source"])
            if cell["cell_type"] == "code" and not source.startswith("%%configure"):
                exec(compile(source, cell["id"], "exec"), scope)
                scope |= parameters if "parameters" in cell["metadata"].get("tags", []) else {}
    except Exit as stop:
        return Ran(stop.args[0], None, displayed)
    except Exception as error:
        return Ran(None, f"{type(error).__name__}: {error}", displayed)
    return Ran(None, None, displayed)


if __name__ == "__main__":
    sys.modules["lakewash"] = None
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    session = local_spark(Path("Tables").resolve(), **json.loads(sys.argv[1]))
    for line in sys.stdin:
        print(json.dumps(vars(execute(session, **json.loads(line)))), file=replies, flush=True)
    session.stop()
