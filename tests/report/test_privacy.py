"""What is made to be sent shows a value only if it cannot point at a person."""

import datetime as dt
import html
import json
import random
import re
import shutil
import string
from pathlib import Path

import polars as pl
import pytest
from tools import EXAMPLES, LOG_TABLES, lakewash, plan, read_table, texts, write

import lakewash as lw
from lakewash.compiler.execution import run
from lakewash.rules.shapes import shape

CITIES = ["Madrid", "Sevilla", "Bilbao"]


def pages(source, used=None, **options):
    """All that Python gives to be sent."""
    result, profile = lw.clean(source, used, **options), lw.profile(source, used, **options)
    shown = [made._repr_html_() for made in (result, profile, result.plan)]
    shown += [result.to_html(), profile.to_html(), repr(result), repr(profile), repr(result.plan)]
    return without_styles("\n".join(shown)) + json.dumps(result.summary, ensure_ascii=False)


def without_styles(page):
    return html.unescape(re.sub(r"<(style|script)>.*?</\1>", "", page, flags=re.DOTALL))


def sent(*arguments):
    """All that the commands print and save to be sent: screens, messages, JSON, pages and the run log."""
    runs = [
        lakewash("check", *arguments),
        lakewash("check", *arguments, "--json"),
        lakewash("clean", *arguments),
        lakewash("clean", *arguments, "--json"),
        lakewash("profile", *arguments, "--html", "profile.html"),
    ]
    files = [file for name in ("*.html", "summary.json") for file in Path().rglob(name)]
    commits = [
        json.loads(line).get("commitInfo", {})
        for file in Path().glob("lakehouse/Tables/*/_delta_log/*.json")
        for line in file.read_text(encoding="utf-8").splitlines()
    ]
    parts = [done.out + done.err for done in runs] + [file.read_text(encoding="utf-8") for file in files]
    parts += [json.dumps(json.loads(commit.get("userMetadata", "{}")), ensure_ascii=False) for commit in commits]
    return without_styles("\n".join(parts))


def leaked(secrets, shown):
    shown = shown.casefold()
    return sorted(secret for secret in secrets if secret.casefold() in shown)


def examples(summary, column, rule):
    return next(
        found["examples"] for found in summary["findings"] if (found["column"], found["rule"]) == (column, rule)
    )


class People:
    """An invented, dirty file of people under meaningless column names, which remembers what it planted."""

    def __init__(self, seed):
        self.random, self.secrets = random.Random(seed), set()
        self.rows = [self.person(number) for number in range(self.random.choice([12, 40, 150]))]

    def plant(self, text):
        self.secrets.add(text)
        return text

    def word(self, letters=string.ascii_lowercase):
        return self.plant("".join(self.random.choices(letters, k=9)))

    def digits(self, count):
        return self.plant("".join(self.random.choices("123456789", k=count)))

    def day(self, first_year=1940):
        day = dt.date(first_year, 1, 1) + dt.timedelta(self.random.randrange(15_000))
        self.plant(day.isoformat())
        return self.plant(f"{day:%d/%m/%Y}")

    def person(self, number):
        return [
            f"{self.word()}{number}",
            f"{self.word().title()} {self.word().title()}",
            self.word("абвгдежзиклмн山川田中村林"),
            f"{self.word()}@{self.word()}.org",
            self.day(),
            self.digits(6),
            f"{self.digits(6)},{number % 90 + 10}",
            CITIES[number % 3],
            f"{self.word()} {self.digits(7)} {self.word()}",
        ]

    def text(self):
        rows = [[*row] for row in self.rows]
        rows[0][1], rows[1][1] = f"  {rows[0][1]} ", f"{self.word().title()}Ã±o"
        rows[2][3], rows[3][4] = f"{self.word()}@{self.word()}", self.day(first_year=1800)
        rows[4][5], rows[5][7], rows[6][7] = self.digits(11), self.word().title(), "N/A"
        rows += [rows[7]] * self.random.choice([1, 12])
        rows += [[*rows[8][:-1], self.word()] for _ in range(self.random.choice([1, 12]))]
        rows.append([f"{self.word()}0", rows[9][1][:-1], *rows[9][2:]])
        rows.insert(5, [*self.person(0), self.word(), self.word()])
        names = [f"{letter}{self.random.randrange(10)}" for letter in "abcdefhjq"]
        lines = [f"Para {self.word().title()} {self.word()}", "", *map(";".join, [names, *rows])]
        return "\n".join([*lines, "", f"Firma: {self.word()}", ""]), names


