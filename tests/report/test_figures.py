"""The figures behind the report."""

import datetime as dt
from collections import Counter

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tools import EXAMPLES, lakewash, plan, texts, write

import lakewash as lw
from lakewash import progress
from lakewash.compiler.column_stats import histogram
from lakewash.compiler.execution import run
from lakewash.compiler.sample import candidates, drawn
from lakewash.engines.polars import PolarsTable

SHARES = ("nulls_before", "invalid_before", "nulls_after", "invalid_after")


def test_shares_reasons_changes_and_charts_are_the_same_on_each_engine(engine):
    frame = texts(
        n=["1,5", "2", None, "x", "-1", "3", "4", "5", "1.000,5"],
        d=["13/01/2024", "2024-01-15", "14/01/2024", "13/01/2024", None, *["16/01/2024"] * 4],
        c=["LUGO", "vigo", "Lugo", "Lugo", "Lugo", "Lugo", "Lugo", None, "Lugo"],
    )
    body = """
    columns:
      n: {type: "decimal(9,1)", decimal: ",", min: 0, fill: 0}
      d: {type: date, formats: [dd/MM/yyyy, yyyy-MM-dd], max: 2024-01-15}
      c: {case: title, required: true}
    rules: [{name: small, check: n < 100, on_invalid: reject}]
    """
    outcome = run(engine.table(frame), plan(body), unmask=True)
    assert [[one[name] for name in SHARES] for one in outcome.columns] == [[1, 2, 0, 1], [1, 4, 1, 2], [1, 0, 0, 0]]
    assert outcome.rejects == Counter(engine.collect(outcome.frames["rejects"])["_reason"])
    assert outcome.rejects == {"c: required": 1, "rule: small": 1}
    assert {one.rule: one.changes for one in outcome.findings if one.changes} == {
        "unreadable": (("x", None),),
        "fill": ((None, "0.0"), ("x", "0.0")),
        "case": (("LUGO", "Lugo"), ("vigo", "Vigo")),
    }
    sample = outcome.sample()
    n, d, c = sample["columns"].values()
    assert (sample["rows"], n["values"], c["commonest"]) == (9, 7, [{"value": "Lugo", "count": 7}])
    assert {"count": 1, "written": "1.000,5", "read": "1000.5"} in n["formats"]
    assert [(one["format"], one["count"]) for one in d["formats"]] == [("dd/MM/yyyy", 7), ("yyyy-MM-dd", 1)]
    first = (dt.date(2024, 1, 13) - dt.date(1970, 1, 1)).days
    assert d["histogram"] == {"start": first, "step": 1, "counts": [2, 1, 1, 4], "below": 0, "above": 0}


@pytest.mark.parametrize("rows", [7_000, 100_000])
def test_the_sample_is_even_over_sorted_and_cyclic_rows(rows):
    frame = pl.select(importe=pl.int_range(rows)).with_columns(dia=(pl.col("importe") % 7).cast(str) + "d")
    sample = lw.clean(frame, plan()).summary["sample"]
    counts = sample["columns"]["importe"]["histogram"]["counts"]
    assert 990 <= sample["rows"] <= 1010
    assert max(counts) - min(counts) <= 6
    assert all(abs(one["count"] - 1000 / 7) <= 15 for one in sample["columns"]["dia"]["commonest"])


@pytest.mark.parametrize("partitions", [8, 200, 5_000])
def test_the_sample_is_even_over_rows_numbered_as_spark_numbers_them(partitions):
    row, each = pl.int_range(200_000), 200_000 // partitions
    table = PolarsTable(pl.select(row=row, number=row // each * 2**33 + row % each + 1).lazy())
    aside = table.holding(table.run({"": [candidates(table.columns, 500, table.columns["number"])]})[""])
    quarters = Counter(one // 50_000 for one in drawn(aside, aside.columns, 500, 200_000)["row"])
    assert len(quarters) == 4 and all(95 <= count <= 155 for count in quarters.values())


def test_the_sample_adds_no_pass(here):
    class Passes:
        count = 0

        def stage(self, name):
            pass

        def advance(self, done, total):
            self.count += done == total == 5_000

    frame = pl.select(id=pl.int_range(5_000), importe=pl.int_range(5_000).cast(str))
    used = lw.propose(frame)
    with progress.watched_by(checking := Passes()):
        assert lw.check(frame, used, out="lh")["sample"] is None
    with progress.watched_by(cleaning := Passes()):
        assert lw.clean(frame, used, out="lh").summary["sample"]["rows"] > 990
    assert cleaning.count == checking.count > 0


@given(st.lists(st.floats(-1e299, 1e299) | st.integers(-50, 50).map(float), min_size=2, max_size=60))
def test_a_histogram_counts_every_value_once(values):
    if found := histogram(values):
        assert found["below"] + sum(found["counts"]) + found["above"] == len(values)
        assert len(found["counts"]) <= 26 and min(found["counts"]) >= 0
    else:
        assert len(set(values)) == 1


def test_a_wild_value_does_not_squash_the_bins():
    found = histogram([*map(float, range(100)), 1e9], [-50.0, 150.0])
    assert found == {"start": 0, "step": 5, "counts": [5] * 20, "below": 0, "above": 1}


def test_what_moved_since_the_previous_run(here):
    write(here / "v.csv", "peso;b;gone\n" + "".join(f"{i % 9};1;x\n" for i in range(40)))
    first = lakewash("clean", "v.csv", "--json", "--unmask").json
    write(here / "v.csv", "peso;b;new\n" + "".join(f"{100 + i % 9 if i % 5 else ''};x;x\n" for i in range(50)))
    previous = lakewash("clean", "v.csv", "--json", "--unmask").json["previous"]
    assert (first["previous"], previous["run"], previous["counts"]["rows_in"]) == (None, first["run"], 40)
    assert [tuple(one.values()) for one in previous["moves"]] == [
        ("peso", "missing", 0, 0.2),
        ("peso", "bounds", [-6.5, 13.5], [96, 112]),
        ("b", "type", "integer", "text"),
        ("new", "type", None, "text"),
        ("gone", "type", "text", None),
    ]
    for file in here.glob("lakehouse/Files/lakewash/v/*/summary.json"):
        file.write_text("{")
    assert lakewash("clean", "v.csv", "--json").json["previous"]["moves"] is None


def test_suggestions_are_in_the_summary_and_on_the_screen(here):
    summary = lakewash("check", EXAMPLES / "clientes.csv", "--json").json
    proposed = lw.propose(EXAMPLES / "clientes.csv").suggestions
    assert [(one["kind"], one["cells"]) for one in summary["suggestions"]] == [
        (one.kind, one.cells) for one in proposed
    ]
    screen = lakewash("check", EXAMPLES / "clientes.csv").out
    assert "respell 1 in ciudad" in screen and screen.count("--accept-suggestions") == 1
    assert "Suggested" not in lakewash("check", EXAMPLES / "clientes.csv", "--accept-suggestions").out


def test_skipped_lines_are_counted_on_the_screen_and_the_pages(here):
    write(here / "v.csv", "Ventas de marzo\n\nzona;importe\n" + "".join(f"z{n};{n * 7 + 3}\n" for n in range(12)))
    assert "1 line that is not a row (titles, totals, notes)" in lakewash("clean", "v.csv").out
    result = lw.clean("v.csv")
    assert result.summary["lines_skipped"] == 1
    assert all("lines skipped" in page for page in (result.to_html(), lw.profile("v.csv").to_html()))
