import json
import os
import subprocess
import sys
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from deltalake import DeltaTable
from tools import EXAMPLES, found, lakewash, read_table, snapshot, write

import lakewash as lw
from lakewash.storage.delta_rs import DeltaRsWriter

CLIENTES = EXAMPLES / "clientes.csv"
OUTPUTS = ("cleaned", "rejects", "changes")


def python(*args, **environment):
    return subprocess.run(
        [sys.executable, *map(str, args)], capture_output=True, text=True, env=os.environ | environment, check=True
    )


def test_the_example(here):
    summary = lakewash("clean", CLIENTES, "--json").json
    cleaned, rejects, changes = (read_table(f"lakehouse/Tables/clientes_{output}") for output in OUTPUTS)
    assert (summary["rows_in"], summary["rows_out"], summary["rows_rejected"]) == (309, cleaned.height, rejects.height)
    assert (cleaned.height, changes.height) == (300, summary["values_changed"])
    assert cleaned.filter(id_cliente=1002).select("telefono", "Importe_total", "codigo_postal", "activo").rows() == [
        ("743794352", Decimal("780.12"), "08002", False)
    ]
    assert changes.filter(before="31/02/2023").rows() == [("1041", "fecha_alta", "unreadable", "31/02/2023", None)]
    assert json.loads(Path(summary["plan"]).with_name("summary.json").read_text(encoding="utf-8")) == summary
    assert lw.clean(CLIENTES, summary["plan"]).data.sort("id_cliente").equals(cleaned.sort("id_cliente"))
    record = json.loads(next(DeltaTable(summary["tables"]["cleaned"]).history(1))["userMetadata"])
    assert (record["run"], record["versions"]) == (summary["run"], {"rejects": 0, "changes": 0})
    assert record["plan_hash"] == lw.Plan.load(summary["plan"]).hash


