"""Titles, headers, totals and notes."""

import pytest

BODY = "id;name;kg\n1;Ana;2,5\n2;Luis;4\n3;Eva;1\n"
TABLE = [("id", "name", "kg"), ("1", "Ana", "2,5"), ("2", "Luis", "4"), ("3", "Eva", "1")]


@pytest.mark.parametrize(
    "top",
    [
        "Sales\n",
        "Sales;;\n;;\n",
        "Sales, by person, 2024\nAll regions\n\n",
        "Exported:;2024-01-01\nRows:;3\n",
        "Exported;2024-01-01;\nBy;Ana;\n;;\n",
        "Region;North\nUnit;kg\nYear;2024\nSource;ERP\nOwner;Ana\nState;final\n",
        'The "big" report\n"An open quote\n',
        "# made by the till\n",
        "2024\n",
    ],
)
def test_titles_are_skipped_and_shown(file, top):
    loaded = file(top + BODY)
    assert loaded.table == TABLE
    assert loaded.read["header_row"] == top.count("\n") + 1
    assert loaded.found["title_skipped"].examples == tuple(line for line in top.splitlines() if line.strip(";"))


@pytest.mark.parametrize(
    ("text", "names", "height"),
    [
        ("Staff\n\nname;city\nAna;Lugo\nEva;Vigo\n", ("name", "city"), 2),
        ("Report;Sales\nBy;Ana\n\nname;kg\nAna;1\nEva;2\n", ("name", "kg"), 2),
        ("Report\n\nid\n1\n2\n", ("id",), 2),
        ("# made by; the till\nid;kg\n1;2\n", ("id", "kg"), 1),
        ("# items;kg\n1;2\n3;4\n", ("# items", "kg"), 2),
        (";kg;cm\nPaz;away;excused\nAna;1;2\nEva;3;4\n", ("column_1", "kg", "cm"), 3),
        ("name;kg;kg\nPaz;away;excused\nAna;1;2\nEva;3;4\n", ("name", "kg", "kg_2"), 3),
        ("name;kg;;cm\nPaz;away;late;excused\nAna;1;2;3\nEva;3;4;5\n", ("name", "kg", "column_3", "cm"), 3),
        (";2023;2024\nzona;kg;kg\nN;1;2\nS;4;5\n", ("zona", "2023 kg", "2024 kg"), 2),
        ("zona;EU;NA\nN;1;2\nS;4;5\n", ("zona", "EU", "NA"), 2),
        ("Street:;Town:\nMayor;Lugo\nReal;Vigo\n", ("Street:", "Town:"), 2),
        ("Task:;Remark:\nbuy;as follows:\nsell;none yet\n", ("Task:", "Remark:"), 2),
        ("Who:;Boxes:\nAna:;4\nEva:;6\n", ("Who:", "Boxes:"), 2),
        ("Stock; taken on Friday; by hand\nbay;boxes\n1;20\n2;31\n", ("bay", "boxes"), 2),
        ("Staff, by town, in May\nname,town\nAna,Lugo\nEva,Vigo\n", ("name", "town"), 2),
        ("id;name\n1;Ana\n2;Eva\n\nid;kg;n\n1;2;3\n", ("id", "name", "_unparsed"), 4),
        ("name;kg\n\nAna;1\nEva;2\n", ("name", "kg"), 2),
        ("name;kg\nAna;1\n\nLuis;two\nEva;2\nPaz;3\n", ("name", "kg"), 4),
        ("zona;2023;2024\nN;15;16\nS;17;18\n", ("zona", "2023", "2024"), 2),
        ("zona;2024-01;2024-02\nN;15;16\nS;17;18\n", ("zona", "2024-01", "2024-02"), 2),
        (";name\n0;Ana\n1;Eva\n", ("column_1", "name"), 2),
        ("name;;city\nAna;x;Lugo\nEva;y;Vigo\n", ("name", "column_2", "city"), 2),
        ("id;;;kg\n1;a;b;2\n3;c;d;4\n", ("id", "column_2", "column_3", "kg"), 2),
        ("col1;col2\nval1;val2\nval3;val4\n", ("col1", "col2"), 2),
        ("id;kg\nx;doce\n1;2\n3;4\n", ("id", "kg"), 3),
        ("id;a;b;c\n1;;;\n2;;;\n3;x;y;z\n", ("id", "a", "b", "c"), 3),
        ("id;a;b\n1;;\n2;;\n", ("id", "a", "b"), 2),
        ("site;PM10;SO2;P100\nLugo;1;2;3\nVigo;4;5;6\n", ("site", "PM10", "SO2", "P100"), 2),
        ("site;P100;P200\nLugo;1;2\nVigo;4;5\n", ("site", "P100", "P200"), 2),
        ("site;0-14;15-64\nLugo;100;200\nVigo;400;500\n", ("site", "0-14", "15-64"), 2),
        ("site;08:00;09:00\nLugo;1;2\nVigo;4;5\n", ("site", "08:00", "09:00"), 2),
        ("zona;2023;;2024;\n;kg;eur;kg;eur\nN;1;2;3;4\n", ("zona", "2023 kg", "2023 eur", "2024 kg", "2024 eur"), 1),
        (";Sales;;Costs;\nzona;a;b;a;b\nN;1;2;3;4\n", ("zona", "Sales a", "Sales b", "Costs a", "Costs b"), 1),
        ("site;rain;wind\n;mm;m/s\nLugo;1;2\nVigo;3;4\n", ("site", "rain mm", "wind m/s"), 2),
    ],
)
def test_headers(file, text, names, height):
    loaded = file(text)
    assert (loaded.table[0], loaded.frame.height) == (names, height)


