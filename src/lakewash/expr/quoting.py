"""Names and text, quoted for Spark SQL. Needs only the standard library."""

from functools import lru_cache


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


@lru_cache(512)  # Each column asks for the same long patterns.
def quote_text(text: str) -> str:
    """A Spark string literal. `${` would be substituted by Spark, and `{{` taken for a placeholder."""
    escaped = text.replace("\\", "\\\\").replace("'", "\\'").replace("${", "$\\u007B").replace("{{", "{\\u007B")
    return "'" + "".join(c if c.isprintable() or c > "\uffff" else f"\\u{ord(c):04X}" for c in escaped) + "'"
