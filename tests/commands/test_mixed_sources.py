"""Numbers that a workbook or a frame holds as such, beside numbers typed as text."""

from decimal import Decimal as D

import pandas as pd
import polars as pl
import pytest
from tools import found, write

import lakewash as lw

MIXED = pl.DataFrame({"precio": [1.5, 2.25], "unidades": ["1.500", "2.000"]})


@pytest.mark.parametrize("name", ["v.xlsx", "v.json"])
def test_true_numbers_lend_no_decimal_mark_to_text(here, name):
    MIXED.write_excel(name) if name.endswith("xlsx") else MIXED.write_json(name)
    assert lw.clean(name).data["unidades"].to_list() == ["1.500", "2.000"]
    assert lw.clean(name, locale="es-ES").data.select("precio", "unidades").rows() == [(1.5, 1500), (2.25, 2000)]


def test_nor_within_one_column_of_a_frame():
    result = lw.clean(pd.DataFrame({"m": [12.5, "1.500", 20.25]}))
    assert result.data["m"].tolist() == ["12.5", "1.500", "20.25"]
    assert ("m", "ambiguous_text_number") in found(result.summary)


@pytest.mark.parametrize("other", ["b.xlsx", "b.parquet", "b.csv"])
def test_nor_from_a_file_that_was_saved_another_way(here, other):
    write(here / "in/a.csv", "id;imp\n1;1.500\n2;2.000\n")
    frame = pl.DataFrame({"id": [3, 4], "imp": [1.5, 2.25]})
    {"b.xlsx": frame.write_excel, "b.parquet": frame.write_parquet, "b.csv": frame.write_csv}[other](
        here / "in" / other
    )
    result = lw.clean("in")
    assert result.data["imp"].to_list()[:2] == ["1.500", "2.000"]
    assert ("imp", "ambiguous_text_number") in found(result.summary)


def test_a_plan_made_from_spanish_text_reads_the_same_data_as_a_workbook(here):
    plan = lw.propose(write(here / "v.csv", "id;precio\n1;10,5\n2;1,234\n"))
    pl.DataFrame({"id": [1, 2], "precio": [10.5, 1.234]}).write_excel("v.xlsx")
    assert lw.clean("v.xlsx", plan).data["precio"].to_list() == [D("10.5"), D("1.234")]


def test_a_number_among_codes_keeps_its_digits(here):
    write(here / "v.json", '[{"ref": 1.234}, {"ref": "A1"}, {"ref": 2.5}]')
    assert lw.clean("v.json").data["ref"].to_list() == ["1.234", "A1", "2.5"]


def test_a_first_row_with_a_bad_value_is_not_part_of_a_header_with_a_gap(here):
    data = lw.clean(
        write(here / "v.csv", "nombre;;edad\nAna;García;secreta\nLuis;Pérez;30\nEva;Gil;40\nPep;Gol;41\n")
    ).data
    assert data["nombre"].to_list() == ["Ana", "Luis", "Eva", "Pep"]


def test_years_are_a_header_even_over_figures_that_look_like_years(here):
    data = lw.clean(write(here / "v.csv", "prov;2022;2023\nMadrid;1500;1600\nSoria;1800;1900\nLugo;1900;1950\n")).data
    assert data["2022"].to_list() == [1500, 1800, 1900]
