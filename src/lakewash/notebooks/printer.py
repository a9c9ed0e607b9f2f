"""Print Python and SQL as a person would lay them out, with users' text kept as text."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache

from lakewash.expr import Expr
from lakewash.expr.patterns import Named
from lakewash.expr.quoting import quote_text
from lakewash.expr.stages import walk
from lakewash.rules.names import unused
from lakewash.rules.number_forms import ANY_UNIT, UNITS, full_pattern, plain_pattern

WIDTH = 120
PATTERN_MODULES = ["lakewash.rules.number_forms", "lakewash.runtime.formats"]
"""Where the functions are that the printed patterns call."""
_SQL_WIDTH = WIDTH - 8  # SQL is indented twice.
_DEEPEST_HANG = 20
"""Items hang under their opening bracket only if it is no further right than this."""
_WORDS = "<WORDS>"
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


def filled(before: str, items: list[str], closing: str, width: int = WIDTH) -> str:
    """A statement that ends in many short items, with as many on each line as fit. `before` ends in their bracket."""
    if items and len(before) <= _DEEPEST_HANG:
        return hanging(before, items, closing, width)
    line = before + ", ".join(items) + closing
    if len(line) <= width and "\n" not in line:
        return line
    return "\n".join([before, indented(hanging("", items, ",", width - 4)), closing])


def hanging(opening: str, items: list[str], closing: str, width: int) -> str:
    """Python source for items that follow their opening bracket, and go on under it where a line is full."""
    margin = " " * len(opening)
    lines = [opening]
    for position, item in enumerate(items):
        first, *rest = (item + (closing if position == len(items) - 1 else ",")).split("\n")
        if position == 0:
            lines[-1] += first
        elif len(f"{lines[-1]} {first}") <= width and not lines[-1].endswith('""",'):
            lines[-1] += f" {first}"
        else:
            lines.append(margin + first)
        lines += [line if line.startswith("    ") else margin + line for line in rest]
    return "\n".join(lines)


def long_text(text: str) -> str:
    """Python source for a text of several lines: as it is between triple quotes, where that needs no escapes."""
    needs_escapes = re.search(r'\\|"""|\{\{|"\Z', text) or not text.replace("\n", "").isprintable()
    if needs_escapes:
        return "(\n" + indented("\n".join(literal(line) for line in text.splitlines(keepends=True))) + "\n)"
    return f'"""\\\n{text}"""'


def _enclosed(opening: str, items: list[str], closing: str, inline_room: int = WIDTH - 25) -> str:
    line = opening + ", ".join(items) + closing
    if len(line) <= inline_room and "\n" not in line:
        return line
    return "\n".join([opening, *(indented(f"{item},") for item in items), closing])


def indented(code: str) -> str:
    """The code, one level further in."""
    return re.sub(r"(?m)^(?=.)", "    ", code)


