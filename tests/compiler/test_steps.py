"""Each step of a plan, on every engine."""

from datetime import date
from decimal import Decimal as D

import polars as pl
import pytest
from tools import apply, texts

import lakewash as lw


def lists(frame, *names):
    return [frame[name].to_list() for name in names]


def test_text_steps_run_in_order(engine):
    frame = texts(
        a=[" \ufffdclair ", "o\ufffdneil", "N/A", "ESP"],
        b=["ref: 0042 x", "none", None, "7"],
        c=["Gil, Ana, Jr", "Paz", None, " , x"],
    )
    done = apply(
        engine,
        frame,
        r"""
        columns:
          a:
            missing: [N/A]
            replace:
              - {text: "\ufffdclair", with: éclair}
              - {regex: "(\\w)\ufffd", with: "$1'"}
              - {map: {ESP: null}}
            case: title
          b: {extract: '(\d+)', type: integer}
          c: {split: {by: ",", into: [last, first]}, drop: true}
          first: {case: upper}
        """,
    )
    assert done.data.columns == ["a", "b", "n", "last", "first", "_row"]
    assert lists(done.data, "a", "b", "last", "first") == [
        ["Éclair", "O'Neil", None, None],
        [42, None, None, 7],
        ["Gil", "Paz", None, None],
        ["ANA, JR", None, None, "X"],
    ]
    assert done.changes.filter(column="a").select("rule", "before", "after").rows() == [
        ("replace+case", " \ufffdclair ", "Éclair"),
        ("replace", "ESP", None),
        ("missing_marker", "N/A", None),
        ("replace+case", "o\ufffdneil", "O'Neil"),
    ]
    assert done.found["b", "unreadable"] == 1


def test_every_answer_to_an_invalid_value(engine):
    values = ["5", "-1", "99", "x", None]
    actions = {"flag": "", "clear": "", "replace": ", replace_with: 0", "cap": ""}
    lines = [
        f"  {name}: {{type: integer, min: 0, max: 10, on_invalid: {name}{more}}}" for name, more in actions.items()
    ]
    done = apply(engine, texts(**dict.fromkeys(actions, values)), "\n".join(["columns:", *lines]))
    assert lists(done.data, *actions, "flag_valid") == [
        [5, -1, 99, None, None],
        [5, None, None, None, None],
        [5, 0, 0, 0, None],
        [5, 0, 10, None, None],
        [True, False, False, False, True],
    ]
    assert done.changes.filter(column="cap").select("rule", "before", "after").rows() == [
        ("min", "-1", "0"),
        ("max", "99", "10"),
        ("unreadable", "x", None),
    ]


def test_each_constraint_gives_its_reason(engine):
    frame = texts(
        a=["08001", "NO", "8001", "ñ", "toolong", "A-1", "A-1", None], b=["12345678Z", "12345678A", *[None] * 6]
    )
    done = apply(
        engine,
        frame,
        r"""
        columns:
          a: {min_length: 2, max_length: 5, pattern: '[\w-]+', allowed: [08001, NO, ñ, toolong, A-1], unique: true, reason: true}
          b: {type: spanish_id, reason: true, keep_original: true}
        """,
    )
    assert done.data["a_reason"].to_list() == [
        "valid",
        "valid",
        "allowed",
        "min_length",
        "max_length",
        "unique",
        "unique",
        "empty",
    ]
    assert done.data.select("b_valid", "b_original", "b_reason").rows()[:3] == [
        (True, "12345678Z", "valid_dni"),
        (False, "12345678A", "dni_bad_letter_expected_Z"),
        (False, None, "empty"),
    ]


def test_rejected_rows_keep_their_original_values_and_the_first_reason(engine):
    frame = texts(a=[" 5 ", None, "-1", "x", "7", "8"], b=["es", "es", "es", "es", "fr", "ES"])
    done = apply(
        engine,
        frame,
        """
        columns:
          a: {type: integer, required: true, min: 0, on_invalid: reject}
        filter: lower(b) = 'es'
        rules:
          - {name: small, check: a < 8, on_invalid: reject}
          - {name: even, check: a % 2 = 0}
        """,
    )
    assert done.data.select("a", "even_valid").rows() == [(5, False)]
    assert done.rejects.select("a", "_reason").rows() == [
        (None, "a: required"),
        ("-1", "a: min"),
        ("x", "a: unreadable"),
        ("7", "filter"),
        ("8", "rule: small"),
    ]


def test_missing_and_invalid_values_get_different_placeholders(engine):
    body = (
        "columns: {e: {type: email, on_invalid: replace, replace_with: invalid@example.com, fill: missing@example.com}}"
    )
    done = apply(engine, texts(e=["A@b.es", "nope", " "]), body)
    assert lists(done.data, "e", "e_valid_email") == [
        ["a@b.es", "invalid@example.com", "missing@example.com"],
        [True, False, False],
    ]


