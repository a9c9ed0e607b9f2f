"""The notebook format, as Fabric wants it."""

import json
from dataclasses import dataclass

import nbformat
from nbformat import NotebookNode

from lakewash.notebooks.embedder import embedded
from lakewash.notebooks.printer import literal

_METADATA = {
    "kernel_info": {"name": "synapse_pyspark"},
    "kernelspec": {"name": "synapse_pyspark", "display_name": "Synapse PySpark", "language": "python"},
    "language_info": {"name": "python"},
    "microsoft": {"language": "python", "language_group": "synapse_pyspark"},
}
_UNBOUND = (
    "Before running, attach the lakehouse: in the Explorer pane choose **Add data items**, pick it, "
    "and set it as the default. Tables are named without the lakehouse, so they are looked up there."
)
_FINISH = """\
exit_value = run.save_summary()  # It is saved under Files/lakewash.
if "notebookutils" in globals():
    notebookutils.notebook.exit(exit_value)"""


@dataclass(frozen=True)
class Binding:
    """A notebook's lakehouse. Its name is only for display, unless `configure` also binds it by that name."""

    lakehouse: str = ""
    configure: bool = False


class Markdown(str):
    """A cell of prose. A plain string is a cell of code."""


def notebook(title: str, parameters: str, cells: list[str], modules: list[str], binding: Binding) -> NotebookNode:
    """A notebook of those cells. The helpers that they use are copied from `modules` into a cell before them."""
    cells = [*cells, _FINISH]
    helpers = embedded((cell for cell in cells if not isinstance(cell, Markdown)), modules)
    if binding.configure:
        opening = [_cell(Markdown(title)), _cell(_configure(binding.lakehouse))]
    else:
        opening = [_cell(Markdown(f"{title}\n\n{_UNBOUND}"))]
    every_cell = [
        *opening,
        _cell(parameters, tags=["parameters"]),
        _cell(Markdown("## Helpers\n\nCopied from lakewash. Nothing here needs editing.")),
        _cell(helpers, jupyter={"source_hidden": True}),
        *(_cell(cell) for cell in cells),
    ]
    numbered = [cell | {"id": f"cell-{number}"} for number, cell in enumerate(every_cell)]
    return nbformat.from_dict({"nbformat": 4, "nbformat_minor": 5, "metadata": _METADATA, "cells": numbered})  # type: ignore[no-untyped-call, no-any-return]


def _configure(lakehouse: str) -> str:
    """The cell that binds a lakehouse. Braces in its name are escaped, so that it never looks like a placeholder."""
    name = json.dumps(lakehouse).replace("{", "\\u007b")
    return '%%configure\n{\n    "defaultLakehouse": {"name": ' + name + "}\n}"


def _cell(source: str, **metadata: object) -> dict[str, object]:
    if isinstance(source, Markdown):
        return {"cell_type": "markdown", "metadata": metadata, "source": source.strip()}
    return {"cell_type": "code", "metadata": metadata, "source": source.strip(), "outputs": [], "execution_count": None}


def assignments(*parameters: tuple[str, object, str]) -> str:
    """A line of Python for each (name, value, comment). The comment may be empty."""
    lines = []
    for name, value, comment in parameters:
        assignment = f"{name} = {literal(value)}"
        lines.append(f"{assignment}  # {comment}" if comment else assignment)
    return "\n".join(lines)


def to_json(made: NotebookNode) -> str:
    """The text of an .ipynb file."""
    return f"{nbformat.writes(made)}\n"  # type: ignore[no-untyped-call]
