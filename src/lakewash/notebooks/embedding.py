"""Copy definitions out of lakewash's own source, so that a notebook needs no library and no logic is written twice."""

import ast
import re
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_OWN = "lakewash"


@dataclass
class _Module:
    lines: list[str]
    definitions: dict[str, ast.stmt] = field(default_factory=dict)
    borrowed: dict[str, str] = field(default_factory=dict)
    """The module of lakewash that each imported name comes from."""
    imports: dict[str, tuple[str, str]] = field(default_factory=dict)
    """For every other imported name, the start of its import line and its part of the rest."""

    def source(self, node: ast.stmt) -> str:
        start = min(one.lineno for one in [node, *getattr(node, "decorator_list", [])])
        return "\n".join(self.lines[start - 1 : node.end_lineno])


@cache
def _module(name: str) -> _Module:
    """It is read and never imported, so generating a notebook needs no pyspark."""
    spec = find_spec(name)
    assert spec and spec.origin
    text = Path(spec.origin).read_text(encoding="utf-8")
    module = _Module(text.splitlines())
    for node in ast.parse(text).body:
        if isinstance(node, ast.ImportFrom) and str(node.module).startswith(_OWN):
            module.borrowed |= {alias.asname or alias.name: str(node.module) for alias in node.names}
        elif isinstance(node, ast.Import | ast.ImportFrom):
            start = f"from {node.module} import" if isinstance(node, ast.ImportFrom) else "import"
            module.imports |= {alias.asname or alias.name: (start, ast.unparse(alias)) for alias in node.names}
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            module.definitions[node.name] = node
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            module.definitions |= {name: node for target in targets for name in names_in(target)}
    return module


def names_in(code: str | ast.AST) -> list[str]:
    tree = ast.parse(code) if isinstance(code, str) else code
    return [*dict.fromkeys(node.id for node in ast.walk(tree) if isinstance(node, ast.Name))]


def embedded(names: list[str], modules: list[str]) -> str:
    """The source of those of the names that the modules have, after all that they need."""
    imports: dict[str, set[str]] = {}
    sources: dict[tuple[str, int], str] = {}
    origins: dict[str, str] = {}

    def include(name: str, within: str) -> None:
        module = _module(within)
        if name in module.imports:
            imports.setdefault(module.imports[name][0], set()).add(module.imports[name][1])
        elif name in module.borrowed:
            include(name, module.borrowed[name])
        elif (node := module.definitions.get(name)) and origins.get(name) != within:
            assert name not in origins, f"{name} is defined in both {within} and {origins[name]}"
            origins[name] = within
            for needed in names_in(node):
                include(needed, within)
            sources.setdefault((within, node.lineno), module.source(node))

    for name in names:
        for within in modules:
            include(name, within)
    lines = [
        f"{start} {part}"
        for start, parts in sorted(
            imports.items(), key=lambda item: ("pyspark" in item[0], item[0] != "import", item[0])
        )
        for part in (sorted(parts) if start == "import" else [", ".join(sorted(parts))])
    ]
    text = "\n\n\n".join(["\n".join(lines), *sources.values()])
    return re.sub(r"(?m)^(\w+ = .*)\n\n\n(?=\w+ = )", r"\1\n", text)
