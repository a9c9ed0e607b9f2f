"""Which tables look untidy, what is suggested for them, and `--reshape`."""

import json
import random

import openpyxl
import polars as pl
import pytest
from tools import lakewash, read_table, write

import lakewash as lw
from lakewash.reshape.polars_frames import PolarsFrames
from lakewash.reshape.ways import suggest_ways


def table(text):
    """A frame of text from `a|b / 1|2`, in which an empty cell is null."""
    header, *rows = [line.split("|") for line in text.split(" / ")]
    cells = [[cell or None for cell in row] for row in rows]
    return pl.DataFrame(cells, dict.fromkeys(header, pl.String), orient="row")


# The table, the steps of its first way, and how their result starts.
UNTIDY = [
    ("cuenta|ene|feb|mar|Total / Pan|1.000|2,5|3|1.005,5 / Luz|4|5|6|15", "unpivot", "cuenta|mes|valor / Pan|ene|1.000"),
    ("cuenta|ene-23|feb-23|mar-23|ene-24|feb-24 / Pan|1|2|3|4|5", "unpivot", "cuenta|mes|valor / Pan|ene-23|1"),
    ("cuenta|Enero 2023|Febrero 2023|Enero 2024|Febrero 2024 / Pan|1|2|3|4", "unpivot", "cuenta|mes|valor / Pan|Enero 2023|1"),
    ("cuenta|ene-23|feb-23|Total 23|ene-24|feb-24|Total 24 / Pan|1|2|3|4|5|9", "unpivot", "cuenta|mes|valor / Pan|ene-23|1"),
    ("cuenta|ene 2023|feb 2023|Total 2023|ene 2024|feb 2024|Total 2024|Total / Pan|1|2|3|4|5|9|12", "unpivot", "cuenta|mes|valor / Pan|ene 2023|1"),
    ("cuenta|ene-23|feb-23|mar-23|T1 2023|abr-23|may-23|jun-23|T2 2023|2023 / a|1|2|3|6|4|5|6|15|21 / b|2|2|3|7|5|5|6|16|23 / c|3|2|3|8|6|5|6|17|25", "unpivot", "cuenta|mes|valor / a|ene-23|1"),
    ("cuenta|ene-23|feb-23|mar-23|Ppto 2023 / a|1|2|3|7 / b|2|2|3|9 / c|3|2|3|8", "unpivot", "cuenta|Ppto 2023|mes|valor / a|7|ene-23|1"),
    ("item|2022|2023|2024 (p)|Total / a|1|2|3|99", "unpivot", "item|Total|year|value / a|99|2022|1"),
    ("country|gdp_2021|gdp_2022|gdp_2023 / ES|1|2|3", "unpivot", "country|year|value / ES|2021|1"),
    ("producto|Norte|Sur|Este / a|10|12|9 / b|20|18|25 / c|5|7|6", "unpivot", "producto|nombre|valor / a|Norte|10"),
    ("id|ventas_2023|coste_2023|ventas_2024|coste_2024 / a|9|1|8|2", "unpivot", "id|periodo|ventas|coste / a|2023|9|1"),
    ("k|Day|Qty|Day_2|Qty_2 / a|1/2/24|1|3/2/24|2", "unpivot", "k|group|Day|Qty / a|1|1/2/24|1 / a|2|3/2/24|2"),
    ("team|who|age / Red|Al|3 / |Bo|41 / Blue|Cy|5 / |Di|60", "fill_down", "team|who|age / Red|Al|3 / Red|Bo|41"),
    ("item|unit|price / FRUIT|| / pear|kg|2 / fig|kg|4 / NUTS|| / pecan|bag|9", "sections", "section|item|unit|price / FRUIT|pear|kg|2"),
    ("spec|A|B|C / colour|red|blue|red / weight|1.5|2.5|3 / since|2020-01-01|2021-05-01|2022-02-01", "transpose", "spec|colour|weight|since / A|red|1.5|2020-01-01"),
    ("Name|Al / Age|3 / Name|Bo / Age|4", "pivot", "Name|Age / Al|3 / Bo|4"),
    ("Name: Al / Age: 3 / Name: Bo / Age: 4", "pivot", "Name|Age / Al|3 / Bo|4"),
    ("Al / 3 / Bo / 4 / Cy / 5", "pivot", "column_1|column_2 / Al|3"),
    ("k|field|value / a|colour|red / a|size|3 / b|colour|blue / b|size|4", "pivot", "k|colour|size / a|red|3"),
    ("film|genres / a|Drama, Crime / b|Crime / c|War, Drama, Epic", "explode", "film|genres / a|Drama / a|Crime"),
    ("k|prizes / a|1,000, 250, 30 / b|1,000 / c|250, 30 / d|30, 5, 250", "explode", "k|prizes / a|1,000 / a|250"),
    ('k|who|lines / 1|{"a": {"b": 2}}|[{"n": 1}, {"n": 2}]', "flatten explode flatten", "k|who_a_b|lines_n / 1|2|1 / 1|2|2"),
    ('k|hourly / 1|{"t": [1, 2, 3, 4, 5], "v": [6, 7, 8, 9, 0]}', "flatten explode", "k|hourly_t|hourly_v / 1|1|6 / 1|2|7"),
    ("size|place / [1, 2]|[3, 4] / [5, 6]|[7, 8]", "explode", "size|place / 1|[3, 4] / 2|[3, 4]"),
    ('k|rates / 1|{"2024-01": {"a": 1}, "2024-02": {"a": 2}, "2024-03": {"a": 3}}', "explode flatten", "k|rates_key|rates_a / 1|2024-01|1"),
    ('k|box / 1|{"x1": 1, "x2": 2, "p95": 3}', "flatten", "k|box_p95|box_x1|box_x2 / 1|3|1|2"),
    ("k|Jan-24 Actual|Feb-24 Actual|Mar-24 Actual / a|1|2|3", "unpivot", "k|period|Actual / a|Jan-24|1"),
    ("k|net_sales_jan|net_sales_feb|net_sales_mar / a|1|2|3", "unpivot", "k|period|net sales / a|jan|1"),
    ("k|1 bed|2 beds|3 beds|4 or more beds / a|1|2|3|4", "unpivot", "k|name|value / a|1 bed|1 / a|2 beds|2 / a|3 beds|3 / a|4 or more beds|4"),
    ("k|Before 1950|1951-1970|1971-1990|1991-2010|After 2010 / a|1|2|3|4|5", "unpivot", "k|period|value / a|Before 1950|1"),
    ("k|2021|2022|2023|Up to 2023 / a|1|2|3|9", "unpivot", "k|Up to 2023|year|value / a|9|2021|1"),
    ("year|quarter|month|n / 2023|1|1|50 / ||2|31 / |2|4|77 / ||5|12 / 2024|1|1|8 / ||2|64", "fill_down", "year|quarter|month|n / 2023|1|1|50 / 2023|1|2|31"),
    ("k|Turno mañana Uds|Turno mañana Merma|Turno tarde Uds|Turno tarde Merma / a|620|19|778|5 / b|689|20|742|9 / c|700|3|650|12", "unpivot", "k|group|Uds|Merma / a|Turno mañana|620|19"),
    ("item|2022|2023|2024 / FRUIT||| / pear|1|2|3 / NUTS||| / pecan|4|5|6", "sections unpivot", "section|item|year|value / FRUIT|pear|2022|1"),
]  # fmt: skip
TIDY = [
    "id|town|amount / ||- / 1|Lugo|1.50 / 2|Vigo|3.25 / 3|Jaén|7.10",
    "nombre|telefono1|telefono2|telefono3|email1|email2 / Al|611|612||a@x.es|b@x.es / Bo|621|622|623|c@x.es|",
    "id|titular / 1|Martín, Ana / 2|Gil, Martín / 3|Ruiz, Eva / 4|Sanz, Ana",
    "id|envio / 1|Calle Sol, 4, Lugo / 2|Av. Mar, 12 / 3|Calle Río, 7, Vigo",
    "id|motivo / 1|Llegó tarde, pero bien / 2|Roto, pide cambio / 3|Todo correcto",
    "id|importe|alta / a|1,50|June 9, 2008 / b|1.200,75|May 1, 2010 / c|1,234,567|May 2, 2011",
    "id|promo|fecha / 1|VERANO|1/1/24 / 2||2/1/24 / 3||3/1/24 / 4|BF|4/1/24 / 5|VERANO|5/1/24",
    "dni|nombre / 71X|Al / |Bo / 23Y|Cy / 95Z|Di / |Ed / 12A|Flo / 55B|Gil",
    "cuenta|debe|haber|saldo / a|10|20|30 / b|30|10|20 / c|20|30|10",
    "id|billing_city|billing_zip|shipping_city|shipping_zip / 1|Lugo|27001|Vigo|36201",
    "mes|zona|ventas / ene|Norte|1 / ene|Sur|2 / feb|Norte|3 / feb|Sur|4",
]
BUDGET = (
    "zona;tienda;ene-24;feb-24;mar-24\nNorte;Ana García;10;12;11\n;Zyx Qwerty;7;8;9\nSur;Sol;14;13;15\n;Mar;5;6;4\n"
)


