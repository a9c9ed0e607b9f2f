"""A table with one load, the command in a process of its own, and what must hold whatever happens to that."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from deltalake import DeltaTable
from tools import Done, lakewash, read_table, write

from lakewash.runtime.state import last_record

PLAN = """
    version: 1
    table: t
    columns:
      id: {type: integer}
      who: {type: text}
      n: {type: integer, decimal: ".", fill: 7}
    duplicates: {key: [id], keep: distinct}
    """
JAN, FEB, MAR = [1, 2, 3], [4, 5, 6], [7, 8, 9]
REPLACE = ["clean", "in/feb.csv", "--plan", "plan.yaml", "--replace"]
APPEND = ["clean", "in/feb.csv", "--plan", "plan.yaml", "--append"]
PURGE = ["clean", "in/feb.csv", "--plan", "masked.yaml", "--replace", "--purge"]
CLEANED = Path("lakehouse/Tables/t_cleaned")


def month(name, ids):
    """The first row is repeated, and the last has a value to change."""
    a, b, c = ids
    return write(Path("in", f"{name}.csv"), f"id,who,n\n{a},secret,1\n{a},secret,1\n{b},secret,2\n{c},secret,x\n")


def whole(lakehouse="lakehouse", settled=False):
    """The ids of the cleaned table, once the side tables that it names are seen to belong to it."""
    tables = Path(lakehouse, "Tables")
    ids = sorted(read_table(tables / "t_cleaned")["id"])
    versions = last_record(DeltaTable(tables / "t_cleaned").history()).versions
    rejects, changes = (read_table(tables / f"t_{one}", None if settled else versions[one]) for one in versions)
    assert sorted(map(int, rejects["id"])) == ids[::3]
    assert sorted(map(int, changes.filter(column="n")["_row"])) == ids[2::3]
    return ids


def again(*args):
    """The next run."""
    done = lakewash(*args)
    assert done.code == 0, done.err
    return whole(settled=True)


def start(*args, pattern="$^", **options):
    command = [sys.executable, Path(__file__).with_name("pausing.py"), pattern, *args]
    return subprocess.Popen(command, **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options)


def finish(process):
    process.send_signal(signal.SIGCONT)
    out, err = process.communicate(timeout=120)
    assert "Traceback" not in err and "panicked" not in err and "Exception ignored" not in err, err
    return Done(process.returncode, out, err)


def run(*args, **options):
    return finish(start(*args, **options))


@contextmanager
def paused(pattern, *args):
    with start(*args, pattern=pattern) as process:
        try:
            event = os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
            assert event.si_code == os.CLD_STOPPED, f"It never came to {pattern}: {process.stderr.read()}"
            yield process
        finally:
            process.kill()


def placing(table):
    """The moment before a data file goes into that table, when those before it have been committed."""
    return rf"^os.rename .* \S*/{table}/\S*parquet"


def failed(done, code, *words):
    assert (done.code, len(done.err.splitlines()) <= 2) == (code, True), done.err
    assert all(word in done.err for word in words), done.err
