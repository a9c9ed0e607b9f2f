"""Accepted suggestions, on both engines and in a notebook."""

from decimal import Decimal as D
from textwrap import dedent

import polars as pl
import pytest
from engines import Polars, Spark
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein
from tools import EXAMPLES, apply, lakewash, plan, read_table, same_rows, texts, write

import lakewash as lw
from lakewash import expr as ex
from lakewash.compiler.execution import run
from lakewash.errors import DataError, PlanError
from lakewash.profiling.proposal import propose

ROWS = [
    ("1", "Ana Ruiz Sanz", "a@x.es", "28001", "Madrid", "1,5 kg"),
    ("2", "ANA RUÍZ SANZ", "A@x.es", "28001", "Madird", "2 kilos"),
    ("3", "Ana Ruis Sanz", "a@x.es", "28001", "Madrid", "3"),
    ("4", "Luis Ruiz Sanz", "a@x.es", "28001", "Madrid", "3 g"),
    ("5", "Eva Gil", None, "28001", "Sevilla", None),
    ("6", "Eva Gil", None, "28001", None, None),
    ("7", "Pau Gil", "p@x.es", "08001", "Barcelona", None),
    ("8", None, "q@x.es", "08001", "Girona", None),
    *[("9", None, "q@x.es", "08001", "Girona", None)] * 5,
    ("10", "Pau Gil", "r@x.es", None, "Lugo", None),
    ("11", "Pau Gil", "s@x.es", None, "Lugo", None),
    ("12", "Pau Gil", "t@x.es", None, None, None),
]
FRAME = pl.DataFrame(ROWS, dict.fromkeys(["id", "nombre", "email", "cp", "ciudad", "peso"], pl.String), orient="row")
COLUMNS = "columns: {id: {type: integer}, nombre: {}, email: {type: email}, cp: {}, ciudad: {}, peso: {type: text}}\n"
EVERY_KIND = f"""{COLUMNS}duplicates: {{key: id, keep: distinct}}
suggestions:
  - {{kind: spelling, column: ciudad, accept: true, map: {{Madird: Madrid}}}}
  - {{kind: spelling, column: ciudad, map: {{Lugo: Vigo}}}}
  - {{kind: dependency, column: ciudad, accept: true, using: cp, fill: true}}
  - {{kind: unit, column: peso, accept: true, endings: [kg, kilos], type: "decimal(18,1)", decimal: ","}}
  - {{kind: duplicates, accept: true, using: email, similar: nombre}}
"""


@pytest.fixture(params=["polars", "spark"])
def engine(request, tmp_path):
    """Once on Spark, with ANSI on: these plans are slow there."""
    if request.param == "polars":
        return Polars()
    spark = request.getfixturevalue("spark")
    spark.conf.set("spark.sql.ansi.enabled", True)
    return Spark(spark, tmp_path)


def check_every_kind(data, changes):
    data = data.sort("id")
    assert data["ciudad"].to_list() == [*["Madrid"] * 6, "Barcelona", "Girona", "Girona", "Lugo", "Lugo", None]
    assert data["peso"].to_list()[:4] == [D("1.5"), 2, 3, None]
    assert data.drop_nulls("probable_duplicate").select("id", "^probable.*$").rows() == [
        (1, "same email; same nombre", "2"),
        (2, "same email; same nombre", "1"),
        (3, "same email; similar nombre", "1"),
    ]
    assert set(changes.rows()) == {
        ("2", "ciudad", "spelling", "Madird", "Madrid"),
        ("5", "ciudad", "dependency", "Sevilla", "Madrid"),
        ("6", "ciudad", "dependency", None, "Madrid"),
        ("1", "peso", "unit", "1,5 kg", "1.5"),
        ("2", "peso", "unit", "2 kilos", "2.0"),
        ("4", "peso", "unreadable", "3 g", None),
    }


def test_every_kind_is_applied_and_listed(engine):
    outcome = run(engine.table(FRAME), plan(EVERY_KIND))
    check_every_kind(*(engine.collect(outcome.frames[name]) for name in ("cleaned", "changes")))