@pytest.mark.parametrize(("given", "steps", "start"), UNTIDY)
def test_the_first_way_tidies_the_table(given, steps, start):
    ways, expected = suggest_ways(table(given), header_row=1), table(start)
    assert 1 <= len(ways) <= 3
    assert " ".join(step.kind for step in ways[0].steps) == steps
    assert ways[0].after.head(expected.height).to_dicts() == expected.to_dicts()


@pytest.mark.parametrize("given", TIDY)
def test_an_ordinary_table_gets_no_suggestion(given):
    assert suggest_ways(table(given), header_row=1) == []


def test_a_table_with_no_order_gets_no_step_that_needs_one():
    for given, _, _ in UNTIDY:
        assert not any(step.by_position for way in suggest_ways(table(given), in_order=False) for step in way.steps)


def test_no_table_makes_the_search_fail():
    chance = random.Random(0)
    headers = ["*", "^a$", "ene", "feb", "2023", "2024", "a_1", "a_2", "b_1", "b_2", "Total", "(", "value", "name", "²"]
    cells = [None, None, " ", "1", "2", "²", "1e999", "-", "a", "A: 1", "a, b", ",", "[]", "[1]", '{"*": [{}]}', "{"]
    for _ in range(150):
        height, values = chance.randint(0, 7), chance.sample(cells, chance.randint(1, 5))
        names = chance.sample(headers, chance.randint(1, 7))
        rows = pl.DataFrame([pl.Series(name, chance.choices(values, k=height), pl.String) for name in names])
        assert all(way.after.height for way in suggest_ways(rows, header_row=chance.choice([0, 1])))


