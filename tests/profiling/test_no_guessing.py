"""A value is cleared or typed only where the data proves it right, in a first run and in later loads."""

import re
from decimal import Decimal as D

import polars as pl
import pytest
from tools import apply, lakewash, plan, texts, write

import lakewash as lw
from lakewash.compiler.execution import run
from lakewash.errors import DataError
from lakewash.profiling.proposal import propose

MANY = [str(number) for number in range(20, 320)]
PRICES = [f"{number}.25" for number in range(10, 40)]
DAYS = [f"{day}/03/2023" for day in range(13, 29)]


def proposed(engine, frame):
    return propose(engine.table(frame), plan()).plan


def cleaned(engine, columns):
    """One table whose columns are padded to the same length, cleaned by the plan proposed from it."""
    height = max(map(len, columns.values()))
    frame = texts(**{name: values + [None] * (height - len(values)) for name, values in columns.items()})
    found = proposed(engine, frame)
    found.stop_if.drift = False  # `apply` adds a column.
    done = apply(engine, frame, found)
    values = {name: done.data[name].to_list()[: len(written)] for name, written in columns.items()}
    return values, done


KEPT = {
    # name: as written, and the question that is asked
    "cuota": ([*MANY, "ilimitado"], "ambiguous_number"),
    "planta": (["2", "3", "Sótano", "5"], "ambiguous_number"),
    "children": (["2", "1", "none", "3"], "ambiguous_number"),
    "partida": ([*MANY, "K-17"], "ambiguous_number"),
    "entrega": ([*DAYS, "inmediata"], "ambiguous_date"),
    "area": (["EUROPE", "NA", "ASIA"], "ambiguous_marker"),
    "continent": (["Europe", "NA", "Oceania"], "ambiguous_marker"),
    "reaction": (["strong", "+", "-", "doubtful"], None),
    "dx": (["296.2", "296.20", "311"], None),
    "clase": (["493", "493.0", "493.00", "786.5"], "ambiguous_code"),
    "punto": (["1.1", "1.2", "1.9", "1.10", "2"], "ambiguous_code"),
    "driver": (["0.2", "0.10", "0.11", "0.20", "0.50", "1.0"], "ambiguous_code"),
    "nota": (["2", "1-", "5"], "ambiguous_code"),
    "linea": (["+442079460000", "2079460001"], "ambiguous_code"),
    "nacionalidad": (["SI", "NO", "NO"], None),
    "paid": ([*PRICES, "£900"], "ambiguous_unit"),
    "fee": (["$5", "7 €", "9"], "ambiguous_unit"),
    "avance": (["25%", "1", "40", "75%"], "ambiguous_unit"),
    "margen": (["25%", "1.2", "75%"], "ambiguous_unit"),
    "rebaja": ([*MANY, "15%"], "ambiguous_unit"),
}


def test_values_that_may_carry_meaning_stay_as_they_are(engine):
    values, done = cleaned(engine, {name: written for name, (written, _) in KEPT.items()})
    assert values == {name: written for name, (written, _) in KEPT.items()}
    assert {(name, rule) for name, (_, rule) in KEPT.items() if rule} <= done.found.keys()
    assert done.changes.is_empty()


TYPED = {
    "a": (["4", "Pendiente", "6", "TBD", "8", "#SPILL!", "n/d", ":"], [4, None, 6, None, 8, None, None, None]),
    "b": (["7.5", "7.50", "12"], [D("7.5"), D("7.5"), 12]),
    "price": (["10.0", "10.00", "10"], [10, 10, 10]),
    "precio": (["1.1", "1.9", "1.10"], [D("1.1"), D("1.9"), D("1.1")]),
    "cents": (["1.1", "1.10", "2.05"], [D("1.1"), D("1.1"), D("2.05")]),
    "dimes": (["1.1", "1.9", "1.10", "2.50"], [D("1.1"), D("1.9"), D("1.1"), D("2.5")]),
    "large": (["1.1", "1.10", "250.75"], [D("1.1"), D("1.1"), D("250.75")]),
    "apart": (["1.1", "2.10"], [D("1.1"), D("2.1")]),
    "socio": (["SI", "NO"], [True, False]),
    "cantidad": (["4-", "12"], [-4, 12]),
    "dmbtr": (["45.10-", "12.00"], [D("-45.1"), 12]),
    "delta": (["+12345678", "-20"], [12345678, -20]),
    "cobro": (["5 €", "6 €", "7", "8"], [5, 6, 7, 8]),
    "neto_usd": (["$5", "6", "7"], [5, 6, 7]),
    "iva": (["21%", "10", "4%", "0"], [21, 10, 4, 0]),
    "zero": (["(4.50)", "-", "2.25"], [D("-4.5"), 0, D("2.25")]),
    "blank": (["(4.50)", "-", "0.00"], [D("-4.5"), None, 0]),
    "long": (["2.500000000000000000e+00", "1.000000000000000056e-01"], [D("2.5"), D("0.1000000000000000056")]),
    "wide": (["4.5e+002", "7.5e-003"], [450, D("0.0075")]),
    "tiny": (["-9.87654321098765e-22", "0.75"], [-9.87654321098765e-22, 0.75]),
    "count": (["3", "NA"], [3, None]),
    "sex": (["female", "NA", "male", "?"], ["female", None, "male", None]),
}


