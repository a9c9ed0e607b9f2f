"""Reshaping in whole runs: the account, `_changes`, masks, folders, appends, merges, builds and `plan --update`."""

import random

import openpyxl
import polars as pl
import pytest

import lakewash as lw
from lakewash.engines import passes

BUDGET = "grupo;cuenta;ene-24;feb-24;Total\nVentas;Pan;1,5;2,5;4\n;Leche;3;;3\n;Sal;;;\nGastos;Luz;7;8;15\n"
STEPS = """
version: 1
reshape:
  - fill_down: grupo
  - unpivot: {keep: [grupo, cuenta], leave_out: Total, names_to: mes, values_to: importe}
"""


def write(folder, **files):
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / f"{name}.csv").write_text(text, encoding="utf-8")
    return folder


def cleaned(out, table="t"):
    return pl.read_delta(out / "Tables" / f"{table}_cleaned")


@pytest.fixture
def budget(tmp_path):
    return write(tmp_path / "in", a=BUDGET) / "a.csv"


def test_every_cell_is_accounted_for_and_each_row_names_its_source_row(budget, tmp_path):
    plan, _ = lw.update(budget, lw.Plan.parse(STEPS))
    result = lw.clean(budget, plan, out=tmp_path / "out")
    assert result.data.select("grupo", "cuenta", pl.col("importe").cast(float), "_row").rows() == [
        ("Ventas", "Pan", 1.5, "1.1"),
        ("Ventas", "Pan", 2.5, "1.2"),
        ("Ventas", "Leche", 3, "2.1"),
        ("Gastos", "Luz", 7, "4.1"),
        ("Gastos", "Luz", 8, "4.2"),
    ]
    assert sorted(result.changes.rows()) == [
        ("1", "Total", "left_out", "4", None),
        ("2", "Total", "left_out", "3", None),
        ("2", "grupo", "fill_down", None, "Ventas"),
        ("3", "cuenta", "no_values", "Sal", None),
        ("3", "grupo", "fill_down", None, "Ventas"),
        ("3", "grupo", "no_values", "Ventas", None),
        ("4", "Total", "left_out", "15", None),
    ]
    summary = result.summary
    assert (summary["rows_in"], summary["values_changed"]) == (5, 7)
    assert [column["name"] for column in summary["columns"]] == ["grupo", "cuenta", "mes", "importe"]
    assert summary["reshape"] == {
        "rows_in": 4,
        "columns_in": 5,
        "cells_in": 14,
        "steps": [
            {"step": "fill_down", "rows": 4, "columns": 5, "cells": 16},
            {"step": "unpivot", "rows": 5, "columns": 4, "cells": 20},
        ],
    }
    assert [finding["count"] for finding in summary["findings"] if finding["rule"] == "blank_cells"] == [3]
    assert lw.profile(budget, plan).rows == lw.check(budget, plan, out=tmp_path / "other")["rows_in"] == 5


def test_update_replaces_the_columns_that_a_new_step_reshapes_away(budget):
    plan = lw.propose(budget)
    plan.reshape = lw.Plan.parse(STEPS).reshape
    updated, _ = lw.update(budget, plan)
    assert list(updated.columns) == ["grupo", "cuenta", "mes", "importe"]
    assert lw.Plan.parse(updated.to_yaml()).hash == updated.hash == lw.update(budget, updated)[0].hash


def test_masks_hold_in_what_the_steps_store(budget):
    changes = lw.clean(budget, lw.Plan.parse(STEPS + "columns: {grupo: {mask: redact}}")).changes
    assert "Ventas" not in str(changes.rows())
    assert changes.filter(column="cuenta")["before"].to_list() == ["Sal"]


def test_a_name_that_was_a_value_is_not_sent():
    rows = pl.DataFrame({"dia": ["lunes", "lunes"], "n": ["Marta Ruiz Soler", "Importe"], "v": ["1", "2"]})
    result = lw.clean(rows, lw.Plan.parse("version: 1\nreshape: [pivot: {names_from: n, values_from: v}]"))
    assert "Marta_Ruiz_Soler" in result.data.columns
    assert "Marta" not in str(result.summary)


