"""The page, in Chromium."""

import json
from collections import Counter
from pathlib import Path

import pytest
from playwright.sync_api import expect
from review.parts import sales, written
from tools import EXAMPLES, read_table, write

from lakewash.notebooks import problems
from lakewash.review.server import serving

ORDERS = """\
pedido;cliente;peso;fecha;importe;ciudad;nota;unidades
1;ana ruiz;1.250;01/02/2024;10;Madrid;x;1
2;LUIS GIL;2.500;03/04/2024;;Sevilla (ES);y;2
3;;3.125;05/06/2024;30;Madrid;z;3
4;eva mas;4.000;07/08/2024;70;;x;4
5;juan paz;5.750;09/10/2024;20;Lugo;y;5
6;ana ruiz;6.100;11/12/2024;40;Madrid;z;6
7;sol rey;7.200;2024_01_31;90;Vigo;z;7
"""

READ_GRID = """() => [...document.querySelectorAll('[role=row]')].map((row) => ({
    rejected: row.className === 'rejected' && row.firstChild.title,
    cells: [...row.children].slice(1).map((cell) => (cell.querySelector('i') ? null : cell.firstChild?.textContent)),
}))"""


class Tab:
    def __init__(self, page):
        self.page = page

    def settled(self):
        expect(self.page.locator("body")).to_have_attribute("aria-busy", "false", timeout=60_000)

    def click(self, name, role="button", within=None):
        (within or self.page).get_by_role(role, name=name).first.click()
        self.settled()

    def column(self, name):
        self.page.get_by_role("columnheader").get_by_text(name, exact=True).click()

    def choose(self, label, option):
        self.page.get_by_label(label, exact=True).select_option(label=option)
        self.settled()

    def type(self, label, text, enter=True):
        self.page.get_by_label(label, exact=True).fill(text)
        if enter:
            self.page.keyboard.press("Enter")
            self.settled()

    def rows(self):
        header, *rows = self.page.evaluate(READ_GRID)
        return header["cells"], rows

    def values(self, name):
        names, rows = self.rows()
        return [row["cells"][names.index(name)] for row in rows if not row["rejected"]]

    def assert_is_written(self):
        """Save, run the command line, and compare every cell on the page."""
        self.click("Save plan")
        cleaned, rejects = written("data.csv", "plan.yaml")
        names, rows = self.rows()
        assert names == cleaned.columns
        assert Counter(tuple(row["cells"]) for row in rows if not row["rejected"]) == Counter(cleaned.rows())
        rejected = ((*row["cells"][: rejects.width - 1], row["rejected"]) for row in rows if row["rejected"])
        assert Counter(rejected) == Counter(rejects.rows())


@pytest.fixture
def opened(page, review, stack):
    """Nothing may be refused by the page's own policy, or be asked of another host."""
    wrong = []

    def opened(text, width=2400, height=1400, **options):
        url = stack.enter_context(serving(review(text, **options))).url
        page.on("console", lambda message: "409" in message.text or wrong.append(message.text))
        page.on("request", lambda request: request.url.startswith((url, "blob:")) or wrong.append(request.url))
        page.set_viewport_size({"width": width, "height": height})
        page.goto(url)
        (tab := Tab(page)).settled()
        return tab

    yield opened
    assert wrong == []


