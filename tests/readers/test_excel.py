from datetime import date, datetime, time

import openpyxl
import pytest
import xlsxwriter
import xlwt

from lakewash.errors import DataError, UsageError


@pytest.fixture
def book(tmp_path):
    """Save sheets of rows. A cell given as a pair is a value and its number format."""

    def book(corner=(0, 0), **sheets):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx") as workbook:
            for name, rows in sheets.items():
                sheet = workbook.add_worksheet(name)
                for y, row in enumerate(rows, corner[0]):
                    for x, cell in enumerate(row, corner[1]):
                        value, shown = cell if isinstance(cell, tuple) else (cell, "General")
                        sheet.write(y, x, value, workbook.add_format({"num_format": shown}))
        return tmp_path / "book.xlsx"

    return book


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (7.0, "7"),
        (0.1 + 0.2, "0.3"),
        (1.234, "1.2340"),
        (-0.125, "-0.1250"),
        (1234.567, "1234.567"),
        (1e-7, "0.0000001"),
        (1e20, "100000000000000000000"),
        ((8001, "00000"), "08001"),
        ((123456, "00000"), "123456"),
        ((12345, "000\\-0000"), "001-2345"),
        ((5, "0.00"), "5"),
        ((0.12, "0%"), "0.12"),
        ("007", "007"),
        (" a\rb ", " a\rb "),
        (True, "true"),
        ((date(2024, 2, 1), "dd/mm/yyyy"), "2024-02-01"),
        ((datetime(2024, 2, 1, 10, 30), "dd/mm/yyyy"), "2024-02-01 10:30:00"),
        ((datetime(2024, 2, 1), "dd/mm/yyyy hh:mm"), "2024-02-01 00:00:00"),
        ((date(9999, 12, 31), "yyyy-mm-dd"), "9999-12-31"),
        ((time(9, 5), "hh:mm"), "09:05:00"),
        ((1.5, "[h]:mm"), "36:00:00"),
    ],
)
def test_cells(book, load, tmp_path, cell, text):
    assert load(book(Data=[["id", "value"], [1, cell]])).table == [("id", "value"), ("1", text)]

    value, shown = cell if isinstance(cell, tuple) else (cell, "General")
    legacy = xlwt.Workbook()
    sheet = legacy.add_sheet("Data")
    sheet.write(0, 0, "value")
    sheet.write(1, 0, value, xlwt.easyxf(num_format_str=shown))
    legacy.save(tmp_path / "book.xls")
    assert load(tmp_path / "book.xls").table == [("value",), (text,)]


def test_errors_and_formulas_with_no_result(tmp_path, load):
    workbook = openpyxl.Workbook()
    for row in [["id", "value"], [1, "#N/A"], [2, "=A2+1"], [3, None]]:
        workbook.active.append(row)
    workbook.save(tmp_path / "a.xlsx")
    loaded = load(tmp_path / "a.xlsx")
    assert loaded.frame["value"].to_list() == ["#N/A", "=A2+1", None]
    assert loaded.found["formula_without_result"].count == 1


def test_numbers_follow_the_decimal_mark_of_the_text_beside_them(book, load):
    loaded = load(book(Data=[["a", "b", "c"], [1.234, 1.5, 1.5], ["2.450,10 €", "2.25", "1.500"]]))
    assert loaded.table[1] == ("1,2340", "1.5", "1.5")
    assert loaded.found["ambiguous_text_number"].column == "c"


def test_a_report_with_a_title_two_header_rows_a_total_and_a_note(book, load):
    rows = [
        ["Sales by zone"],
        [],
        ["Zone", 2023, None, 2024, None],
        [None, "Units", "Amount", "Units", "Amount"],
        ["North", 1, 10.5, 2, 20],
        ["South", 3, 30, 4, 40],
        ["Total", 4, 40.5, 6, 60],
        [],
        ["Source: the tills"],
    ]
    loaded = load(book(corner=(1, 2), Data=rows))
    assert loaded.table == [
        ("Zone", "2023 Units", "2023 Amount", "2024 Units", "2024 Amount"),
        ("North", "1", "10.5", "2", "20"),
        ("South", "3", "30", "4", "40"),
    ]
    assert loaded.read == {"sheet": "Data", "header_row": 4, "header_rows": 2}
    assert loaded.found["footer_skipped"].examples == ("Source: the tills",)


def test_a_title_beside_the_table_adds_no_column(book, load):
    assert load(book(Data=[["Sales"], [None, "id", "kg"], [None, 1, 2]])).table == [("id", "kg"), ("1", "2")]


def test_sheet_choice(book, load):
    table = [["id", "kg"], [1, 2]]
    path = book(Blank=[], Front=[["Annual report"]], Notes=table, Data=table, More=[["x", "y"], [3, 4]])
    assert load(path).read["sheet"] == "Data"
    assert load(path).found["other_sheets"].examples == ("Front", "Notes", "More")
    assert load(path, sheet="More").table == [("x", "y"), ("3", "4")]
    with pytest.raises(DataError, match=r"no sheet named Gone. Set `read.sheet`"):
        load(path, sheet="Gone")


def test_an_empty_or_truncated_workbook(book, file, load):
    with pytest.raises(UsageError, match="is empty"):
        load(book(Data=[]))
    with pytest.raises(UsageError, match="not an Excel workbook"):
        file(book(Data=[["a"], [1]]).read_bytes()[:-300], "cut.xlsx")