def test_files_are_reshaped_apart_and_make_no_rows_for_each_others_months(tmp_path):
    folder = write(tmp_path / "in", a="g,k,ene\nx,a,1\n,b,\n", b="g,k,feb\n,c,3\ny,d,4\n")
    plan = lw.Plan.parse("version: 1\nreshape: [fill_down: g, unpivot: {keep: [g, k], blanks: keep}]")
    expected = [("x", "a", "ene", "1"), ("x", "b", "ene", None), (None, "c", "feb", "3"), ("y", "d", "feb", "4")]
    assert lw.clean(folder, plan).data.select("g", "k", "name", "value").rows() == expected

    write(folder, a="dato,p,p\nalto,1,2\n", b="dato,q\nancho,3\nalto,4\n")
    turned = lw.clean(folder, lw.Plan.parse("version: 1\nread: {header_row: 1}\nreshape: [transpose]")).data
    assert turned.select("dato", "alto", "ancho").rows() == [("p", "1", None), ("p", "2", None), ("q", "4", "3")]


@pytest.mark.parametrize("blanks", ["drop", "keep"])
@pytest.mark.parametrize("batch_rows", [1, 60, 100_000])
def test_a_streamed_unpivot_gives_the_same_rows_however_it_is_cut(tmp_path, monkeypatch, blanks, batch_rows):
    monkeypatch.setattr(passes, "CACHED_CELLS", 0)
    monkeypatch.setattr(passes, "BATCH_ROWS", batch_rows)
    draw, files, expected, line = random.Random(3), {}, [], 0
    for name, months in {"a": ["ene", "feb", "mar"], "b": ["feb", "mar", "abr"]}.items():
        files[name] = f"cuenta;{';'.join(months)}\n"
        for number in range(14):
            cells = [draw.choice(["", " ", "\xa0", " 7", "-3", "12", "x"] if number % 5 else [""]) for _ in months]
            files[name] += f"{name}{number % 6};{';'.join(cells)}\n"
            line += 1
            for month, cell in zip(months, cells, strict=True):
                if cell.strip() or blanks == "keep":
                    label = f"{line}.{['ene', 'feb', 'mar', 'abr'].index(month) + 1}"
                    expected.append((f"{name.upper()}{number % 6}", month, cell.strip() or None, label))
    plan = lw.Plan.parse(
        f"version: 1\nreshape: [{{unpivot: {{keep: cuenta, blanks: {blanks}}}}}]\nduplicates: {{keep: all}}\n"
        "columns: {cuenta: {case: upper}, name: {}, value: {}}"
    )
    result = lw.clean(write(tmp_path / "t", **files), plan, out=tmp_path / "out")
    assert cleaned(tmp_path / "out").select("cuenta", "name", "value", "_row").rows() == expected
    assert result.summary["rows_in"] == len(expected)


def test_an_append_follows_the_tables_steps_and_stops_at_a_new_note(tmp_path):
    folder, out = write(tmp_path / "in", a="k,ene,feb\na,1,2\nb,3,4\n"), tmp_path / "out"
    plan, _ = lw.update(folder, lw.Plan.parse("version: 1\ntable: t\nreshape: [unpivot: {keep: k}]"))
    lw.clean(folder, plan, out=out, append=True)
    lw.clean(write(folder, b="k,mar\na,5\nb,6\n"), out=out, table="t", append=True)
    assert sorted(cleaned(out).select("value", "_row").rows())[3:] == [(4, "2.2"), (5, "2:1.1"), (6, "2:2.1")]
    with pytest.raises(lw.DataError, match="Revisado"):
        lw.clean(write(folder, c="k,abr,Revisado\na,7,1\nb,8,1\n"), plan, out=out, append=True)


