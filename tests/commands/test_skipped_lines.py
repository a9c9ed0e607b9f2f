"""Every line that is not a row is stored whole in `_changes`."""

import csv
import io
import random
from pathlib import Path

import pytest
import xlsxwriter
from tools import lakewash, plan, read_table, write

import lakewash as lw

STOCK = "Stock at noon\n\nbay;what;kg\n1;nuts;12\n2;bolts;31\nTotal;;43\nSource: the scales\n"
LINES = [
    ("line 1", None, "title_skipped", "Stock at noon", None),
    ("line 6", None, "total_skipped", "Total;;43", None),
    ("line 7", None, "footer_skipped", "Source: the scales", None),
]


def stored(changes):
    return sorted(row for row in changes.rows() if row[1] is None)


@pytest.fixture(params=["polars", pytest.param("spark", marks=pytest.mark.spark)])
def engine_name(request):
    if request.param == "spark":
        request.getfixturevalue("spark")
    return request.param


def test_skipped_lines_are_stored_and_are_not_rows(here, engine_name):
    result = lw.clean(write(here / "stock.csv", STOCK), engine=engine_name)
    changes = result.changes.rows() if engine_name == "polars" else map(tuple, result.changes.collect())
    assert sorted(changes) == LINES
    counts = [result.summary[key] for key in ("rows_in", "rows_out", "rows_rejected", "values_changed")]
    assert (counts, result.summary["lines_skipped"]) == ([2, 2, 0, 0], 3)


def test_an_append_stores_the_lines_of_its_new_files_only(here, engine_name):
    write(here / "in/a.csv", STOCK)
    assert lakewash("clean", "in", "--table", "t", "--engine", engine_name).code == 0
    write(here / "in/b.csv", "bay;what;kg\n3;pins;5\n4;tacks;9\nTotal;;14\n".replace("bay", "Stock at six\n\nbay"))
    done = lakewash("clean", "in", "--table", "t", "--append", "--json", "--engine", engine_name)
    assert done.json["lines_skipped"] == 2
    assert [row[0] for row in stored(read_table("lakehouse/Tables/t_changes"))] == [
        "2:b.csv line 1",
        "2:b.csv line 6",
        *(f"a.csv line {number}" for number in (1, 6, 7)),
    ]


def test_a_build_stores_them(here):
    write(here / "bronze/a.csv", STOCK)
    write(here / "build.yaml", "version: 1\nsilver:\n  t: {source: bronze/*.csv, load: incremental}\n")
    assert lakewash("build", "build.yaml").code == 0
    [changes] = here.glob("**/Tables/t_changes")
    assert stored(read_table(changes)) == [(f"a.csv {place}", *rest) for place, *rest in LINES]


@pytest.mark.parametrize("hiding", ["mask: redact", "drop: true"])
def test_their_text_is_withheld_if_the_plan_hides_a_column(here, hiding):
    result = lw.clean(write(here / "stock.csv", STOCK), plan(f"columns: {{bay: {{}}, what: {{{hiding}}}, kg: {{}}}}"))
    assert [row[3] for row in stored(result.changes)] == ["****"] * 3


def test_a_landed_file_keeps_them_beside_its_table(here):
    assert lakewash("land", write(here / "stock.csv", STOCK)).code == 0
    assert stored(read_table("lakehouse/Tables/stock_skipped")) == LINES
    assert lakewash("land", write(here / "stock.csv", "bay;kg\n1;2\n")).code == 0
    assert read_table("lakehouse/Tables/stock_skipped").is_empty()


def test_a_run_whose_rows_do_not_fit_names_the_cause(here):
    done = lakewash("clean", write(here / "stock.csv", "bay,kg\n7,10,25\n8,3,5\n"))
    assert (done.code, "decimal mark" in done.err) == (1, True)


def generated_sheet(chance):
    """The records of a report, and the index of its header. Each row and note has a text of its own."""
    names = (f"w{chr(97 + number // 26)}{chr(97 + number % 26)}" for number in range(600))
    titles = [[f"Report of {next(names)}"], ["Made by:", next(names)], [f"Sales, by {next(names)}"], []]
    records = chance.sample(titles, chance.randint(0, 4))
    header = len(records)
    records.append(["item", "remark", "units", "eur"])
    all_rows = []
    for _ in range(chance.randint(1, 3)):
        rows = []
        for _ in range(chance.randint(4, 7)):
            remark = chance.choice(["fine", "late, again", 'a "b" c', "two\nlines", "x;y|z"])
            rows.append([next(names), remark, chance.randint(1, 90), chance.randint(100, 9000)])
        rows += chance.sample(rows, chance.randint(0, 1))
        all_rows += rows
        records += rows
        label = chance.choice([None, "Subtotal", f"Total {next(names)}", "", next(names)])
        if label is not None:
            error = chance.choice([0, 0, 0, 7])
            records.append([label, "", *(sum(row[at] for row in rows) + error for at in (2, 3))])
        records += chance.choice([[], [], [[]], [[next(names), "cut"]], [[next(names), "a", 1, 2, 3, "long"]]])
    if chance.random() < 0.7:
        records.append(["TOTAL", "", *(sum(row[at] for row in all_rows) for at in (2, 3))])
    notes = [[f"Source: {next(names)}"], [], [f"The figures of {next(names)} are provisional and may be revised."]]
    return records + chance.sample(notes, chance.randint(0, 3)), header


def save_csv(records, path, chance):
    """Returns the line on which each record starts, and its text."""
    end = chance.choice(["\n", "\r\n"])
    dialect = {"delimiter": chance.choice(",;\t|"), "quoting": chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])}
    padded, places, line = chance.random() < 0.5, [], 1
    for record in records:
        text = io.StringIO()
        csv.writer(text, **dialect).writerow(record + [""] * (4 - len(record)) if padded else record)
        places.append((line, text.getvalue().removesuffix("\r\n")))
        line += places[-1][1].count("\n") + 1
    path.write_text("".join(text + end for _, text in places), encoding="utf-8", newline="")
    return places


def save_workbook(records, path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for row, record in enumerate(records):
            sheet.write_row(row, 0, record)
    return [(row, " | ".join(map(str, record))) for row, record in enumerate(records, 1)]


@pytest.mark.parametrize("seed", range(40))
def test_every_line_can_be_found_again(here, seed):
    chance = random.Random(seed)
    records, header = generated_sheet(chance)
    if seed % 4:
        source = Path("report.csv")
        places = save_csv(records, source, chance)
    else:
        records = [record[:4] for record in records]
        source = Path("report.xlsx")
        places = save_workbook(records, source)
    result = lw.clean(source, plan("duplicates: {keep: first}\nstop_if: {rejected: 100%}"))

    lines = {place: text for place, _, _, text, _ in stored(result.changes)}
    rows = []
    for frame in (result.data, result.rejects):
        for row in frame.iter_rows(named=True):
            rows.append(row.get("_unparsed") or [str(row[name] or "") for name in records[header]])
    for index, (record, (line, text)) in enumerate(zip(records, places, strict=True)):
        cells = [str(cell) for cell in record] + [""] * (4 - len(record))
        if index == header or not record:
            continue
        if f"line {line}" in lines:
            assert lines.pop(f"line {line}") == text
            assert len(record) != 4 or not record[1], "a row of data was skipped"
        else:
            rows.remove(text if text in rows else cells)
    assert (lines, rows) == ({}, [])
