"""The page that every build writes."""

import random
import re
import shutil
from itertools import combinations
from pathlib import Path

import pytest
from builds import SMALL, bronze, small
from tools import lakewash

import lakewash as lw
from lakewash.report.diagram import BOX_HEIGHT, BOX_WIDTH, lay_out

PAGE = Path("lakehouse/Files/lakewash/lakehouse.html")


def english(html):
    return re.sub("<[^>]*>", "", re.sub("<span lang=es>.*?</span>", "", html)).replace("\xa0", " ")


def rows_of_page():
    """The English text of each table's row, by its name."""
    rows = re.findall(r'<tr id="table-\d+"><td><b class="name">(\w+)</b>(.*?)</tr>', PAGE.read_text(encoding="utf-8"))
    return {name: english(html) for name, html in rows}


def test_the_page_follows_a_build_through_good_and_bad_nights(here):
    small()
    bronze("Ana_Rey", "1,a,ana@example.com,Lugo,1", "2,a,luis@example.com,Vigo,99")
    assert "page" not in lw.build("lakehouse.yaml", dry_run=True) and not PAGE.exists()
    assert Path(lw.build("lakehouse.yaml", unmask=True)["page"]) == PAGE
    rows = rows_of_page()
    assert list(rows) == ["s", "dim_who", "fact"]
    assert "who → dim_who" in rows["fact"] and "2 read" in rows["s"]

    [first_report] = PAGE.parent.glob("s/*/report.html")
    bronze("later", "3,a,eva@example.com,Lugo,1", "4,a,eva@example.com,Soria,1")
    lw.build("lakehouse.yaml")
    assert str(PAGE) in lakewash("build", "lakehouse.yaml").out
    rows, html = rows_of_page(), PAGE.read_text(encoding="utf-8")
    assert "Nothing new" in rows["s"] and "+2" in rows["s"]
    assert "town: " in rows["dim_who"], "A warning stays until the next load."
    [report] = re.findall(r'href="(\./[^"]*)"', html)
    assert {PAGE.parent / report} == set(PAGE.parent.glob("s/*/report.html")) - {first_report}
    assert not re.search("example.com|Ana_Rey|Lugo|Soria", html)
    assert "Nada nuevo" in html

    shutil.rmtree(PAGE.parent / "s")
    lw.build("lakehouse.yaml", only="s")
    assert "in an earlier run" in rows_of_page()["fact"] and "report" not in rows_of_page()["s"]

    Path("bronze/odd.csv").write_text("id,other,who,town,n\n5,a,x,y,1\n")
    shutil.rmtree("lakehouse/Tables/lakewash_state_dim_who")
    shutil.copytree("lakehouse/Tables/fact", "lakehouse/Tables/dim_who_")
    shutil.rmtree("lakehouse/Tables/dim_who")
    Path("lakehouse/Tables/dim_who_").rename("lakehouse/Tables/dim_who")
    with pytest.raises(lw.LakewashError) as stopped:
        lw.build("lakehouse.yaml")
    assert Path(stopped.value.summary["page"]) == PAGE
    rows = rows_of_page()
    assert "1 file held back" in rows["s"] and "Refused" in rows["dim_who"] and "Held back" in rows["fact"]


def test_a_mistake_in_the_file_is_shown_but_makes_no_lakehouse(here, caplog):
    bronze("1", "1,a,ana,Lugo,1")
    wrong = SMALL.replace("attributes: [town]", "attributes: [city]")
    small(file=wrong)
    assert lakewash("build", "lakehouse.yaml").code == 2 and not Path("lakehouse").exists()
    small()
    PAGE.mkdir(parents=True)
    assert "page" not in lw.build("lakehouse.yaml") and "Could not write the build's page" in caplog.text
    PAGE.rmdir()
    small(file=wrong)
    assert lakewash("build", "lakehouse.yaml").code == 2
    assert "Refused" in rows_of_page()["dim_who"]


def test_no_box_covers_another_or_a_line():
    chance = random.Random(1)
    names = [f"t{number}" for number in range(25)]
    edges = [pair for pair in combinations(names, 2) if chance.random() < 0.12]
    layout = lay_out(names, [*edges, ("t3", "t3"), ("t9", "t1")])
    assert list(layout.paths) == edges
    for (x, y), (other_x, other_y) in combinations(layout.corners.values(), 2):
        assert abs(x - other_x) > BOX_WIDTH or abs(y - other_y) > BOX_HEIGHT
    for (_, end), path in layout.paths.items():
        assert path.endswith(f" {layout.corners[end][0]} {layout.corners[end][1] + BOX_HEIGHT // 2}")
        for x, y in re.findall(r"(\d+) (\d+)h", path):
            assert not any(
                int(x) == left and top <= int(y) <= top + BOX_HEIGHT for left, top in layout.corners.values()
            )