def test_ordinary_columns_are_typed_and_what_is_cleared_is_listed(engine):
    values, done = cleaned(engine, {name: written for name, (written, _) in TYPED.items()})
    assert values == {name: right for name, (_, right) in TYPED.items()}
    lost = [
        (name, before)
        for name, (written, right) in TYPED.items()
        for before, after in zip(written, right, strict=True)
        if after is None or before == "-"
    ]
    assert done.changes.select("column", "before").rows() == sorted(lost)


def test_na_stays_in_text_unless_the_table_uses_it_as_a_marker():
    assert lw.clean(texts(sex=["female", "NA", "male"])).data["sex"].to_list() == ["female", "NA", "male"]


def test_a_few_slips_settle_no_decimal_mark():
    alone = texts(sueldo=["21.450"] * 60 + ["19800.5"])
    assert lw.clean(alone).data["sueldo"].equals(alone["sueldo"])
    beside = texts(sueldo=["21.450"] * 61, horas=["40"] * 60 + ["37.5"])
    assert lw.clean(beside).data["sueldo"].equals(beside["sueldo"])
    assert lw.clean(texts(habitantes=["21.450"] * 60 + ["1.200.300"])).data["habitantes"][0] == 21450


def test_a_double_that_loses_digits_is_listed():
    written = plan('columns: {x: {type: double, decimal: "."}}')
    done = lw.clean(texts(x=["1e-400", "0.12345678901234567891", "1.5e-30"]), written)
    assert done.changes["before"].sort().to_list() == ["0.12345678901234567891", "1e-400"]


def with_settings(saved, name, line):
    """The plan with the settings of a line such as `{type: integer}` set in a column's entry."""
    settings = lw.Plan.parse(f"version: 1\ncolumns:\n  x: {line}").columns["x"].model_dump(exclude_unset=True)
    saved.columns[name] = type(saved.columns[name])(**saved.columns[name].model_dump(exclude_unset=True) | settings)
    return lw.Plan.parse(saved.to_yaml())


@pytest.mark.parametrize(
    ("written", "answers"),
    [
        (["4", "sin tope", "6", "bajo", "8"] * 100, [[4, None, 6, None, 8]]),
        (["0,125 €", "gratis", "2,5 €"], [[D("0.125"), None, D("2.5")]]),
        (["13/03/2023", "inmediata", "14/03/2023"], [None]),
        (["1.250", "40.500"], [[1250, 40500], [D("1.25"), D("40.5")]]),
        (["1,250", "7"], [[D("1.25"), 7], [1250, 7]]),
        (["12'500", "3"], [[12500, 3]]),
        (["£9", *PRICES], [[9, D("10.25")]]),
        (["$5.5", "(7 €)", "EUR 9"], [[D("5.5"), -7, 9]]),
        (["25%", "1"], [[25, 1]]),
        (["2", "1-"], [[2, -1]]),
        (["493.0", "493.00"], [[493, 493]]),
        (["EMEA", "NA"], [["EMEA", None]]),
    ],
)
def test_each_line_that_a_question_offers_works_in_the_proposed_plan(written, answers):
    frame = texts(x=written, id=[str(row) for row in range(len(written))])
    first = lw.clean(frame)
    (message,) = [finding["message"] for finding in first.summary["findings"] if finding["level"] == "decide"]
    lines = re.findall(r"\{(?:[^{}]|\{[^{}]*\})*\}", message)
    for line, answer in zip(lines, answers, strict=True):
        answered = with_settings(lw.Plan.parse(first.plan.to_yaml()), "x", line)
        assert answered.stop_if.drift
        values = lw.clean(frame, answered).data["x"]
        if answer is None:
            assert (values.dtype, values.null_count()) == (pl.Date, 1)
        else:
            assert values.to_list()[: len(answer)] == answer


LATER = {
    # name: the first load, a value that stops a later one, and a value that does not
    "factura": (MANY, "R70021", "n/d"),
    "lote": (MANY, "K-17", "TBD"),
    "cuota": (MANY, "ilimitado", "pendiente"),
    "tienda": (MANY, "0042", "-"),
    "puerta": (MANY, "4E2", "7"),
    "linea": (MANY, "+442079460000", "+5"),
    "nota": (["1", "2", "5"], "4-", "-4"),
    "clase": (["493.00", "786.5"], "493.0", "493.10"),
    "punto": (["1.1", "1.9", "2.1"], "1.10", "3.10"),
    "version": (["1", "2"], "2.0", "3"),
    "avance": (["25%", "75%"], "1", "40"),
    "entrega": (DAYS, "inmediata", "31/02/2023"),
    "activo": (["sí", "no"], "a veces", "N/A"),
}


