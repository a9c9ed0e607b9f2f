"""The notebook of a build, on real Spark in a process that cannot import lakewash."""

import shutil
from pathlib import Path

import pytest
from builds import SMALL, small, star, table
from notebook_host import Host
from tools import EXAMPLES, lakewash, same_rows, snapshot, write

from lakewash.errors import DataError
from lakewash.notebooks.runtime.bronze import land_files, list_files


def test_it_carries_a_build_on_month_by_month_as_the_command_would(java, here):
    shutil.copytree(EXAMPLES / "quiz", "lakehouse/Files")
    file = "lakehouse/Files/lakehouse.yaml"
    notebook = Path(lakewash("notebooks", file, "--out", "nb").out.strip())
    assert lakewash("validate", "nb").code == 0

    def run():
        return " ".join(one["status"] for one in host.run(notebook).summary["tables"])

    with Host("lakehouse") as host:
        assert run() == " ".join(["written"] * 7)
        shutil.copytree("lakehouse/Files/later", "lakehouse/Files/bronze", dirs_exist_ok=True)
        assert run() == "appended appended appended appended appended unchanged updated"
        written = snapshot("lakehouse/Tables")
        assert (run(), lakewash("build", file, "--out", "lakehouse").code) == (" ".join(["unchanged"] * 7), 0)
        assert snapshot("lakehouse/Tables") == written
        write(Path("lakehouse/Files/bronze/series_4.csv"), "Series;Episode\n4;1;extra\n")
        assert "series_4.csv: it has a row that does not fit its header, by line 2" in host.run(notebook).error
    Path("lakehouse/Files/bronze/series_4.csv").unlink()
    assert lakewash("build", file, "--out", "at_once").code == 0
    for name in ("scores_cleaned", "scores_rejects", "scores_changes", "dim_episode"):
        same_rows(table(name), table(name, "at_once"))
    same_rows(star(), star("at_once"))
    assert not [*Path("lakehouse").rglob("landed*")]


def landed(here, text, saved_as="utf-8", **read):
    (here / "a.csv").write_bytes(text.encode(saved_as))
    names = land_files(list_files(here / "a.csv"), read, here / "landed.json")
    return names[1:], (here / "landed.json").read_text().count("\n")


@pytest.mark.parametrize(
    ("text", "read", "rows"),
    [
        ('\ufeff a ,b\r\n1,"x\r\n""y"""\r\n,\r\n\r\n2,z', {}, 2),
        ("Title\n\na;b\n1;x\nTotal;1\n", {"separator": ";", "header_row": 3, "footer_rows": 1}, 1),
        ("a,b\n1\n2,x\n", {"short_rows": "pad"}, 2),
        ('a,b\n1,5" nail\n', {"quote": "none"}, 1),
        ("a,b\n", {}, 0),
        ("a,b\n1,x\nTotal,1\n\x1a", {"footer_rows": 1}, 1),
    ],
)
def test_what_its_reader_takes(here, text, read, rows):
    assert landed(here, text, **read) == (["a", "b"], rows)


@pytest.mark.parametrize(
    ("text", "encoding", "read", "message"),
    [
        ("a,b\n1,ñ\n", "cp1252", {}, "is not UTF-8 text"),
        ("a,b\n1,ñ\n", "utf-8", {"encoding": "cp1252"}, "holds UTF-8 text"),
        ('a,b\n1,"x\n2,y\n', "utf-8", {}, "quotes that do not pair up"),
        ("a,b\n1,2\na,b\n3,4\n", "utf-8", {}, "does not fit its header"),
        ("a,b\n1,2\n\ufeffa,b\n3,4\n", "utf-8", {}, "does not fit its header"),
        ('a,b\n1, "x"\n', "utf-8", {}, "space before a quote, by line 2"),
        ("a,b\nx,2\nLos datos son provisionales.,\n", "utf-8", {}, "may be a total or a note"),
        ("a;b\n1;2\n", "utf-8", {}, "another separator"),
        ("a,A\n1,2\n", "utf-8", {}, "no name of its own"),
        ("a,b\nx,2\nTotal,2\n", "utf-8", {}, "may be a total"),
        ("a,b,c\nx,2,3\nFuente: INE,,\n", "utf-8", {}, "may be a total or a note"),
        ("a,b\nw,1\nx,1\ny,1\nz,1\n,4\n", "utf-8", {}, "may be a total"),
    ],
)
def test_what_its_reader_leaves_to_the_command(here, text, encoding, read, message):
    with pytest.raises(DataError, match=message):
        landed(here, text, encoding, **read)


def test_a_saved_plan_is_enough_and_a_workbook_is_refused(here):
    small()
    assert lakewash("notebooks", "lakehouse.yaml", "--out", "nb").out.strip() == str(Path("nb/build.ipynb"))
    small(file=SMALL.replace("*.csv", "*.xlsx"))
    assert "which a notebook cannot read" in lakewash("notebooks", "lakehouse.yaml", "--out", "nb").err
