"""Names and text in Spark SQL. Needs only the standard library."""

import re
import unicodedata
from functools import lru_cache

QUOTED = r"'(?:[^'\\]|\\.)*'|`[^`]*`"
"""A pattern for a text or a name in quotes."""


def quoted(name: str) -> str:
    """A column's name in backticks."""
    return "`" + name.replace("`", "``") + "`"


@lru_cache(512)  # Each column asks for the same long patterns.
def quote_text(text: str) -> str:
    """A Spark string literal. `${` would be substituted by Spark, and `{{` taken for a placeholder."""
    escaped = text.replace("\\", "\\\\").replace("'", "\\'").replace("${", "$\\u007B").replace("{{", "{\\u007B")
    return "'" + "".join(c if c.isprintable() or c > "\uffff" else f"\\u{ord(c):04X}" for c in escaped) + "'"


def working_name(words: str) -> str:
    """The name of a working column, which needs no quotes: `Teléfono text` gives `__telefono_text`."""
    ascii_only = unicodedata.normalize("NFKD", words).encode("ascii", "ignore").decode()
    return "__" + "_".join(re.findall("[a-z0-9]+", ascii_only.lower()))


def for_column(column: str, sql: str) -> str:
    """SQL that several columns share, for one of them: `@source` is that column, and `@text` its `__COLUMN_text`."""

    def expand(match: re.Match[str]) -> str:
        if match["name"] == "source":
            return quoted(column)
        return f"{working_name(column)}_{match['name']}" if match["name"] else match[0]

    return re.sub(rf"{QUOTED}|@(?P<name>\w+)", expand, sql)


def for_any_column(column: str, sql: str) -> str:
    """One column's SQL in the form that others can share. `for_column` undoes it."""

    def abbreviate(match: re.Match[str]) -> str:
        if match[0] == quoted(column):
            return "@source"
        return f"@{match['name']}" if match["name"] not in (None, "source") else match[0]

    return re.sub(rf"(?:{QUOTED})+|\b{working_name(column)}_(?P<name>\w+)", abbreviate, sql)
