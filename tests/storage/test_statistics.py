"""The log's statistics are exact, let no reader skip a row that it wants, and hold no text."""

import datetime as dt
import json
import math
from decimal import Decimal

import polars as pl
import pyarrow.compute as pc
import pytest
from deltalake import DeltaTable, QueryBuilder
from storage.delta_tables import actions, commits, log_text, put, writer_in

import lakewash as lw
from lakewash.engines import passes
from lakewash.storage.lakehouse import Target
from lakewash.storage.statistics import file_statistics

TYPES = {
    "big": pl.Int64,
    "money": pl.Decimal(38, 10),
    "real": pl.Float64,
    "day": pl.Date,
    "at": pl.Datetime("us", "UTC"),
    "who": pl.String,
}
HUGE = Decimal("9999999999999999999999999999.9999999999")
LAST = dt.datetime.max.replace(tzinfo=dt.UTC)
FILES = [
    [
        (2**63 - 1, HUGE, 0.1, dt.date(9999, 12, 31), LAST, "Zoraida"),
        (2**63 - 2, Decimal("1E-10"), 0.3, dt.date(1582, 10, 10), dt.datetime(2024, 1, 1, tzinfo=dt.UTC), None),
    ],
    [
        (-(2**63), HUGE.copy_negate(), math.nan, dt.date(1, 1, 1), dt.datetime(1, 1, 1, tzinfo=dt.UTC), "Zoraida"),
        (None, None, 1.0, None, dt.datetime(1969, 12, 31, 23, 59, 59, 999_999, dt.UTC), "Zoraida"),
    ],
    [
        (
            2**53 + 1,
            Decimal("12345678901234567.0000000001"),
            math.inf,
            None,
            dt.datetime(2020, 5, 5, 0, 0, 0, 999, dt.UTC),
            "Zoraida",
        )
    ],
    [(0, Decimal(0), -0.0, dt.date(2020, 2, 29), None, "Zoraida")],
]
MATCHES = {
    "big = 9223372036854775807": 1,
    "big < -9223372036854775807": 1,
    "big > 9007199254740992 AND big < 9007199254740994": 1,
    "big IS NULL": 1,
    "money = CAST('12345678901234567.0000000001' AS DECIMAL(38,10))": 1,
    "money > CAST('9999999999999999999999999999.9999999998' AS DECIMAL(38,10))": 1,
    "money = CAST('0.0000000001' AS DECIMAL(38,10))": 1,
    "`real` > 5": 2,
    "`real` = CAST('0.3' AS DOUBLE)": 1,
    "`real` = 1": 1,
    "day = DATE '1582-10-10'": 1,
    "day < DATE '0002-01-01'": 1,
    "day = DATE '9999-12-31'": 1,
    "day IS NULL": 2,
    "unix_micros = 1588636800000999": 1,
    "unix_micros > 253402300799999500": 1,
    "unix_micros = -1": 1,
    "who = 'Zoraida'": 5,
}


def conditions(timestamp):
    """Each condition, with an engine's SQL for a timestamp in microseconds."""
    for condition, count in MATCHES.items():
        if condition.startswith("unix_micros"):
            _, sign, number = condition.split()
            yield f"`at` {sign} {timestamp.format(number)}", count
        else:
            yield condition, count


@pytest.fixture
def table(tmp_path):
    writer = writer_in(tmp_path)
    for rows in FILES:
        put(writer, pl.DataFrame(rows, TYPES, orient="row"), append=True)
    return tmp_path / "Tables/t"


def statistics(table):
    added = [file for commit in commits(table) for file in actions(commit, "add")]
    return [json.loads(file["stats"], parse_float=Decimal) for file in added]