@pytest.mark.parametrize("seed", range(6))
def test_nothing_planted_in_a_table_of_people_is_sent(here, seed):
    people = People(seed)
    text, names = people.text()
    write(here / "t.csv", text)
    key = ["--key", names[0]] if seed % 2 else []
    shown = sent("t.csv", *key) + pages("t.csv")
    assert "rows in" in shown and "Xxxx Xxxx" in shown
    assert ("Madrid" in shown) == (len(people.rows) > 30)

    strict = lw.propose("t.csv")
    strict.columns[names[1]].type, strict.columns[names[1]].on_invalid = "integer", "fail"
    strict.columns[names[8]].max_length, strict.columns[names[8]].on_invalid = 3, "fail"
    strict.save("strict.yaml")
    stopped = sent("t.csv", "--plan", "strict.yaml")
    assert "Nothing was written" in stopped and "--unmask" in stopped
    assert leaked(people.secrets, shown + stopped) == []

    assert len(leaked(people.secrets, lakewash("check", "t.csv", "--unmask", "--json").out)) > 5


def test_the_same_rule_holds_on_each_engine(engine):
    people = People(seed=0)
    rows = [people.person(number) for number in range(60)]
    frame = pl.DataFrame([*rows, *[rows[0]] * 12], schema=[*"abcdefhjq"], orient="row")
    body = """
    columns:
      b: {case: upper}
      e: {type: date, formats: [dd/MM/yyyy], max: 1960-01-01}
      f: {type: integer, outliers: {k: 0.1}}
      j: {allowed: [Madrid, Sevilla]}
      q: {max_length: 3, on_invalid: fail}
    duplicates: {key: a}
    """
    for counts_only in (False, True):
        outcome = run(engine.table(frame), plan(body), counts_only=counts_only)
        with pytest.raises(lw.DataError, match="such as 'xxx ####### xxx'") as stop:
            outcome.stop_if_broken()
        shown = f"{stop.value} {stop.value.findings} {outcome.sample()}"
        assert leaked(people.secrets, shown) == []
        assert "Bilbao" in shown


def test_a_sensitive_column_is_hidden_however_many_rows_share_a_value(here):
    rows = [
        f"{n};{['Lupus', 'Gota'][n % 2]};{['Asma', 'Epilepsia', 'Sano'][n % 3]};{41_300 + n % 5 * 1_100};Lugo"
        for n in range(120)
    ]
    write(here / "t.csv", "\n".join(["id;diagnostico;c3;sueldo;ciudad", *rows]))
    shown = sent("t.csv") + pages("t.csv")
    assert leaked(["Lupus", "Gota", "Epilepsia", "41300", "41,300", "45700", "45,700"], shown) == []
    assert "Lugo" in shown


@pytest.mark.parametrize(
    "name", ["Eufrasio Montenegrino", "eufrasio montenegrino", "MONTENEGRINO, EUFRASIO", "山田太郎"]
)
@pytest.mark.parametrize("heading", ["c1", "cliente"])
def test_a_person_with_many_rows_is_not_a_crowd(heading, name):
    who = [n % 40 if n % 2 else 0 for n in range(200)]
    frame = texts(
        **{heading: [f"Otro Más{'a' * n}" if n else name for n in who]},
        c2=[f"198.51.100.{n + 7}" for n in who],
        c3=[f"zorro{n}" if n else "gatopardo" for n in who],
        c4=[f"{n + 20}/03/1971" if 0 < n < 9 else f"17/04/{1931 + n}" for n in who],
        c5=[str(n) for n in range(200)],
        c6=[CITIES[n % 3] for n in range(200)],
    )
    shown = pages(frame)
    assert leaked([name, "198.51.100.7", "gatopardo", "17/04/1931", "1931-04-17"], shown) == []
    assert "Sevilla" in shown


