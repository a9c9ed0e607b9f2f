"""Run the cells of build.ipynb, with a real pip that installs the carried wheel and fetches nothing."""

import ensurepip
import json
import os
import sysconfig
from contextlib import chdir
from pathlib import Path

from tools import lakewash


def offline_pip(monkeypatch):
    """The dependencies come from this environment. Its own lakewash does not, since the notebook's Python has -S."""
    pip = next(Path(ensurepip.__file__).parent.glob("_bundled/pip-*.whl"), "")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([sysconfig.get_path("purelib"), str(pip)]))
    monkeypatch.setenv("PIP_NO_DEPS", "1")
    monkeypatch.setenv("PIP_NO_INDEX", "1")


def generate(file="lakehouse.yaml", *options):
    done = lakewash("notebooks", file, "--out", "nb", *options)
    assert done.code == 0, done.err
    return Path(done.out.strip()).resolve()


def run(notebook, folder, notebookutils=None, **parameters):
    """Run it in a folder, and return its exit value as a dictionary."""
    scope = {"notebookutils": notebookutils} if notebookutils else {}
    with chdir(folder):
        for cell in json.loads(notebook.read_text(encoding="utf-8"))["cells"]:
            source = "".join(cell["source"])
            if cell["cell_type"] == "code" and not source.startswith("%%configure"):
                exec(compile(source, cell["id"], "exec"), scope)
                if "parameters" in cell["metadata"].get("tags", []):
                    scope |= parameters
    return json.loads(scope["exit_value"])


def statuses(summary):
    return " ".join(table["status"] for table in summary["tables"])
