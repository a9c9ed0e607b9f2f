"""A match that is run again: new loads, decisions, edits, masks, upkeep and kills."""

import json
import random
import shutil
from pathlib import Path

import polars as pl
import pytest
from builds import table
from deltalake import write_deltalake
from nights import Killed, expire_logs, killed_at, optimize_and_vacuum
from tools import lakewash, snapshot, write

import lakewash as lw
from lakewash.matching import blocking
from lakewash.matching.decisions import Decision, RecordId, doubtful_pairs, parse_decisions, with_answer

FOLDER = Path("lakehouse/Files/lakewash_matches/personas")
DECISIONS = FOLDER / "decisions.csv"
ANDRES_AGAIN = "13,Andres Cano,,acano@example.com,655029184,,2025-04-01\n"
NEWCOMER = "14,Olga Pineda Rey,,opineda@example.com,699120448,Calle Tilo 5,2025-04-01\n"


def match(**options):
    return lw.match(["crm.csv", "erp.csv"], **{"table": "personas"} | options)


def entities(lakehouse="lakehouse"):
    return dict(table("personas_matches", lakehouse).select("key", "entity").rows())


def events():
    return sorted(table("personas_events").select("match_number", "event", "entity", "into").rows())


def edit(path, old, new):
    text = Path(path).read_text(encoding="utf-8")
    assert old in text
    Path(path).write_text(text.replace(old, new), encoding="utf-8")


def add(*lines):
    with Path("crm.csv").open("a", encoding="utf-8") as file:
        file.writelines(lines)


def decide(left, right, same):
    left, right = (RecordId("erp" if key.startswith("C") else "crm", key) for key in (left, right))
    write(DECISIONS, with_answer(DECISIONS.read_text() if DECISIONS.exists() else "", "d.csv", left, right, same))


def test_a_new_load_is_compared_alone_and_scores_as_a_whole_match_would(matched):
    before = entities()
    add(ANDRES_AGAIN, NEWCOMER)
    summary = match()
    assert entities() == before | {"13": before["8"], "14": 16}
    assert (summary["new"], summary["merged"], events()) == (1, 0, [])

    whole = match(out="whole", config=FOLDER / "match.yaml")
    assert 0 < summary["compared_pairs"] < whole["compared_pairs"] / 3
    explained = [table("personas_matches", out).drop("entity", "match_number") for out in ("lakehouse", "whole")]
    assert explained[0].sort("key").equals(explained[1].sort("key"))


CROWDED = """
version: 1
largest_block: 4
compare:
  nombre: {kind: name, columns: [nombre]}
  direccion: {kind: address, columns: [direccion], words: 2}
  telefono: {kind: phone, columns: [telefono, movil]}
block_on: [[nombre], [nombre.word], [telefono], [direccion.word], [nombre.word, direccion.word, telefono]]
"""


def test_loads_that_fill_and_empty_blocks_match_as_a_whole_would(here, monkeypatch):
    monkeypatch.setattr(blocking, "_SLOTS_IN_A_NUMBER", 5)  # So that its slots take several.
    draw = random.Random(5)
    given = ["Ana", "Luis", "Marta", "Pablo", "Rocío", "Iván", "Sara", "Jorge"]
    words = [
        f"{start}{end}" for start in ("Ba", "Co", "Du", "Fe", "Gi", "Mo") for end in ("rel", "ntas", "bila", "zor")
    ]
    people = [
        [draw.choice(given), *draw.sample(words, 2), f"{draw.choice(words)} {draw.randrange(3)}", f"61234{number:04}"]
        for number in range(0, 900, 13)
    ]

    def record():
        name, first, second, street, phone = draw.choice(people)
        spelling = draw.choice([f"{name} {first} {second}", f"{name} {first}", f"{first} {second} {name}"])
        return f"{spelling},{draw.choice([f'Calle {street}', ''])},{draw.choice([f'{phone},', f',{phone}', ','])}"

    records = {key: record() for key in range(150)}
    write(Path("match.yaml"), CROWDED)
    for _ in range(3):
        write(Path("t.csv"), "id,nombre,direccion,telefono,movil\n" + "".join(f"{k},{v}\n" for k, v in records.items()))
        summary = lw.match("t.csv", key="id", table="personas", config="match.yaml")
        records = {key: text for key, text in records.items() if draw.random() > 0.02}
        records |= {draw.randrange(200): record() for _ in range(3)}
    whole = lw.match("t.csv", key="id", table="personas", config="match.yaml", out="whole")
    assert summary["compared_pairs"] < whole["compared_pairs"]
    for name in ("lakewash_pairs_personas", "personas_golden"):
        assert table(name).height == table(name, "whole").height > 50
    explained = [table("personas_matches", out).drop("entity", "match_number") for out in ("lakehouse", "whole")]
    assert explained[0].sort("key").equals(explained[1].sort("key"))


