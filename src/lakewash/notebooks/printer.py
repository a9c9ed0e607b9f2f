"""Print Python and SQL as a person would lay them out, with users' text kept as text."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from lakewash.expr import Expr
from lakewash.expr.patterns import Named
from lakewash.expr.quoting import quote_text
from lakewash.expr.stages import walk
from lakewash.rules.names import unused

WIDTH = 120
_SQL_WIDTH = WIDTH - 13  # SQL is indented twice, and its last line is followed by brackets and quotes.
_TOKEN = re.compile(r"'(?:[^'\\]|\\.)*'|`(?:[^`]|``)*`|\w+|.", re.S)


def literal(value: object) -> str:
    """Python source for plain data. Two braces in a row are escaped, so that it never looks like a placeholder."""
    if isinstance(value, str):
        escaped = "".join(_escaped(character) for character in value)
        return '"' + re.sub(r"(?<=\{)\{", r"\\x7b", escaped) + '"'
    if isinstance(value, Mapping):
        return _enclosed("{", [f"{literal(key)}: {literal(item)}" for key, item in value.items()], "}")
    if isinstance(value, list):
        return listing([literal(item) for item in value])
    if isinstance(value, tuple):
        return row(*(literal(item) for item in value))
    return repr(value)


def _escaped(character: str) -> str:
    return '\\"' if character == '"' else repr(character)[1:-1]


def listing(items: list[str]) -> str:
    """Python source for a list, from the source of its items."""
    return _enclosed("[", items, "]")


def row(*items: str) -> str:
    """Python source for a tuple, from the source of its items."""
    return _enclosed("(", list(items), ")")


def _enclosed(opening: str, items: list[str], closing: str) -> str:
    line = opening + ", ".join(items) + closing
    if len(line) <= WIDTH - 25 and "\n" not in line:
        return line
    return "\n".join([opening, *(indented(f"{item},") for item in items), closing])


def indented(code: str) -> str:
    return re.sub(r"(?m)^(?=.)", "    ", code)


def comment(text: str) -> str:
    return "# " + literal(text)[1:-1]


class SqlPrinter:
    """Prints SQL as Python strings. Each named or long pattern in the `roots` becomes a constant."""

    def __init__(self, roots: Iterable[Expr]) -> None:
        self._patterns: dict[str, str] = {}
        """Each pattern, by the name of its constant."""
        self._constants: dict[str, str] = {}
        """The name of each pattern, by its SQL literal."""
        for node in walk(roots, {}):
            pattern = node.detail
            if not (node.args and isinstance(pattern, str)):
                continue
            if isinstance(pattern, Named):
                name = "_".join(re.findall("[A-Z0-9]+", pattern.name.upper()))
            elif len(pattern) > 45 or "{" in pattern:  # An f-string would double a brace, like a placeholder's.
                name = "PATTERN"
            else:
                continue
            name = self._constants.setdefault(quote_text(pattern), unused(f"RE_{name}", self._patterns))
            self._patterns[name] = pattern

    def constants(self, built: Mapping[str, str] | None = None) -> str:
        """The patterns' definitions. `built` has Python source for some of the patterns, to print in their place."""
        lines = []
        for name, pattern in self._patterns.items():
            source = (built or {}).get(pattern) or _raw_string(_pattern_sql(pattern), name)
            lines.append(f"{name} = {source}")
        return "\n".join(lines)

    def __call__(self, sql: str, room: int = WIDTH - 30) -> str:
        """Python source for the SQL: on one line if that fits the `room`, and otherwise between triple quotes."""
        tokens = _TOKEN.findall(sql)
        inline = "".join(token for token in tokens if token not in self._constants)
        if not inline.isprintable() or re.search('["{}]', inline):
            return literal(sql)
        named = ["{" + self._constants[token] + "}" if token in self._constants else token for token in tokens]
        prefix = "r" if "\\" in inline else ""
        if named != tokens:
            prefix += "f"
        parts = _without_spare_brackets(_parse(iter(named)))
        line = f'{prefix}"{_flat(parts)}"'
        if len(line) <= room:
            return line
        layout = _Layout()
        layout.write(parts, indent="")
        return f'{prefix}"""\n{indented(layout.text)}"""'

    def mapping(self, columns: Mapping[str, str]) -> str:
        """Python source for a dictionary of SQL."""
        entries = []
        for name, sql in columns.items():
            key = _wrapped_text(name)
            entries.append(f"{key}: {self(sql, WIDTH - 7 - len(key.splitlines()[-1]))}")
        return _enclosed("{", entries, "}")


def _wrapped_text(text: str) -> str:
    """Python source for a text, as strings on several lines if it is long."""
    lines = textwrap.wrap(text, WIDTH - 20, replace_whitespace=False, expand_tabs=False, drop_whitespace=False)
    return "\n".join(literal(line) for line in lines or [""])


def _pattern_sql(pattern: str) -> str:
    """A pattern as a SQL literal: a raw one, whose backslashes are not doubled, if nothing else needs escaping."""
    quoted = quote_text(pattern)
    needs_only_backslashes = quoted == "'" + pattern.replace("\\", "\\\\") + "'"
    return f"r'{pattern}'" if needs_only_backslashes and "\\" in pattern and not pattern.endswith("\\") else quoted


