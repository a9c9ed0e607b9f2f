"""A page is sent to other people, so it holds no ID, email, phone or account in full."""

import html
import re
from pathlib import Path

import polars as pl
import pytest
from tools import EXAMPLES, lakewash, plan, write

import lakewash as lw
from lakewash.rules.masks import scrubbed


def pages(source, used=None, **options):
    """Every way to get one."""
    result, profile = lw.clean(source, used, **options), lw.profile(source, used, **options)
    shown = [one._repr_html_() for one in (result, profile, result.plan)]
    return html.unescape("\n".join([result.to_html(), profile.to_html(), *shown, repr(result), repr(profile)]))


@pytest.mark.parametrize(
    "text",
    [
        "12345678Z", "35.488.219-r", "X3993234C", "B-1234567J", "20240115Z", "123.456.789-09", "12.345.678/0001-95",
        "+34 924 987 809", "612.345.678", "91.123.45.67", "(11) 91234-5678", "612345678.0", "3,612 345 678", "12,612345678",
        "ana.perez@example.com", "ana.perez @ example", "ES91 2100 0418 4502 0005 1332", "GB29NWBK60161331926819",
        "4111 1111 1111 1111", "612_345_678",
    ],
)  # fmt: skip
def test_what_looks_personal_is_masked_inside_any_text(text):
    masked = scrubbed(f"see {text}; thanks")
    assert re.fullmatch(r"see (\d+,)?\*{4}.{0,4}; thanks", masked)


@pytest.mark.parametrize(
    "text", ["14/03/2204", "31-02-2023 10:30", "2024-01-15T10:30:00.123456", "20240115", "2023-2024", "1.234.567,89", "40.4167754", "28001"]
)  # fmt: skip
def test_dates_and_amounts_are_not(text):
    assert scrubbed(text) == text


@pytest.mark.parametrize(
    "body", [None, "", "columns: {dni: {type: text}, telefono: {type: text}}\nduplicates: {key: dni}"]
)
def test_no_value_of_the_examples_personal_columns_is_on_any_page(body):
    source = pl.read_csv(EXAMPLES / "clientes.csv", separator=";", infer_schema=False)
    values = {one.strip() for name in ("dni", "email", "telefono") for one in source[name].drop_nulls()}
    shown = pages(EXAMPLES / "clientes.csv", body if body is None else plan(body), key="dni")
    assert [one for one in values if len(one) > 4 and one in shown] == []
    assert "Barcelona" in shown


@pytest.mark.parametrize(("name", "first"), [("telefono", 612_345_000), ("x", 612_345_000), ("cuenta", 7_345_000)])
@pytest.mark.parametrize("of", [pl.Int64, pl.Float64])
def test_numbers_that_are_personal_give_no_chart_bound_or_statistic(name, first, of):
    frame = pl.DataFrame({name: [*range(first, first + 40), first, first + 900]}).cast(of)
    shown = pages(frame, plan(f"columns: {{{name}: {{outliers: {{}}}}}}"))
    assert "Personal data" in shown and "Outliers; flagged".lower() in shown.lower()
    assert str(first)[:4] not in re.sub("[.,]", "", shown)


def test_a_phone_among_amounts_and_an_account_that_the_sample_misses_are_masked():
    frame = pl.DataFrame({"importe": [*range(20_000), 612_345_678], "cuenta": [None] * 20_000 + [7_345_678]})
    assert not re.search("345[.,]?678", pages(frame))


def test_large_amounts_are_shown():
    shown = pages(pl.DataFrame({"importe": [f"{20 + i}.000.000" for i in range(30)] + ["950.000.000"]}))
    assert "<samp>950.000.000</samp>" in shown


def test_values_in_free_text_in_the_readers_findings_and_in_headers_are_masked(here):
    notes = ["ok", "bien", "nada"] * 4 + ["llamar al 612 345 678", "x" * 52 + " ana.perez@example.com"] * 5
    rows = "".join(f"{i};{note};1234567{i % 10}Z;a\n" for i, note in enumerate(notes + ["ok"] * 20))
    head = "Pedido por ana.perez@example.com\nid;nota;dni;ES9121000418450200051332\n"
    shown = pages(write(here / "t.csv", head + rows + "77;x;anaperez.example;a;b;c\n" + rows))
    assert "llamar al **** 678" in shown and "too many fields" in shown
    assert [one for one in ("612 345", "ana.pe", "anaperez", "1234567", "21000418") if one in shown] == []


def test_nothing_shows_of_a_column_that_the_plan_hides(here):
    frame = pl.DataFrame({"sueldo": ["91357"] * 30 + ["91357x"], "nota": ["SECRETO"] * 31, "zona": ["a"] * 31})
    body = """
    columns: {sueldo: {type: integer, mask: last4, outliers: {}, replace: [{map: {"91357y": "91357"}}]}, nota: {drop: true}}
    suggestions: [{kind: spelling, column: nota, cells: 1, evidence: "'SECRETA' is rare", map: {SECRETA: SECRETO}}]
    """
    shown = pages(frame, plan(body)) + lw.profile(frame, plan(body)).to_html(masked=False) + plan(body)._repr_html_()
    assert "The plan masks this column" in shown
    assert [one for one in ("1357", "SECRET") if one in shown] == []


def test_a_profile_is_unmasked_only_when_asked(here):
    for options, bare in ([], False), (["--unmask"], True):
        assert lakewash("profile", EXAMPLES / "clientes.csv", "--html", "p.html", *options).code == 0
        page = Path("p.html").read_text(encoding="utf-8")
        assert ("35529320R" in page, "shown in full" in page) == (bare, bare)
        assert str(EXAMPLES) not in page