def test_merges_splits_and_removals_are_recorded_through_upkeep_and_no_number_returns(matched):
    before = entities()
    decide("9", "C-10", True)
    decide("12", "4", False)
    decide("77", "4", True)
    summary = match()
    assert [finding["count"] for finding in summary["findings"] if finding["rule"] == "unknown_decisions"] == [1]
    after = entities()
    assert (after["C-10"], after["4"], after["C-03"], after["12"]) == (before["9"], before["4"], before["4"], 16)
    assert table("personas_matches").filter(key="9")["reasons"].item() == "decided by a person"
    assert events() == [(2, "merged", 15, 9), (2, "split", 4, 16)]

    optimize_and_vacuum()
    expire_logs()
    files = snapshot("lakehouse")
    assert match()["status"] == "unchanged" and snapshot("lakehouse") == files
    edit("crm.csv", "12,Carmen Vidal,,cvidal@example.com,633 47 02 15,Pza. Mayor 9,2025-02-20\n", NEWCOMER)
    match()
    assert entities()["14"] == 17 and events()[-1] == (3, "removed", 16, None)

    DECISIONS.unlink()
    with pytest.raises(lw.UsageError, match="obeyed 3 decisions"):
        match()


@pytest.mark.parametrize(("step", "upkeep"), [(2, False), (5, True), (6, True)])
def test_a_killed_match_is_completed_by_the_next(matched, step, upkeep):
    before = entities()
    decide("9", "C-10", True)
    with pytest.raises(Killed), killed_at(step):
        match()
    if upkeep:
        optimize_and_vacuum()
        expire_logs()
    match()
    assert entities() == before | {"C-10": 9}
    assert events() == [(2, "merged", 15, 9)]
    assert table("personas_golden").height == 14


def test_golden_rules_can_be_edited(matched):
    def golden(column):
        return table("personas_golden").filter(entity=3).select(column, f"{column}_from").row(0)

    assert golden("direccion") == ("C/ Olmo, 4", "erp:C-02")
    assert table("personas_golden").filter(entity=7)["nombre"].item() == "Elena Prieto Lozano"
    edit(FOLDER / "match.yaml", "direccion: {take: latest}", "direccion: {prefer: crm}  # Ours.")
    edit(FOLDER / "match.yaml", "telefono: {take: latest,", "telefono: {with: direccion,")
    assert match()["compared_pairs"] == 0
    assert (golden("direccion"), golden("telefono")) == (("Calle Olmo 4", "crm:3"), ("622918340", "crm:3"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("kind: email", "kind: emial", r"line \d+: compare.email cannot have the kind emial. Did you mean email"),
        ("[dni], ", "[dna], ", "names dna, which is not under compare"),
        ("same: rarity", "same: rare", "must be a number such as"),
        ("columns: [email]", "columns: [correo]", "names correo, which no source has"),
        ("email: {take: latest}", "email: {prefer: sap}", "prefers sap, which is no source"),
    ],
)
def test_a_wrong_configuration_is_refused(matched, old, new, message):
    edit(FOLDER / "match.yaml", old, new)
    files = snapshot("lakehouse")
    with pytest.raises(lw.PlanError, match=message):
        match()
    assert snapshot("lakehouse") == files


def test_what_would_lose_entities_or_data_is_refused(matched):
    write_deltalake("lakehouse/Tables/mine_events", pl.DataFrame({"a": [1]}))
    files = snapshot("lakehouse")
    for arguments, message in [
        ("crm.csv --table personas", "has the records of erp too"),
        ("crm.csv erp.csv --table personas --key id --key cliente", "knows the records of erp by codigo"),
        ("crm.csv erp.csv --key a --key b --key c", "Give --key once"),
        ("crm.csv crm=erp.csv", "Two sources are called crm"),
        ("crm.csv --table mine", "mine_events is not a table that a match made"),
        ("lakehouse/Tables/personas_golden --table personas --replace", "is a source"),
        ("crm.csv --key direccion --table other", "does not identify the records"),
    ]:
        done = lakewash("match", *arguments.split())
        assert done.code and message in done.err, arguments
    assert snapshot("lakehouse") == files

    decide("1", "2", True)
    decide("2", "3", True)
    decide("3", "1", False)
    with pytest.raises(lw.UsageError, match="contradict each other: number 3"):
        match()


