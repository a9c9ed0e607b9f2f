"""Folders, globs and what cannot be read at all."""

import gzip
import random
import subprocess
import sys
import tempfile

import polars as pl
import pytest
from deltalake import write_deltalake

import lakewash as lw
from lakewash.errors import DataError, StorageError, UsageError
from lakewash.plan.sections import Read
from lakewash.readers import open_source, reading


@pytest.fixture
def folder(tmp_path):
    def folder(files):
        for name, content in files.items():
            path = tmp_path / "sales" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            content.write_parquet(path) if isinstance(content, pl.DataFrame) else path.write_bytes(content)
        return tmp_path / "sales"

    return folder


def test_files_are_matched_by_column_name_and_each_read_its_own_way(folder, load):
    files = {
        "a.csv": "id;name\n1;Piñón\n".encode("cp1252"),
        "b.CSV": "Name,id,kg\nÁngel,2,5\n3\n".encode(),
        "_SUCCESS": b"",
        "notes.pdf": b"%PDF-",
    }
    loaded = load(folder(files))
    assert loaded.table == [
        ("id", "name", "kg", "_source_file", "_unparsed"),
        ("1", "Piñón", None, "a.csv", None),
        ("2", "Ángel", "5", "b.CSV", None),
        (None, None, None, "b.CSV", "3"),
    ]
    assert loaded.read == {"header_row": 1}
    assert loaded.found["column_not_in_all_files"].examples == ("a.csv",)
    assert loaded.found["files_skipped"].examples == ("notes.pdf",)
    assert loaded.found["malformed_row"].examples == ("b.CSV: 3",)
    assert "files_differ" in loaded.found
    assert (loaded.source.name, list(loaded.source.parts)) == ("sales", ["a.csv", "b.CSV"])


def test_empty_files_among_others_are_named(folder, load):
    loaded = load(folder({"a.csv": b"id;kg;obs\n1;2,5;\n", "b.csv": b"id;kg;obs\n", "c.csv": b""}))
    assert loaded.table == [("id", "kg", "obs", "_source_file"), ("1", "2,5", None, "a.csv")]
    assert loaded.found["empty_files"].examples == ("b.csv", "c.csv")


def test_globs(folder, load):
    root = folder({"x [1]/2024/day_1.csv": b"id\n1\n", "x [1]/2025/day_2.csv": b"id\n2\n"}) / "x [1]"
    loaded = load(root / "**" / "day_*.csv")
    assert loaded.frame["_source_file"].to_list() == ["2024/day_1.csv", "2025/day_2.csv"]
    assert (loaded.source.name, loaded.source.identity) == ("day", str(root / "**" / "day_*.csv"))
    assert load(root / "2024" / "*.csv").source.name == "2024"


def test_parquet_parts_with_partition_folders_and_differing_types(folder, load):
    first = pl.DataFrame({"id": [2**53 + 1], "n": pl.Series([1], dtype=pl.Int32), "kg": [None]})
    second = pl.DataFrame({"id": [1.234], "n": [2], "kg": [2.5]})
    loaded = load(folder({"zone=01/a.parquet": first, "zone=A%2FB/a.parquet": second}))
    assert loaded.frame.drop("_source_file").rows() == [(str(2**53 + 1), 1, None, "01"), ("1.2340", 2, 2.5, "A/B")]


@pytest.mark.parametrize(
    ("name", "stem"),
    [("a [1].csv", "a [1]"), ("a.CSV.gz", "a"), ("sales.2024.01.csv", "sales.2024.01"), ("sales", "sales")],
)
def test_one_file(file, tmp_path, name, stem):
    loaded = file("id\n1\n", name)
    assert loaded.table == [("id",), ("1",)]
    assert (loaded.source.name, loaded.source.identity) == (stem, str(tmp_path / name))
    assert loaded.source.parts != file("id\n2\n", name).source.parts


def test_a_failure_names_its_file(folder, load):
    with pytest.raises(DataError, match=r"b\.csv: its separator"):
        load(folder({"a.csv": b"a;b\n1;2\n", "b.csv": b"a,b\n1,2\n"}), separator=";")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf\r\n ;;\n", "is empty"),
        (random.Random(1).randbytes(5000), "not a table"),
        (bytes(5000), "not a table"),
        (gzip.compress(b"a,b\n1,2\n" * 100, mtime=0)[:-10], "not a gzip file"),
        (b"%PDF-1.7\n", "PDF"),
        (b"<!DOCTYPE html>\n<p>Sign in</p>", "web page"),
    ],
)
def test_what_is_no_table(file, content, cause):
    with pytest.raises(UsageError, match=cause):
        file(content)


def test_what_is_not_there(tmp_path, load):
    write_deltalake(tmp_path / "orders", pl.DataFrame({"id": [1]}))
    for location, cause in [
        (tmp_path / "gone.csv", "no such file"),
        (tmp_path / "*.csv", "no file matches"),
        (tmp_path, "Name one of its tables: orders"),
        (tmp_path / "orders" / "*.parquet", "part of a Delta table"),
    ]:
        with pytest.raises(UsageError, match=cause):
            load(location)


def test_a_failure_of_the_system_is_not_blamed_on_the_file(tmp_path):
    with pytest.raises(StorageError, match="is a directory"), reading("it"):
        tmp_path.read_bytes()


def test_a_source_is_a_snapshot_and_leaves_nothing_behind(folder, tmp_path, monkeypatch):
    path = folder({"a.parquet": pl.DataFrame({"id": [1]})}) / "a.parquet"
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(KeyError), open_source(path, Read()) as source:
        path.unlink()
        assert source.rows.collect().rows() == [(1,)]
        raise KeyError
    assert [left.name for left in tmp_path.iterdir()] == ["sales"]


def test_plain_csv_loads_no_other_reader(folder):
    code = f"""
import sys
from lakewash.plan import Read
from lakewash.readers import open_source
with open_source({str(folder({"a.csv": b"a,b"}))!r}, Read()):
    assert not {{"deltalake", "openpyxl", "pandas", "pyarrow", "chardet"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_many_small_files_keep_their_order_and_columns(here):
    for i in range(70):
        (here / f"{i:02}.csv").write_text("a,b\n" * (i < 69) + "b,c\n" * (i == 69) + f"{i},x\n")
    rows = lw.clean("*.csv", lw.Plan(version=1)).data
    assert rows["_source_file"].to_list() == [f"{i:02}.csv" for i in range(70)]
    assert rows.select("a", "b", "c").rows()[-2:] == [("68", "x", None), (None, "69", "x")]