@pytest.mark.parametrize(
    "text",
    [
        "Lugo;18.3;12:50\nVigo;22.4;15:30\n",
        "1;2;3\n4;5;6\n",
        "Ana;N/A;2024-01-01\nEva;2;2024-01-02\n",
        "Ana;1987\nEva;1990\n",
        "Ana;ana@example.com\nEva;eva@example.com\n",
        "Ana;Lugo\nEva;Lugo\nPaz;Vigo\n",
        "1;;;\n2;Ana;5;6\n3;Eva;7;8\n",
        "Ana;;;\nEva;1;5;6\nPaz;2;7;8\n",
        "Ana;unknown;3\nEva;1;5\nPaz;2;7\n",
        "1;Ana;5\n",
        "Paz;to come;n/a\nEva;2024-03-01;5\nAna;2024-03-02;7\n",
        "Paz;to come;to come\nEva;to come;5\nAna;2024-03-02;to come\nLuz;2024-03-03;7\n",
        "Monday:;4\nTuesday;6\nFriday;9\n",
        "Street:;Calle:\nCity:;Ciudad:\nyes;sí\nno;no\n",
        "Street:;Calle:\nyes;sí\nCity:;Ciudad:\n",
        "Hello!;¡Hola!\nyes;sí\nBye!;¡Adiós!\n",
        "The door is open.;La puerta está abierta.\nIt is late.;Ya es tarde.\n",
    ],
)
def test_a_first_row_of_data_is_kept(file, text):
    loaded = file(text)
    assert loaded.table[0][:2] == ("column_1", "column_2")
    assert loaded.frame.height == text.count("\n")
    assert loaded.read["header_row"] == 0


@pytest.mark.parametrize(
    "foot",
    [
        "Total;;7,5\n",
        ";TOTAL;7,5\n",
        "Total sales;;7,5\n",
        "Total;7,5\n",
        ";;7,5\n",
        ";;\nTotal general:;;7,5\nFuente: INE;;\n",
        'Source: the "big" survey; 2024\n* provisional\nSee also\n',
        "\nMade with care\n",
        "These figures are provisional and may be revised;;\n",
        "(3 rows affected)\n",
        "Total;;7,5\nChecked\n",
    ],
)
def test_totals_and_notes_are_skipped_and_shown(file, foot):
    loaded = file(BODY + foot)
    assert loaded.table == TABLE
    shown = [line for finding in loaded.source.findings for line in finding.examples]
    assert [line.rstrip(";") for line in shown] == [line.rstrip(";") for line in foot.splitlines() if line.strip(";")]
    assert "footer_rows" not in loaded.read


