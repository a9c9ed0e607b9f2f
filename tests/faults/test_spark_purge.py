"""A purge through each of Spark's Delta writers."""

from pathlib import Path

import pytest
from tools import write

import lakewash as lw

PLAIN = "version: 1\ncolumns:\n  id: {type: integer}\n  secret: {type: text}\n"


@pytest.mark.parametrize("out", ["lakehouse", "catalog"])
def test_it_leaves_one_version_and_one_run(spark, here, out):
    source = write(here / "purged.csv", "id,secret\n1,a\n2,b\n")
    lw.clean(source, lw.Plan.parse(PLAIN), out=out, engine="spark")
    dropping = lw.Plan.parse(PLAIN.replace("{type: text}", "{drop: true}"))
    summary = lw.clean(source, dropping, out=out, engine="spark", purge=True).summary

    cleaned = summary["tables"]["cleaned"]
    table = cleaned if out == "catalog" else f"delta.`{Path(cleaned).resolve()}`"
    assert spark.sql(f"DESCRIBE HISTORY {table}").count() == 1
    assert "secret" not in spark.table(table).columns
    runs = Path(summary["report"]).parent.parent
    assert [folder.name for folder in runs.iterdir() if folder.is_dir()] == [summary["run"]]
