"""What a clean with no plan makes of a column."""

from datetime import UTC, date, datetime
from decimal import Decimal as D

import polars as pl
import pytest
from tools import found, texts

import lakewash as lw

SAME = object()


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


CASES = [
    # name, as written, as cleaned, a finding that must be there
    ("importe", ["2.450,10", "0,20", "1.500", "-1.000.000,05"], [D("2450.10"), D("0.2"), 1500, D("-1000000.05")], None),
    ("value", ["68,527.00", "1,500"], [68527, 1500], None),
    ("x", ["12,5", "12.5", "3"], [D("12.5"), D("12.5"), 3], None),
    ("x", ["12,5", "12.5", "1.234"], SAME, "ambiguous_decimal"),
    ("x", ["121.864", "99.137", "100.000"], SAME, "ambiguous_decimal"),
    ("x", ["0,125", "1,250"], [D("0.125"), D("1.25")], None),
    ("x", ["1.234.567", "1.500"], [1234567, 1500], None),
    ("unidades", ["40", "3000000000", "error", None], [40, 3_000_000_000, None, None], "unreadable"),
    ("x", ["1.5e-7", "2.25"], [D("0.00000015"), D("2.25")], None),
    ("x", ["12%", "7,5 %"], [12, D("7.5")], None),
    ("x", ["12%", "0.12", "15%"], SAME, "ambiguous_unit"),
    ("x", ["12 €", "$15", "3 €"], SAME, "ambiguous_unit"),
    ("saldo", ["(1,200.50)", "-", "30.00"], [D("-1200.5"), 0, 30], "replace"),
    ("saldo", ["12,00 €", "- €"], [12, 0], "replace"),
    ("x", ["12", "-", "N/A", "7"], [12, None, None, 7], "missing_marker"),
    ("x", [*"123456789", "12 kg"], SAME, "ambiguous_number"),
    ("x", [*"123456789", "<5"], SAME, "ambiguous_number"),
    ("x", [*"123456789", "12A"], SAME, "ambiguous_number"),
    ("x", ["12'500", "3'400"], SAME, "ambiguous_decimal"),
    ("x", ["12,50", "1'250"], SAME, "ambiguous_decimal"),
    ("x", ["12.50", "1'250", "1’000’000"], [D("12.5"), 1250, 10**6], None),
    ("tarjeta", ["4,54881E+15", "5,1234E+15"], SAME, "shortened_number"),
    ("importe", ["4,54881E+12", "12,5"], [4548810000000, D("12.5")], "shortened_number"),
    ("latitud", ["40.416.775", "41.385.064"], SAME, None),
    ("C.P.", ["28004", "46001"], SAME, None),
    ("CodPos", ["28004", "46001"], SAME, None),
    ("cp", ["28004", "46001"], SAME, None),
    ("x", ["28004", "04001"], SAME, None),
    ("x", ["12E3", "1234", "5678"], SAME, None),
    ("x", ["1,23457E+15", "4111111111111111"], SAME, None),
    ("x", ["12345678901234567890", "12345678901234567891"], SAME, None),
    ("importe", ["12345678901234567890", "1"], [12345678901234567890, 1], None),
    ("Transaction Number", [*"123456789", "DD"], SAME, None),
    ("id", ["1001.0", "1002.0", None], [1001, 1002, None], None),
    ("id", ["1 001", "#DIV/0!", "7"], [1001, None, 7], "missing_marker"),
    ("id", ["1.001", "1.002"], SAME, "ambiguous_decimal"),
    ("x", ["LogroA\u0303±o"], ["Logroño"], "mojibake"),
    ("capitulo", ["1.1", "1.10"], SAME, None),
    ("x", ["192.168.100.200", "10.100.100.100"], SAME, None),
    ("YearToDate", ["35000", "40000"], [35000, 40000], None),
    ("FECNAC", ["15/01/35"], [date(1935, 1, 15)], None),
    ("fecha", ["24-01-15", "24-02-20"], SAME, "ambiguous_order"),
    ("codigo", ["1.10", "1.1"], SAME, None),
    ("alta", ["03/04/2023", "27/04/2023"], [date(2023, 4, 3), date(2023, 4, 27)], None),
    ("alta", ["03/04/2023", "04/27/2023"], [date(2023, 3, 4), date(2023, 4, 27)], None),
    ("alta", ["01/02/2024", "2024-03-04"], [date(2024, 2, 1), date(2024, 3, 4)], "ambiguous_order_assumed"),
    ("envio", ["03/04/2023", "04/27/2023", "27/04/2023"], SAME, "ambiguous_order"),
    ("alta", ["24/03/15", "99/03/15"], SAME, "ambiguous_order"),
    ("x", ["20240201", "19991231"], [date(2024, 2, 1), date(1999, 12, 31)], None),
    ("x", ["20240201", "20241399", "31415926"], [20240201, 20241399, 31415926], None),
    ("fecha", ["45323", "13/02/2024"], [date(2024, 2, 1), date(2024, 2, 13)], "excel_serial"),
    ("fecha", ["45323", "45324"], [date(2024, 2, 1), date(2024, 2, 2)], "excel_serial"),
    ("x", ["45323", "45324"], [45323, 45324], None),
    ("x", ["1234-56-78", "4321-10-44", "1111-01-01"], SAME, None),
    ("version", ["1.2.10", "1.3.11"], SAME, None),
    ("fecha", ["13/02/2024", "14/02/2024", "0000-00-00"], [date(2024, 2, 13), date(2024, 2, 14), None], "missing_marker"),
    ("fecha", ["13/02/2024", "14/02/2024", "2024-03"], SAME, "ambiguous_date"),
    ("fecha_nacimiento", ["13/02/35", "14/02/05"], [date(1935, 2, 13), date(2005, 2, 14)], "two_digit_year"),
    ("caducidad", ["13/02/65"], [date(2065, 2, 13)], "date_in_future"),
    ("x", ["lunes, 5 de febrero de 2024", "6 fev 2024"], [date(2024, 2, 5), date(2024, 2, 6)], None),
    ("x", ["5/19/2006 0:00:00", "5/2/2006"], [utc(2006, 5, 19), utc(2006, 5, 2)], None),
    ("desde", ["0001-01-01 00:00:00", "1890-03-02 08:00:00"], [utc(1, 1, 1), utc(1890, 3, 2, 8)], "date_before_1900"),
    ("hasta", ["9999-12-31 00:00:00"], [utc(9999, 12, 31)], "placeholder_date"),
    ("x", ["2024-01-05T10:00:00.1234567"], [utc(2024, 1, 5, 10, 0, 0, 123456)], "finer_than_microsecond"),
    ("activo", ["sí", "No", "SI"], [True, False, True], None),
    ("x", ["sí", "no", "quizás"], SAME, None),
    ("hemisferio", ["N", "S"], SAME, None),
    ("pais", ["ES", "NA", "NO", "-"], SAME, None),
    ("nombre", ["Lucía", "N/A", "-", "Null", "None"], ["Lucía", None, None, "Null", "None"], "missing_marker"),
    ("x", ["\u200b a\u00a0b\ufeff ", "\t", "", "👩\u200d💻"], ["a b", None, None, "👩\u200d💻"], "trimmed"),
    ("lugar", ["LogroÃ±o", "Logroño", "SÃO PAULO", "C\ufffddiz"], ["Logroño", "Logroño", "SÃO PAULO", "C\ufffddiz"], "lost_letter"),
    ("x", ["MarÃ\xada", "Â¿quÃ©?", "dâ€™AragÃ³", "Mari\u0301a"], ["María", "¿qué?", "d’Aragó", "María"], "mojibake"),
    ("x", ["“AMANHÃ”", "«CAFÉ»"], SAME, None),
    ("x", ["12345678-z", "X1234567L"], ["12345678Z", "X1234567L"], None),
    ("telefono", ["900 00 00 00", "0034 900000000", "+44 20 7946 0000"], ["900000000", "+34900000000", "+442079460000"], None),
    ("telefono1", ["612 345 678", "+351 912 345 678", "912345678"], ["612345678", "+351912345678", "912345678"], None),
    ("hotel", ["612345678", "712345678"], [612345678, 712345678], None),
    ("nif", ["501 964 843", "501964842"], ["501964843", "501964842"], "invalid_portuguese_nif"),
    ("cpf", ["39053344705"], SAME, None),
    ("obs", [None, None], SAME, None),
]  # fmt: skip


