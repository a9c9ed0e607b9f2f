"""Storage that is full, forbidden or damaged, and a machine that lacks Java."""

import ctypes
import os
import resource
import shutil
from pathlib import Path

import polars as pl
import pytest
from deltalake import write_deltalake
from faults.scenes import APPEND, CLEANED, FEB, JAN, again, failed, finish, paused, placing, run, whole
from tools import snapshot


def february():
    return pl.read_csv("in/feb.csv", infer_schema=False)


@pytest.mark.parametrize(
    ("source", "moment", "place"),
    [
        ("feb.parquet", r"^open .*feb\.parquet", "TMPDIR"),
        ("in/feb.csv", r"^open .*feb\.csv", "/tmp"),
        ("in/feb.csv", placing("t_cleaned"), "t_cleaned"),
    ],
)
def test_a_full_disk(january, temporary, source, moment, place):
    february().write_parquet("feb.parquet")
    with paused(moment, *(args := ["clean", source, *APPEND[2:]])) as process:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (100, 100))
        failed(finish(process), 3, "file too large", place)
    assert (whole(), [*temporary.iterdir()], again(*args)) == (JAN, [], JAN + FEB)


def obey_mode_bits():
    """Root does too, without CAP_DAC_OVERRIDE (1) in its bounding set (PR_CAPBSET_DROP, 24)."""
    ctypes.CDLL(None).prctl(24, 1, 0, 0, 0)


@pytest.mark.parametrize("folder", [CLEANED / "_delta_log", Path("lakehouse/Files/lakewash/t")], ids=str)
def test_an_unwritable_target(january, folder):
    folder.chmod(0o555)
    failed(run(*APPEND, preexec_fn=obey_mode_bits), 3, "permission denied", str(folder.parent))
    folder.chmod(0o755)
    assert whole() in (JAN, JAN + FEB)
    assert again(*APPEND) == JAN + FEB


def cut(file, size):
    """Returns what puts it back."""
    content = file.read_bytes()
    file.unlink() if size is None else file.write_bytes(content[:size])
    return lambda: file.write_bytes(content)


@pytest.mark.parametrize(
    ("source", "file", "size", "told"),
    [
        ("feb.parquet", "feb.parquet", -20, "cut short"),
        ("feb", "feb/*.parquet", -20, "cut short"),
        ("feb", "feb/_delta_log/*1.json", -20, "damaged"),
        ("feb", "feb/_delta_log/*1.json", 0, "commit 1 in its Delta log is empty"),
    ],
)
def test_a_damaged_source(january, source, file, size, told):
    february().write_parquet("feb.parquet")
    for rows in february().iter_slices(2):
        write_deltalake("feb", rows, mode="append")
    mend, before = cut(next(Path().glob(file)), size), snapshot("lakehouse")
    failed(run(*(args := ["clean", source, *APPEND[2:]])), 2, f"Cannot read {source}", told)
    assert snapshot("lakehouse") == before
    mend()
    assert again(*args) == JAN + FEB


@pytest.mark.parametrize(("commit", "size"), [(1, 0), (1, -20), (0, None)])
def test_a_damaged_log_of_the_target_is_not_taken_for_an_older_table(january, commit, size):
    again(*APPEND)
    cut(CLEANED / "_delta_log" / f"{commit:020}.json", size)
    before = snapshot("lakehouse")
    failed(run(*APPEND), 3, "t_cleaned", "log is damaged")
    assert snapshot("lakehouse") == before
    shutil.move(CLEANED, "damaged")
    assert again("clean", "in/[jf]*.csv", "--plan", "plan.yaml") == JAN + FEB


def test_a_truncated_file_of_the_target_stops_an_append_but_not_a_replacement(january):
    cut(next(CLEANED.glob("*.parquet")), -20)
    before = snapshot("lakehouse")
    failed(run(*APPEND), 3, "t_cleaned", "missing or cut short")
    assert snapshot("lakehouse") == before
    assert again(*APPEND[:-1], "--replace") == FEB


def test_spark_without_java_says_what_to_install(months):
    bare = {name: one for name, one in os.environ.items() if name != "JAVA_HOME"} | {"PATH": ""}
    failed(run(*APPEND, "--engine", "spark", env=bare), 2, "install a JDK")
