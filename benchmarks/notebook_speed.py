"""Time clean.ipynb beside a plain PySpark version of the baseline: notebook_speed.py BENCH [ROWS].

Each runs in a new process with its own local Spark, and is timed whole and from the moment that Spark is ready.
The figures are the medians of three rounds.
The notebook's rows are then compared with those of Polars and of the Spark engine.
"""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
from polars.testing import assert_frame_equal

import lakewash as lw

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from notebook_host import Host

BY_HAND = r"""
from pyspark.sql import functions as F

rows = spark.read.table("t")
text = [name for name, of in rows.dtypes if of == "string"]
rows = rows.withColumns({name: F.expr(f"nullif(trim({name}), '')") for name in text})
formats = ["dd/MM/yyyy", "yyyy-MM-dd"]
amount = F.expr("try_cast(replace(replace(importe, '.', ''), ',', '.') AS DECIMAL(18,2))")
rows = rows.withColumns({
    "dni": F.upper(F.regexp_replace("dni", r"[ .\-]", "")),
    "email": F.lower("email"),
    "telefono": F.regexp_replace("telefono", r"[ .\-()]", ""),
    "importe": F.when(F.col("importe").rlike(r"^-?(\d+|\d{1,3}(\.\d{3})+)(,\d+)?$"), amount),
    "cantidad": F.expr("try_cast(cantidad AS BIGINT)"),
    "fecha_alta": F.coalesce(*(F.try_to_timestamp("fecha_alta", F.lit(f)) for f in formats)).cast("date"),
}).dropDuplicates().cache()
letter = "substr('TRWAGMYFPDXBNJZSQVHLCKE', try_cast(translate(left(dni, 8), 'XYZ', '012') AS INT) % 23 + 1, 1)"
flags = {
    "dni_valid": F.col("dni").rlike("^[0-9XYZ][0-9]{7}[A-Z]$") & F.expr(f"{letter} = substr(dni, 9)"),
    "email_valid_email": F.col("email").rlike(r"^[a-zA-Z0-9._%+-]+@[a-zA-Z0-9.-]+\.[a-zA-Z]{2,}$"),
    "telefono_valid_phone": F.col("telefono").rlike(r"^(\+34)?[6-9][0-9]{8}$"),
}
measures = ["importe", "cantidad", "descuento"]
for name, (q1, q3) in zip(measures, rows.approxQuantile(measures, [0.25, 0.75], 0.001)):
    flags[f"{name}_outlier_flag"] = ~F.col(name).between(q1 - 1.5 * (q3 - q1), q3 + 1.5 * (q3 - q1))
rows.withColumns(flags).write.format("delta").mode("overwrite").saveAsTable("by_hand")
"""


def notebook_of(source: str) -> str:
    return json.dumps({"cells": [{"cell_type": "code", "id": "only", "metadata": {}, "source": source}]})


def timed(lakehouse: Path, notebook: Path | str) -> tuple[float, float]:
    for written in [*lakehouse.glob("Tables/t_*"), *lakehouse.glob("Tables/by_hand")]:
        shutil.rmtree(written)
    start = time.perf_counter()
    with Host(lakehouse, quick=False) as host:
        host.run(notebook_of("pass"))
        ready = time.perf_counter()
        error = host.run(notebook).error
        if error:
            sys.exit(error)
        return time.perf_counter() - start, time.perf_counter() - ready


def main(bench: Path, rows: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        by_hand, ours = Path(folder, "by_hand"), Path(folder, "ours")
        command = [sys.executable, "-m", "lakewash"]
        for lakehouse in (by_hand, ours):
            subprocess.run([sys.executable, bench / "make_table.py", lakehouse / "Tables/t", str(rows)], check=True)
        subprocess.run([*command, "notebooks", ours / "Tables/t", "--out", folder], check=True, capture_output=True)
        rounds = [(*timed(by_hand, notebook_of(BY_HAND)), *timed(ours, Path(folder, "clean.ipynb"))) for _ in range(3)]
        medians = [statistics.median(column) for column in zip(*rounds, strict=True)]
        their_times, our_times = medians[:2], medians[2:]
        for what, theirs, mine in zip(("whole process", "once Spark is ready"), their_times, our_times, strict=True):
            print(f"{what:20} by hand {theirs:5.1f} s   clean.ipynb {mine:5.1f} s   {mine / theirs:.2f} x")

        start = time.perf_counter()
        subprocess.run([*command, "clean", by_hand / "Tables/t", "--engine", "spark"], check=True, capture_output=True)
        print(f"clean --engine spark, with no plan: {time.perf_counter() - start:.1f} s")
        expected = lw.clean(by_hand / "Tables/t").data.sort("id")
        for lakehouse in (by_hand, ours):
            assert_frame_equal(pl.read_delta(lakehouse / "Tables/t_cleaned").sort("id"), expected, check_exact=True)
        print("Polars, the Spark engine and the notebook gave the same rows.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 1_000_000)