@cache
def _pattern_calls() -> dict[str, str]:
    """Python source for the long patterns of numbers. Building them takes fewer lines than spelling them out."""
    units = {None: "None", ANY_UNIT: "UNIT_SIGNS"} | {unit: f'r"{unit}"' for unit in UNITS.values()}
    any_number = "|".join(full_pattern(mark, ANY_UNIT) for mark in ",.")
    calls = {any_number: '"|".join(full_pattern(mark, UNIT_SIGNS) for mark in ",.")'}
    for mark in ",.":
        calls[plain_pattern(mark)] = f'plain_pattern("{mark}")'
        calls |= {full_pattern(mark, unit): f'full_pattern("{mark}", {source})' for unit, source in units.items()}
    return {rf"^(?:{pattern})\z": f"whole_text({call})" for pattern, call in calls.items()}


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
            if len(pattern) <= 30 and not re.search(r"[{}\\]", pattern):  # Short enough to read in its place.
                continue
            if isinstance(pattern, Named):
                name = "_".join(re.findall("[A-Z0-9]+", pattern.name.upper()))
            elif len(pattern) > 45 or "{" in pattern:  # An f-string would double a brace, like a placeholder's.
                name = "PATTERN"
            else:
                continue
            name = self._constants.setdefault(quote_text(pattern), unused(f"RE_{name}", self._patterns))
            self._patterns[name] = pattern

    def constants(self) -> str:
        """The patterns' definitions."""
        calls = [_pattern_calls().get(pattern, "") for pattern in self._patterns.values()]
        lines = [f'UNIT_SIGNS = r"{ANY_UNIT}"'] if any("UNIT_SIGNS" in call for call in calls) else []
        for (name, pattern), call in zip(self._patterns.items(), calls, strict=True):
            lines.append(f"{name} = {call}" if call else _pattern_definition(name, _pattern_sql(pattern)))
        return "\n".join(lines)

    def __call__(self, sql: str, start: int = 20, depth: int = 0) -> str:
        """Python source for the SQL: on one line if that fits, and otherwise between triple quotes.

        It begins in column `start` of a statement that is indented by `depth` levels.
        """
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
        if 4 * depth + start + len(line) <= WIDTH - 2:
            return line
        width = _SQL_WIDTH - 4 * depth
        if start > WIDTH / 2:  # There is too little room to start on this line.
            return f'{prefix}"""\n{indented(_laid_out(parts, width, used=0))}"""'
        first, newline, rest = _laid_out(parts, width, used=start + len(prefix) - 5).partition("\n")
        return f'{prefix}"""{first}{newline}{indented(rest)}"""'

    def mapping(self, columns: Mapping[str, str], inline_room: int = WIDTH - 25, depth: int = 0) -> str:
        """Python source for a dictionary of SQL: on one line, if that fits the `inline_room`."""
        entries = []
        for name, sql in columns.items():
            key = wrapped_text(name)
            start = len(f"    {key.splitlines()[-1]}: ")
            entries.append(f"{key}: {self(sql, start, depth)}")
        return _enclosed("{", entries, "}", inline_room)


def wrapped_text(text: str) -> str:
    """Python source for a text, as strings on several lines if it is long."""
    lines = textwrap.wrap(text, WIDTH - 10, replace_whitespace=False, expand_tabs=False, drop_whitespace=False)
    return "\n".join(literal(line) for line in lines or [""])


def _pattern_sql(pattern: str) -> str:
    """A pattern as a SQL literal: a raw one, whose backslashes are not doubled, if nothing else needs escaping."""
    quoted = quote_text(pattern)
    needs_only_backslashes = quoted == "'" + pattern.replace("\\", "\\\\") + "'"
    return f"r'{pattern}'" if needs_only_backslashes and "\\" in pattern and not pattern.endswith("\\") else quoted


def _pattern_definition(name: str, sql: str) -> str:
    """The statement that defines a pattern. A long list of words that it repeats, such as the months, is given once."""
    word_lists = re.findall(r"\(\?:[\w|]{100,}\)", sql)
    repeated = next((words for words in word_lists if word_lists.count(words) > 1), None)
    if repeated is None or _WORDS in sql:
        return f"{name} = {_raw_string(sql, name)}"
    statements = [
        f"WORDS = {_raw_string(repeated, 'WORDS')}",
        f"{name} = {_raw_string(sql.replace(repeated, _WORDS), name)}",
        f'{name} = {name}.replace("{_WORDS}", WORDS)',
    ]
    return "\n".join(statements)


def _raw_string(text: str, name: str) -> str:
    """Python source for a constant's text: a raw string where that is safe, in pieces if it is long."""
    if not text.isprintable() or '"' in text or "{{" in text:
        return literal(text)
    if len(f'{name} = r"{text}"') <= WIDTH:
        return f'r"{text}"'
    opening = f"{name} = ("
    pieces = [""]
    for character in re.findall(r"\\.|.", text):
        if len(pieces[-1]) >= WIDTH - len(opening) - 5:
            pieces.append("")
        pieces[-1] += character
    return "(" + f"\n{' ' * len(opening)}".join(f'r"{piece}"' for piece in pieces) + ")"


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
        if token == "(":
            parts += _simplest_call(parts.pop() if parts[-1:] in (["count_if"], ["CAST"]) else "", _parse(tokens))
        elif token == "CASE":
            parts.append(_Group("CASE", _with_else_merged(_parse(tokens)), "END"))
        else:
            parts.append(token)
    return parts


