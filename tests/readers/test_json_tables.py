"""Tables that JSON holds in an object."""

import json

import pandas as pd
import pytest

from lakewash.errors import DataError, UsageError

SHOPS = pd.DataFrame({"shop": ["Lugo", None, "Cádiz"], "cp": ["08001", "15001", "11001"], "sold": [1.25, 2.5, None]})
ROWS = [("Lugo", "08001", "1.25"), (None, "15001", "2.5"), ("Cádiz", "11001", None)]


@pytest.mark.parametrize("orient", ["split", "index", "columns"])
def test_what_pandas_writes(file, orient):
    loaded = file(SHOPS.to_json(orient=orient), "a.json")
    assert loaded.table == [("key", "shop", "cp", "sold"), *((str(key), *row) for key, row in enumerate(ROWS))]
    assert (loaded.read, loaded.skipped) == ({"orient": orient}, [])


def test_a_list_for_each_column_under_a_wrapper(file):
    loaded = file('{"status": "ok", "daily": {"count": 2, "day": ["a", "b"], "mm": [0.5, null]}}', "a.json")
    assert loaded.read == {"records": "daily", "orient": "list"}
    assert loaded.table == [("parent_status", "daily_count", "day", "mm"), ("ok", "2", "a", "0.5"), ("ok", "2", "b", None)]  # fmt: skip


def test_described_columns_are_not_taken_for_the_rows(file):
    described = [{"name": "day", "type": "date"}, {"name": "views", "type": "int"}]
    loaded = file(json.dumps({"kind": "x", "columnHeaders": described, "rows": [["a", 1], ["b"]]}), "a.json")
    assert loaded.table == [("parent_kind", "day", "views", "_unparsed"), ("x", "a", "1", None), (None, None, None, '["b"]')]  # fmt: skip
    assert [json.loads(text) for _, _, text in loaded.skipped] == [{"columnHeaders": described}]


def test_rows_by_key(file):
    countries = {f"{first}{second}": {"key": first, "n": 1} for first in "ABCD" for second in "XYZ"}
    assert file(json.dumps(countries), "a.json").table[:2] == [("parent_key", "key", "n"), ("AX", "A", "1")]
    rates = '{"base": "EUR", "rates": {"USD": 1.1, "GBP": {"a": 1, "a": 2}}}'
    assert file(rates, "a.json", records="rates", orient="index").table == [
        ("parent_base", "key", "value", "_unparsed"),
        ("EUR", "USD", "1.1", None),
        (None, None, None, '{"key":"GBP","a":1,"a":2}'),
    ]


def test_a_table_in_each_item_or_line(file):
    series = [{"host": host, "columns": ["t", "v"], "values": [[1, 2], [3, 4]]} for host in "ab"]
    expected = [("a", "1", "2"), ("a", "3", "4"), ("b", "1", "2"), ("b", "3", "4")]
    assert file(json.dumps({"series": series}), "a.json", records="series", orient="split").table[1:] == expected
    assert file("\n".join(map(json.dumps, series)), "a.jsonl", orient="split").table[1:] == expected


@pytest.mark.parametrize(
    "record",
    [
        '{"billing": {"city": "Lugo"}, "shipping": {"city": "Vigo"}}',
        '{"id": 7, "tags": ["a", "b"], "scores": [1, 2]}',
        '{"tags": ["a", "b"], "scores": [1, 2, 3]}',
        '{"id": 7, "fields": ["name"], "errors": []}',
        '{"id": 7, "prices": {"2022": {"a": 1}, "2023": {"a": 2}, "2024": {"a": 3}}}',
        '{"x1": {"a": 1}, "x2": {"a": 2}, "x3": {"a": 3}}',
    ],
)
def test_what_may_be_one_record_stays_one_row(file, record):
    loaded = file(record, "a.json")
    assert (loaded.frame.columns, loaded.frame.height, loaded.read) == (list(json.loads(record)), 1, {})


@pytest.mark.parametrize(
    ("content", "orient", "problem"),
    [
        ('{"a": [1, 2], "b": [3]}', "list", "a has 2 items and b has 1"),
        ('{"columns": ["a", "a"], "data": [[1, 2]]}', "split", "the name a twice"),
        ('{"a": 1}', "columns", "no table in the form `columns`"),
    ],
)
def test_an_object_that_is_not_in_the_form_stops(file, content, orient, problem):
    with pytest.raises(DataError, match=problem):
        file(content, "a.json", orient=orient)


def test_a_file_with_too_few_rows_is_read_as_the_others_are(tmp_path, load):
    for name, rows in {"a": SHOPS, "b": SHOPS.head(1), "c": SHOPS.head(0)}.items():
        rows.to_json(tmp_path / f"{name}.json")
    loaded = load(tmp_path)
    assert loaded.frame.select("shop", "cp", "sold").rows() == [*ROWS, ROWS[0]]
    assert loaded.read == {"orient": "columns"}


def test_one_table_does_not_turn_the_records_beside_it(tmp_path, load):
    SHOPS.to_json(tmp_path / "a.json", orient="index")
    (tmp_path / "b.json").write_text('{"shop": "Vigo", "cp": "36201"}')
    assert load(tmp_path).frame.select("shop", "cp").rows()[3:] == [("Vigo", "36201")]


def test_lists_under_a_wrapper_are_a_sheet_and_are_padded_only_when_asked(file):
    content = '{"range": "A1:C3", "values": [["sku", "price", "note"], ["A1", 1.5, "x"], ["A2", 2.75]]}'
    with pytest.raises(UsageError, match="short_rows: pad"):
        file(content, "a.json")
    loaded = file(content, "a.json", short_rows="pad")
    assert loaded.table == [("sku", "price", "note"), ("A1", "1.5", "x"), ("A2", "2.75", None)]
    assert loaded.skipped == [("key range", "keys_skipped", '{"range":"A1:C3"}')]


def test_fields_above_lists_that_cannot_carry_them_are_stored(file):
    loaded = file('{"status": "ok", "data": {"count": 1, "rows": [["sku", "n"], ["A1", 2]]}}', "a.json")
    assert loaded.table == [("sku", "n"), ("A1", "2")]
    assert [text for _, _, text in loaded.skipped] == ['{"status":"ok"}', '{"count":1}']


def test_lists_that_do_not_fit_the_names_are_not_taken_for_the_rows(file):
    content = '{"fields": ["id"], "links": [["self", "/a"]], "records": [{"id": 1}, {"id": 2}]}'
    assert file(content, "a.json").table == [("id",), ("1",), ("2",)]
