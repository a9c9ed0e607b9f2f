"""Time a build of 100 files, and then the adding of one more: build_speed.py [ROWS_A_FILE].

The files are invented quiz scores. Each brings new episodes, repeats some rows of the one before it, and names a
contestant whom no lookup has.
"""

import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from timing import LAKEWASH, timed

BUILD = """
version: 1
silver:
  scores: {source: bronze/series_*.csv, load: incremental, key: [Series, Episode, Task, Contestant]}
  contestants: {source: bronze/contestants.csv}
dimensions:
  dim_episode: {from: scores, key: [Series, Episode], attributes: [Title]}
  dim_task: {from: scores, key: [Task]}
  dim_contestant: {from: contestants, key: [Contestant], attributes: [Town]}
  dim_date: {calendar: {from: 2015-01-01, to: 2030-12-31}}
facts:
  fact_score:
    from: scores
    dimensions: {dim_episode: [Series, Episode], dim_task: [Task], dim_contestant: [Contestant], dim_date: [Aired]}
    columns: [Series, Points, Prize]
    partition_by: [Series]
"""


def series(number: int, rows: int) -> pl.DataFrame:
    rng, row = np.random.default_rng(number), pl.int_range(rows)
    cents = pl.lit(pl.Series(rng.integers(0, 500_000, rows)))
    return pl.select(
        Series=pl.lit(number),
        Episode=row // 1000 + 1,
        Title=pl.format("La montaña {} de {}", row // 1000, pl.lit(number)),
        Aired=(16_500 + 40 * number + row // 1000).cast(pl.Date).dt.strftime("%d/%m/%Y"),
        Task=pl.format("T-{}", row // 50 % 20),
        Contestant=pl.format("C-{}", row % 50 + number),
        Points=pl.lit(pl.Series(rng.choice([*"12345", "DQ"], rows, p=[0.198] * 5 + [0.01]))),
        Prize=pl.format("{},{}", cents // 100, (cents % 100).cast(pl.String).str.zfill(2)),
    )


def main(rows: int, folder: Path) -> None:
    def add(number: int) -> None:
        both = pl.concat([series(number, rows), series(number - 1, rows).head(10)])
        both.write_csv(folder / "bronze" / f"series_{number:03}.csv", separator=";")

    (folder / "bronze").mkdir()
    file = folder / "lakehouse.yaml"
    file.write_text(BUILD, encoding="utf-8")
    pl.DataFrame({"Contestant": [f"C-{i}" for i in range(2, 200)], "Town": "Lugo"}).write_csv(
        folder / "bronze/contestants.csv"
    )
    for number in range(1, 101):
        add(number)
    time.sleep(2)  # A file that is newer than this is read again by the next build, in case it changed unseen.
    build = [*LAKEWASH, "build", file]
    first, _ = timed(build)
    shutil.rmtree(folder / "lakehouse")
    (full, peak), added = timed(build), []
    for number in range(101, 104):
        add(number)
        added.append(timed(build)[0])
    print(f"100 files of {rows:,} rows: {full:.1f} s and {peak:.1f} GB; {first:.1f} s with the plans to propose")
    for what, took in (("one more file", statistics.median(added)), ("nothing new", timed(build)[0])):
        print(f"{what}: {took:.2f} s, {took / full:.3f} of that")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000, Path(temporary))
