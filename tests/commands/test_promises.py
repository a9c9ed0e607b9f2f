"""The promises, on seeded random tables."""

import random
import tempfile
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from tools import EXAMPLES, apply, read_table, same_rows, snapshot

import lakewash as lw
from lakewash.engines import batch, passes

POOLS = {
    "id": [*map(str, range(12)), " 3", None],
    "importe": ["1.234,56", "12,5", "12,50", "-3", "7", "9", "900.000,00", "5 €", "error", "N/A", "", None],
    "fecha": [
        "13/02/2024",
        "1/2/2024",
        "2024-02-01",
        "2024-02-13",
        "31/02/2024",
        "14/02/2024 10:30",
        "pendiente",
        None,
    ],
    "dni": ["12345678Z", "12345678-z", "12345678A", "X1234567L", "B74123175", "?", None],
    "telefono": ["612 345 678", "+34612345678", "12", None],
    "ciudad": ["Lugo", " Lugo", "LogroÃ±o", "Logroño", "  ", "NULL", "\u200b", None],
    "activo": ["sí", "no", "No", None],
}
PLAN = """
columns:
  id: {type: integer}
  importe: {type: "decimal(18,2)", decimal: ",", unit: €, missing: [N/A], min: 0, on_invalid: cap, fill: median, outliers: {action: cap}}
  fecha: {type: timestamp, formats: [dd/MM/yyyy, yyyy-MM-dd, "dd/MM/yyyy HH:mm"], fill: mode}
  dni: {type: spanish_id, reason: true, unique: true}
  telefono: {type: phone, country: ES}
  ciudad: {repair: {Ã±: ñ}, case: upper, mask: last4}
  activo: {type: boolean, required: true}
duplicates: {key: [id], keep: last, order_by: fecha}
derive: {iva: importe * 1.21}
"""


@st.composite
def tables(draw):
    names = draw(st.lists(st.sampled_from([*POOLS]), min_size=1, unique=True))
    rows = draw(st.lists(st.tuples(*(st.sampled_from(POOLS[name]) for name in names)), min_size=1, max_size=12))
    return pl.DataFrame(rows + rows[: draw(st.integers(0, 2))], dict.fromkeys(names, pl.String), orient="row")


def large(rows, ids):
    draw = random.Random(3).choice
    columns = {name: [draw(pool) for _ in range(rows)] for name, pool in POOLS.items()}
    return pl.DataFrame(columns | {"id": [str(draw(range(ids))) for _ in range(rows)]})


@given(tables())
@settings(max_examples=10)
def test_the_source_is_never_modified(frame):
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "Tables", "t")
        frame.write_delta(source)
        before = snapshot(source)
        summary = lw.clean(source, out=folder).summary
        assert snapshot(source) == before
        assert sum(read_table(summary["tables"][output]).height for output in ("cleaned", "rejects")) == frame.height


@given(tables())
def test_nothing_is_lost(frame):
    """With every change listed, the source can be rebuilt from the three tables."""
    plan = lw.propose(frame)
    plan.audit = "all"
    result = lw.clean(frame, plan)
    originals = {(row, column): before for row, column, _, before, _ in result.changes.rows()}
    written = result.data.with_columns(pl.col(pl.Datetime).dt.to_string("%F %T")).cast(pl.String)
    labels = written["_row" if "_row" in written.columns else plan.duplicates.key[0]]
    rebuilt = [
        [originals.get((label, name), row[name]) for name in frame.columns]
        for label, row in zip(labels, written.to_dicts(), strict=True)
    ]
    same_rows(
        pl.concat([pl.DataFrame(rebuilt, frame.schema, orient="row"), result.rejects.select(frame.columns)]), frame
    )


@given(tables())
def test_every_value_that_becomes_null_is_listed_unless_it_was_blank(frame):
    result = lw.clean(frame)
    for name in frame.columns:
        filled = frame[name].str.strip_chars(" \u200b").replace("", None)
        rejected = result.rejects[name].str.strip_chars(" \u200b").replace("", None)
        cleared = result.changes.filter(pl.col("after").is_null(), column=name)
        assert filled.count() == result.data[name].count() + rejected.count() + cleared.height


@given(tables(), st.integers(0, 99))
def test_the_order_of_the_input_changes_nothing(frame, seed):
    first, second = lw.clean(frame), lw.clean(frame.sample(fraction=1, shuffle=True, seed=seed))
    assert first.plan.to_dict() == second.plan.to_dict()
    for output in ("data", "rejects", "changes"):
        same_rows(getattr(first, output), getattr(second, output))


@given(tables() | st.just(EXAMPLES / "clientes.csv"))
@settings(max_examples=60)
def test_cleaning_a_cleaned_table_changes_nothing(source):
    cleaned = lw.clean(source).data
    again = lw.clean(cleaned)
    assert_frame_equal(again.data.select(cleaned.columns), cleaned)
    assert set(again.data.columns) - set(cleaned.columns) <= {"_row"}
    assert again.changes.is_empty()


def test_one_plan_gives_the_same_rows_on_spark(spark_engine):
    from engines import Polars

    frame = large(400, 150)
    on_polars, on_spark = (apply(engine, frame, PLAN) for engine in (Polars(), spark_engine))
    for output in ("data", "rejects", "changes"):
        same_rows(getattr(on_polars, output), getattr(on_spark, output))
    assert on_polars.found == on_spark.found


@pytest.mark.parametrize(("held", "kept"), [(True, 0), (False, 0), (False, 30_000), (False, 10**9)])
def test_batches_and_dictionaries_change_nothing(monkeypatch, tmp_path, held, kept):
    frame, plan = large(3000, 2500), lw.Plan.parse("version: 1" + PLAN)
    monkeypatch.setattr(batch, "DICTIONARY_MIN_ROWS", 10**9)
    expected, proposed = lw.clean(frame, plan), lw.propose(frame)
    monkeypatch.setattr(batch, "DICTIONARY_MIN_ROWS", 10)
    monkeypatch.setattr(passes, "FEWEST_ROWS", 1)
    monkeypatch.setattr(passes, "WORKERS", 4)
    monkeypatch.setattr(passes, "BATCH_ROWS", 700)
    monkeypatch.setattr(passes, "BATCH_CELLS", 10_000)
    monkeypatch.setattr(passes, "CACHED_CELLS", 10**9 * held)
    monkeypatch.setattr(passes, "KEPT_BYTES", kept)
    monkeypatch.setattr("lakewash.engines.table.HELD_VALUES", kept)
    result = lw.clean(frame, plan, out=tmp_path)
    for output in ("data", "rejects", "changes"):
        assert_frame_equal(getattr(result, output), getattr(expected, output), check_row_order=False)
    assert result.summary["findings"] == expected.summary["findings"]
    assert lw.propose(frame).to_yaml() == proposed.to_yaml()