def test_a_table_keeps_its_shape_unless_asked(tmp_path):
    source = write(tmp_path / "t.csv", BUDGET)
    result = lw.clean(source, accept_suggestions=True)
    [notice] = [finding for finding in result.summary["findings"] if finding["rule"] == "untidy"]
    assert result.data.height == 4 and notice["level"] == "info" and "fill_down, unpivot" in notice["message"]
    assert "looks untidy" in lakewash("profile", source).out and "looks untidy" in lakewash("plan", source).err

    saved = lw.Plan.parse(result.plan.to_yaml())
    assert saved.reshape_suggestions == result.plan.reshape_suggestions
    assert saved.reshape_suggestions[0].glimpse[:2] == ["zona | tienda | mes | valor", "Xxxx | Xxx Xxxx | ene-24 | ##"]
    assert not any(name in saved.to_yaml() + json.dumps(result.summary) for name in ("García", "Qwerty"))
    saved.columns["tienda"].mask = "redact"
    assert "glimpse" not in saved.to_yaml()
    saved = lw.Plan.parse(result.plan.to_yaml())
    saved.reshape_suggestions = []
    assert saved.hash == result.plan.hash


def test_reshape_takes_the_first_way_and_its_plan_picks_up_a_new_month(tmp_path):
    source, plan, out = write(tmp_path / "t.csv", BUDGET), tmp_path / "plan.yaml", tmp_path / "out"
    assert lw.check(source, out=out, reshape=True)["rows_in"] == lw.profile(source, reshape=True).rows == 12
    assert lakewash("plan", source, "-o", plan).code == 0
    assert lw.clean(source, plan, reshape=True).data["valor"].sum() == 114
    assert "--update" in lakewash("review", source, "--plan", plan, "--reshape").err
    assert lakewash("plan", source, "--update", plan, "--reshape").code == 0
    assert "reshape_suggestions" not in plan.read_text()

    write(source, "zona;tienda;ene-24;feb-24;mar-24;abr-24\nNorte;Sol;1;2;3;4\n;Mar;5;6;7;8\n")
    assert lakewash("clean", source, "--plan", plan, "--out", out).code == 0
    assert read_table(out / "Tables/t_cleaned").select("zona", "valor").rows() == [("Norte", n) for n in range(1, 9)]


