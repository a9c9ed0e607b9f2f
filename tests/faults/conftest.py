import sys
import tempfile
from pathlib import Path

import pytest
from faults.scenes import FEB, JAN, MAR, PLAN, again, month
from tools import snapshot, write

collect_ignore_glob = [] if sys.platform == "linux" else ["test_*"]


@pytest.fixture
def temporary(here, monkeypatch):
    (folder := here / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def months(temporary):
    """Three files and two plans. The files must come through any fault untouched."""
    for name, ids in {"jan": JAN, "feb": FEB, "mar": MAR}.items():
        month(name, ids)
    write(Path("plan.yaml"), PLAN)
    write(Path("masked.yaml"), PLAN.replace("{type: text}", "{type: text, mask: redact}"))
    before = snapshot("in")
    yield
    assert snapshot("in") == before


@pytest.fixture
def january(months):
    assert again("clean", "in/jan.csv", "--plan", "plan.yaml") == JAN


@pytest.fixture
def built(months):
    """A build of January, with February waiting in bronze."""
    write(
        Path("build.yaml"),
        """
        version: 1
        silver:
          t: {source: bronze/*.csv, plan: plan.yaml, load: incremental}
        dimensions:
          dim: {from: t, key: [id], attributes: [who]}
        facts:
          fact: {from: t, dimensions: {dim: [id]}, columns: [n]}
        """,
    )
    write(Path("bronze/jan.csv"), Path("in/jan.csv").read_text())
    assert again("build", "build.yaml") == JAN
    write(Path("bronze/feb.csv"), Path("in/feb.csv").read_text())
