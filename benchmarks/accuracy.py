"""Score the real command against known answers: accuracy.py CASES.

CASES holds `wild/` (files as people saved them) and `delta/` (tables as Spark wrote them), each with a truth.json,
and `paired/` (a dirty.csv and a clean.csv for each table). Exits with 1 if any answer is wrong, or if the suggested
repairs miss their targets.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

import polars as pl
from deltalake import DeltaTable, QueryBuilder
from repairs import Score, as_text, mistyped, score

LEAST_F1, MOST_DAMAGE = 0.90, 0.001
Check = tuple[str, object, list[object]]
"""What was checked, what was found, and the right answers."""


def read_table(path: str | Path) -> pl.DataFrame:
    return pl.DataFrame(QueryBuilder().register("t", DeltaTable(path)).execute("SELECT * FROM t").read_all())


def clean(source: Path, *options: str) -> tuple[dict, pl.DataFrame]:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "lakewash", "clean", str(source), "--out", out, "--json", *options]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(f"{source.name}: exit {done.returncode}\n{done.stderr}")
        summary = json.loads(done.stdout)
        return summary, read_table(summary["tables"]["cleaned"])


def file_checks(source: Path, truth: dict) -> Iterator[Check]:
    summary, table = clean(source)
    yield "rows", (summary["rows_in"], table.height), [(truth["rows"],) * 2]
    yield "columns", len(summary["columns"]), [truth["columns"]]
    for check in truth["checks"]:
        column = summary["columns"][check["index"]]
        name, values = column["name"], table[column["name"]]
        if check["header"]:
            yield f"{name}: header", column["source"], [check["header"]]
        reported = any(
            finding["column"] == name and finding["rule"].startswith("ambiguous") for finding in summary["findings"]
        )
        if check.get("ambiguous") and reported and values.dtype == pl.String:
            continue
        if check["kind"] == "text":
            yield f"{name}: holds {check['contains']}", check["contains"] in values.to_list(), [True]
            continue
        yield f"{name}: values", values.count(), [check["non_null"], check.get("non_null_alt")]
        if check["kind"] == "number":
            yield f"{name}: sum", values.sum() if values.dtype.is_numeric() else values.dtype, [Decimal(check["sum"])]
        else:
            found = (str(values.min())[:10], str(values.max())[:10]) if values.dtype.is_temporal() else values.dtype
            yield f"{name}: range", found, [(check["min"], check["max"])]


def table_checks(source: Path, truth: dict) -> Iterator[Check]:
    summary, table = clean(source)
    yield "rows", (summary["rows_in"], table.height), [(truth["rows"],) * 2]
    yield "columns", [column["source"] for column in summary["columns"]], [truth["columns"]]
    original = read_table(source)
    for column in summary["columns"]:
        if column["type"] == "text" or original[column["source"]].dtype != pl.String:
            yield f"{column['name']}: values", spelled(table[column["name"]]), [spelled(original[column["source"]])]


def spelled(values: pl.Series) -> list[str]:
    if values.dtype == pl.Datetime:
        values = values.dt.replace_time_zone(None)
    return sorted(map(repr, values.to_list()))


def repair_scores(cases: Path) -> Iterator[tuple[str, Score, float]]:
    """Each with the F1 that it must reach. Injected errors have no target but the limit on damage."""
    for folder in sorted(path.parent for path in cases.glob("paired/*/dirty.csv")):
        dirty, right = (pl.read_csv(folder / f"{name}.csv", infer_schema=False) for name in ("dirty", "clean"))
        yield f"paired/{folder.name}", score(dirty, right), LEAST_F1
        yield f"paired/{folder.name}, clean", score(right, right), 0
    untouched = injected = Score()
    for name in json.loads((cases / "wild" / "truth.json").read_text(encoding="utf-8")):
        right = as_text(cases / "wild" / name)
        untouched += score(right, right)
        found = score(mistyped(right), right)
        if found.wrong >= 20:
            yield f"wild/{name}, mistyped", found, 0
        injected += found
    yield "wild, all mistyped", injected, 0
    yield "wild, all as they are", untouched, 0


def repairs_missed(cases: Path) -> int:
    missed = 0
    for name, found, least in repair_scores(cases):
        short = found.f1 < least or found.damage > MOST_DAMAGE
        print(f"{name:52}{found}{'  MISSES THE TARGET' * short}")
        missed += short
    return missed


def main(cases: Path) -> int:
    right = wrong = 0
    for folder, checks in (("wild", file_checks), ("delta", table_checks)):
        for name, truth in json.loads((cases / folder / "truth.json").read_text(encoding="utf-8")).items():
            results = list(checks(cases / folder / name, truth))
            misses = [(what, found, answers) for what, found, answers in results if found not in answers]
            print(f"{len(results) - len(misses):3} of {len(results):3}  {folder}/{name}")
            for what, found, answers in misses:
                print(f"            {what}: found {found}, expected {answers[0]}")
            right, wrong = right + len(results) - len(misses), wrong + len(misses)
    print(f"accuracy: {right} passed, {wrong} failed")
    return repairs_missed(cases) + wrong > 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
