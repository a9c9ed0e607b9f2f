"""Check a notebook without running it."""

import ast
import json
import re
from collections.abc import Iterator
from pathlib import Path

from nbformat.validator import iter_validate

from lakewash.errors import UsageError

PLACEHOLDER = re.compile(r"\{\{[^{}\n]*\}\}")


def problems(text: str, template: bool = False) -> list[str]:
    """What is wrong with the text of an .ipynb file. A `template` may have placeholders."""
    try:
        found = json.loads(text)
    except json.JSONDecodeError as error:
        return [f"not valid JSON: {error.msg} on line {error.lineno}"]
    if not isinstance(found, dict) or found.get("nbformat") != 4 or not isinstance(found.get("nbformat_minor"), int):
        return ["not a notebook of format 4"]
    if errors := [error.message[:200] for error in iter_validate(found)]:  # type: ignore[no-untyped-call]
        return [f"not a valid notebook: {message}" for message in errors]
    if not found["cells"]:
        return ["has no cells"]
    return [
        f"cell {number}: {one}" for number, cell in enumerate(found["cells"], 1) for one in _of_cell(cell, template)
    ]


def _of_cell(cell: dict[str, str], template: bool) -> Iterator[str]:
    source = "".join(cell["source"])
    if not template:
        yield from (f"the placeholder {one} is not filled in" for one in dict.fromkeys(PLACEHOLDER.findall(source)))
    if cell["cell_type"] != "code" or source.lstrip().startswith("%%"):
        return
    without_magics = re.sub(r"(?m)^(\s*)[%!][a-z].*", r"\1pass", source)
    errors = [_syntax_error(one) for one in dict.fromkeys((source, without_magics))]
    if all(errors):
        yield f"not valid Python: {errors[-1]}"


def _syntax_error(source: str) -> str | None:
    try:
        compile(source, "cell", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        return str(error)
    return None


def check_folder(folder: Path) -> dict[Path, list[str]]:
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    files = sorted(one for one in folder.rglob("*.ipynb") if one.is_file() and ".ipynb_checkpoints" not in one.parts)
    if not files:
        raise UsageError(f"{folder} has no .ipynb files.")
    return {file: _of_file(file) for file in files}


def _of_file(file: Path) -> list[str]:
    try:
        return problems(file.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeError) as error:
        return [f"cannot be read: {getattr(error, 'strerror', None) or 'it is not UTF-8'}"]