def _raw_string(text: str, name: str) -> str:
    """Python source for a constant's text: a raw string where that is safe, in pieces if it is long."""
    if not text.isprintable() or '"' in text or "{{" in text:
        return literal(text)
    if len(f'{name} = r"{text}"') <= WIDTH:
        return f'r"{text}"'
    pieces = [""]
    for character in re.findall(r"\\.|.", text):
        if len(pieces[-1]) >= WIDTH - 8:
            pieces.append("")
        pieces[-1] += character
    return "(\n" + indented("\n".join(f'r"{piece}"' for piece in pieces)) + "\n)"


@dataclass
class _Group:
    """SQL between brackets, or between CASE and END."""

    opening: str
    parts: list["_Part"]
    closing: str


_Part = str | _Group


def _parse(tokens: Iterator[str]) -> list[_Part]:
    """The tokens up to the end of the current group."""
    parts: list[_Part] = []
    for token in tokens:
        if token in (")", "END"):
            break
        if token == "(" and parts[-1:] == ["count_if"]:
            parts.append(_Group("(", _without_coalesce(_parse(tokens)), ")"))
        elif token == "(":
            parts.append(_Group("(", _parse(tokens), ")"))
        elif token == "CASE":
            parts.append(_Group("CASE", _with_else_merged(_parse(tokens)), "END"))
        else:
            parts.append(token)
    return parts


def _without_coalesce(condition: list[_Part]) -> list[_Part]:
    """The condition of a `count_if`, which takes null for false anyway."""
    match condition:
        case ["coalesce", _Group("(", [*inner, ",", " ", "false"])] if "," not in inner:
            return inner
    return condition


def _with_else_merged(branches: list[_Part]) -> list[_Part]:
    """The branches of a CASE, with those of a CASE that is its whole ELSE."""
    match branches:
        case [" ", "WHEN", *first, " ", "ELSE", " ", _Group("CASE", [" ", "WHEN", *rest]), " "]:
            return [" ", "WHEN", *first, " ", "WHEN", *rest]
    return branches


def _flat(parts: Iterable[_Part]) -> str:
    return "".join(part if isinstance(part, str) else part.opening + _flat(part.parts) + part.closing for part in parts)


def _without_spare_brackets(parts: list[_Part]) -> list[_Part]:
    """Drop the brackets around a whole argument or branch, and around a comparison that AND or OR joins."""
    result: list[_Part] = []
    for position, part in enumerate(parts):
        if isinstance(part, str):
            result.append(part)
            continue
        inner = _without_spare_brackets(part.parts)
        before = next((other for other in reversed(parts[:position]) if other != " "), ",")
        after = next((other for other in parts[position + 1 :] if other != " "), ",")
        boundaries = [",", "WHEN", "THEN", "ELSE"]
        if "AND" not in inner and "OR" not in inner:
            boundaries += ["AND", "OR"]
        is_expression = part.opening == "(" and "," not in inner and "SELECT" not in inner
        if is_expression and before in boundaries and after in boundaries:
            result += inner
        else:
            result.append(_Group(part.opening, inner, part.closing))
    return result


def _split_before(parts: list[_Part], keywords: tuple[str, ...], after_commas: bool = False) -> list[list[_Part]]:
    """The parts, split at each space that comes before a keyword or, if asked, after a comma."""
    chunks: list[list[_Part]] = [[]]
    for before, part, after in zip(["", *parts], parts, [*parts[1:], ""], strict=False):
        if part == " " and (after in keywords or (after_commas and before == ",")):
            chunks.append([])
        else:
            chunks[-1].append(part)
    return [chunk for chunk in chunks if chunk]


class _Layout:
    """SQL broken into lines. Only white space changes."""

    def __init__(self) -> None:
        self.text = ""

    def _column(self) -> int:
        return len(self.text.rpartition("\n")[2])

    def _fits(self, parts: list[_Part]) -> bool:
        return self._column() + len(_flat(parts)) <= _SQL_WIDTH

    def write(self, parts: list[_Part], indent: str) -> None:
        """Fill each line, and break between arguments or before a keyword."""
        chunks = []
        for chunk in _split_before(parts, ("AND", "OR", "THEN", "ORDER"), after_commas=True):
            is_long = len(indent + _flat(chunk)) > _SQL_WIDTH
            chunks += _split_before(chunk, ("=", "<", ">", "*", "+")) if is_long else [chunk]
        for position, chunk in enumerate(chunks):
            if position:
                # What is too long for any line may as well start on this one, if there is room.
                too_long = len(indent + _flat(chunk)) > _SQL_WIDTH
                stays = self._fits([" ", *chunk]) or (too_long and self._column() < _SQL_WIDTH / 3)
                self.text += " " if stays else "\n" + indent
            for part in chunk:
                if isinstance(part, str) or self._fits([part]):
                    self.text += _flat([part])
                else:
                    self._write_group(part)

    def _write_group(self, group: _Group) -> None:
        line = self.text.rpartition("\n")[2]
        indent = " " * (len(line) - len(line.lstrip()))
        self.text += group.opening
        if group.opening == "CASE":
            for branch in _split_before(group.parts, ("WHEN", "ELSE")):
                self.text += f"\n{indent}  "
                self.write(branch, indent + "    ")
                self.text = self.text.rstrip()
            self.text += "\n" + indent
        else:
            self.write(group.parts, indent + "  ")
        self.text += group.closing
