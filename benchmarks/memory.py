"""Peak memory of `clean` on large tables, as Delta and as CSV: memory.py BENCH [ROWS ...]. One run each."""

import sys
import tempfile
from pathlib import Path

from timing import LAKEWASH, compare, timed

AS_CSV = "import sys, polars; polars.scan_delta(sys.argv[1]).sink_csv(sys.argv[2], separator=';')"


def main(bench: Path, rows: int, folder: Path) -> None:
    sources, out, commands = {"Delta": folder / "table", "CSV": folder / "table.csv"}, folder / "out", {}
    timed([sys.executable, bench / "make_table.py", sources["Delta"], rows])
    timed([sys.executable, "-c", AS_CSV, *sources.values()])
    for name, source in sources.items():
        plan = folder / f"{name}.yaml"
        timed([*LAKEWASH, "plan", source, "-o", plan])
        commands[f"{name}, with a plan"] = [*LAKEWASH, "clean", source, "--out", out, "--plan", plan]
        commands[name] = [*LAKEWASH, "clean", source, "--out", out]
    print(f"{rows:,} rows")
    compare(commands, out, 1)


if __name__ == "__main__":
    for size in [*map(int, sys.argv[2:])] or [10_000_000, 50_000_000]:
        with tempfile.TemporaryDirectory() as temporary:
            main(Path(sys.argv[1]), size, Path(temporary))
