"""Check a clean of the benchmark table against plain Python: table_check.py BENCH [ROWS].

BENCH holds make_table.py. Exits with 1 if any value is wrong.
"""

import subprocess
import sys
import tempfile
from collections import Counter
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import polars as pl

import lakewash as lw


def amount(text: str) -> Decimal | None:
    return None if text == "error" else Decimal(text.replace(".", "").replace(",", "."))


def day(text: str) -> date | None:
    return None if text == "pendiente" else datetime.strptime(text, "%d/%m/%Y" if "/" in text else "%Y-%m-%d").date()


def main(bench: Path, rows: int) -> int:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, bench / "make_table.py", f"{folder}/table", str(rows), "3"], check=True)
        dirty = pl.read_delta(f"{folder}/table")
        result = lw.clean(f"{folder}/table", out=f"{folder}/lakehouse")
        cleaned, rejects, changes = result.data.sort("id"), result.rejects, result.changes
    source = dirty.unique().sort("id")
    unreadable = {"importe": "error", "fecha_alta": "pendiente"}
    cleared = {
        (str(id), name, text) for name, text in unreadable.items() for id in source.filter(source[name] == text)["id"]
    }
    checks = {
        "amounts": cleaned["importe"].to_list() == [*map(amount, source["importe"])],
        "dates": cleaned["fecha_alta"].to_list() == [*map(day, source["fecha_alta"])],
        "postcodes": cleaned["codigo_postal"].equals(source["codigo_postal"]),
        "duplicates": Counter(rejects.select(dirty.columns).rows()) == Counter(dirty.rows()) - Counter(source.rows()),
        "cleared values": sorted(changes.select("_row", "column", "before").rows()) == sorted(cleared),
    }
    for name, right in checks.items():
        print("right" if right else "WRONG", name)
    return not all(checks.values())


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 200_000))
