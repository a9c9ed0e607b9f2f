"""A notebook's definition: the form in which Fabric takes it."""

import base64
import json
from pathlib import Path

from lakewash.errors import UsageError
from lakewash.fabric.finding import Lakehouse
from lakewash.fabric.rest import Json
from lakewash.notebooks import problems

MARK = "Deployed by lakewash"
DESCRIPTION = f"{MARK}. While this description says so, deploying again overwrites the notebook."
MOST_BYTES = 32 * 2**20
MOST_CODE_CELLS = 256
_PLATFORM = "https://developer.microsoft.com/json-schemas/fabric/gitIntegration/platformProperties/2.0.0/schema.json"
_PYSPARK = {
    "kernel_info": {"name": "synapse_pyspark"},
    "kernelspec": {"name": "synapse_pyspark", "display_name": "Synapse PySpark"},
    "language_info": {"name": "python"},
    "microsoft": {"language": "python", "language_group": "synapse_pyspark"},
}


def read_notebook(file: Path) -> Json:
    """Read and validate an .ipynb file."""
    try:
        return validated(file.read_text(encoding="utf-8-sig"), str(file))
    except (OSError, UnicodeError) as error:
        raise UsageError(f"Cannot read {file}: {getattr(error, 'strerror', None) or 'it is not UTF-8'}.") from None


def validated(text: str, name: str) -> Json:
    """The notebook in that text, if it is sound and within Fabric's limits. `name` is for the error."""
    wrong = problems(text)
    notebook: Json = {"cells": []} if wrong else json.loads(text)
    if len(text.encode()) > MOST_BYTES:
        wrong.append("it is larger than the 32 MB that Fabric takes; clear its outputs")
    if sum(cell["cell_type"] == "code" for cell in notebook["cells"]) > MOST_CODE_CELLS:
        wrong.append(f"it has more than the {MOST_CODE_CELLS} code cells that Fabric takes")
    if wrong:
        raise UsageError("\n  ".join([f"{name} was not deployed:", *wrong]))
    return notebook


def definition(notebook: Json, name: str, lakehouse: Lakehouse) -> Json:
    """The definition that deploys a notebook under that name, with that default lakehouse."""
    platform = {
        "$schema": _PLATFORM,
        "metadata": {"type": "Notebook", "displayName": name, "description": DESCRIPTION},
        "config": {"version": "2.0", "logicalId": "00000000-0000-0000-0000-000000000000"},
    }
    parts = {"notebook-content.ipynb": _bound(notebook, lakehouse), ".platform": platform}
    return {"format": "ipynb", "parts": [_part(path, content) for path, content in parts.items()]}


def _bound(notebook: Json, lakehouse: Lakehouse) -> Json:
    """The notebook with the PySpark kernel and that default lakehouse. Its other metadata is kept."""
    binding = {
        "default_lakehouse": lakehouse.id,
        "default_lakehouse_name": lakehouse.name,
        "default_lakehouse_workspace_id": lakehouse.workspace,
    }
    metadata = _merged(notebook["metadata"], {**_PYSPARK, "dependencies": {"lakehouse": binding}})
    metadata["kernel_info"].pop("jupyter_kernel_name", None)  # It names a pure Python kernel.
    cells = [cell | {"source": "".join(cell["source"]).splitlines(keepends=True)} for cell in notebook["cells"]]
    return notebook | {"metadata": metadata, "cells": cells}


def _merged(old: object, new: Json) -> Json:
    """`new` laid over `old`, at every depth."""
    merged = dict(old) if isinstance(old, dict) else {}
    for key, value in new.items():
        merged[key] = _merged(merged.get(key), value) if isinstance(value, dict) else value
    return merged


def _part(path: str, content: Json) -> Json:
    payload = base64.b64encode(json.dumps(content).encode()).decode()
    return {"path": path, "payload": payload, "payloadType": "InlineBase64"}