@pytest.mark.parametrize(
    "text",
    [
        BODY + "4;;\n",
        BODY + "4;Total;9\n",
        BODY + "4;Total;7,5\n",
        BODY + "\n4;Paz;\n",
        BODY + ";Paz;\n",
        BODY + "4;Note: call back tomorrow about the late order;\n",
        "name;kg\nAna;1\nEva;2\nPaz;3\n",
        "name;kg\nAna;1\nEva;2\nPaz;\n",
        "name;kg\nAna;1\nEva;2\nMaría del Carmen de la Fuente Gil;\n",
        "name;kg\nAna;1\nEva;2\n\nPaz;\n",
        "firm;kg\nShell;1\nBP;2\nTotal Energies;3\n",
        "sex;year;n\nTotal;2023;9\nMen;2024;4\nWomen;2024;5\nTotal;2024;9\n",
        "name;note\nAna;ok\n*Eva;\n",
        "word\nsum\nTotal\nNote: this\n",
    ],
)
def test_a_last_row_of_data_is_kept(file, text):
    assert file(text).frame.height == len(text.split("\n")) - text.count("\n\n") - 2


@pytest.mark.parametrize(
    "line",
    [
        "Exported Fruit Co.;;",
        "Fin de Siglo;;",
        "Page 3 Media;;",
        "Total;12;",
        "*Starlight;;",
        "Source Code Ltd;;",
        "Printed on Demand Ltd;;",
        "Impreso por Encargo SL;;",
        "Total Fitness: Lugo;;",
        "100 Records Ltd;;",
        "*** Hotel Sol y Mar;;",
        "We waited two hours at the door and then we gave up and went home.;;",
    ],
)
def test_a_line_that_could_be_a_row_is_one_wherever_it_stands(file, line):
    rows = ["Norte;4;2024-03-01", "Sur;17;2024-03-02", "Este;9;2024-03-03"]
    for position in range(4):
        loaded = file("\n".join(["who;n;day", *rows[:position], line, *rows[position:]]))
        assert (loaded.frame.height, loaded.frame.width, loaded.skipped) == (4, 3, [])


@pytest.mark.parametrize(
    "notes",
    [
        ["Source: the tills;;"],
        ["Nota: datos provisionales;;"],
        ["Printed on 2024-05-31;;"],
        ["* figures are provisional;;"],
        ["", "Generated by SAP;;"],
        ["1 The figures for the north were revised in May.;;", "(b) Leaves out the islands;;", "© The shop;;"],
        ["", "All figures are provisional until the audit;;"],
    ],
)
def test_notes_under_a_column_of_names(file, notes):
    loaded = file("\n".join(["who;n;kg", "Norte;4;1", "Sur;17;5", *notes]))
    assert (loaded.frame.height, [text for _, _, text in loaded.skipped]) == (2, [note for note in notes if note])


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_skipped_lines_keep_their_numbers_and_their_text(file, end):
    note = '"Source: ' + "x" * 400 + f'{end}and more";;'
    lines = ["sep=;", '"Stock";;', "", "id;name;kg", f'1;"Ana{end}Gil";2,5', "", "2;Luis;4", '"Total";"";"6,5"', note]
    assert file(end.join(lines)).skipped == [
        ("line 1", "title_skipped", "sep=;"),
        ("line 2", "title_skipped", '"Stock";;'),
        ("line 9", "total_skipped", '"Total";"";"6,5"'),
        ("line 10", "footer_skipped", note),
    ]


def test_lines_that_the_plan_skips_are_kept_too(file):
    loaded = file("a;b;c\n" + BODY, header_row=2, footer_rows=1)
    assert loaded.skipped == [("line 1", "title_skipped", "a;b;c"), ("line 5", "footer_skipped", "3;Eva;1")]


def test_a_total_that_does_not_add_up_is_kept_and_reported(file):
    text = "firm;kg\nShell;1\nBP;2\nTotal;9\n"
    assert file(text).frame.height == 3
    assert file(text).found["ambiguous_total"].level == "decide"
    assert file(text, footer_rows=1).frame.height == 2


def test_the_footer_can_be_kept(file):
    assert file(BODY + "Total;;7,5\n", footer_rows=0).table[-1] == ("Total", None, "7,5")


def test_blank_lines_are_counted(file):
    assert file("a;b\n1;2\n\n;\n3;4\n").found["blank_rows"].count == 2


def test_a_total_is_found_above_any_number_of_empty_rows(file):
    assert file(BODY + "Total;;7,5\n" + ";;\n" * 1000).table == TABLE


