"""Time whole processes side by side: speed.py BENCH [ROWS ...].

BENCH holds make_table.py, which writes the table, and by_hand.py, the baseline. Each command is run several times,
in turn with the others, and its median is taken.
"""

import compileall
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import lakewash

LAKEWASH = [sys.executable, "-m", "lakewash"]
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


def timed(command: list[object]) -> tuple[float, float]:
    """Seconds, and peak memory in GB."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [*map(str, command)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=ENVIRONMENT
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def compare(commands: dict[str, list[object]], out: Path, repeats: int) -> None:
    """The first command is the baseline. `out` is emptied before each run."""
    runs: dict[str, list[tuple[float, float]]] = {name: [] for name in commands}
    for _ in range(repeats):
        for name, command in commands.items():
            shutil.rmtree(out, ignore_errors=True)
            runs[name].append(timed(command))
    seconds = {name: statistics.median(took for took, _ in results) for name, results in runs.items()}
    baseline = next(iter(seconds.values()))
    for name, took in seconds.items():
        print(f"  {name:24}{took:7.2f} s{took / baseline:7.2f} x{max(peak for _, peak in runs[name]):7.2f} GB")


def main(bench: Path, sizes: list[int]) -> None:
    compileall.compile_dir(Path(lakewash.__file__).parent, quiet=1)
    for rows in sizes:
        with tempfile.TemporaryDirectory() as folder:
            table, plan, out = (Path(folder, name) for name in ("table", "plan.yaml", "out"))
            timed([sys.executable, bench / "make_table.py", table, rows])
            timed([*LAKEWASH, "plan", table, "-o", plan])
            print(f"{rows:,} rows")
            commands = {
                "by hand": [sys.executable, bench / "by_hand.py", table, out],
                "clean --plan": [*LAKEWASH, "clean", table, "--out", out, "--plan", plan],
                "clean": [*LAKEWASH, "clean", table, "--out", out],
                "check --plan": [*LAKEWASH, "check", table, "--out", out, "--plan", plan],
                "profile": [*LAKEWASH, "profile", table],
            }
            compare(commands, out, 5 if rows <= 1_000_000 else 1)


if __name__ == "__main__":
    main(Path(sys.argv[1]), [*map(int, sys.argv[2:])] or [10_000, 1_000_000, 10_000_000])