def test_what_would_have_kept_a_column_as_text_is_drift(engine):
    def load(values):
        columns = {name: first[:3] + values(stops, passes) for name, (first, stops, passes) in LATER.items()}
        return texts(**{name: column + [None] * (4 - len(column)) for name, column in columns.items()})

    def stopped(frame):
        return {finding.column for finding in run(engine.table(frame), saved).findings if finding.level == "stop"}

    saved = lw.propose(load(lambda stops, passes: []))
    saved.stop_if.invalid = saved.duplicates = None
    assert stopped(load(lambda stops, passes: [stops])) == set(LATER)
    assert stopped(load(lambda stops, passes: [passes])) == set()


@pytest.mark.parametrize("line", ["{missing: [ilimitado]}", "{on_invalid: clear}"])
def test_the_plan_can_say_to_clear_words(line):
    later = texts(cuota=[*MANY, "ilimitado"])
    saved = lw.propose(texts(cuota=MANY))
    with pytest.raises(DataError, match="list them under missing or add on_invalid: clear"):
        lw.clean(later, saved)
    assert lw.clean(later, with_settings(saved, "cuota", line)).changes["before"].to_list() == ["ilimitado"]


@pytest.mark.parametrize("action", ["clear", "reject", "flag"])
@pytest.mark.parametrize(
    ("first", "readable"),
    [(PRICES, "1.125"), (PRICES, "1,5"), (PRICES, "$4.50"), (MANY, "007"), (DAYS, "2023-03-30")],
)
def test_on_invalid_does_not_lift_the_stop_for_readable_values(action, first, readable):
    saved = with_settings(lw.propose(texts(x=first)), "x", f"{{on_invalid: {action}}}")
    with pytest.raises(DataError):
        lw.clean(texts(x=[*first, readable]), saved)


def test_bare_percentages_are_read_once_the_plan_says_so():
    saved = lw.propose(texts(x=["25%", "75%"]))
    with pytest.raises(DataError, match="in place of unit"):
        lw.clean(texts(x=["25%", "1"]), saved)
    saved.columns["x"].unit = None
    assert lw.clean(texts(x=["25%", "1"]), with_settings(saved, "x", '{replace: [{text: "%"}]}')).data["x"][1] == 1


def test_an_update_leaves_new_words_and_a_new_scale_to_the_owner(here):
    write(here / "a.csv", "cuota;avance\n10;0,5\n20;0,25\n30;1\n")
    write(here / "b.csv", "cuota;avance\n10;50%\nilimitado;25%\n30;10%\n")
    lakewash("plan", "a.csv", "-o", "plan.yaml")
    before = lw.Plan.load("plan.yaml").columns
    done = lakewash("plan", "b.csv", "--update", "plan.yaml")
    assert lw.Plan.load("plan.yaml").columns == before
    assert "cuota: this source alone would not be read as integer" in done.out + done.err
    assert 'avance: this source has unit: "%"' in done.out + done.err


def with_sign(form, every, mark):
    """Thirty-six amounts, of which one in `every` is written in this form."""
    amounts = [f"{number}{mark}50" if mark else str(number) for number in range(10, 46)]
    return [amount if row % every else form.format(amount) for row, amount in enumerate(amounts)]


@pytest.mark.parametrize(
    ("name", "written", "locale"),
    [
        ("importe", with_sign("{} £", 9, ","), None),
        ("importe", with_sign("{} £", 3, ","), "es-ES"),
        ("x", with_sign("${}", 4, "."), None),
        ("x", with_sign("{} CHF", 4, None), None),
        ("amount", with_sign("€{}", 4, "."), None),
        ("amount", with_sign("€{}", 4, "."), "en-GB"),
        ("valor", with_sign("{} €", 4, ","), "pt-BR"),
        ("importe_eur", with_sign("{} $", 2, ","), None),
    ],
)
def test_a_foreign_currency_on_some_amounts_is_not_lost(name, written, locale):
    done = lw.clean(texts(**{name: written}), locale=locale)
    assert done.data[name].to_list() == written
    assert [finding["rule"] for finding in done.summary["findings"]] == ["ambiguous_unit"]


@pytest.mark.parametrize(
    ("written", "locale", "unit"),
    [
        (with_sign("{} €", 9, ","), None, "€"),
        (with_sign("{} €", 9, None), None, "€"),
        (with_sign("{} €", 9, "."), "es-ES", "€"),
        (with_sign("R$ {}", 4, ","), "pt-BR", "R$"),
        (with_sign("${}", 4, "."), "en-US", "$"),
        (with_sign("£{}", 2, "."), None, "£"),
    ],
)
def test_the_home_currency_or_that_of_half_the_amounts_is_the_columns(written, locale, unit):
    done = lw.clean(texts(x=written, peso=["2,5"] * len(written)), locale=locale)
    assert (done.plan.columns["x"].unit, int(done.data["x"][0]), done.data["x"].null_count()) == (unit, 10, 0)