def test_repeated_names_are_hidden_with_no_other_sign():
    names = ["Eufrasio Montenegrino", "Críspula Valdemoro", "Laura", "Gómez"]
    assert leaked(names, pages(texts(c1=names * 30, c2=[str(n) for n in range(120)]))) == []


@pytest.mark.parametrize(("rows", "repeats", "is_shown"), [(10, 0, True), (9, 0, False), (9, 30, False)])
def test_a_value_is_shown_from_ten_different_rows(rows, repeats, is_shown):
    numbers = [*range(rows), *[0] * repeats]
    frame = pl.DataFrame({"a": ["Teruel"] * len(numbers) + ["otra"], "b": [*numbers, 99]})
    assert ("Teruel" in pages(frame)) == is_shown


def test_a_slip_of_a_shared_value_is_shown_in_its_suggestion():
    frame = pl.DataFrame({"c1": CITIES * 40 + ["Madird"], "c2": range(121)})
    (suggestion,) = lw.check(frame)["suggestions"]
    assert suggestion["map"] == {"Madird": "Madrid"} and "'Madird' is in 1" in suggestion["evidence"]


def test_a_suggestion_about_people_keeps_its_counts_and_loses_its_values():
    frame = pl.DataFrame({"c1": ["Eufrasio Montenegrino", "Críspula Valdemoro"] * 40 + ["Eufrasio Montenegirno"]})
    (suggestion,) = lw.check(frame)["suggestions"]
    assert (suggestion["map"], suggestion["cells"]) == ({"Xxxx Xxxx": "Xxxx Xxxx"}, 1)
    assert "Eufrasio" not in pages(frame)


@pytest.mark.parametrize(
    "first", ["Eufrasio Montenegrino;Villarriba;kz81qwe", "Eufrasio;Villarriba;eufrasio@example.org"]
)
def test_a_first_row_that_was_taken_for_the_header_is_not_sent(here, first):
    write(here / "t.csv", first + "".join(f"\nOtra Persona{'s' * n};Lugo;ab{n}1cde" for n in range(20)))
    write(here / "p.yaml", "version: 1\nread: {header_row: 1}\n")
    shown = [lakewash("clean", "t.csv", "--plan", "p.yaml", *more).out for more in ([], ["--json"])]
    assert "column_3" in shown[1]
    shown += [lw.profile("t.csv", "p.yaml").to_html(), lw.clean("t.csv", "p.yaml").to_html()]
    assert leaked(["Eufrasio", "Villarriba", "kz81qwe"], "".join(shown)) == []


def test_ordinary_headings_are_kept():
    frame = texts(
        **{"Primer Plato": ["Sopa Fría", "Arroz Negro"], "Mesa": ["a", "b"], "Nombre Completo": ["A B", "C D"]}
    )
    assert [column["source"] for column in lw.check(frame)["columns"]] == frame.columns


def catalogue():
    rows = [
        f"AB-{1000 + n};{8412345000000 + n};Silla Nórdica {n};{['Muebles de Salón', 'Baño'][n == 3]};{n + 10},50;{n}"
        for n in range(30)
    ]
    rows[4] = "AB-1004;8412345000004;Mesa ovalada pequeÃ±a;Muebles de Salón;8999,00;4"
    rows[5] = "AB-1005;8412345000005;Avisar a eufrasio@example.org;Muebles de Salón;15,50;5"
    return "\n".join(
        ["sku;ean;nombre;categoría;precio;stock", *rows, rows[1], "AB-2;1;Sofá;rojo;Salón;1,00;3", rows[9]]
    )


def test_a_report_about_products_keeps_its_examples(here):
    write(here / "t.csv", catalogue())
    summary = lw.clean("t.csv", key="sku").summary
    assert examples(summary, "precio", "outlier") == ["8999,00"]
    assert examples(summary, "nombre", "mojibake") == ["Mesa ovalada pequeÃ±a"]
    assert examples(summary, None, "duplicate") == ["AB-1001", "AB-1009"]
    assert examples(summary, None, "malformed_row") == ["AB-2;1;Sofá;rojo;Salón;1,00;3"]
    assert summary["statistics"]["precio"].keys() == {"low", "high"}
    assert summary["sample"]["columns"]["precio"]["histogram"]
    page = without_styles(lw.profile("t.csv").to_html())
    assert all(value in page for value in ("Silla Nórdica 2", "8412345000002", "Baño", "8,999"))
    assert "eufrasio" not in pages("t.csv")


