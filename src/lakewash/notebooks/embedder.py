"""Copy definitions out of lakewash's own source, so that a notebook needs no library and no logic is written twice."""

import ast
import re
import symtable
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

_SOURCE_ROOT = Path(__file__).parents[2]


@dataclass
class Module:
    """What a Python file defines and imports, by name. It is read and never imported, so it needs no pyspark."""

    definitions: dict[str, str] = field(default_factory=dict)
    """The source of each function, class and constant."""
    own_imports: dict[str, str] = field(default_factory=dict)
    """The lakewash module that each name imported from lakewash comes from."""
    other_imports: dict[str, tuple[str, str]] = field(default_factory=dict)
    """For each other imported name, the start of its import line and its own part: ("from typing import", "Any")."""


@cache
def read_module(name: str) -> Module:
    path = _SOURCE_ROOT.joinpath(*name.split("."))
    if path.with_suffix(".pyi").exists():  # A stub declares names that the notebook gets elsewhere.
        return Module()
    text = path.with_suffix(".py").read_text(encoding="utf-8")
    lines = text.splitlines()
    module = Module()
    for node in ast.parse(text).body:
        if isinstance(node, ast.ImportFrom) and str(node.module).startswith("lakewash"):
            module.own_imports |= {alias.asname or alias.name: str(node.module) for alias in node.names}
        elif isinstance(node, ast.Import | ast.ImportFrom):
            start = f"from {node.module} import" if isinstance(node, ast.ImportFrom) else "import"
            module.other_imports |= {alias.asname or alias.name: (start, ast.unparse(alias)) for alias in node.names}
        else:
            first_line = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
            source = "\n".join(lines[first_line - 1 : node.end_lineno])
            module.definitions |= dict.fromkeys(_names_defined(node), source)
    return module


def _names_defined(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return [statement.name]
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        return [node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)]
    return []


def names_used(code: str) -> list[str]:
    """The global names that some code mentions."""

    def read_in(scope: symtable.SymbolTable) -> Iterator[str]:
        yield from (symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global())
        for child in scope.get_children():
            yield from read_in(child)

    return list(dict.fromkeys(read_in(symtable.symtable(code, "cell", "exec"))))


def embedded(cells: Iterable[str], modules: list[str]) -> str:
    """The source of what the cells use and do not define, taken from the modules, each after all that it needs."""
    imports: dict[str, set[str]] = {}
    sources: list[str] = []
    origins: dict[str, str] = {}

    def include(name: str, module_name: str) -> None:
        module = read_module(module_name)
        if name in module.other_imports:
            start, part = module.other_imports[name]
            imports.setdefault(start, set()).add(part)
        elif name in module.own_imports:
            include(name, module.own_imports[name])
        elif name in module.definitions and origins.get(name) != module_name:
            assert name not in origins, f"{name} is defined in both {module_name} and {origins[name]}"
            origins[name] = module_name
            for needed in names_used(module.definitions[name]):
                include(needed, module_name)
            sources.append(module.definitions[name])

    code = "\n".join(cells)
    defined = {
        symbol.get_name() for symbol in symtable.symtable(code, "cells", "exec").get_symbols() if symbol.is_local()
    }
    for name in names_used(code):
        if name not in defined:
            for module_name in modules:
                include(name, module_name)
    text = "\n\n\n".join(["\n".join(_import_lines(imports)), *dict.fromkeys(sources)])
    return re.sub(r"(?m)^(\w+ = .*)\n\n\n(?=\w+ = )", r"\1\n", text)  # One-line constants need no gap between them.


def _import_lines(imports: dict[str, set[str]]) -> Iterator[str]:
    """In the usual order: `import` before `from`, and the standard library before pyspark."""
    yield from (f"import {name}" for name in sorted(imports.get("import", [])))
    for start in sorted(imports.keys() - {"import"}, key=lambda start: ("pyspark" in start, start)):
        yield f"{start} {', '.join(sorted(imports[start]))}"
