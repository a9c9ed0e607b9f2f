"""Time whole processes side by side. Each command runs several times, in turn with the others."""

import compileall
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import lakewash

LAKEWASH = [sys.executable, "-m", "lakewash"]
NOT_INHERITED = ("PYTHONDONTWRITEBYTECODE", "_RJEM_MALLOC_CONF")  # Importing Polars sets the second, unlike a shell.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in NOT_INHERITED}
ENVIRONMENT |= {"LAKELOGIC_REMOTE_OBSERVER": "false", "LAKELOGIC_OFFLINE": "true", "DO_NOT_TRACK": "1"}
compileall.compile_dir(Path(lakewash.__file__).parent, quiet=1)


def timed(command: list[object], exit_code: int = 0) -> tuple[float, float]:
    """Seconds, and peak memory in GB. The command must end with that `exit_code`."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [*map(str, command)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=ENVIRONMENT
    )
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) != exit_code:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def compare(commands: dict[str, list[object]], out: Path, repeats: int) -> None:
    """Time the commands in turn, and print how they compare. `out` is emptied before each run."""
    runs: dict[str, list[tuple[float, float]]] = {name: [] for name in commands}
    for _ in range(repeats):
        for name, command in commands.items():
            shutil.rmtree(out, ignore_errors=True)
            runs[name].append(timed(command))
    print_runs(runs)


def print_runs(runs: dict[str, list[tuple[float, float]]]) -> None:
    """Print each command's median, its ratio to the first command's, the ratio's range by round, and its peak."""
    baseline = [took for took, _ in next(iter(runs.values()))]
    for name, results in runs.items():
        seconds, peaks = zip(*results, strict=True)
        median = statistics.median(seconds)
        ratios = [took / base for took, base in zip(seconds, baseline, strict=True)]
        print(f"  {name:28}{median:7.2f} s{median / statistics.median(baseline):7.2f} x", end="")
        print(f" ({min(ratios):.2f} to {max(ratios):.2f}){max(peaks):7.2f} GB", flush=True)
