"""Parquet files, Delta tables and frames."""

import json
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

from lakewash.errors import UsageError
from lakewash.plan.sections import Read
from lakewash.readers import from_frame, open_source

STAMP = pl.Datetime("us", "UTC")
FAR = [datetime(9999, 12, 31, tzinfo=UTC), datetime(1, 1, 1, tzinfo=UTC)]

CONFORMED = [
    (pl.UInt8, 255, pl.Int16, 255),
    (pl.UInt64, 2**64 - 1, pl.Decimal(20, 0), Decimal(2**64 - 1)),
    (pl.Int128, 2**127 - 1, pl.String, str(2**127 - 1)),
    (pl.Null, None, pl.String, None),
    (pl.Categorical, "a", pl.String, "a"),
    (pl.Enum(["a"]), "a", pl.String, "a"),
    (pl.Time, time(9, 5), pl.String, "09:05:00"),
    (pl.Duration("us"), timedelta(1, 5), pl.String, "P1DT5S"),
    (pl.Datetime("ms"), datetime(2024, 3, 31, 2, 30), STAMP, datetime(2024, 3, 31, 2, 30, tzinfo=UTC)),
    (
        pl.Datetime("ns", "Europe/Madrid"),
        datetime(2024, 7, 1, 0, 30, tzinfo=ZoneInfo("Europe/Madrid")),
        STAMP,
        datetime(2024, 6, 30, 22, 30, tzinfo=UTC),
    ),
    (pl.Binary, b"\xff", pl.Binary, b"\xff"),
    (pl.Date, date(1, 1, 1), pl.Date, date(1, 1, 1)),
]


@pytest.mark.parametrize(("dtype", "value", "conformed", "expected"), CONFORMED)
def test_types_are_conformed_at_any_depth(dtype, value, conformed, expected):
    def frame(dtype, value):
        one = pl.DataFrame({"plain": pl.Series([value], dtype=dtype)})
        entries = pl.struct(key=pl.lit("k"), value="plain").implode()
        nested = one.with_columns(deep=pl.struct("plain", n=1).implode(), mapped=entries.list.to_map())
        return nested.vstack(nested.clear(1))

    rows = from_frame(frame(dtype, value)).rows.collect()
    assert rows.schema == frame(conformed, expected).schema
    assert rows.rows() == frame(conformed, expected).rows()


def test_a_null_struct_stays_null():
    frame = pl.DataFrame({"s": [{"n": 1}, None]}, {"s": pl.Struct({"n": pl.UInt8})})
    assert from_frame(frame).rows.collect()["s"].to_list() == [{"n": 1}, None]


def test_lost_nanoseconds_are_reported(tmp_path, load):
    signatures = pl.Series("t", [1_000, 1_001, -1]).cast(pl.Datetime("ns"))
    signatures.to_frame().with_columns(nested=pl.concat_list(pl.struct("t"))).write_parquet(tmp_path / "a.parquet")
    loaded = load(tmp_path / "a.parquet")
    assert [(finding.column, finding.count) for finding in loaded.source.findings] == [("t", 2), ("nested", 2)]
    assert loaded.frame["t"].cast(pl.Int64).to_list() == [1, 1, -1]


def write_int96(path):
    table = pa.table({"t": FAR, "nested": [[stamp] for stamp in FAR]})
    pq.write_table(table, path, use_deprecated_int96_timestamps=True, store_schema=False)
    return table


def test_int96_in_parquet_reaches_the_year_9999(tmp_path, load):
    write_int96(tmp_path / "a.parquet")
    loaded = load(tmp_path / "a.parquet")
    assert loaded.frame.rows() == [(stamp, [stamp]) for stamp in FAR]
    assert not loaded.found


def test_int96_in_delta_reaches_the_year_9999(tmp_path, load):
    DeltaTable.create(tmp_path, write_int96(tmp_path / "a.parquet").schema)
    size = (tmp_path / "a.parquet").stat().st_size
    add = {"path": "a.parquet", "partitionValues": {}, "size": size, "modificationTime": 0, "dataChange": True}
    (tmp_path / "_delta_log" / f"{1:020}.json").write_text(json.dumps({"add": add}))
    assert load(tmp_path).frame.rows() == [(stamp, [stamp]) for stamp in FAR]


def test_a_truncated_parquet_file(tmp_path, file):
    write_int96(tmp_path / "a.parquet")
    with pytest.raises(UsageError, match="not a Parquet file"):
        file((tmp_path / "a.parquet").read_bytes()[:-20], "cut.parquet")


@pytest.mark.parametrize("extra", [{}, {"at": [FAR[0]]}])
def test_a_delta_table_is_a_snapshot(tmp_path, extra):
    for number in range(12):
        write_deltalake(tmp_path / "t", pa.table({"id": [number], "twice": [2 * number], **extra}), mode="append")
    DeltaTable(tmp_path / "t").create_checkpoint()
    with open_source(tmp_path / "t", Read()) as source:
        write_deltalake(tmp_path / "t", pa.table({"id": [99], "twice": [0], **extra}), mode="overwrite")
        ids = source.rows.select("id").collect()["id"]
        assert sorted(ids) == list(range(12))
        for _ in range(5):
            assert source.rows.select("twice").collect()["twice"].to_list() == (ids * 2).to_list()
    assert (source.name, source.version, source.paths) == ("t", 11, [tmp_path / "t"])
    assert source.parts == {"t": f"{DeltaTable(tmp_path / 't').metadata().id}@11"}


