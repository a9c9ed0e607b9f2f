"""The embedded engine's shortcuts give what the long way would."""

from collections import Counter

import polars as pl
import pytest

from lakewash import expr as ex
from lakewash.engines import passes, series
from lakewash.engines.polars import PolarsTable
from lakewash.engines.table import Selection


def texts(rows, different):
    number = pl.int_range(rows).hash(1) % different
    return pl.select(pl.when(number > 0).then(pl.format("a text that is not short {}", number)).alias("a"))["a"]


@pytest.mark.parametrize("different", [1, 50, 9_000])
def test_texts_that_share_a_slot_keep_their_own_values(different):
    values = texts(30_000, different)
    entries, codes = series.dictionary_encode(values, 15_000)
    assert entries[codes].to_list() == values.to_list()
    assert len(entries) < 1.5 * values.n_unique()


@pytest.mark.parametrize("different", [3, 4_000, 10**7])
def test_a_tally_also_knows_how_many_values_there_are(monkeypatch, different):
    monkeypatch.setattr(passes, "FEWEST_ROWS", 1)
    values = texts(20_000, different)
    table, counts = PolarsTable(values.to_frame().lazy()), Counter(values.drop_nulls())
    commonest = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:5]
    assert [*table.tally({0: table.columns["a"]}, 5)[0].items()] == commonest
    monkeypatch.setattr(passes.Passes, "each", lambda *_: pytest.fail("another pass"))
    assert table.measure({0: ex.distinct(table.columns["a"])})[0] == len(counts)


def test_batches_of_one_row_are_each_counted(monkeypatch):
    monkeypatch.setattr(passes, "batch_size", lambda *_: 1)
    table = PolarsTable(pl.LazyFrame({"a": ["x", "x", None, "x"]}))
    assert table.measure({0: ex.count(ex.present(table.columns["a"])), 1: ex.count(ex.TRUE)}) == {0: 3, 1: 4}


def test_a_repetitive_column_of_a_large_table_is_read_once(monkeypatch):
    monkeypatch.setattr(passes, "CACHED_CELLS", 0)
    values = texts(10_000, 20)
    table, read, parts = PolarsTable(values.to_frame().lazy()), [], passes.Passes._parts
    monkeypatch.setattr(passes.Passes, "_parts", lambda self, names: read.extend(names) or parts(self, names))
    for ending in "12":
        ends = ex.count(ex.contains(table.columns["a"], f"{ending}$"))
        assert table.measure({0: ends})[0] == values.str.ends_with(ending).sum()
    assert read == ["a"]


def test_columns_that_get_the_same_expression_share_its_calls(monkeypatch):
    columns = {f"c{i}": [str(i), f"x{i}", None, "7" * i] for i in range(1, 13)}
    table, calls, apply = PolarsTable(pl.LazyFrame(columns)), [], series.apply
    monkeypatch.setattr(series, "apply", lambda node, values: calls.append(node.detail) or apply(node, values))
    read = {
        name: ex.when(ex.contains(column, "x"), ex.upper(column), ex.concat(column, "?" if name == "c5" else "!"))
        for name, column in table.columns.items()
    }
    rows = pl.DataFrame(table.rows(Selection(read), 4))
    assert rows["c2"].to_list() == ["2!", "X2", None, "77!"]
    assert rows["c5"].to_list() == ["5?", "X5", None, "77777?"]
    assert rows.row(1) == tuple(f"X{i}" for i in range(1, 13))
    assert calls.count("x") == 2  # Once for the eleven columns that are alike in all, and once for `c5`.


@pytest.mark.parametrize("odd", ["", None, "1\n2", "12,5 €", "1\x002"])
def test_many_texts_have_their_digits_swapped_as_a_few_do(odd):
    swap = ex.translate(ex.column("a", ex.TEXT), dict.fromkeys("012345678", "9"))
    few = pl.Series([odd, "A-10", odd], dtype=pl.String)
    assert series.apply(swap, [pl.concat([few] * 1_000)]).to_list() == series.apply(swap, [few]).to_list() * 1_000


@pytest.mark.parametrize("first", [None, "a"])
def test_text_that_comes_in_runs_is_encoded_as_any_other(first):
    values = pl.Series([first] * 12 + [None if n % 60 < 12 else f"shop {n // 12 % 7}" for n in range(30_000)])
    entries, codes = series.dictionary_encode(values, 15_000)
    assert entries[codes].to_list() == values.to_list() and len(entries) < 20
