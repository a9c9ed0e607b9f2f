"""The steps that need no order give the same rows on Polars, on Spark and in clean.ipynb."""

from pathlib import Path

import polars as pl
import pytest
from tools import read_table, same_rows

import lakewash as lw
from lakewash import notebooks
from lakewash.commands.plans import Options
from lakewash.commands.profile import plan_for_notebooks
from lakewash.commands.source import Engine, open_on_engine
from lakewash.plan import Read

PLAN = """
version: 1
table: shaped
load: append
reshape:
  - fill_down: {columns: zona, order_by: n}
  - flatten: [doc, pos]
  - explode: doc_tags
  - explode: {columns: stock, keys_to: almacen}
  - explode: {columns: vias, separator: "|"}
  - unpivot: {pattern: "(in|out)[.]([0-9]+)", names_to: [dato, y], leave_out: Total}
  - pivot: {names_from: dato, values_from: value}
columns:
  zona: {mask: last4}
  in: {type: integer}
"""
ROWS = pl.DataFrame(
    {
        "n": ["10", "9", "2"],
        "zona": [None, "levante", "poniente"],
        "doc": ['{"tags": ["a", "b"], "p": {"kg": 1.250}}', '{"tags": []}', None],
        "pos": [{"x": 1}, None, {"x": 3}],
        "stock": ['{"A": 1.250}', "none", None],
        "vias": ["r | s", None, "t"],
        "in.2023": ["1", "2", None],
        "out.2023": [3, None, None],
        "in.2024": ["5", " ", None],
        "Total": [9.125, 2.0, None],
    }
)


def notebook_for(source, plan):
    used, types, table = plan_for_notebooks(str(source), lw.Plan.parse(plan), Options(), None)
    return notebooks.generate(used, table=table, types=types)


@pytest.mark.spark
def test_spark_and_the_notebook_give_the_rows_of_polars(host, here):
    source = host.lakehouse / "Tables" / "wide_source"
    ROWS.write_delta(source)
    expected = lw.clean(source, lw.Plan.parse(PLAN), out="lakehouse")
    assert expected.summary["rows_in"] == 9

    [notebook] = notebooks.save(notebook_for(source, PLAN), Path("nb"))
    summary = host.run(notebook).summary
    for figure in ("reshape", "values_changed"):
        assert summary[figure] == expected.summary[figure]
    same_rows(read_table(source.with_name("shaped_cleaned")), expected.data)
    same_rows(read_table(source.with_name("shaped_changes")), expected.changes)

    steps = lw.Plan.parse("version: 1\nreshape: [flatten: pos]").reshape
    with open_on_engine(source, Read(), Engine("spark"), reshape=steps) as on_spark:
        assert "pos_x" in on_spark.table.columns

    by_position = lw.Plan.parse("version: 1\nreshape: [fill_down: zona]")
    with pytest.raises(lw.PlanError, match="fill_down step"):
        lw.clean(source, by_position, engine="spark")
    Path("zones.csv").write_text("zona,n\nnorte,1\n,2\n")
    from_file = lw.clean("zones.csv", by_position, engine="spark")
    assert [row["zona"] for row in from_file.data.collect()] == ["norte", "norte"]
    assert from_file.changes.count() == 1


@pytest.mark.parametrize(
    ("steps", "problem"), [("transpose", "transpose step"), ("unpivot: {keep: k}", "landed table has ene_24")]
)
def test_a_notebook_is_refused_where_it_would_give_other_rows(tmp_path, steps, problem):
    (tmp_path / "a.csv").write_text("k,ene 24,feb 24\na,1,2\n")
    with pytest.raises(lw.PlanError, match=problem):
        notebook_for(tmp_path / "a.csv", f"version: 1\nreshape: [{steps}]")