def test_fills(engine):
    numbers = ["1,00", "1,00", "2,01", "10,00", None]
    frame = texts(
        median=numbers, mean=numbers, mode=numbers, day=["2024-01-01", "2024-01-03", *[None] * 3], word=[None] * 5
    )
    lines = [f'  {name}: {{type: "decimal(9,2)", fill: {name}}}' for name in ("median", "mean", "mode")]
    done = apply(
        engine,
        frame,
        "\n".join(["columns:", *lines, "  day: {type: date, fill: median}", "  word: {fill: {value: mean}}"]),
    )
    assert done.data.row(-1)[:5] == (D("1.51"), D("3.50"), D(1), date(2024, 1, 1), "mean")
    assert done.changes.filter(column="mean").select("rule", "before", "after").rows() == [("fill", None, "3.50")]


def test_a_typed_value_that_does_not_fit_is_invalid_and_never_rounded(engine):
    frame = pl.DataFrame({"a": [1.0, 1.5, 1e30], "b": [0.25, 0.125, None], "c": [20240201, 20241301, None]})
    done = apply(
        engine, frame, 'columns: {a: {type: integer}, b: {type: "decimal(9,2)"}, c: {type: date, formats: [yyyyMMdd]}}'
    )
    assert lists(done.data, "a", "b", "c") == [[1, None, None], [D("0.25"), None, None], [date(2024, 2, 1), None, None]]
    assert done.changes["before"].to_list() == ["1.5", "1e+30", "0.125", "20241301"]


def test_outliers(engine):
    values = [1, 2, 3, 4, 5, 100, None]
    frame = pl.DataFrame(
        {"flag": values, "cap": values, "std": values, "pinned": values, "few": [1, 2, 900, *[None] * 4]}
    )
    done = apply(
        engine,
        frame.with_columns(double=pl.Series([1.0, 2, 3, 4, float("nan"), 100, None])),
        """
        columns:
          flag: {outliers: {}}
          cap: {outliers: {action: cap}}
          std: {outliers: {method: std, k: 2}}
          pinned: {outliers: {bounds: [2, 100], action: reject}}
          few: {outliers: {}}
          double: {outliers: {}}
        """,
    )
    only_100 = [False] * 4 + [True, False]
    assert lists(done.data, *(f"{name}_outlier_flag" for name in ("flag", "std", "double"))) == [only_100] * 3
    assert lists(done.data, "cap", "few_outlier_flag") == [[2, 3, 4, 5, 9, None], [False] * 6]
    assert done.rejects["_reason"].to_list() == ["pinned: outlier"]


@pytest.mark.parametrize(("keep", "states"), [("last", ["cerrado", "abierto"]), ("first", ["abierto", "abierto"])])
def test_which_duplicate_survives(engine, keep, states):
    frame = texts(
        pedido=["7", "7", "7", "8", "8"],
        modificado=["2024-02-01", "2024-02-09", None, "2024-02-03", "2024-02-03"],
        estado=["abierto", "cerrado", "perdido", "anulado", "abierto"],
    )
    body = f"columns: {{modificado: {{type: date}}}}\nduplicates: {{key: pedido, keep: {keep}, order_by: modificado}}"
    done = apply(engine, frame, body)
    assert done.data["estado"].to_list() == states
    assert done.rejects["_reason"].to_list() == ["duplicate_key"] * 3
    assert done.found[None, "duplicate_tie"] == 1


def test_names_derived_columns_and_masks(engine):
    frame = texts(
        **{
            "Importe (€)": ["0,50", "x"],
            "FechaAlta": ["2024-02-01", None],
            "DNI": ["12345678z", "123"],
            "Teléfono": ["6", None],
        }
    )
    done = apply(
        engine,
        frame,
        """
        naming: snake
        columns:
          Importe (€): {type: "decimal(18,2)", decimal: ","}
          FechaAlta: {type: date}
          DNI: {name: nif, type: spanish_id, mask: last4, on_invalid: clear}
          Teléfono: {mask: redact}
        derive: {iva: importe * 1.21, total: "round(iva + importe, 2)", year: year(fecha_alta), never: 1 / (n - n)}
        audit: all
        """,
    )
    assert done.data.drop("n", "_row").to_dicts()[0] == {
        "importe": D("0.5"), "fecha_alta": date(2024, 2, 1), "nif": "****678Z", "telefono": "****", "nif_valid": True,
        "iva": D("0.605"), "total": D("1.11"), "year": 2024, "never": None,
    }  # fmt: skip
    assert done.found[None, "derive_failed"] == 2
    assert done.changes.select("column", "rule", "before", "after").rows() == [
        ("importe", "parsed", "0,50", "0.50"),
        ("importe", "unreadable", "x", None),
        ("nif", "invalid_spanish_id", "****", None),
        ("nif", "normalised", "****678z", "****678Z"),
    ]


