"""What the tests of builds share."""

from pathlib import Path

import polars as pl
from tools import read_table, write

import lakewash as lw

SMALL = """
    version: 1
    silver:
      s: {source: bronze/*.csv, plan: s.yaml, load: incremental}
    dimensions:
      dim_who: {from: s, key: [who], attributes: [town]}
    facts:
      fact: {from: s, dimensions: {dim_who: [who]}, columns: [id, part, n], partition_by: [part]}
    """
PLAN = """
    version: 1
    columns:
      id: {type: integer}
      part: {type: text}
      who: {type: text}
      town: {type: text}
      n: {type: integer, decimal: ".", outliers: {bounds: [0, 9]}}
    duplicates: {key: [id], keep: distinct}
    """


def small(plan=PLAN, file=SMALL):
    write(Path("lakehouse.yaml"), file)
    write(Path("s.yaml"), plan)


def bronze(name, *rows):
    return write(Path("bronze", f"{name}.csv"), "\n".join(["id,part,who,town,n", *rows, ""]))


def build(engine="polars", **options):
    """What was done with each table."""
    return {one["table"]: one for one in lw.build("lakehouse.yaml", engine=engine, **options)["tables"]}


def statuses(built):
    return " ".join(one["status"] for one in built.values())


def table(name, lakehouse="lakehouse"):
    return read_table(Path(lakehouse, "Tables", name))


def keys(name="dim_who", lakehouse="lakehouse"):
    return dict(table(name, lakehouse).select(pl.nth(1, 0)).rows())


def star(lakehouse="lakehouse"):
    """The facts with each surrogate key exchanged for its member."""
    tables = [path.name for path in Path(lakehouse, "Tables").iterdir()]
    facts = table(next(name for name in tables if name.startswith("fact")), lakehouse)
    height = facts.height
    for name in sorted(name for name in tables if name.startswith("dim")):
        members = table(name, lakehouse)
        facts = facts.join(members, on=members.columns[0], suffix=f"_{name}").drop(members.columns[0])
    assert facts.height == height
    return facts
