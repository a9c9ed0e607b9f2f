"""A masked or dropped value appears nowhere."""

import polars as pl
import pytest
from tools import lakewash, read_table, write

SOURCE = """\
Informe de SECRETO
id;dni;sueldo;nota
1;SECRETO-1234;91357;SECRETO
2;12345678Z;91357;a
2;12345678Z;91357;a
3;12345678A;9135799;b
4;x;SECRETO;c;SECRETO;extra
5;12345678Z;SECRETO;d
6;12345678Z;91357;e
"""
PLAN = """\
version: 1
columns:
  dni: {type: spanish_id, mask: last4, on_invalid: clear, keep_original: true}
  sueldo: {type: integer, mask: redact, fill: median, outliers: {}}
  nota: {drop: true}
duplicates: {key: dni, keep: distinct}
audit: all
"""
SECRETS = ("SECRETO", "12345678", "91357")


def everything_under(folder):
    for path in filter(lambda entry: entry.is_file(), folder.rglob("*")):
        yield pl.read_parquet(path).write_json() if path.suffix == ".parquet" else path.read_text(encoding="utf-8")


def leaks(*texts):
    return [secret for secret in SECRETS for text in texts if secret in text]


@pytest.fixture
def files(here):
    return write(here / "staff.csv", SOURCE), write(here / "plan.yaml", PLAN)


def test_hidden_values_appear_nowhere(here, files):
    done = lakewash("clean", "staff.csv", "--plan", "plan.yaml")
    profile = lakewash("profile", "staff.csv", "--plan", "plan.yaml", "--json")
    assert (done.code, profile.code) == (0, 0)
    assert leaks(done.out, profile.out, *everything_under(here / "lakehouse")) == []
    assert read_table("lakehouse/Tables/staff_rejects").sort("_row").select("dni", "sueldo", "_unparsed").rows() == [
        ("****678Z", "****", None),
        (None, None, "****"),
    ]


def test_an_error_does_not_quote_them(here, files):
    write(here / "plan.yaml", PLAN.replace("on_invalid: clear", "on_invalid: fail"))
    done = lakewash("clean", "staff.csv", "--plan", "plan.yaml", "--json")
    assert (done.code, leaks(done.out, done.err)) == (1, [])


def test_earlier_versions_that_hold_them_stop_the_run_until_purged(here, files):
    assert lakewash("clean", "staff.csv").code == 0
    stopped = lakewash("clean", "staff.csv", "--plan", "plan.yaml")
    assert stopped.code == 1
    assert "dni, sueldo, nota" in stopped.err and "--purge" in stopped.err
    assert lakewash("clean", "staff.csv", "--plan", "plan.yaml", "--purge").code == 0
    assert leaks(*everything_under(here / "lakehouse")) == []
    assert lakewash("clean", "staff.csv", "--plan", "plan.yaml").code == 0


def test_another_programs_table_is_taken_to_hold_them(here, files):
    pl.DataFrame({"documento": ["12345678Z"]}).write_delta("lakehouse/Tables/staff_cleaned")
    assert lakewash("clean", "staff.csv", "--plan", "plan.yaml", "--replace").code == 1
    assert lakewash("clean", "staff.csv", "--plan", "plan.yaml", "--replace", "--purge").code == 0
    assert leaks(*everything_under(here / "lakehouse")) == []


@pytest.mark.parametrize(("header", "options"), [("dni", ["--append"]), ("DNI", []), ("documento", [])])
def test_a_new_mask_is_noticed_on_a_loaded_source_and_under_another_name(here, header, options):
    lakewash("clean", write(here / "t.csv", "id;dni\n1;12345678Z\n"))
    write(here / "t.csv", f"id;{header}\n1;12345678Z\n")
    plan = write(here / "plan.yaml", f"version: 1\ncolumns: {{{header}: {{mask: redact}}}}")
    assert "--purge" in lakewash("clean", "t.csv", "--plan", plan, *options).err


def test_forgetting_the_plan_does_not_unmask_the_table(here, files):
    lakewash("clean", "staff.csv", "--plan", "plan.yaml")
    assert lakewash("clean", "staff.csv").code == 2
    assert leaks(*everything_under(here / "lakehouse")) == []


def test_a_piece_cannot_be_hidden_while_its_column_shows_it(here, files):
    write(here / "plan.yaml", "version: 1\ncolumns: {dni: {split: {by: '-', into: [a, b]}}, a: {mask: redact}}")
    assert "dni holds it too" in lakewash("clean", "staff.csv", "--plan", "plan.yaml").err


RAGGED = "id;dni;sueldo\n1;12345678Z;10\n2;87654321X;20;a;b\n3;X1234567L;30\n"


def test_a_landed_line_that_did_not_fit_is_still_rejected_and_hidden(here):
    lakewash("land", write(here / "p.csv", RAGGED))
    write(here / "p.yaml", "version: 1\ncolumns: {dni: {mask: redact}}")
    summary = lakewash("clean", "lakehouse/Tables/p", "--plan", "p.yaml", "--json").json
    assert (summary["rows_out"], summary["rejects"]) == (2, {"malformed_row": 1})
    assert read_table("lakehouse/Tables/p_cleaned").columns == ["id", "dni", "sueldo", "_row"]
    assert read_table("lakehouse/Tables/p_rejects")["_unparsed"].to_list() == ["****"]


def test_the_lines_that_a_reader_quotes_show_no_part_of_an_id(here):
    done = lakewash("clean", write(here / "p.csv", f"Titular: 50123456Q\n\n{RAGGED}"), "--json")
    assert "#;########X;##;x;x" in done.out
    assert not [secret for secret in ("321X", "456Q") if secret in done.out]
