"""Time each feature on an input and on one ten times as large, and then on inputs past its limits: growth.py [CASE...].

Each is one run of a whole process. Ten times the size should cost at most eleven times the time.
"""

import gzip
import json
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

from timing import LAKEWASH, timed

STAR = """
version: 1
silver:
  customers: {source: customers.csv, load: merge, key: [id], order_by: changed}
  sales: {source: sales.csv, key: [sale], references: {id: customers.id}, on_orphan: reject}
models:
  priced: {sql: "SELECT sale, id, day, amount * 2 AS amount FROM sales", key: [sale]}
dimensions:
  dim_customer: {from: customers, key: [id], attributes: [name], history: [town], order_by: changed}
facts:
  fact_sales: {from: priced, as_of: day, dimensions: {dim_customer: [id]}, columns: [sale, amount]}
"""
Arguments = list[object]


def sales(rows: int):
    import polars as pl

    number = pl.int_range(rows)
    chance = number.hash(1)
    return pl.select(
        sale=number,
        id=chance % (rows // 8),
        day=(19_000 + chance % 700).cast(pl.Int32).cast(pl.Date),
        shop=pl.format("Tienda {}", chance % 97),
        amount=pl.format("{}.{}", chance % 900, chance % 90 + 10),
    )


def write_lines(file: Path, lines, start: str = "", end: str = "") -> Path:
    file.write_text(start + "\n".join(lines) + "\n" + end, encoding="utf-8")
    return file


def reshaped(file: Path, *steps: dict) -> Arguments:
    plan = file.with_name("plan.yaml")
    plan.write_text(json.dumps({"version": 1, "reshape": steps}))
    return ["clean", file, "--plan", plan]


def csv(folder: Path, rows: int) -> Arguments:
    sales(rows).write_csv(folder / "sales.csv")
    return ["clean", folder / "sales.csv"]


def many_files(folder: Path, rows: int) -> Arguments:
    (folder / "sales").mkdir()
    for number, part in enumerate(sales(rows).iter_slices(1000)):
        part.write_csv(folder / "sales" / f"{number:05}.csv")
    return ["clean", folder / "sales"]


def many_columns(folder: Path, columns: int) -> Arguments:
    import polars as pl

    parts = sales(40 * columns).iter_slices(200)
    wide = pl.concat([part.select(pl.all().name.suffix(f"_{i}")) for i, part in enumerate(parts)], how="horizontal")
    wide.write_csv(folder / "wide.csv")
    return ["clean", folder / "wide.csv"]


def fixed_width(folder: Path, rows: int) -> Arguments:
    table = sales(rows)
    lines = ("".join(f"{cell!s:14}" for cell in row) for row in [table.columns, *table.iter_rows()])
    return ["clean", write_lines(folder / "sales.txt", lines)]


def workbook(folder: Path, rows: int) -> Arguments:
    sales(rows).write_excel(folder / "sales.xlsx")
    return ["clean", folder / "sales.xlsx"]


def xml(folder: Path, rows: int) -> Arguments:
    records = sales(rows).iter_rows(named=True)
    lines = ("<row>" + "".join(f"<{key}>{value}</{key}>" for key, value in row.items()) + "</row>" for row in records)
    return ["clean", write_lines(folder / "sales.xml", lines, "<sales>", "</sales>")]


def web_page(folder: Path, rows: int) -> Arguments:
    table = sales(rows)
    lines = ("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) for row in [table.columns, *table.iter_rows()])
    return ["clean", write_lines(folder / "sales.xls", lines, "<html><table>", "</table></html>")]


def nested_json(folder: Path, rows: int) -> Arguments:
    import polars as pl

    line = pl.struct("shop", "amount")
    orders = sales(rows).select("sale", customer=pl.struct("id", "day"), lines=pl.concat_list(line, line))
    orders.write_ndjson(folder / "orders.jsonl")
    return reshaped(folder / "orders.jsonl", {"flatten": ["customer"]}, {"explode": ["lines"]}, {"flatten": ["lines"]})


def fill_and_pivot(folder: Path, rows: int) -> Arguments:
    import polars as pl

    sale = pl.col("sale")
    group = pl.when(sale % 10 == 0).then(sale // 10)
    sales(rows).select("amount", group=group, measure=pl.format("m{}", sale % 10)).write_csv(folder / "long.csv")
    pivot = {"names_from": "measure", "values_from": "amount"}
    return reshaped(folder / "long.csv", {"fill_down": ["group"]}, {"pivot": pivot})


def star(folder: Path, rows: int) -> Arguments:
    table = sales(rows)
    table.write_csv(folder / "sales.csv")
    versions = table.head(rows // 2).unique(["id", "day"], maintain_order=True)
    versions.select("id", changed="day", name="sale", town="shop").write_csv(folder / "customers.csv")
    (folder / "lakehouse.yaml").write_text(STAR)
    return ["build", folder / "lakehouse.yaml"]


def match(folder: Path, rows: int) -> Arguments:
    timed([sys.executable, Path(__file__).with_name("invented_people.py"), folder / "people.csv", rows])
    return ["match", folder / "people.csv", "--key", "id"]


def too_many_columns(folder: Path, columns: int) -> Arguments:
    return ["clean", write_lines(folder / "wide.csv", [",".join(f"c{n}" for n in range(columns))] * 3)]


def endless_line(folder: Path, characters: int) -> Arguments:
    return ["clean", write_lines(folder / "line.csv", ["a,b", "1," + "x" * characters])]


def gzip_bomb(folder: Path, megabytes: int) -> Arguments:
    (folder / "bomb.csv.gz").write_bytes(gzip.compress(b"1,2\n" * 250_000) * megabytes)
    return ["clean", folder / "bomb.csv.gz"]


def zip_of_many_files(folder: Path, files: int) -> Arguments:
    with zipfile.ZipFile(folder / "many.zip", "w") as archive:
        for number in range(files):
            archive.writestr(f"{number}.csv", "a,b\n1,2\n")
    return ["clean", folder / "many.zip"]


def xml_entities(folder: Path, levels: int) -> Arguments:
    entities = [f'<!ENTITY e{level} "{f"&e{level - 1};" * 10}">' for level in range(1, levels + 1)]
    start, end = '<!DOCTYPE rows [<!ENTITY e0 "x">', f"]><rows><row><a>&e{levels};</a></row></rows>"
    return ["clean", write_lines(folder / "entities.xml", entities, start, end)]


def json_keys(folder: Path, keys: int) -> Arguments:
    return ["clean", write_lines(folder / "keys.jsonl", (f'{{"k{number}": 1}}' for number in range(keys)))]


def flatten_of_many_keys(folder: Path, keys: int) -> Arguments:
    lines = (f'{{"id": {number}, "tags": {{"k{number}": 1}}}}' for number in range(keys))
    return reshaped(write_lines(folder / "tags.jsonl", lines), {"flatten": ["tags"]})


def pivot_of_many_names(folder: Path, rows: int) -> Arguments:
    sales(rows).write_csv(folder / "sales.csv")
    return reshaped(folder / "sales.csv", {"pivot": {"names_from": "sale", "values_from": "amount"}})


def transpose_of_many_rows(folder: Path, rows: int) -> Arguments:
    sales(rows).write_csv(folder / "sales.csv")
    return reshaped(folder / "sales.csv", {"transpose": {}})


Case = Callable[[Path, int], Arguments]
GROWING: dict[Case, int] = {
    csv: 1_000_000,
    many_files: 100_000,
    many_columns: 200,
    fixed_width: 300_000,
    workbook: 50_000,
    xml: 50_000,
    web_page: 30_000,
    nested_json: 50_000,
    fill_and_pivot: 500_000,
    star: 300_000,
    match: 30_000,
}
"""Each feature, with the smaller of its sizes."""
PAST_LIMITS: dict[Case, int] = {
    too_many_columns: 1_000_000,
    endless_line: 300_000_000,
    gzip_bomb: 20_000,
    zip_of_many_files: 200_000,
    xml_entities: 12,
    json_keys: 1_000_000,
    flatten_of_many_keys: 300_000,
    pivot_of_many_names: 2_000_000,
    transpose_of_many_rows: 2_000_000,
}
CASES = {case.__name__: case for case in (*GROWING, *PAST_LIMITS)}


def measure(case: Case, size: int, exit_code: int = 0) -> tuple[float, float]:
    """Seconds, and peak memory in GB. Another process makes the input, since a child starts with its parent's peak."""
    with tempfile.TemporaryDirectory() as folder:
        arguments = subprocess.check_output([sys.executable, __file__, "make", case.__name__, folder, str(size)])
        return timed([*LAKEWASH, *json.loads(arguments), "--out", Path(folder, "out")], exit_code)


def main(names: list[str]) -> None:
    for case in map(CASES.__getitem__, names or CASES):
        if case in GROWING:
            (small, _), (large, peak) = measure(case, GROWING[case]), measure(case, 10 * GROWING[case])
            figures = f"{small:7.1f} s{large:7.1f} s{large / small:7.1f} x{peak:7.2f} GB"
            print(f"{case.__name__:24}{10 * GROWING[case]:>12,}{figures}", flush=True)
        else:
            seconds, peak = measure(case, PAST_LIMITS[case], exit_code=2)
            print(f"{case.__name__:24}{PAST_LIMITS[case]:>12,}  refused in {seconds:5.1f} s{peak:7.2f} GB", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["make"]:
        _, _, name, folder, size = sys.argv
        print(json.dumps(CASES[name](Path(folder), int(size)), default=str))
    else:
        main(sys.argv[1:])
