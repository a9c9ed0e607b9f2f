"""Time the nine step notebooks beside clean.ipynb: steps_speed.py BENCH [ROWS].

They run once each in one local Spark, which a first run of clean.ipynb has warmed. The steps apply their fixes.
"""

import sys
import tempfile
import time
from pathlib import Path

from timing import LAKEWASH, timed

from lakewash.notebooks.step_notebooks import STEPS

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from notebook_host import Host


def main(bench: Path, rows: int, folder: Path) -> None:
    table = folder / "Tables/t"
    timed([sys.executable, bench / "make_table.py", table, rows])
    timed([*LAKEWASH, "notebooks", table, "--out", folder])

    with Host(folder, quick=False) as host:

        def seconds(name: str, **parameters: object) -> float:
            start = time.perf_counter()
            error = host.run(folder / f"{name}.ipynb", **parameters).error
            if error:
                sys.exit(error)
            return time.perf_counter() - start

        seconds("clean", OUTPUT_NAME="warming")
        baseline = seconds("clean", OUTPUT_NAME="whole")
        print(f"{rows:,} rows\n  {'clean':20}{baseline:7.1f} s")
        for name in STEPS:
            took = seconds(name, APPLY_FIX=True)
            print(f"  {name:20}{took:7.1f} s{took / baseline:7.2f} x", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 1_000_000, Path(temporary))
