"""What each reshaping step makes of a frame."""

import polars as pl
import pytest

from lakewash.errors import DataError, PlanError, UsageError
from lakewash.plan import Plan
from lakewash.reshape.steps import reshape_frame


def steps(text):
    return Plan.parse(f"version: 1\nreshape: [{text}]").reshape


def table(text):
    """A frame of text from `a|b / 1|2`, in which an empty cell is null."""
    header, *rows = [line.split("|") for line in text.split(" / ")]
    return pl.DataFrame(
        [[cell or None for cell in row] for row in rows], dict.fromkeys(header, pl.String), orient="row"
    )


CASES = [
    ("fill_down: g", "g|n / |0 / a|1 / |2 /  |3 / b|4", "g|n / |0 / a|1 / a|2 / a|3 / b|4"),
    ("fill_down: {columns: s, within: g}", "g|s / a|x / a| / b|", "g|s / a|x / a|x / b|"),
    ("fill_down: {columns: g, order_by: n}", "g|n / |10 / b|9 / a|1 / |2", "g|n / b|10 / b|9 / a|1 / a|2"),
    ("unpivot: {keep: k}", "k|ene|feb / a|1|2 / b||4 / c||", "k|name|value / a|ene|1 / a|feb|2 / b|feb|4"),
    ("unpivot: {columns: ['*', ^x$], blanks: keep}", "k|*|^x$ / a||2", "k|name|value / a|*| / a|^x$|2"),
    ("unpivot: {keep: k}", "k|ene|feb|Notas / a|1|2|", "k|name|value / a|ene|1 / a|feb|2"),
    ("unpivot: {keep: k}", "k|in|out / a|1|2", "k|name|value / a|in|1 / a|out|2"),
    ("unpivot: {keep: k, leave_out: Total}", "k|2023|2024|Total / a|1|2|3", "k|name|value / a|2023|1 / a|2024|2"),
    ("unpivot: {pattern: '(.+)_([0-9]+)', names_to: [.value, y]}", "k|in_1|out_1|in_2 / a|1|2|3", "k|y|in|out / a|1|1|2 / a|2|3|"),
    ("unpivot: {keep: k, separator: ' ', names_to: [zona, y]}", "k|La Rioja 2023|Soria 2023 / a|1|2", "k|zona|y|value / a|La Rioja|2023|1 / a|Soria|2023|2"),
    ("unpivot: {keep: k, names_to: n, values_to: [q, d]}", "k|Q|D|Q_2|D_2 / a|1|x|2|y", "k|n|q|d / a|1|1|x / a|2|2|y"),
    ("explode: {columns: t, separator: ','}", "k|t / a|x, y, / b| / c|,", "k|t / a|x / a|y / b| / c|"),
    ("explode: {columns: [t, n], separator: ;}", "t|n / x;y|1;2", "t|n / x|1 / y|2"),
    ("explode: t", 'k|t / a|[1.10, "x,]", {"n": 2}, null] / b|[] / c|[no', 'k|t / a|1.10 / a|x,] / a|{"n": 2} / a| / b| / c|[no'),
    ("explode: {columns: o, keys_to: day}", 'o|k / {"1": 1.250, "2": {"n": [2]}, "1": null}|a / {}|b / none|c / |d', 'day|o|k / 1|1.2500|a / 2|{"n": [2]}|a / 1||a / ||b / |none|c / ||d'),
    ("flatten: o", 'o|k / {"b": {"c": 1.250}, "a": [1], "z": null}|x / none|y / |z', "o|o_a|o_b_c|k / |[1]|1.2500|x / none|||y / |||z"),
    ("transpose", "dato|a|b / alto|1|2 / |3|4 / Alto|5|6", "dato|alto|row_2|Alto_2 / a|1|3|5 / b|2|4|6"),
    ("pivot: {names_from: n, values_from: v}", "k|n|v / a|y|1 / a|x|2 / b|x|3", "k|x|y / a|2|1 / b|3|"),
    ("pivot: {names_from: n, values_from: v, records: true}", "n|v / y|1 / x|2 / y|3", "y|x / 1|2 / 3|"),
    ("pivot: {names_from: n, separator: ':'}", "n / y : 1 / x: 2:30 / y:3", "y|x / 1|2:30 / 3|"),
    ("pivot: {values_from: v, every: 2}", "v / a / 1 / b / 2", "column_1|column_2 / a|1 / b|2"),
    ("sections", "k|n / z|0 / Norte| / a|1 / Sur| / b|2", "section|k|n / |z|0 / Norte|a|1 / Sur|b|2"),
    ("sections: {to: k}", "k|n / Norte| / |1", "k|n / Norte|1"),
    ("sections: {pattern: '[A-Z]+'}", "k|n / SUR|9 / a| / b|2", "section|k|n / SUR|a| / SUR|b|2"),
]  # fmt: skip