def test_the_screen_is_short_and_shows_text_as_text(here):
    assert len(lakewash("clean", CLIENTES).out.splitlines()) <= 35
    write(here / "x.csv", "[bold]<script>\n1\n2\n3\n4\n[/red]\x1b[2J<img src=x>\n")
    write(here / "plan.yaml", "version: 1\ncolumns: {'[bold]<script>': {type: integer}}")
    done = lakewash("clean", "x.csv", "--plan", "plan.yaml", "--unmask")
    assert "[bold]<script>" in done.out and "[/red]\\x1b[2J" in done.out
    report = next(here.glob("lakehouse/Files/lakewash/x/*/report.html")).read_text(encoding="utf-8")
    assert "&lt;script&gt;" in report and "<img" not in report


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["nowhere.csv"], "nowhere.csv"),
        (["empty.csv"], "is empty"),
        (["folder"], "folder"),
        (["ok.csv", "--plan", "wrong.yaml"], "wrong.yaml, line 2"),
        (["ok.csv", "--plan", "nowhere.yaml"], "Cannot read the plan"),
        (["ok.csv", "--plan", "folder"], "Cannot read the plan"),
        (["ok.csv", "--locale", "es"], "es-ES"),
        (["ok.csv", "--table", "a b"], "lowercase ASCII"),
        (["ok.csv", "--replace", "--append"], "either"),
        (["ok.csv", "--out", "ok.csv"], "is a file"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(here, args, message):
    write(here / "empty.csv", ""), write(here / "ok.csv", "a\n1\n"), write(here / "wrong.yaml", "version: 1\nnope: 1")
    (here / "folder").mkdir()
    done = lakewash("clean", *args, "--json")
    assert (done.code, done.json["status"], len(done.err.splitlines())) == (2, "refused", 1)
    assert message in done.err
    assert not (here / "lakehouse").exists()


@pytest.mark.parametrize(
    ("source", "target"), [("Tables/v", "Tables/v_cleaned"), ("Tables/sur/v", "Tables/sur/v_cleaned")]
)
def test_a_table_is_cleaned_beside_itself(here, source, target):
    pl.DataFrame({"a": ["1"]}).write_delta(here / "lh" / source)
    assert lakewash("clean", here / "lh" / source, "--json").json["tables"]["cleaned"] == str(here / "lh" / target)


def test_a_lakehouse_with_schemas_takes_tables_under_dbo(here):
    (here / "lh/Tables/dbo").mkdir(parents=True)
    lakewash("clean", write(here / "Año 2024.csv", "a\n1\n"), "--out", "lh")
    assert read_table("lh/Tables/dbo/ano_2024_cleaned").height == 1


@pytest.mark.parametrize("options", [["--table", "v"], ["--out", "lh/Tables/v_cleaned"]])
def test_a_target_that_is_the_source_is_refused(here, options):
    pl.DataFrame({"a": ["1"]}).write_delta("lh/Tables/v_cleaned")
    before = snapshot(here)
    assert lakewash("clean", "lh/Tables/v_cleaned", "--replace", *options).code == 2
    assert snapshot(here) == before


def test_another_programs_table_is_replaced_only_when_asked(here):
    theirs = pl.DataFrame({"p": [1], "t": [datetime(2024, 1, 1)]})
    theirs.write_delta("lakehouse/Tables/v_cleaned", delta_write_options={"partition_by": ["p"]})
    write(here / "v.csv", "a\n1\n")
    assert "another program" in lakewash("clean", "v.csv").err
    assert lakewash("clean", "v.csv", "--replace").code == 0
    assert read_table("lakehouse/Tables/v_cleaned")["a"].to_list() == [1]
    DeltaTable("lakehouse/Tables/v_cleaned").alter.set_table_properties(
        {"delta.logRetentionDuration": "interval 60 days"}
    )
    write(here / "v.csv", "b;c\nx;2,5\n")
    assert lakewash("clean", "v.csv").code == 0
    assert read_table("lakehouse/Tables/v_cleaned").row(0)[:2] == ("x", Decimal("2.5"))
    DeltaTable("lakehouse/Tables/v_cleaned").delete()
    assert "another program" in lakewash("clean", "v.csv").err


def test_all_of_fabric_can_read_the_output(here):
    frame = pl.DataFrame(
        {
            "t": [datetime(2024, 1, 15, 9, 45)],
            "void": [None],
            "s": [{"a b": 1}],
            "b": [b"x"],
            "entrada": ["15/01/2024 09:45:00"],
        }
    )
    summary = lw.clean(frame, out="lh").summary
    for output in OUTPUTS:
        table = DeltaTable(summary["tables"][output])
        assert (table.protocol().min_reader_version, table.protocol().min_writer_version) == (1, 2)
        assert not any(word in table.schema().to_json() for word in ("timestamp_ntz", '"type":"void"', "a b"))
    moment = datetime(2024, 1, 15, 9, 45, tzinfo=UTC)
    assert read_table(summary["tables"]["cleaned"]).row(0)[:5] == (moment, None, {"a_b": 1}, b"x", moment)
    assert {("s", "invisible_column"), ("b", "invisible_column")} <= set(found(summary))


def test_a_header_alone_gives_an_empty_table(here):
    assert lakewash("clean", write(here / "b.csv", "id;kg;obs\n")).code == 0
    assert read_table("lakehouse/Tables/b_cleaned").select("id", "kg", "obs").shape == (0, 3)


def test_the_output_is_the_same_in_every_time_zone(here):
    write(
        here / "t.csv",
        "local;con_zona\n01/07/2024 00:30;2024-07-01T00:30:00+02:00\n31/03/2024 02:30;2024-03-31T00:30:00Z\n",
    )
    for zone in ("Europe/Madrid", "America/Sao_Paulo"):
        python("-m", "lakewash", "clean", "t.csv", TZ=zone)
        rows = (
            read_table("lakehouse/Tables/t_cleaned")
            .sort("_row")
            .drop("_row")
            .select(pl.all().dt.to_string("%F %R"))
            .rows()
        )
        assert rows == [("2024-07-01 00:30", "2024-06-30 22:30"), ("2024-03-31 02:30", "2024-03-31 00:30")]


@pytest.mark.parametrize("failing", OUTPUTS)
def test_a_run_that_fails_between_commits_leaves_the_table_and_the_next_completes(here, monkeypatch, failing):
    write(here / "a.csv", "id;v\n1;1\n1;1\n2;2\n3;N/A\n")
    write(here / "b.csv", "id;v\n4;4\n4;4\n5;5\n6;N/A\n")
    lakewash("clean", "a.csv", "--table", "t")
    real = DeltaRsWriter.write

    def write_or_fail(store, output, *args, **options):
        if output == failing:
            raise lw.StorageError("the disk is full")
        return real(store, output, *args, **options)

    with monkeypatch.context() as patch:
        patch.setattr(DeltaRsWriter, "write", write_or_fail)
        assert lakewash("clean", "b.csv", "--table", "t", "--append").code == 3
    assert read_table("lakehouse/Tables/t_cleaned").height == 3
    assert lakewash("clean", "b.csv", "--table", "t", "--append").code == 0
    assert [read_table(f"lakehouse/Tables/t_{output}").height for output in OUTPUTS] == [6, 2, 2]


def test_results_come_back_as_the_kind_of_frame_given(here):
    columns = {"n": ["9007199254740993", None], "importe": ["1,5", "2"], "t": ["9999-12-31 10:00", None]}
    assert isinstance(lw.clean(pl.LazyFrame(columns)).data, pl.LazyFrame)
    data = lw.clean(pd.DataFrame(columns)).data
    assert data.iloc[0].tolist()[:3] == [9007199254740993, Decimal("1.5"), datetime(9999, 12, 31, 10, tzinfo=UTC)]
    assert snapshot(here) == {}
    assert lw.clean(pl.DataFrame(columns), out="lh", table="t").data["importe"].to_list() == [Decimal("1.5"), 2]


def test_help_imports_no_engine():
    imported = python("-X", "importtime", "-m", "lakewash", "--help").stderr
    assert [name for name in ("polars", "deltalake", "pyspark", "sqlglot") if f" {name}\n" in imported] == []


def test_a_clean_needs_neither_pandas_nor_pyarrow(here):
    block = "import sys; sys.modules.update(dict.fromkeys(['pandas', 'pyarrow', 'numpy', 'pyspark']))"
    run = f"import lakewash as lw; lw.clean({str(CLIENTES)!r}, out='lh'); print(lw.clean('lh/Tables/clientes_cleaned').data.height)"
    assert python("-c", f"{block}; {run}").stdout == "300\n"