def test_each_kind_of_edit_gives_what_the_command_line_then_writes(opened):
    tab = opened(ORDERS)
    tab.click("Decimal point: 1,234.5")
    tab.column("fecha")
    tab.click("Read as dates")
    tab.click("Month first: 12/31")
    tab.type("Formats", "yyyy'_'MM'_'dd")
    tab.column("unidades")
    tab.choose("Type", "decimal (exact)")
    tab.column("importe")
    tab.choose("When missing", "Fill with the median")
    tab.column("cliente")
    tab.choose("Case", "Title Case")
    tab.choose("When missing", "Fill with a value")
    tab.type("Fill with", "mode")
    tab.type("Name", "nombre")
    tab.column("ciudad")
    tab.type("Find", " (ES)")
    tab.choose("When missing", "Reject the row")
    tab.column("nota")
    tab.click("Drop column")
    tab.click("Rows", "tab")
    tab.choose("Column", "peso")
    tab.choose("Test", "is not")
    tab.type("Value", "5.75")
    tab.click("Remove pedido")
    tab.choose("Key", "nombre")
    tab.choose("Order by", "fecha")
    tab.choose("Keep", "The last of each key")

    assert {name: tab.values(name) for name in ("nombre", "peso", "fecha", "importe", "ciudad", "unidades")} == {
        "nombre": ["Luis Gil", "mode", "Ana Ruiz", "Sol Rey"],
        "peso": ["2.500", "3.125", "6.100", "7.200"],
        "fecha": ["2024-03-04", "2024-05-06", "2024-11-12", "2024-01-31"],
        "importe": ["40", "30", "40", "90"],
        "ciudad": ["Sevilla", "Madrid", "Madrid", "Vigo"],
        "unidades": ["2.00", "3.00", "6.00", "7.00"],
    }
    tab.assert_is_written()
    tab.click("Undo")
    assert len(tab.values("nombre")) == 5
    tab.assert_is_written()
    tab.click("Redo")
    assert len(tab.values("nombre")) == 4


def test_suggestions_are_accepted_and_refused(opened, page):
    tab = opened((EXAMPLES / "clientes.csv").read_text(encoding="utf-8"), 3000, 8400)
    blanks = tab.values("ciudad").count(None)
    tab.click("Suggestions", "tab")
    spelling, dependency = (page.get_by_role("region", name=f"ciudad: {kind}") for kind in ("spelling", "dependency"))
    assert "Madird" in tab.values("ciudad")
    tab.click("Accept", within=spelling)
    tab.click("Refuse", within=dependency)
    assert "Madird" not in tab.values("ciudad") and tab.values("ciudad").count(None) == blanks
    expect(page.locator("#plan mark")).to_have_text("accept: false")
    tab.click("Accept", within=dependency)
    assert tab.values("ciudad").count(None) < blanks
    tab.assert_is_written()
    tab.click("Show the rows", within=spelling)
    assert tab.values("ciudad") == ["Madrid"]


def test_marks_findings_sorting_and_the_word_sample(opened, page):
    tab = opened(sales(12_000), 1366, 768)
    expect(page.locator("#showing")).to_contain_text("A sample of")
    expect(page.get_by_role("columnheader").first).to_have_text("Charts from a sample of 10,000 rows")
    tab.click("Not readable as date")
    page.locator("[role=gridcell].invalid").click()
    expect(page.locator("#inspector")).to_have_text(
        "Row 6001 · fechapendiente → nullunreadable not readable as date; cleared"
    )
    tab.choose("Rows to show", "All rows")
    tab.click("Sort by id")
    tab.click("Sort by id")
    assert tab.values("id")[:2] == ["12000", "11999"]
    tab.click("Next page")
    expect(page.locator("#showing")).to_contain_text("401–800 of")


def test_until_the_check_ends_a_median_is_left_open(opened, page):
    tab = opened(ORDERS)
    held = []
    page.route("**/look", lambda route: held.append(route))
    tab.column("importe")
    with page.expect_request("**/look"):
        page.get_by_label("When missing").select_option("median")
    expect(page.locator("#cell-1-4")).to_have_text("…")
    expect(page.locator("#balance")).to_have_text("Checking all 7 rows…")
    held[0].continue_()
    expect(page.locator("#cell-1-4.changed")).to_have_text("35")