def test_in_a_merge_the_later_source_row_wins(tmp_path):
    months = ",".join(str(year) for year in range(2010, 2020))
    lines = "".join(f"a,{','.join([str(number)] * 10)}\n" for number in range(1, 11))
    folder = write(tmp_path / "in", a=f"k,{months}\n{lines}")
    plan = lw.Plan.parse("version: 1\ntable: t\nread: {header_row: 1}\nreshape: [unpivot: {keep: k}]")
    lw.clean(folder, plan, out=tmp_path / "out", merge=True, key="k,name")
    assert cleaned(tmp_path / "out")["value"].to_list() == ["10"] * 10
    lw.clean(write(folder, b="k,2019,2020\na,11,12\n"), plan, out=tmp_path / "out", merge=True, key="k,name")
    assert sorted(cleaned(tmp_path / "out")["value"]) == ["10"] * 9 + ["11", "12"]


def test_a_build_reshapes_each_new_file(tmp_path):
    folder = write(tmp_path / "bronze", a="k,ene,feb\na,1,2\nb,3,4\n")
    (tmp_path / "t.yaml").write_text("version: 1\nreshape: [unpivot: {keep: k}]\ncolumns: {value: {type: integer}}")
    file = tmp_path / "lakehouse.yaml"
    file.write_text("version: 1\nsilver: {t: {source: bronze/*.csv, plan: t.yaml, load: incremental}}")
    lw.build(file, out=tmp_path / "out")
    write(folder, b="k,mar\na,5\nb,6\n")
    lw.build(file, out=tmp_path / "out")
    assert sorted(cleaned(tmp_path / "out")["value"]) == [1, 2, 3, 4, 5, 6]


def test_a_reshaped_row_can_be_corrected(tmp_path):
    file, out = write(tmp_path / "in", t="k,ene,feb\na,1,x\nb,3,4\n") / "t.csv", tmp_path / "out"
    plan = "version: 1\nreshape: [unpivot: {keep: k}]\ncolumns: {value: {type: integer, on_invalid: reject}}"
    lw.clean(file, lw.Plan.parse(plan), out=out)
    sheet = tmp_path / "rejects.csv"
    lw.rejects("t", sheet, lakehouse=out)
    sheet.write_bytes(sheet.read_bytes().replace(b"x", b"2"))
    lw.correct("t", sheet, lakehouse=out)
    assert cleaned(out).filter(value=2).select("k", "name", "_row").rows() == [("a", "feb", "2:1.2")]


def test_a_build_holds_back_the_file_that_has_a_total(tmp_path):
    folder = write(tmp_path / "bronze", a="k,ene,feb\na,1,2\nb,3,4\n")
    (tmp_path / "t.yaml").write_text("version: 1\nreshape: [unpivot: {keep: k}]\ncolumns: {value: {type: integer}}")
    file = tmp_path / "lakehouse.yaml"
    file.write_text("version: 1\nsilver: {t: {source: bronze/*.csv, plan: t.yaml, load: incremental}}")
    lw.build(file, out=tmp_path / "out")
    write(folder, b="k,mar,Total\na,5,8\nb,6,13\n", c="k,abr\na,7\nb,8\n")
    with pytest.raises(lw.DataError, match="Total"):
        lw.build(file, out=tmp_path / "out")
    assert sorted(cleaned(tmp_path / "out")["value"]) == [1, 2, 3, 4, 7, 8]


def test_sheet_names_the_worksheet(tmp_path):
    book = openpyxl.Workbook()
    for name in ("enero", "febrero"):
        sheet = book.create_sheet(name)
        sheet.append(["mes", "n"])
        sheet.append([name, 1])
    book.save(tmp_path / "a.xlsx")
    result = lw.clean(tmp_path / "a.xlsx", sheet="febrero")
    assert (result.plan.read.sheet, result.data["mes"].to_list()) == ("febrero", ["febrero"])


def test_an_update_types_the_new_columns_of_a_plan_that_lists_only_others(budget):
    plan, _ = lw.update(budget, lw.Plan.parse(STEPS + "columns: {cuenta: {name: partida}}"))
    assert (plan.columns["cuenta"].name, plan.columns["importe"].decimal) == ("partida", ",")
