"""Python and SQL as a person would lay them out, with users' text kept as text."""

import re
from collections.abc import Iterable, Mapping

from lakewash.expr import Expr
from lakewash.expr.leaves import quote_text
from lakewash.expr.patterns import Named
from lakewash.expr.stages import walk
from lakewash.rules.names import unused

WIDTH = 110
_TOKEN = re.compile(r"'(?:[^'\\]|\\.)*'|`(?:[^`]|``)*`|\w+|.", re.S)


def literal(value: object) -> str:
    """Python source for plain data. Two braces in a row are escaped, so that it never looks like a placeholder."""
    if isinstance(value, str):
        escaped = "".join(
            c if c.isprintable() and c not in '\\"' else '\\"' if c == '"' else repr(c)[1:-1] for c in value
        )
        return '"' + re.sub(r"(?<=\{)\{", r"\\x7b", escaped) + '"'
    if isinstance(value, Mapping):
        return _enclosed("{", [f"{literal(key)}: {literal(one)}" for key, one in value.items()], "}")
    if isinstance(value, list | tuple):
        return (
            _enclosed("[", [*map(literal, value)], "]")
            if isinstance(value, list)
            else _enclosed("(", [*map(literal, value)], ")")
        )
    return repr(value)


def _enclosed(opening: str, items: list[str], closing: str) -> str:
    line = opening + ", ".join(items) + closing
    if len(line) <= WIDTH - 25 and "\n" not in line:
        return line
    return "\n".join([opening, *(indented(f"{item},") for item in items), closing])


def indented(code: str) -> str:
    return re.sub(r"(?m)^(?=.)", "    ", code)


def comment(text: str) -> str:
    return "# " + literal(text)[1:-1]


class Sql:
    """Prints SQL as Python strings, broken at its keywords. Each long pattern becomes a named constant."""

    def __init__(self, roots: Iterable[Expr]) -> None:
        self._names: dict[str, str] = {}
        for node in walk(roots, {}):
            pattern = node.detail
            if (
                node.args
                and isinstance(pattern, str)
                and (isinstance(pattern, Named) or len(pattern) > 30 or "{" in pattern)
            ):
                name = (
                    "_".join(re.findall("[A-Z0-9]+", pattern.name.upper())) if isinstance(pattern, Named) else "PATTERN"
                )
                self._names.setdefault(quote_text(pattern), unused(f"RE_{name}", self._names.values()))

    def constants(self) -> str:
        return "\n".join(f"{name} = {_string(quoted)}" for quoted, name in self._names.items())

    def __call__(self, sql: str) -> str:
        tokens = _TOKEN.findall(_without_outer_brackets(sql))
        rest = "".join(token for token in tokens if token not in self._names)
        if not rest.isprintable() or re.search('["{}]', rest):
            return literal("".join(tokens))
        named = [f"{{{self._names[token]}}}" if token in self._names else token for token in tokens]
        prefix = "r" * ("\\" in rest) + "f" * (named != tokens)
        if len(line := "".join(named)) <= WIDTH - 30:
            return f'{prefix}"{line}"'
        return f'{prefix}"""\n{indented(_broken(named))}"""'

    def mapping(self, columns: Mapping[str, str]) -> str:
        return _enclosed("{", [f"{literal(name)}: {self(sql)}" for name, sql in columns.items()], "}")


def _string(text: str) -> str:
    """A raw string where that is safe, in pieces if it is long."""
    if not text.isprintable() or '"' in text or "{{" in text:
        return literal(text)
    pieces = [f'r"{piece}"' for piece in re.findall(r"(?:\\.|[^\\]){1,70}", text)]
    return pieces[0] if len(pieces) == 1 else "(\n" + indented("\n".join(pieces)) + "\n)"


def _without_outer_brackets(sql: str) -> str:
    tokens = _TOKEN.findall(sql)
    return sql[1:-1] if tokens[0] == "(" and _closing(tokens, 0) == len(tokens) - 1 else sql


def _closing(tokens: list[str], start: int) -> int:
    depth = 0
    for position in range(start, len(tokens)):
        depth += (tokens[position] in ("(", "CASE")) - (tokens[position] in (")", "END"))
        if not depth:
            return position
    return len(tokens) - 1


def _broken(tokens: list[str], indent: str = "") -> str:
    """Only white space changes. A CASE or bracket that is too long for a line gets one for each of its parts."""
    if len("".join(tokens)) + len(indent) <= WIDTH - 20:
        return "".join(tokens)
    text, position = "", 0
    while position < len(tokens):
        token, end = tokens[position], position
        if token in ("(", "CASE"):
            end = _closing(tokens, position)
            inside = _broken(tokens[position + 1 : end], indent + "  ")
            last = f"\n{indent}END" if token == "CASE" and "\n" in inside else tokens[end]
            token = token + inside.rstrip() + last if "\n" in last else token + inside + last
        elif token in ("WHEN", "ELSE", "AND", "OR", "PARTITION", "ORDER") or (
            token == "THEN" and len(text.rpartition("\n")[2]) > 60
        ):
            text, token = text.rstrip(), f"\n{indent}{'  ' * (token == 'THEN')}{token}"
        elif token == " " and text.endswith(",") and len(text.rpartition("\n")[2]) > 60:
            token = f"\n{indent}"
        text, position = text + token, end + 1
    return text


def listing(items: list[str]) -> str:
    return _enclosed("[", items, "]")


def row(*items: str) -> str:
    return _enclosed("(", [*items], ")")