def test_deletion_vectors(tmp_path, load):
    write_deltalake(tmp_path, pa.table({"id": [1, 2, 3, 4]}), configuration={"delta.enableDeletionVectors": "true"})
    DeltaTable(tmp_path).delete("id = 2")
    assert sorted(load(tmp_path).frame["id"]) == [1, 3, 4]


def test_partitions_maps_and_a_column_added_later(tmp_path, load):
    tags = pa.array([[("a", 1)], None], pa.map_(pa.string(), pa.int64()))
    write_deltalake(tmp_path, pa.table({"zone": ["A/A %", None], "tags": tags}), partition_by="zone")
    write_deltalake(tmp_path, pa.table({"zone": ["B"], "kg": [5]}), mode="append", schema_mode="merge")
    frame = load(tmp_path).frame.select("zone", "tags", "kg").sort("zone")
    assert frame.schema["tags"] == pl.Map(pl.String, pl.Int64)
    assert frame.rows() == [(None, None, None), ("A/A %", {"a": 1}, None), ("B", None, 5)]


@pytest.mark.parametrize("name", ["plain", "año (2) #1", "a [1]", "50%", "a%20b"])
@pytest.mark.parametrize("extra", [{}, {"at": [FAR[0]]}])
def test_a_table_whose_schema_grew_in_a_folder_of_any_name(tmp_path, load, name, extra):
    write_deltalake(tmp_path / "t", pa.table({"s": [{"a": 1}], **extra}))
    write_deltalake(tmp_path / "t", pa.table({"s": [{"a": 2, "b": 3}], "kg": [5]}), mode="append", schema_mode="merge")
    frame = load((tmp_path / "t").rename(tmp_path / name)).frame.select("s", "kg").sort("kg")
    assert frame.rows() == [({"a": 1, "b": None}, None), ({"a": 2, "b": 3}, 5)]


@pytest.mark.parametrize("extra", [{}, {"at": [FAR[0]]}])
def test_an_empty_delta_table(tmp_path, load, extra):
    DeltaTable.create(tmp_path, pa.table({"id": [1], **extra}).schema)
    assert load(tmp_path).table == [("id", *extra)]


@pytest.mark.parametrize(
    "damage",
    [
        lambda table: (table / "_delta_log" / f"{2:020}.json").write_text("{broken"),
        lambda table: (table / "_delta_log" / f"{2:020}.json").write_text(""),
        lambda table: (table / "_delta_log" / f"{1:020}.json").write_text(""),
        lambda table: (table / "_delta_log" / f"{1:020}.json").unlink(),
        lambda table: [commit.unlink() for commit in (table / "_delta_log").glob("*.json")],
        lambda table: next(table.glob("*.parquet")).unlink(),
        lambda table: next(table.glob("*.parquet")).write_bytes(b"PAR1"),
        lambda table: (file := next(table.glob("*.parquet"))).write_bytes(bytes(file.stat().st_size)),
    ],
)
def test_a_damaged_delta_table(tmp_path, load, damage):
    for number in range(3):
        write_deltalake(tmp_path, pa.table({"id": [number]}), mode="append")
    damage(tmp_path)
    with pytest.raises(UsageError, match="Cannot read"):
        load(tmp_path)


def test_pandas():
    frame = pd.DataFrame(
        {
            "mixed": [1.234, "x", None],
            "big": [2**70, 1, None],
            "text": ["a", float("nan"), "c"],
            "count": pd.array([1, None, 3], "Int64"),
            "kind": pd.Categorical(["a", "b", None]),
            "day": [date(2024, 1, 1), None, None],
            "money": [Decimal("1.5"), Decimal("2.25"), None],
            7: [True, False, True],
        },
        index=pd.Index([10, 20, 30], name="id"),
    )
    rows = from_frame(frame).rows.collect()
    assert rows.columns == ["id", "mixed", "big", "text", "count", "kind", "day", "money", "7"]
    assert rows.row(0) == (10, "1.2340", str(2**70), "a", 1, "a", date(2024, 1, 1), Decimal("1.5"), True)
    assert rows.row(1) == (20, "x", "1", None, None, "b", None, Decimal("2.25"), False)


def test_pandas_row_numbers_are_dropped_and_repeated_names_kept_apart():
    frame = pd.DataFrame([[1, 2], [3, 4]], columns=["a", "a"])
    assert from_frame(frame[1:]).rows.collect().to_dicts() == [{"a": 3, "a_2": 4}]
    assert from_frame(frame.set_axis(["x", "y"])).rows.collect()["index"].to_list() == ["x", "y"]


def test_a_frame_is_known_by_its_content():
    frame = pl.DataFrame({"a": [1, 2], "b": [[1], [2]]})
    assert from_frame(frame).parts == from_frame(frame.lazy()).parts != from_frame(frame.head(1)).parts


def test_what_is_no_frame():
    with pytest.raises(UsageError, match="a list is not"):
        from_frame([1])
