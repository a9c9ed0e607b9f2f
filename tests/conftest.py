import os
import shutil

import pytest
from engines import Polars, Spark
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    if not (shutil.which("java") or os.environ.get("JAVA_HOME") or os.environ.get("CI")):
        pytest.skip("Spark needs Java")
    from pyspark.sql import SparkSession

    session = (
        SparkSession.builder.master("local[2]")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.driver.memory", "2g")
        .config("spark.sql.shuffle.partitions", "2")
        .config("spark.sql.session.timeZone", "America/Sao_Paulo")  # No result may depend on it.
        .config("spark.sql.warehouse.dir", str(tmp_path_factory.mktemp("warehouse")))
        .getOrCreate()
    )
    session.sparkContext.setLogLevel("OFF")
    yield session
    session.stop()


@pytest.fixture(params=["spark", "spark-ansi"])
def spark_engine(request, spark, tmp_path):
    spark.conf.set("spark.sql.ansi.enabled", request.param == "spark-ansi")
    return Spark(spark, tmp_path)


@pytest.fixture(params=["polars", "spark", "spark-ansi"])
def engine(request, tmp_path):
    """Runs a test on Polars, and on Spark with ANSI off and on."""
    if request.param == "polars":
        return Polars()
    spark = request.getfixturevalue("spark")
    spark.conf.set("spark.sql.ansi.enabled", request.param == "spark-ansi")
    return Spark(spark, tmp_path)


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
