"""Find or start a Spark session."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from pyspark.sql import SparkSession

from lakewash.errors import UsageError

_DELTA = {
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
}


def is_table_name(name: str) -> bool:
    return bool(re.fullmatch(r"\w+(\.\w+){0,3}", name))


def in_active_catalog(name: str) -> bool:
    active = SparkSession.getActiveSession()
    return active is not None and is_table_name(name) and name.count(".") < 2 and active.catalog.tableExists(name)


def session(master: str | None) -> SparkSession:
    """The active one; else one with Delta on `master`, which by default is this machine."""
    if active := SparkSession.getActiveSession():
        return active
    if master and master.startswith("sc://"):
        return SparkSession.builder.remote(master).getOrCreate()
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        raise UsageError("The Spark engine needs Java: install a JDK 17 or 21, and put java on the PATH.")
    try:
        from delta import configure_spark_with_delta_pip
    except ImportError:
        raise UsageError(
            "Starting Spark needs delta-spark: in a clone of lakewash, run pip install '.[spark]'."
        ) from None
    builder = (
        SparkSession.builder.appName("lakewash").master(master or "local[*]").config(map={**_DELTA, **_sized(master)})
    )
    with _stdout_to_stderr():
        started = configure_spark_with_delta_pip(builder).getOrCreate()
    started.sparkContext.setLogLevel("ERROR")
    return started


def _sized(master: str | None) -> dict[str, str]:
    """Spark's defaults suit a cluster. On one machine, they make hundreds of tiny tasks and give the JVM 1 GB."""
    if master and not master.startswith("local"):
        return {}
    return {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "4g",
        "spark.sql.shuffle.partitions": str(2 * (os.cpu_count() or 2)),
        "spark.databricks.delta.snapshotPartitions": "1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """The JVM inherits this, so that nothing it prints lands in a JSON document."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)