def test_a_notebook_applies_every_kind(host, here):
    source = host.lakehouse / "Tables" / "socios_sugeridos"
    FRAME.write_delta(source)
    done = lakewash("notebooks", source, "--plan", write(here / "p.yaml", f"version: 1\n{EVERY_KIND}"), "--out", "nb")
    host.run(next(here / line for line in done.out.splitlines() if "clean" in line))
    check_every_kind(*(read_table(f"{source}_{name}") for name in ("cleaned", "changes")))


@given(st.permutations(range(FRAME.height)))
def test_the_order_of_the_rows_changes_nothing(order):
    result = lw.clean(FRAME[order], plan(EVERY_KIND))
    check_every_kind(result.data, result.changes)


def test_spark_is_offered_what_polars_is(spark, tmp_path):
    rows = [("28001", "Madrid", "1 kg")] * 20 + [("08001", "Barcelona", "2 kilos")] * 20
    rows += [("28001", "Madird", "1 kg"), ("28001", "Barcelona", "1 kg")]
    frame = pl.DataFrame(rows, ["cp", "ciudad", "peso"], orient="row")
    found = propose(Spark(spark, tmp_path).table(frame), lw.Plan(version=1)).plan.suggestions
    assert [suggestion.kind for suggestion in found] == ["spelling", "dependency", "unit"]
    assert found == lw.propose(frame).suggestions


def test_names_are_compared_alike_on_both_engines(engine):
    words = ["", "a", "ñ", "ab", "ba", "abc", "añc", "a c", "abcdefgh", "abcdefh", "abcdefgx", "bcdefgh", "xbcdefgx"]
    pairs = [(a, b) for a in words for b in words]
    frame = pl.DataFrame([*pairs, ("a", None)], ["a", "b"], orient="row")
    found = engine.evaluate(frame, lambda a, b: {"near": ex.one_edit_apart(a, b), "letters": ex.sorted_letters(b)})
    expected = [(Levenshtein.distance(a, b) <= 1, "".join(sorted(b)).strip()) for a, b in pairs]
    assert found.rows() == [*expected, (None, None)]


def test_two_columns_that_would_correct_each_other_are_both_left():
    frame = texts(a=[*"xxxxyyyyx"], b=[*"XXXXYYYYY"])
    votes = "".join(f"\n- {{kind: dependency, column: {a}, using: {b}, accept: true}}" for a, b in ("ab", "ba"))
    assert apply(Polars(), frame, f"columns: {{a: {{}}, b: {{}}}}\nsuggestions:{votes}").changes.is_empty()


def test_different_valid_ids_keep_namesakes_apart():
    frame = texts(nombre=["Ana Gil"] * 4, tel=[*"1122"], dni=["12345678Z", "00000000T", "12345678Z", "12345678A"])
    body = "columns: {nombre: {}, tel: {}, dni: {type: spanish_id}}\n"
    body += "suggestions: [{kind: duplicates, accept: true, using: tel, similar: nombre, apart_by: dni}]"
    assert apply(Polars(), frame, body).data["probable_duplicate"].is_not_null().to_list() == [False, False, True, True]


def test_a_new_unit_stops_a_plan_that_watches_for_drift():
    with pytest.raises(DataError, match=r"peso: numbers with an ending .* such as '# x'"):
        lw.clean(FRAME, plan(f"{EVERY_KIND}stop_if: {{drift: true}}"))


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ("kind: spelling, column: ciudad", "needs map"),
        ("kind: spelling, column: ciudad, map: {a: b}, using: cp", "takes no using"),
        ("kind: spelling, column: ciudá, map: {a: b}", "Did you mean ciudad"),
        ("kind: spelling, column: email, map: {a: b}", "never repaired"),
        ("kind: dependency, column: email, using: cp", "never repaired"),
        ("kind: dependency, column: peso, using: cp", "an amount is never changed"),
        ("kind: dependency, column: id, using: cp", "part of a key"),
        ("kind: dependency, column: ciudad, using: cp, threshold: 0.5", "greater than 0.5"),
    ],
)
def test_a_suggestion_that_cannot_be_applied_is_refused_with_its_line(entry, problem):
    body = f"{COLUMNS.replace('type: text', 'type: double')}duplicates: {{key: id}}\nsuggestions:\n- {{accept: true, {entry}}}"
    with pytest.raises(PlanError, match=rf"line 5: suggestions\[1\].* {problem}"):
        lw.clean(FRAME, plan(body))


