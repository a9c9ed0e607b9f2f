"""What a workbook's formats and true dates say is kept, and a sparse sheet costs no more than its cells."""

import json
from datetime import date
from decimal import Decimal as D

import openpyxl
import pytest
import xlsxwriter
from tools import found

import lakewash as lw
from lakewash.errors import UsageError

EUROS, DOLLARS, YEN = "#,##0.00\\ [$€-C0A]", '"$"#,##0.00_);\\("$"#,##0.00\\)', "[$¥-411]#,##0"
ACCOUNTING_EUROS = '_-* #,##0.00\\ "€"_-;\\-* #,##0.00\\ "€"_-;_-* "-"??\\ "€"_-;_-@_-'


@pytest.fixture
def column(tmp_path):
    """Save a column `x` beside row labels. A cell given as a pair is a value and its number format."""

    def column(*cells, more=()):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx") as workbook:
            sheet = workbook.add_worksheet()
            sheet.write_row(0, 0, ["item", "x"])
            for row, cell in enumerate(cells, 1):
                value, shown = cell if isinstance(cell, tuple) else (cell, "General")
                sheet.write(row, 0, f"item {row}")
                sheet.write(row, 1, value, workbook.add_format({"num_format": shown}))
            for row, position, value in more:
                sheet.write(row, position, value)
        return tmp_path / "book.xlsx"

    return column


@pytest.mark.parametrize(
    ("cells", "cleaned"),
    [
        ([(1, "0%"), "40%", (0, "0%"), (0.075, "0.0%")], [100, 40, 0, D("7.5")]),
        ([(0.125, "0.0%"), "40,5 %"], [D("12.5"), D("40.5")]),
        ([(0.2, "0%"), (35, '0"%"')], [20, 35]),
        ([(1, "0%"), (0.4, "0%"), 0.3], [1, D("0.4"), D("0.3")]),
        ([(7, EUROS), (8.5, ACCOUNTING_EUROS), (9, "0 [$EUR]"), 4], [7, D("8.5"), 9, 4]),
        ([(7, EUROS), (-8.5, EUROS), "9,25 €"], [7, D("-8.5"), D("9.25")]),
        ([(7000, '0,"K"'), (8, "0.00"), (9, "0.00E+00"), (1.5, "# ?/?")], [7000, 8, 9, D("1.5")]),
        ([(date(2023, 5, 2), "dd/mm/yy"), (20230506, "dd/mm/yy")], [date(2023, 5, 2), date(2023, 5, 6)]),
    ],
)
def test_cells_on_one_scale_are_typed(column, cells, cleaned):
    assert lw.clean(column(*cells)).data["x"].to_list() == cleaned


@pytest.mark.parametrize(
    ("cells", "written", "question"),
    [
        ([(7, DOLLARS), (7.5, EUROS), (7, YEN)], ["$7", "7.5 €", "¥7"], "ambiguous_unit"),
        ([(7, DOLLARS), "8 €"], ["$7", "8 €"], "ambiguous_unit"),
        ([7, 8, (900, YEN)], ["7", "8", "¥900"], "ambiguous_unit"),
        ([(0.2, "0%"), (30, EUROS)], ["20%", "30 €"], "ambiguous_unit"),
        ([1, "40%", 0], ["1", "40%", "0"], "ambiguous_unit"),
        ([(7, '0 "kg"'), (8, '0 "lb"')], ["7 kg", "8 lb"], None),
    ],
)
def test_mixed_units_stay_text_with_their_signs(column, cells, written, question):
    result = lw.clean(column(*cells))
    assert result.data["x"].to_list() == written
    assert question is None or ("x", question) in found(result.summary)


@pytest.mark.parametrize(
    ("text", "text_format"), [("06/21/2023", "MM/dd/yyyy"), ("21/06/2023", "dd/MM/yyyy")], ids=["month", "day"]
)
def test_dates_that_excel_may_have_swapped_need_a_decision(column, text, text_format):
    path = column((date(2023, 2, 6), "dd/mm/yyyy"), text, (date(2023, 11, 6), "dd/mm/yyyy"))
    result = lw.clean(path)
    assert result.data["x"].to_list() == ["2023-02-06", text, "2023-11-06"]
    assert {("x", "ambiguous_order"), ("x", "ambiguous_swapped_dates")} <= found(result.summary).keys()
    result.plan.columns["x"].type, result.plan.columns["x"].formats = "date", ["yyyy-dd-MM", text_format]
    assert lw.clean(path, result.plan).data["x"].to_list() == [date(2023, 6, day) for day in (2, 21, 11)]


@pytest.mark.parametrize(("day", "text"), [(26, "21/06/2023"), (6, "03/06/2023")])
def test_dates_that_excel_cannot_have_swapped_are_read(column, day, text):
    assert lw.clean(column((date(2023, 2, day), "dd/mm/yyyy"), text)).data["x"][0] == date(2023, 2, day)


def test_a_total_that_alone_has_a_currency_format_is_still_a_total(column):
    path = column(125, 340.5, 86, 910, more=[(5, 0, "Total")])
    book = openpyxl.load_workbook(path)
    book.active.cell(6, 2, 1461.5).number_format = DOLLARS
    book.save(path)
    assert lw.clean(path).data["x"].to_list() == [125, D("340.5"), 86, 910]


def test_a_distant_cell_is_kept_without_the_emptiness_before_it(column, load):
    loaded = load(column(5, 6, 7, more=[(1_000_000, 16_000, 42)]), footer_rows=0)
    assert loaded.frame.shape == (4, 3)
    assert loaded.frame.row(-1) == (None, None, "42")
    assert loaded.found["blank_rows"].count == 1_000_000 - 4


def test_a_sheet_with_too_many_columns_is_refused(column, load):
    with pytest.raises(UsageError, match="limit is 5,000"):
        load(column(5, more=[(0, position, "a") for position in range(5001)]))


@pytest.mark.parametrize("name", ["wide.json", "wide.jsonl"])
def test_json_with_too_many_keys_is_refused_before_its_rows_are_built(file, name):
    records = [{f"key{number}": 1} for number in range(15_000)]
    with pytest.raises(UsageError, match=r"1\d,\d+ columns"):
        file(json.dumps(records) if name.endswith("json") else "\n".join(map(json.dumps, records)), name)


def test_the_keys_beside_json_records_are_stored(file):
    skipped = file('{"page": {"n": 1.50}, "rows": [{"a": 1}]}', "a.json").source.skipped
    assert [(line.place, line.text) for line in skipped] == [("key page", '{"page":{"n":1.50}}')]