@pytest.mark.parametrize(("step", "before", "after"), CASES)
def test_a_step(step, before, after):
    result = reshape_frame(table(before), steps(step))
    assert (result.columns, result.rows()) == (table(after).columns, table(after).rows())


@pytest.mark.parametrize(
    ("step", "before", "problem"),
    [
        ("unpivot: {keep: k}", "k|ene-24|feb-24|Revisado / a|1|2|x", "Revisado, which is unlike"),
        ("unpivot: {keep: k}", "k|ene-24|feb-24|2024 / a|1|2|3", "2024, which is unlike"),
        ("unpivot: {keep: k}", "k|Norte|Sur|Total general / a|1|2|3", "Total general, which is unlike"),
        ("unpivot: {keep: k, separator: ' ', names_to: [.value, m]}", "k|in ene|in feb|in total / a|1|2|3", "in total"),
        ("unpivot: {keep: j}", "k|a / 1|2", "names the column j"),
        ("unpivot: {keep: name}", "name|a / 1|2", "second column called name"),
        ("explode: t", "t / a,b", "give its separator"),
        ("explode: {columns: t, keys_to: k}", "t / [1]", "finds no object"),
        ("explode: {columns: t, keys_to: K}", "k|t / a|{}", "second column called K"),
        ("explode: {columns: [t, n], separator: ;}", "t|n / x;y|1", "lengths differ"),
        ("pivot: {names_from: n, values_from: v}", "k|n|v / a|x|1 / a|x|1", "already has one"),
        ("pivot: {names_from: n, values_from: v}", "k|n|v / a||1", "no name"),
        ("fill_down: {columns: g, order_by: d}", "g|d / a|01/02/2024", "cannot order by d"),
        ("fill_down: {columns: g, order_by: d}", "g|d / a|1 / |1", "they tie"),
        ("sections", "k|n|_unparsed / a|1| / ||Sur", "do not fit"),
    ],
)
def test_a_step_stops_rather_than_guess(step, before, problem):
    with pytest.raises(DataError, match=problem):
        reshape_frame(table(before), steps(step))


def test_typed_columns_keep_their_types_and_values():
    rows = pl.DataFrame({"o": [{"n": 1, "in": {"tags": ["a", "b"]}}, None], "2023": [1, 2], "2024": [1.125, None]})
    result = reshape_frame(rows, steps("flatten: o, explode: o_in_tags, unpivot: {pattern: '[0-9]+'}"))
    assert result.columns == ["o_n", "o_in_tags", "name", "value"]
    assert result.rows()[:2] == [(1, "a", "2023", "1"), (1, "a", "2024", "1.1250")]
    assert result.rows()[4:] == [(None, None, "2023", "2")]


def test_the_entries_of_a_map_become_rows():
    rows = pl.DataFrame({"stock": pl.Series([{"Lugo": 1, "Vigo": 2}], dtype=pl.Map(pl.String, pl.Int64))})
    assert reshape_frame(rows, steps("explode: {columns: stock, keys_to: shop}")).rows() == [
        ("Lugo", "1"),
        ("Vigo", "2"),
    ]


@pytest.mark.parametrize("step", ["transpose", "pivot: {names_from: n, values_from: v}"])
def test_too_many_columns_are_refused(step):
    with pytest.raises(UsageError, match="limit of 5,000 columns"):
        reshape_frame(pl.DataFrame({"n": range(100_000), "v": 1}), steps(step))


def test_a_pivot_to_too_many_cells_is_refused():
    rows = pl.select(k=pl.int_range(40_000), n=pl.int_range(40_000) % 4_000, v=1)
    with pytest.raises(UsageError, match="100,000,000 cells"):
        reshape_frame(rows, steps("pivot: {names_from: n, values_from: v}"))


@pytest.mark.parametrize(
    ("step", "problem"),
    [
        ("unpivot: {}", "needs keep, columns or pattern"),
        ("unpivot: {kep: a}", "Did you mean keep"),
        ("explode: {columns: [a, b], keys_to: k}", "only for one column"),
        ("melt: {}", "not a known key"),
        ("{transpose: true, explode: a}", "exactly one"),
    ],
)
def test_a_wrong_step_is_explained(step, problem):
    with pytest.raises(PlanError, match=problem):
        steps(step)