def test_nothing_changes_until_accepted_and_a_refusal_stands(here):
    source = EXAMPLES / "clientes.csv"
    proposed, bare = lw.propose(source), lw.propose(source)
    bare.suggestions = []
    assert proposed.hash == bare.hash
    same_rows(lw.clean(source, proposed).data, lw.clean(source, bare).data)

    proposed.suggestions[1].accept = False
    proposed.save("plan.yaml")
    done = lakewash("check", source, "--plan", "plan.yaml", "--accept-suggestions", "--json")
    assert {finding["rule"] for finding in done.json["findings"]} & {"spelling", "dependency", "suggestions"} == {
        "spelling"
    }
    assert lw.clean(source, proposed, accept_suggestions=True).plan.hash != bare.hash
    assert proposed.suggestions[0].accept is None


def test_hiding_a_column_takes_its_values_out_of_the_suggestions(here):
    source = EXAMPLES / "clientes.csv"
    text = lw.propose(source).to_yaml().replace("ciudad: {type: text", "ciudad: {mask: redact, type: text")
    lw.clean(source, lw.Plan.parse(text), out="lake", accept_suggestions=True)
    written = [path.read_bytes() for path in here.rglob("*") if path.is_file()]
    assert written and not any(b"Madird" in content for content in written)
    with pytest.raises(PlanError, match="holds values of ciudad"):
        lw.clean(source, lw.Plan.parse(text.replace("kind: spelling", "kind: spelling\n    accept: true")))


def test_update_keeps_decisions_and_adds_only_what_is_new():
    january = texts(ciudad=["Madrid"] * 30 + ["Madird"], pais=["Francia"] * 30 + ["Frnacia"])
    text = lw.propose(january).to_yaml().replace("column: ciudad", "column: ciudad\n    accept: true  # seen")
    before = lw.Plan.parse(text.replace("column: pais", "column: pais\n    accept: false"))
    february = pl.concat([january, texts(ciudad=["MADRID"], pais=["Francia"])])
    after, told = lw.update(february, before)
    assert told == ["ciudad: new suggestion (spelling)"]
    assert [(suggestion.accept, suggestion.cells, suggestion.map) for suggestion in after.suggestions] == [
        (True, 1, {"Madird": "Madrid"}),
        (False, 1, {"Frnacia": "Francia"}),
        (None, 1, {"MADRID": "Madrid"}),
    ]
    assert "# seen" in after.to_yaml()
    assert after.hash == before.hash
    assert lw.update(february, after)[1] == []


def test_a_long_map_fills_its_lines_and_an_edit_leaves_it_so():
    variants = {f"it's: {i}, no": "null" for i in range(200)}
    text = lw.Plan(version=1, suggestions=[{"kind": "spelling", "column": "a", "map": variants}]).to_yaml()
    assert len(text.splitlines()) < 60 and max(map(len, text.splitlines())) <= 120
    edited = lw.Plan.parse(text)
    assert edited.suggestions[0].map == variants
    edited.suggestions[0].accept = True
    assert edited.to_yaml() == f"{text}    accept: true\n"


def test_a_notebook_shows_a_plan_with_its_suggestions():
    assert "Madird" in lw.propose(EXAMPLES / "clientes.csv")._repr_html_()


def test_no_suggestion_changes_a_protected_value(engine):
    towns = ["Madrid"] * 12 + [" Madird", "Madrd", "Toledo", "Lugo"]
    body = """
        columns: {cp: {}, town: {case: upper, protect: [Madird, TOLEDO]}}
        suggestions:
          - {kind: spelling, column: town, accept: true, map: {Madird: Madrid, Madrd: Madrid}}
          - {kind: dependency, column: town, accept: true, using: cp}
    """
    done = apply(engine, texts(cp=["28001"] * 16, town=towns), dedent(body))
    assert done.data["town"].to_list()[12:] == ["MADIRD", "MADRID", "TOLEDO", "MADRID"]
    assert (done.found["town", "spelling"], done.found["town", "dependency"]) == (1, 1)


def test_a_unit_cannot_spare_a_protected_value():
    body = "columns: {w: {protect: [2 kg]}}\nsuggestions: [{kind: unit, column: w, accept: true, type: integer, endings: kg}]"
    with pytest.raises(PlanError, match="could not keep the values under protect"):
        lw.clean(texts(w=["1 kg", "2 kg"]), plan(body))
