"""`init` on whole folders: what it takes and leaves, what it writes, and that the result builds."""

import datetime as dt
import shutil
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from discovery.folders import built_rows, csv, links, propose
from tools import EXAMPLES, lakewash, snapshot, write

import lakewash as lw


def test_the_retail_example_builds_from_its_raw_folder_and_takes_the_next_month(here):
    shutil.copytree(EXAMPLES / "retail/bronze", "bronze")
    summary, file = propose()
    assert links(summary["references"]) == {
        "lineas.id_pedido": "pedidos.id_pedido",
        "lineas.sku": "productos.SKU",
        "pedidos.id_cliente": "clientes.id_cliente",
    }
    assert file.silver["clientes"].delete_when == "op = 'D'"  # January has no delete yet.
    shutil.copytree(EXAMPLES / "retail/february", "bronze", dirs_exist_ok=True)
    rows = built_rows()
    assert (rows["fact_lineas"], rows["lineas"], rows["clientes"]) == (15, 15, 5)
    unknown = "SELECT count(*) FROM fact_lineas WHERE -1 IN (clientes_key, productos_key, fecha_key)"
    assert lw.sql(unknown).item() == 0


def test_a_chain_is_folded_and_a_key_that_later_repeats_stops_the_model(here):
    csv("categories.csv", "id,name", [(1, "Tea"), (2, "Salt")])
    csv("products.csv", "id,name,category_id", [(1, "Green", 1), (2, "Black", 1), (3, "Sea", 2)])
    _, file = propose()
    assert list(file.dimensions) == ["dim_products"]
    assert file.dimensions["dim_products"].attributes == ["name", "category_id", "category_name"]
    csv("categories.csv", "id,name", [(1, "Tea"), (1, "Coffee"), (2, "Salt")])
    with pytest.raises(lw.DataError) as stop:
        built_rows()
    assert next(table["table"] for table in stop.value.summary["tables"] if table["error"]) == "products_joined"


def test_a_real_folder_gives_its_tables_and_names_what_it_leaves(here):
    csv("2024/ventas_01.csv", "fecha,Cantidad", [("2024-01-14", 3)])
    csv("2024/ventas_02.csv", "fecha,unidades", [("2024-02-14", 4)])
    csv("2024/ventas_detalle_01.csv", "a,b", [("x", 1)])
    csv("tabla1.csv", "a,b", [("x", 1)])
    csv("tabla2.csv", "c,d", [("x", 1)])
    for number, shop in enumerate(["lugo", "vigo", "soria"]):
        csv(f"cajas/{shop}.csv", "dia,caja,importe", [("2024-01-14", 1, number)])
    csv("sin_filas.csv", "a,b", [])
    for name in ("2024/ventas_03.csv", "Ana Rey.pdf", "README.txt", "roto.xlsx", "tabla1 - copia.csv"):
        write(Path("bronze", name), "%PDF-1.4")
    pl.DataFrame({"id": [1], "day": [dt.date(2024, 1, 1)]}).write_delta("bronze/dbo/visits")
    Path("bronze/latest").symlink_to("cajas")
    book = openpyxl.Workbook()
    book.active.append(["Some notes"])
    book.active.append(["on this book"])
    for name in ("Artículos", "Zonas"):
        sheet = book.create_sheet(name)
        for row in (["id", name], [1, "a"], [2, "b"]):
            sheet.append(row)
    for name in ("Enero", "Febrero"):
        sheet = book.create_sheet(name)
        for row in (["cuenta", "importe"], [600, 5], [601, 7]):
            sheet.append(row)
    book.save("bronze/maestro.xlsx")

    summary, file = propose()
    assert {name: spec.source for name, spec in file.silver.items()} == {
        "articulos": "bronze/maestro.xlsx",
        "cajas": "bronze/cajas/*.csv",
        "maestro": "bronze/maestro.xlsx",
        "tabla1": "bronze/tabla1.csv",
        "tabla2": "bronze/tabla2.csv",
        "ventas": "bronze/*/ventas_*.csv",
        "ventas_detalle": "bronze/*/ventas_detalle_*.csv",
        "visits": "bronze/dbo/visits",
        "zonas": "bronze/maestro.xlsx",
    }
    assert file.silver["ventas"].exclude == ["*/ventas_detalle_*.csv"]
    assert lw.Plan.load("plans/zonas.yaml").read.sheet == "Zonas"
    assert set(summary["unread"]) == {"2024/ventas_03.csv", "roto.xlsx", "sin_filas.csv"}
    assert {"Ana Rey.pdf", "README.txt", "tabla1 - copia.csv"} <= set(summary["ignored"])
    assert "Ana Rey" not in Path("lakehouse.yaml").read_text()

    with pytest.raises(lw.DataError, match=r"ventas_03\.csv"):
        lw.build("lakehouse.yaml", only=["fact_ventas", "fact_maestro"])
    assert lw.sql("SELECT sheet, sum(importe) FROM fact_maestro GROUP BY 1 ORDER BY 1").rows() == [
        ("Enero", 12),
        ("Febrero", 12),
    ]
    assert lw.sql("SELECT sum(cantidad) FROM fact_ventas").item() == 7