@pytest.mark.parametrize("firm", ["Printed Circuits Ltd.", "Printed on Demand Ltd", "Fin de Siglo", "*Starlight"])
def test_a_firm_above_a_note_is_a_row(file, firm):
    loaded = file(f"who;n;kg\nNorte;4;1\nSur;17;5\n{firm};;\nSource: the tills;;\n")
    assert loaded.frame["who"].to_list() == ["Norte", "Sur", firm]
    assert [text for _, _, text in loaded.skipped] == ["Source: the tills;;"]


@pytest.mark.parametrize("comment", ["Note: ring first", "Source: a friend", "printed on both sides"])
@pytest.mark.parametrize("text", ["Comentario;n\nok;4\nlate;17\n{};\n", "n;reply\n4;ok\n17;late\n;{}\n"])
def test_a_comment_that_starts_like_a_note_is_a_row(file, text, comment):
    loaded = file(text.format(comment))
    assert (loaded.frame.height, loaded.skipped) == (3, [])


MONTHS = "".join(f"2024-0{month};{500 + month * month};A\n" for month in range(1, 7))


@pytest.mark.parametrize(
    "under", ["seriesId;000123;\nPeriod;;\n", "date;int;string\n", "-----;---;---\n", ";-;\n", "Source;Survey;\n"]
)
def test_metadata_under_the_header_is_skipped_and_stored(file, under):
    text = "month;loaves;code\n" + under + MONTHS
    loaded = file(text)
    assert loaded.frame.height == 6
    assert [(rule, line) for _, rule, line in loaded.skipped] == [("metadata_skipped", line) for line in under.split()]
    assert file(text, metadata_rows=0).frame.height == 6 + under.count("\n")


@pytest.mark.parametrize("row", ["Opening balance;480;A", "unknown;;B", "Period;480;A", "soon;pending;late"])
def test_a_first_row_with_a_word_for_its_date_is_a_row(file, row):
    assert file(f"month;loaves;code\n{row}\n{MONTHS}").frame.height == 7


@pytest.mark.parametrize(
    "text",
    [
        f"month;loaves;code\n-;-;-\n{MONTHS}",
        f"month;loaves;code\n;;-\n{MONTHS}",
        f"month;loaves;code\n;-;\n{MONTHS.replace('509', '-')}",
        "x;y\n-;-\n1;2\n3;5\n8;13\n21;34\n55;89\n4;7\n",
        "left;right\n-;-\n+;-\n-;+\n+;+\n+;-\n-;+\n+;+\n",
    ],
)
def test_a_first_row_of_dashes_is_a_row(file, text):
    loaded = file(text)
    assert (loaded.frame.height, loaded.skipped) == (7, [])


@pytest.mark.parametrize(
    ("top", "names"),
    [
        (";North;;South;\n;Shop;Web;Shop;Web\nwho;kg;kg;kg;kg\n", ("who", "North Shop kg", "North Web kg")),
        ("who;Thefts;;Fires;\n; ;Rate; ;Rate\n", ("who", "Thefts", "Thefts Rate")),
        ("who;2024;2023 *;2022;2021\n", ("who", "2024", "2023 *")),
        ("Country;Supply;Share;Loss;Use\nPaz;9;8.5;1;2\n\n;Supply;Share;Loss;Use\n", ("column_1", "Supply", "Share")),
    ],
)
def test_headers_made_for_people(file, top, names):
    loaded = file(top + "".join(f"{who};{2000 + n * n};{n * 7};{n + 40};3\n" for n, who in enumerate("abcdef")))
    assert (loaded.table[0][:3], loaded.frame.height) == (names, 6)


def test_a_file_of_one_row_that_was_joined_to_another_keeps_its_row(file):
    loaded = file("month;loaves;code\n2023-12;499;A\n\nmonth;loaves;code\n" + MONTHS)
    assert loaded.frame["month"].drop_nulls().len() == 7


def test_numbered_footnotes_under_a_heading(file):
    loaded = file("who;also;kg\nAna;x;4\nEva;y;17\n\nFootnotes:;;\n1;Revised.;\n2;Leaves out the islands.;\n")
    assert (loaded.frame.height, len(loaded.skipped)) == (2, 3)
