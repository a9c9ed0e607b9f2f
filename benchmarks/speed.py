"""Time lakewash beside the hand-written script and its rivals: speed.py BENCH [ROWS ...].

BENCH holds make_table.py, which writes the table, and by_hand.py, the baseline. Each rival gets an environment of its
own, which needs uv, and runs with its telemetry off. They are left out above a million rows.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from timing import LAKEWASH, compare, timed

RIVALS = {"LakeLogic": "lakelogic==1.84.*", "CleanFrame": "cleanframe-engine==0.6.*"}


def installed(rival: str, folder: Path) -> list[object]:
    python = folder / rival / "bin" / "python"
    subprocess.run(["uv", "venv", "-q", "--python", sys.executable, folder / rival], check=True)
    install = ["uv", "pip", "install", "-q", "--compile-bytecode", "--python", python]
    subprocess.run([*install, RIVALS[rival], "deltalake", "pyarrow"], check=True)
    return [python, Path(__file__).parent / "rivals" / f"with_{rival.lower()}.py"]


def main(bench: Path, sizes: list[int], folder: Path) -> None:
    rivals = {rival: installed(rival, folder) for rival in RIVALS if min(sizes) <= 1_000_000}
    for rows in sizes:
        table, plan, out = (folder / f"{name}{rows}" for name in ("table", "plan", "out"))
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
        commands |= {rival: [*command, table, out] for rival, command in rivals.items() if rows <= 1_000_000}
        compare(commands, out, 7 if rows <= 1_000_000 else 3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), [*map(int, sys.argv[2:])] or [10_000, 1_000_000, 10_000_000], Path(temporary))