def test_the_command_overwrites_nothing_and_refuses_what_it_cannot_use(here):
    csv("towns.csv", "id,name", [(1, "Lugo"), (2, "Vigo")])
    write(Path("job/plans/towns.yaml"), "mine")
    done = lakewash("init", "bronze", "-o", "job/lakehouse.yaml", "--locale", "es-ES", "--json")
    assert (done.code, done.json["keys"], done.json["references"]) == (0, {"towns": ["id"]}, [])
    assert Path("job/plans/towns.yaml").read_text() == "mine"
    text = Path("job/lakehouse.yaml").read_text()
    assert all(line in text for line in ("source: ../bronze/towns.csv", "plan: plans/towns-2.yaml", "locale: es-ES"))

    Path("empty").mkdir()
    before = snapshot(here)
    for arguments, message in [
        (["bronze", "-o", "job/lakehouse.yaml"], "overwrites nothing"),
        (["bronze/towns.csv"], "is not a folder"),
        (["empty"], "holds no table"),
        (["bronze", "--timezone", "Mars"], "time zone cannot be Mars"),
    ]:
        done = lakewash("init", *arguments)
        assert (done.code, message in done.err) == (2, True), done.err
    assert snapshot(here) == before


def budget(year):
    headers = ["shop_id", *(f"{month}-{year}" for month in ("Jan", "Feb", "Mar"))]
    rows = [(f"S0{shop}", *(f"{shop}{year}.{place}5" for place in range(1, len(headers)))) for shop in range(1, 5)]
    csv(f"budget_{year}.csv", ",".join(headers), rows)


def test_an_untidy_table_is_named_and_reshaped_only_when_asked(here):
    csv("shops.csv", "shop_id,town", [(f"S0{shop}", f"Town {shop}") for shop in range(1, 5)])
    budget(2023)
    as_it_is = lw.init("bronze", "first/lakehouse.yaml")["tables"][0]
    assert as_it_is["rows"] == 4
    assert "init --reshape would apply unpivot" in as_it_is["questions"][0]

    budget(2024)
    summary = lw.init("bronze", reshape=True)
    assert (summary["tables"][0]["rows"], summary["tables"][0]["questions"]) == (24, [])
    assert links(summary["references"]) == {"budget.shop_id": "shops.shop_id"}
    assert built_rows()["fact_budget"] == 24
    budget(2025)
    assert built_rows()["fact_budget"] == 36
    march = lw.sql("SELECT value FROM budget WHERE shop_id = 'S02' AND month = DATE '2025-03-01'").item()
    assert str(march) == "22025.35"


def test_files_that_the_first_way_does_not_fit_are_not_reshaped(here):
    budget(2023)
    csv("budget_2024.csv", "shop_id,Jan-2023,Feb-2023,Mar-2023,Approved", [("S01", 1, 2, 3, "yes")])
    [table] = lw.init("bronze", reshape=True)["tables"]
    assert table["rows"] == 5
    assert "unpivot does not fit all its files" in table["questions"][-1]
