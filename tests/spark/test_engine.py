"""The Spark engine, through the API and the command, on real Delta tables."""

import json
import socket
import subprocess
import sys
from datetime import UTC, datetime
from decimal import Decimal

import polars as pl
import pytest
from builds import SMALL, bronze, build, small, statuses
from deltalake import DeltaTable
from notebook_host import LOCAL, QUICK_START, UNCOMPILED
from tools import EXAMPLES, ROOT, lakewash, plan, read_table, same_rows, write

import lakewash as lw
from lakewash.compiler.compile import compile_plan
from lakewash.compiler.execution import run
from lakewash.compiler.outputs import outputs
from lakewash.engines.spark import SparkTable
from lakewash.engines.table import expressions
from lakewash.expr import FALSE
from lakewash.expr.stages import Stages
from lakewash.runtime.spark import SETTINGS, add_columns, quantiles

CLIENTES = EXAMPLES / "clientes.csv"
OUTPUTS = ("cleaned", "rejects", "changes")


def tables(name):
    return [read_table(f"lakehouse/Tables/{name}_{output}") for output in OUTPUTS]


def test_each_engine_reads_and_overwrites_the_others_tables_with_the_same_rows(spark, here):
    before = {key: spark.conf.get(key, None) for key in SETTINGS}
    on_polars = lakewash("clean", CLIENTES, "--json").json
    expected = tables("clientes")
    assert spark.read.format("delta").load(str(here / on_polars["tables"]["cleaned"])).count() == 300
    on_spark = lakewash("clean", CLIENTES, "--engine", "spark", "--json").json
    for found, table in zip(tables("clientes"), expected, strict=True):
        same_rows(found, table)
    assert (on_spark["findings"], on_spark["columns"]) == (on_polars["findings"], on_polars["columns"])
    assert lw.Plan.load(on_spark["plan"]).to_dict() == lw.Plan.load(on_polars["plan"]).to_dict()
    assert DeltaTable(on_spark["tables"]["cleaned"]).protocol().min_reader_version == 1
    assert lakewash("clean", CLIENTES).code == 0
    assert DeltaTable(on_spark["tables"]["cleaned"]).version() == 2
    assert {key: spark.conf.get(key, None) for key in SETTINGS} == before


def test_a_dataframe_is_profiled_and_comes_back_as_one(spark, here):
    frame = spark.sql(
        "SELECT * FROM VALUES ('1,5', TIMESTAMP_NTZ '1890-03-02 08:00:00', NULL, named_struct('a b', map(1, 'x'))), "
        "('N/A', NULL, NULL, NULL), ('2', NULL, NULL, NULL) AS t(`Importe (€)`, t, nothing, nested)"
    )
    assert lw.profile(frame).columns[0].statistics["median"] == "1.75"
    result = lw.clean(frame, out="lakehouse", table="t")
    assert result.changes.select("before").collect()[0][0] == "N/A"
    row = read_table("lakehouse/Tables/t_cleaned").sort("_row").row(0)
    assert row[:3] == (Decimal("1.5"), datetime(1890, 3, 2, 8, tzinfo=UTC), None)
    assert "a_b" in row[3]


def test_a_catalog_table_is_cleaned_beside_itself_and_appended_to(spark, here):
    spark.sql("CREATE SCHEMA sur")
    spark.sql(
        "CREATE TABLE sur.v USING delta AS SELECT * FROM VALUES ('1', '1,5'), ('1', '1,5'), ('2', '2') AS t(id, x)"
    )
    assert lakewash("clean", "sur.v", "--key", "id", "--json").json["tables"]["cleaned"] == "sur.v_cleaned"
    more = spark.sql("SELECT * FROM VALUES ('2', '2'), ('2', '3'), ('3', '4') AS t(id, x)")
    with pytest.raises(lw.UsageError, match="--append"):
        lw.clean(more, out="catalog:sur", table="v")
    appending = plan(
        'columns: {id: {type: integer}, x: {type: "decimal(18,1)", outliers: {}}}\nduplicates: {key: id, keep: distinct}'
    )
    assert lw.clean(more, appending, out="catalog:sur", table="v", append=True).summary["rows_rejected"] == 1
    assert [row[0] for row in spark.sql("SELECT x FROM sur.v_cleaned WHERE _row IS NOT NULL ORDER BY x").collect()] == [
        1.5,
        2,
        3,
        4,
    ]
    assert lw.clean(more, appending, out="catalog:sur", table="v", append=True).summary["status"] == "unchanged"
    with pytest.raises(lw.UsageError, match="is the source"):
        lw.clean("sur.v_cleaned", out="catalog", table="v", replace=True)


def test_a_build_to_a_new_schema_of_the_catalog(spark, here):
    small(file=SMALL.replace(", partition_by: [part]", ""))
    bronze("1", "1,a,Zoe,Lugo,1", "1,a,Zoe,Lugo,1")
    assert statuses(build("spark", out="catalog:nuevo")) == "written written written"
    star = spark.sql("SELECT id, who_key, town FROM nuevo.fact JOIN nuevo.dim_who USING (who_key) ORDER BY id")
    assert [tuple(row) for row in star.collect()] == [(1, 1, "Lugo")]


def test_a_spark_failure_is_one_message_and_exit_3(spark, here):
    pl.DataFrame({"a": ["1"]}).write_delta("t")
    next(here.rglob("*.parquet")).write_bytes(b"not parquet")
    done = lakewash("clean", "t", "--engine", "spark")
    assert (done.code, done.err.startswith("Spark failed"), len(done.err.splitlines())) == (3, True, 1)