def test_fail_stops_the_run(engine):
    with pytest.raises(lw.DataError, match=r"a: above 3; the plan says on_invalid: fail \(1 row, such as '#'\)"):
        apply(engine, texts(a=["3", "4"]), "columns: {a: {type: integer, max: 3, on_invalid: fail}}")


def test_empty_rows():
    frame = pl.DataFrame({"a": ["x", " ", None], "b": [None, None, 1]})
    result = lw.clean(frame, lw.Plan(version=1, drop_empty_rows=True))
    assert result.rejects.rows() == [(" ", None, "empty_row", "2")]


def test_a_repeat_that_is_removed_does_not_make_its_twin_not_unique():
    plan = lw.Plan(version=1, columns={"a": {"unique": True, "on_invalid": "reject"}}, duplicates={})
    assert lw.clean(texts(a=[*"xxyy"], b=[*"1112"]), plan).data["a"].to_list() == ["x"]


def test_markers_and_maps_find_typed_values(engine):
    frame = pl.DataFrame(
        {"a": [-999.0, 1.5], "b": [D("-999.00"), D("1.50")], "c": [date(1900, 1, 1), None], "d": [612345678.0, None]}
    )
    body = "columns: {a: {missing: [-999]}, b: {missing: [-999], replace: [{map: {1.5: 2}}]}, c: {missing: [1900-01-01]}, d: {type: phone}}"
    assert apply(engine, frame, body).data.select(*"abcd").rows() == [
        (None, None, None, "612345678"),
        (1.5, 2, None, None),
    ]


def test_a_placeholder_is_no_observation(engine):
    frame = texts(k=[*"abccd"], v=["10", "12", "14", "x", None])
    body = "columns: {v: {type: integer, on_invalid: replace, replace_with: 999, fill: mean}}\nduplicates: {key: k, keep: last, order_by: v}"
    assert apply(engine, frame, body).data["v"].to_list() == [10, 12, 14, 12]


def test_a_double_that_is_rounded_is_listed_and_a_product_keeps_its_places(engine):
    frame = texts(a=["9007199254740993", "0.30000000000000004"], b=["1.2345", "0.0015"])
    done = apply(engine, frame, 'columns: {a: {type: double}, b: {type: "decimal(18,4)"}}\nderive: {cube: b * b * b}')
    assert done.changes.select("rule", "before").rows() == [("rounded", "9007199254740993")]
    assert done.data["cube"].to_list() == [D("1.881365963625"), D("0.000000003375")]


def test_the_first_format_that_reads_a_date_is_used():
    plan = lw.Plan(version=1, columns={"f": {"type": "date", "formats": ["dd/MM/yyyy", "MM/dd/yyyy"]}})
    assert lw.clean(texts(f=["02/13/2024", "02/14/2024", "01/02/2024"]), plan).data["f"].dt.day().to_list() == [
        13,
        14,
        1,
    ]


@pytest.mark.parametrize("order", [["02/01/2024", "31/12/2023"], ["9", "10"]])
def test_text_that_would_sort_wrongly_stops_the_run(order):
    plan = lw.Plan(version=1, duplicates={"key": "k", "keep": "last", "order_by": "o"})
    with pytest.raises(lw.DataError, match="would sort as text"):
        lw.clean(texts(k=["1", "1"], o=order), plan)
    assert lw.clean(texts(k=["1", "1"], o=["2024-01-02", "2023-12-31"]), plan).data["o"].to_list() == ["2024-01-02"]


@pytest.mark.parametrize(
    "body",
    ["columns: {a: {unique: true, on_invalid: clear}}", "columns: {a: {fill: mode}}", "derive: {b: 'coalesce(a, a)'}"],
)
def test_a_step_that_would_change_a_nested_value_is_refused(body):
    with pytest.raises(lw.PlanError, match="nested"):
        lw.clean(pl.DataFrame({"a": [[1], [1]]}), lw.Plan.parse(f"version: 1\n{body}"))


def test_equal_values_are_no_outliers_however_many_digits_they_have():
    frame = pl.DataFrame({"x": [1234567.891234] * 1000, "y": [0.1 + 0.2] * 1000})
    spec = {"outliers": {"method": "std", "action": "reject"}}
    assert lw.clean(frame, lw.Plan(version=1, columns={"x": spec, "y": spec})).summary["rows_rejected"] == 0
