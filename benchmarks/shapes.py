"""Score the suggested shapes: shapes.py UNTIDY TIDY [--part development|held-out|all].

UNTIDY has a folder for each case, with `data.csv` and the answer `tidy.csv`, and a `score.py` whose `agrees` compares a
table with an answer. TIDY has a folder for each database, with CSV files that need no reshape. A seeded sixth of the
cases, and third of the databases, is held out: nobody looks at it while changing the signs, and it is never listed.
"""

import argparse
import csv
import random
import runpy
from collections.abc import Callable
from pathlib import Path

import lakewash as lw
from lakewash.commands.shapes import suggested_ways
from lakewash.commands.source import Engine, open_on_engine
from lakewash.errors import LakewashError
from lakewash.plan import Read

SEED = 19


def split(folders: list[Path], one_in: int) -> dict[str, list[Path]]:
    """The folders to develop with, and those that are held out: the last of a seeded third."""
    folders = sorted(folders, key=lambda folder: folder.name)
    held_out = random.Random(SEED).sample(folders, len(folders) // 3)[-(len(folders) // one_in) :]
    return {"development": [folder for folder in folders if folder not in held_out], "held-out": held_out}


def is_made_tidy(case: Path, agrees: Callable[[list, list], bool]) -> bool:
    """Whether a clean with `reshape` gives the case's answer, with or without its rows that end in a blank."""
    try:
        result = lw.clean(case / "data.csv", reshape=True)
    except LakewashError:
        return False
    names = [column["name"] for column in result.summary["columns"]]
    if not set(names) <= set(result.data.columns):  # As `score.py` finds the columns, which fails if a name is masked.
        print("  a case counts as wrong, since its summary masks the name of a column")
        return False
    columns = [result.data[name].to_list() for name in names]
    with (case / "tidy.csv").open(encoding="utf-8", newline="") as file:
        answer = [row for row in list(csv.reader(file))[1:] if any(row)]
    return agrees(columns, answer) or agrees(columns, [row for row in answer if row[-1].strip()])


def evidence_against(table: Path) -> str | None:
    """Why a table is taken for untidy, or None if it is not."""
    try:
        with open_on_engine(table, Read(), Engine()) as source:
            ways = suggested_ways(source)
    except LakewashError:
        return None
    return "; ".join(ways[0].evidence) if ways else None


def main(untidy: Path, tidy: Path, parts: list[str]) -> None:
    agrees = runpy.run_path(str(untidy / "score.py"))["agrees"]
    cases = split([answer.parent for answer in untidy.glob("*/tidy.csv")], one_in=6)
    databases = split([folder for folder in tidy.iterdir() if folder.is_dir()], one_in=3)
    for part in parts:
        wrong = [case.name for case in cases[part] if not is_made_tidy(case, agrees)]
        tables = [table for database in databases[part] for table in sorted(database.rglob("*.csv"))]
        suggested = {table: evidence for table in tables if (evidence := evidence_against(table))}
        print(f"{part}: {len(cases[part]) - len(wrong)} of {len(cases[part])} untidy tables made tidy")
        print(f"{part}: a reshape suggested for {len(suggested)} of {len(tables)} tidy tables")
        if part == "development":
            print("  wrong:", *wrong)
            for table, evidence in suggested.items():
                print(f"  {table.relative_to(tidy)}: {evidence}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("untidy", type=Path)
    parser.add_argument("tidy", type=Path)
    parser.add_argument("--part", choices=["development", "held-out", "all"], default="all")
    given = parser.parse_args()
    main(given.untidy, given.tidy, ["development", "held-out"] if given.part == "all" else [given.part])