@pytest.mark.parametrize("beside", [["date", "amount", "currency"], ["product", "category", "status"]])
def test_a_description_outside_a_catalogue_is_free_text(beside):
    frame = texts(description=["Pago a Eufrasio", "Bizum de Críspula"], **{name: ["a", "b"] for name in beside})
    assert leaked(["Eufrasio", "Críspula"], pages(frame)) == []


def test_a_small_table_with_telling_headings_sends_none_of_its_people(here):
    rows = [
        [f"Eufrasio Mon{'te' * n}", f"Camino Hondo {n}", f"{n + 10}/07/1961", f"{52_310 + n}", "Lupus", f"zk{n}Lobo!"]
        for n in range(1, 16)
    ]
    rows[0][0], rows[1][2], rows[2][3] = "CrÃ\xadspula MuÃ±iz", "12/07/1861", "876543"
    lines = ["nombre,direccion,nacimiento,salario,diagnostico,password", *map(",".join, rows)]
    write(here / "t.csv", "\n".join([*lines, ",".join([*rows[3], "de más"]), lines[5]]))
    planted = [value for row in rows for value in row]
    assert leaked([*planted, "spula", "1961-07", "876,543"], sent("t.csv") + pages("t.csv")) == []


def test_the_same_words_beside_people_are_not_about_products():
    frame = texts(
        nombre=["Eufrasio", "Críspula"], producto=["Silla", "Mesa"], precio=["10", "20"], peso=["81,7", "64,3"]
    )
    shown = pages(frame)
    assert leaked(["Eufrasio", "81,7", "81.7"], shown) == []
    assert "Silla" in shown


@pytest.mark.parametrize(
    "body", [None, "", "columns: {dni: {type: text}, telefono: {type: text}}\nduplicates: {key: dni}"]
)
def test_no_value_of_the_examples_personal_columns_is_on_any_page(body):
    source = pl.read_csv(EXAMPLES / "clientes.csv", separator=";", infer_schema=False)
    values = {value.strip() for name in ("nombre", "dni", "email", "telefono") for value in source[name].drop_nulls()}
    shown = pages(EXAMPLES / "clientes.csv", body if body is None else plan(body), key="dni")
    assert [value for value in values if len(value) > 4 and value in shown] == []
    assert "Barcelona" in shown


@pytest.mark.parametrize(("name", "first"), [("telefono", 612_345_000), ("x", 612_345_000), ("cuenta", 7_345_000)])
@pytest.mark.parametrize("of", [pl.Int64, pl.Float64])
def test_numbers_that_are_personal_give_no_chart_bound_or_statistic(name, first, of):
    frame = pl.DataFrame({name: [*range(first, first + 80), first, first + 900]}).cast(of)
    shown = pages(frame, plan(f"columns: {{{name}: {{outliers: {{}}}}}}"))
    assert "Personal data" in shown and "outliers; flagged" in shown.lower()
    assert str(first)[:6] not in re.sub("[.,]", "", shown)


def test_other_numbers_give_a_chart_and_bounds_from_a_crowd_but_never_their_extremes():
    values = [10_007 + 313 * n for n in range(100)] + [987_653]
    used = plan("columns: {x: {outliers: {}}}")
    many, few = pl.DataFrame({"x": values}), pl.DataFrame({"x": values[-20:]})
    summary = lw.clean(many, used).summary
    assert summary["statistics"]["x"].keys() == {"low", "high"} and summary["sample"]["columns"]["x"]["histogram"]
    assert leaked(map(str, values), pages(many, used).replace(",", "")) == []
    summary = lw.clean(few, used).summary
    assert (summary["statistics"], summary["sample"]["columns"]["x"]["histogram"]) == ({}, None)


