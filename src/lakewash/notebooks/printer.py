"""Print data as Python source, as a person would lay it out, with users' text kept as text."""

import re
import textwrap
from collections.abc import Mapping

WIDTH = 120
_DEEPEST_HANG = 20
"""Items hang under their opening bracket only if it is no further right than this."""


def literal(value: object) -> str:
    """Python source for plain data. Two braces in a row are escaped, so that it never looks like a placeholder."""
    if isinstance(value, str):
        escaped = "".join(_escaped(character) for character in value)
        return '"' + re.sub(r"(?<=\{)\{", r"\\x7b", escaped) + '"'
    if isinstance(value, Mapping):
        return enclosed("{", [f"{literal(key)}: {literal(item)}" for key, item in value.items()], "}")
    if isinstance(value, list):
        return listing([literal(item) for item in value])
    if isinstance(value, tuple):
        return row(*(literal(item) for item in value))
    return repr(value)


def _escaped(character: str) -> str:
    return '\\"' if character == '"' else repr(character)[1:-1]


def listing(items: list[str]) -> str:
    """Python source for a list, from the source of its items."""
    return enclosed("[", items, "]")


def row(*items: str) -> str:
    """Python source for a tuple, from the source of its items."""
    return enclosed("(", list(items), ")")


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


def enclosed(opening: str, items: list[str], closing: str, inline_room: int = WIDTH - 25) -> str:
    """Python source for items in brackets: on one line if that fits the `inline_room`, and otherwise one to a line."""
    line = opening + ", ".join(items) + closing
    if len(line) <= inline_room and "\n" not in line:
        return line
    return "\n".join([opening, *(indented(f"{item},") for item in items), closing])


def indented(code: str) -> str:
    """The code, one level further in."""
    return re.sub(r"(?m)^(?=.)", "    ", code)


def wrapped_text(text: str) -> str:
    """Python source for a text, as strings on several lines if it is long."""
    lines = textwrap.wrap(text, WIDTH - 10, replace_whitespace=False, expand_tabs=False, drop_whitespace=False)
    return "\n".join(literal(line) for line in lines or [""])