def test_quantiles_are_exact_where_the_sketch_is_not(spark):
    rows = spark.range(200_001).selectExpr("id * 7919 % 200001 AS x", "id % 3 AS tied", "CAST(NULL AS INT) AS nothing")
    wanted = {
        "q1": ("x", 0.25, False),
        "upper": ("x", 0.5, True),
        "tied": ("tied", 0.75, False),
        "none": ("nothing", 0.5, False),
    }
    assert quantiles(rows, wanted) == {"q1": 50_000, "upper": 100_000, "tied": 2, "none": None}


def wide(spark, columns):
    kinds = [
        '{type: "decimal(18,2)", decimal: ",", outliers: {bounds: [0, 9]}}',
        "{type: date, formats: [dd/MM/yyyy]}",
        "{type: spanish_id}",
    ]
    values = ["'1,5'", "'13/02/2024'", "'12345678Z'"]
    frame = spark.range(5).selectExpr(*(f"concat({values[i % 3]}, repeat(' ', id)) AS c{i}" for i in range(columns)))
    return frame, "columns:\n" + "".join(f"  c{i}: {kinds[i % 3]}\n" for i in range(columns))


def test_the_optimised_plan_grows_in_step_with_the_columns(spark):
    def size(columns):
        frame, body = wide(spark, columns)
        table = SparkTable(frame)
        wanted = expressions(outputs(compile_plan(plan(body), table.columns), FALSE).values())
        planned = add_columns(table._rows, Stages([], {}, wanted).definitions())._jdf.queryExecution().optimizedPlan()
        text = (
            planned.treeString(True, False, 10**6, False)
            if spark.version < "4"
            else planned.treeString(True, False, 10**6, False, False)
        )
        assert "Python" not in text
        return len(text)

    assert size(300) < 11.5 * size(30)


def test_the_number_of_jobs_does_not_grow_with_the_columns(spark):
    def jobs(columns):
        frame, body = wide(spark, columns)
        spark.sparkContext.setJobGroup(group := f"wide {columns}", "")
        run(SparkTable(frame), plan(body.replace("bounds: [0, 9]", "") + "duplicates: {}"))
        return len(spark.sparkContext.statusTracker().getJobIdsForGroup(group))

    assert jobs(12) == jobs(3)


SCRIPT = """
import json, sys
sys.path.insert(0, {tests!r})
import lakewash as lw
from notebook_host import QUICK_START, local_spark
from pyspark.sql import SparkSession
spark = {session}
frame = spark.range(0, 400, numPartitions=4).selectExpr("string(id % 300) AS id", "concat(id % 300, ',5') AS importe")
result = lw.clean(frame, out={out!r}, table="t", key=["id"])
print(json.dumps([result.summary["rows_out"], int(result.rejects.count()), str(result.data.selectExpr("sum(importe)").collect()[0][0])]))
"""


def in_another_process(session, out, then=""):
    script = SCRIPT.format(tests=str(ROOT / "tests"), session=session, out=out) + then
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False, timeout=240)
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads(done.stdout.splitlines()[-1])


def test_on_a_cluster_with_two_executors(java, here, monkeypatch):
    import pyspark

    monkeypatch.setenv("SPARK_HOME", pyspark.__path__[0])
    monkeypatch.setenv("SPARK_SCALA_VERSION", "2.12" if pyspark.__version__ < "4" else "2.13")
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    quick_executors = {"spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}
    session = f"local_spark({str(here)!r}, 'local-cluster[2,1,1024]', **QUICK_START | {quick_executors!r})"
    assert in_another_process(session, "lakehouse") == [300, 100, "45000.0"]
    assert read_table("lakehouse/Tables/t_cleaned").height == 300


def test_under_spark_connect(java, here, monkeypatch):
    import pyspark

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    version = pyspark.__version__
    packages = (
        "io.delta:delta-spark_4.1_2.13:4.2.0"
        if version >= "4"
        else f"io.delta:delta-spark_2.12:3.2.1,org.apache.spark:spark-connect_2.12:{version}"
    )
    server = {
        "spark.jars.packages": packages,
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(port),
        "spark.sql.warehouse.dir": str(here),
    }
    start = f"SparkSession.builder.master('local[2]').config(map={LOCAL | QUICK_START | UNCOMPILED | server!r}).getOrCreate()"
    command = [
        sys.executable,
        "-c",
        f"from pyspark.sql import SparkSession; {start}; print('ready', flush=True); input()",
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as running:
        assert "ready\n" in running.stdout
        client = f"SparkSession.builder.remote('sc://127.0.0.1:{port}').getOrCreate()"
        small()
        bronze("1", "1,a,Zoe,Lugo,1", "2,b,Ana,Vigo,2", "2,b,Ana,Vigo,2")
        building = "lw.build('lakehouse.yaml', out='catalog', engine='spark')"
        assert in_another_process(client, "catalog", then=building) == [300, 100, "45000.0"]
    star = read_table("fact").join(read_table("dim_who"), on="who_key")
    assert (sorted(star.select("id", "who").rows()), read_table("s_rejects").height) == ([(1, "Zoe"), (2, "Ana")], 1)
    assert read_table("t_cleaned").height == 300


def test_the_command_starts_its_own_session_and_prints_only_json(java, here, monkeypatch):
    monkeypatch.setenv("SPARK_SUBMIT_OPTS", "-XX:TieredStopAtLevel=1")
    write(here / "v.csv", "a\n1,5\n")
    command = [sys.executable, "-m", "lakewash", "check", "v.csv", "--engine", "spark", "--json"]
    assert json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["rows_out"] == 1


def test_a_missing_java_gets_one_line(here):
    command = [sys.executable, "-m", "lakewash", "clean", CLIENTES, "--engine", "spark"]
    done = subprocess.run(command, capture_output=True, text=True, env={"PATH": ""}, check=False)
    assert (done.returncode, done.stderr.count("\n"), "needs Java" in done.stderr) == (2, 1, True)
