import polars as pl
import pytest
from tools import EXAMPLES, found, lakewash, texts

import lakewash as lw


def test_repeats_are_removed_when_an_identifier_is_unique_without_them():
    result = lw.clean(texts(id=["1", "2", "2", "3"], importe=["5", "7,5", " 7,50", "error"]))
    assert result.data.columns == ["id", "importe", "importe_outlier_flag"]
    assert result.rejects.rows() == [("2", "7,5", "duplicate", "2")]
    assert result.changes.rows() == [("3", "importe", "unreadable", "error", None)]


def test_without_an_identifier_repeats_are_kept_and_reported():
    result = lw.clean(texts(item=["rifle", "rifle", "pack"], cost=["499", "499", "90"]))
    assert result.data["_row"].to_list() == ["1", "2", "3"]
    assert found(result.summary)[None, "duplicate"] == 1


def test_rows_that_share_an_identifier_but_differ_are_reported_and_nothing_is_removed():
    ids = [*range(20), 3, 4]
    result = lw.clean(pl.DataFrame({"id": ids, "a": [*"x" * 21, "y"]}))
    assert result.data.height == 22
    assert found(result.summary) == {(None, "duplicate"): 1, (None, "duplicate_key"): 1}


def test_a_given_key_removes_exact_repeats_only_and_a_null_key_matches_nothing():
    frame = texts(k=["a", "a", "a", None, None], v=["1", "1", "2", "3", "3"])
    result = lw.clean(frame, key="k")
    assert result.data.select("k", "v").rows() == [("a", 1), ("a", 2), (None, 3), (None, 3)]
    assert found(result.summary)[None, "duplicate_key"] == 1


def test_cleared_values_compare_by_their_original_text():
    frame = texts(k=[*"aabcdefg"], v=["error", "unread", *"123456"])
    assert lw.clean(frame, key="k").rejects.is_empty()


def test_an_unknown_key_names_the_nearest_column():
    with pytest.raises(lw.UsageError, match="Did you mean pedido"):
        lw.clean(texts(pedido=["1"]), key="pedio")


def test_the_profile_counts_each_kind_of_missing_value_and_gives_statistics():
    frame = texts(ciudad=["Lugo", "Lugo", None, "", " \t", "Vigo"], importe=["1,5", "2", "3", "4", "100", "error"])
    profile = lw.profile(frame)
    ciudad, importe = profile.columns
    assert (ciudad.role, ciudad.nulls, ciudad.empty, ciudad.whitespace, ciudad.distinct) == ("text", 1, 1, 1, 2)
    assert [(entry.value, entry.count, entry.share) for entry in ciudad.commonest] == [
        ("Lugo", 2, 2 / 6),
        ("Vigo", 1, 1 / 6),
    ]
    assert importe.statistics == {
        "count": 5, "min": "1.5", "max": "100.0", "q1": "2.0", "median": "3.00", "q3": "4.0", "mean": 22.1, "std": 43.5580073,
    }  # fmt: skip
    examples = {(finding.column, finding.rule): finding.examples for finding in profile.findings}
    assert (examples["importe", "unreadable"], examples["importe", "outlier"]) == (("error",), ("100",))
    assert ("ciudad", "missing") in examples
    assert profile.sample[0] == {"ciudad": "Lugo", "importe": "1,5"}


@pytest.mark.parametrize("sample", [100, "1%"])
def test_a_sample_is_drawn_from_the_whole_table(sample):
    profile = lw.profile(pl.DataFrame({"importe": range(10_000)}), sample=sample)
    assert (profile.rows, profile.sampled_from) == (100, 10_000)
    assert int(profile.columns[0].statistics["max"]) > 9000


def test_the_command_says_that_its_figures_are_a_samples():
    assert "a random sample of 50 of its 309 rows" in lakewash("profile", EXAMPLES / "clientes.csv", "--sample", 50).out
    assert lakewash("profile", EXAMPLES / "clientes.csv", "--json").json["rows"] == 309
    assert lakewash("profile", EXAMPLES / "clientes.csv", "--sample", "half").code == 2


def test_a_leading_column_that_mostly_repeats_is_no_identifier():
    ratings = texts(stars=[*"12345"] * 8, said=["bad", "poor", "fair", "good", "great"] * 8)
    assert lw.clean(ratings).summary["rows_out"] == 40


def test_both_zeros_are_one_value():
    assert lw.profile(pl.DataFrame({"x": [0.0, -0.0, 1.5]})).columns[0].distinct == 2


def test_a_profile_whose_plan_drops_every_column():
    plan = lw.Plan(version=1, columns={"x": {"drop": True}}, derive={"y": "x + 1"})
    assert lw.profile(pl.DataFrame({"x": [1, 2]}), plan).sample == []
