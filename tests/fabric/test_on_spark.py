"""The whole job, with the deployed notebook really run."""

import json

import polars as pl
from fabric.standin.rest import Ending
from notebook_host import Host
from polars.testing import assert_frame_equal
from tools import EXAMPLES, lakewash, read_table, write


def test_fabric_clean_gives_the_local_rows_and_leaves_no_notebook(java, fabric, lake, put_table, here, monkeypatch):
    local = put_table(
        f"{lake.bronze}/Tables/clientes", pl.read_csv(EXAMPLES / "clientes.csv", separator=";", infer_schema=False)
    )
    expected = lakewash("clean", local, "--json").json
    fabric.slow, fabric.page_size, fabric.throttle_every = True, 1, 3
    lake.front.set("page_size", 1)
    lake.front.set("throttle_every", 11)
    monkeypatch.setattr(
        "lakewash.storage.onelake.service.READ_SECONDS", 900
    )  # The stand-in answers once Spark has ended.
    command = ("fabric", "clean", "Ventas", "Bronze", "clientes", "--yes", "--json")
    with Host(lake.pull(lake.bronze, here / "mounted")) as host:

        def execute(job):
            ran = host.run(json.dumps(job.content), **job.parameters)
            lake.push(host.lakehouse, lake.bronze)
            return (
                Ending("Failed", reason="Job instance failed without detail.")
                if ran.error
                else Ending(exit_value=ran.exit_value)
            )

        fabric.execute = execute
        done = lakewash(*command)
        stopped = lakewash(
            *command,
            "--plan",
            write(here / "strict.yaml", "version: 1\ncolumns: {dni: {type: spanish_id, on_invalid: fail}}"),
        )

    assert done.code == 0, done.err
    counts = ("status", "rows_in", "rows_out", "rows_rejected")
    assert [done.json[one] for one in counts] == [expected[one] for one in counts]
    assert (stopped.code, stopped.json["status"], "dni" in stopped.json["message"]) == (1, "stopped", True)
    cleaned = read_table(lake.pull(f"{lake.bronze}/Tables/clientes_cleaned", here / "cleaned"))
    assert_frame_equal(cleaned, read_table(f"{local}_cleaned"), check_row_order=False)
    assert (fabric.notebooks, len(fabric.jobs)) == ({}, 2)
