"""Run a SELECT over a lakehouse's tables, on the engine inside deltalake."""

import re

import polars as pl
import sqlglot
from deltalake import QueryBuilder
from sqlglot import exp
from sqlglot.errors import SqlglotError

from lakewash.errors import UsageError
from lakewash.runs.naming import Lakehouse

_VERSION = re.compile(r"(?i)\s+(?:FOR\s+)?VERSION\s+AS\s+OF\s+([0-9]+)\b")
_TOKEN = re.compile(r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|`(?:[^`]|``)*`|--[^\n]*|/\*.*?\*/""", re.S)


def query(sql: str, lakehouse: str | None) -> pl.DataFrame:
    """The text goes to the engine as it was written, except for the names of tables and the case of columns."""
    home, (plain, versions) = Lakehouse(lakehouse or "lakehouse"), _without_versions(sql)
    tree = _parsed(plain)
    engine = QueryBuilder(
        {
            "datafusion.sql_parser.enable_ident_normalization": "false",
            "datafusion.sql_parser.parse_float_as_decimal": "true",
        }
    )
    aliases = [one.alias for one in tree.find_all(exp.Alias, exp.CTE, exp.Subquery, exp.Table) if one.alias]
    names: list[str] = []
    defined, edits = {one.alias.lower() for one in tree.find_all(exp.CTE)}, {}
    for i, table in enumerate(tree.find_all(exp.Table)):
        if isinstance(table.this, exp.Identifier) and (table.db or table.name.lower() not in defined):
            start, end = table.parts[0].meta["start"], table.this.meta["end"] + 1
            store, output = home.table(".".join(part.name for part in table.parts))
            delta = store.writer.table(output, versions.pop(end, None))
            engine.register(f"t{i}", delta)
            names += [*(field.name for field in delta.schema().fields), table.name]
            edits[start] = end, f"t{i}" + f" AS {_quoted(table.name)}" * (not table.alias)
    if versions:
        raise UsageError("VERSION AS OF goes right after the name of a table.")
    spellings = {name.lower(): name for name in reversed(names + aliases)}
    for one in tree.find_all(exp.Identifier):
        taken = isinstance(one.parent, exp.Table) and (one.parent.db or one.parent.name.lower() not in defined)
        if not taken and one.name not in names and "start" in one.meta and one.name.lower() in spellings:
            edits[one.meta["start"]] = one.meta["end"] + 1, _quoted(spellings[one.name.lower()])
    for start, (end, text) in sorted(edits.items(), reverse=True):
        plain = plain[:start] + text + plain[end:]
    try:
        rows = pl.DataFrame(engine.execute(plain).read_all())
    except Exception as error:  # The engine raises plain exceptions once it has begun to stream.
        raise UsageError(f"The query failed: {_cause(error)}") from None
    asked = [one.alias for one in tree.selects if one.alias and one.alias not in rows.columns]
    return rows.rename({spellings[alias.lower()]: alias for alias in asked}, strict=False)


def _without_versions(sql: str) -> tuple[str, dict[int, int]]:
    """The text with each `VERSION AS OF` blanked, and the version that stood at each position."""
    code = _TOKEN.sub(lambda quoted: "_" * len(quoted[0]), sql)
    found = [*_VERSION.finditer(code)]
    for one in found:
        sql = sql[: one.start()] + " " * len(one[0]) + sql[one.end() :]
    return sql, {one.start(): int(one[1]) for one in found}


def _parsed(sql: str) -> exp.Query:
    """Backticks become double quotes, of the same length, only so that positions can be found."""
    standard = _TOKEN.sub(lambda one: '"' + one[0][1:-1].replace('"', "_") + '"' if one[0][0] == "`" else one[0], sql)
    try:
        statements = [one for one in sqlglot.parse(standard, dialect="postgres") if one]
    except SqlglotError as error:
        raise UsageError(f"This is not valid SQL: {str(error).splitlines()[0]}") from None
    tree = statements[0] if len(statements) == 1 else None
    if not isinstance(tree, exp.Query) or tree.find(exp.Into, exp.DML):
        raise UsageError("lakewash sql runs one SELECT, and changes nothing.")
    return tree


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _cause(error: Exception) -> str:
    noise = r"^(Generic|DataFusion|External|Arrow)[\w ]*error: | Column names are case sensitive\..*?configuration\."
    return re.sub(noise, "", " ".join(str(error).split()))[:1000]
