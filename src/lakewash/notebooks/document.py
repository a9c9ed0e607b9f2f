"""The notebook format, as Fabric wants it."""

import json
from dataclasses import dataclass

import nbformat
from nbformat import NotebookNode

from lakewash.notebooks.embedding import embedded, names_in
from lakewash.notebooks.printing import literal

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
# The summary is saved under Files/lakewash, and is the notebook's exit value.
exit_value = run.finish()
if "notebookutils" in globals():
    notebookutils.notebook.exit(exit_value)"""


@dataclass(frozen=True)
class Binding:
    """The lakehouse's name is for display, unless `configure` also binds it by that name."""

    lakehouse: str = ""
    configure: bool = False


class Markdown(str):
    pass


def notebook(title: str, parameters: str, cells: list[str], modules: list[str], binding: Binding) -> NotebookNode:
    """The helpers that the code cells use are taken from `modules`, and put in a cell before them."""
    cells = [*cells, _FINISH]
    used = [name for cell in cells if not isinstance(cell, Markdown) for name in names_in(cell)]
    helpers = "# Helpers, copied from lakewash. Nothing here needs editing.\n" + embedded(used, modules)
    top = [_cell(Markdown(title if binding.configure else f"{title}\n\n{_UNBOUND}"))]
    if binding.configure:
        top.append(_cell('%%configure\n{\n    "defaultLakehouse": {"name": ' + _json(binding.lakehouse) + "}\n}"))
    top += [_cell(parameters, tags=["parameters"]), _cell(helpers, jupyter={"source_hidden": True})]
    numbered = [cell | {"id": f"cell-{i}"} for i, cell in enumerate([*top, *map(_cell, cells)])]
    return nbformat.from_dict({"nbformat": 4, "nbformat_minor": 5, "metadata": _METADATA, "cells": numbered})  # type: ignore[no-untyped-call, no-any-return]


def _json(text: str) -> str:
    return json.dumps(text).replace("{", "\\u007b")


def _cell(source: str, **metadata: object) -> dict[str, object]:
    if isinstance(source, Markdown):
        return {"cell_type": "markdown", "metadata": metadata, "source": source.strip()}
    return {"cell_type": "code", "metadata": metadata, "source": source.strip(), "outputs": [], "execution_count": None}


def assignments(*lines: tuple[str, object, str]) -> str:
    return "\n".join(f"{name} = {literal(value)}" + f"  # {note}" * bool(note) for name, value, note in lines)


def to_json(made: NotebookNode) -> str:
    return f"{nbformat.writes(made)}\n"  # type: ignore[no-untyped-call]