def test_no_value_is_in_what_may_be_sent_and_a_mask_leaves_none_behind(matched, monkeypatch):
    monkeypatch.setenv("LAKEWASH_SECRET", "a secret of more than thirty-two characters")
    before = entities()
    for source, columns in {"crm": ("dni", "telefono"), "erp": ("nif", "movil")}.items():
        edit(FOLDER / f"{source}.plan.yaml", f"{columns[0]}: {{", f"{columns[0]}: {{mask: pseudonym, ")
        edit(FOLDER / f"{source}.plan.yaml", f"{columns[1]}: {{", f"{columns[1]}: {{mask: last4, ")
    with pytest.raises(lw.DataError, match="--purge"):
        match()
    (FOLDER / "match.yaml").unlink()
    summary = match(purge=True)
    assert "telefono" not in summary["compared"] and summary["compared"]["dni"] == "national_id"
    assert entities() == before

    stored = "".join(pl.read_parquet(file).write_json() for file in Path("lakehouse").rglob("*.parquet"))
    assert "Ortega" in stored and "40218357" not in stored and "611204877" not in stored
    sent = json.dumps(summary) + "".join(file.read_text(encoding="utf-8") for file in FOLDER.iterdir())
    sent += table("lakewash_runs").write_json() + table("lakewash_findings").write_json()
    assert [value for value in ("Ortega", "example.com", "Olmo", "C-01") if value in sent] == []

    shutil.rmtree(FOLDER)
    with pytest.raises(lw.UsageError, match="The last match hid"):
        match()


def test_doubtful_pairs_line_up_for_review(matched):
    siblings, namesakes = doubtful_pairs(table("personas_doubtful").lazy())
    assert (siblings.why, namesakes.right) == ("household", RecordId("erp", "C-07"))
    assert namesakes.left_values["nombre"] == namesakes.right_values["nombre"] == "Jorge Rubio Vega"
    assert namesakes.right_values["email"] is None


def test_the_file_of_decisions():
    formula, plain = RecordId("a", "=1+1"), RecordId("b", 'x,"y"')
    text = with_answer(with_answer("", "d.csv", formula, plain, True), "d.csv", plain, formula, False)
    assert parse_decisions(text, "d.csv") == [Decision(plain, formula, False)] and ",'=1+1," in text
    assert parse_decisions(with_answer(text, "d.csv", formula, plain, None), "d.csv") == []

    header = "\ufeffleft_source;left_key;right_source;right_key;why;same\n"
    assert parse_decisions(f"{header}a;1;b;2;x;Sí\na;1;b;3;x;\n", "d.csv") == [
        Decision(RecordId("a", "1"), RecordId("b", "2"), True)
    ]
    with pytest.raises(lw.UsageError, match="line 2: same must be yes or no"):
        parse_decisions(f"{header}a;1;b;2;x;maybe\n", "d.csv")


def test_records_with_no_key_and_odd_text(here):
    rows = [('Ana "la" Ruiz\\ Gil\'; --', "ana@example.com"), ("Ana Ruiz Gil", "ana@example.com")] * 2
    rows += [
        ("李小龍", "li@example.com"),
        ("李小龍", "LI@example.com"),
        ('Eva\tRuiz" Gil', "ana@example.com"),
        (None, None),
    ]
    frame = pl.DataFrame(rows, ["full name", "entity"], orient="row")
    assert lw.match(frame, table="t")["entities"] == 4
    assert table("t_golden").columns[:4] == ["entity", "records", "full_name", "entity_2"]
    [pair] = doubtful_pairs(table("t_doubtful").lazy())
    assert 'Eva Ruiz" Gil' in (pair.left_values["full_name"], pair.right_values["full_name"])


def test_spark_gives_the_same_entities_from_a_saved_configuration(matched, spark):
    match(out="spark", config=FOLDER / "match.yaml", engine="spark")
    for name in ("matches", "golden", "doubtful"):
        on_polars, on_spark = (table(f"personas_{name}", out) for out in ("lakehouse", "spark"))
        assert sorted(on_spark.rows(), key=str) == sorted(on_polars.rows(), key=str)