def test_a_bad_edit_shows_the_plans_error_and_changes_nothing(opened, page):
    tab = opened(ORDERS)
    before = tab.rows(), page.locator("#plan pre").text_content()
    tab.column("importe")
    tab.choose("When invalid", "Cap at the limit")
    expect(page.get_by_role("alert")).to_contain_text("columns.importe has on_invalid: cap, so it needs min or max")
    expect(page.get_by_label("When invalid")).to_have_value("")
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
    assert (tab.rows(), page.locator("#plan pre").text_content()) == before


def test_markup_stays_text(opened, page):
    script, image = "<script>window.ran=1</script>", "<img/src/onerror=window.ran=1>"
    write(Path("plan.yaml"), f'version: 1\ncolumns:\n  "{script}": {{case: lower, max_length: 3}} # {image}\n')
    tab = opened(f"{script};__proto__;constructor\n{script};{image};1\n{image.upper()};b;2\n")
    (name, *_), rows = tab.rows()
    assert name.startswith("<script>") and rows[0]["cells"][:2] == [script, image]
    for cell in ("cell--1-1", "cell--1-2", "cell--1-0", "cell-1-0"):
        page.locator(f"#{cell}").click()
    expect(page.locator("#inspector")).to_contain_text(image.upper())
    expect(page.locator("#plan")).to_contain_text(image)
    tab.choose("When missing", "Fill with a value")
    tab.type("Fill with", script)
    tab.click("Findings", "tab")
    tab.click("Rows", "tab")
    assert page.evaluate("[window.ran, document.querySelectorAll('body script, body img').length]") == [None, 0]
    tab.assert_is_written()


def test_the_buttons_save_download_and_run(opened, page):
    write(Path("plan.yaml"), "version: 1 # Mine\n")
    tab = opened(ORDERS)
    tab.click("Edit text")
    page.locator("textarea").fill("version: 1 # Mine\nderive: {grito: upper(cliente)}\n")
    tab.click("Apply", within=page.locator("#plan"))
    with page.expect_download() as download:
        tab.click("Notebook")
    notebook = Path(download.value.path()).read_text(encoding="utf-8")
    assert problems(notebook, False) == [] and "grito" in json.dumps(json.loads(notebook)["cells"])

    Path("plan.yaml").write_text("version: 1 # Theirs\n")
    tab.click("Save plan")
    expect(page.get_by_role("alert")).to_contain_text("changed by another program")
    assert "Theirs" in Path("plan.yaml").read_text()
    tab.click("Overwrite the file")
    assert Path("plan.yaml").read_text().startswith("version: 1 # Mine\nderive")

    tab.click("Run clean")
    tab.click("Run", within=page.get_by_role("dialog"))
    expect(page.get_by_role("dialog")).to_contain_text("7 rows = 7 cleaned + 0 rejected", timeout=60_000)
    assert read_table("lakehouse/Tables/data_cleaned")["grito"].to_list() == tab.values("grito")


def test_three_hundred_columns_by_keyboard_on_a_phone(opened, page):
    write(Path("plan.yaml"), "version: 1\n")
    lines = [[f"col{n}" for n in range(300)], *([f"v{row}x{n}" for n in range(300)] for row in range(60))]
    tab = opened("\n".join(map(";".join, lines)), 375, 700)
    assert page.get_by_role("gridcell").count() < 300 and page.evaluate("document.documentElement.scrollWidth") == 375
    page.get_by_role("grid").focus()
    page.keyboard.press("Control+End")
    expect(page.locator("[role=gridcell][aria-selected=true]")).to_have_text("v59x299")
    expect(page.locator("#cell-59-299")).to_be_in_viewport()
    tab.type("Go to column", "col150")
    for key in ("ArrowDown", "Enter", "Tab", "Control+a", "x", "Enter"):
        page.keyboard.press(key)
    tab.settled()
    expect(page.locator("#inspector")).to_contain_text("Row 1 · x")
    expect(page.get_by_label("Name", exact=True)).to_be_focused()
    page.keyboard.press("Control+s")
    tab.settled()
    assert "col150: {name: x}" in Path("plan.yaml").read_text()
