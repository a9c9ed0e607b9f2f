"""A run that is killed, interrupted, or not listened to."""

import os
import signal
from pathlib import Path

import pytest
from builds import star
from faults.scenes import (
    APPEND,
    CLEANED,
    FEB,
    JAN,
    MAR,
    PURGE,
    REPLACE,
    again,
    failed,
    finish,
    paused,
    placing,
    run,
    whole,
)
from tools import lakewash, read_table

PAPERS = r"^open .*report\.html"


def kill(moment, *args):
    with paused(moment, *args) as process:
        process.kill()
        assert process.wait() == -signal.SIGKILL


@pytest.mark.parametrize(("args", "after"), [(REPLACE, FEB), (APPEND, JAN + FEB)], ids=["replace", "append"])
@pytest.mark.parametrize("moment", [*map(placing, ["t_rejects", "t_changes", "t_cleaned"]), PAPERS])
def test_a_killed_run_leaves_one_whole_table_or_the_other(january, temporary, args, after, moment):
    kill(moment, *args)
    assert (whole(), any(temporary.iterdir())) == (after if moment == PAPERS else JAN, True)
    assert (again(*args), any(temporary.iterdir())) == (after, False)


def test_a_killed_first_run_is_no_obstacle(months):
    kill(placing("t_cleaned"), *APPEND)
    Path(CLEANED, "_delta_log").mkdir()
    Path(CLEANED, "_delta_log", f"{0:020}.json#1").write_text('{"comm')
    assert again(*APPEND) == FEB


def test_another_load_can_follow_a_killed_append(january):
    kill(placing("t_cleaned"), *APPEND)
    assert again("clean", "in/mar.csv", "--table", "t", "--append") == JAN + MAR


@pytest.mark.parametrize(
    "moment",
    [
        r"^os.rename lakehouse/Tables/t_rejects ",
        r"^os.rename \S*purge/Tables/t_changes ",
        r"^os.rename \S*purge/Tables/t_cleaned ",
        r"^shutil.rmtree \S*purge/old",
    ],
)
def test_any_next_run_finishes_a_purge_that_had_its_new_tables(january, moment):
    kill(moment, *PURGE)
    assert again("clean", "in/mar.csv", "--plan", "masked.yaml", "--append") == FEB + MAR
    assert not [file for file in Path("lakehouse").rglob("*") if file.is_file() and b"secret" in file.read_bytes()]


def test_a_purge_that_is_killed_sooner_changes_nothing(january):
    kill(placing("t_cleaned"), *PURGE)
    assert whole(settled=True) == JAN
    assert "--purge" in lakewash(*PURGE[:-1]).err
    assert again(*PURGE) == FEB


@pytest.mark.parametrize(
    ("moment", "options"),
    [
        *((placing(name), []) for name in ("t_cleaned", "dim", "fact")),
        (r"^os.rename \S*purge/Tables/dim ", ["--purge"]),
    ],
)
def test_the_next_build_completes_a_killed_one(built, moment, options):
    kill(moment, "build", "build.yaml", *options)
    assert (whole(), read_table("lakehouse/Tables/fact").height) == (JAN if "t_cleaned" in moment else JAN + FEB, 3)
    assert again("build", "build.yaml") == sorted(star()["id"]) == JAN + FEB


@pytest.mark.parametrize(
    ("sent", "moment"), [(signal.SIGINT, "^open .*feb.csv"), (signal.SIGTERM, placing("t_changes"))]
)
def test_an_interrupted_run_says_so_and_deletes_its_temporary_files(january, temporary, sent, moment):
    with paused(moment, *APPEND) as process:
        process.send_signal(sent)
        failed(finish(process), 130, "Interrupted")
    assert (whole(), [*temporary.iterdir()], again(*APPEND)) == (JAN, [], JAN + FEB)


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_closed_pipe_costs_only_the_summary(january, unbuffered):
    reading, writing = os.pipe()
    os.close(reading)
    done = run(*APPEND, "--json", stdout=writing, env=os.environ | {"PYTHONUNBUFFERED": unbuffered})
    os.close(writing)
    assert (done.code, done.err, whole(settled=True)) == (141, "", JAN + FEB)


@pytest.mark.parametrize(
    ("moment", "args"), [(r"^open .*summary\.json", REPLACE), (r"^os.rename \S*purge/Tables/t_cleaned ", PURGE)]
)
def test_the_plan_of_a_run_that_died_after_its_commit_serves_the_next_append(january, moment, args):
    kill(moment, *args)
    assert again("clean", "in/mar.csv", "--table", "t", "--append") == FEB + MAR
    assert read_table(CLEANED).filter(id=9)["n"].item() == 7
