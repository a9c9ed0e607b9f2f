"""A build, and the use of its result, against Azurite."""

import json
from pathlib import Path
from types import SimpleNamespace

import build_notebook
import polars as pl
import pytest
from builds import SMALL, bronze, build, small, statuses

import lakewash as lw


def test_a_build_from_files_on_onelake_into_two_lakehouses(lake, here):
    silver, gold = lake.url(lake.bronze), lake.url(lake.silver)
    lakehouses = f"version: 1\n    lakehouse: {{silver: '{silver}', gold: '{gold}'}}"
    small(file=SMALL.replace("bronze/*.csv", f"'{silver}/Files/in/*.csv'").replace("version: 1", lakehouses))

    def load(name, *rows):
        bronze(name, *rows)
        lake.push(Path("bronze"), f"{lake.bronze}/Files/in")
        return statuses(build())

    assert load("1", "1,é %,Zoe,Lugo,1", "2,b,Zoe,Lugo,1") == "written written written"
    assert load("2", "3,b,Ana,Vigo,2", "2,b,Zoe,Lugo,1") == "appended appended appended"
    assert load("1", "1,é %,Zoe,Lugo,5", "2,b,Zoe,Lugo,1") == "written checked updated"
    assert statuses(build()) == "unchanged unchanged unchanged"
    query = "SELECT id, part, who_key, n FROM fact ORDER BY id"
    assert lw.sql(query, gold).rows() == [(1, "é %", 1, 5), (2, "b", 1, 1), (3, "b", 2, 2)]
    assert [one.action for one in lw.history(f"{silver}/Tables/s_cleaned")] == ["written", "appended", "written"]
    lw.restore("s", 0, silver)
    assert lw.sql("SELECT (SELECT count(*) FROM s) AS kept, count(*) FROM s_rejects", silver).rows() == [(2, 0)]


def test_the_notebook_builds_by_url_in_its_default_lakehouse_and_puts_gold_in_a_schema(
    lake, put_table, here, monkeypatch
):
    build_notebook.offline_pip(monkeypatch)
    small(
        file=SMALL.replace(
            "    dimensions:\n", "      t: {source: lakehouse/Tables/raw, plan: s.yaml}\n    dimensions:\n"
        )
    )
    row = {"id": "7", "part": "a", "who": "Eva", "town": "Vigo", "n": "1"}
    put_table(f"{lake.bronze}/Tables/raw", pl.DataFrame([row]))
    bronze("1", "1,a,Zoe,Lugo,1")
    lake.push(Path("bronze"), f"{lake.bronze}/Files/bronze")
    workspace, lakehouse = lake.bronze.split("/")
    exit_values = []
    notebookutils = SimpleNamespace(
        runtime=SimpleNamespace(context={"defaultLakehouseWorkspaceId": workspace, "defaultLakehouseId": lakehouse}),
        notebook=SimpleNamespace(exit=exit_values.append),
    )
    notebook, silver, gold = build_notebook.generate(), lake.url(lake.bronze), lake.url(lake.silver)
    put_table(f"{lake.silver}/Tables/dbo/other", pl.DataFrame([row]))

    summary = build_notebook.run(
        notebook, here, notebookutils, GOLD=f"https://onelake.dfs.fabric.microsoft.com/{lake.silver}/Tables"
    )
    assert [json.loads(value) for value in exit_values] == [summary]
    assert [table["where"] for table in summary["tables"]] == [
        f"{silver}/Tables/s_cleaned",
        f"{silver}/Tables/t_cleaned",
        f"{gold}/Tables/dbo/dim_who",
        f"{gold}/Tables/dbo/fact",
    ]
    assert lw.sql("SELECT id, who FROM fact JOIN dim_who USING (who_key)", gold).rows() == [(1, "Zoe")]
    assert lw.sql("SELECT id FROM t", silver).rows() == [(7,)]
    with pytest.raises(RuntimeError, match="has no schemas"):
        build_notebook.run(notebook, here, notebookutils, SILVER="plata")