@pytest.mark.parametrize(("name", "written", "cleaned", "rule"), CASES, ids=[f"{c[0]} {c[1][-1]!a}" for c in CASES])
def test_a_column(name, written, cleaned, rule):
    result = lw.clean(texts(**{name: written}))
    column = result.summary["columns"][0]["name"]
    assert result.data[column].to_list() == (written if cleaned is SAME else cleaned)
    assert rule is None or (column, rule) in found(result.summary)
    replayed = lw.clean(texts(**{name: written}), lw.Plan.parse(result.plan.to_yaml()))
    assert replayed.data.equals(result.data)
    assert found(replayed.summary) == found(result.summary)


def test_the_table_settles_a_column_before_the_locale_does():
    frame = texts(a=["1.500"], b=["2.5"], c=["01/02/2024"], d=["01/13/2024"])
    assert lw.clean(frame, locale="es-ES").data.row(0)[:3] == (D("1.5"), D("2.5"), date(2024, 1, 2))
    assert lw.clean(frame.drop("b", "d"), locale="es-ES").data.row(0)[:2] == (1500, date(2024, 2, 1))
    assert lw.clean(frame.drop("b", "d"), locale="en-US").data.row(0)[:2] == (D("1.5"), date(2024, 1, 2))


def test_columns_that_disagree_settle_nothing():
    assert lw.clean(texts(a=["1.500"], b=["2.5"], c=["2,5"])).data["a"].to_list() == ["1.500"]