def test_the_statistics_are_exact(table):
    first, second, third, _ = statistics(table)
    assert first["minValues"] == {
        "big": 2**63 - 2,
        "money": Decimal("1E-10"),
        "real": Decimal("0.1"),
        "day": "1582-10-10",
        "at": "2024-01-01T00:00:00.000Z",
    }
    assert (first["maxValues"]["money"], first["maxValues"]["at"]) == (HUGE, "9999-12-31T23:59:59.999Z")
    assert second["nullCount"] == {"big": 1, "money": 1, "real": 0, "day": 1, "at": 0}
    assert (second["minValues"]["at"], second["maxValues"]["at"]) == (
        "0001-01-01T00:00:00.000Z",
        "1969-12-31T23:59:59.999Z",
    )
    assert "real" not in second["minValues"] | second["maxValues"] | third["maxValues"]


def check_delta_rs_finds_every_row(table):
    reader = QueryBuilder().register("t", DeltaTable(table))
    wanted = dict(conditions("arrow_cast({}, 'Timestamp(Microsecond, Some(\"UTC\"))')"))
    found = {where: reader.execute(f"SELECT who FROM t WHERE {where}").read_all().num_rows for where in wanted}
    assert found == wanted
    moment = FILES[2][0][4]
    assert pl.scan_delta(table).filter(pl.col("at") == moment).collect().height == 1
    assert DeltaTable(table).to_pyarrow_dataset().count_rows(pc.field("at") == moment) == 1


@pytest.mark.parametrize("checkpoint", [False, True])
def test_delta_rs_skips_only_files_without_the_rows(table, checkpoint):
    if checkpoint:
        DeltaTable(table).create_checkpoint()
    check_delta_rs_finds_every_row(table)
    assert len(DeltaTable(table).file_uris(file_pruning_predicate="big = 9007199254740993")) == 1


def test_another_programs_compaction_logs_no_text(table):
    DeltaTable(table).optimize.compact()
    assert "Zoraida" not in log_text(table)


def test_a_masked_number_has_no_statistics(here):
    (here / "t.csv").write_text("id,salary\n1,31415\n2,27182\n")
    lw.clean(
        "t.csv", out="lake", plan=lw.Plan.parse("version: 1\ncolumns: {salary: {type: integer, mask: last4}}", "p")
    )
    (cleaned,) = statistics(here / "lake/Tables/t_cleaned")
    assert "salary" not in json.dumps(cleaned)


def test_spark_skips_only_files_without_the_rows_and_logs_no_text(spark, table, tmp_path):
    from lakewash.runtime.spark import settings
    from lakewash.storage.spark_delta import SparkPathWriter

    wanted = dict(conditions("timestamp_micros({})"))
    with settings(spark):
        rows = spark.read.format("delta").load(str(table))
        assert {where: rows.where(where).count() for where in wanted} == wanted
        with settings(spark, {"spark.sql.files.maxRecordsPerFile": "2"}):
            put(SparkPathWriter(spark, Target(tmp_path, None, "copy")), rows)
    copy = tmp_path / "Tables/copy"
    assert max(file["maxValues"].get("money", 0) for file in statistics(copy)) == HUGE
    assert "Zoraida" not in log_text(copy)
    check_delta_rs_finds_every_row(copy)


@pytest.mark.parametrize("rows", [[row for file in FILES for row in file], FILES[0] + FILES[3], FILES[3] * 3])
def test_what_is_measured_batch_by_batch_is_what_the_file_holds(tmp_path, monkeypatch, rows):
    monkeypatch.setattr(passes, "batch_size", lambda *_: 1)
    plan = lw.Plan.parse("version: 1\ntable: t\nduplicates: {keep: all}")
    lw.clean(pl.DataFrame(rows, TYPES, orient="row"), plan, out=tmp_path)
    table = tmp_path / "Tables" / "t_cleaned"
    [line] = [line for line in (table / "_delta_log" / f"{0:020}.json").read_text().splitlines() if '"add"' in line]
    added = json.loads(line)["add"]
    whole = file_statistics(pl.scan_parquet(table / added["path"]), list(TYPES)[:-1])
    assert (added["stats"], whole.rows) == (whole.json, len(rows))