def test_a_phone_among_prices_and_an_account_that_the_sample_misses_are_hidden():
    frame = pl.DataFrame({"precio": [*range(20_000), 612_345_678], "cuenta": [None] * 20_000 + [7_345_678]})
    assert not re.search("345[.,]?678", pages(frame))


def test_large_prices_are_shown():
    shown = pages(pl.DataFrame({"precio": [f"{20 + i}.000.000" for i in range(30)] + ["950.000.000"]}))
    assert "<samp>950.000.000</samp>" in shown


def test_nothing_shows_of_a_column_that_the_plan_hides_even_unmasked(here):
    frame = pl.DataFrame({"precio": ["91357"] * 30 + ["91357x"], "nota": ["SECRETO"] * 31, "zona": ["a"] * 31})
    body = """
    columns: {precio: {type: integer, mask: last4, outliers: {}, replace: [{map: {"91357y": "91357"}}]}, nota: {drop: true}}
    suggestions: [{kind: spelling, column: nota, cells: 1, evidence: "'SECRETA' is rare", map: {SECRETA: SECRETO}}]
    """
    shown = pages(frame, plan(body)) + lw.profile(frame, plan(body)).to_html(masked=False) + plan(body)._repr_html_()
    shown += lw.clean(frame, plan(body), unmask=True).to_html()
    assert "The plan masks this column" in shown
    assert leaked(["1357", "SECRET"], shown) == []


def test_a_plans_display_gives_the_values_in_it_as_shapes():
    body = """
    columns:
      c1: {replace: [{map: {Eufrasio: Críspula}}], allowed: [Críspula], fill: Valdemoro}
      marca: {allowed: [Acme], fill: mode}
    filter: c1 <> 'Montenegrino' and c2 <> 87654321
    """
    shown = plan(body)._repr_html_()
    assert leaked(["Eufrasio", "Críspula", "Valdemoro", "Montenegrino", "87654321"], shown) == []
    assert "Acme" in shown and "mode" in shown


@pytest.mark.parametrize("command", ["clean", "profile"])
def test_a_page_is_unmasked_only_when_asked_and_says_so(here, command):
    for options, bare in ([], False), (["--unmask"], True):
        if command == "clean":
            file = lakewash("clean", EXAMPLES / "clientes.csv", "--json", *options).json["report"]
        else:
            file = "p.html"
            assert lakewash("profile", EXAMPLES / "clientes.csv", "--html", file, *options).code == 0
        page = Path(file).read_text(encoding="utf-8")
        assert ("@example" in page, "shown in full" in page) == (bare, bare)
        assert str(EXAMPLES) not in page


def test_an_append_fills_with_the_first_mode_which_the_log_does_not_hold(here):
    write(here / "a.csv", "n;quien\n1;Eufrasio\n2;Eufrasio\n3;\n")
    write(here / "b.csv", "n;quien\n4;Críspula\n5;\n")
    write(here / "c.csv", "n;quien\n6;\n")
    write(here / "p.yaml", "version: 1\ntable: t\ncolumns: {quien: {fill: mode}}\n")
    assert "Eufrasio" not in sent("a.csv", "--plan", "p.yaml")
    assert lakewash("clean", "a.csv", "--plan", "p.yaml", "--purge").code == 0
    assert lakewash("clean", "b.csv", "--plan", "p.yaml", "--append").code == 0
    assert read_table("lakehouse/Tables/t_cleaned").sort("n")["quien"][-1] == "Eufrasio"
    shutil.rmtree("lakehouse/Files")  # The mode is in the state table.
    assert lakewash("clean", "c.csv", "--plan", "p.yaml", "--append").code == 0
    assert read_table("lakehouse/Tables/t_cleaned").sort("n")["quien"][-1] == "Eufrasio"
    for table in LOG_TABLES:
        assert "Eufrasio" not in read_table(f"lakehouse/Tables/{table}").write_csv()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("12.345.678-z", "##.###.###-x"),
        ("Иван Петров", "Xxxx Xxxx"),
        ("山田太郎 ٣٤", "xxx ##"),
        ("Jose\u0301 😀!", "Xxxx **"),
        ("(-:", "*"),
    ],
)
def test_a_shape_holds_no_letter_or_digit_of_any_script(text, expected):
    assert shape(text) == expected