def test_reshape_reads_a_first_record_as_data_and_leaves_a_tidy_table_alone(tmp_path):
    records = write(tmp_path / "records.csv", "Item,Pen\nStock,31\nItem,Ink\nStock,45\nItem,Cap\nStock,2\n")
    assert lw.clean(records, reshape=True).data.select("Item", "Stock").rows() == [("Pen", 31), ("Ink", 45), ("Cap", 2)]
    done = lakewash("check", write(tmp_path / "tidy.csv", "item,stock\nPen,31\nInk,45\n"), "--reshape")
    assert done.code == 0 and "keeps its shape" in done.err and "2 rows in" in done.out


def test_no_suggested_step_crosses_from_one_sheet_to_another(tmp_path):
    book = openpyxl.Workbook()
    for sheet, first in ((book.active, ["FRUIT"]), (book.create_sheet("South"), ["salt", 0, 0, 0])):
        for row in (["item", "Jan", "Feb", "Mar"], first, ["pear", 1, 2, 3], ["NUTS"], ["pecan", 4, 5, 6]):
            sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    tidy = lw.clean(tmp_path / "t.xlsx", sheet="*", reshape=True).data.filter(pl.col("value").is_in([1, 4]))
    assert tidy.select("sheet", "section", "item").rows() == [
        ("Sheet", "FRUIT", "pear"), ("Sheet", "NUTS", "pecan"), ("South", None, "pear"), ("South", "NUTS", "pecan")
    ]  # fmt: skip


def test_nested_types_are_taken_apart():
    orders = pl.DataFrame({"id": [1], "buyer": [{"land": "ES"}], "lines": [[{"sku": "A"}, {"sku": "B"}]]})
    tidy = lw.clean(orders, reshape=True).data
    assert tidy.select("id", "buyer_land", "lines_sku").rows() == [(1, "ES", "A"), (1, "ES", "B")]


@pytest.mark.parametrize(
    ("labels", "is_shown"), [(["Operating Income", "Staff", "Unit Price"], True), (["Zyx Qwerty", "Wu Ming", "Total"], False)]
)  # fmt: skip
def test_a_turned_table_shows_the_names_of_fields_and_not_of_people(labels, is_shown):
    rows = pl.DataFrame({"k": labels, "a": ["1", "2", "4"], "b": ["3", "4", "9"]})
    summary = lw.clean(rows, lw.Plan.parse("version: 1\nreshape: [transpose]")).summary
    assert (labels[0] in json.dumps(summary)) == is_shown


def test_a_spark_table_is_reshaped_as_suggested(spark):
    rows = spark.sql("SELECT 'a' AS k, named_struct('land', 'ES') AS who, array(named_struct('n', 1.5D)) AS lines")
    tidy = lw.clean(rows, reshape=True).data
    assert [tuple(row) for row in tidy.select("k", "who_land", "lines_n").collect()] == [("a", "ES", 1.5)]


def test_nested_values_that_json_cannot_hold_are_looked_at_and_kept():
    pairs = [[{"key": 1, "value": b"a"}, {"key": 2, "value": None}], None, []]
    frame = pl.DataFrame({"id": [1, 2, 3], "by_number": pairs, "raw": [[b"\xff"], None, []]})
    frame = frame.with_columns(pl.col("by_number").list.to_map())
    assert lw.clean(frame).data.select(frame.columns).equals(frame)
    as_text = PolarsFrames().cast(frame.lazy(), {"by_number": "string"}).collect()
    assert as_text["by_number"].to_list() == ['{"1":"YQ==","2":null}', None, "{}"]