def test_one_row_in_many_settles_a_column_if_it_is_written_like_the_rest():
    frame = texts(
        a=["119,942"] * 30_000 + ["0,125"], b=["01/02/2024"] * 30_000 + ["13/01/2024"], c=[None] * 30_000 + ["7"]
    )
    data = (result := lw.clean(frame)).data
    assert (data["a"][0], data["b"][0], data["c"][-1]) == (D("119.942"), date(2024, 2, 1), 7)
    assert {("a", "assumed_decimal"), ("b", "ambiguous_order_assumed")} <= found(result.summary).keys()


@pytest.mark.parametrize(
    ("beside", "locale"), [({}, "es-ES"), ({"horas": ["1,5"] * 201, "alta": ["25/03/2024"] * 201}, None)]
)
def test_one_slip_does_not_overrule_the_table_or_the_locale(beside, locale):
    frame = texts(sueldo=["18.706"] * 200 + ["18500.5"], mes=["01/02/2024"] * 200 + ["01/13/2024"], **beside)
    result = lw.clean(frame, locale=locale)
    assert result.data.select("sueldo", "mes").equals(frame.select("sueldo", "mes"))
    assert {("sueldo", "ambiguous_decimal"), ("mes", "ambiguous_order")} <= found(result.summary).keys()


def test_one_value_that_agrees_with_the_locale_settles_a_column():
    frame = texts(sueldo=["18.706"] * 200 + ["950,5"], mes=["01/02/2024"] * 200 + ["13/01/2024"])
    result = lw.clean(frame, locale="es-ES")
    assert result.data.row(0)[:2] == (18706, date(2024, 2, 1))
    assert not [rule for _, rule in found(result.summary) if "assumed" in rule]


def test_the_locale_settles_the_first_thousand_of_a_later_load():
    plan = lw.propose(texts(unidades=["12", "950"]), locale="es-ES")
    assert lw.clean(texts(unidades=["12", "1.200"]), plan).data["unidades"].to_list() == [12, 1200]
    for misfit in ("1,200", "1.5", "1'200"):
        with pytest.raises(lw.LakewashError):
            lw.clean(texts(unidades=["12", misfit]), plan)


def test_a_coordinate_borrows_no_mark():
    assert lw.clean(texts(latitud=["40.416"], x=["1,5"]), locale="es-ES").data["latitud"].to_list() == ["40.416"]


def test_codes_get_no_outlier_flags():
    numbers = [1, 2, 3, 4, 5000]
    frame = pl.DataFrame({"importe": numbers, "cod_tienda": numbers, "Año": numbers, "num_hijos": numbers})
    data = lw.clean(frame).data
    assert [name for name in data.columns if "outlier" in name] == ["importe_outlier_flag", "num_hijos_outlier_flag"]
    assert data["importe_outlier_flag"].to_list() == [False] * 4 + [True]


def test_names_that_delta_refuses_are_changed_and_no_others():
    frame = pl.DataFrame(
        {"Año fiscal": [1], "Año_fiscal": [2], "Imp. (€)": [3], "*": [4], "^a$": [5], "_reason": ["x"], "_row": [6]}
    )
    result = lw.clean(frame)
    assert result.data.row(0)[:7] == (1, 2, 3, 4, 5, "x", 6)
    assert result.data.columns[:7] == ["Año_fiscal_2", "Año_fiscal", "Imp._€", "*", "^a$", "_reason", "_row_2"]
    assert result.rejects.columns[-4:] == ["_reason_2", "_row_2", "_reason", "_row"]


def test_a_mark_from_elsewhere_is_reported_and_coordinates_lend_none():
    result = lw.clean(texts(lat=["40.4168"], ventas=["1.500"]), locale="es-ES")
    assert result.data["ventas"].to_list() == [1500]
    assert ("ventas", "assumed_decimal") in found(result.summary)


def test_nan_is_a_missing_marker():
    result = lw.clean(pl.DataFrame({"x": [1.5, float("nan")]}))
    assert result.data["x"].to_list() == [1.5, None]
    assert result.changes["before"].to_list() == ["NaN"]