def _simplest_call(function: _Part, arguments: list[_Part]) -> list[_Part]:
    """A function and its bracketed arguments, in a shorter form that means the same if there is one."""
    if function == "count_if":
        if arguments == ["true"]:
            return ["count", _Group("(", ["*"], ")")]
        arguments = _without_coalesce(arguments)
    if function == "CAST":
        number = re.fullmatch(r"'(([1-9][0-9]*)(?:\.([0-9]+))?)' AS DECIMAL\(([0-9]+),([0-9]+)\)", _flat(arguments))
        if number:
            text, whole, fraction, precision, scale = number.groups("")
            if (len(whole + fraction), len(fraction)) == (int(precision), int(scale)):
                return [f"{text}BD"]
    group = _Group("(", arguments, ")")
    return [function, group] if function else [group]


def _without_coalesce(condition: list[_Part]) -> list[_Part]:
    """The condition of a `count_if`, which takes null for false anyway."""
    match condition:
        case ["coalesce", _Group("(", [*inner, ",", " ", "false"]), *rest] if "," not in inner:
            if not rest:
                return inner
            if rest[:2] == [" ", "AND"] and "OR" not in rest:
                return [_Group("(", inner, ")"), *rest]
        case [_Group("(", inner)]:
            return [_Group("(", _without_coalesce(inner), ")")]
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
    """Drop the brackets around a whole argument or branch, around a comparison, and inside a run of AND or of OR."""
    result: list[_Part] = []
    for position, part in enumerate(parts):
        if isinstance(part, str):
            result.append(part)
            continue
        inner = _without_spare_brackets(part.parts)
        before = next((other for other in reversed(parts[:position]) if other != " "), ",")
        after = next((other for other in parts[position + 1 :] if other != " "), ",")
        boundaries = [",", "WHEN", "THEN", "ELSE"]
        if "OR" not in inner:
            boundaries.append("AND")
        if "AND" not in inner:
            boundaries.append("OR")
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


def _laid_out(parts: list[_Part], width: int, used: int) -> str:
    """The SQL in lines, of which the first has `used` characters taken. The last leaves room to close the string."""
    for line_width in range(width, width - 10, -1):  # Closing brackets can take a line past the width that it aims at.
        layout = _Layout(line_width, used)
        layout.write(parts, indent="")
        if all(len(line) <= width for line in f'{layout.text}"""),'.split("\n")):
            break
    return layout.text[max(used, 0) :]


class _Layout:
    """SQL broken into lines of a `width`, of which the first has `used` characters taken. Only white space changes."""

    def __init__(self, width: int, used: int) -> None:
        self.width = width
        self.text = "#" * used  # It stands for what is before the SQL.
        self.branch_indent: str | None = None
        """That of the branches of the CASE being written."""

    def column(self) -> int:
        return len(self.text.rpartition("\n")[2])

    def _fits(self, parts: list[_Part]) -> bool:
        return self.column() + len(_flat(parts)) <= self.width

    def write(self, parts: list[_Part], indent: str) -> None:
        """Fill each line, and break between arguments or before a keyword."""
        chunks: list[list[_Part]] = []
        for chunk in _split_before(parts, ("AND", "OR", "THEN", "ORDER"), after_commas=True):
            is_long = len(indent + _flat(chunk)) > self.width or (not chunks and not self._fits(chunk))
            chunks += _split_before(chunk, ("=", "<", ">", "*", "+", "AS")) if is_long else [chunk]
        for position, chunk in enumerate(chunks):
            if position:
                # What is too long for any line may as well start on this one, if there is room.
                too_long = len(indent + _flat(chunk)) > self.width
                stays = self._fits([" ", *chunk]) or (too_long and self.column() < self.width / 3)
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
            self._write_branches(group, indent)
        else:
            self.write(group.parts, indent + "  ")
        self.text += group.closing

    def _write_branches(self, case: _Group, line_indent: str) -> None:
        """Start a line for each WHEN after the first, and for an ELSE that does not fit after the only one."""
        outer = self.branch_indent
        indent = line_indent if outer is None else max(line_indent, outer) + "  "
        self.branch_indent = indent
        branches = _split_before(case.parts, ("WHEN", "ELSE"))
        for position, branch in enumerate(branches):
            if position == 0:
                stays = self.column() < self.width / 2
            else:
                stays = len(branches) == 2 and "ELSE" in branch and self._fits([" ", *branch, "END"])
            self.text += " " if stays else "\n" + indent
            self.write(branch, indent + "  ")
            self.text = self.text.rstrip()
        self.text += " " if self._fits([" END"]) else "\n" + indent
        self.branch_indent = outer
